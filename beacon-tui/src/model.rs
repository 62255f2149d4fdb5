//! What the popup knows, what can happen to it, and what it can ask for.

use beacon_proto::follow::Inbox;
use beacon_proto::inbox_order;
use beacon_proto::v1::send_input_request::Input;
use beacon_proto::v1::{
    Answer, AnswerRoute, CapturePaneResponse, Conversation, Request, Session, Stats, WatchResponse,
};
use ratatui::crossterm::event::Event;
use ratatui::layout::Rect;

#[derive(Default)]
pub struct Model {
    pub inbox: Inbox,
    /// Why there is no daemon. Empty before the first word from it.
    pub offline: Option<String>,
    /// The sessions outside the inbox, while they are shown.
    pub history: Option<Vec<Session>>,
    pub filter: String,
    pub mode: Mode,
    pub selected: Option<String>,
    /// The request on show, and since when.
    pub request: Option<(String, i64)>,
    /// Shows the pane even though there is a request.
    pub prefers_pane: bool,
    pub preview: Option<(String, CapturePaneResponse)>,
    pub is_capturing: bool,
    /// An agent is being started, so a second press must not start another.
    pub is_opening: bool,
    /// Lines from the top of a request, or from the bottom of a pane.
    pub scroll: usize,
    pub notice: Option<String>,
    pub today: Option<Stats>,
    pub agents: Vec<String>,
    pub cwd: String,
    pub colour: bool,
    pub now: i64,
    pub drawn: Drawn,
}

#[derive(Default)]
pub enum Mode {
    #[default]
    Browse,
    Filter,
    /// Keys go to the selected session's pane.
    TypingInPane,
    /// Typing why this request is denied.
    Reason {
        request: String,
        text: String,
    },
    Help,
    Warnings,
    /// Choosing an agent to start, or a conversation to resume.
    Open {
        conversations: Vec<Conversation>,
        filter: String,
        index: usize,
    },
}

/// What the last frame had where.
#[derive(Default)]
pub struct Drawn {
    pub targets: Vec<(Rect, Action)>,
    pub detail: Rect,
    pub max_scroll: usize,
}

/// What a key or a click means.
#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Select(String),
    Move(isize),
    Scroll(isize),
    Jump,
    JumpToRow(usize),
    Acknowledge,
    AcknowledgeAll,
    Approve,
    Deny,
    DenyWithReason,
    Dismiss,
    OtherRequest(isize),
    TogglePane,
    ToggleTyping,
    Filter,
    History,
    Open,
    Choose(usize),
    Help,
    Warnings,
    Close,
}

pub enum Message {
    Terminal(Event),
    Tick,
    Watched(Box<WatchResponse>),
    Offline(String),
    Captured(String, Option<CapturePaneResponse>),
    History(Vec<Session>),
    Conversations(Vec<Conversation>),
    Today(Option<Stats>),
    Opened,
    Failed(String),
    /// The person has been taken somewhere else, or the terminal has gone.
    Leave,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Jump(String),
    /// `None` for all.
    Acknowledge(Option<String>),
    Answer(String, Answer),
    Dismiss(String),
    Capture(String),
    Send(String, Input),
    LoadHistory,
    LoadConversations,
    LoadToday,
    Launch {
        agent: String,
        directory: String,
    },
    Resume(String),
    Quit,
}

impl Model {
    pub fn new(agents: Vec<String>, cwd: String) -> Model {
        Model { agents, cwd, colour: true, offline: Some(String::new()), ..Model::default() }
    }

    pub fn rows(&self) -> Vec<&Session> {
        let past =
            self.history.iter().flatten().filter(|session| self.inbox.get(&session.id).is_none());
        let mut rows: Vec<_> = self.inbox.sessions().into_iter().chain(past).collect();
        rows.retain(|session| {
            let location = session.location().unwrap_or_default();
            matches(
                &self.filter,
                &[
                    &session.project,
                    &session.agent,
                    &session.shown_state().word(),
                    session.title(),
                    &location,
                ],
            )
        });
        rows.sort_by_key(|session| inbox_order(session));
        rows
    }

    pub fn session(&self) -> Option<&Session> {
        let id = self.selected.as_ref()?;
        self.inbox
            .get(id)
            .or_else(|| self.history.iter().flatten().find(|session| session.id == *id))
    }

    pub fn shown_request(&self) -> Option<&Request> {
        let (id, _) = self.request.as_ref()?;
        self.session()?.requests.iter().find(|request| request.id == *id)
    }

    pub fn shows_pane(&self) -> bool {
        self.prefers_pane
            || matches!(self.mode, Mode::TypingInPane)
            || self.shown_request().is_none()
    }

    /// How the request on show can be answered from here, if it can.
    pub fn answer_method(&self) -> Option<AnswerRoute> {
        // With several requests, the dialog in the pane may be another one's.
        let is_in_pane =
            matches!(self.mode, Mode::TypingInPane) && self.session()?.requests.len() == 1;
        let in_view = !self.shows_pane() || is_in_pane;
        let method = self.shown_request()?.answer_route();
        // For a remote request, its owner's setting has decided whether it can be answered.
        let is_on = self.inbox.settings.answering() || self.session()?.host.is_some();
        (in_view && is_on && method != AnswerRoute::Unspecified).then_some(method)
    }

    /// What the open screen offers, each with what choosing it does.
    pub fn choices(&self) -> Vec<(Option<&Conversation>, Effect)> {
        let Mode::Open { conversations, filter, .. } = &self.mode else { return Vec::new() };
        let directory = self
            .session()
            .filter(|session| !session.demo && session.host.is_none())
            .and_then(|session| session.cwd.as_ref())
            .unwrap_or(&self.cwd);
        let new = self.agents.iter().filter(|agent| matches(filter, &["new", agent]));
        let new = new.map(|agent| {
            (None, Effect::Launch { agent: agent.clone(), directory: directory.clone() })
        });
        let past = conversations.iter().filter(|past| {
            self.agents.contains(&past.agent)
                && matches(filter, &[&past.project, &past.agent, past.title()])
        });
        new.chain(past.map(|past| (Some(past), Effect::Resume(past.session_id.clone())))).collect()
    }
}

/// Whether each word of the filter is in one of the fields.
fn matches(filter: &str, fields: &[&str]) -> bool {
    let text = fields.join(" ").to_lowercase();
    filter.to_lowercase().split_whitespace().all(|word| text.contains(word))
}
