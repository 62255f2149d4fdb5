//! What the rules remember about a session besides the session itself.
//!
//! None of it is stored: after a restart, the agent's files and title supply it again.

use std::collections::VecDeque;
use std::time::Duration;

use crate::activity::ActivityReading;
use crate::journal::Journal;
use crate::prompt_start::PromptStart;
use crate::{
    AgentTraits, AlertKind, Ask, Call, Claim, Moment, Pane, Request, Session, Sighting, ToolUse,
    Turn, TurnId, Unread,
};

/// A session, with what the rules remember about it.
#[derive(Debug)]
pub(crate) struct Tracked {
    pub session: Session,
    pub evidence: Evidence,
    pub journal: Journal,
}

impl Tracked {
    pub fn new(session: Session, traits: AgentTraits) -> Tracked {
        let evidence = Evidence { traits, heard_at: session.changed_at, ..Evidence::default() };
        Tracked { session, evidence, journal: Journal::default() }
    }

    pub fn deadline(&self) -> Option<Moment> {
        let evidence = &self.evidence;
        let rest = evidence.pending_rest.map(|rest| rest.due);
        [
            rest,
            evidence.turn.due,
            evidence.open_turn_at,
            evidence.open_request_at,
            evidence.close_dialog_at,
            evidence.run.announce_at,
            evidence.sources.review_at,
            self.session.details.snoozed_until,
            self.session.limited_until(),
            evidence.imminent_requests.iter().map(UnconfirmedRequest::due).min(),
        ]
        .into_iter()
        .flatten()
        .min()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Evidence {
    pub traits: AgentTraits,
    /// A hook has been heard from its present process.
    pub is_hooked: bool,
    pub sources: SourceEvidence,
    pub screen: ScreenEvidence,
    pub turn: TurnEvidence,
    /// How far its times have been moved back with the clock, in milliseconds.
    pub set_back: i64,
    /// The turns before the latest, for reports that come late.
    pub earlier_turns: Recent<Turn, 4>,
    /// The latest reading that was believed.
    pub reading: Option<ActivityReading>,
    pub pending_rest: Option<PendingRest>,
    /// When to open a turn, if the agent is still busy and no prompt has explained why.
    pub open_turn_at: Option<Moment>,
    /// When to open a request, if the agent still waits and nothing has said for what.
    pub open_request_at: Option<Moment>,
    /// When to believe a title that says the dialog has closed.
    pub close_dialog_at: Option<Moment>,
    /// Calls that will be requests if the agent starts to wait.
    pub unconfirmed_requests: Vec<UnconfirmedRequest>,
    /// Calls that will be requests in a moment, unless they finish first.
    pub imminent_requests: Vec<UnconfirmedRequest>,
    pub running_calls: Recent<Call, 32>,
    pub finished_calls: Recent<String, 32>,
    pub finished_tasks: Recent<(String, Moment), 16>,
    pub auto_review: bool,
    /// A claim to a pane that waits for a listing.
    pub claim: Option<PendingClaim>,
    pub bound_at: Moment,
    /// Its process has switched to another conversation.
    pub was_left: bool,
    /// Its pane's title has named it, so a title with no name means another conversation.
    pub named_by_title: bool,
    /// What its pane's title has ever shown. The person's settings may leave either out.
    pub title_showed_work: bool,
    pub title_showed_dialog: bool,
    pub shows_menu: bool,
    /// The name before the latest, which a title may still show.
    pub former_name: Option<String>,
    /// How the person's latest prompt begins, by which a screen can show where it was typed.
    pub prompt_start: Option<PromptStart>,
    pub plan_on_screen: bool,
    pub suspension: Option<Suspension>,
    /// It is moving to a service, under a key that starts with this.
    pub moving_to_service: Option<String>,
    pub heard_at: Moment,
    /// Alerts to consider once the current batch of inputs is over.
    pub to_announce: Vec<AlertKind>,
    pub team: TeamEvidence,
    pub has_schedule: bool,
    pub run: RunEvidence,
    /// Another agent waits for its answer until then.
    pub supervised_until: Option<Moment>,
    /// An answer that is no news unless the prompt that waits behind it is kept out.
    pub withheld_answer: Option<Unread>,
    /// Another agent waited for the answer that is held for its check.
    pub was_supervised: bool,
    pub is_queue_stalled: bool,
}

/// When each source last spoke, which shows the ones that a turn has gone without.
#[derive(Debug, Default)]
pub(crate) struct SourceEvidence {
    pub hook_at: Moment,
    pub log_at: Moment,
    pub review_at: Option<Moment>,
    /// The first turn since the last hook.
    pub first_unhooked_turn: Option<TurnId>,
    pub is_guest: bool,
}

/// What the agent's screen has shown.
#[derive(Debug, Default)]
pub(crate) struct ScreenEvidence {
    pub shown: Option<Sighting>,
    /// When it began to show that, and when it was last read.
    pub since: Moment,
    pub read_at: Moment,
    /// When it last showed the agent at rest, and at work.
    pub rested_at: Option<Moment>,
    pub worked_at: Option<Moment>,
    /// When it last showed a request's dialog.
    pub asked_at: Option<Moment>,
    /// It is past the dialogs of its start.
    pub has_started: bool,
    /// Work that no source has told of.
    pub untold_work: Option<UntoldWork>,
    /// How often it has had output and shown nothing that Beacon knows.
    pub unclear_readings: u32,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct UntoldWork {
    pub since: Moment,
    /// It is no flicker, so it is a turn even if it is over by the time that it is believed.
    pub is_certain: bool,
}

/// What is known about the agent's teammates.
#[derive(Debug, Default)]
pub(crate) struct TeamEvidence {
    /// The agent has some, at work or not. They may keep its reading busy for good.
    pub exists: bool,
    /// Those that have been seen at work, by id.
    pub members: Recent<String, 64>,
    /// Until when to expect the prompt that tells the agent of a teammate's pause.
    pub report_due: Option<Moment>,
    /// Their running calls, oldest first, any of which the agent may ask about.
    pub calls: Vec<UnconfirmedRequest>,
    /// When the agent last said that it shows a teammate's request.
    pub relayed_at: Moment,
}

/// How the agent was started. It holds until the session ends.
#[derive(Debug, Default)]
pub(crate) struct RunEvidence {
    pub is_quiet: bool,
    pub is_headless: bool,
    pub is_quitting: bool,
    /// The pane whose loop it has joined, and its number there.
    pub in_loop: Option<(Pane, u64)>,
    /// When to announce its answer, if no run has followed it by then.
    pub announce_at: Option<Moment>,
    /// That time has come.
    pub has_waited: bool,
}

/// What is known about the latest turn.
#[derive(Debug, Default)]
pub(crate) struct TurnEvidence {
    /// When its phase next moves on by itself.
    pub due: Option<Moment>,
    /// The latest sign of work. An end from before it is stale.
    pub worked_at: Moment,
    pub seen_by_hook: bool,
    /// The latest tool that it has begun, while that runs.
    pub tool: Option<ToolUse>,
    /// The screen showed it before any other source told of it.
    pub opened_by_screen: bool,
    /// The log follows this turn, so it can be expected to report the end.
    pub seen_in_log: bool,
    /// The agent took the prompt, as opposed to a hook blocking it.
    pub accepted: bool,
    /// A reading has shown work in this turn, so one of rest means something.
    pub seen_active: bool,
    /// A reading shows rest, and the screen is to tell what the turn came to.
    pub has_rested: bool,
    pub queued: bool,
    /// The agent has reported that it stopped, not only that it means to.
    pub stopped: bool,
    /// The model's latest message is an answer, with no calls.
    pub answered: bool,
    /// Its start was read from an old part of a log.
    pub read_from_history: bool,
    pub plan: Option<Ask>,
    /// The unread outcome that its prompt cleared, in case that proves to be a machine's.
    pub cleared_unread: Option<Unread>,
    /// It closed a held turn, whose outcome has yet to be announced.
    pub follows_held_turn: bool,
    /// The tasks that were running before it began. Of these, only other agents hold it.
    pub tasks_at_start: Vec<String>,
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

/// What was set aside when the agent's process was stopped.
#[derive(Debug, Default)]
pub(crate) struct Suspension {
    pub since: Moment,
    pub requests: Vec<Request>,
    pub was_held: bool,
    pub was_queued: bool,
}

/// A reading of rest, and when to believe it if nothing has overtaken it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PendingRest {
    pub reading: ActivityReading,
    pub due: Moment,
}

#[derive(Debug)]
pub(crate) struct UnconfirmedRequest {
    pub call: Call,
    pub ask: Ask,
    pub subagent: Option<String>,
    pub at: Moment,
    /// How much longer than usual the word of an answer may take.
    pub grace: Duration,
}

impl UnconfirmedRequest {
    /// When an imminent one opens. With no call to go by, it waits for a log that names one.
    pub fn due(&self) -> Moment {
        self.at + self.grace + Duration::from_millis(if self.call.id.is_some() { 250 } else { 900 })
    }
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
