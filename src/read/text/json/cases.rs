//! The cases in one record, when the path to the grid has a `*`: each item is a record of its own.
//!
//! A case's values are gathered into a small object with the usual keys, which is then read as any
//! other is.

use std::sync::Arc;

use super::kept::value_of;
use super::keys::{EXPECTED_KEYS, GRID_KEYS, ID_KEYS};
use super::lexer::Skipper;
use super::object::read_object;
use super::select::{Found, Items, Pattern, select};
use crate::error::{Error, ErrorKind, Result};
use crate::read::bytes::Cursor;
use crate::read::options::ReadOptions;
use crate::read::record::{PathKey, Record};
use crate::read::row_sink::RowSink;

#[derive(Clone)]
pub(crate) struct Cases {
    all: Arc<Outer>,
    next: usize,
}

/// The record that holds the cases.
struct Outer {
    text: Vec<u8>,
    /// What each path leads to, in order of items.
    found: Vec<Vec<Found>>,
    /// The paths, and what each is for. Of two for one purpose, the earlier wins.
    paths: Vec<String>,
    purposes: Vec<Purpose>,
    grid_key: String,
    /// For the gathered object.
    options: ReadOptions,
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// The first path leads to the cases themselves.
    Case,
    Key(&'static str),
    /// The grid, if no key holds one.
    Grid,
    Keep(usize),
}

impl PartialEq for Cases {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.all, &other.all) && self.next == other.next
    }
}

impl Cases {
    /// Passes the record at the cursor. The outer error is in its syntax.
    pub fn new(
        cursor: &mut Cursor<'_>,
        depth: usize,
        options: &ReadOptions,
    ) -> Result<Result<Self>> {
        let (line, mut text) = (cursor.line, Skipper::copy_lines(cursor, depth)?);
        let grid_key = options.grid_key.clone().unwrap_or_default();
        let (purposes, paths): (Vec<_>, Vec<_>) = paths(&grid_key, options).into_iter().unzip();
        let (mut inner, mut all) = (cursor.over(&mut text), Vec::new());
        inner.line = line;
        let patterns: Vec<_> = Pattern::all(&paths).collect();
        if let Err(error) = select(&mut inner, 0, &patterns, &Items::new(), &mut all) {
            return Ok(Err(error));
        }
        let mut found: Vec<Vec<Found>> = paths.iter().map(|_| Vec::new()).collect();
        all.into_iter().for_each(|it| found[it.slot].push(it));
        if found[0].is_empty() {
            return Ok(Err(no_grid(&grid_key)));
        }
        if found[0].windows(2).any(|pair| pair[0].items >= pair[1].items) {
            return Ok(Err(Error::input("the record repeats the key of its cases")));
        }
        let options = ReadOptions {
            blocked: options.blocked.clone(),
            rules: options.rules,
            reads_answers: options.reads_answers,
            ..ReadOptions::new()
        };
        let outer = Outer { text, found, paths, purposes, grid_key, options };
        Ok(Ok(Self { all: Arc::new(outer), next: 0 }))
    }

    pub fn has_next(&self) -> bool {
        self.next < self.all.found[0].len()
    }

    pub fn read(
        &mut self,
        outer: &Cursor<'_>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<()> {
        let (all, mut object, mut done) = (&*self.all, b"{\"\":0".to_vec(), Vec::new());
        let case = &all.found[0][self.next];
        self.next += 1;
        let has_grid =
            |done: &[Purpose]| GRID_KEYS.iter().any(|key| done.contains(&Purpose::Key(key)));
        record.line = record.line.and(Some(case.line));
        for ((found, path), &purpose) in all.found.iter().zip(&all.paths).zip(&all.purposes) {
            let stars = path.split('.').filter(|&key| key == "*").count();
            let items = &case.items[..stars.min(case.items.len())];
            let first = found.partition_point(|it| it.items[..] < *items);
            let values = found[first..].iter().take_while(|it| it.items[..] == *items);
            if done.contains(&purpose) || purpose == Purpose::Grid && has_grid(&done) {
                continue;
            }
            for value in values {
                let mut text =
                    all.text[value.span.start as usize..value.span.end as usize].to_vec();
                text.retain(|&byte| byte != b'\n');
                let mut add =
                    |key| object.extend([format!(",\"{key}\":").as_bytes(), &text].concat());
                match purpose {
                    Purpose::Key(key) => add(key),
                    Purpose::Grid => add("grid"),
                    Purpose::Keep(slot) if value.is_exact || record.kept(slot).is_none() => {
                        record.keep(slot, value_of(&text)?);
                    }
                    Purpose::Case | Purpose::Keep(_) => {}
                }
                done.push(purpose);
            }
        }
        object.push(b'}');
        let object_has_grid = has_grid(&done) || done.contains(&Purpose::Grid);
        let mut cursor = outer.over(&mut object);
        let read = read_object(&mut cursor, &all.options, false, sink, record);
        let read = if object_has_grid { read } else { Err(no_grid(&all.grid_key)) };
        read.map_err(|error| error.with_line(Some(case.line)))
    }
}

/// A key that the user has not named is looked for in the case. An id or a kept value may also be
/// the whole record's.
fn paths(grid_key: &str, options: &ReadOptions) -> Vec<(Purpose, String)> {
    let keys: Vec<_> = grid_key.split('.').collect();
    let case = keys[..keys.iter().rposition(|&key| key == "*").map_or(0, |at| at + 1)].join(".");
    let in_case = |key: &str| format!("{case}.{key}");
    let mut paths = vec![(Purpose::Case, case.clone())];
    let mut add =
        |purpose, more: Vec<String>| paths.extend(more.into_iter().map(|it| (purpose, it)));
    if case == grid_key {
        GRID_KEYS.into_iter().for_each(|key| add(Purpose::Key(key), vec![in_case(key)]));
    }
    add(Purpose::Grid, vec![grid_key.into()]);
    let ids = || [ID_KEYS.map(in_case), ID_KEYS.map(String::from)].concat();
    add(Purpose::Key("id"), options.id_key.clone().map_or_else(ids, |path| vec![path]));
    if options.reads_answers {
        let usual = || EXPECTED_KEYS.map(in_case).into();
        add(
            Purpose::Key("expected"),
            options.expected_key.clone().map_or_else(usual, |it| vec![it]),
        );
        for key in PathKey::ALL {
            add(Purpose::Key(key.name()), vec![in_case(key.name())]);
        }
    }
    for (slot, path) in options.keep.iter().enumerate() {
        add(Purpose::Keep(slot), vec![in_case(path), path.clone()]);
    }
    paths
}

fn no_grid(path: &str) -> Error {
    Error::bad_setting(
        ErrorKind::Input,
        "grid_key",
        format!("{path} leads to no grid in this record"),
    )
}
