//! What the popup knows, what can happen to it, and what it can ask for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use beacon_client::offers::SessionOffers;
use beacon_client::search::matches;
use beacon_client::{Choosing, Inbox, markdown};
use beacon_proto::time;
use beacon_proto::v1::send_input_request::Input;
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{
    Answer, AnswerRoute, CapturePaneResponse, Comment, Conversation, Request, RequestKind, Session,
    Stats, WatchResponse,
};
use ratatui::crossterm::event::Event;
use ratatui::layout::Rect;

use crate::review::{self, Review};
use crate::rows::Rows;
use crate::task::Task;
use crate::today::Today;

#[derive(Default)]
pub struct Model {
    pub inbox: Inbox,
    /// Why there is no daemon. Empty before the first word from it.
    pub offline: Option<String>,
    /// The sessions outside the inbox, while they are shown.
    pub history: Option<BTreeMap<String, Session>>,
    pub rows: Rows,
    pub filter: String,
    pub mode: Mode,
    pub selected: Option<String>,
    /// The request on show, and since when.
    pub request: Option<(String, i64)>,
    /// Shows the pane even though there is a request.
    pub prefers_pane: bool,
    pub preview: Option<(String, CapturePaneResponse)>,
    pub reading: Reading,
    pub choosing: Choosing,
    /// The replies that have been begun and not sent, by their sessions.
    pub drafts: BTreeMap<String, String>,
    /// A task that has been begun and not started.
    pub task: Option<Task>,
    pub is_capturing: bool,
    /// An agent is being started, so a second press must not start another.
    pub is_opening: bool,
    /// The last key may have been the prefix of tmux, which a popup is given like any other.
    pub follows_prefix: bool,
    /// Lines from the top of a request, or from the bottom of a pane.
    pub scroll: usize,
    pub notice: Option<String>,
    pub today: Today,
    pub search: crate::search::Search,
    pub agents: Vec<String>,
    pub cwd: String,
    pub colour: bool,
    /// The terminal has said that the focus is elsewhere.
    pub is_unfocused: bool,
    /// When the person last pressed a key or used the mouse here, or else opened it.
    pub used_at: Option<i64>,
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
    /// Typing why this request is denied, or the answer to its question.
    Reason {
        request: String,
        text: String,
    },
    Reply {
        session: String,
        text: String,
    },
    /// Typing for how long.
    Snooze {
        session: String,
        text: String,
    },
    /// Typing a new task.
    Task,
    Help,
    Warnings,
    Review(Box<Review>),
    /// Choosing an agent to start, or a conversation to resume.
    Open {
        conversations: Vec<Conversation>,
        filter: String,
        index: usize,
    },
}

/// A session's id and the end of its turn.
pub type TurnEnd = (String, i64);

#[derive(Default)]
pub struct Reading {
    /// The turn whose answer has been asked for.
    pub of: Option<TurnEnd>,
    pub lines: Vec<markdown::Line>,
    pub is_loaded: bool,
    pub shown_since: Option<i64>,
    /// It has been marked read, or the person wants it unread.
    pub is_settled: bool,
}

/// What the last frame had where.
#[derive(Default)]
pub struct Drawn {
    pub targets: Vec<(Rect, Action)>,
    pub detail: Rect,
    pub max_scroll: usize,
    /// The first row of the review that is in view.
    pub review_top: usize,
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
    /// A reply, or words for the request on show.
    Write,
    Pick(usize),
    ConfirmTicks,
    MarkUnread,
    Snooze,
    Stop,
    Diff,
    Finish,
    Review,
    InReview(review::Action),
    CheckOutput,
    TellOfCollisions,
    Dismiss,
    OtherRequest(isize),
    TogglePane,
    ToggleTyping,
    Filter,
    History,
    Open,
    NewTask,
    Choose(usize),
    Restore,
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
    Answer(TurnEnd, Option<String>),
    /// Nobody was looking, so the answer is still unread.
    Unseen(TurnEnd),
    /// The session, for which Beacon holds a reply.
    ReplyQueued(String),
    /// The session, the text and the reason.
    ReplyRefused(String, String, String),
    Patch(String),
    /// The session, and a diff for each of the review's scopes.
    Diffs(String, Box<[review::Loaded; 3]>),
    /// How many.
    CommentsSent(usize),
    CheckOutput(String),
    History(Vec<Session>),
    Conversations(Vec<Conversation>),
    /// The words, and the conversations that hold them.
    Found(String, Vec<Conversation>),
    Restored(String),
    Today(Option<Stats>),
    Opened,
    Branches(BTreeSet<String>),
    /// With why it did not start, if it did not.
    TaskEnded(Task, Result<(), String>),
    Failed(String),
    /// The person has been taken somewhere else, or the terminal has gone.
    Leave,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Jump(String),
    /// `None` for all.
    Acknowledge(Option<String>),
    /// Acknowledges an answer that has been on show, if anyone could have seen it.
    MarkRead(TurnEnd),
    Answer(String, Answer),
    Dismiss(String),
    Capture(String),
    Send(String, Input),
    LoadAnswer(TurnEnd),
    Reply(String, String),
    MarkUnread(String),
    Stop(String),
    /// `None` ends the snooze.
    Snooze(String, Option<Duration>),
    LoadDiff(String),
    LoadReview(String),
    KeepComments(String, Vec<Comment>),
    SendComments(String, Vec<Comment>),
    LoadCheckOutput(String),
    Lend(Errand),
    LoadHistory,
    LoadConversations,
    Search(String),
    Restore,
    LoadToday,
    Launch {
        agent: String,
        directory: String,
    },
    Resume(String),
    /// Of the repository that holds this folder.
    LoadBranches(String),
    StartTask(Task),
    Quit,
}

/// Another program, which has the terminal until it ends.
#[derive(Clone, Debug, PartialEq)]
pub enum Errand {
    Page(String),
    PagePlain(String),
    /// The session's id.
    Finish(String),
}

impl Model {
    pub fn new(agents: Vec<String>, cwd: String) -> Model {
        Model { agents, cwd, colour: true, offline: Some(String::new()), ..Model::default() }
    }

    /// Applies one response of `Watch` to the inbox and to the rows.
    pub fn apply(&mut self, response: WatchResponse) {
        let id = match &response.update {
            Some(Update::Session(session)) => session.id.clone(),
            Some(Update::Removed(id)) => id.clone(),
            Some(Update::Snapshot(_)) => {
                self.inbox.apply(response);
                self.today.is_stale = true;
                return self.rebuild_rows();
            }
            _ => return self.inbox.apply(response),
        };
        let turn_end = |model: &Model| model.inbox.get(&id)?.turn.as_ref()?.end_time;
        let last_end = turn_end(self);
        let mut rows = std::mem::take(&mut self.rows);
        if let Some(old) = self.find(&id) {
            rows.remove(old);
        }
        self.inbox.apply(response);
        if let Some(new) = self.find(&id) {
            rows.insert(new, self.inbox.get(&id).is_some());
        }
        self.rows = rows;
        self.today.is_stale |= turn_end(self).is_some_and(|end| Some(end) != last_end);
    }

    /// For when the filter, the history or the whole inbox has changed.
    pub fn rebuild_rows(&mut self) {
        let past = self.history.iter().flat_map(BTreeMap::values);
        let past = past.filter(|session| self.inbox.get(&session.id).is_none());
        let present = self.inbox.unordered().map(|session| (session, true));
        self.rows.rebuild(present.chain(past.map(|session| (session, false))), &self.filter);
    }

    pub fn find(&self, id: &str) -> Option<&Session> {
        self.inbox.get(id).or_else(|| self.history.as_ref()?.get(id))
    }

    pub fn session(&self) -> Option<&Session> {
        self.find(self.selected.as_ref()?)
    }

    /// The requests that have not been dismissed, oldest first.
    pub fn queue(&self) -> Vec<(&Session, &Request)> {
        let sessions = self.rows.waiting().filter_map(|row| self.inbox.get(&row.id));
        let all = sessions
            .flat_map(|session| session.requests.iter().map(move |request| (session, request)));
        let mut queue = Vec::from_iter(all.filter(|(_, request)| !request.dismissed));
        queue.sort_by_key(|(session, request)| (request.ask_time.map(time::ms), &session.id));
        queue
    }

    pub fn shown_request(&self) -> Option<&Request> {
        let (id, _) = self.request.as_ref()?;
        self.session()?.requests.iter().find(|request| request.id == *id)
    }

    pub fn shows_pane(&self) -> bool {
        self.prefers_pane
            || matches!(self.mode, Mode::TypingInPane)
            || self.shown_request().is_none() && self.reading.lines.is_empty()
    }

    pub fn shows_answer(&self) -> bool {
        !self.shows_pane() && self.shown_request().is_none()
    }

    pub fn shows_question(&self) -> bool {
        self.shown_request().is_some_and(|request| request.kind() == RequestKind::Question)
    }

    /// How the request on show can be answered from here, if it can.
    pub fn answer_method(&self) -> Option<AnswerRoute> {
        // With several requests, the dialog in the pane may be another one's.
        let is_in_pane =
            matches!(self.mode, Mode::TypingInPane) && self.session()?.requests.len() == 1;
        let in_view = !self.shows_pane() || is_in_pane;
        let request = self.shown_request()?;
        (in_view && self.session()?.can_answer(request, &self.inbox.settings))
            .then(|| request.answer_route())
    }

    /// Where a new agent starts: by the selected one, or else where the popup was opened.
    pub fn directory(&self) -> &String {
        let local = self.session().filter(|session| !session.demo && session.host.is_none());
        local.and_then(|session| session.cwd.as_ref()).unwrap_or(&self.cwd)
    }

    /// Where a task can start: where the popup was opened, and in each project of this machine.
    pub fn task_directories(&self) -> Vec<String> {
        let local = self.inbox.sessions().into_iter().filter(|it| !it.demo && it.host.is_none());
        let in_use = local.rev().filter_map(|it| Some((&it.project, it.cwd.as_ref()?)));
        let mut by_project = std::collections::BTreeMap::from_iter(in_use);
        by_project.retain(|_, cwd| **cwd != self.cwd);
        [&self.cwd].into_iter().chain(by_project.into_values()).cloned().collect()
    }

    /// What the open screen offers, each with what choosing it does.
    pub fn choices(&self) -> Vec<(Option<&Conversation>, Effect)> {
        let Mode::Open { conversations, filter, .. } = &self.mode else { return Vec::new() };
        let directory = self.directory();
        let new = self.agents.iter().filter(|agent| matches(filter, &["new", agent]));
        let new = new.map(|agent| {
            (None, Effect::Launch { agent: agent.clone(), directory: directory.clone() })
        });
        let named = conversations.iter().filter(|past| {
            matches(filter, &[&past.project, &past.label, &past.agent, past.title()])
        });
        // Hits come last, so that their arrival moves no row under the cursor.
        let is_new =
            |hit: &&Conversation| named.clone().all(|past| past.session_id != hit.session_id);
        let past = named.clone().chain(self.search.hits.iter().filter(is_new));
        let past = past.filter(|past| self.agents.contains(&past.agent));
        new.chain(past.map(|past| (Some(past), Effect::Resume(past.session_id.clone())))).collect()
    }
}
