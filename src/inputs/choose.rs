//! Which members of a container are read.
//!
//! Some members put others in doubt: a `pathsum.toml`, a Delta table's log, or the second part of a
//! data frame. So the first members are all seen before any is read. A stream cannot be held whole,
//! and a doubt that arises later says to distrust what has gone out.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::config;
use super::origin::Origin;
use super::passed_over::Reason;
use super::selection::Choice;
use super::settings::Settings;
use super::tables::{self, DELTA_LOG, table_of_part};
use crate::error::{Error, Result};
use crate::read::{Member, MemberRole, Members, Package};

/// The most members that are seen ahead. Of a stream, a job's worth of bytes is.
const MAX_AHEAD: usize = 1 << 14;

/// A member, and the reason if it is not to be read.
pub(crate) type Chosen = (Member, Option<Reason>);

pub(crate) struct Chooser<'a> {
    container: &'a Origin<'a>,
    package: &'a Arc<Package>,
    settings: &'a Settings,
    members: Members<'a>,
    ahead: VecDeque<Result<Chosen>>,
    /// Whether members may have been read.
    has_begun: bool,
    /// One error stands for all that is in such a folder, or for all the parts of such a table.
    refused_folders: HashSet<PathBuf>,
    refused_tables: HashSet<PathBuf>,
    /// How many parts of each table have been seen.
    parts: HashMap<PathBuf, u64>,
}

impl<'a> Chooser<'a> {
    pub fn new(
        (container, package): (&'a Origin<'a>, &'a Arc<Package>),
        settings: &'a Settings,
        members: Members<'a>,
    ) -> Self {
        let (ahead, has_begun, refused_folders, refused_tables, parts) = Default::default();
        let mut chooser = Self {
            container,
            package,
            settings,
            members,
            ahead,
            has_begun,
            refused_folders,
            refused_tables,
            parts,
        };
        chooser.look_ahead();
        chooser
    }

    fn look_ahead(&mut self) {
        let (mut ahead, mut room) = (VecDeque::new(), self.settings.solver.sizes.job_bytes);
        while let Some(mut chosen) = self.choose_next() {
            let may_go_on = chosen.as_mut().is_ok_and(|(member, reason)| {
                let held = if reason.is_some() || member.is_regular() { 0 } else { member.size };
                // A workbook or an `.npz` file holds nothing that puts the rest in doubt.
                let is_of_archive = matches!(member.role, MemberRole::File | MemberRole::Fault);
                let fits = held <= room && is_of_archive && !member.is_cut;
                if fits && reason.is_none() {
                    member.detach();
                    room -= held;
                }
                fits
            });
            ahead.push_back(chosen);
            if !may_go_on || ahead.len() == MAX_AHEAD {
                break;
            }
        }
        ahead.retain(|chosen| !chosen.as_ref().is_ok_and(|(member, _)| self.is_refused(member)));
        (self.ahead, self.has_begun) = (ahead, true);
    }

    fn choose_next(&mut self) -> Option<Result<Chosen>> {
        loop {
            match self.members.next()?.and_then(|member| self.container.admit(member)) {
                Ok(member) if self.is_refused(&member) => {}
                Ok(member) => match self.choose(member) {
                    Some(chosen) => return Some(Ok(chosen)),
                    None => continue,
                },
                Err(error) => return Some(Err(error)),
            }
        }
    }

    /// `None` for a member that is not even counted.
    fn choose(&mut self, mut member: Member) -> Option<Chosen> {
        if member.role == MemberRole::Fault {
            return Some((member, None));
        }
        let (selection, container) = (&self.settings.selection, self.container);
        let (name, is_file) = (Path::new(&member.name), member.role == MemberRole::File);
        let is_config = is_file && name.file_name().is_some_and(|it| it == config::FILE_NAME);
        let is_log = |folder: &&Path| is_file && folder.ends_with(DELTA_LOG);
        let log = name.ancestors().skip(1).find(is_log);
        let reason = match selection.choice_of(&container.name, &member.name, is_file) {
            Choice::Hidden => return None,
            _ if container.skips(&member.name) => Some(Reason::Skipped),
            _ if is_config || log.is_some() => {
                let folder = log.unwrap_or(name).parent()?;
                let (subject, error) = match log {
                    Some(_) => (folder, tables::delta_table()),
                    None if !self.settings.ignores_config => (name, config_inside()),
                    None => return None,
                };
                if selection.excludes_member(&container.name, subject.to_str()?) {
                    return None;
                }
                self.refused_folders.insert(folder.into());
                return Some(self.refusal(folder, error));
            }
            Choice::PassOver(reason) => Some(reason),
            Choice::Read => {
                (member.is_hidden && !selection.takes_all).then_some(Reason::HiddenSheet)
            }
        };
        if reason.is_none()
            && let Some(table) = table_of_part(name).map(Path::to_path_buf)
            && self.shows_frame_in_parts(&table, &mut member)
        {
            let refusal = self.refusal(&table, tables::frame_in_parts());
            self.refused_tables.insert(table);
            return Some(refusal);
        }
        Some((member, reason))
    }

    /// A table's parts are all of one kind, so only the second is looked into.
    fn shows_frame_in_parts(&mut self, table: &Path, part: &mut Member) -> bool {
        let count = self.parts.entry(table.into()).or_default();
        *count += 1;
        // One in a stream is held, so that it can be read afterwards.
        if *count != 2 || !part.is_regular() && part.size > self.settings.solver.memory.0 / 2 {
            return false;
        }
        part.detach();
        self.container.member(part, self.package).is_frame(self.settings)
    }

    fn refusal(&self, folder: &Path, error: Error) -> Chosen {
        let error = match self.has_begun {
            true => error.with_hint("distrust any earlier results from that folder of the archive"),
            false => error,
        };
        (Member::fault(folder.as_os_str().as_encoded_bytes(), error), None)
    }

    fn is_refused(&self, member: &Member) -> bool {
        let name = Path::new(&member.name);
        member.role == MemberRole::File
            && (!self.refused_folders.is_empty()
                && name.ancestors().any(|folder| self.refused_folders.contains(folder))
                || !self.refused_tables.is_empty()
                    && table_of_part(name).is_some_and(|it| self.refused_tables.contains(it)))
    }
}

impl Iterator for Chooser<'_> {
    type Item = Result<Chosen>;

    fn next(&mut self) -> Option<Self::Item> {
        self.ahead.pop_front().or_else(|| self.choose_next())
    }
}

fn config_inside() -> Error {
    Error::input(
        "a pathsum.toml inside an archive cannot be applied, and the grids beside it may need it",
    )
    .with_hint("unpack the archive, or read it without that file by `no_config=true`")
}
