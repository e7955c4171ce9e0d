//! The members of a container: a unit of work is a run of small ones.
//!
//! The container's lead gathers a round of units while other threads read the last. A large member is
//! led as a file is, so its records or rows are shared out in their turn.

use std::cell::{Cell, RefCell};
use std::mem;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use super::origin::Origin;
use super::outbox::{Address, Event};
use super::packing::Packer;
use super::run::{Run, StopOnPanic};
use super::selection::{Choice, extension_of, is_config};
use crate::error::{Error, Result, Warning};
use crate::pool::Ticket;
use crate::read::{Member, MemberRole, Members, Package};

const MAX_UNIT_MEMBERS: usize = 64;
const UNITS_PER_THREAD: usize = 8;

/// What reads a source from start to end.
pub(super) trait SourceReader<'a> {
    fn packer(&mut self) -> &mut Packer<'a>;
    fn read_source(&mut self, origin: &Origin<'_>);
}

/// Has a new reader read some members, and post their results at the address that it can wait for.
/// Returns the address after them.
pub(super) type ReadUnit =
    fn(&Run<'_>, &dyn Fn() -> Address, &mut dyn Iterator<Item = Origin<'_>>) -> Address;

/// Small members in units, and what came after them.
#[derive(Default)]
struct Round {
    units: Vec<Vec<Member>>,
    events: Vec<Event>,
    large: Option<Member>,
    failure: Option<Error>,
    is_last: bool,
}

/// Returns whether any member was read.
pub(super) fn read<'a>(
    run: &Run<'_>,
    (origin, package): (&Origin<'_>, &Arc<Package>),
    members: Members<'_>,
    lead: &mut impl SourceReader<'a>,
    read_unit: ReadUnit,
) -> Result<bool> {
    let (mut round, mut has_any) = (Round::gather(run, origin, members), false);
    loop {
        let Round { units, events, large, failure, is_last } = mem::take(&mut round);
        has_any |= !units.is_empty() || large.is_some();
        lead.packer().start_source(origin.index, &origin.name);
        events.into_iter().for_each(|event| lead.packer().push_event(event));
        // A large member must be read before the container moves on.
        let mut gathers_ahead = false;
        if units.len() > 1 && lead.packer().may_share() {
            gathers_ahead = large.is_none() && !is_last;
            let gather = || {
                if gathers_ahead {
                    round = Round::gather(run, origin, members);
                }
            };
            share(run, (origin, package), &units, lead.packer(), gather, read_unit);
        } else {
            units.iter().flatten().for_each(|it| lead.read_source(&origin.member(it, package)));
        }
        if let Some(member) = &large {
            lead.read_source(&origin.member(member, package));
        }
        lead.packer().advance_to(package.stored_so_far());
        lead.packer().post_if_full();
        failure.map_or(run.solver.check_cancel(), Err)?;
        if is_last {
            return Ok(has_any);
        }
        if !gathers_ahead {
            round = Round::gather(run, origin, members);
        }
    }
}

impl Round {
    fn gather(run: &Run<'_>, origin: &Origin<'_>, members: Members<'_>) -> Self {
        let (job_bytes, most_units) =
            (run.solver.sizes.job_bytes, UNITS_PER_THREAD * run.pool.team());
        let (mut round, mut unit, mut bytes) = (Self::default(), Vec::new(), 0);
        while round.units.len() < most_units && round.events.len() < most_units * MAX_UNIT_MEMBERS {
            let next = members.next().map(|member| origin.count_member().and(member));
            let mut member = match next {
                Some(Ok(member)) => member,
                end => {
                    round.failure = end.and_then(Result::err);
                    round.is_last = true;
                    break;
                }
            };
            let name = Path::new(&member.name);
            match run.selection.choice_of(
                &origin.name,
                &member.name,
                member.role == MemberRole::File,
            ) {
                Choice::Hidden => {}
                _ if name.file_name().is_some_and(is_config) && run.uses_config => {
                    let fact = format!("{} lies in an archive, so it was not applied", member.name);
                    let warning = Warning::new(fact, "put it beside the archive");
                    round.events.push(Event::Warning { line: None, warning });
                }
                Choice::PassOver if member.role != MemberRole::File => {}
                Choice::PassOver => round.events.push(Event::PassedOver(extension_of(name))),
                Choice::Read if member.size > job_bytes => {
                    round.large = Some(member);
                    break;
                }
                Choice::Read => {
                    member.detach();
                    bytes += member.size;
                    unit.push(member);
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
fn share(
    run: &Run<'_>,
    (origin, package): (&Origin<'_>, &Arc<Package>),
    units: &[Vec<Member>],
    packer: &mut Packer<'_>,
    before_joining: impl FnOnce(),
    read_unit: ReadUnit,
) {
    let work = |unit: &Vec<Member>, ticket: Ticket<'_, &mut Address>| {
        let (_stop, ticket, turn) = (StopOnPanic(run), Cell::new(Some(ticket)), RefCell::new(None));
        let wait_for_address = || {
            let held = ticket.take().expect("a unit takes one turn").wait();
            ***turn.borrow_mut().insert(held)
        };
        let mut origins = unit.iter().map(|member| origin.member(member, package));
        let next = read_unit(run, &wait_for_address, &mut origins);
        if let Some(mut turn) = turn.take() {
            **turn = next;
        }
        if run.cancel.is_cancelled() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    packer.post();
    let (mut units, threads) = (units.iter(), run.threads_for(run.solver.sizes.job_bytes));
    run.pool.pipeline(threads, &mut packer.address, before_joining, || units.next(), work);
}
