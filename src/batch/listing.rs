//! Finds what a run would pass over, without solving anything.

use std::sync::atomic::AtomicU64;

use super::choose::Chooser;
use super::input::Input;
use super::origin::{Content, Origin, Rules};
use super::passed_over::Reason;
use crate::read::Packaged;

/// Tells `each` of the input or its members. What cannot be opened is not passed over: it is an
/// error of the run.
pub(crate) fn list_passed_over(
    input: &Input,
    rules: Rules<'_>,
    each: &mut dyn FnMut(&str, Reason),
) {
    visit(&Origin::of(input, 0, &AtomicU64::new(0)), rules, each);
}

fn visit(origin: &Origin<'_>, rules: Rules<'_>, each: &mut dyn FnMut(&str, Reason)) {
    match origin.content(rules) {
        Ok(Content::PassedOver(reason)) => each(&origin.name, reason),
        Ok(Content::Packaged(Packaged::Container(container))) => {
            let package = container.package.clone();
            container.with_members(rules.solver.memory, |members| {
                for (member, reason) in Chooser::new((origin, &package), rules, members).flatten() {
                    let inner = origin.member(&member, &package);
                    match reason {
                        Some(reason) => each(&inner.name, reason),
                        None => visit(&inner, rules, each),
                    }
                }
            });
        }
        _ => {}
    }
}
