//! The changes that wait for a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use beacon_core::{
    Agent, Alert, AlertId, CorrectedProject, Hosting, Moment, Session, SessionId, Turn, TurnId,
    TurnKind,
};
use beacon_privacy::{Previews, Screened};
use beacon_proto::v1;

use super::{TrustedClock, ledger};
use crate::base::now;
use crate::git::Folders;
use crate::store::follow_up::FollowUp;

/// Of each kind of change.
const MAX_WAITING: usize = 100_000;

/// The branch is read again as a turn ends. A later change is no longer that turn's.
const BRANCH_READ_TIME: Duration = Duration::from_secs(2);

/// A turn with all that its row needs, since its session may be removed before a commit succeeds.
#[derive(Debug)]
pub struct TurnRow {
    pub turn: Screened<Turn>,
    pub session: SessionId,
    pub agent: Agent,
    pub project: String,
    /// `None` leaves the stored one, as do `folder` and `cwd`.
    pub branch: Option<String>,
    pub folder: Option<String>,
    pub cwd: Option<String>,
    pub scope: &'static str,
    pub backdated: Option<Moment>,
}

/// What has changed since the last commit that worked.
#[derive(Debug, Default)]
pub struct Batch {
    /// Changed or removed.
    pub sessions: BTreeSet<SessionId>,
    pub turns: BTreeMap<TurnId, TurnRow>,
    pub usage: BTreeMap<TurnId, v1::Usage>,
    /// To be added to what is stored, in millionths of a US dollar.
    pub costs: BTreeMap<TurnId, u64>,
    pub worktrees: Vec<(String, PathBuf)>,
    /// In the order that they were made.
    pub ledger: Vec<ledger::Entry>,
    pub corrected_projects: Vec<CorrectedProject>,
    pub alerts: Vec<Alert>,
    pub delivered: Vec<AlertId>,
    pub events: Vec<String>,
    pub heard: BTreeMap<Agent, Moment>,
    pub sleeps: Vec<(Moment, Moment)>,
    /// All of them, if any has changed.
    pub mutes: Option<Vec<v1::Mute>>,
    /// `None` removes one, here and in `sent_follow_ups`.
    pub mirrored: BTreeMap<String, Option<Screened<v1::Session>>>,
    pub sent_follow_ups: BTreeMap<FollowUp, Option<Moment>>,
    pub new_boot: bool,
    pub clock: Option<TrustedClock>,
    pub erase_private_text: bool,
}

/// The sessions that a batch names, less those that have been removed.
pub type Sessions = BTreeMap<SessionId, Screened<Session>>;

impl Batch {
    /// The sessions that a commit must be given.
    pub fn session_ids(&self) -> impl Iterator<Item = &SessionId> {
        self.sessions.iter().chain(self.alerts.iter().map(|alert| &alert.session))
    }

    /// `backdated` is the trusted time, if the machine's clock is behind it.
    pub fn add_turn(
        &mut self,
        session: &Session,
        turn: Turn,
        backdated: Option<Moment>,
        folders: &Folders,
    ) {
        let is_current = turn.end().is_none_or(|end| now().since(end.at) < BRANCH_READ_TIME);
        let root = session.folder.as_ref().and_then(|folder| folders.root_of(&folder.cwd));
        let scope = match session.hosting {
            _ if session.is_demo() || session.is_selftest() => "demo",
            _ if session.is_command() => "command",
            Hosting::Nested => "nested",
            _ if turn.kind == TurnKind::Housekeeping => "chore",
            _ => "own",
        };
        let row = TurnRow {
            // A time record holds no text.
            turn: Previews::Off.screen(turn),
            session: session.id.clone(),
            agent: session.agent.clone(),
            project: session.project().to_owned(),
            branch: session.details.checkout.branch.clone().filter(|_| is_current),
            folder: root.map(|root| root.to_string_lossy().into_owned()),
            cwd: session.folder.as_ref().map(|folder| folder.cwd.clone()),
            scope,
            backdated,
        };
        self.turns.insert(row.turn.id.clone(), row);
    }

    /// Holds it to its bound while the disk refuses it. Gives the number of turns that this cost.
    pub fn trim(&mut self, exists: impl Fn(&SessionId) -> bool) -> u64 {
        // A removal that is forgotten is made again after the next start.
        if self.sessions.len() > MAX_WAITING {
            self.sessions.retain(exists);
        }
        if self.mirrored.len() > MAX_WAITING {
            self.mirrored.retain(|_, session| session.is_some());
        }
        if self.sent_follow_ups.len() > MAX_WAITING {
            self.sent_follow_ups.retain(|_, sent_at| sent_at.is_some());
        }
        keep_newest(&mut self.corrected_projects);
        keep_newest(&mut self.alerts);
        keep_newest(&mut self.worktrees);
        if self.usage.len() > MAX_WAITING {
            self.usage.clear();
        }
        if self.costs.len() > MAX_WAITING {
            self.costs.clear();
        }
        keep_newest(&mut self.delivered);
        keep_newest(&mut self.events);
        keep_newest(&mut self.sleeps);
        if self.turns.len() <= MAX_WAITING {
            return 0;
        }
        let mut rows = Vec::from_iter(std::mem::take(&mut self.turns));
        rows.sort_by_key(|(_, row)| row.turn.started_at);
        let dropped = keep_newest(&mut rows);
        self.turns = rows.into_iter().collect();
        dropped as u64
    }

    pub fn is_empty(&self) -> bool {
        self.sessions.is_empty()
            && self.turns.is_empty()
            && self.usage.is_empty()
            && self.costs.is_empty()
            && self.ledger.is_empty()
            && self.corrected_projects.is_empty()
            && self.alerts.is_empty()
            && self.delivered.is_empty()
            && self.heard.is_empty()
            && self.sleeps.is_empty()
            && self.mutes.is_none()
            && self.mirrored.is_empty()
            && self.sent_follow_ups.is_empty()
            && !self.new_boot
            && self.clock.is_none()
            && !self.erase_private_text
    }
}

/// Drops a hundredth more than it must, so that it is not needed at every change.
fn keep_newest<T>(items: &mut Vec<T>) -> usize {
    let excess = items.len().saturating_sub(MAX_WAITING);
    let dropped = if excess > 0 { excess + MAX_WAITING / 100 } else { 0 };
    items.drain(..dropped);
    dropped
}

#[cfg(test)]
mod tests {
    use beacon_core::{Phase, TurnKind};

    use super::*;

    #[test]
    fn changes_that_wait_for_the_disk_are_bounded_and_the_oldest_go() {
        let mut batch = Batch::default();
        for number in 0..=MAX_WAITING {
            let turn = Turn {
                id: TurnId(number.to_string()),
                kind: TurnKind::Prompted,
                keys: Vec::new(),
                started_at: Moment(number as i64),
                phase: Phase::Working,
                waited: Default::default(),
                waits: Vec::new(),
                asleep: Default::default(),
                logged: false,
            };
            let row = TurnRow {
                turn: Previews::Off.screen(turn),
                session: SessionId(number.to_string()),
                agent: Agent::named("tool"),
                project: String::new(),
                branch: None,
                folder: None,
                cwd: None,
                scope: "own",
                backdated: None,
            };
            batch.sessions.insert(row.session.clone());
            batch.events.push(number.to_string());
            batch.turns.insert(row.turn.id.clone(), row);
        }
        assert_eq!(batch.trim(|id| id.0 == "7"), 1001);
        let oldest = batch.turns.values().map(|row| row.turn.started_at).min();
        assert_eq!(
            (oldest, &*batch.events[0], batch.sessions.len()),
            (Some(Moment(1001)), "1001", 1)
        );
    }
}
