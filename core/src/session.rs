//! A session: one conversation of one agent, and the state that follows from its parts.

use std::path::PathBuf;
use std::time::Duration;

use crate::{
    Agent, Binding, Details, Folder, Hosting, Moment, NoPane, Outcome, Pane, Phase, Process,
    ProcessId, Request, RequestKind, SessionId, Task, TaskKind, Titles, Turn, TurnKind, words,
};

/// Two readings of one process's launch may differ by this much.
const LAUNCH_JITTER: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    pub id: SessionId,
    pub agent: Agent,
    /// The agent's id for the conversation. A pane with no known conversation has none.
    pub key: Option<String>,
    pub folder: Option<Folder>,
    pub log: Option<PathBuf>,
    pub titles: Titles,
    pub hosting: Hosting,
    /// The process that runs the conversation.
    pub process: Option<ProcessId>,
    /// The process that draws it in its pane.
    pub viewer: Option<ProcessId>,
    pub binding: Binding,
    /// The latest turn.
    pub turn: Option<Turn>,
    /// The person's last turn, while the latest is housekeeping.
    pub turn_before_housekeeping: Option<Turn>,
    /// Oldest first.
    pub requests: Vec<Request>,
    pub tasks: Vec<Task>,
    pub unread: Option<Unread>,
    pub created_at: Moment,
    /// When its state last changed.
    pub changed_at: Moment,
    /// An outcome from before this is no longer on the screen, as after a resume.
    pub cleared_at: Moment,
    pub ended_at: Option<Moment>,
    pub details: Details,
}

impl Session {
    pub(crate) fn new(id: SessionId, agent: Agent, key: Option<String>, at: Moment) -> Session {
        Session {
            id,
            agent,
            key,
            folder: None,
            log: None,
            titles: Titles::default(),
            hosting: Hosting::Own,
            process: None,
            viewer: None,
            binding: Binding::None(NoPane::Unproved),
            turn: None,
            turn_before_housekeeping: None,
            requests: Vec::new(),
            tasks: Vec::new(),
            unread: None,
            created_at: at,
            changed_at: at,
            cleared_at: Moment::default(),
            ended_at: None,
            details: Details::default(),
        }
    }

    pub fn state(&self) -> State {
        if self.ended_at.is_some() {
            return State::Ended;
        }
        if !self.requests.is_empty() {
            return State::Attention;
        }
        let resting = |state| if self.tasks.is_empty() { state } else { State::Background };
        match self.turn.as_ref().map(|turn| &turn.phase) {
            Some(Phase::Working | Phase::Closing(_)) => State::Working,
            Some(Phase::Held { .. }) => State::Background,
            Some(Phase::Done(end)) if end.at > self.cleared_at => match end.outcome {
                Outcome::Ready => resting(State::Ready),
                Outcome::Failed => State::Failed,
                Outcome::Interrupted => State::Interrupted,
                Outcome::Ended => State::Idle,
            },
            Some(Phase::Done(_)) => resting(State::Idle),
            // A damaged database may have lost the turn, and kept its unread outcome.
            None => match self.unread.map(|unread| unread.outcome) {
                Some(Outcome::Ready) => resting(State::Ready),
                Some(Outcome::Failed) => State::Failed,
                _ => resting(State::Idle),
            },
        }
    }

    pub fn group(&self) -> Group {
        match (self.state(), self.unread.map(|unread| unread.outcome)) {
            (State::Working | State::Background, _) if self.is_snoozed() => Group::Running,
            _ if self.is_snoozed() => Group::Recent,
            _ if self.has_unseen_loss() => Group::NeedsAttention,
            (State::Attention, _) | (_, Some(Outcome::Failed)) => Group::NeedsAttention,
            (_, Some(_)) => Group::Ready,
            (State::Working | State::Background, None) => Group::Running,
            _ if self.held_answer().is_some() => Group::Running,
            _ if self.is_live() && self.limited_until().is_some() => Group::Running,
            _ => Group::Recent,
        }
    }

    pub(crate) fn waits_on_plan(&self) -> bool {
        matches!(self.phase(), Some(Phase::Held { .. }))
            && self.requests.iter().any(|request| request.ask.kind == RequestKind::Plan)
    }

    pub fn is_unread(&self) -> bool {
        self.unread.is_some()
            || self.requests.iter().any(|request| !request.seen)
            || self.has_unseen_loss()
    }

    /// Its own process, if that runs and is known to be in no pane.
    pub fn process_outside_panes(&self) -> Option<ProcessId> {
        let is_outside = [NoPane::OutsideAnyPlace, NoPane::Disproved]
            .into_iter()
            .any(|why| self.has_no_pane_because(why));
        self.process.filter(|_| is_outside && self.is_live() && self.hosting == Hosting::Own)
    }

    pub fn plain_terminal(&self) -> Option<&crate::PlainTerminal> {
        self.details.terminal.as_ref().filter(|it| Some(it.process) == self.process_outside_panes())
    }

    /// It is real in all but that it is no work, and is marked as a sample.
    pub fn is_selftest(&self) -> bool {
        self.key.as_ref().is_some_and(|key| key.starts_with(crate::SELFTEST_KEY_PREFIX))
    }

    /// It is a command under `beacon run`, and no agent's work.
    pub fn is_command(&self) -> bool {
        self.key.as_ref().is_some_and(|key| key.starts_with(crate::COMMAND_KEY_PREFIX))
    }

    pub(crate) fn has_unseen_loss(&self) -> bool {
        self.is_cut_off_unseen() || self.details.lost_prompts.is_some()
    }

    /// Whether nothing is under way that could open a dialog.
    pub fn is_at_rest(&self) -> bool {
        self.requests.is_empty() && !self.is_in_turn() && !self.has_task_that_may_ask()
    }

    pub(crate) fn is_cut_off_unseen(&self) -> bool {
        self.details.cut_off.is_some_and(|cut_off| !cut_off.seen)
    }

    /// One that a later turn has overtaken does not count.
    pub fn held_answer(&self) -> Option<&crate::HeldAnswer> {
        let held = self.details.checks.held.as_ref()?;
        self.last_turn().is_some_and(|turn| turn.id == held.turn && !turn.is_open()).then_some(held)
    }

    /// A turn counts until its answer is announced.
    pub fn is_at_work(&self) -> bool {
        self.is_in_turn() || self.held_answer().is_some()
    }

    /// From the end of a turn until its last check, through any retries.
    pub fn is_being_checked(&self) -> bool {
        self.held_answer().is_some() || self.is_live() && self.details.checks.is_retry_sent
    }

    pub fn limited_until(&self) -> Option<Moment> {
        self.details.limit.filter(|limit| !limit.is_over).map(|limit| limit.until)
    }

    /// Whether the inbox shows it. The rest is history.
    pub fn is_listed(&self) -> bool {
        self.hosting != Hosting::Nested
            && (self.is_live() || self.is_unread() || self.held_answer().is_some())
    }

    /// A tool that reports for itself has neither a process nor a log, and may share its pane.
    pub fn is_only_reported(&self) -> bool {
        self.processes().next().is_none() && self.log.is_none()
    }

    pub fn is_live(&self) -> bool {
        self.ended_at.is_none()
    }

    pub fn processes(&self) -> impl Iterator<Item = ProcessId> + use<> {
        self.process.into_iter().chain(self.viewer)
    }

    pub fn is_demo(&self) -> bool {
        self.has_no_pane_because(NoPane::Demo)
    }

    pub(crate) fn has_no_pane_because(&self, why: NoPane) -> bool {
        self.binding == Binding::None(why)
    }

    /// A row for an agent in a pane, whose conversation is not known.
    pub(crate) fn is_placeholder(&self) -> bool {
        self.key.is_none()
    }

    /// A new process starts with a clean screen, and perhaps with other flags.
    pub(crate) fn note_launch(&mut self, process: Process) {
        self.cleared_at = self.cleared_at.max(process.launched_at);
        self.details.start.take_if(|start| start.launched_at + LAUNCH_JITTER < process.launched_at);
    }

    pub fn pane(&self) -> Option<&Pane> {
        match &self.binding {
            Binding::In { pane, .. } => Some(pane),
            Binding::None(_) => None,
        }
    }

    pub fn project(&self) -> &str {
        self.folder.as_ref().map_or(self.agent.name(), |folder| &folder.project)
    }

    /// What every surface calls it.
    pub fn label(&self) -> String {
        self.details.identity.name.clone().unwrap_or_else(|| self.unnamed_label())
    }

    /// Such as `shop/fix-login`, or `shop` on the main branch.
    pub(crate) fn unnamed_label(&self) -> String {
        match &self.details.checkout.suffix {
            Some(suffix) => format!("{}/{suffix}", self.project()),
            None => self.project().to_owned(),
        }
    }

    /// The id of the first conversation that this run of the agent held.
    pub fn first_id(&self) -> &SessionId {
        self.details.identity.first_id.as_ref().unwrap_or(&self.id)
    }

    /// The folder that it works in now.
    pub fn work_folder(&self) -> Option<&str> {
        self.details.work_folder.as_deref().or(self.folder.as_ref().map(|folder| &*folder.cwd))
    }

    pub fn is_snoozed(&self) -> bool {
        self.details.snoozed_until.is_some()
    }

    /// The latest turn that is no housekeeping.
    pub fn last_turn(&self) -> Option<&Turn> {
        let turn = self.turn.as_ref().filter(|turn| turn.kind != TurnKind::Housekeeping);
        turn.or(self.turn_before_housekeeping.as_ref())
    }

    /// Whether it is in a turn, with nothing that it waits for.
    pub(crate) fn is_at_work_alone(&self) -> bool {
        self.is_in_turn() && self.requests.is_empty() && !self.has_task_that_may_ask()
    }

    fn has_task_that_may_ask(&self) -> bool {
        self.tasks.iter().any(|task| matches!(task.kind, TaskKind::Subagent | TaskKind::Teammate))
    }

    pub fn open_turn(&self) -> Option<&Turn> {
        self.turn.as_ref().filter(|turn| turn.is_open())
    }

    /// Whether the agent itself is in a turn, as opposed to at its prompt.
    pub fn is_in_turn(&self) -> bool {
        matches!(self.phase(), Some(Phase::Working | Phase::Closing(_)))
    }

    pub(crate) fn phase(&self) -> Option<&Phase> {
        self.turn.as_ref().map(|turn| &turn.phase)
    }

    pub(crate) fn runs_in(&self, process: ProcessId) -> bool {
        self.process == Some(process) || self.viewer == Some(process)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Idle,
    Working,
    Attention,
    Background,
    Ready,
    Failed,
    Interrupted,
    Ended,
}

words!(State {
    Idle => "idle", Working => "working", Attention => "attention", Background => "background",
    Ready => "ready", Failed => "failed", Interrupted => "interrupted", Ended => "ended",
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    NeedsAttention,
    Ready,
    Running,
    Recent,
}

/// An outcome that the person has not seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unread {
    pub outcome: Outcome,
    pub at: Moment,
}
