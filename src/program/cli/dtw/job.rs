//! Which series are held, which are streamed, and which pairs are made of them.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::Stop;
use super::report::Report;
use crate::cost::Cost;
use crate::error::counted;
use crate::inputs::{Discovery, Input, Settings};
use crate::pool::Pool;
use crate::program::cli::totals::passed_over;
use crate::program::series::{Entry, Event, PairRow, read_series};
use crate::program::wording;
use crate::program::write::{Formatter, Screen, draw, npy};
use crate::solve::{Dtw, Match, Query, Series, Wanted};

/// So much of a streamed input is compared at a time.
const BATCH_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Product {
    Records,
    Matrix,
    Picture,
}

/// A or B.
pub(super) struct Side {
    pub name: Arc<str>,
    pub found: Discovery,
}

pub(super) struct Job<'a> {
    pub dtw: &'a Dtw,
    pub settings: &'a Settings,
    pub nearest: Option<usize>,
    pub is_paired: bool,
    pub shard: Option<(u32, u32)>,
    pub product: Product,
}

/// The good series of B, or of the only input.
struct Stored<'a> {
    entries: Vec<&'a Entry>,
    series: Vec<&'a Series<'static>>,
    /// Whether they are A's own.
    are_own: bool,
    pool: Pool,
}

impl Job<'_> {
    pub fn run(&self, a: &Side, b: Option<&Side>, report: &mut Report<'_>) -> Result<(), Stop> {
        let mut held = self.hold(b.unwrap_or(a), report)?;
        let channels = commonest_channels(&held);
        let fit = |entry: &mut Entry| {
            channels.into_iter().for_each(|channels| entry.require_channels(channels))
        };
        held.iter_mut().for_each(fit);
        let (entries, series) =
            held.iter().filter_map(|entry| Some((entry, entry.series.as_ref().ok()?))).unzip();
        let stored = Stored {
            entries,
            series,
            are_own: b.is_none(),
            pool: Pool::new(self.dtw.solver.threads),
        };

        let is_streamed = b.is_some() && self.product == Product::Records && !self.is_paired;
        let mut own = (b.is_some() && !is_streamed).then(|| self.hold(a, report)).transpose()?;
        own.iter_mut().flatten().for_each(fit);
        self.check_counts(a, b.is_some(), own.as_deref(), &held)?;
        let all = own.as_deref().unwrap_or(&held);
        let count = if is_streamed { self.count_for_shard(a)? } else { all.len() as u64 };
        let part = self.shard_of(
            count,
            stored.are_own && self.nearest.is_none() && self.product == Product::Records,
        );

        // Every shard holds these, and the first speaks for all.
        for entry in held.iter().filter(|_| self.shard.is_none_or(|(number, _)| number == 1)) {
            report.bad_series(entry, stored.are_own);
        }
        if is_streamed {
            return self.stream(a, part, fit, &stored, report);
        }
        let entries = &all[part.start as usize..part.end as usize];
        match self.product {
            Product::Records => self.compare(entries, &stored, true, report),
            Product::Matrix => self.write_matrix(entries, &held, stored.are_own, report),
            Product::Picture => self.draw(entries, &stored, report),
        }
    }

    fn hold(&self, side: &Side, report: &mut Report<'_>) -> Result<Vec<Entry>, Stop> {
        let (mut entries, mut bytes, mut fits) = (Vec::new(), 0, Ok(()));
        self.read(side, report, &mut |event, report| {
            if let Event::Series(entry) = event {
                bytes += entry.bytes();
                fits = self.dtw.solver.memory.check(bytes, "holding these series");
                entries.push(*entry);
                report.show_reading(entries.len());
            }
            if fits.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(fits.map(|()| entries)?)
    }

    fn read(
        &self,
        side: &Side,
        report: &mut Report<'_>,
        each: &mut dyn FnMut(Event, &mut Report<'_>) -> ControlFlow<()>,
    ) -> Result<(), Stop> {
        let mut has_series = false;
        let mut read = read_series(self.settings, &side.found.inputs, self.dtw, &mut |event| {
            has_series |= matches!(event, Event::Series(_));
            each(event, report)
        })?;
        if !has_series && report.flow().is_continue() {
            side.found.passed_over.iter().for_each(|(name, reason)| read.pass_over(name, *reason));
            return Err(wording::usage(format!(
                "no series was found in {}{}",
                side.name,
                passed_over(&read)
            ))
            .into());
        }
        report.add_read(read);
        Ok(())
    }

    fn check_counts(
        &self,
        a: &Side,
        has_b: bool,
        own: Option<&[Entry]>,
        held: &[Entry],
    ) -> Result<(), Stop> {
        let why = match (own, held) {
            (Some(own), _) if self.is_paired && own.len() != held.len() => {
                let errors = own
                    .iter()
                    .chain(held)
                    .find_map(|entry| Some((entry, entry.series.as_ref().err()?)));
                let cause = errors.map_or_else(String::new, |(entry, error)| {
                    format!(" ({}: {})", entry.source, wording::error(error))
                });
                format!(
                    "--paired needs as many series in A as in B, but they have {} and {}{cause}",
                    own.len(),
                    held.len()
                )
            }
            (None, [only]) if only.series.is_ok() && !has_b => {
                format!(
                    "{} holds one series, so there is no pair; name a second input to compare it with",
                    a.name
                )
            }
            _ => return Ok(()),
        };
        Err(wording::usage(why).into())
    }

    /// A shard must know how many series a streamed input has, so it reads that twice.
    fn count_for_shard(&self, a: &Side) -> Result<u64, Stop> {
        if self.shard.is_none() {
            return Ok(u64::MAX);
        } else if !a.found.inputs.iter().all(Input::is_regular) {
            return Err(wording::usage(
                "--shard must count A's series first, so A cannot be standard input or a pipe",
            )
            .into());
        }
        let mut count = 0;
        read_series(self.settings, &a.found.inputs, self.dtw, &mut |event| {
            count += u64::from(matches!(event, Event::Series(_)));
            ControlFlow::Continue(())
        })?;
        Ok(count)
    }

    /// The positions in this shard. If each series is compared only with those after it, early shards get fewer.
    fn shard_of(&self, count: u64, is_triangle: bool) -> Range<u64> {
        let Some((number, shards)) = self.shard else { return 0..count };
        let start = |shard: u32| match u128::from(count) {
            count if is_triangle => {
                count - (count * count * u128::from(shards - shard) / u128::from(shards)).isqrt()
            }
            count => count * u128::from(shard) / u128::from(shards),
        };
        start(number - 1) as u64..start(number) as u64
    }

    fn stream(
        &self,
        a: &Side,
        part: Range<u64>,
        fit: impl Fn(&mut Entry),
        stored: &Stored<'_>,
        report: &mut Report<'_>,
    ) -> Result<(), Stop> {
        let most_bytes = BATCH_BYTES.min(self.dtw.solver.memory.0 / 8) as usize;
        let (mut batch, mut bytes, mut is_first, mut compared) = (Vec::new(), 0, true, Ok(()));
        self.read(a, report, &mut |event, report| {
            let is_due = match event {
                Event::Series(entry) if !part.contains(&entry.position) => false,
                Event::Series(mut entry) => {
                    fit(&mut entry);
                    bytes += entry.bytes();
                    batch.push(*entry);
                    bytes >= most_bytes
                }
                Event::Pause => true,
            };
            if is_due {
                compared = self.compare(&batch, stored, false, report);
                report.flush();
                batch.clear();
                (bytes, is_first) = (0, false);
            }
            if compared.is_ok() { report.flow() } else { ControlFlow::Break(()) }
        })?;
        compared.and_then(|()| self.compare(&batch, stored, is_first, report))
    }

    /// `None` for a bad series.
    fn query<'q>(&self, entry: &'q Entry, stored: &Stored<'_>) -> Option<Query<'q>> {
        let before = |position| stored.entries.partition_point(|other| other.position < position);
        let (own, next) = (before(entry.position), before(entry.position + 1));
        let wanted = match self.nearest {
            Some(count) => Wanted::Nearest(count, stored.are_own.then_some(own)),
            None if self.is_paired => Wanted::Each(own..next),
            None => Wanted::Each(if stored.are_own { next } else { 0 }..stored.series.len()),
        };
        Some(Query { series: entry.series.as_ref().ok()?, wanted })
    }

    fn count_pairs(&self, entries: &[Entry], stored: &Stored<'_>) -> u64 {
        let count = |query: Query<'_>| match query.wanted {
            Wanted::Each(others) => others.len() as u64,
            Wanted::Nearest(count, _) if self.dtw.subsequence => count as u64,
            Wanted::Nearest(count, itself) => {
                count.min(stored.series.len() - usize::from(itself.is_some())) as u64
            }
        };
        entries
            .iter()
            .filter_map(|entry| self.query(entry, stored))
            .map(count)
            .fold(0, u64::saturating_add)
    }

    /// Reports each of some series of A in turn: its pairs, or why it has none.
    fn compare(
        &self,
        entries: &[Entry],
        stored: &Stored<'_>,
        are_all: bool,
        report: &mut Report<'_>,
    ) -> Result<(), Stop> {
        report.expect_pairs(are_all.then(|| self.count_pairs(entries, stored)));
        let (columns, format) = (report.columns, report.format.filter(|format| format.joins()));
        for run in entries.split_inclusive(|entry| entry.series.is_err()) {
            let queries = Vec::from_iter(run.iter().filter_map(|entry| self.query(entry, stored)));
            let pair = |it: &Match| (&run[it.query], stored.entries[it.stored]);
            let print = |matches: Vec<Match>| {
                let mut text = Vec::new();
                if let Some(mut formatter) =
                    format.map(|format| Formatter::new(format, columns, Screen::default()))
                {
                    for (it, (a, b)) in
                        matches.iter().take_while(|it| it.result.is_ok()).map(|it| (it, pair(it)))
                    {
                        formatter.pair(
                            &PairRow::new(Some(a), Some(b), it.result.as_ref()),
                            &mut text,
                            &mut |_| {},
                        );
                    }
                }
                (text, matches)
            };
            if report.flow().is_continue() {
                self.dtw.compare(
                    &queries,
                    &stored.series,
                    &stored.pool,
                    print,
                    |(text, matches)| {
                        report.pairs(
                            &text,
                            matches.iter().map(|it| (pair(it), it)),
                            self.nearest.is_some(),
                        )
                    },
                )?;
            }
            run.last().filter(|_| !stored.are_own).inspect(|entry| report.bad_series(entry, true));
        }
        Ok(())
    }

    fn write_matrix(
        &self,
        a: &[Entry],
        b: &[Entry],
        is_one_input: bool,
        report: &mut Report<'_>,
    ) -> Result<(), Stop> {
        a.iter().filter(|_| !is_one_input).for_each(|entry| report.bad_series(entry, true));
        let [rows, cols] = [a, b]
            .map(|entries| Vec::from_iter(entries.iter().map(|entry| entry.series.as_ref().ok())));
        let is_square = is_one_input && a.len() == b.len();
        let [good_rows, good_cols] =
            [&rows, &cols].map(|series| series.iter().flatten().count() as u64);
        let is_halved = is_square && !self.dtw.subsequence;
        report.expect_pairs(Some(if is_halved {
            good_rows * good_rows.saturating_sub(1) / 2
        } else {
            good_rows * good_cols
        }));
        let matrix =
            self.dtw.matrix_with_gaps(&rows, (!is_square).then_some(&cols), |matches| {
                report.pairs(
                    &[],
                    matches.iter().map(|it| ((&a[it.query], &b[it.stored]), it)),
                    false,
                )
            })?;
        report.write_whole(|out| npy::decimals((a.len(), b.len()), &matrix, out))
    }

    fn draw(
        &self,
        entries: &[Entry],
        stored: &Stored<'_>,
        report: &mut Report<'_>,
    ) -> Result<(), Stop> {
        entries.iter().filter(|_| !stored.are_own).for_each(|entry| report.bad_series(entry, true));
        let count = self.count_pairs(entries, stored);
        if count > 1 || count == 0 && !report.has_errors() {
            return Err(wording::usage(format!(
                "a picture shows one pair, but there are {}",
                counted(count, "pair")
            ))
            .into());
        }
        let (entries, queries): (Vec<_>, Vec<_>) =
            entries.iter().filter_map(|entry| Some((entry, self.query(entry, stored)?))).unzip();
        let mut found = None;
        self.dtw.compare(
            &queries,
            &stored.series,
            &stored.pool,
            |matches| matches,
            |mut matches| {
                let flow = report.pairs(
                    &[],
                    matches.iter().map(|it| ((entries[it.query], stored.entries[it.stored]), it)),
                    false,
                );
                found = matches.pop().or(found.take());
                flow
            },
        )?;
        let Some(Match { query, stored: other, result: Ok(alignment), .. }) = found else {
            return Ok(());
        };
        let (series, route) = (
            [queries[query].series, stored.series[other]],
            alignment.route().expect("a picture wants the path"),
        );
        let caption = format!("distance {}", Cost::Decimal(alignment.distance()));
        report.write_whole(|out| draw::alignment_png(series, route, &caption, out))
    }
}

/// Of those that are as common, the first.
fn commonest_channels(entries: &[Entry]) -> Option<usize> {
    let (channels, mut counts) =
        (entries.iter().flat_map(|entry| &entry.series).map(Series::channels), BTreeMap::new());
    channels.clone().for_each(|channels| *counts.entry(channels).or_insert(0u64) += 1);
    channels.rev().max_by_key(|channels| counts[channels])
}
