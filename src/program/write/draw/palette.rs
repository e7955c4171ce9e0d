//! Which colour a cost gets.

pub(super) type Rgb = [u8; 3];

// Viridis holds no grey, red or white.
pub(super) const BLOCKED: Rgb = [190, 190, 190];
pub(super) const HATCHING: Rgb = [130, 130, 130];
pub(super) const BLACK: Rgb = [0, 0, 0];
pub(super) const PATH: Rgb = [255, 40, 40];
pub(super) const WHITE: Rgb = [255, 255, 255];

/// Skips the darkest tenth of viridis, which is too like a terminal's background.
pub(super) fn heat(level: f64) -> Rgb {
    colorous::VIRIDIS.eval_continuous(0.1 + 0.9 * level).as_array()
}

/// Green makes up most of a colour's brightness.
pub(super) fn ink_on([_, green, _]: Rgb) -> Rgb {
    if green > 165 { BLACK } else { WHITE }
}

pub(super) fn blend(under: Rgb, over: Rgb, opacity: f64) -> Rgb {
    let opacity = opacity.clamp(0.0, 1.0);
    let mix = |under: f64, over: f64| (under + (over - under) * opacity + 0.5) as u8;
    std::array::from_fn(|channel| mix(under[channel].into(), over[channel].into()))
}

/// The costs that the two ends of the colour map stand for.
pub(super) struct Scale {
    pub low: f64,
    pub high: f64,
}

impl Scale {
    /// Spans the values, except those so far from the bulk that they would wash it out.
    pub fn fitted(mut values: Vec<f64>) -> Self {
        values.sort_unstable_by(f64::total_cmp);
        let last = values.len().saturating_sub(1);
        // The bulk is widened until it holds two different values.
        let bulk = [last.div_ceil(10), last / 100, 0].into_iter().find_map(|tail| {
            let (low, high) = (*values.get(tail)?, values[last - tail]);
            (low < high).then_some((low, high))
        });
        let Some((low, high)) = bulk else {
            let only = values.first().copied().unwrap_or(0.0);
            return Self { low: only, high: only };
        };
        let reach = 2.0 * (high - low);
        values.retain(|value| (low - reach..=high + reach).contains(value));
        Self { low: values[0], high: values[values.len() - 1] }
    }

    /// From 0 to 1. Works on halves, because the whole span may overflow.
    pub fn level(&self, value: f64) -> f64 {
        let span = self.high / 2.0 - self.low / 2.0;
        if span > 0.0 { ((value / 2.0 - self.low / 2.0) / span).clamp(0.0, 1.0) } else { 0.5 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_does_not_wash_out_the_rest() {
        let scale = Scale::fitted(vec![1.0, 2.0, 3.0, 4.0, 5.0, 1e9]);
        assert_eq!([1.0, 3.0, 5.0, 1e9].map(|value| scale.level(value)), [0.0, 0.5, 1.0, 1.0]);
    }

    #[test]
    fn the_widest_span_has_levels() {
        let values = [f64::MIN, 0.0, f64::MAX];
        let scale = Scale::fitted(values.to_vec());
        assert_eq!(values.map(|value| scale.level(value)), [0.0, 0.5, 1.0]);
    }
}
