//! Progress on standard error: a bar on a terminal, or a line now and then in a log.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::say;
use crate::error::Bytes;
use crate::pool::lock;

const REDRAW_EVERY: Duration = Duration::from_millis(100);
const PLAIN_EVERY: Duration = Duration::from_secs(10);
/// Work that is this much later than its estimate no longer has one.
const GRACE: Duration = Duration::from_secs(1);
const BAR: &str = "{wide_bar:.cyan/blue} {percent:>3}%  {msg}";
const SPINNER: &str = "{spinner:.cyan} {wide_msg}";

/// The bar on the screen, for a signal to clear.
static SHOWN: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub(super) fn clear_bar() {
    lock(&SHOWN).take().inspect(|bar| bar.finish_and_clear());
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(super) struct ProgressFlags {
    /// How progress is shown on standard error
    #[arg(long, value_name = "STYLE", default_value = "auto")]
    progress: Style,
    /// Show no progress and no closing summary
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Style {
    /// A bar on a terminal, otherwise plain
    Auto,
    /// What is done and the time left, redrawn in place
    Bar,
    /// A line every 10 seconds
    Plain,
    /// Nothing
    None,
}

/// What is counted.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Bytes,
    /// Only their share of the total is shown.
    Steps,
}

impl ProgressFlags {
    pub fn start(&self, unit: Unit) -> Progress {
        let has_screen = || io::stderr().is_terminal() && !ProgressDrawTarget::stderr().is_hidden();
        let mut progress = Progress::hidden();
        let work = Arc::clone(&progress.work);
        lock(&work).unit = unit;
        progress.ticker = match self.progress {
            _ if self.quiet => None,
            Style::None => None,
            Style::Auto if !has_screen() => Ticker::start(PLAIN_EVERY, move || say_line(&work)),
            Style::Plain => Ticker::start(PLAIN_EVERY, move || say_line(&work)),
            Style::Auto | Style::Bar => {
                let screen = Box::new(console::Term::buffered_stderr());
                let bar =
                    ProgressBar::with_draw_target(None, ProgressDrawTarget::term_like(screen));
                progress.bar = Some(bar.clone());
                *lock(&SHOWN) = Some(bar.clone());
                redraw(&bar, &work);
                Ticker::start(REDRAW_EVERY, move || redraw(&bar, &work))
            }
        };
        progress
    }
}

pub(super) struct Progress {
    work: Arc<Mutex<Work>>,
    bar: Option<ProgressBar>,
    ticker: Option<Ticker>,
}

impl Progress {
    pub fn hidden() -> Self {
        Self { work: Arc::new(Mutex::new(Work::new())), bar: None, ticker: None }
    }

    /// Whether a total would soon be shown. Finding one may take a while.
    pub fn is_due(&self) -> bool {
        let waited = || lock(&self.work).started.elapsed() > PLAIN_EVERY / 2;
        self.bar.is_some() || self.ticker.is_some() && waited()
    }

    pub fn set_total(&self, total: u64) {
        lock(&self.work).total = Some(total);
    }

    pub fn update(&self, done: u64, label: String) {
        let mut work = lock(&self.work);
        if done != work.done {
            work.done_after = work.started.elapsed();
        }
        (work.done, work.label) = (done, label);
    }

    /// Begins other work, of unknown length.
    pub fn restart(&self, label: &str) {
        *lock(&self.work) = Work { label: label.into(), ..Work::new() };
    }

    /// Takes the bar off the screen while `write` runs.
    pub fn around<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(Ticker { stop, thread }) = self.ticker.take() {
            drop(stop);
            thread.join().unwrap_or(());
        }
        clear_bar();
    }
}

struct Work {
    unit: Unit,
    started: Instant,
    total: Option<u64>,
    done: u64,
    /// How long it took to get this far.
    done_after: Duration,
    label: String,
}

impl Work {
    fn new() -> Self {
        let (total, done, done_after, label) = Default::default();
        Self { unit: Unit::Steps, started: Instant::now(), total, done, done_after, label }
    }

    /// The total and the time left at the pace so far. A long search reads nothing, so once it has
    /// outlasted the estimate, neither says how far the work has come.
    fn estimate(&self, elapsed: Duration) -> Option<(u64, Duration)> {
        let total = self.total.filter(|_| self.done > 0)?.max(self.done);
        let whole = self.done_after.as_secs_f64() * total as f64 / self.done as f64;
        let whole = Duration::try_from_secs_f64(whole).ok()?;
        (elapsed.saturating_sub(GRACE) <= whole).then(|| (total, whole.saturating_sub(elapsed)))
    }

    fn words(&self, elapsed: Duration) -> String {
        let estimate = self.estimate(elapsed);
        let bytes = (self.unit == Unit::Bytes).then(|| match estimate {
            Some((total, _)) => format!("{} of {}", Bytes(self.done), Bytes(total)),
            None => Bytes(self.done).to_string(),
        });
        let is_moving = estimate.is_some() || elapsed.saturating_sub(self.done_after) < GRACE;
        let rate = (self.unit == Unit::Bytes && self.done > 0 && is_moving)
            .then(|| format!("{}/s", Bytes((self.done as f64 / elapsed.as_secs_f64()) as u64)));
        let time = match estimate {
            Some((_, left)) => format!("ETA {:#}", HumanDuration(left.max(GRACE))),
            None => format!("working for {:#}", HumanDuration(elapsed)),
        };
        let label = (!self.label.is_empty()).then(|| self.label.clone());
        [bytes, label, rate, Some(time)].into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

fn redraw(bar: &ProgressBar, work: &Mutex<Work>) {
    let work = lock(work);
    let elapsed = work.started.elapsed();
    let (estimate, done, words) = (work.estimate(elapsed), work.done, work.words(elapsed));
    drop(work);
    if bar.is_finished() {
        return;
    }
    let style = ProgressStyle::with_template(if estimate.is_some() { BAR } else { SPINNER });
    bar.set_style(style.expect("the templates are valid").progress_chars("━╸─"));
    bar.update(|state| {
        state.set_len(estimate.map_or(u64::MAX, |(total, _)| total));
        state.set_pos(done);
    });
    bar.set_message(words);
}

fn say_line(work: &Mutex<Work>) {
    let words = {
        let work = lock(work);
        work.words(work.started.elapsed())
    };
    say(&format!("progress: {words}"));
}

/// Calls a function now and then, until `stop` is dropped.
struct Ticker {
    stop: Sender<()>,
    thread: JoinHandle<()>,
}

impl Ticker {
    fn start(every: Duration, tick: impl Fn() + Send + 'static) -> Option<Self> {
        let (stop, stopped) = mpsc::channel();
        let run = move || {
            while stopped.recv_timeout(every) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        };
        let thread = thread::Builder::new().name("pathsum-progress".into()).spawn(run).ok()?;
        Some(Self { stop, thread })
    }
}

#[cfg(test)]
#[test]
fn an_estimate_that_has_run_out_is_dropped() {
    let seconds = Duration::from_secs;
    let work = Work {
        unit: Unit::Bytes,
        started: Instant::now(),
        total: Some(800),
        done: 200,
        done_after: seconds(2),
        label: "1 grid".into(),
    };
    assert_eq!(work.words(seconds(2)), "200 B of 800 B, 1 grid, 100 B/s, ETA 6s");
    assert_eq!(work.words(seconds(30)), "200 B, 1 grid, working for 30s");
}
