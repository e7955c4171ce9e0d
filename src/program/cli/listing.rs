//! `--list-files` and `--list-passed-over`: what a run would read, without solving anything.

use std::sync::atomic::AtomicU64;

use super::totals::explained;
use super::{Exit, Stop, print, say};
use crate::inputs::{Chooser, Content, Discovery, Input, Origin, Reason, Settings};
use crate::program::wording;
use crate::program::write::visible;
use crate::read::Packaged;

pub(super) fn list_passed_over(
    found: &Discovery,
    inputs: &[Input],
    settings: &Settings,
) -> Result<Exit, Stop> {
    let mut all = found.passed_over.clone();
    for input in inputs {
        visit(&Origin::of(input, 0, &AtomicU64::new(0)), settings, &mut |source, reason| {
            all.push((source.into(), reason))
        });
    }
    all.sort();
    print(|out| {
        all.iter().try_for_each(|(source, reason)| {
            writeln!(out, "{}\t{}", visible(source), explained(*reason))
        })
    })
}

pub(super) fn list_files(inputs: &[Input]) -> Result<Exit, Stop> {
    for input in inputs {
        if let Some(warning) = input.dangling_link() {
            say(&format!("warning: {}: {}", input.name, wording::warning(&warning)));
        }
    }
    let mut paths = inputs
        .iter()
        .filter(|input| input.dangling_link().is_none())
        .map(|input| input.path_or_name().as_encoded_bytes());
    print(|out| paths.try_for_each(|path| out.write_all(&[path, b"\0"].concat())))
}

/// Tells `each` of the source or its members. What cannot be opened is not passed over: it is an
/// error of the run.
fn visit(origin: &Origin<'_>, settings: &Settings, each: &mut dyn FnMut(&str, Reason)) {
    match origin.content(settings) {
        Ok(Content::PassedOver(reason)) => each(&origin.name, reason),
        Ok(Content::Packaged(Packaged::Container(container))) => {
            let package = container.package.clone();
            container.with_members(settings.solver.memory, |members| {
                for (member, reason) in
                    Chooser::new((origin, &package), settings, members).flatten()
                {
                    let inner = origin.member(&member, &package);
                    match reason {
                        Some(reason) => each(&inner.name, reason),
                        None => visit(&inner, settings, each),
                    }
                }
            });
        }
        _ => {}
    }
}
