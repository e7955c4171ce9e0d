//! Progress on standard error: a bar on a terminal, or a line now and then in a log.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{HumanDuration, ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::say;
use crate::batch::Summary;
use crate::error::Bytes;
use crate::program::write::with_commas;

const PLAIN_EVERY: Duration = Duration::from_secs(10);
const BAR: &str =
    "{wide_bar:.cyan/blue} {percent:>3}%  {bytes}/{total_bytes}  {msg}  {bytes_per_sec}  ETA {eta}";
const SPINNER: &str = "{spinner:.cyan} {bytes}  {msg}  {bytes_per_sec}  {elapsed}";

/// The bar on the screen, for a signal to clear.
static SHOWN: OnceLock<ProgressBar> = OnceLock::new();

pub(super) fn clear_bar() {
    SHOWN.get().map(ProgressBar::finish_and_clear);
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Style {
    /// A bar on a terminal, otherwise plain
    Auto,
    /// Bytes, grids, rate and ETA, redrawn in place
    Bar,
    /// A line every 10 seconds
    Plain,
    /// Nothing
    None,
}

pub(super) struct Progress {
    /// Keeps the counts and the rate even while it is hidden.
    bar: ProgressBar,
    /// Dropping the sender ends the thread that prints plain lines.
    plain: Option<(Sender<()>, JoinHandle<()>)>,
    /// Sizing many files takes a while, so it is put off until it will be shown.
    has_total: bool,
    style: Style,
}

impl Progress {
    pub fn start(style: Style) -> Self {
        let style = match style {
            Style::Auto
                if io::stderr().is_terminal() && !ProgressDrawTarget::stderr().is_hidden() =>
            {
                Style::Bar
            }
            Style::Auto => Style::Plain,
            chosen => chosen,
        };
        let bar = ProgressBar::hidden().with_message("0 grids");
        bar.unset_length();
        if style == Style::Bar {
            bar.set_style(template(SPINNER));
            bar.set_draw_target(ProgressDrawTarget::term_like_with_hz(
                Box::new(console::Term::buffered_stderr()),
                15,
            ));
            bar.enable_steady_tick(Duration::from_millis(100));
            SHOWN.get_or_init(|| bar.clone());
        }
        let plain = (style == Style::Plain).then(|| print_lines(bar.clone())).flatten();
        Self { bar, plain, has_total: false, style }
    }

    /// `total` is the size of all the input, if that can be known.
    pub fn update(&mut self, so_far: &Summary, total: impl FnOnce() -> Option<u64>) {
        let is_due = self.style == Style::Bar
            || self.style == Style::Plain && self.bar.elapsed() > PLAIN_EVERY / 2;
        if is_due
            && !std::mem::replace(&mut self.has_total, true)
            && let Some(total) = total()
        {
            self.bar.set_length(total);
            self.bar.set_style(template(BAR));
        }
        self.bar.set_message(format!("{} grids", with_commas(so_far.grids())));
        self.bar.set_position(so_far.bytes());
    }

    /// Takes the bar off the screen while `write` runs.
    pub fn around<T>(&self, write: impl FnOnce() -> T) -> T {
        if self.style == Style::Bar { self.bar.suspend(write) } else { write() }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
        if let Some((stop, printer)) = self.plain.take() {
            drop(stop);
            printer.join().unwrap_or(());
        }
    }
}

fn template(text: &str) -> ProgressStyle {
    ProgressStyle::with_template(text).expect("the templates are valid").progress_chars("━╸─")
}

fn print_lines(bar: ProgressBar) -> Option<(Sender<()>, JoinHandle<()>)> {
    let (stop, stopped) = mpsc::channel();
    let print = move || {
        while stopped.recv_timeout(PLAIN_EVERY) == Err(RecvTimeoutError::Timeout) {
            let (bytes, rate) = (Bytes(bar.position()), Bytes(bar.per_sec() as u64));
            say(&match bar.length() {
                Some(total) => format!(
                    "progress: {bytes} of {}, {}, {rate}/s, ETA {:#}",
                    Bytes(total),
                    bar.message(),
                    HumanDuration(bar.eta())
                ),
                None => format!("progress: {bytes}, {}, {rate}/s", bar.message()),
            });
        }
    };
    Some((stop, thread::Builder::new().name("pathsum-progress".into()).spawn(print).ok()?))
}
