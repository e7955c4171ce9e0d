//! Which key of a record holds what.

use crate::read::options::ReadOptions;
use crate::read::record::PathKey;
use crate::read::series::LABEL_NAMES;

pub(crate) const GRID_KEYS: [&str; 3] = ["grid", "matrix", "input"];
/// In order of precedence.
pub(crate) const ID_KEYS: [&str; 3] = ["id", "task_id", "name"];
pub(crate) const EXPECTED_KEYS: [&str; 5] =
    ["expected", "expected_output", "output", "answer", "expectedOutput"];

/// What to do with a value.
pub(crate) enum Role<'a> {
    Grid,
    /// The grid if it holds one, directly or inside.
    Input(Scope<'a>),
    /// An item of an `input`, which is the grid if it holds one.
    Argument,
    /// With its precedence; lower wins.
    Id(usize),
    Expected(usize),
    Path(PathKey),
    Label,
    /// Something that is wanted lies inside.
    Enter(Scope<'a>),
    Skip,
}

/// What is still looked for, at some depth in a record.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    level: Level,
    /// The rest of the dotted paths to the grid, the id and the expected cost.
    paths: [Option<&'a str>; 3],
}

#[derive(Clone, Copy, PartialEq)]
enum Level {
    Record,
    Input,
    Other,
}

impl<'a> Scope<'a> {
    pub fn of_record(options: &'a ReadOptions) -> Self {
        let paths = [&options.grid_key, &options.id_key, &options.expected_key];
        Self { level: Level::Record, paths: paths.map(Option::as_deref) }
    }

    #[cfg(feature = "parquet")]
    pub fn is_record(&self) -> bool {
        self.level == Level::Record
    }

    pub fn is_input(&self) -> bool {
        self.level == Level::Input
    }

    #[inline(always)]
    pub fn role(&self, key: &[u8], options: &ReadOptions) -> Role<'a> {
        // Nearly every record has just these.
        match (key, self.level, self.paths) {
            (b"grid", Level::Record, [None, None, None]) => Role::Grid,
            (b"id", Level::Record, [None, None, None]) => Role::Id(0),
            _ => self.any_role(key, options),
        }
    }

    fn any_role(&self, key: &[u8], options: &ReadOptions) -> Role<'a> {
        let is = |name: &str| key.eq_ignore_ascii_case(name.as_bytes());
        let rank = |names: &[&str], overridden: &Option<String>| {
            if overridden.is_some() { None } else { names.iter().position(|name| is(name)) }
        };
        let paths = self.paths.map(|path| after_key(path?, key));
        let inside = |level| Self { level, paths };
        match (paths, rank(&GRID_KEYS, &options.grid_key), self.level) {
            ([Some(""), ..], ..) | (_, Some(0 | 1), Level::Record | Level::Input) => Role::Grid,
            (.., Level::Record)
                if options.rules.is_series && rank(&["series"], &options.grid_key).is_some() =>
            {
                Role::Grid
            }
            ([_, Some(""), _], ..) => Role::Id(0),
            ([.., Some("")], ..) => Role::Expected(0),
            (_, Some(_), Level::Record) => Role::Input(inside(Level::Input)),
            _ if paths != [None; 3] => Role::Enter(inside(Level::Other)),
            (.., Level::Input | Level::Other) => Role::Skip,
            _ => match rank(&ID_KEYS, &options.id_key) {
                Some(rank) => Role::Id(rank),
                None if options.rules.is_series && LABEL_NAMES.into_iter().any(is) => Role::Label,
                None if !options.reads_answers => Role::Skip,
                None => match PathKey::ALL.into_iter().find(|key| is(key.name())) {
                    Some(key) => Role::Path(key),
                    None => rank(&EXPECTED_KEYS, &options.expected_key)
                        .map_or(Role::Skip, Role::Expected),
                },
            },
        }
    }
}

/// The rest of a dotted path that starts with `key`.
pub(crate) fn after_key<'a>(path: &'a str, key: &[u8]) -> Option<&'a str> {
    let (head, rest) = path.split_at_checked(key.len())?;
    let rest = if rest.is_empty() { rest } else { rest.strip_prefix('.')? };
    head.as_bytes().eq_ignore_ascii_case(key).then_some(rest)
}
