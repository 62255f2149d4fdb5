//! `beacon wait`

use beacon_proto::follow::{FollowEvent, Follower, Starter};
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{
    Caller, GetSessionRequest, ListTurnsRequest, Outcome, Session, State, Target,
};
use beacon_proto::{client, json};
use beacon_system::text;
use serde_json::json;

use crate::args::WaitArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

const TIMED_OUT: u8 = 124;

struct Wait {
    session: Session,
    /// The turn that `--next` passes over.
    passed: Option<String>,
    /// The turn that has been seen open. Its outcome counts even if another has begun since.
    awaited: Option<String>,
    result: Option<State>,
}

pub async fn run(context: &Context, args: &WaitArgs) -> Result {
    let mut waits = Vec::new();
    for target in &args.targets {
        let session = get(context, target, client::caller()).await?;
        if session.nested {
            return Err(Error::new(
                format!("another agent runs {}, so it is not followed", session.id),
                "wait for that agent",
            ));
        }
        let turn = session.turn.as_ref();
        let passed = turn.filter(|_| args.next);
        let awaited = turn.filter(|turn| !args.next && turn.end_time.is_none());
        waits.push(Wait {
            passed: passed.map(|turn| turn.id.clone()),
            awaited: awaited.map(|turn| turn.id.clone()),
            result: None,
            session,
        });
    }
    for wait in &mut waits {
        wait.judge(context, args).await;
    }
    let following = follow(context, args, &mut waits);
    let finished = match args.timeout {
        Some(limit) => tokio::time::timeout(limit, following).await.ok(),
        None => Some(following.await),
    };
    let timed_out = finished.transpose()?.is_none();

    let done = waits.iter().filter_map(|wait| Some((&wait.session, wait.result?)));
    let done: Vec<_> = done.take(if args.any { 1 } else { usize::MAX }).collect();
    let pending = waits.iter().filter(|wait| wait.result.is_none()).map(|wait| &wait.session);
    if context.json {
        let result = |&(session, result): &(&Session, State)| {
            let session = json::Session::from(session);
            json!({"result": result.word(), "session": session})
        };
        let results: Vec<_> = done.iter().map(result).collect();
        let pending: Vec<_> = pending.map(json::Session::from).collect();
        output::json(&json!({"timed_out": timed_out, "results": results, "pending": pending}));
    } else {
        for (session, result) in &done {
            output::say(format!(
                "{}  {}  {}",
                session.id,
                result.word(),
                text::line(&session.project)
            ));
        }
        for session in pending.filter(|_| timed_out) {
            let state = session.state().word();
            output::complain(&format!("timed out: {} is still {state}", session.id));
        }
    }
    let status = |result| match result {
        _ if Some(result) == args.until => None,
        State::Attention => Some(10),
        State::Failed => Some(11),
        State::Interrupted => Some(12),
        State::Ended => Some(13),
        _ => None,
    };
    if timed_out {
        return Err(Error::silent(TIMED_OUT));
    }
    match done.iter().find_map(|(_, result)| status(*result)) {
        Some(status) => Err(Error::silent(status)),
        None => Ok(()),
    }
}

async fn follow(context: &Context, args: &WaitArgs, waits: &mut [Wait]) -> Result {
    let is_over = |waits: &[Wait]| {
        let needed = if args.any { 1 } else { waits.len() };
        waits.iter().filter(|wait| wait.result.is_some()).count() >= needed
    };
    if is_over(waits) {
        return Ok(());
    }
    let mut follower = Follower::new(context.paths.clone(), Starter::Follower);
    follower.connect().await?;
    while !is_over(waits) {
        let FollowEvent::Response(response) = follower.next().await else { continue };
        let Some(update) = response.update else { continue };
        for wait in waits.iter_mut().filter(|wait| wait.result.is_none()) {
            let ours = |session: &&Session| session.id == wait.session.id;
            let listed = match &update {
                Update::Snapshot(snapshot) => snapshot.sessions.iter().find(ours),
                Update::Session(session) if ours(&&**session) => Some(&**session),
                Update::Removed(id) if *id == wait.session.id => None,
                _ => continue,
            };
            match listed {
                Some(session) => wait.session = session.clone(),
                None => wait.look_up(context).await,
            }
            wait.judge(context, args).await;
        }
    }
    Ok(())
}

impl Wait {
    /// Finds out what became of a session that has left the inbox.
    async fn look_up(&mut self, context: &Context) {
        let mut found = get(context, &self.session.id, Caller::default()).await;
        // A pane with no known conversation stands for the one that takes it over.
        if found.is_err()
            && self.session.session_id.is_none()
            && let Some(pane) = &self.session.pane
        {
            let name = match &self.session.host {
                Some(host) => format!("{}@{host}", pane.id),
                None => pane.id.clone(),
            };
            let caller = Caller { tmux_socket: Some(pane.socket.clone()), ..Caller::default() };
            found = get(context, &name, caller).await;
        }
        match found {
            Ok(session) => self.session = session,
            Err(error) if error.reason() == Some("TARGET_NOT_FOUND") => {
                self.session.set_state(State::Ended)
            }
            // The next snapshot brings this up again.
            Err(_) => {}
        }
    }

    async fn judge(&mut self, context: &Context, args: &WaitArgs) {
        let session = &self.session;
        let state = self.session.state();
        let turn = session.turn.as_ref().filter(|turn| Some(&turn.id) != self.passed.as_ref());
        if let Some(open) = turn.filter(|turn| turn.end_time.is_none()) {
            self.awaited.get_or_insert(open.id.clone());
        }
        let outcome = match (turn, &self.awaited) {
            (Some(turn), Some(awaited)) if turn.id != *awaited => {
                outcome_of(context, &session.id, awaited).await
            }
            // What a resumed conversation once came to is no outcome of today's.
            (Some(_), None) if state == State::Idle => Outcome::Unspecified,
            _ => turn.map(|turn| turn.outcome()).unwrap_or_default(),
        };
        let outcome = match outcome {
            _ if state == State::Unreachable => None,
            Outcome::Ready => Some(State::Ready),
            Outcome::Failed => Some(State::Failed),
            Outcome::Interrupted => Some(State::Interrupted),
            Outcome::Ended => Some(State::Ended),
            Outcome::Unspecified => None,
        };
        let present = Some(state).filter(|_| turn.is_some() || !args.next);
        let reached = match args.until {
            Some(wanted) => {
                [present, outcome.filter(|_| self.awaited.is_some() || state == State::Ended)]
                    .contains(&Some(wanted))
                    .then_some(wanted)
            }
            None => present.filter(|state| *state == State::Attention).or(outcome),
        };
        self.result = reached.or((state == State::Ended).then_some(state));
    }
}

async fn get(context: &Context, name: &str, caller: Caller) -> Result<Session> {
    let request =
        GetSessionRequest { target: Some(Target { name: name.to_owned() }), caller: Some(caller) };
    Ok(context
        .call(async |daemon| daemon.get_session(request).await)
        .await?
        .session
        .unwrap_or_default())
}

async fn outcome_of(context: &Context, session: &str, turn: &str) -> Outcome {
    let request = ListTurnsRequest {
        session: Some(session.to_owned()),
        page_size: 1000,
        ..Default::default()
    };
    let page =
        context.call(async |daemon| daemon.list_turns(request).await).await.unwrap_or_default();
    page.turns
        .into_iter()
        .filter_map(|record| record.turn)
        .find(|past| past.id == turn)
        .map(|past| past.outcome())
        .unwrap_or_default()
}
