//! How often each contender runs, and for how long.
//!
//! Other work on the machine only ever slows a run down, so the best time is the one to compare. Such work
//! can last for many seconds, and a verdict has to outlast it.

use std::time::{Duration, Instant};

use super::subject::{Contender, Subject};
use crate::error::Result;

/// A small grid is solved again and again for this long, so that the clock can measure it.
const SHORTEST_RUN: Duration = Duration::from_millis(10);
const DEFAULT_RUNS: usize = 7;
const DEFAULT_TIME: Duration = Duration::from_secs(3);
/// For how long a contender that seems too slow is timed again.
const RETRY_TIME: Duration = Duration::from_secs(20);
/// Noise does not keep every run this many times over the limit.
const BEYOND_NOISE: f64 = 3.0;

/// Is told the share of the work that is done, and what is being done.
pub(super) type Show<'a> = &'a dyn Fn(f64, &str);

/// They take turns, so that a drift in the machine's speed hits them alike. The first round warms up.
pub(super) fn time_all(
    field: &mut [Contender],
    subject: &Subject,
    runs: Option<usize>,
    show: Show<'_>,
) -> Result<()> {
    let (started, mut done) = (Instant::now(), 0.0);
    for round in 0.. {
        show(done, "timing");
        for contender in &mut *field {
            let seconds = time(contender, subject)?;
            contender.seconds.extend((round > 0).then_some(seconds));
        }
        let of_time = runs.map_or(started.elapsed().div_duration_f64(DEFAULT_TIME), |_| 1.0);
        done = of_time.min(f64::from(round) / runs.unwrap_or(DEFAULT_RUNS) as f64);
        if done >= 1.0 {
            break;
        }
    }
    Ok(())
}

/// Gives more runs to those whose best time is over their limit.
pub(super) fn time_suspects(
    field: &mut [Contender],
    subject: &Subject,
    limits: &[Option<f64>],
    show: Show<'_>,
) -> Result<()> {
    let started = Instant::now();
    for round in 0.. {
        let is_suspect = |(contender, limit): &(&mut Contender, &Option<f64>)| {
            let excess = limit.map_or(0.0, |limit| contender.best() / limit);
            excess > 1.0
                && (round < DEFAULT_RUNS || excess < BEYOND_NOISE && started.elapsed() < RETRY_TIME)
        };
        let suspects = Vec::from_iter(field.iter_mut().zip(limits).filter(is_suspect));
        if suspects.is_empty() {
            break;
        }
        show(1.0, "timing again");
        for (contender, _) in suspects {
            let seconds = time(contender, subject)?;
            contender.seconds.push(seconds);
        }
    }
    Ok(())
}

/// The seconds that one solve takes.
fn time(contender: &mut Contender, subject: &Subject) -> Result<f64> {
    let (started, mut solves, mut batch) = (Instant::now(), 0, 1u32);
    while started.elapsed() < SHORTEST_RUN {
        (0..batch).try_for_each(|_| contender.run(subject))?;
        solves += batch;
        batch *= 2;
    }
    Ok(started.elapsed().as_secs_f64() / f64::from(solves.max(1)))
}
