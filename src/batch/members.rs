//! The members of a container: a unit of work is a run of small ones.
//!
//! The container's lead gathers a round of units while other threads read the last. A large member is
//! led as a file is, so its records or rows are shared out in their turn.

use std::cell::{Cell, RefCell};
use std::mem;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::choose::Chooser;
use super::origin::Origin;
use super::outbox::{Address, Event};
use super::packing::Packer;
use super::passed_over::{Kind, Reason};
use super::run::{Run, StopOnPanic};
use crate::error::{Error, Result};
use crate::pool::Ticket;
use crate::read::{Member, Members, Package};

const MAX_UNIT_MEMBERS: usize = 64;
const UNITS_PER_THREAD: usize = 8;

/// What reads a source from start to end: a lead, which in its turn calls on this module.
pub(super) trait SourceReader<'a> {
    fn packer(&mut self) -> &mut Packer<'a>;
    fn read_source(&mut self, origin: &Origin<'_>);

    /// Has a new reader read a unit, and post at the address that it can wait for. Returns the address
    /// that follows.
    fn read_apart(run: &Run<'_>, unit: Unit<'_>, wait_for_address: &dyn Fn() -> Address)
    -> Address;
}

#[derive(Clone, Copy)]
pub(super) struct Unit<'a> {
    container: &'a Origin<'a>,
    package: &'a Arc<Package>,
    items: &'a [Item],
}

enum Item {
    Read(Member),
    PassedOver(Kind),
}

/// Small members in units, and what came after them.
#[derive(Default)]
struct Round {
    units: Vec<Vec<Item>>,
    large: Option<Member>,
    has_sources: bool,
    failure: Option<Error>,
    is_last: bool,
}

/// Returns whether any member was a source, or was left out on purpose.
pub(super) fn read<'a, Lead: SourceReader<'a>>(
    run: &Run<'_>,
    (container, package): (&Origin<'_>, &Arc<Package>),
    members: Members<'_>,
    lead: &mut Lead,
) -> Result<bool> {
    let mut members = Chooser::new((container, package), run.rules(), members);
    let (mut ahead, mut has_sources) = (None, false);
    loop {
        let may_share = lead.packer().may_share();
        let most_units = if may_share { UNITS_PER_THREAD * run.pool.team() } else { 1 };
        let mut gather = || Round::gather(run, container, &mut members, most_units);
        let round = ahead.take().unwrap_or_else(&mut gather);
        has_sources |= round.has_sources;
        let units = round.units.iter().map(|items| Unit { container, package, items });
        if may_share && round.units.len() > 1 {
            // A large member must be read before the container moves on.
            let gather_ahead = || ahead = (round.large.is_none() && !round.is_last).then(gather);
            share::<Lead>(run, units, lead.packer(), gather_ahead);
        } else {
            units.for_each(|unit| unit.read(lead));
        }
        if let Some(member) = &round.large {
            lead.read_source(&container.member(member, package));
        }
        lead.packer().advance_to(package.stored_so_far());
        lead.packer().post_if_full();
        round.failure.map_or(run.solver.check_cancel(), Err)?;
        if round.is_last {
            return Ok(has_sources);
        }
    }
}

impl Unit<'_> {
    pub fn read<'a>(self, lead: &mut impl SourceReader<'a>) {
        for item in self.items {
            match item {
                Item::Read(member) => {
                    lead.read_source(&self.container.member(member, self.package))
                }
                Item::PassedOver(kind) => lead.packer().push_event(Event::PassedOver(kind.clone())),
            }
        }
    }
}

impl Round {
    fn gather(
        run: &Run<'_>,
        container: &Origin<'_>,
        members: &mut Chooser<'_>,
        most_units: usize,
    ) -> Self {
        let job_bytes = run.solver.sizes.job_bytes;
        let (mut round, mut unit, mut bytes) = (Self::default(), Vec::new(), 0);
        while round.units.len() < most_units && round.large.is_none() && !round.is_last {
            let (mut member, reason) = match members.next() {
                Some(Ok(chosen)) => chosen,
                end => {
                    round.failure = end.and_then(Result::err);
                    round.is_last = true;
                    break;
                }
            };
            round.has_sources |= reason != Some(Reason::Extension);
            match reason {
                Some(reason) => {
                    let source = format!("{}/{}", container.name, member.name);
                    unit.push(Item::PassedOver(Kind::of(&source, reason)));
                }
                None => {
                    // Its reader will say so, and one error is enough.
                    round.is_last = member.is_cut;
                    if member.size > job_bytes {
                        round.large = Some(member);
                    } else {
                        member.detach();
                        bytes += member.size;
                        unit.push(Item::Read(member));
                    }
                }
            }
            if bytes >= job_bytes / 2 || unit.len() == MAX_UNIT_MEMBERS {
                round.units.push(mem::take(&mut unit));
                bytes = 0;
            }
        }
        round.units.extend((!unit.is_empty()).then_some(unit));
        round
    }
}

/// A unit takes its turn when it first has results to post: as a rule at its end.
fn share<'a, 'u, Lead: SourceReader<'a>>(
    run: &Run<'_>,
    mut units: impl Iterator<Item = Unit<'u>> + Send,
    packer: &mut Packer<'_>,
    before_joining: impl FnOnce(),
) {
    let work = |unit: Unit<'_>, ticket: Ticket<'_, &mut Address>| {
        let (_stop, ticket, held_turn) =
            (StopOnPanic(run), Cell::new(Some(ticket)), RefCell::new(None));
        let wait_for_address = || {
            let turn = ticket.take().expect("a unit takes one turn").wait();
            let address = **turn;
            held_turn.replace(Some(turn));
            address
        };
        let next = Lead::read_apart(run, unit, &wait_for_address);
        if let Some(mut turn) = held_turn.take() {
            **turn = next;
        }
        if run.cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    packer.post();
    let threads = run.threads_for(run.solver.sizes.job_bytes);
    run.pool.pipeline(threads, &mut packer.address, before_joining, || units.next(), work);
}
