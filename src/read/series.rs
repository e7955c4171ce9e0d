//! What the readers share when their records are time series. They still give grids, and say how each holds one.

use super::options::ReadOptions;
use super::record::{Id, Record};
use super::usage::Usage;
use crate::choice::named_choices;
use crate::error::Error;

/// The keys and columns that hold the class of a series.
pub(super) const LABEL_NAMES: [&str; 3] = ["label", "class", "target"];

/// What a series is in a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SeriesIn {
    Rows,
    Grids,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ChannelAxis {
    First,
    Last,
}

named_choices!(SeriesIn for "series" { Rows: "rows", Grids: "grids" });
named_choices!(ChannelAxis for "channels" { First: "first", Last: "last" });

/// How a grid holds a series.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum SeriesForm {
    /// Its cells are one channel.
    List,
    /// The same, and they are all that their source has.
    Column,
    /// The same, as a row of a table. `None` if only the other rows can tell what its first value is.
    Row {
        starts_with_label: Option<bool>,
    },
    StepsInRows,
    ChannelsInRows,
    /// A row is a step, unless its shape suggests otherwise.
    #[default]
    Nested,
}

#[derive(Default)]
pub(crate) struct SeriesDetails {
    pub form: SeriesForm,
    pub label: Option<Id>,
    /// Whether it takes its source's name for want of an id.
    pub is_recording: bool,
}

impl Record {
    /// The first label counts, and an empty one is none.
    pub(super) fn set_label(&mut self, label: Option<Id>) {
        let own = &mut self.details.series.get_or_insert_default().label;
        *own = own.take().or(label.filter(|label| !label.text.is_empty()).map(Id::into_label));
    }

    /// `form` is what the reader could tell. The options settle the rest.
    pub fn conclude_series(&mut self, form: Option<SeriesForm>, options: &ReadOptions) {
        let (series, is_grid) =
            (self.details.series.get_or_insert_default(), options.series == Some(SeriesIn::Grids));
        series.form = form.unwrap_or(match options.channels {
            Some(ChannelAxis::First) => SeriesForm::ChannelsInRows,
            None if !is_grid => SeriesForm::Nested,
            _ => SeriesForm::StepsInRows,
        });
        series.is_recording = is_grid || form == Some(SeriesForm::Column);
        self.usage = self.usage.with(match form {
            None => Usage::CHANNELS,
            Some(SeriesForm::Row { .. }) => Usage::FRAME,
            Some(_) => Usage::default(),
        });
    }
}

impl Id {
    /// As text, in which `2.0` and `2.0000000e+00` are both `2`.
    pub fn into_label(self) -> Self {
        let number =
            self.text.parse::<f64>().ok().filter(|_| self.text.contains('.') || !self.is_string);
        let whole = number.filter(|number| number.fract() == 0.0 && number.abs() < 2f64.powi(53));
        Self {
            text: whole.map_or(self.text, |whole| (whole as i64).to_string().into()),
            is_string: true,
        }
    }
}

/// Whether the names of some columns differ in more than their numbers, as `time,x,y` do and `t0,t1,t2` do not.
pub(super) fn may_name_channels<'a>(names: impl Iterator<Item = &'a [u8]>) -> bool {
    let stem = |name: &[u8]| {
        Vec::from_iter(
            name.iter().copied().filter(|it| !it.is_ascii_digit() && !b".,-".contains(it)),
        )
    };
    let mut stems = names.map(stem);
    stems.next().is_some_and(|first| stems.any(|other| other != first))
}

pub(super) fn doubt_about_rows() -> Error {
    Error::doubt(
        "each row could be a series, or one step of a series whose channels are the columns",
        "say `series=rows` for a series in each row, or `series=grids` for steps",
    )
}
