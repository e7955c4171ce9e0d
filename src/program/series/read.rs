//! The task and the sink that turn the pipeline's records into numbered series.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::Entry;
use crate::error::{Error, Result, counted};
use crate::grid::{Grid, Value, with_cells};
use crate::inputs::{Input, Settings};
use crate::pipeline::{self, Output, RecordRef, Records, Sink, Summary, Task};
use crate::read::{Details, Id, SeriesDetails, SeriesForm};
use crate::solve::{Dtw, Series};

/// So many of a table's rows say whether its first or last column could be labels.
const SAMPLE_ROWS: usize = 100;
const SAMPLE_VALUES: usize = 1 << 20;

pub(crate) enum Event {
    /// It has been [prepared](Dtw::prepare).
    Series(Box<Entry>),
    /// The input has run dry for now.
    Pause,
}

/// Tells `each` of the inputs' series in order, until it breaks.
pub(crate) fn read_series(
    settings: &Settings,
    inputs: &[Input],
    dtw: &Dtw,
    each: &mut dyn FnMut(Event) -> ControlFlow<()>,
) -> Result<Summary> {
    let mut numbering = Numbering {
        dtw,
        each,
        next_position: 0,
        sample: Vec::new(),
        verdict: None,
        flow: ControlFlow::Continue(()),
    };
    let summary = pipeline::run(settings, inputs, &ToValues, &mut numbering)?;
    numbering.settle();
    Ok(summary)
}

/// A record's numbers in the order of its grid, with NaN for those that are missing.
struct Values {
    numbers: Vec<f64>,
    shape: (usize, usize),
    form: SeriesForm,
}

/// Each with whether it is the first of its source.
type Read = Vec<(bool, Entry<Values>)>;

struct ToValues;

impl Task<Read> for ToValues {
    fn run(&self, records: Records<'_>, out: &mut Output<'_, Read>) {
        let read: Read =
            records.iter().map(|record| (record.index == 0, entry_of(record))).collect();
        let values = read
            .iter()
            .flat_map(|(_, entry)| &entry.series)
            .map(|values| size_of_val(&values.numbers[..]));
        let bytes = size_of_val(&read[..]) + values.sum::<usize>();
        out.send(read, bytes);
    }

    fn wants_cells(&self, _: &Details) -> bool {
        true
    }
}

fn entry_of(record: RecordRef<'_>) -> Entry<Values> {
    let none = SeriesDetails::default();
    let SeriesDetails { form, label, is_recording } =
        record.details.series.as_deref().unwrap_or(&none);
    let source_name =
        || is_recording.then(|| Id { text: (*record.source.name).into(), is_string: true });
    let values = |grid: Arc<Grid>| Values {
        numbers: numbers_of(&grid),
        shape: (grid.rows(), grid.cols()),
        form: *form,
    };
    Entry {
        position: 0,
        source: Arc::clone(&record.source.name),
        line: record.line,
        id: record.id.cloned().or_else(source_name),
        label: label.clone(),
        meta: record.details.meta.clone(),
        series: record.grid().expect("the cells were wanted").map(values),
    }
}

fn numbers_of(grid: &Grid) -> Vec<f64> {
    fn number<V: Value>(cell: &V) -> f64 {
        if cell.is_wall() { f64::NAN } else { cell.to_f64() }
    }
    let (cells, mut numbers) = (grid.strip(), Vec::with_capacity(grid.strip().len()));
    with_cells!(cells.integers, integers => numbers.extend(integers.iter().map(number)));
    numbers.extend(cells.decimals.iter().map(number));
    numbers
}

impl Values {
    /// `label` gets the first number if that is one.
    fn into_series(mut self, label: &mut Option<Id>) -> Result<Series<'static>> {
        let (rows, cols) = self.shape;
        match self.form {
            SeriesForm::Row { starts_with_label: Some(true) } if cols > 0 => {
                let first = Some(self.numbers.remove(0)).filter(|first| !first.is_nan());
                *label = first.map(|first| {
                    Id { text: first.to_string().into(), is_string: false }.into_label()
                });
                Series::new(self.numbers)
            }
            SeriesForm::List | SeriesForm::Column | SeriesForm::Row { .. } => {
                Series::new(self.numbers)
            }
            SeriesForm::Nested if cols > rows => Err(Error::doubt(
                format!(
                    "the series could have {} of {}, or the other way round",
                    counted(rows, "step"),
                    counted(cols, "channel")
                ),
                "say `channels=last` for the former, or `channels=first` for the latter; in a JSON list of series, `series=rows`",
            )),
            SeriesForm::Nested | SeriesForm::StepsInRows => Series::from_steps(&self.numbers, cols),
            SeriesForm::ChannelsInRows => Series::from_channels(self.numbers, rows),
        }
    }
}

struct Numbering<'a> {
    dtw: &'a Dtw,
    each: &'a mut dyn FnMut(Event) -> ControlFlow<()>,
    next_position: u64,
    /// A table's first rows, which wait until it is clear whether they hold labels.
    sample: Vec<Entry<Values>>,
    /// Once that is settled for the current source, whether it is in doubt.
    verdict: Option<bool>,
    flow: ControlFlow<()>,
}

impl Numbering<'_> {
    fn add(&mut self, entry: Entry<Values>) {
        let is_open = |values: &&Values| values.form == SeriesForm::Row { starts_with_label: None };
        let ends = entry
            .series
            .as_ref()
            .ok()
            .filter(is_open)
            .and_then(|values| Some([*values.numbers.first()?, *values.numbers.last()?]));
        match self.verdict {
            Some(true) => {}
            None if ends.is_some() || !self.sample.is_empty() => {
                self.sample.push(entry);
                let values =
                    self.sample.iter().flat_map(|it| &it.series).map(|it| it.numbers.len());
                let is_full =
                    self.sample.len() == SAMPLE_ROWS || values.sum::<usize>() >= SAMPLE_VALUES;
                if is_full || ends.is_some_and(|ends| !ends.iter().any(is_whole)) {
                    self.settle();
                }
            }
            _ => self.emit(entry),
        }
    }

    /// Lets the sample go, or else one error that stands for all of its table.
    fn settle(&mut self) {
        let sample = std::mem::take(&mut self.sample);
        let rows =
            Vec::from_iter(sample.iter().flat_map(|it| &it.series).map(|it| &it.numbers[..]));
        let doubt = doubt_about_labels(&rows);
        self.verdict = Some(doubt.is_some());
        for mut entry in sample {
            if let Some(doubt) = doubt {
                entry.series = Err(doubt);
                return self.emit(entry);
            }
            self.emit(entry);
        }
    }

    fn emit(&mut self, Entry { source, line, id, mut label, meta, series, .. }: Entry<Values>) {
        let series = series
            .and_then(|values| values.into_series(&mut label))
            .and_then(|series| self.dtw.prepare(series));
        let entry = Entry { position: self.next_position, source, line, id, label, meta, series };
        self.next_position += 1;
        if self.flow.is_continue() {
            self.flow = (self.each)(Event::Series(Box::new(entry)));
        }
    }
}

fn is_whole(value: &f64) -> bool {
    value.fract() == 0.0
}

/// Less than a change from whole numbers to decimals takes this many rows as evidence.
const FEWEST_ROWS: usize = 8;

/// A column of whole numbers could be labels, if the other values would likely have had a fraction
/// there, or have far more variety.
fn doubt_about_labels(rows: &[&[f64]]) -> Option<Error> {
    let others = rows.iter().flat_map(|row| row.iter().skip(1)).filter(|value| !value.is_nan());
    let whole_share =
        others.clone().filter(|value| is_whole(value)).count() as f64 / others.count() as f64;
    let chance = whole_share.powi(rows.len() as i32);
    let from_start = |place| Vec::from_iter(rows.iter().filter_map(|row| row.get(place).copied()));
    let from_end =
        |place| Vec::from_iter(rows.iter().filter_map(|row| row.iter().nth_back(place).copied()));
    let are_whole = |column: &[f64]| column.iter().all(is_whole);
    let (first, last) = (from_start(0), from_end(0));
    if are_whole(&first) && (chance < 0.5 || has_few_values(&first, &from_start(1))) {
        return Some(Error::doubt(
            "the first column has whole numbers unlike the next, so it could be labels or first steps",
            "say `row_labels=true` for labels, or `row_labels=false` for steps",
        ));
    }
    // Labels are seldom kept last, and zeros that pad a row fill more than its last column.
    let follows_decimals = rows.len() >= FEWEST_ROWS && chance < 0.001 && !are_whole(&from_end(1));
    (are_whole(&last) && (follows_decimals || has_few_values(&last, &from_end(1)))).then(|| {
        Error::doubt(
            "the last column has whole numbers unlike the one before, so it could be labels or last steps",
            "for labels, call it label in a header; for steps, say `row_labels=false`",
        )
    })
}

/// Whether a column has a few values, as classes do, and its neighbour three times as many. A
/// single value is more likely where every series starts or ends.
fn has_few_values(column: &[f64], neighbour: &[f64]) -> bool {
    let variety = |values: &[f64]| BTreeSet::from_iter(values.iter().map(|it| it.to_bits())).len();
    column.len() >= FEWEST_ROWS && (2..=variety(neighbour) / 3).contains(&variety(column))
}

impl Sink<Read> for Numbering<'_> {
    fn results(&mut self, read: Read) -> ControlFlow<()> {
        for (starts_source, entry) in read {
            if starts_source {
                self.settle();
                self.verdict = None;
            }
            self.add(entry);
        }
        self.flow
    }

    fn tick(&mut self, is_paused: bool) -> ControlFlow<()> {
        if is_paused && self.flow.is_continue() {
            self.flow = (self.each)(Event::Pause);
        }
        self.flow
    }
}
