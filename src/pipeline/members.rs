//! Cuts a container into units of work: runs of small members, which any thread can read.

use std::mem;

use super::Summary;
use super::output::Resources;
use crate::error::Error;
use crate::inputs::{Chooser, Origin, Reason};
use crate::read::Member;

const MAX_UNIT_MEMBERS: usize = 64;
const UNITS_PER_THREAD: usize = 8;

/// Some units, and what came after them. Only one thread can go through an archive, so it gathers
/// the next round while the others read this one.
#[derive(Default)]
pub(super) struct Round {
    pub units: Vec<Vec<Member>>,
    /// It is read where it lies, as a file is.
    pub large: Option<Member>,
    pub passed_over: Summary,
    /// Whether any member was a source, or was left out on purpose.
    pub has_sources: bool,
    pub failure: Option<Error>,
    pub is_last: bool,
}

impl Round {
    pub fn gather(
        resources: &Resources,
        container: &Origin<'_>,
        members: &mut Chooser<'_>,
        is_shared: bool,
    ) -> Self {
        let job_bytes = resources.solver.sizes.job_bytes;
        let most_units = if is_shared { UNITS_PER_THREAD * resources.pool.team() } else { 1 };
        let (mut round, mut unit, mut bytes) = (Self::default(), Vec::new(), 0);
        while round.units.len() < most_units && round.large.is_none() && !round.is_last {
            let (mut member, reason) = match members.next() {
                Some(Ok(chosen)) if !resources.is_cancelled() => chosen,
                end => {
                    (round.failure, round.is_last) = (end.and_then(Result::err), true);
                    break;
                }
            };
            round.has_sources |= reason != Some(Reason::Extension);
            if let Some(reason) = reason {
                round.passed_over.pass_over(&format!("{}/{}", container.name, member.name), reason);
                continue;
            }
            // Its reader will say so, and one error is enough.
            round.is_last = member.is_cut;
            if member.size > job_bytes {
                round.large = Some(member);
            } else {
                member.detach();
                bytes += member.size;
                unit.push(member);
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
