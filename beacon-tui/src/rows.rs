//! The rows of the list, kept in order, so that a change or a frame need not read every session.

use beacon_client::words::{ChangesWords, SessionWords};
use beacon_client::{Counts, family_order, inbox_order, search};
use beacon_proto::v1::{Session, State};
use beacon_system::text;

#[derive(Default)]
pub struct Rows {
    /// By `order`, then by id.
    all: Vec<Row>,
    /// The filter that the rows were matched against.
    filter: String,
    /// The row that keeps its place while it is being read.
    pinned: Option<(String, (i32, i64))>,
}

/// What the list and the header need of a session that is not on the screen.
pub struct Row {
    pub id: String,
    order: (i32, i64),
    is_match: bool,
    /// Its first id, and its parent's.
    family: (String, Option<String>),
    /// Only the inbox is counted, and not history.
    pub counts: Counts,
    pub widths: Widths,
    pub has_quotas: bool,
    has_requests: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Widths {
    pub state: usize,
    pub agent: usize,
    pub label: usize,
    pub changes: usize,
    pub context: usize,
    pub location: usize,
}

impl Rows {
    /// Each session comes with whether it is in the inbox.
    pub fn rebuild<'a>(
        &mut self,
        sessions: impl Iterator<Item = (&'a Session, bool)>,
        filter: &str,
    ) {
        self.filter = filter.to_owned();
        self.all = sessions.map(|(session, is_in_inbox)| self.row(session, is_in_inbox)).collect();
        self.all.sort_by(|a, b| a.key().cmp(&b.key()));
    }

    pub fn pin(&mut self, session: &Session) {
        self.pinned = Some((session.id.clone(), self.order(session)));
    }

    /// Gives whether a row was pinned, so that the rows must be rebuilt.
    pub fn unpin(&mut self) -> bool {
        self.pinned.take().is_some()
    }

    fn order(&self, session: &Session) -> (i32, i64) {
        let pinned = self
            .pinned
            .as_ref()
            .filter(|(id, _)| *id == session.id && session.state() == State::Ready);
        pinned.map_or_else(|| inbox_order(session), |(_, order)| *order)
    }

    fn row(&self, session: &Session, is_in_inbox: bool) -> Row {
        Row { order: self.order(session), ..Row::new(session, is_in_inbox, &self.filter) }
    }

    pub fn filter(&self) -> &str {
        &self.filter
    }

    pub fn insert(&mut self, session: &Session, is_in_inbox: bool) {
        let (Ok(index) | Err(index)) = self.search(session);
        self.all.insert(index, self.row(session, is_in_inbox));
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

    /// Those that the filter lets through. Within a group, workers follow their parent.
    pub fn shown(&self) -> impl Iterator<Item = &Row> {
        self.all.chunk_by(|a, b| a.group() == b.group()).flat_map(|group| {
            let family =
                Vec::from_iter(group.iter().map(|row| (&*row.family.0, row.family.1.as_deref())));
            family_order(&family)
                .into_iter()
                .map(|(index, _)| &group[index])
                .filter(|row| row.is_match)
        })
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Row> {
        self.all.iter().filter(|row| row.has_requests)
    }

    pub fn with_quotas(&self) -> impl Iterator<Item = &Row> {
        self.all.iter().filter(|row| row.has_quotas)
    }

    pub fn counts(&self) -> Counts {
        self.all.iter().map(|row| row.counts).sum()
    }

    fn search(&self, session: &Session) -> Result<usize, usize> {
        let key = (self.order(session), session.id.as_str());
        self.all.binary_search_by(|row| row.key().cmp(&key))
    }
}

impl Row {
    fn new(session: &Session, is_in_inbox: bool, filter: &str) -> Row {
        let widths = Widths {
            state: session.state_word().len(),
            agent: text::width(&beacon_agents::label(&session.agent)),
            label: text::width(&session.label) + if session.parent.is_some() { 2 } else { 0 },
            changes: text::width(&changes(session)),
            context: session.context_in_use().len(),
            location: text::width(&location(session)),
        };
        Row {
            id: session.id.clone(),
            order: inbox_order(session),
            is_match: filter.is_empty() || search::finds(filter, session),
            family: (
                session.first_id.clone().unwrap_or(session.id.clone()),
                session.parent.clone(),
            ),
            counts: if is_in_inbox { Counts::of(session) } else { Counts::default() },
            widths,
            has_quotas: !session.quotas.is_empty(),
            has_requests: is_in_inbox && !session.requests.is_empty(),
        }
    }

    /// Whether its parent is among the rows that are shown above it in its group.
    pub fn hangs_below(&self, above: &[&Row]) -> bool {
        let mut group = above.iter().rev().take_while(|row| row.group() == self.group());
        self.family.1.as_ref().is_some_and(|parent| group.any(|row| row.family.0 == *parent))
    }

    pub fn group(&self) -> i32 {
        self.order.0
    }

    fn key(&self) -> ((i32, i64), &str) {
        (self.order, &self.id)
    }
}

pub fn changes(session: &Session) -> String {
    session.changes.and_then(|changes| changes.brief()).unwrap_or_default()
}

/// Empty where it would only repeat the label, as a window that is named after its branch does.
pub fn location(session: &Session) -> String {
    let window = session.pane.as_ref().map(|pane| &pane.window).filter(|_| session.host.is_none());
    if window.is_some_and(|window| session.label.ends_with(window)) {
        return String::new();
    }
    session.location().unwrap_or_else(|| if session.demo { "DEMO" } else { "no pane" }.to_owned())
}
