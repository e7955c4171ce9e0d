//! A record that is an object: finds its grid, id and answer.

use super::grid::{self, JsonGrid, JsonRows, NOT_A_GRID, Parsed};
use super::keys::{Role, Scope};
use super::lexer::{self, Skipper};
use super::{in_string, kept};
use crate::error::{Error, ErrorKind, Result};
use crate::read::bytes::Cursor;
use crate::read::expected::Expected;
use crate::read::options::ReadOptions;
use crate::read::record::{Id, MAX_ID_BYTES, Record};
use crate::read::row_sink::RowSink;
use crate::read::usage::Usage;

/// Each of the three keys twice.
const MAX_PATH_KEYS: usize = 6;

/// It keeps its own stack of brackets, so that it can pause inside a grid.
pub(super) struct Object<'a> {
    options: &'a ReadOptions,
    inner: Container<'a>,
    outer: Vec<Container<'a>>,
    /// The grid that is being read, and whether its key must hold one.
    open_grid: Option<(JsonGrid, bool)>,
    has_grid: bool,
    /// Whether a key that must hold the grid holds one. Without that, any array of arrays may be it.
    is_grid_named: bool,
    /// How many of those there are, faulty ones included.
    candidates: usize,
    fault: Option<Error>,
    /// Why a value that might have been the grid is not, in case no other is.
    near_miss: Option<Error>,
    /// Strings that hold the grid in a looser way, if nothing else holds one.
    loose: Vec<Loose>,
    id_rank: usize,
    expected_rank: usize,
}

struct Loose {
    text: Vec<u8>,
    line: u64,
    /// Why it is no plain grid, if its key must hold one.
    fault: Option<Error>,
}

/// Reads a whole object that is in memory. With `has_grid`, the record's grid lies elsewhere.
pub(crate) fn read_object(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    has_grid: bool,
    sink: &mut RowSink,
    record: &mut Record,
) -> Result<()> {
    record.usage = Usage::JSON;
    let (mut object, rows) = (
        Object { has_grid, is_grid_named: has_grid, ..Object::new(options, 0) },
        JsonRows::new(options),
    );
    loop {
        if let Parsed::Done(result) = object.read(cursor, &rows, sink, record)? {
            return result;
        }
    }
}

/// An object or an array that something wanted lies in.
struct Container<'a> {
    scope: Scope<'a>,
    closer: u8,
    /// The number of brackets that are open inside it, its own included.
    depth: usize,
    items: u64,
}

impl<'a> Object<'a> {
    /// The object at the cursor, which lies inside `depth` brackets.
    #[inline(always)]
    pub fn new(options: &'a ReadOptions, depth: usize) -> Self {
        let scope = Scope::of_record(options);
        Self {
            options,
            inner: Container { scope, closer: b'}', depth: depth + 1, items: 0 },
            outer: Vec::new(),
            open_grid: None,
            has_grid: false,
            is_grid_named: false,
            candidates: 0,
            fault: None,
            near_miss: None,
            loose: Vec::new(),
            id_rank: usize::MAX,
            expected_rank: usize::MAX,
        }
    }

    pub fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        rows: &JsonRows<'_>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Parsed> {
        loop {
            if let Some((grid, must)) = &mut self.open_grid {
                let Parsed::Done(read) = grid.read(cursor, rows, sink)? else {
                    return Ok(Parsed::Strip);
                };
                let must = *must;
                self.open_grid = None;
                self.note_grid(read, must);
            }
            let Container { closer, items, .. } = self.inner;
            let has_item = if items == 0 {
                lexer::open(cursor, closer)?
            } else {
                lexer::more(cursor, closer)?
            };
            if has_item {
                self.inner.items += 1;
                if !self.options.keep.is_empty()
                    && self.outer.is_empty()
                    && !self.keep(cursor, record)?
                {
                    continue;
                }
                let role = self.role(cursor, items)?;
                self.value(cursor, role, sink, record)?;
            } else if let Some(outer) = self.outer.pop() {
                self.inner = outer;
            } else {
                return Ok(Parsed::Done(self.verdict(cursor, sink)));
            }
        }
    }

    /// Keeps what is wanted of the member at the cursor. False if the member has been passed.
    fn keep(&mut self, cursor: &mut Cursor<'_>, record: &mut Record) -> Result<bool> {
        lexer::skip_space(cursor)?;
        let (start, line, depth) = (cursor.offset(), cursor.line, self.inner.depth);
        let Some(patterns) = lexer::key(cursor, |key| kept::patterns_under(key, self.options))?
        else {
            return Skipper::new(cursor, false).value(cursor, depth).map(|()| false);
        };
        if !patterns.is_empty()
            && let Err(fault) = kept::keep_within(cursor, start, depth, &patterns, record)?
        {
            self.fail(fault);
            return Ok(false);
        }
        cursor.seek(start);
        cursor.line = line;
        Ok(true)
    }

    /// Consumes a member's key. An item's key is its index.
    #[inline(always)]
    fn role(&self, cursor: &mut Cursor<'_>, index: u64) -> Result<Role<'a>> {
        let scope = &self.inner.scope;
        if self.inner.closer == b']' {
            return Ok(match scope.role(index.to_string().as_bytes(), self.options) {
                Role::Skip if scope.is_input() => Role::Argument,
                role => role,
            });
        }
        Ok(lexer::key(cursor, |key| scope.role(key, self.options))?.unwrap_or(Role::Skip))
    }

    /// Reads a value, or enters it.
    #[inline(always)]
    fn value(
        &mut self,
        cursor: &mut Cursor<'_>,
        role: Role<'a>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<()> {
        let depth = self.inner.depth;
        match (role, lexer::skip_space(cursor)?) {
            (Role::Grid, _) => self.grid(cursor, sink, true)?,
            (Role::Input(scope) | Role::Enter(scope), Some(b'{')) => self.enter(scope, b'}')?,
            (Role::Enter(scope), Some(b'[')) => self.enter(scope, b']')?,
            (Role::Input(scope), _) if lexer::opening(cursor)?.0 == 3 => self.enter(scope, b']')?,
            (Role::Input(_) | Role::Argument, _) => self.grid(cursor, sink, false)?,
            (Role::Id(rank), _) if rank < self.id_rank => match read_id(cursor, depth)? {
                Ok(None) => {}
                Ok(id) => {
                    record.id = id;
                    self.id_rank = rank;
                }
                Err(fault) => self.fail(fault),
            },
            (Role::Label, _) => match read_id(cursor, depth)? {
                Ok(label) => record.set_label(label),
                Err(fault) => self.fail(fault),
            },
            (Role::Expected(rank), _)
                if rank <= self.expected_rank && self.options.reads_answers =>
            {
                let text = Skipper::copy_value(cursor, depth)?;
                let text = if text.starts_with(b"\"") {
                    lexer::unescaped(&text)?
                } else {
                    text[..].into()
                };
                if rank < self.expected_rank {
                    record.details.expected = None;
                    self.expected_rank = rank;
                }
                record.expect(Expected::parse(&text));
            }
            (Role::Path(key), _) if record.details.paths.len() < MAX_PATH_KEYS => {
                record.details.paths.push((key, Skipper::copy_value(cursor, depth)?));
                cursor.check_line(record.details.paths.iter().map(|(_, text)| text.len()).sum())?;
            }
            (Role::Path(_), _) => {
                return Err(Error::input("the record repeats the keys of its path"));
            }
            _ => Skipper::new(cursor, false).value(cursor, depth)?,
        }
        Ok(())
    }

    fn enter(&mut self, scope: Scope<'a>, closer: u8) -> Result<()> {
        let inner = Container { scope, closer, depth: self.inner.depth + 1, items: 0 };
        lexer::check_depth(inner.depth)?;
        self.outer.push(std::mem::replace(&mut self.inner, inner));
        Ok(())
    }

    /// Opens or passes a value that may be the grid. If its key `must` hold one, a faulty one is an
    /// error.
    #[inline]
    fn grid(&mut self, cursor: &mut Cursor<'_>, sink: &mut RowSink, must: bool) -> Result<()> {
        let depth = self.inner.depth;
        let read = match lexer::opening(cursor)? {
            (1, _) if must && self.options.rules.is_series && !self.has_grid => {
                self.open_grid = Some((JsonGrid::new(depth), must));
                return Ok(());
            }
            (2.., _) | (1, Some(b']')) if self.has_grid => {
                Some(grid::validate(cursor, self.options, depth)?)
            }
            (2.., _) | (1, Some(b']')) => {
                self.open_grid = Some((JsonGrid::new(depth), must));
                return Ok(());
            }
            (0, Some(b'"')) => {
                let (read, is_loose) = lexer::string(cursor, |text, cursor| {
                    let mut spare = RowSink::new(self.options.rules);
                    let sink = if self.has_grid { &mut spare } else { sink };
                    let read = grid::is_grid_text(&text)
                        .then(|| grid::read_grid_text(&text, cursor, self.options, sink));
                    let is_loose =
                        !self.has_grid && read != Some(Ok(())) && in_string::may_hold_grid(&text);
                    if is_loose && self.loose.len() < 2 {
                        // Two are an error, whatever the second says.
                        let text = if self.loose.is_empty() { text.into() } else { Vec::new() };
                        let fault = read.clone().and_then(Result::err).filter(|_| must);
                        self.loose.push(Loose { text, line: cursor.line, fault });
                    }
                    (read, is_loose)
                })?;
                if is_loose {
                    return Ok(());
                }
                read
            }
            _ => Skipper::new(cursor, false).value(cursor, depth).map(|()| None)?,
        };
        match read {
            Some(read) => self.note_grid(read, must),
            None if must => {
                let why = format!("the grid's key holds no grid; {NOT_A_GRID}");
                self.near_miss = Some(Error::input(why));
            }
            None => {}
        }
        Ok(())
    }

    fn note_grid(&mut self, read: Result<()>, must: bool) {
        self.is_grid_named |= must && read.is_ok();
        self.candidates += 1;
        match read {
            Ok(()) if self.has_grid => self.fail(two_grids()),
            Ok(()) => self.has_grid = true,
            Err(fault) if must => self.fail(fault),
            Err(fault) => self.near_miss = Some(fault),
        }
    }

    fn fail(&mut self, fault: Error) {
        self.fault.get_or_insert(fault);
    }

    fn verdict(&mut self, cursor: &Cursor<'_>, sink: &mut RowSink) -> Result<()> {
        self.fault.take().map_or(Ok(()), Err)?;
        match &self.loose[..] {
            // A fault in the real grid must not make another argument pass for it.
            _ if self.has_grid && !self.is_grid_named && self.candidates > 1 => {
                return Err(two_grids());
            }
            loose if self.has_grid => {
                return loose.iter().find_map(|it| it.fault.clone()).map_or(Ok(()), Err);
            }
            [Loose { text, line, .. }] => {
                let read = in_string::read(text, cursor, self.options, sink);
                return read.map_err(|error| error.with_line(Some(*line)));
            }
            [_, _] => return Err(two_grids()),
            _ => {}
        }
        Err(self.near_miss.take().unwrap_or_else(|| match &self.options.grid_key {
            Some(path) => {
                let why = format!("{path} leads to no grid in this record");
                Error::bad_setting(ErrorKind::Input, "grid_key", why)
            }
            None if self.options.rules.is_series => {
                Error::input(r#"the record has no list under "series""#)
                    .with_hint("name its key with `grid_key`")
            }
            None => Error::input(r#"the record has no grid under "grid", "matrix" or "input""#)
                .with_hint("name its key with `grid_key`"),
        }))
    }
}

fn two_grids() -> Error {
    Error::input("the record holds two grids").with_hint("choose one with `grid_key`")
}

#[inline(always)]
fn read_id(cursor: &mut Cursor<'_>, depth: usize) -> Result<Result<Option<Id>>> {
    if cursor.peek()? == Some(b'"') {
        let id = lexer::short_string(cursor, Id::string)?;
        return Ok(id.unwrap_or_else(|| Err(Id::too_long())).map(Some));
    }
    let text = Skipper::copy_value(cursor, depth)?;
    if text.len() > MAX_ID_BYTES {
        return Ok(Err(Id::too_long()));
    }
    Ok(kept::value_of(&text).map(|id| (text != b"null").then_some(id)))
}
