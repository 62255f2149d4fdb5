//! Gives an agent a prompt once it is at rest, and proves that it took it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_agents::kit::dialog::squeezed;
use beacon_agents::seam::{self, Reach};
use beacon_core::{Input, Remark, Session, SessionId, State, Tracker, TurnId};
use beacon_proto::v1::Receipt;
use beacon_system::text;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tonic::{Code, Status};

use super::lines::{Lines, MAX_WAITING, Place};
use super::messages::Messages;
use super::replies::{self, Reply};
use crate::api_error::{invalid, status};
use crate::convert::view;
use crate::engine::Handle;
use crate::places::{Places, Refusal, Typing};
use crate::{lock, now};

const MAX_BYTES: usize = 2 << 20;
const START_CHARS: usize = 120;
/// Nothing tells when a log is written after its turn has ended.
const LOG_POLL: Duration = Duration::from_millis(250);
/// Nothing tells when a draft is cleared, or a menu closed.
const STALL_POLL: Duration = Duration::from_secs(2);
const TURN_DEADLINE: Duration = Duration::from_secs(20);
/// How long a command may take to show that it has begun a turn, or another conversation.
const COMMAND_LAG: Duration = Duration::from_secs(3);
const REPLY_WAIT: Duration = Duration::from_secs(5);
/// Longer than a caller waits between two calls.
const SUPERVISION: Duration = Duration::from_secs(7);

#[derive(Default)]
pub struct Prompt {
    pub text: String,
    pub is_command_allowed: bool,
    /// Its sender stays until the agent has it.
    pub wants_reply: bool,
    /// An agent sends it.
    pub is_supervised: bool,
    /// It is for one conversation, and not for whichever the agent holds after a command.
    pub names_conversation: bool,
    /// It is a launch's, and so waits behind a dialog too.
    pub is_first: bool,
    /// How long its sender waits for the agent to start, or to be at rest.
    pub patience: Option<Duration>,
}

pub struct Prompts {
    pub(super) engine: Handle,
    pub(super) places: Arc<Places>,
    pub(super) messages: Messages,
    lines: Lines,
    /// When each agent was last sent a command, by its first id.
    commands: Mutex<HashMap<SessionId, Instant>>,
}

/// A prompt on its way to one agent.
struct Delivery {
    prompt: Prompt,
    agent: &'static dyn seam::Prompts,
    first_id: SessionId,
    /// The conversation that it must reach.
    key: Option<String>,
    place: Place,
}

impl Prompt {
    /// The one check of a prompt's text, whichever way it comes and whichever host it goes to.
    pub fn check(&self, agent: &str) -> Result<(), Status> {
        if matches!(self.trimmed(), "" | "!") || self.text.len() > MAX_BYTES {
            return Err(invalid("a prompt needs some text, and at most 2 MiB of it"));
        }
        if let Some(control) = self.trimmed().chars().find(|c| *c != '\r' && text::steers(*c)) {
            let message = format!(
                "nothing was sent: the prompt has the control character U+{:04X}, which a terminal would not pass on",
                u32::from(control)
            );
            let hint = "take it out, or put the text in a file and name that";
            return Err(status(Code::InvalidArgument, "CONTROL_CHARACTER", message, hint));
        }
        let agent = beacon_agents::find(beacon_agents::PROMPTS, agent);
        if !self.is_command_allowed && agent.is_some_and(|agent| agent.is_command(&self.text)) {
            let message = "nothing was sent: the agent would run that text as a command";
            let hint = "add --command, or start with another word";
            return Err(status(Code::InvalidArgument, "IS_COMMAND", message, hint));
        }
        Ok(())
    }

    fn trimmed(&self) -> &str {
        self.text.trim_start_matches('\u{feff}').trim()
    }
}

impl Prompts {
    pub fn new(engine: Handle, places: Arc<Places>, messages: Messages) -> Prompts {
        let lines = Lines::new(engine.clone());
        Prompts { engine, places, messages, lines, commands: Mutex::default() }
    }

    pub async fn send(self: &Arc<Self>, id: &SessionId, prompt: Prompt) -> Result<Receipt, Status> {
        let mut delivery = self.accept(id, prompt).await?;
        let deadline = delivery.prompt.patience.map(|patience| Instant::now() + patience);
        loop {
            let session = self.latest(&delivery.first_id).await?;
            let mut refusal =
                if session.requests.is_empty() { Refusal::AtWork } else { Refusal::Dialog };
            if delivery.place.is_at_front() && (session.is_at_rest() || !session.is_live()) {
                // A sender that hangs up must not leave its text half sent.
                let prompts = self.clone();
                let sending =
                    tokio::spawn(async move { (prompts.submit(&delivery).await, delivery) });
                let sent;
                (sent, delivery) =
                    sending.await.map_err(|error| Status::internal(error.to_string()))?;
                match sent {
                    Ok(receipt) => return Ok(receipt),
                    Err(obstacle) => refusal = obstacle,
                }
            }
            match refusal {
                Refusal::AtWork => self.places.check_reach(&delivery.typing()).await?,
                Refusal::Dialog if delivery.prompt.is_first => {}
                other => return Err(other.into()),
            }
            if !delivery.prompt.wants_reply {
                return Ok(self.hold(delivery).await);
            }
            self.wait_for_sender(&mut delivery, deadline).await?;
        }
    }

    async fn accept(&self, id: &SessionId, prompt: Prompt) -> Result<Delivery, Status> {
        let own = id.clone();
        let named = move |tracker: &Tracker| tracker.get(&own).or(tracker.latest_of(&own)).cloned();
        let session = self.engine.read(named).await?.ok_or(Refusal::Unknown)?;
        prompt.check(session.agent.name())?;
        let agent = beacon_agents::find(beacon_agents::PROMPTS, session.agent.name())
            .ok_or(Refusal::Unsafe("Beacon cannot tell where this program takes its prompts"))?;
        let first_id = session.first_id().clone();
        let place =
            self.lines.join(&first_id, agent.is_command(&prompt.text)).ok_or_else(|| {
                let message =
                    format!("nothing was sent: {MAX_WAITING} prompts wait for that agent already");
                status(Code::ResourceExhausted, "TOO_MANY_PROMPTS", message, "wait for its answers")
            })?;
        let mut commands = lock(&self.commands);
        commands.retain(|_, sent_at| sent_at.elapsed() < COMMAND_LAG);
        // A command such as `/clear` may be about to replace the conversation.
        let follows_command = commands.contains_key(&first_id) || place.is_behind_command();
        let follows_agent = prompt.is_first || follows_command && !prompt.names_conversation;
        let key = session.key.filter(|_| !follows_agent);
        Ok(Delivery { prompt, agent, first_id, key, place })
    }

    /// Waits until it is the prompt's turn, or the agent needs the person.
    async fn wait_for_sender(
        &self,
        delivery: &mut Delivery,
        deadline: Option<Instant>,
    ) -> Result<(), Status> {
        let first_id = delivery.first_id.clone();
        let needs_person = self.until(&first_id, |session| !session.requests.is_empty());
        let waiting = async {
            tokio::select! {
                _ = needs_person => {}
                () = self.until_its_turn(delivery) => {}
            }
        };
        let Some(deadline) = deadline else {
            waiting.await;
            return Ok(());
        };
        timeout_at(deadline, waiting).await.map_err(|_| {
            let message = "nothing was sent: the agent is still at work";
            status(
                Code::DeadlineExceeded,
                "NOT_SENT_IN_TIME",
                message,
                "try again, or allow more time",
            )
        })
    }

    /// Keeps a prompt whose sender has gone on, until it is sent or its loss is told.
    async fn hold(self: &Arc<Self>, mut delivery: Delivery) -> Receipt {
        delivery.place.hold().await;
        delivery.prompt.patience = None;
        let receipt = Receipt { queued: true, ..delivery.receipt() };
        let prompts = self.clone();
        tokio::spawn(async move {
            if let Err(refusal) = prompts.submit_when_possible(&mut delivery).await {
                tracing::warn!(session = %delivery.first_id, "a held prompt is lost: {refusal}");
                delivery.place.lose().await;
            }
        });
        receipt
    }

    async fn submit_when_possible(&self, delivery: &mut Delivery) -> Result<(), Refusal> {
        loop {
            self.until_its_turn(delivery).await;
            match self.submit(delivery).await {
                Ok(_) => return Ok(()),
                Err(Refusal::AtWork) => {}
                Err(Refusal::Dialog | Refusal::Draft | Refusal::Unsafe(_)) => {
                    let stalled = self.latest(&delivery.first_id).await?.id;
                    self.engine.send(vec![Input::Remarked(stalled, Remark::QueueStalled)]).await;
                    sleep(STALL_POLL).await;
                }
                Err(refusal) => return Err(refusal),
            }
        }
    }

    /// Until the prompt is at the front of the line, and the agent is at rest or has gone.
    async fn until_its_turn(&self, delivery: &mut Delivery) {
        let first_id = delivery.first_id.clone();
        delivery.place.hold().await;
        delivery.place.reach_front().await;
        let mut session = self.latest(&first_id).await.ok().map(|session| session.id);
        // The number of held prompts moves with the pane from one session to the next.
        while let Some(id) = session.take() {
            let is_news = move |now: &Session| now.is_at_rest() || now.id != id;
            let now = self.until(&first_id, is_news).await;
            delivery.place.hold().await;
            session = now.filter(|now| now.is_live() && !now.is_at_rest()).map(|now| now.id);
        }
        // A title may be all that tells which conversation a pane shows.
        self.places.list_if_stale().await;
    }

    async fn submit(&self, delivery: &Delivery) -> Result<Receipt, Refusal> {
        let Delivery { prompt, agent, first_id, .. } = delivery;
        let command_at = lock(&self.commands).get(first_id).copied();
        if let Some(sent_at) = command_at {
            let _ = timeout_at(sent_at + COMMAND_LAG, self.until(first_id, |it| !it.is_at_rest()))
                .await;
        }
        let before = self.latest(first_id).await?;
        if prompt.is_supervised && prompt.wants_reply {
            self.supervise(&before.id).await;
        }
        let receipt = delivery.receipt();
        let typed = self.places.submit(&delivery.typing()).await;
        if agent.is_command(&prompt.text) {
            lock(&self.commands).insert(first_id.clone(), Instant::now());
            return typed.map(|()| receipt);
        }
        typed?;
        let sent_at = replies::sent_at(&receipt);
        let is_new = move |turn: &beacon_core::Turn| {
            before.turn.as_ref() != Some(turn) && turn.end().is_none_or(|end| end.at >= sent_at)
        };
        let has_begun = move |session: &Session| session.turn.as_ref().is_some_and(&is_new);
        let session = timeout(TURN_DEADLINE, self.until(first_id, has_begun.clone())).await;
        let session = session.ok().flatten().filter(has_begun);
        let turn = session.and_then(|session| session.turn);
        let turn =
            turn.ok_or(Refusal::Unconfirmed("the agent took the text, and began no turn"))?;
        Ok(Receipt { turn: Some(turn.id.0), ..receipt })
    }

    /// Waits a few seconds for what became of a prompt.
    pub async fn reply(
        &self,
        receipt: &Receipt,
        is_supervised: bool,
    ) -> Result<(Session, Option<Reply>), Status> {
        let id = SessionId(receipt.session.clone());
        let deadline = Instant::now() + REPLY_WAIT;
        loop {
            let (first_id, turn) = (id.clone(), receipt.turn.clone().map(TurnId));
            let look = move |tracker: &Tracker| {
                let session = tracker.latest_of(&first_id)?;
                Some((
                    session.clone(),
                    turn.and_then(|it| tracker.recent_turn(&session.id, &it).cloned()),
                ))
            };
            let (session, own_turn) = self.engine.read(look).await?.ok_or(Refusal::Unknown)?;
            if is_supervised && session.open_turn().is_some() {
                self.supervise(&session.id).await;
            }
            let is_its_turn_open = own_turn.as_ref().is_some_and(|turn| turn.is_open());
            let is_quiet = is_its_turn_open && session.state() == State::Working;
            if !is_quiet {
                let messages =
                    self.messages.of(&session, Reach::Since(replies::sent_at(receipt))).await?;
                let reply = replies::judge(receipt, &session, own_turn.as_ref(), &messages, now());
                if reply.is_some() {
                    return Ok((session, reply));
                }
            }
            let wake = if is_quiet { deadline } else { deadline.min(Instant::now() + LOG_POLL) };
            let last = session.clone();
            let first_id = id.clone();
            let changed =
                move |it: &Tracker| (it.latest_of(&first_id) != Some(&last)).then_some(());
            let _ = timeout_at(wake, self.engine.until(changed)).await;
            if Instant::now() >= deadline {
                return Ok((session, None));
            }
        }
    }

    pub async fn supervise(&self, id: &SessionId) {
        let remark = Remark::SupervisedUntil(now() + SUPERVISION);
        self.engine.send(vec![Input::Remarked(id.clone(), remark)]).await;
    }

    pub async fn latest(&self, id: &SessionId) -> Result<Session, Refusal> {
        let id = id.clone();
        self.engine
            .read(move |tracker| tracker.latest_of(&id).cloned())
            .await?
            .ok_or(Refusal::Unknown)
    }

    /// The agent's latest session, once that is as wanted or has ended. `None` if it has been removed.
    async fn until(
        &self,
        first_id: &SessionId,
        is_wanted: impl Fn(&Session) -> bool + Send + 'static,
    ) -> Option<Session> {
        let id = first_id.clone();
        let look = move |tracker: &Tracker| match tracker.latest_of(&id) {
            Some(session) if session.is_live() && !is_wanted(session) => None,
            over => Some(over.cloned()),
        };
        self.engine.until(look).await.ok()?
    }
}

impl Delivery {
    fn typing(&self) -> Typing<'_> {
        Typing {
            agent: self.agent,
            first_id: &self.first_id,
            key: self.key.as_deref(),
            text: self.prompt.trimmed(),
            patience: self.prompt.patience.unwrap_or(Duration::MAX),
        }
    }

    fn receipt(&self) -> Receipt {
        Receipt {
            session: self.first_id.0.clone(),
            send_time: view::stamp(now()),
            start: squeezed(self.prompt.trimmed()).chars().take(START_CHARS).collect(),
            queued: false,
            turn: None,
        }
    }
}
