//! `beacon wait`

use std::convert::Infallible;
use std::time::Duration;

use beacon_client::follow::{FollowEvent, Follower, Starter};
use beacon_client::words::SessionWords;
use beacon_client::work::CheckWords;
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{
    Caller, GetSessionRequest, ListTurnsRequest, Outcome, Session, State, SuperviseRequest, Target,
    Turn,
};
use beacon_proto::{Reason, client, json};
use beacon_system::{duration, text};
use serde_json::json;

use super::check;
use super::read::last_answer;
use crate::args::WaitArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::{output, project_agents};

pub const NEEDS_ATTENTION: u8 = 10;
pub const TIMED_OUT: u8 = 124;
/// Sooner than the daemon forgets that an agent waits.
const SUPERVISION_RENEWAL: Duration = Duration::from_secs(2);
/// An outcome that is there already counts, however short the timeout.
const FIRST_LOOK: Duration = Duration::from_secs(2);
const NOTHING_TO_CHECK: [Reason; 3] =
    [Reason::NoCheck, Reason::NoRepository, Reason::TargetNotFound];

pub struct Waited {
    done: Vec<Done>,
    pending: Vec<Session>,
    timed_out: bool,
}

struct Done {
    session: Session,
    result: State,
    /// The turn that has that result.
    turn: Option<String>,
}

struct Wait {
    session: Session,
    /// The turn that `--next` passes over.
    passed: Option<String>,
    /// The turn that has been seen open. Its outcome counts even if another has begun since.
    awaited: Option<String>,
    result: Option<State>,
}

pub async fn run(context: &Context, args: &WaitArgs) -> Result {
    let waited = wait(context, args, client::caller()).await?;
    if context.json {
        output::json(&waited.to_json(context).await?);
    } else {
        for Done { session, result, .. } in &waited.done {
            output::say(format!(
                "{}  {}  {}",
                session.id,
                result.word(),
                text::line(session.label.as_str())
            ));
            if let Some(check) = session.check.filter(|_| args.checked) {
                output::complain(&format!("{}: {}", session.id, check.brief()));
            }
            if let Some(loss) = session.loss() {
                output::complain(&format!("{}: {loss}", session.id));
            }
        }
        for session in waited.pending.iter().filter(|_| waited.timed_out) {
            let state = session.state().word();
            let held = session.held_up().map(|it| format!(", with {it}")).unwrap_or_default();
            output::complain(&format!("timed out: {} is still {state}{held}", session.id));
        }
    }
    let mut results = waited.done.iter().map(|done| done.result);
    let status =
        results.find_map(|result| exit_status(result).filter(|_| Some(result) != args.until));
    let status = if waited.timed_out { Some(TIMED_OUT) } else { status };
    status.map_or(Ok(()), |status| Err(Error::silent(status)))
}

/// `None` for success.
pub fn exit_status(result: State) -> Option<u8> {
    match result {
        State::Attention => Some(NEEDS_ATTENTION),
        State::Failed => Some(11),
        State::Interrupted => Some(12),
        State::Ended => Some(13),
        _ => None,
    }
}

pub async fn wait(context: &Context, args: &WaitArgs, caller: Caller) -> Result<Waited> {
    let mut waits = Vec::new();
    let targets = match &args.project {
        Some(project) => project_agents::ids(context, project, &caller).await?,
        None => args.targets.clone(),
    };
    for target in &targets {
        let session = get(context, target, caller.clone()).await?;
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
    let limit = args.timeout.unwrap_or(Duration::MAX);
    let timer = tokio::time::sleep(limit);
    let first_look = async {
        for wait in &mut waits {
            wait.judge(context, args).await;
        }
    };
    let _ = tokio::time::timeout(limit.max(duration::patience(FIRST_LOOK)), first_look).await;
    let pending = waits.iter().filter(|wait| wait.result.is_none());
    let supervising =
        supervise(context, pending.map(|wait| wait.session.id.clone()).collect(), caller);
    let timed_out = tokio::select! {
        biased;
        followed = follow(context, args, &mut waits) => followed.map(|()| false)?,
        () = timer => true,
        never = supervising => match never {},
    };
    let done = waits.iter().filter_map(Wait::done);
    let done = done.take(if args.any { 1 } else { usize::MAX }).collect();
    let pending = waits.into_iter().filter(|wait| wait.result.is_none()).map(|wait| wait.session);
    Ok(Waited { done, pending: pending.collect(), timed_out })
}

impl Waited {
    /// The sessions whose answers it gives.
    pub fn answered(&self) -> impl Iterator<Item = &Session> {
        self.done.iter().filter(|done| done.result == State::Ready).map(|done| &done.session)
    }

    pub async fn to_json(&self, context: &Context) -> Result<serde_json::Value> {
        let mut results = Vec::new();
        for done in &self.done {
            let answer = done.answer(context).await?;
            let session = json::Session::from(&done.session);
            results
                .push(json!({"result": done.result.word(), "answer": answer, "check": done.session.check.map(json::Check::from), "session": session}));
        }
        let pending = Vec::from_iter(self.pending.iter().map(json::Session::from));
        Ok(json!({"timed_out": self.timed_out, "results": results, "pending": pending}))
    }
}

impl Done {
    /// `None` once another turn has begun, whose answer this result says nothing of.
    async fn answer(&self, context: &Context) -> Result<Option<String>> {
        if self.result != State::Ready
            && !(self.result == State::Failed && self.session.has_failed_check())
        {
            return Ok(None);
        }
        let read = last_answer(context, &self.session.id, Caller::default()).await?;
        let turn = read.session.and_then(|session| session.turn).map(|turn| turn.id);
        Ok(read.answer.filter(|_| turn == self.turn))
    }
}

/// If the caller is an agent, the answers that it waits for are not announced.
async fn supervise(context: &Context, ids: Vec<String>, caller: Caller) -> Infallible {
    loop {
        for name in ids.iter().filter(|_| caller.agent || caller.tmux_pane.is_some()) {
            let request = SuperviseRequest {
                target: Some(Target { name: name.clone() }),
                caller: Some(caller.clone()),
            };
            if let Ok(mut daemon) = client::connect(&context.paths).await {
                let _ = daemon.supervise(request).await;
            }
        }
        tokio::time::sleep(SUPERVISION_RENEWAL).await;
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
    fn done(&self) -> Option<Done> {
        let turn = self.awaited.clone().or(self.session.turn.as_ref().map(|turn| turn.id.clone()));
        Some(Done { session: self.session.clone(), result: self.result?, turn })
    }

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
            Err(error) if error.reason() == Some(Reason::TargetNotFound) => {
                self.session.set_state(State::Ended)
            }
            // The next snapshot brings this up again.
            Err(_) => {}
        }
    }

    async fn judge(&mut self, context: &Context, args: &WaitArgs) {
        self.find_result(context, args).await;
        if args.checked && self.result != Some(State::Attention) {
            self.judge_check(context, args).await;
        }
        self.result.take_if(|result| args.through_requests && *result == State::Attention);
        // An agent that has had no turn would hold up a wait for its whole project.
        let is_idle = self.session.state() == State::Idle && self.session.queued() == 0;
        if args.project.is_some() && !args.next && args.until.is_none() && is_idle {
            self.result.get_or_insert(State::Idle);
        }
    }

    async fn judge_check(&mut self, context: &Context, args: &WaitArgs) {
        if self.session.checking {
            // The outcome that counts is that of the last retry.
            (self.awaited, self.result) = (None, None);
        } else if self.result.take_if(|result| *result == State::Ready).is_some() {
            // It has no result meanwhile, since the time may run out.
            let has_passed = self.passes_check(context, args).await;
            self.result = Some(if has_passed { State::Ready } else { State::Failed });
        }
    }

    /// Work in a folder that has no check passes.
    async fn passes_check(&mut self, context: &Context, args: &WaitArgs) -> bool {
        let has_result = self.session.check.is_some();
        if !has_result && args.accepts_unchecked {
            return true;
        }
        match check::current(context, &self.session.id).await {
            Ok(check) => self.session.check.insert(check).passed,
            Err(error) if error.reason().is_some_and(|it| NOTHING_TO_CHECK.contains(&it)) => {
                !has_result
            }
            Err(error) => {
                output::complain(&format!("{}: {}", self.session.id, text::line(&error.message)));
                false
            }
        }
    }

    async fn find_result(&mut self, context: &Context, args: &WaitArgs) {
        let session = &self.session;
        let state = self.session.state();
        let turn = session.turn.as_ref().filter(|turn| Some(&turn.id) != self.passed.as_ref());
        if session.queued() > 0 && !matches!(state, State::Ended | State::Unreachable) {
            // The outcome that counts is that of the last prompt in line.
            self.awaited = None;
            let is_wanted = args.until.unwrap_or(State::Attention) == state;
            let is_open = matches!(state, State::Attention | State::Working);
            self.result = (is_wanted && is_open).then_some(state);
            return;
        }
        if session.has_lost_last_prompt() && !args.next && state != State::Ended {
            self.result = Some(State::Failed);
            return;
        }
        if let Some(open) = turn.filter(|turn| turn.end_time.is_none()) {
            self.awaited.get_or_insert(open.id.clone());
        }
        let awaited = match (turn, &self.awaited) {
            (turn, Some(awaited)) if turn.is_none_or(|turn| turn.id != *awaited) => {
                // Housekeeping leaves no record, and gives the last turn its place back.
                let is_over = session.turn.as_ref().is_none_or(|turn| turn.end_time.is_some());
                let housekeeping = Turn { outcome: Outcome::Ready.into(), ..Turn::default() };
                past_turn(context, &session.id, awaited).await.or(is_over.then_some(housekeeping))
            }
            // What a resumed conversation once came to is no outcome of today's.
            (Some(_), None) if state == State::Idle => None,
            _ => turn.cloned(),
        };
        let is_passed = turn.is_none() && args.next;
        let has_ended = (state == State::Ended).then_some(state);
        let result =
            session.result(awaited.as_ref()).filter(|it| !is_passed || *it != State::Attention);
        self.result = match args.until {
            Some(wanted) => {
                let outcome = awaited
                    .and_then(|turn| turn.result())
                    .filter(|_| self.awaited.is_some() || has_ended.is_some());
                let is_reached = !is_passed && state == wanted || outcome == Some(wanted);
                is_reached.then_some(wanted).or(has_ended)
            }
            None => result,
        };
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

async fn past_turn(context: &Context, session: &str, turn: &str) -> Option<Turn> {
    let request = ListTurnsRequest {
        session: Some(session.to_owned()),
        page_size: 1000,
        ..Default::default()
    };
    let page = context.call(async |daemon| daemon.list_turns(request).await).await.ok()?;
    page.turns.into_iter().filter_map(|record| record.turn).find(|past| past.id == turn)
}
