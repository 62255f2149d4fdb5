//! What tells a session from its neighbours, and what the person has said about it.

use crate::{
    Blindness, Check, Checks, CutOff, Gauges, Limit, Moment, ProcessId, RestorePoint, SessionId,
    Start, Surroundings, TurnId,
};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Details {
    pub identity: Identity,
    /// Where in its repository the agent works now, if it has left the folder that it began in.
    pub work_folder: Option<String>,
    pub checkout: Checkout,
    pub changes: Option<DiffSize>,
    pub surroundings: Surroundings,
    pub checks: Checks,
    pub snoozed_until: Option<Moment>,
    pub gauges: Gauges,
    /// In tokens, as the agent's hooks gave it.
    pub context_size: Option<u64>,
    pub limit: Option<Limit>,
    /// It outlives the agent, since its conversation may be resumed.
    pub start: Option<Start>,
    pub restore_point: Option<RestorePoint>,
    pub cut_off: Option<CutOff>,
    /// How many prompts Beacon holds for it. Their text is never stored.
    pub queued: u32,
    /// Until the person has seen that.
    pub lost_prompts: Option<LostPrompts>,
    pub blindness: Blindness,
    /// It changes with each call, so it is shown and never stored.
    pub activity: Option<ToolUse>,
    /// It is looked up, and never stored.
    pub terminal: Option<PlainTerminal>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolUse {
    pub tool: String,
    /// Private text.
    pub argument: Option<String>,
}

/// Prompts that Beacon held, and did not send.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LostPrompts {
    pub count: u32,
    /// When the last was lost.
    pub at: Moment,
}

/// The terminal of an agent that is in no pane.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlainTerminal {
    /// The agent that runs on it.
    pub process: ProcessId,
    pub device: String,
    /// The program that draws it.
    pub name: String,
}

/// What passes from one conversation to the next while one agent runs in a pane.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub name: Option<String>,
    /// The first id of the session that launched it.
    pub parent: Option<SessionId>,
    /// The first session in its pane, if that was another.
    pub first_id: Option<SessionId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Checkout {
    pub branch: Option<String>,
    /// What follows the project in its label. The main branch has none.
    pub suffix: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DiffSize {
    pub files: u32,
    pub added: u32,
    pub removed: u32,
}

/// A change to a session's details, or to whether it wants the person.
#[derive(Clone, Debug, PartialEq)]
pub enum Remark {
    Named(Option<String>),
    LaunchedBy(SessionId),
    CheckedOut(Checkout),
    Changed(Option<DiffSize>),
    /// `None` ends the snooze.
    SnoozedUntil(Option<Moment>),
    Unread,
    InTerminal(PlainTerminal),
    /// It counts only if no listing has told.
    Started(Box<Start>),
    /// It had been cut off, and its agent has been started again.
    Restored,
    /// The agent that was started again has exited at once.
    NotRestored(Box<RestorePoint>, CutOff),
    /// Beacon now holds this many prompts for it.
    Queued(u32),
    /// It is at rest, and something in its pane keeps the next prompt out.
    QueueStalled,
    /// The person has asked for its agent to end.
    Quitting,
    /// Beacon is about to tell it that its usage limit is over.
    LimitLifted,
    /// Its box has taken a prompt of Beacon's.
    PromptTyped,
    /// This many of the prompts that were held will never be sent.
    PromptsLost(u32),
    Checked(Option<Check>),
    /// Beacon is about to send it its failed check.
    Retrying,
    /// The answer of this turn waits no longer.
    Released(TurnId, Release),
    /// Another agent waits for its answer until then, so the person need not be told of it.
    SupervisedUntil(Moment),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    Ready,
    CheckFailed,
    /// The person is finishing its worktree, and so needs no alert.
    Unannounced,
}
