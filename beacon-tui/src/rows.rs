//! The rows of the list, kept in order, so that a change or a frame need not read every session.

use beacon_proto::inbox_order;
use beacon_proto::v1::{Session, State};
use beacon_system::text;

#[derive(Default)]
pub struct Rows {
    /// By `order`, then by id.
    all: Vec<Row>,
    /// The filter that the rows were matched against.
    filter: String,
}

/// What the list and the header need of a session that is not on the screen.
pub struct Row {
    pub id: String,
    order: (i32, i64),
    is_match: bool,
    /// Only the inbox is counted, and not history.
    pub counts: Counts,
    pub widths: Widths,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub agents: usize,
    pub waiting: usize,
    pub unread: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Widths {
    pub agent: usize,
    pub project: usize,
    pub location: usize,
}

impl Rows {
    /// Each session comes with whether it is in the inbox.
    pub fn new<'a>(sessions: impl Iterator<Item = (&'a Session, bool)>, filter: &str) -> Rows {
        let rows = sessions.map(|(session, is_in_inbox)| Row::new(session, is_in_inbox, filter));
        let mut all = Vec::from_iter(rows);
        all.sort_by(|a, b| a.key().cmp(&b.key()));
        Rows { all, filter: filter.to_owned() }
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn insert(&mut self, session: &Session, is_in_inbox: bool) {
        let (Ok(index) | Err(index)) = self.search(session);
        self.all.insert(index, Row::new(session, is_in_inbox, &self.filter));
    }

    /// The session must be as it was when it was inserted.
    pub fn remove(&mut self, session: &Session) {
        if let Ok(index) = self.search(session) {
            self.all.remove(index);
        }
    }

    pub fn shows(&self, session: &Session) -> bool {
        self.search(session).is_ok_and(|index| self.all[index].is_match)
    }

    /// Those that the filter lets through.
    pub fn shown(&self) -> impl Iterator<Item = &Row> {
        self.all.iter().filter(|row| row.is_match)
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Row> {
        self.all.iter().filter(|row| row.counts.waiting > 0)
    }

    pub fn counts(&self) -> Counts {
        self.all.iter().fold(Counts::default(), |sum, row| Counts {
            agents: sum.agents + row.counts.agents,
            waiting: sum.waiting + row.counts.waiting,
            unread: sum.unread + row.counts.unread,
        })
    }

    fn search(&self, session: &Session) -> Result<usize, usize> {
        let key = (inbox_order(session), session.id.as_str());
        self.all.binary_search_by(|row| row.key().cmp(&key))
    }
}

impl Row {
    fn new(session: &Session, is_in_inbox: bool, filter: &str) -> Row {
        let counts = Counts {
            agents: (!matches!(session.state(), State::Ended | State::Unreachable)).into(),
            waiting: session.requests.iter().filter(|request| !request.dismissed).count(),
            unread: session.unread.into(),
        };
        let widths = Widths {
            agent: text::width(&beacon_agents::label(&session.agent)),
            project: text::width(&session.project),
            location: text::width(&location(session)),
        };
        Row {
            id: session.id.clone(),
            order: inbox_order(session),
            is_match: filter.is_empty() || is_match(session, filter),
            counts: if is_in_inbox { counts } else { Counts::default() },
            widths,
        }
    }

    pub fn group(&self) -> i32 {
        self.order.0
    }

    fn key(&self) -> ((i32, i64), &str) {
        (self.order, &self.id)
    }
}

pub fn location(session: &Session) -> String {
    session.location().unwrap_or_else(|| if session.demo { "DEMO" } else { "no pane" }.to_owned())
}

fn is_match(session: &Session, filter: &str) -> bool {
    let location = session.location().unwrap_or_default();
    let state = session.shown_state().word();
    matches(filter, &[&session.project, &session.agent, &state, session.title(), &location])
}

/// Whether each word of the filter is in one of the fields.
pub fn matches(filter: &str, fields: &[&str]) -> bool {
    let text = fields.join(" ").to_lowercase();
    filter.to_lowercase().split_whitespace().all(|word| text.contains(word))
}
