//! The reading options by name. The program's flags and the keys of `pathsum.toml` both come from
//! this table.

use std::str::FromStr;

use super::options::ReadOptions;
use crate::error::{Error, ErrorKind};

pub(crate) struct Flag {
    pub name: &'static str,
    pub help: &'static str,
    pub kind: FlagKind,
}

pub(crate) enum FlagKind {
    Switch(fn(ReadOptions, bool) -> ReadOptions),
    Value { placeholder: &'static str, values: Values, set: Setter },
}

pub(crate) type Setter = fn(ReadOptions, &str) -> Result<ReadOptions, String>;

pub(crate) enum Values {
    One,
    Many,
    /// Each with its help.
    OneOf(&'static [(&'static str, &'static str)]),
}

const fn switch(
    name: &'static str,
    help: &'static str,
    set: fn(ReadOptions, bool) -> ReadOptions,
) -> Flag {
    Flag { name, help, kind: FlagKind::Switch(set) }
}

const fn value([name, placeholder, help]: [&'static str; 3], values: Values, set: Setter) -> Flag {
    Flag { name, help, kind: FlagKind::Value { placeholder, values, set } }
}

pub(crate) static FLAGS: [Flag; 19] = [
    value(
        ["input-format", "FORMAT", "Read input as this format, whatever its content suggests"],
        Values::OneOf(&[
            ("csv", "Delimited text"),
            ("json", "JSON or NDJSON records"),
            ("npy", "A NumPy array"),
            ("asc", "An ESRI ASCII raster"),
            ("digits", "One digit a cell"),
            ("sized", "A 'rows cols' line before each grid, or one number for a square"),
            ("long", "One cell a line: row, column, value"),
            ("map", "A Moving AI map"),
            ("ts", "The time series of aeon and sktime (dtw)"),
        ]),
        |options, name| Ok(options.format(choice(name)?)),
    ),
    value(
        [
            "encoding",
            "LABEL",
            "The encoding of text, such as windows-1252, shift_jis or utf-16le [default: UTF-8]",
        ],
        Values::One,
        |options, label| Ok(options.encoding(label)),
    ),
    value(
        [
            "blocked",
            "VALUE",
            "Block the cells that hold this number or word; 'missing' blocks empty, null and NaN cells",
        ],
        Values::Many,
        |options, value| Ok(options.blocked(value)),
    ),
    value(
        ["delimiter", "CHAR", "The separator: one character, 'tab' or 'space'"],
        Values::One,
        |options, name| Ok(options.delimiter(delimiter(name)?)),
    ),
    value(
        ["decimal", "MARK", "The decimal mark; the other one may then group thousands"],
        Values::OneOf(&[("point", "1,200.5"), ("comma", "1.200,5")]),
        |options, name| Ok(options.decimal(choice(name)?)),
    ),
    switch("header", "Each grid starts with a header", ReadOptions::header),
    switch("no-header", "Every line is data", |options, yes| options.header(!yes)),
    switch(
        "numbered-header",
        "A first row of 0,1,2,... is a header, as pandas writes it; any other is left alone",
        ReadOptions::numbered_header,
    ),
    switch("row-labels", "Each row starts with a label", ReadOptions::row_labels),
    switch("no-row-labels", "Every column is data", |options, yes| options.row_labels(!yes)),
    switch(
        "totals",
        "Leave out a last row or column that holds the sums of the others",
        ReadOptions::totals,
    ),
    switch("no-totals", "Such a row or column is data", |options, yes| options.totals(!yes)),
    switch(
        "repeated-ids",
        "An id that comes back in the id column starts another grid",
        ReadOptions::repeated_ids,
    ),
    value(
        ["skip-rows", "N", "Skip the first N lines of each input"],
        Values::One,
        |options, lines| {
            Ok(options.skip_rows(lines.parse().map_err(|_| "expected a number of lines")?))
        },
    ),
    value(
        [
            "blank-lines",
            "MEANING",
            "What a blank line, or a header or comment that comes again, means",
        ],
        Values::OneOf(&[("split", "It ends a grid"), ("skip", "It means nothing")]),
        |options, name| Ok(options.blank_lines(choice(name)?)),
    ),
    value(
        ["id-column", "NAME", "The column that says which grid a row belongs to"],
        Values::One,
        |options, name| Ok(options.id_column(name)),
    ),
    value(
        ["grid-key", "KEY", "The dotted path to the grid in a record; * stands for every item"],
        Values::One,
        |options, path| Ok(options.grid_key(path)),
    ),
    value(["id-key", "KEY", "The dotted path to the id"], Values::One, |options, path| {
        Ok(options.id_key(path))
    }),
    value(
        ["expected-key", "KEY", "The dotted path to the expected cost"],
        Values::One,
        |options, path| Ok(ReadOptions { expected_key: Some(path.into()), ..options }),
    ),
];

/// Those that only `pathsum dtw` has.
pub(crate) static SERIES_FLAGS: [Flag; 2] = [
    value(
        [
            "series",
            "LAYOUT",
            "What a series is in a table [default: rows, unless the columns have names]",
        ],
        Values::OneOf(&[
            ("rows", "Each row"),
            ("grids", "Each whole grid: a row is a step, and a column a channel"),
        ]),
        |options, name| Ok(ReadOptions { series: Some(choice(name)?), ..options }),
    ),
    value(
        ["channels", "AXIS", "Which axis of a series holds its channels"],
        Values::OneOf(&[
            ("first", "(channels, steps), as in aeon"),
            ("last", "(steps, channels), as in tslearn"),
        ]),
        |options, name| Ok(ReadOptions { channels: Some(choice(name)?), ..options }),
    ),
];

impl ReadOptions {
    /// The names that [`flag`](Self::flag) takes.
    #[doc(hidden)]
    pub fn flag_names() -> impl Iterator<Item = &'static str> {
        FLAGS.iter().map(|flag| flag.name)
    }

    /// Sets an option as the command's flag of that name does. A switch takes `true` or `false`.
    ///
    /// ```
    /// let options = pathsum::ReadOptions::new().flag("skip-rows", "2")?.flag("no-header", "true")?;
    /// # Ok::<(), pathsum::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such flag, or the value does not suit it.
    pub fn flag(self, name: &str, value: &str) -> Result<Self, Error> {
        let Some(flag) = FLAGS.iter().find(|flag| flag.name == name) else {
            return Err(Error::bad_setting(
                ErrorKind::Usage,
                "flag",
                format!("cannot be '{name}'"),
            ));
        };
        let set = match flag.kind {
            FlagKind::Switch(set) => {
                value.parse().map(|yes| set(self, yes)).map_err(|_| "expected true or false".into())
            }
            FlagKind::Value { set, .. } => set(self, value),
        };
        set.map_err(|why| {
            Error::bad_setting(ErrorKind::Usage, flag.name, format!("is not valid: {why}"))
        })
    }
}

fn choice<T: FromStr<Err = Error>>(name: &str) -> Result<T, String> {
    name.parse().map_err(|error: Error| error.worded(&|_| "it".into()))
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        b"pipe" => Ok(b'|'),
        &[byte] => Ok(byte),
        _ => Err("expected one ASCII character, or tab, space, comma, semicolon or pipe"),
    }
}
