//! What the rules remember about a session besides the session itself.
//!
//! None of it is stored: after a restart, the agent's files and title supply it again.

use std::collections::VecDeque;
use std::time::Duration;

use crate::journal::Journal;
use crate::{Activity, AlertKind, Ask, Call, Claim, Moment, Session, Source, Turn};

/// A session, with what the rules remember about it.
#[derive(Debug)]
pub(crate) struct Tracked {
    pub session: Session,
    pub evidence: Evidence,
    pub journal: Journal,
}

impl Tracked {
    pub fn new(session: Session) -> Tracked {
        let evidence = Evidence { heard_at: session.changed_at, ..Evidence::default() };
        Tracked { session, evidence, journal: Journal::default() }
    }

    pub fn deadline(&self) -> Option<Moment> {
        let evidence = &self.evidence;
        let rest = evidence.rest.map(|(due, _)| due);
        [rest, evidence.turn.due, evidence.open_at, evidence.ask_at, evidence.answered_at]
            .into_iter()
            .flatten()
            .min()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Evidence {
    pub turn: TurnEvidence,
    /// The turns before the latest, for reports that come late.
    pub earlier: Recent<Turn, 4>,
    pub gauge: Option<Gauge>,
    /// A reading of rest, and when to believe it if nothing has overtaken it.
    pub rest: Option<(Moment, Gauge)>,
    /// When to open a turn, if the agent is still busy and no prompt has explained why.
    pub open_at: Option<Moment>,
    /// When to open a request, if the agent still waits and nothing has said for what.
    pub ask_at: Option<Moment>,
    /// When to believe a title that says the dialog has closed.
    pub answered_at: Option<Moment>,
    /// Calls that will be requests if the agent starts to wait.
    pub maybe: Vec<Maybe>,
    pub running_calls: Recent<Call, 32>,
    pub finished_calls: Recent<String, 32>,
    pub finished_tasks: Recent<(String, Moment), 16>,
    pub auto_review: bool,
    /// A claim to a pane that waits for a listing.
    pub claim: Option<PendingClaim>,
    pub seated_at: Moment,
    /// Its pane's title has named it, so a title with no name means another conversation.
    pub captioned: bool,
    /// The name before the latest, which a title may still show.
    pub former_name: Option<String>,
    pub plan_on_screen: bool,
    pub parked: Option<String>,
    pub heard_at: Moment,
    /// Alerts to consider once the current batch of inputs is over.
    pub to_announce: Vec<AlertKind>,
}

/// What is known about the latest turn.
#[derive(Debug, Default)]
pub(crate) struct TurnEvidence {
    /// When its phase next moves on by itself.
    pub due: Option<Moment>,
    /// The latest sign of work. An end from before it is stale.
    pub worked_at: Moment,
    pub hooked: bool,
    /// The log follows this turn, so it can be expected to report the end.
    pub logged: bool,
    /// The agent took the prompt, as opposed to a hook blocking it.
    pub accepted: bool,
    /// The gauge has shown work in this turn, so its rest means something.
    pub gauged: bool,
    pub queued: bool,
    /// The agent has reported that it stopped, not only that it means to.
    pub stopped: bool,
    /// Its start was read from an old part of a log.
    pub recalled: bool,
    pub plan: Option<Ask>,
    /// Shells that were running before it began, and so hold nothing.
    pub inherited: Vec<String>,
    /// The tasks that the agent listed when it stopped, if it listed any at all.
    pub left_running: Option<Vec<String>>,
    /// When the machine fell asleep and woke, each time since it began.
    pub sleeps: Vec<(Moment, Moment)>,
}

impl TurnEvidence {
    pub fn slept(&self, from: Moment, to: Moment) -> Duration {
        self.sleeps.iter().map(|(fell, woke)| to.min(*woke).since(from.max(*fell))).sum()
    }
}

/// The latest reading of a source that says whether the agent is at work.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gauge {
    pub source: Source,
    pub activity: Activity,
    pub since: Moment,
}

#[derive(Debug)]
pub(crate) struct Maybe {
    pub call: Call,
    pub ask: Ask,
    pub subagent: Option<String>,
    pub at: Moment,
}

#[derive(Debug)]
pub(crate) struct PendingClaim {
    pub claim: Claim,
    /// When Beacon learned of it. Only a later listing can disprove it.
    pub received_at: Moment,
}

/// The last `N` of something.
#[derive(Debug)]
pub(crate) struct Recent<T, const N: usize>(pub VecDeque<T>);

impl<T, const N: usize> Default for Recent<T, N> {
    fn default() -> Self {
        Recent(VecDeque::new())
    }
}

impl<T, const N: usize> Recent<T, N> {
    pub fn push(&mut self, item: T) {
        if self.0.len() == N {
            self.0.pop_front();
        }
        self.0.push_back(item);
    }
}
