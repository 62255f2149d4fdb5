//! What an alert says.

use beacon_client::words::SessionWords;
use beacon_client::work::{CheckWords, SessionWork};
use beacon_core::{Alert, AlertKind};
use beacon_privacy::Screened;
use beacon_proto::{json, v1};
use beacon_system::{duration, text};
use serde::Serialize;

use crate::store::follow_up::Stage;

#[derive(Clone, Debug)]
pub struct Message {
    /// The same each time that this alert is sent.
    pub id: String,
    pub kind: AlertKind,
    pub stage: Stage,
    pub title: String,
    pub body: String,
    pub session: Screened<v1::Session>,
}

impl Message {
    pub fn new(alert: &Alert, session: Screened<v1::Session>, stage: Stage) -> Message {
        let has_answered =
            session.turn.as_ref().and_then(v1::Turn::result) == Some(v1::State::Ready);
        let is_passed = session.check.is_some_and(|check| check.state() == v1::CheckState::Passed);
        let state = match alert.kind {
            AlertKind::Start => "working",
            AlertKind::Attention => "needs attention",
            AlertKind::Ready if session.limit.is_some() => "can go on",
            AlertKind::Failed if session.lost_prompts.is_some() => "prompt not sent",
            AlertKind::Failed if session.limited_until().is_some() => "limited",
            AlertKind::Failed if session.has_failed_check() && has_answered => "check failed",
            AlertKind::Ready if is_passed => "ready, check passed",
            AlertKind::Ready => "ready",
            AlertKind::Failed => "failed",
            AlertKind::Background => "waiting on background work",
        };
        let demo = if session.demo { "DEMO " } else { "" };
        let again = if stage == Stage::First { "" } else { "Still waiting: " };
        let host = session
            .host
            .as_ref()
            .map(|host| format!(" on {}", text::fit(host, 40)))
            .unwrap_or_default();
        let title =
            format!("{again}{demo}{}{host} · {state}", text::fit(session.label.as_str(), 60));

        let took = session.turn_duration(alert.at.0).filter(|_| alert.kind != AlertKind::Start);
        let agent = [Some(beacon_agents::label(&session.agent)), took.map(duration::brief)]
            .into_iter()
            .flatten();
        // Of several requests, the one that this alert is for.
        let mut about = v1::Session::clone(&session);
        about.requests.retain(|request| alert.request.as_ref().is_none_or(|id| id.0 == request.id));
        let lines = [
            Some(agent.collect::<Vec<_>>().join(" · ")),
            session.location(),
            about.need(),
            session.check.map(|check| check.in_full()).filter(|_| has_answered && !is_passed),
            session.collision_mark().filter(|_| alert.kind != AlertKind::Start),
            session.title.clone(),
        ];
        let body = lines
            .into_iter()
            .flatten()
            .map(|line| text::fit(&line, 160))
            .collect::<Vec<_>>()
            .join("\n");
        let cut_off =
            session.cut_off.and_then(|it| it.together).filter(|_| alert.kind == AlertKind::Failed);
        let (title, body) = match cut_off {
            Some(number) => (
                format!("{again}{}{host} cut off", text::count(number, "agent")),
                "`beacon restore` reopens each in its conversation.".to_owned()
                    + &session.loss().map(|loss| format!(" {loss}.")).unwrap_or_default(),
            ),
            None => (title, body),
        };
        Message { id: alert.id.0.clone(), kind: alert.kind, stage, title, body, session }
    }

    /// What the alert command reads.
    pub fn json_line(&self) -> Vec<u8> {
        #[derive(Serialize)]
        struct Line<'a> {
            id: &'a str,
            kind: &'a str,
            stage: &'a str,
            title: &'a str,
            body: &'a str,
            session: json::Session<'a>,
        }
        let line = Line {
            id: &self.id,
            kind: self.kind.word(),
            stage: self.stage.word(),
            title: &self.title,
            body: &self.body,
            session: (&*self.session).into(),
        };
        let mut bytes = serde_json::to_vec(&line).expect("strings and numbers always serialise");
        bytes.push(b'\n');
        bytes
    }
}
