//! A time series, and what is done to it before it is warped.

use std::borrow::Cow;
use std::ops::Range;

use crate::error::{Error, Result, counted};

/// A time series: some steps, each with a finite number in every channel.
///
/// Steps at the end that are all NaN are padding, and are left out.
///
/// ```
/// use pathsum::Series;
///
/// let walk = Series::from_steps(&[0.0, 0.0, 3.0, 4.0, 6.0, 8.0], 2)?;
/// assert_eq!((walk.steps(), walk.channels()), (3, 2));
/// assert_eq!(Series::new(vec![1.0, 2.0, f64::NAN])?.steps(), 2);
/// assert!(Series::new(vec![1.0, f64::NAN, 2.0]).is_err());
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Series<'a> {
    /// One channel after another, each with its padding.
    values: Cow<'a, [f64]>,
    steps: usize,
    channels: usize,
}

impl<'a> Series<'a> {
    /// A series of one channel. A slice is borrowed.
    ///
    /// # Errors
    /// If it is empty, or has a gap or an infinity.
    pub fn new(values: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        Self::from_channels(values, 1)
    }

    /// From all of the first channel, then all of the second, and so on. A slice is borrowed.
    ///
    /// # Errors
    /// As for [`new`](Self::new), and if the values do not divide among the channels.
    pub fn from_channels(values: impl Into<Cow<'a, [f64]>>, channels: usize) -> Result<Self> {
        let values = values.into();
        let stride = steps_in(&values, channels)?;
        let is_padding = |step: usize| values[step..].iter().step_by(stride).all(|it| it.is_nan());
        let steps = (0..stride).rfind(|&step| !is_padding(step)).ok_or_else(empty)? + 1;
        for (channel, values) in values.chunks(stride).map(|it| &it[..steps]).enumerate() {
            if !values.iter().fold(true, |all, value| all & value.is_finite())
                && let Some(step) = values.iter().position(|value| !value.is_finite())
            {
                let within = if channels > 1 {
                    format!(" of channel {}", channel + 1)
                } else {
                    String::new()
                };
                let why = if values[step].is_nan() {
                    "missing, and a series can have no gap"
                } else {
                    "infinite"
                };
                return Err(Error::input(format!("step {}{within} is {why}", step + 1)));
            }
        }
        Ok(Self { values, steps, channels })
    }

    /// From all of the first step, then all of the second, and so on.
    ///
    /// # Errors
    /// As for [`from_channels`](Self::from_channels).
    pub fn from_steps(values: &[f64], channels: usize) -> Result<Self> {
        steps_in(values, channels)?;
        let by_channel =
            (0..channels).flat_map(|channel| values[channel..].iter().step_by(channels));
        Self::from_channels(by_channel.copied().collect::<Vec<_>>(), channels)
    }

    /// The number of steps.
    pub fn steps(&self) -> usize {
        self.steps
    }

    /// The number of channels.
    pub fn channels(&self) -> usize {
        self.channels
    }

    pub(crate) fn channel(&self, channel: usize) -> &[f64] {
        self.view().channel(channel)
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.values)
    }

    pub(super) fn borrowed(&self) -> Series<'_> {
        Series { values: Cow::Borrowed(&self.values), ..*self }
    }

    pub(super) fn view(&self) -> SeriesView<'_> {
        let Self { steps, channels, .. } = *self;
        SeriesView { values: &self.values, stride: self.values.len() / channels, steps, channels }
    }

    pub(crate) fn check_channels(&self, wanted: usize) -> Result<()> {
        if self.channels == wanted {
            return Ok(());
        }
        let own = counted(self.channels, "channel");
        Err(Error::input(format!(
            "the series has {own}, but is to be compared with series of {wanted}"
        )))
    }

    /// Each channel with a mean of 0 and a deviation of 1, or all zeros if it is constant.
    pub(super) fn z_normalized(mut self) -> Self {
        let (stride, count) = (self.view().stride, self.steps as f64);
        for channel in self.values.to_mut().chunks_mut(stride).map(|it| &mut it[..self.steps]) {
            if channel.iter().all(|&value| value == channel[0]) {
                channel.fill(0.0);
                continue;
            }
            let scale = scale_of(channel.iter().copied());
            channel.iter_mut().for_each(|value| *value /= scale);
            // The second round takes out what rounding left of a large mean.
            for _ in 0..2 {
                let mean = channel.iter().sum::<f64>() / count;
                channel.iter_mut().for_each(|value| *value -= mean);
            }
            let deviation = (channel.iter().map(|value| value * value).sum::<f64>() / count).sqrt();
            channel.iter_mut().for_each(|value| *value /= deviation);
        }
        self
    }

    /// Each step as a vector of length 1.
    pub(super) fn with_unit_steps(mut self) -> Result<Self> {
        let (stride, values) = (self.view().stride, self.values.to_mut());
        for step in 0..self.steps {
            let vector = values[step..].iter().step_by(stride).copied();
            let scale = scale_of(vector.clone());
            let length = vector.map(|value| (value / scale).powi(2)).sum::<f64>().sqrt();
            if length == 0.0 {
                let why =
                    format!("step {} is all zeros, so it has no angle to any other", step + 1);
                return Err(Error::input(why).with_hint("choose another `metric`"));
            }
            values[step..]
                .iter_mut()
                .step_by(stride)
                .for_each(|value| *value = *value / scale / length);
        }
        Ok(self)
    }
}

fn steps_in(values: &[f64], channels: usize) -> Result<usize> {
    if values.is_empty() {
        return Err(empty());
    }
    if !values.len().is_multiple_of(channels) {
        let given = counted(values.len(), "value");
        return Err(Error::input(format!("{given} cannot make {}", counted(channels, "channel"))));
    }
    Ok(values.len() / channels)
}

fn empty() -> Error {
    Error::input("the series is empty")
}

/// A power of two near the largest value. Dividing by it changes no digits, and keeps squares in range.
fn scale_of(values: impl Iterator<Item = f64>) -> f64 {
    let largest = values.map(f64::abs).fold(f64::MIN_POSITIVE, f64::max);
    f64::from_bits(largest.to_bits() >> 52 << 52)
}

/// Some steps of a series, which are at least one.
#[derive(Clone, Copy)]
pub(super) struct SeriesView<'a> {
    /// Channels start `stride` apart.
    pub values: &'a [f64],
    pub stride: usize,
    pub steps: usize,
    pub channels: usize,
}

impl<'a> SeriesView<'a> {
    #[inline(always)]
    pub fn channel(self, channel: usize) -> &'a [f64] {
        &self.values[channel * self.stride..][..self.steps]
    }

    pub fn part(self, steps: Range<usize>) -> Self {
        debug_assert!(!steps.is_empty() && steps.end <= self.steps);
        Self { values: &self.values[steps.start..], steps: steps.len(), ..self }
    }
}
