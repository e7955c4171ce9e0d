//! One record of the results, and the one list of its fields that every output is written from.

use std::borrow::Cow;

use serde::ser::{Error as _, SerializeMap};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;

use crate::choice::named_choices;
use crate::cost::{Cost, as_text};
use crate::error::{Result, Setting};
use crate::read::Id;
use crate::solve::{Position, Route, Solution, route_as_text};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Status {
    Ok,
    Unreachable,
    #[default]
    Error,
    Pass,
    Fail,
}

impl Status {
    #[inline]
    pub fn name(self) -> &'static str {
        ["ok", "unreachable", "error", "pass", "fail"][self as usize]
    }

    pub fn is_bad(self) -> bool {
        matches!(self, Self::Error | Self::Fail)
    }
}

/// How a solver under `judge` failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Wrong,
    Crash,
    Timeout,
    Unreadable,
}

impl Fault {
    pub fn name(self) -> &'static str {
        ["wrong", "crash", "timeout", "unreadable"][self as usize]
    }
}

/// What a solver under `judge` made of a grid.
#[derive(Clone, Debug)]
pub(crate) struct Attempt {
    /// The inner `None` says that there is no path.
    pub answer: Option<Option<Cost>>,
    pub seconds: f64,
    pub fault: Option<Fault>,
}

/// Which of a grid's queries a row answers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Asked {
    pub number: u64,
    /// Unless the query is bad.
    pub ends: Option<[Position; 2]>,
}

/// The derived form is the cache's, and loses nothing that a cached run can have. Users get
/// [`Row::json`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Row<'a> {
    pub source: Cow<'a, str>,
    /// Unknown only for an expected cost that has no grid.
    pub index: Option<u64>,
    #[serde(skip)]
    pub query: Option<Asked>,
    pub id: Option<Cow<'a, Id>>,
    /// The kept values, as far as the last that the record has.
    pub meta: Cow<'a, [Option<Id>]>,
    pub status: Status,
    /// Set if the grid was solved.
    pub shape: Option<(usize, usize)>,
    /// The inner `None` says that there is no path, here and in `expected`.
    #[serde(with = "as_text")]
    pub cost: Option<Option<Cost>>,
    #[serde(with = "route_as_text")]
    pub route: Option<Cow<'a, Route>>,
    /// Where the grid or its fault is. Outputs show it only for a bad row.
    pub line: Option<u64>,
    /// The file that the line is in, if that is not the source: the one with the queries.
    #[serde(skip)]
    pub file: Option<Cow<'a, str>>,
    pub message: Option<Cow<'a, str>>,
    #[serde(skip)]
    pub warning: Option<Box<str>>,
    #[serde(with = "as_text")]
    pub expected: Option<Option<Cost>>,
    #[serde(skip)]
    pub attempt: Option<Box<Attempt>>,
}

/// How a record shows its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathStyle {
    /// Every cell.
    Cells,
    /// The first cell and the steps.
    Moves,
}

named_choices!(PathStyle for "path" { Cells: "cells", Moves: "moves" });

/// The fields that commands and flags add.
#[derive(Clone, Debug, Default)]
pub(crate) struct Columns {
    pub query: bool,
    pub expected: bool,
    pub attempt: bool,
    pub path: Option<PathStyle>,
    pub keep: Vec<String>,
    /// Whether the rows are those of `dtw`, and whether they then have a stretch.
    pub pairs: bool,
    pub stretch: bool,
}

/// A record of the results, whatever the command.
pub(crate) trait Fields {
    /// `None` if the field does not apply.
    fn get<'r>(&'r self, field: Field, columns: &'r Columns) -> Option<Value<'r>>;
}

#[derive(Clone, Copy)]
pub(crate) enum Value<'a> {
    Count(u64),
    /// One of the program's own, which never needs escaping.
    Word(&'static str),
    Text(&'a str),
    /// As the input gave it.
    Given(&'a Id),
    /// `None` is `null`, here and in a position.
    Cost(Option<Cost>),
    Position(Option<Position>),
    Seconds(f64),
    Cells(&'a Route),
    Moves(&'a Route),
    Kept(Kept<'a>),
}

#[derive(Clone, Copy)]
pub(crate) struct Kept<'a> {
    names: &'a [String],
    values: &'a [Option<Id>],
}

impl<'a> Kept<'a> {
    #[inline(always)]
    pub fn new(columns: &'a Columns, values: &'a [Option<Id>]) -> Self {
        Self { names: &columns.keep, values }
    }

    /// Each name with its value. `null` is no value.
    pub fn iter(self) -> impl Iterator<Item = (&'a str, Option<&'a Id>)> {
        let values = self.values.iter().map(Option::as_ref).chain(std::iter::repeat(None));
        let values = values.map(|value| value.filter(|it| it.is_string || it.text != "null"));
        self.names.iter().map(String::as_str).zip(values)
    }
}

macro_rules! fields {
    (|$row:ident, $columns:ident| $($field:ident $name:literal => $value:expr,)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub(crate) enum Field { $($field),* }

        impl Field {
            #[inline(always)]
            pub fn name(self) -> &'static str {
                match self { $(Self::$field => $name),* }
            }

            /// The name with the punctuation around it.
            #[inline(always)]
            pub fn json_key(self) -> &'static str {
                match self { $(Self::$field => concat!(",\"", $name, "\":")),* }
            }
        }

        impl Fields for Row<'_> {
            #[inline(always)]
            fn get<'r>(&'r self, field: Field, $columns: &'r Columns) -> Option<Value<'r>> {
                let $row = self;
                match field { $(Field::$field => $value),* }
            }
        }

        impl Row<'_> {
            /// Those that apply, in the order of JSON. It is unrolled, so that `each` is compiled
            /// for every field on its own.
            #[inline(always)]
            pub fn for_each_field<'r>(&'r self, columns: &'r Columns, mut each: impl FnMut(Field, Value<'r>)) {
                $(if let Some(value) = self.get(Field::$field, columns) { each(Field::$field, value) })*
            }
        }
    };
}

fields! { |row, columns|
    Source "source" => Some(Value::Text(&row.source)),
    Index "index" => row.index.map(Value::Count),
    Query "query" => row.query.map(|query| Value::Count(query.number)),
    From "from" => Some(Value::Position(Some(row.query?.ends?[0]))),
    To "to" => Some(Value::Position(Some(row.query?.ends?[1]))),
    Id "id" => row.id.as_deref().map(Value::Given),
    Status "status" => Some(Value::Word(row.status.name())),
    Rows "rows" => Some(Value::Count(row.shape?.0 as u64)),
    Cols "cols" => Some(Value::Count(row.shape?.1 as u64)),
    Cost "cost" => row.cost.map(Value::Cost),
    Line "line" => row.line.filter(|_| row.status.is_bad()).map(Value::Count),
    Message "message" => row.message.as_deref().map(Value::Text),
    Warning "warning" => row.warning.as_deref().map(Value::Text),
    Expected "expected" => row.expected.map(Value::Cost),
    Answer "answer" => row.attempt.as_ref()?.answer.map(Value::Cost),
    Seconds "seconds" => Some(Value::Seconds(row.attempt.as_ref()?.seconds)),
    Verdict "verdict" => Some(Value::Word(row.attempt.as_ref()?.fault?.name())),
    Meta "meta" => (!columns.keep.is_empty()).then(|| Value::Kept(row.kept(columns))),
    Path "path" => row.route_as(PathStyle::Cells, columns).map(Value::Cells),
    Start "start" => Some(Value::Position(row.route_as(PathStyle::Moves, columns)?.start())),
    Moves "moves" => row.route_as(PathStyle::Moves, columns).map(Value::Moves),
    // Only a pair of series has these.
    A "a" => None,
    B "b" => None,
    AId "a_id" => None,
    BId "b_id" => None,
    ALabel "a_label" => None,
    BLabel "b_label" => None,
    Distance "distance" => None,
    BStart "b_start" => None,
    BEnd "b_end" => None,
    AMeta "a_meta" => None,
    BMeta "b_meta" => None,
}

impl Field {
    /// Whether a table has a column of it for each name that is kept.
    pub fn is_kept(self) -> bool {
        matches!(self, Self::Meta | Self::AMeta | Self::BMeta)
    }

    pub const IN_EVERY_TABLE: [Self; 10] = {
        use Field::*;
        [Source, Index, Id, Status, Rows, Cols, Cost, Line, Message, Warning]
    };
}

impl Columns {
    /// The columns of CSV, in their order.
    pub fn fields(&self) -> Vec<Field> {
        use Field::*;
        let groups: [(bool, &[Field]); _] = [
            (!self.pairs, &Field::IN_EVERY_TABLE),
            (self.pairs, &[A, B, AId, BId, ALabel, BLabel, Status, Distance]),
            (self.stretch, &[BStart, BEnd]),
            (self.pairs, &[Source, Line, Message]),
            (self.query, &[Query, From, To]),
            (self.expected, &[Expected]),
            (self.attempt, &[Answer, Seconds, Verdict]),
            (self.path == Some(PathStyle::Cells), &[Path]),
            (self.path == Some(PathStyle::Moves), &[Start, Moves]),
            (!self.keep.is_empty(), if self.pairs { &[AMeta, BMeta] } else { &[Meta] }),
        ];
        groups.into_iter().filter(|group| group.0).flat_map(|group| group.1).copied().collect()
    }
}

impl<'a> Row<'a> {
    /// Fills in the result. An error's message has its settings spelled by `spell`.
    #[inline(always)]
    pub fn with_result(mut self, result: Result<Solution>, spell: fn(Setting) -> String) -> Self {
        match result {
            Ok(solution) => {
                self.message = solution.why_unreachable().map(|why| why.message().into());
                self.status = if self.message.is_some() { Status::Unreachable } else { Status::Ok };
                (self.shape, self.cost) =
                    (Some((solution.rows(), solution.cols())), Some(solution.cost()));
                self.route = solution.into_route().map(Cow::Owned);
            }
            Err(error) => {
                (self.status, self.line) = (Status::Error, error.line().or(self.line));
                self.message = Some(error.worded(&spell).into());
            }
        }
        self
    }

    pub fn into_owned(self) -> Row<'static> {
        let Self { source, id, meta, message, file, route, .. } = self;
        Row {
            source: source.into_owned().into(),
            id: id.map(|id| Cow::Owned(id.into_owned())),
            meta: meta.into_owned().into(),
            message: message.map(|message| message.into_owned().into()),
            file: file.map(|file| file.into_owned().into()),
            index: self.index,
            query: self.query,
            status: self.status,
            shape: self.shape,
            cost: self.cost,
            route: route.map(|route| Cow::Owned(route.into_owned())),
            line: self.line,
            warning: self.warning,
            expected: self.expected,
            attempt: self.attempt,
        }
    }

    /// About how much memory it points to.
    pub fn heap_bytes(&self) -> usize {
        let ids = self.id.as_deref().into_iter().chain(self.meta.iter().flatten());
        let texts = self.source.len() + self.message.as_ref().map_or(0, |it| it.len());
        let steps = self.route.as_ref().map_or(0, |route| route.steps().len());
        texts + steps + ids.map(|id| size_of::<Id>() + id.text.len()).sum::<usize>()
    }

    #[inline(always)]
    pub fn kept<'r>(&'r self, columns: &'r Columns) -> Kept<'r> {
        Kept::new(columns, &self.meta)
    }

    #[inline(always)]
    fn route_as(&self, style: PathStyle, columns: &Columns) -> Option<&Route> {
        self.route.as_deref().filter(|_| columns.path == Some(style))
    }

    /// The record as users see it in NDJSON.
    pub fn json<'r>(&'r self, columns: &'r Columns) -> impl Serialize + 'r {
        struct Json<'r>(&'r Row<'r>, &'r Columns);
        impl Serialize for Json<'_> {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                let (mut map, mut written) = (to.serialize_map(None)?, Ok(()));
                self.0.for_each_field(self.1, |field, value| {
                    if written.is_ok() {
                        written = map.serialize_entry(field.name(), &value);
                    }
                });
                written.and_then(|()| map.end())
            }
        }
        Json(self, columns)
    }

    /// The verdict if there is one, as it says more than the status.
    pub fn kind(&self) -> &'static str {
        self.attempt.as_ref().and_then(|it| it.fault).map_or(self.status.name(), Fault::name)
    }

    /// `source:line`, as editors and terminals link it.
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.file().into(), |line| format!("{}:{line}", self.file()))
    }

    pub fn file(&self) -> &str {
        self.file.as_deref().unwrap_or(&self.source)
    }

    /// The id, or else the grid's index, and the number of any query.
    pub fn name(&self) -> String {
        let name = match (&self.id, self.index) {
            (Some(id), _) => id.text.to_string(),
            (None, Some(index)) => format!("grid {index}"),
            (None, None) => "a grid".into(),
        };
        match self.query {
            Some(query) => format!("{name}, query {}", query.number),
            None => name,
        }
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let raw = |json: String| RawValue::from_string(json).map_err(S::Error::custom);
        match *self {
            Self::Count(count) => to.serialize_u64(count),
            Self::Word(word) => to.serialize_str(word),
            Self::Text(text) => to.serialize_str(text),
            Self::Given(Id { text, is_string: true }) => to.serialize_str(text),
            Self::Given(Id { text, .. }) => raw(text.to_string())?.serialize(to),
            Self::Cost(Some(Cost::Int(cost))) => to.serialize_i128(cost),
            Self::Cost(Some(Cost::Decimal(cost))) => to.serialize_f64(cost),
            Self::Cost(None) => to.serialize_none(),
            Self::Position(position) => position.serialize(to),
            Self::Seconds(seconds) => raw(format!("{seconds:.6}"))?.serialize(to),
            Self::Cells(route) => to.collect_seq(route.cells()),
            Self::Moves(route) => to.serialize_str(&route.moves()),
            Self::Kept(kept) => {
                to.collect_map(kept.iter().map(|(name, it)| (name, it.map(Self::Given))))
            }
        }
    }
}
