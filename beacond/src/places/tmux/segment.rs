//! The texts that tmux shows: the status-line segment, a state word and a badge.

use beacon_client::Counts;
use beacon_client::words::SessionWords;
use beacon_privacy::Screened;
use beacon_proto::v1::{Session, State};
use beacon_system::places::tmux::escape_format;
use beacon_system::text::{self, count};

// Nothing here is bold or dim: on tmux's own theme, terminals draw either as grey on green.
pub const STOPPED: &str = "Beacon stopped";

/// The counts that are not 0, the weightiest first. Those at work show when nothing else does.
pub fn counts(sessions: &[Screened<Session>], warnings: usize) -> String {
    let counts: Counts = sessions.iter().map(|session| Counts::of(session)).sum();
    let mut parts = Vec::from_iter((counts.waiting > 0).then(|| waiting(sessions, counts)));
    parts.extend((warnings > 0).then(|| count(warnings, "warning")));
    parts.extend(Counts { waiting: 0, working: 0, ..counts }.words());
    let calm = || counts.words().pop().unwrap_or_else(|| waiting(sessions, counts));
    if parts.is_empty() { calm() } else { parts.join(" · ") }
}

fn waiting(sessions: &[Screened<Session>], Counts { waiting, agents, .. }: Counts) -> String {
    match waiting {
        _ if sessions.is_empty() => "no agents".to_owned(),
        0 => format!("0/{agents} waiting"),
        _ => format!("#[reverse] {waiting}/{agents} waiting #[default]"),
    }
}

/// `here` is the session in the pane that the person is on, whose request needs no telling.
pub fn status(sessions: &[Screened<Session>], here: Option<&str>, warnings: usize) -> String {
    let counts: Counts = sessions.iter().map(|session| Counts::of(session)).sum();
    let oldest = oldest(sessions, here).map(|session| {
        let mut about = session.clone();
        about.requests.retain(|request| !request.dismissed);
        let label = text::fit(session.label.as_str(), 28);
        let need = text::fit(&about.need().unwrap_or_default(), 32);
        let agent = text::fit(&beacon_agents::label(&session.agent), 12);
        escape_format(&format!("{agent} {label}: {need}"))
    });
    let mut parts = vec![waiting(sessions, counts)];
    parts.extend(Counts { waiting: 0, ..counts }.words());
    parts.extend((warnings > 0).then(|| count(warnings, "warning")));
    parts.extend(oldest);
    parts.join(" · ")
}

/// The session with the oldest request in the queue, other than `here`.
pub fn oldest<'a>(sessions: &'a [Screened<Session>], here: Option<&str>) -> Option<&'a Session> {
    let asked = |session: &Session| {
        session
            .requests
            .iter()
            .find(|request| !request.dismissed)?
            .ask_time
            .map(beacon_proto::time::ms)
    };
    sessions
        .iter()
        .filter(|session| Some(session.id.as_str()) != here && asked(session).is_some())
        .min_by_key(|session| asked(session))
        .map(|session| &**session)
}

/// Most urgent first. An outcome counts only while it is unread.
pub const MARKS: [(State, &str); 4] = [
    (State::Attention, "yellow"),
    (State::Failed, "red"),
    (State::Ready, "green"),
    (State::Working, "blue"),
];

/// The session's place in [`MARKS`].
pub fn mark(session: &Session) -> Option<usize> {
    let state = match session.marked_state() {
        State::Working | State::Background => State::Working,
        state if session.unread => state,
        _ => return None,
    };
    MARKS.iter().position(|(marked, _)| *marked == state)
}

pub fn badge(mark: usize) -> String {
    let (state, colour) = MARKS[mark];
    format!("#[fg={colour},bold]● {}#[default] ", state.word().to_uppercase())
}
