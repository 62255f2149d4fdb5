//! The one word for each value, in every frontend and in `--json`.

use std::time::Duration;

use beacon_privacy::Previews;
use beacon_system::{duration, text};

use crate::time;
use crate::v1::mute::Scope;
use crate::v1::{
    AlertKind, Changes, Finding, GetStatsRequest, Group, Host, Mute, Outcome, Question, Request,
    RequestKind, Session, Severity, State, Stats, TimeFilter,
};

macro_rules! words {
    ($($name:ident => $prefix:literal),+) => {$(
        impl $name {
            pub fn word(self) -> String {
                self.as_str_name().trim_start_matches($prefix).to_lowercase()
            }
        }
    )+};
}

words!(
    State => "STATE_", Group => "GROUP_", Outcome => "OUTCOME_", RequestKind => "REQUEST_KIND_",
    AlertKind => "ALERT_KIND_", Severity => "SEVERITY_"
);

impl Group {
    pub fn heading(self) -> &'static str {
        match self {
            Group::NeedsAttention => "Needs attention",
            Group::Ready => "Ready",
            Group::Running => "Running",
            Group::Recent | Group::Unspecified => "Recent",
        }
    }
}

impl Finding {
    pub fn ok(part: &str, message: impl Into<String>) -> Finding {
        Finding {
            part: part.to_owned(),
            severity: Severity::Ok.into(),
            message: message.into(),
            fix: None,
        }
    }

    pub fn notice(part: &str, message: impl Into<String>) -> Finding {
        Finding { severity: Severity::Notice.into(), ..Finding::ok(part, message) }
    }

    pub fn fault(part: &str, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding { severity: Severity::Fault.into(), ..Finding::ok(part, message).with_fix(fix) }
    }

    pub fn with_fix(self, fix: impl Into<String>) -> Finding {
        Finding { fix: Some(fix.into()), ..self }
    }
}

impl Host {
    /// `live`, or such as `unreachable since 14:30`.
    pub fn link(&self) -> String {
        self.unreachable_time
            .map_or("live".to_owned(), |since| format!("unreachable since {}", time::local(since)))
    }
}

impl Mute {
    pub fn covers(&self, session: &Session) -> bool {
        match &self.scope {
            Some(Scope::Everything(all)) => *all,
            Some(Scope::Project(project)) => {
                project.to_lowercase() == session.project.to_lowercase()
            }
            Some(Scope::Session(id)) => *id == session.id || Some(id) == session.first_id.as_ref(),
            None => false,
        }
    }

    /// Such as `the project api, until 14:30`.
    pub fn describe(&self) -> String {
        let what = match &self.scope {
            Some(Scope::Project(project)) => format!("the project {}", text::line(project)),
            Some(Scope::Session(id)) => format!("the session {}", text::line(id)),
            _ => "everything".to_owned(),
        };
        self.end_time.map_or(what.clone(), |end| format!("{what}, until {}", time::local(end)))
    }
}

impl Stats {
    /// Such as `12 turns · 1h 05m of agent time · 4m 10s waiting for you`.
    pub fn summary(&self) -> String {
        let brief = |span| duration::hours(time::duration(span).unwrap_or_default());
        format!(
            "{} · {} of agent time · {} waiting for you",
            text::count(self.turns, "turn"),
            brief(self.agent_duration),
            brief(self.waited)
        )
    }
}

impl GetStatsRequest {
    /// This machine's total since midnight.
    pub fn today() -> GetStatsRequest {
        let midnight = jiff::ZonedDateTime::now()
            .start_of_day()
            .map_or(0, |start| start.timestamp().as_millisecond());
        let filter =
            TimeFilter { since_time: Some(time::timestamp(midnight)), ..TimeFilter::default() };
        GetStatsRequest { filter: Some(filter), ..GetStatsRequest::default() }
    }
}

impl Changes {
    /// Such as `+120 −4`, or nothing if no file has changed.
    pub fn brief(&self) -> Option<String> {
        (self.files > 0).then(|| format!("+{} −{}", self.added, self.removed))
    }
}

impl Request {
    pub fn questions(&self) -> &[Question] {
        self.ask.as_ref().map_or(&[], |ask| &ask.questions)
    }

    pub fn kind(&self) -> RequestKind {
        self.ask.as_ref().map(|ask| ask.kind()).unwrap_or_default()
    }
}

impl Session {
    /// What every surface calls it. An older daemon gives no label.
    pub fn shown_label(&self) -> &str {
        if self.label.is_empty() { &self.project } else { &self.label }
    }

    pub fn is_worker_of(&self, other: &Session) -> bool {
        self.parent.as_ref() == Some(other.first_id.as_ref().unwrap_or(&other.id))
    }

    /// Such as `snoozed until 14:30`.
    pub fn snooze(&self) -> Option<String> {
        self.snooze_end_time.map(|until| format!("snoozed until {}", time::local(until)))
    }

    /// Such as `work › api`, or `devbox: work › api`.
    pub fn location(&self) -> Option<String> {
        let names = self.shown_place().map(|place| place.description);
        self.host
            .clone()
            .into_iter()
            .chain(names)
            .reduce(|host, names| format!("{host}: {names}"))
            .map(|location| text::line(&location))
    }

    /// The state to show. An agent that has gone is shown by its outcome while that is unread.
    pub fn shown_state(&self) -> State {
        match (self.state(), self.group()) {
            (State::Ended, _) if self.cut_off.is_some() => State::Ended,
            (State::Ended, Group::Ready) => State::Ready,
            (State::Ended, Group::NeedsAttention) => State::Failed,
            (state, _) => state,
        }
    }

    /// An older daemon gives only the pane.
    pub fn shown_place(&self) -> Option<crate::v1::Place> {
        self.pane.as_ref().map(crate::v1::Place::of_pane).or_else(|| self.place.clone())
    }

    /// The word for its row.
    pub fn state_word(&self) -> String {
        match self.shown_state() {
            State::Ended if self.cut_off.is_some() => "cut off".to_owned(),
            State::Failed if self.limited_until().is_some() => "limited".to_owned(),
            state => state.word(),
        }
    }

    pub fn limited_until(&self) -> Option<prost_types::Timestamp> {
        self.limit.filter(|limit| !limit.over)?.end_time
    }

    /// How long the latest turn has run, or did run.
    pub fn turn_duration(&self, now_ms: i64) -> Option<Duration> {
        let turn = self.turn.as_ref()?;
        let asleep = time::duration(turn.asleep).unwrap_or_default();
        let running = || Some(time::elapsed(turn.start_time?, now_ms).saturating_sub(asleep));
        time::duration(turn.duration).or_else(running)
    }

    /// The turn's length while it runs, and otherwise how long the state has lasted.
    pub fn clock(&self, now_ms: i64) -> Duration {
        let turn = self.turn_duration(now_ms).filter(|_| self.state() == State::Working);
        let since = self.requests.first().map_or(self.change_time, |request| request.ask_time);
        turn.or(since.map(|since| time::elapsed(since, now_ms))).unwrap_or_default()
    }

    /// Such as `2 prompts were not sent`.
    pub fn loss(&self) -> Option<String> {
        let count = self.lost_prompts?.count;
        Some(format!(
            "{} {} not sent",
            text::count(count, "prompt"),
            if count == 1 { "was" } else { "were" }
        ))
    }

    /// What it waits for or why it failed, in a line.
    pub fn need(&self) -> Option<String> {
        if let Some(since) = self.unreachable_time {
            return Some(format!("unreachable since {}", time::local(since)));
        }
        if let Some(ask) = self.requests.first().and_then(|request| request.ask.as_ref()) {
            let about = ask.tool.as_ref().filter(|_| ask.kind() == RequestKind::Permission);
            let plain = || match (ask.kind(), about) {
                (_, Some(tool)) => format!("Wants to use {tool}"),
                (RequestKind::Question, _) => "Has a question".to_owned(),
                (RequestKind::Plan, _) => "Proposes a plan".to_owned(),
                _ => "Waits for your answer".to_owned(),
            };
            return Some(text::line(&ask.summary.clone().unwrap_or_else(plain)));
        }
        if let Some(loss) = self.loss() {
            return Some(loss);
        }
        if let Some(cut_off) = self.cut_off {
            return cut_off.mid_turn.then(|| "Was in mid-turn".to_owned());
        }
        if let Some(limit) = self.limit.filter(|_| self.state() != State::Working) {
            let what = if limit.over { "Its usage limit ended at" } else { "Usage limit until" };
            return Some(format!("{what} {}", time::local(limit.end_time?)));
        }
        let failure =
            self.turn.as_ref()?.failure.as_ref().filter(|_| self.shown_state() == State::Failed)?;
        Some(text::line(
            &failure.message.clone().unwrap_or_else(|| failure.reason.replace('_', " ")),
        ))
    }

    /// Takes out prompts, commands, answers and the titles made from them.
    pub fn without_private_text(self) -> Session {
        Previews::Off.screen(self).into_inner()
    }
}
