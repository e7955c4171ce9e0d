//! The scheduler: gives each idle thread the next group of sources, and reports results in order.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Barrier, Mutex};
use std::time::Duration;

use super::delivery::{Delivery, Observer};
use super::input::Input;
use super::lead::Lead;
use super::outbox::Address;
use super::outcome::Summary;
use super::packing::Packer;
use super::run::{Run, StopOnPanic};
use crate::pool::lock;

/// Small files go several to a group, so that they share a parcel.
const MAX_GROUP: u64 = 64;
/// How often the observer hears of a run that has nothing to report.
const TICK: Duration = Duration::from_millis(50);

/// The inputs that no thread has taken.
struct Backlog {
    /// From the start of each run of them to its end.
    runs: BTreeMap<usize, usize>,
    /// The mean size of the latest files.
    file_bytes: u64,
}

pub(super) fn run(run: &Run<'_>, inputs: &[Input], observer: &mut dyn Observer) -> Summary {
    let runs = BTreeMap::from_iter((!inputs.is_empty()).then_some((0, inputs.len())));
    let backlog = Mutex::new(Backlog { runs, file_bytes: run.solver.sizes.job_bytes });
    let delivery = RefCell::new(Delivery::new(run, inputs, observer));
    let all_started = Barrier::new(run.pool.threads());
    match run.pool.rayon() {
        Some(rayon) => rayon.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| {
                // Otherwise a thread could start to lead from inside a job that it is helping with.
                all_started.wait();
                lead_groups(run, inputs, &backlog, &|| {});
            });
            let _stop = StopOnPanic(run);
            while !is_over(run, inputs) {
                delivery.borrow_mut().deliver_next(TICK);
            }
            run.stop();
        }),
        None => {
            let deliver = || delivery.borrow_mut().deliver_next(Duration::ZERO);
            lead_groups(run, inputs, &backlog, &deliver);
        }
    }
    delivery.into_inner().summary
}

fn is_over(run: &Run<'_>, inputs: &[Input]) -> bool {
    run.outbox.first_group() == inputs.len() || run.cancel.is_cancelled()
}

fn lead_groups(run: &Run<'_>, inputs: &[Input], backlog: &Mutex<Backlog>, after_post: &dyn Fn()) {
    let _stop = StopOnPanic(run);
    let (mut lead, job_bytes) =
        (Lead::new(run, Packer::new(run, after_post)), run.solver.sizes.job_bytes);
    loop {
        let mut group = None;
        run.wait_until(|| {
            group = lock(backlog).take_group(run);
            group.is_some() || is_over(run, inputs)
        });
        let Some(Range { start, mut end }) = group else { return };
        lead.packer.get_mut().address = Address { group: start, number: 0 };
        let (mut index, mut bytes) = (start, 0u64);
        while index < end {
            lead.read(index, &inputs[index], |file_bytes| {
                bytes = bytes.saturating_add(file_bytes);
                // The files after a large one are better off with other threads.
                if bytes > 2 * job_bytes && index + 1 < end {
                    lock(backlog).runs.insert(index + 1, end);
                    end = index + 1;
                    run.pool.wake();
                }
            });
            index += 1;
        }
        lock(backlog).file_bytes = bytes / (end - start) as u64;
        lead.packer.get_mut().post_before(Address { group: end, number: 0 });
    }
}

impl Backlog {
    /// The earliest inputs, if there is room for their results.
    fn take_group(&mut self, run: &Run<'_>) -> Option<Range<usize>> {
        let (&start, &run_end) = self.runs.first_key_value()?;
        if !run.outbox.has_room(Address { group: start, number: 0 }) {
            return None;
        }
        let count = (run.solver.sizes.job_bytes / self.file_bytes.max(1)).clamp(1, MAX_GROUP);
        let end = run_end.min(start + count as usize);
        self.runs.remove(&start);
        if end < run_end {
            self.runs.insert(end, run_end);
        }
        Some(start..end)
    }
}
