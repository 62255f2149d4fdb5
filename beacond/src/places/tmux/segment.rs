//! The texts that tmux shows: the status-line segment, a state word and a badge.

use beacon_client::words::SessionWords;
use beacon_privacy::Screened;
use beacon_proto::v1::{Session, State};
use beacon_system::places::tmux::escape_format;
use beacon_system::text::{self, count};

pub const STOPPED: &str = "#[dim]Beacon stopped#[default]";

/// `here` is the session in the pane that the person is on, whose request needs no telling.
pub fn status(sessions: &[Screened<Session>], here: Option<&str>, warnings: usize) -> String {
    let number = |matches: &dyn Fn(&Session) -> bool| {
        sessions.iter().filter(|session| matches(session)).count()
    };
    let agents = number(&|session| !matches!(session.state(), State::Ended | State::Unreachable));
    let requests: usize =
        sessions.iter().filter(|it| it.snooze_end_time.is_none()).map(|it| it.requests.len()).sum();
    let unread = number(&|session| session.unread);
    let working = number(&|session| matches!(session.state(), State::Working | State::Background));
    let blind = number(&|session| session.blind.is_some());
    let styled = |style: &str, text: String| format!("#[{style}]{text}#[default]");
    let waiting = match requests {
        _ if sessions.is_empty() => "no agents".to_owned(),
        0 => format!("0/{agents} waiting"),
        _ => styled("reverse", format!(" {requests}/{agents} waiting ")),
    };
    let oldest = oldest(sessions, here).map(|session| {
        let mut about = session.clone();
        about.requests.retain(|request| !request.dismissed);
        let label = text::fit(session.label.as_str(), 28);
        let need = text::fit(&about.need().unwrap_or_default(), 32);
        styled(
            "bold",
            escape_format(&format!(
                "{} {label}: {need}",
                text::fit(&beacon_agents::label(&session.agent), 12)
            )),
        )
    });
    let parts = [
        Some(waiting),
        (unread > 0).then(|| format!("{unread} unread")),
        (working > 0).then(|| format!("{working} working")),
        (blind > 0).then(|| format!("{blind} blind")),
        (warnings > 0).then(|| styled("bold", count(warnings, "warning"))),
        oldest,
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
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
    let state = match session.shown_state() {
        State::Background if session.unread => State::Ready,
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
