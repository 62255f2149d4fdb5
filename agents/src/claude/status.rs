//! `sessions/<pid>.json`: Claude Code's own note of what each of its processes is doing.

use std::path::Path;

use beacon_core::{Activity, Agent, Fact, Hosting, Moment, Observation, Origin, Source, TitleRank};
use beacon_system::json::{Lenient, Text};
use serde::Deserialize;

use super::NAME;
use crate::kit::strays::sole;
use crate::seam::ReadContext;

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    pid: Lenient<u32>,
    pub session_id: Text,
    proc_start: Text,
    cwd: Text,
    kind: Text,
    name: Text,
    name_source: Text,
    status: Text,
    waiting_for: Text,
    status_updated_at: Lenient<i64>,
    parked_job_id: Text,
    spare: Lenient<bool>,
}

impl Status {
    /// The process that wrote it, if that still runs. A killed one leaves its file behind.
    pub fn origin(&self, home: &Path, context: &ReadContext) -> Option<Origin> {
        let writers = context.processes.writers(&Agent::named(NAME), self.pid.0?, home);
        // Two that write one file mix their fields in it.
        let origin = sole(writers.into_iter())?;
        let process = origin.process?;
        // Only Linux's stamp is a number, and it is the one that Beacon uses too.
        let same = match self.proc_start.or_empty().parse::<u64>() {
            Ok(stamp) if cfg!(target_os = "linux") => stamp == process.id.stamp,
            _ => self.status_updated_at.0.is_none_or(|at| Moment(at + 2000) >= process.launched_at),
        };
        let service = Origin { hosting: Hosting::Service, claim: None, ..origin.clone() };
        same.then_some(if self.kind.or_empty() == "bg" { service } else { origin })
    }

    pub(crate) fn is_understood(&self) -> bool {
        matches!(self.status.or_empty(), "busy" | "waiting" | "shell" | "idle")
    }

    pub(crate) fn is_conversation(&self) -> bool {
        self.spare.0 != Some(true) && self.session_id.get().is_some()
    }

    /// What has changed since `last`, which was read from the same file.
    pub fn observations(
        &self,
        last: Option<&Status>,
        origin: &Origin,
        context: &ReadContext,
    ) -> Vec<Observation> {
        let key = self.session_id.or_empty();
        // Another process may hold the same conversation.
        let seen = |at, fact| Observation {
            origin: Some(origin.clone()),
            ..Observation::new(at, Source::StatusFile, Agent::named(NAME), key, fact)
        };
        if let Some(job) = self.parked_job_id.truncated() {
            return vec![seen(context.now, Fact::MovedToService { job })];
        }
        if !self.is_conversation() {
            return Vec::new();
        }
        let unparked =
            |last: &&Status| last.is_conversation() && last.parked_job_id.get().is_none();
        let same = last.filter(unparked).filter(|last| last.session_id.or_empty() == key);
        let mut found = Vec::new();
        if same.is_none() {
            // As of its launch, so that it comes before the rest when the past is put in order.
            let launched =
                origin.process.filter(|_| last.is_none()).map(|process| process.launched_at);
            found.push(Observation {
                folder: self.cwd.get().map(|cwd| (context.folder_of)(cwd)),
                ..seen(launched.unwrap_or(context.now), Fact::Opened)
            });
        }
        // The name is not reset when the process goes on to another conversation.
        let renamed = last.is_none_or(|last| last.name.or_empty() != self.name.or_empty());
        let rank = match self.name_source.or_empty() {
            "user" => Some(TitleRank::Person),
            "auto" => Some(TitleRank::Agent),
            _ => None,
        };
        if let Some((rank, name)) = rank.zip(self.name.truncated()).filter(|_| renamed) {
            found.push(seen(context.now, Fact::Titled(rank, name)));
        }
        let activity = match self.status.or_empty() {
            "busy" => Some(Activity::Busy),
            // A menu that the person opened themselves asks nothing of them.
            "waiting" if self.waiting_for.or_empty() != "dialog open" => Some(Activity::Waiting),
            "shell" => Some(Activity::Shells),
            "idle" => Some(Activity::Resting),
            _ => None,
        };
        let reading = |status: &Status| {
            (status.status.truncated(), status.waiting_for.truncated(), status.status_updated_at.0)
        };
        if let Some(activity) =
            activity.filter(|_| same.is_none_or(|last| reading(last) != reading(self)))
        {
            found.push(seen(
                self.status_updated_at.0.map_or(context.now, Moment),
                Fact::Activity(activity),
            ));
        }
        let shows_menu = |status: &Status| status.waiting_for.or_empty() == "dialog open";
        if shows_menu(self) != same.is_some_and(shows_menu) {
            let at = self.status_updated_at.0.map_or(context.now, Moment);
            found
                .push(seen(at, if shows_menu(self) { Fact::MenuOpened } else { Fact::MenuClosed }));
        }
        found
    }
}
