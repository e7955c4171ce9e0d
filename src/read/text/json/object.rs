//! A record that is an object: finds its grid, id and answer.

use super::grid::{self, NOT_A_GRID, Parsed};
use super::keys::{Role, Scope};
use super::lexer::{self, Skipper};
use crate::error::{Error, ErrorKind, Result};
use crate::grid::RowBuffer;
use crate::read::bytes::Cursor;
use crate::read::expected::Expected;
use crate::read::intake::{Discard, Intake};
use crate::read::options::ReadOptions;
use crate::read::record::{Id, MAX_ID_BYTES, Record};

/// Each of the three keys twice.
const MAX_PATH_KEYS: usize = 6;

/// Reads the object at the cursor, which lies inside `depth` brackets.
pub(super) fn read(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
    record: &mut Record,
    depth: usize,
) -> Parsed {
    let mut object = Object {
        options,
        intake,
        record,
        has_grid: false,
        fault: None,
        near_miss: None,
        id_rank: usize::MAX,
        expected_rank: usize::MAX,
    };
    object.members(cursor, Scope::of_record(options), depth + 1)?;
    Ok(match object {
        Object { fault: Some(fault), .. } => Err(fault),
        Object { has_grid: true, .. } => Ok(()),
        Object { near_miss: Some(near_miss), .. } => Err(near_miss),
        _ => Err(match &options.grid_key {
            Some(path) => {
                let why = format!("{path} leads to no grid in this record");
                Error::bad_setting(ErrorKind::Input, "grid_key", why)
            }
            None => Error::input(r#"the record has no grid under "grid", "matrix" or "input""#)
                .with_hint("name its key with `grid_key`"),
        }),
    })
}

struct Object<'a, 'i> {
    options: &'a ReadOptions,
    intake: &'a mut Intake<'i>,
    record: &'a mut Record,
    has_grid: bool,
    fault: Option<Error>,
    /// Why a value that might have been the grid is not, in case no other is.
    near_miss: Option<Error>,
    id_rank: usize,
    expected_rank: usize,
}

impl<'a> Object<'a, '_> {
    fn members(&mut self, cursor: &mut Cursor<'_>, scope: Scope<'a>, depth: usize) -> Result<()> {
        lexer::check_depth(depth)?;
        let mut has_member = lexer::open(cursor, b'}')?;
        while has_member {
            lexer::expect_key(cursor)?;
            let length = lexer::string_length(cursor)?;
            let role = scope.role(&lexer::unescaped(&cursor.bytes()[..length])?, self.options);
            cursor.consume(length);
            lexer::expect(cursor, b':', "':'")?;
            self.value(cursor, role, depth)?;
            has_member = lexer::more(cursor, b'}')?;
        }
        Ok(())
    }

    /// An item's key is its index. The items of an `input` are the arguments of a call.
    fn items(&mut self, cursor: &mut Cursor<'_>, scope: Scope<'a>, depth: usize) -> Result<()> {
        lexer::check_depth(depth)?;
        let (mut has_item, mut index) = (lexer::open(cursor, b']')?, 0u64);
        while has_item {
            match scope.role(index.to_string().as_bytes(), self.options) {
                Role::Skip if scope.is_input() => self.grid(cursor, depth, false)?,
                role => self.value(cursor, role, depth)?,
            }
            (has_item, index) = (lexer::more(cursor, b']')?, index + 1);
        }
        Ok(())
    }

    fn value(&mut self, cursor: &mut Cursor<'_>, role: Role<'a>, depth: usize) -> Result<()> {
        match (role, lexer::skip_space(cursor)?) {
            (Role::Grid, _) => self.grid(cursor, depth, true)?,
            (Role::Input(scope) | Role::Enter(scope), Some(b'{')) => {
                self.members(cursor, scope, depth + 1)?
            }
            (Role::Enter(scope), Some(b'[')) => self.items(cursor, scope, depth + 1)?,
            (Role::Input(scope), _) if lexer::opening(cursor)?.0 == 3 => {
                self.items(cursor, scope, depth + 1)?
            }
            (Role::Input(_), _) => self.grid(cursor, depth, false)?,
            (Role::Id(rank), _) if rank < self.id_rank => match read_id(cursor, depth)? {
                Ok(None) => {}
                Ok(id) => (self.record.id, self.id_rank) = (id, rank),
                Err(fault) => self.fail(fault),
            },
            (Role::Expected(rank), _)
                if rank <= self.expected_rank && self.options.needs.answers =>
            {
                let text = Skipper::copy_value(cursor, depth)?;
                let text = if text.starts_with(b"\"") {
                    lexer::unescaped(&text)?
                } else {
                    text[..].into()
                };
                if rank < self.expected_rank {
                    self.record.expected = None;
                    self.expected_rank = rank;
                }
                self.record.expect(Expected::parse(&text));
            }
            (Role::Path(key), _) => {
                self.record.paths.push((key, Skipper::copy_value(cursor, depth)?));
                if self.record.paths.len() > MAX_PATH_KEYS {
                    return Err(Error::input("the record repeats the keys of its path"));
                }
            }
            _ => Skipper::new(cursor, false).value(cursor, depth)?,
        }
        Ok(())
    }

    /// Reads a value that may be the grid. If its key `must` hold one, a faulty one is an error.
    fn grid(&mut self, cursor: &mut Cursor<'_>, depth: usize, must: bool) -> Result<()> {
        self.intake.keeps_whole |= crate::claim::needs_cells(self.record);
        let read = if self.has_grid {
            read_grid(
                cursor,
                self.options,
                &mut Intake::new(&mut RowBuffer::default(), &mut Discard),
                depth,
            )?
        } else {
            read_grid(cursor, self.options, self.intake, depth)?
        };
        match read {
            Some(Ok(())) if self.has_grid => {
                self.fail(
                    Error::input("the record holds two grids")
                        .with_hint("choose one with `grid_key`"),
                );
            }
            Some(Ok(())) => self.has_grid = true,
            Some(Err(fault)) if must => self.fail(fault),
            Some(Err(fault)) => self.near_miss = Some(fault),
            None if must => {
                self.near_miss =
                    Some(Error::input(format!("the grid's key holds no grid; {NOT_A_GRID}")))
            }
            None => {}
        }
        Ok(())
    }

    fn fail(&mut self, fault: Error) {
        self.fault.get_or_insert(fault);
    }
}

/// Passes a value, and reads it if it has the look of a grid.
fn read_grid(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
    depth: usize,
) -> Result<Option<Result<()>>> {
    lexer::skip_space(cursor)?;
    match lexer::opening(cursor)? {
        (2.., _) | (1, Some(b']')) => grid::read(cursor, options, intake, depth).map(Some),
        (0, Some(b'"')) => {
            let length = lexer::string_length(cursor)?;
            let text = lexer::unescaped(&cursor.bytes()[..length])?;
            let read = grid::is_grid_text(&text)
                .then(|| grid::read_grid_text(&text, cursor, options, intake));
            cursor.consume(length);
            Ok(read)
        }
        _ => Skipper::new(cursor, false).value(cursor, depth).map(|()| None),
    }
}

fn read_id(cursor: &mut Cursor<'_>, depth: usize) -> Result<Result<Option<Id>>> {
    if cursor.peek()? == Some(b'"') {
        let length = lexer::string_length(cursor)?;
        let id = Id::string(&lexer::unescaped(&cursor.bytes()[..length])?);
        cursor.consume(length);
        return Ok(id.map(Some));
    }
    let text = Skipper::copy_value(cursor, depth)?;
    if text.len() > MAX_ID_BYTES {
        return Ok(Err(Id::too_long()));
    }
    // What only Python calls JSON, such as NaN, must not be written back bare.
    let is_string = serde_json::from_slice::<&serde_json::value::RawValue>(&text).is_err();
    Ok(Id::string(&text).map(|id| (text != b"null").then_some(Id { is_string, ..id })))
}
