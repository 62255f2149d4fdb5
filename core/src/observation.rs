//! One fact from one source, in words that belong to no particular agent.

use std::path::PathBuf;

use crate::{
    Activity, Agent, Ask, Call, Failure, Folder, Moment, Origin, Quota, Source, Task, TitleRank,
    ToolUse,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Observation {
    /// When it happened, which may be well before it is read.
    pub at: Moment,
    pub source: Source,
    pub agent: Agent,
    /// The agent's own id for the conversation.
    pub key: String,
    /// The agent's own id for the turn.
    pub turn_key: Option<String>,
    /// The subagent that it came from.
    pub subagent: Option<String>,
    pub folder: Option<Folder>,
    /// The agent's log of this conversation.
    pub log: Option<PathBuf>,
    pub origin: Option<Origin>,
    pub fact: Fact,
}

impl Observation {
    pub fn new(at: Moment, source: Source, agent: Agent, key: &str, fact: Fact) -> Self {
        Self {
            at,
            source,
            agent,
            key: key.to_owned(),
            turn_key: None,
            subagent: None,
            folder: None,
            log: None,
            origin: None,
            fact,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    /// The conversation was opened, resumed or switched to.
    Opened,
    Closed(Closure),
    Prompted {
        by: Prompter,
        text: Option<String>,
    },
    /// A prompt waits for the running turn to finish.
    Queued,
    /// The waiting prompt joined the running turn, or was taken back.
    Unqueued,
    /// The agent is at work, for instance because a stop was blocked.
    Resumed,
    /// A compaction that the person asked for, which gives no answer.
    HousekeepingStarted,
    HousekeepingFinished,
    CallStarted(Call),
    CallFinished(Call),
    /// Every call of the agent's current step is over.
    StepFinished,
    /// A call may need the person. It does not if a reviewer or another hook decides first.
    MayAsk(Call, Ask),
    Asked(Call, Ask),
    /// Whether a reviewer takes approvals in place of the person.
    AutoReview(bool),
    /// The turn will end by asking about this plan.
    Proposed(Ask),
    /// The agent means to stop. A hook or a queued prompt may yet send it on.
    Stopping {
        tasks: Option<Vec<Task>>,
        again: bool,
    },
    /// The agent has stopped, with this many subagents left running.
    Stopped {
        subagents: Option<u32>,
    },
    Failed(Failure),
    Interrupted,
    TaskStarted(Task),
    /// With `wakes`, the agent is about to be prompted with the result.
    TaskEnded {
        id: String,
        wakes: bool,
    },
    Activity(Activity),
    /// The agent's delayed notice that a dialog is still open.
    StillAsking(Ask),
    /// The agent's delayed notice that it is still at its prompt.
    StillResting,
    Titled(TitleRank, String),
    /// A tool's own word on its state, which is the only source for it.
    Declared(Declaration),
    /// The conversation moves to another process, under a key that starts with `job`.
    MovedToService {
        job: String,
    },
    /// A teammate has begun a call, which the agent may go on to ask about.
    RelayableCall(Call, Ask),
    /// The agent shows a teammate's request, and names only its tool.
    RelayedRequest(Ask),
    /// A message has gone to this id, which may be a teammate's.
    TeammateWoken(String),
    /// The agent has a schedule, whose prompts only its log tells from a person's.
    Scheduled,
    /// The person has opened a menu, which hides whether the agent is at work.
    MenuOpened,
    MenuClosed,
    /// It is never to be announced or unread.
    Quiet,
    /// It answers one prompt and exits, and may be one run of a loop.
    Headless,
    /// Whether the model's latest message is an answer. If so, rest means that the turn is done.
    Answered(bool),
    /// A dialog is opening, unless the agent answers it by itself or another source tells of it.
    SoonAsks(Call, Ask),
    /// It has begun this tool, or with `None` has finished the last.
    Uses(Option<ToolUse>),
    /// It has cost this many more millionths of a US dollar.
    Spent(u64),
    Quotas(Vec<Quota>),
    /// Its log has the turn. That changes no state.
    TurnLogged,
    /// How many tokens its context can hold.
    ContextSize(u64),
    /// A usage limit stops it until then.
    Limited(Moment),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Declaration {
    Working,
    Asking(Ask),
    Ready,
    Failed(Failure),
}

impl Fact {
    /// A name for logs and explanations. It holds none of the user's text.
    pub fn name(&self) -> &'static str {
        match self {
            Fact::Opened => "opened",
            Fact::Closed(_) => "closed",
            Fact::Prompted { by: Prompter::Person, .. } => "prompt",
            Fact::Prompted { .. } => "injected prompt",
            Fact::Queued => "prompt queued",
            Fact::Unqueued => "prompt left the queue",
            Fact::Resumed => "at work",
            Fact::HousekeepingStarted => "compacting",
            Fact::HousekeepingFinished => "compacted",
            Fact::CallStarted(_) => "tool started",
            Fact::CallFinished(_) => "tool finished",
            Fact::StepFinished => "tools finished",
            Fact::MayAsk(..) => "permission wanted",
            Fact::Asked(..) => "asked",
            Fact::AutoReview(true) => "a reviewer approves",
            Fact::AutoReview(false) => "the person approves",
            Fact::Proposed(_) => "plan proposed",
            Fact::Stopping { .. } => "stopping",
            Fact::Stopped { .. } => "stopped",
            Fact::Failed(_) => "failed",
            Fact::Interrupted => "interrupted",
            Fact::TaskStarted(_) => "background task started",
            Fact::TaskEnded { .. } => "background task ended",
            Fact::Activity(Activity::Busy) => "busy",
            Fact::Activity(Activity::Waiting) => "waiting",
            Fact::Activity(Activity::Shells) => "at rest, with shells",
            Fact::Activity(Activity::Resting) => "at rest",
            Fact::StillAsking(_) => "still asking",
            Fact::StillResting => "still at rest",
            Fact::Titled(..) => "titled",
            Fact::Declared(_) => "reported",
            Fact::RelayableCall(..) => "a teammate's tool started",
            Fact::RelayedRequest(_) => "a teammate asked",
            Fact::TeammateWoken(_) => "message sent",
            Fact::Scheduled => "has a schedule",
            Fact::MenuOpened => "menu opened",
            Fact::MenuClosed => "menu closed",
            Fact::Quiet => "quiet",
            Fact::Uses(_) => "tool in use",
            Fact::Spent(_) => "cost",
            Fact::Quotas(_) => "quota",
            Fact::TurnLogged => "turn logged",
            Fact::ContextSize(_) => "context size",
            Fact::Limited(_) => "limited",
            Fact::Headless => "headless",
            Fact::Answered(true) => "answer written",
            Fact::Answered(false) => "more to come",
            Fact::SoonAsks(..) => "about to ask",
            Fact::MovedToService { .. } => "moved to the background service",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Prompter {
    Person,
    /// A schedule, a loop or another machine-made cause.
    Machine,
    /// The report of a background task, by its id where that is known.
    Task(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closure {
    Exited,
    /// The same process goes on with another conversation.
    Replaced,
}
