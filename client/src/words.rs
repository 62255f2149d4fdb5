//! How every frontend, a banner and the status line put a session and its figures into words.

use std::collections::BTreeMap;
use std::time::Duration;

use beacon_proto::time;
use beacon_proto::v1::mute::Scope;
use beacon_proto::v1::{
    Changes, Context, Group, Host, Mute, Quota, RequestKind, Session, State, Stats,
};
use beacon_system::{duration, text};
use easy_ext::ext;

const WARNING_PERCENT: u64 = 80;

#[ext(SessionWords)]
pub impl Session {
    /// Such as `snoozed until 14:30`.
    fn snooze(&self) -> Option<String> {
        self.snooze_end_time.map(|until| format!("snoozed until {}", time::local(until)))
    }

    /// Such as `work › api`, or `devbox: work › api`.
    fn location(&self) -> Option<String> {
        let names = self.place.as_ref().map(|place| place.description.clone());
        self.host
            .clone()
            .into_iter()
            .chain(names)
            .reduce(|host, names| format!("{host}: {names}"))
            .map(|location| text::line(&location))
    }

    /// The state to show. An agent that has gone is shown by its outcome while that is unread.
    fn shown_state(&self) -> State {
        match (self.state(), self.group()) {
            (State::Ended, _) if self.cut_off.is_some() => State::Ended,
            (State::Ended, Group::Ready) => State::Ready,
            (State::Ended, Group::NeedsAttention) => State::Failed,
            (state, _) => state,
        }
    }

    /// As `shown_state`, for a place with one mark. An outcome that is unread outlasts a rest.
    fn marked_state(&self) -> State {
        match (self.shown_state(), self.group()) {
            (State::Idle | State::Interrupted | State::Background, Group::Ready) => State::Ready,
            (State::Idle | State::Interrupted, Group::NeedsAttention) => State::Failed,
            (State::Background, _) if self.unread => State::Ready,
            (state, _) => state,
        }
    }

    /// The word for its row.
    fn state_word(&self) -> String {
        match self.shown_state() {
            State::Ended if self.cut_off.is_some() => "cut off".to_owned(),
            State::Ready if self.is_check_running() => "checking".to_owned(),
            State::Failed if self.limited_until().is_some() => "limited".to_owned(),
            state => state.word(),
        }
    }

    /// What marks its row if a source has failed. `blind` has the cause.
    fn blind_mark(&self) -> Option<String> {
        self.blind.as_ref().map(|_| "blind".to_owned())
    }

    /// How long the latest turn has run, or did run.
    fn turn_duration(&self, now_ms: i64) -> Option<Duration> {
        let turn = self.turn.as_ref()?;
        let asleep = time::duration(turn.asleep).unwrap_or_default();
        let running = || Some(time::elapsed(turn.start_time?, now_ms).saturating_sub(asleep));
        time::duration(turn.duration).or_else(running)
    }

    /// The turn's length while it runs, and otherwise how long the state has lasted.
    fn clock(&self, now_ms: i64) -> Duration {
        let turn = self.turn_duration(now_ms).filter(|_| self.state() == State::Working);
        let since = self.requests.first().map_or(self.change_time, |request| request.ask_time);
        turn.or(since.map(|since| time::elapsed(since, now_ms))).unwrap_or_default()
    }

    /// Such as `2 prompts were not sent`.
    fn loss(&self) -> Option<String> {
        let count = self.lost_prompts?.count;
        Some(format!(
            "{} {} not sent",
            text::count(count, "prompt"),
            if count == 1 { "was" } else { "were" }
        ))
    }

    /// For an agent at rest, whose next prompt should have gone in by now.
    fn held_up(&self) -> Option<String> {
        let is_at_rest = matches!(self.state(), State::Idle | State::Ready | State::Interrupted);
        let prompts = text::count(self.queued(), "prompt");
        (is_at_rest && self.queued() > 0).then(|| format!("{prompts} held until its box is empty"))
    }

    /// Such as `Bash: npm test`.
    fn doing(&self) -> Option<String> {
        let activity = self.activity.as_ref()?;
        let argument = activity.argument.as_ref().map(|argument| format!(": {argument}"));
        Some(text::line(&format!("{}{}", activity.tool, argument.unwrap_or_default())))
    }

    /// What it needs, or else does now. Its title may be a first prompt, which says neither.
    fn about(&self) -> Option<String> {
        let title = self.title.clone().filter(|_| self.state() != State::Working);
        self.need().or(self.doing()).or(title)
    }

    /// Such as `2 queued`, unless its need says so.
    fn waiting_prompts(&self) -> Option<String> {
        (self.queued() > 0 && self.held_up().is_none()).then(|| format!("{} queued", self.queued()))
    }

    /// What it waits for or why it failed, in a line.
    fn need(&self) -> Option<String> {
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
        if let Some(prompts) = self.loss().or(self.held_up()) {
            return Some(prompts);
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

    /// For its row. Empty if that is not known, or no longer matters.
    fn context_in_use(&self) -> String {
        self.context
            .filter(|_| self.state() != State::Ended)
            .map(|it| it.brief())
            .unwrap_or_default()
    }
}

#[ext(GroupWords)]
pub impl Group {
    fn heading(self) -> &'static str {
        match self {
            Group::NeedsAttention => "Needs attention",
            Group::Ready => "Ready",
            Group::Running => "Running",
            Group::Recent | Group::Unspecified => "Recent",
        }
    }
}

#[ext(HostWords)]
pub impl Host {
    /// `live`, or such as `unreachable since 14:30`.
    fn link(&self) -> String {
        self.unreachable_time
            .map_or("live".to_owned(), |since| format!("unreachable since {}", time::local(since)))
    }
}

#[ext(StatsWords)]
pub impl Stats {
    /// The daemon counts a wait only once its turn is over, so this adds those that go on.
    fn with_open_waits<'a>(
        &self,
        sessions: impl Iterator<Item = &'a Session>,
        now_ms: i64,
    ) -> Stats {
        let own = sessions.filter(|session| session.host.is_none() && !session.demo);
        let asked = own.filter_map(|session| session.requests.first()?.ask_time);
        let waits = asked.map(|at| time::elapsed(at, now_ms)).chain(time::duration(self.waited));
        Stats { waited: time::span(waits.sum()), ..self.clone() }
    }

    /// Such as `12 turns · 1h 05m of agent time · 4m 10s waiting for you`.
    fn summary(&self) -> String {
        let brief = |span| duration::hours(time::duration(span).unwrap_or_default());
        format!(
            "{} · {} of agent time · {} waiting for you",
            text::count(self.turns, "turn"),
            brief(self.agent_duration),
            brief(self.waited)
        )
    }
}

#[ext(ChangesWords)]
pub impl Changes {
    /// Such as `+120 −4`, or nothing if no file has changed.
    fn brief(&self) -> Option<String> {
        (self.files > 0).then(|| format!("+{} −{}", self.added, self.removed))
    }
}

#[ext(MuteWords)]
pub impl Mute {
    /// Such as `the project api, until 14:30`.
    fn describe(&self) -> String {
        let what = match &self.scope {
            Some(Scope::Project(project)) => format!("the project {}", text::line(project)),
            Some(Scope::Session(id)) => format!("the session {}", text::line(id)),
            _ => "everything".to_owned(),
        };
        self.end_time.map_or(what.clone(), |end| format!("{what}, until {}", time::local(end)))
    }
}

#[ext(ContextWords)]
pub impl Context {
    fn percent(&self) -> Option<u64> {
        self.used.saturating_mul(100).checked_div(self.size?)
    }

    /// Such as `94%`, or `12k` where the size is not known.
    fn brief(&self) -> String {
        self.percent().map_or_else(|| text::magnitude(self.used), |percent| format!("{percent}%"))
    }

    fn is_nearly_full(&self) -> bool {
        self.percent().is_some_and(|percent| percent >= WARNING_PERCENT)
    }
}

/// For each agent whose files tell, its name and such as `37% of 5h, 12% of 7d`.
pub fn quota_lines<'a>(
    sessions: impl Iterator<Item = &'a Session>,
    now_ms: i64,
) -> Vec<(&'a str, String)> {
    let read_at = |quotas: &[Quota]| quotas.first().and_then(|it| it.read_time).map(time::ms);
    let mut newest = BTreeMap::<&str, &[Quota]>::new();
    for session in sessions.filter(|session| !session.quotas.is_empty()) {
        let known = newest.entry(&session.agent).or_default();
        if read_at(&session.quotas) > read_at(known) {
            *known = &session.quotas;
        }
    }
    let brief = |quota: &Quota| match time::duration(quota.period) {
        Some(period) => format!("{}% of {}", quota.used_percent, duration::exact(period)),
        None => format!("{}%", quota.used_percent),
    };
    let line = |(agent, quotas): (&'a str, &[Quota])| {
        let current =
            quotas.iter().filter(|it| it.reset_time.is_none_or(|at| time::ms(at) > now_ms));
        Some((agent, current.map(brief).reduce(|line, part| format!("{line}, {part}"))?))
    };
    newest.into_iter().filter_map(line).collect()
}
