//! What the window knows, and the calls that it wants made. No I/O and no drawing.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use beacon_client::offers::SessionOffers;
use beacon_client::{Inbox, markdown, search};
use beacon_proto::v1::{Finding, Group, Session, Severity, Stats};

use super::reading::Reader;
use crate::daemon::{Call, DaemonMessage};
use crate::page::Page;

/// History and today's figures are not in `Watch`, so changes reload them, at most this often.
const RELOAD: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Model {
    pub inbox: Inbox,
    pub connection: Connection,
    pub tab: Tab,
    pub search: String,
    /// A session's id, so that the choice stays with it as rows move.
    pub selected: Option<String>,
    /// The list has yet to scroll to the selected row.
    pub must_reveal: bool,
    pub notice: Option<Notice>,
    pub today: Option<Stats>,
    pub findings: Vec<Finding>,
    pub is_checking: bool,
    pub reader: Option<Reader>,
    /// The replies that have been begun and not sent, by their sessions.
    drafts: HashMap<String, String>,
    history: Vec<Session>,
    is_stale: bool,
    reloaded: Option<Instant>,
    calls: Vec<Call>,
}

#[derive(Debug, Default, PartialEq)]
pub enum Connection {
    #[default]
    Connecting,
    Live,
    Lost(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Tab {
    #[default]
    Inbox,
    History,
    Settings,
}

#[derive(Debug, PartialEq)]
pub struct Notice {
    pub severity: Severity,
    pub text: String,
}

impl From<Page> for Tab {
    fn from(page: Page) -> Tab {
        match page {
            Page::Inbox => Tab::Inbox,
            Page::Settings => Tab::Settings,
        }
    }
}

impl Model {
    pub fn receive(&mut self, message: DaemonMessage) {
        match message {
            DaemonMessage::Watched(response) => {
                self.inbox.apply(*response);
                self.is_stale = true;
                if !self.is_live() {
                    self.connection = Connection::Live;
                    self.show(self.tab);
                }
            }
            DaemonMessage::Offline(why) => {
                self.connection = Connection::Lost(why);
                self.today = None;
                self.inbox = Inbox::default();
            }
            DaemonMessage::Note(text) => {
                self.notice = Some(Notice { severity: Severity::Notice, text })
            }
            DaemonMessage::Failed(text) => {
                self.notice = Some(Notice { severity: Severity::Fault, text })
            }
            DaemonMessage::History(sessions) => self.history = sessions,
            DaemonMessage::Today(stats) => self.today = Some(stats),
            DaemonMessage::Health(mut findings) => {
                findings.sort_by_key(|finding| -finding.severity);
                self.findings = findings;
            }
            DaemonMessage::Read(id, answer) => {
                if let Some(reader) = self.reader.as_mut().filter(|reader| reader.session == id) {
                    reader.answer = Some(markdown::lines(&answer.unwrap_or_default()));
                    let is_seen = reader.opened_for == reader.loaded_for;
                    let is_news =
                        self.find(&id).is_some_and(|it| it.unread && it.requests.is_empty());
                    self.calls.extend((is_seen && is_news).then_some(Call::Acknowledge(id)));
                }
            }
            DaemonMessage::Done => {}
        }
    }

    pub fn answered(&mut self, call: &Call, message: DaemonMessage) {
        match call {
            // Nobody asked for these, so their failure is not shown.
            Call::LoadToday if matches!(message, DaemonMessage::Failed(_)) => return,
            Call::Reply { .. } | Call::Answer { .. } => {
                self.sent(call, matches!(message, DaemonMessage::Done))
            }
            Call::CheckHealth => self.is_checking = false,
            Call::MarkLogged { .. } => {
                self.is_stale = true;
                self.reloaded = None;
            }
            _ => {}
        }
        self.receive(message);
    }

    pub fn find(&self, id: &str) -> Option<&Session> {
        self.inbox.get(id).or_else(|| self.history.iter().find(|session| session.id == id))
    }

    /// Opens this session in the reader, or closes that.
    pub fn read(&mut self, session: Option<String>) {
        if let Some(last) = self.reader.take().filter(|last| !last.draft.is_empty()) {
            self.drafts.insert(last.session, last.draft);
        }
        self.selected = session.clone().or(self.selected.take());
        self.must_reveal = true;
        self.reader =
            session.map(|id| Reader::of(id.clone(), self.drafts.remove(&id).unwrap_or_default()));
    }

    /// What has arrived makes way for the next unread session. What has not stays in its field.
    fn sent(&mut self, call: &Call, has_arrived: bool) {
        if let (Call::Reply { session, .. }, true) = (call, has_arrived) {
            self.drafts.remove(session);
        }
        let Some(reader) = self.reader.as_mut().filter(|reader| reader.is_sending) else { return };
        reader.is_sending = false;
        if has_arrived {
            reader.draft.clear();
            let own = reader.session.clone();
            let next = self
                .rows()
                .into_iter()
                .find(|it| it.unread && it.id != own)
                .map(|it| it.id.clone());
            self.read(next);
        }
    }

    pub fn show(&mut self, tab: Tab) {
        self.tab = tab;
        self.notice = None;
        match tab {
            Tab::History => {
                self.is_stale = true;
                self.reloaded = None;
            }
            Tab::Settings if self.is_live() => self.refresh(),
            _ => {}
        }
    }

    pub fn refresh(&mut self) {
        if !self.is_checking {
            self.is_checking = true;
            self.is_stale = true;
            self.ask(Call::CheckHealth);
        }
    }

    /// For something that the person did, which outdates the last notice.
    pub fn ask(&mut self, call: Call) {
        self.notice = None;
        match call {
            Call::Read(session) => self.read(Some(session)),
            call => self.calls.push(call),
        }
    }

    pub fn take_calls(&mut self, now: Instant) -> Vec<Call> {
        if self.is_live() && self.is_stale && self.reloaded.is_none_or(|at| now >= at + RELOAD) {
            self.is_stale = false;
            self.reloaded = Some(now);
            self.calls.push(Call::LoadToday);
            self.calls.extend((self.tab == Tab::History).then_some(Call::LoadHistory));
        }
        let shown = self.reader.as_ref().and_then(|reader| self.find(&reader.session));
        let changed_at = shown.map(|session| session.change_time.map_or(0, beacon_proto::time::ms));
        if let Some(reader) =
            self.reader.as_mut().filter(|it| changed_at.is_some() && it.loaded_for != changed_at)
        {
            reader.loaded_for = changed_at;
            reader.opened_for = reader.opened_for.or(changed_at);
            self.calls.push(Call::Read(reader.session.clone()));
        }
        std::mem::take(&mut self.calls)
    }

    pub fn is_live(&self) -> bool {
        self.connection == Connection::Live
    }

    /// Whether a clock runs on the screen, or a reload is due.
    pub fn is_changing(&self) -> bool {
        let ticks = || self.rows().first().is_some_and(|first| first.group() != Group::Recent);
        self.is_live() && (self.is_stale || self.tab == Tab::Inbox && ticks())
    }

    /// The sessions on this tab that match every word of the search.
    pub fn rows(&self) -> Vec<&Session> {
        let mut rows = match self.tab {
            Tab::Inbox => self.inbox.sessions(),
            Tab::History => {
                let latest = self.history.iter().map(|old| self.inbox.get(&old.id).unwrap_or(old));
                latest.filter(|session| session.group() == Group::Recent).collect()
            }
            Tab::Settings => Vec::new(),
        };
        rows.retain(|session| {
            self.search.trim().is_empty() || search::finds(&self.search, session)
        });
        rows
    }

    /// The selected row, or else the first.
    pub fn current(&self) -> Option<&Session> {
        let rows = self.rows();
        rows.get(self.position(&rows)).copied()
    }

    pub fn position(&self, rows: &[&Session]) -> usize {
        rows.iter().position(|row| Some(&row.id) == self.selected.as_ref()).unwrap_or(0)
    }

    pub fn step(&mut self, by: isize) {
        let rows = self.rows();
        let to = self.position(&rows).saturating_add_signed(by);
        self.selected = rows.get(to).or(rows.last()).map(|row| row.id.clone());
        self.must_reveal = true;
    }
}

/// The call that marks a session's finished turn as logged, or takes that back.
pub fn flip_logged(session: &Session) -> Option<Call> {
    session.billed_turn().map(|turn| Call::MarkLogged { turn: turn.id.clone(), undo: turn.logged })
}

#[cfg(test)]
mod tests {
    use beacon_proto::v1::State;

    use super::*;
    use crate::samples::{session, watched};

    fn model() -> Model {
        let mut model = Model::default();
        let web = Session {
            title: Some("Починить ВХОД".into()), ..session("web", State::Ready)
        };
        model.receive(watched(vec![
            session("api", State::Working),
            web,
            session("old", State::Idle),
        ]));
        model
    }

    fn ids(model: &Model) -> Vec<&str> {
        model.rows().iter().map(|row| &*row.id).collect()
    }

    #[test]
    fn a_search_needs_every_word_in_any_case() {
        let mut model = model();
        for (search, found) in [
            (" ", &["web", "api", "old"][..]),
            ("вход Claude", &["web"]),
            ("working", &["api"]),
            ("api ready", &[]),
        ] {
            model.search = search.to_owned();
            assert_eq!(ids(&model), found);
        }
    }

    #[test]
    fn a_reply_that_is_refused_stays_and_one_that_arrives_closes_its_session() {
        let mut model = model();
        model.read(Some("old".to_owned()));
        let call = Call::Reply { session: "old".to_owned(), text: "Go".to_owned() };
        for (outcome, draft) in
            [(DaemonMessage::Failed(String::new()), "Go"), (DaemonMessage::Done, "")]
        {
            let reader = model.reader.as_mut().unwrap();
            reader.draft = "Go".to_owned();
            reader.is_sending = true;
            model.answered(&call, outcome);
            let still_open = model.reader.as_ref().filter(|reader| reader.session == "old");
            assert_eq!(still_open.map_or("", |reader| &reader.draft), draft);
        }
    }

    #[test]
    fn the_selection_stays_in_bounds_and_with_its_session() {
        let mut model = model();
        for (by, lands) in [(-1, "web"), (isize::MAX, "old"), (-1, "api")] {
            model.step(by);
            assert_eq!(model.current().unwrap().id, lands);
        }
        model.receive(watched(vec![session("api", State::Idle), session("new", State::Attention)]));
        assert_eq!(model.current().unwrap().id, "api");
    }

    #[test]
    fn history_leaves_out_what_has_become_busy_and_reloads_at_a_steady_pace() {
        let mut model = model();
        let start = Instant::now();
        model.show(Tab::History);
        assert_eq!(model.take_calls(start), [Call::LoadToday, Call::LoadHistory]);
        model.receive(DaemonMessage::History(vec![
            session("api", State::Idle),
            session("gone", State::Ended),
        ]));
        assert_eq!(ids(&model), ["gone"]);
        model.receive(watched(Vec::new()));
        assert_eq!((model.take_calls(start).len(), model.is_changing()), (0, true));
        assert_eq!((model.take_calls(start + RELOAD).len(), model.is_changing()), (2, false));
    }
}
