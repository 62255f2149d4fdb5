//! Gives an agent a prompt once it is at rest, and proves that it took it.

mod composer;
mod direct;
mod lines;
mod reply;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_agents::kit::dialog::squeezed;
use beacon_agents::seam;
use beacon_core::{Input, LostSource, Remark, Session, SessionId, Tracker};
use beacon_proto::Reason;
use beacon_proto::v1::Receipt;
use beacon_system::text;
use tokio::time::{Instant, timeout, timeout_at};

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result, invalid};
use crate::base::{lock, now};
use crate::convert::view;
use crate::places::{Caller, Refusal};
use composer::Typing;
use lines::{Lines, MAX_WAITING, Position};

const MAX_BYTES: usize = 2 << 20;
const START_CHARS: usize = 120;
/// Nothing tells when a draft is cleared, or a menu closed.
const STALL_POLL: Duration = Duration::from_secs(2);
const TURN_DEADLINE: Duration = Duration::from_secs(20);
/// How long a command may take to show that it has begun a turn, or another conversation.
const COMMAND_LAG: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Prompt {
    pub text: String,
    pub is_command_allowed: bool,
    /// Its sender stays until the agent has it.
    pub wants_reply: bool,
    /// It is for one conversation, and not for whichever the agent holds after a command.
    pub names_conversation: bool,
    /// It is a launch's, and so waits behind a dialog too.
    pub is_first: bool,
    /// How long its sender waits for the agent to start, or to be at rest.
    pub patience: Option<Duration>,
}

#[derive(Default)]
pub(super) struct Memory {
    lines: Lines,
    /// When each agent was last sent a command, by its first id.
    commands: Mutex<HashMap<SessionId, Instant>>,
}

/// A prompt on its way to one agent.
struct Delivery {
    prompt: Prompt,
    /// An agent sends it, and waits for the answer.
    is_supervised: bool,
    agent: &'static dyn seam::Prompts,
    first_id: SessionId,
    /// The conversation that it must reach.
    key: Option<String>,
    position: Position,
}

impl Prompt {
    /// The one check of a prompt's text, whichever way it comes and whichever host it goes to.
    pub fn check(&self, agent: &str, caller: &Caller) -> Result<()> {
        if self.is_command_allowed {
            caller.check_unrestricted("send a command")?;
        }
        if matches!(self.trimmed(), "" | "!") || self.text.len() > MAX_BYTES {
            return Err(invalid("a prompt needs some text, and at most 2 MiB of it"));
        }
        if let Some(control) = self.trimmed().chars().find(|c| *c != '\r' && text::steers(*c)) {
            let message = format!(
                "nothing was sent: the prompt has the control character U+{:04X}, which a terminal would not pass on",
                u32::from(control)
            );
            let hint = "take it out, or put the text in a file and name that";
            return Err(ApiError::new(Reason::ControlCharacter, message, hint));
        }
        let agent = beacon_agents::find(beacon_agents::PROMPTS, agent);
        if !self.is_command_allowed && agent.is_some_and(|agent| agent.is_command(&self.text)) {
            let message = "nothing was sent: the agent would run that text as a command";
            let hint = "add --command, or start with another word";
            return Err(ApiError::new(Reason::IsCommand, message, hint));
        }
        Ok(())
    }

    fn trimmed(&self) -> &str {
        self.text.trim_start_matches('\u{feff}').trim()
    }
}

impl Actions {
    pub async fn send(
        self: &Arc<Self>,
        id: &SessionId,
        prompt: Prompt,
        caller: &Caller,
    ) -> Result<Receipt> {
        let mut delivery = self.accept(id, prompt, caller).await?;
        let deadline = delivery.prompt.patience.map(|patience| Instant::now() + patience);
        loop {
            if delivery.position.is_cancelled() {
                let message = "nothing was sent: the prompt was dropped while it waited";
                return Err(ApiError::new(
                    Reason::Cancelled,
                    message,
                    "send it again if it is still wanted",
                ));
            }
            let session = self.latest(&delivery.first_id).await?;
            let mut refusal =
                if session.requests.is_empty() { Refusal::AtWork } else { Refusal::Dialog };
            if delivery.position.is_at_front() && (session.is_at_rest() || !session.is_live()) {
                // A sender that hangs up must not leave its text half sent.
                let actions = self.clone();
                let sending =
                    tokio::spawn(async move { (actions.submit(&delivery).await, delivery) });
                let sent;
                (sent, delivery) = sending.await?;
                match sent {
                    Ok(receipt) => return Ok(receipt),
                    Err(obstacle) => refusal = obstacle,
                }
            }
            match refusal {
                Refusal::AtWork if self.may_hand_over(&session, &delivery) => {}
                Refusal::AtWork => self.check_reach(&delivery.typing()).await?,
                Refusal::Dialog if delivery.prompt.is_first => {}
                other => return Err(other.into()),
            }
            if !delivery.prompt.wants_reply {
                return Ok(self.hold_prompt(delivery).await);
            }
            self.wait_for_sender(&mut delivery, deadline).await?;
        }
    }

    /// Drops the prompts that wait for an agent, and gives their number.
    pub async fn cancel_prompts(&self, id: &SessionId) -> Result<u32> {
        let session = self.latest(id).await?;
        Ok(self.memory.send.lines.cancel(&self.engine, session.first_id()).await)
    }

    async fn accept(&self, id: &SessionId, prompt: Prompt, caller: &Caller) -> Result<Delivery> {
        let own = id.clone();
        let named = move |tracker: &Tracker| tracker.get(&own).or(tracker.latest_of(&own)).cloned();
        let session = self.engine.read(named).await?.ok_or(Refusal::Unknown)?;
        prompt.check(session.agent.name(), caller)?;
        if prompt.wants_reply && session.details.blindness.contains(&LostSource::Log) {
            return Err(reply::unreadable(
                "nothing was sent, since its answer could not be read",
                &session,
            ));
        }
        let is_supervised = prompt.wants_reply && self.is_agent(caller).await;
        let agent = beacon_agents::find(beacon_agents::PROMPTS, session.agent.name())
            .filter(|_| !(session.is_live() && session.is_only_reported()))
            .ok_or(Refusal::Unsafe("Beacon cannot tell where this program takes its prompts"))?;
        let first_id = session.first_id().clone();
        let position = self
            .memory
            .send
            .lines
            .join(&self.engine, &first_id, agent.is_command(&prompt.text))
            .ok_or_else(|| {
                let message =
                    format!("nothing was sent: {MAX_WAITING} prompts wait for that agent already");
                ApiError::new(Reason::TooManyPrompts, message, "wait for its answers")
            })?;
        let mut commands = lock(&self.memory.send.commands);
        commands.retain(|_, sent_at| sent_at.elapsed() < COMMAND_LAG);
        // A command such as `/clear` may be about to replace the conversation.
        let follows_command = commands.contains_key(&first_id) || position.is_behind_command();
        let follows_agent = prompt.is_first || follows_command && !prompt.names_conversation;
        let key = session.key.filter(|_| !follows_agent);
        Ok(Delivery { prompt, is_supervised, agent, first_id, key, position })
    }

    /// Waits until it is the prompt's turn, or the agent needs the person.
    async fn wait_for_sender(
        &self,
        delivery: &mut Delivery,
        deadline: Option<Instant>,
    ) -> Result<()> {
        let first_id = delivery.first_id.clone();
        let needs_person = self.until_latest(&first_id, |session| !session.requests.is_empty());
        let cancelled = delivery.position.cancelled();
        let waiting = async {
            tokio::select! {
                () = cancelled => {}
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
            ApiError::new(Reason::NotSentInTime, message, "try again, or allow more time")
        })
    }

    /// Keeps a prompt whose sender has gone on, until it is sent or its loss is told.
    async fn hold_prompt(self: &Arc<Self>, mut delivery: Delivery) -> Receipt {
        delivery.position.hold().await;
        delivery.prompt.patience = None;
        let receipt = Receipt { queued: true, ..delivery.receipt() };
        let actions = self.clone();
        tokio::spawn(async move {
            if let Err(refusal) = actions.submit_when_possible(&mut delivery).await {
                tracing::warn!(session = %delivery.first_id, "a held prompt is lost: {refusal}");
                delivery.position.lose().await;
            }
        });
        receipt
    }

    async fn submit_when_possible(&self, delivery: &mut Delivery) -> Result<(), Refusal> {
        loop {
            let cancelled = delivery.position.cancelled();
            tokio::select! {
                biased;
                () = cancelled => return Ok(()),
                () = self.until_its_turn(delivery) => {}
            }
            match self.submit(delivery).await {
                Ok(_) => return Ok(()),
                Err(Refusal::AtWork) => {}
                Err(Refusal::Dialog | Refusal::Draft | Refusal::Unsafe(_)) => {
                    let stalled = self.latest(&delivery.first_id).await?.id;
                    self.engine.send(vec![Input::Remarked(stalled, Remark::QueueStalled)]).await;
                    let _ = timeout(STALL_POLL, delivery.position.cancelled()).await;
                }
                Err(refusal) => return Err(refusal),
            }
        }
    }

    /// Until the prompt is at the front of the line, and the agent is at rest or has gone.
    async fn until_its_turn(&self, delivery: &mut Delivery) {
        let first_id = delivery.first_id.clone();
        delivery.position.hold().await;
        delivery.position.reach_front().await;
        let mut session = self.latest(&first_id).await.ok().map(|session| session.id);
        // The number of held prompts moves with the pane from one session to the next.
        while let Some(id) = session.take() {
            let is_news = move |now: &Session| now.is_at_rest() || now.id != id;
            let now = self.until_latest(&first_id, is_news).await;
            delivery.position.hold().await;
            session = now.filter(|now| now.is_live() && !now.is_at_rest()).map(|now| now.id);
        }
        // A title may be all that tells which conversation a pane shows.
        self.panes.list_if_stale().await;
    }

    async fn submit(&self, delivery: &Delivery) -> Result<Receipt, Refusal> {
        let Delivery { prompt, agent, first_id, .. } = delivery;
        let command_at = lock(&self.memory.send.commands).get(first_id).copied();
        if let Some(sent_at) = command_at {
            let _ = timeout_at(
                sent_at + COMMAND_LAG,
                self.until_latest(first_id, |it| !it.is_at_rest()),
            )
            .await;
        }
        let before = self.latest(first_id).await?;
        if delivery.is_supervised {
            self.supervise(&before.id).await;
        }
        let receipt = delivery.receipt();
        if let Some(given) = self.hand_over(delivery).await? {
            tokio::select! {
                begun = self.until_turn_begins(&before, receipt.clone()) => return begun,
                () = given.refused() => {}
            }
        }
        let typed = self.type_prompt(&delivery.typing()).await;
        if agent.is_command(&prompt.text) {
            lock(&self.memory.send.commands).insert(first_id.clone(), Instant::now());
            return typed.map(|()| receipt);
        }
        typed?;
        self.engine.send(vec![Input::Remarked(before.id.clone(), Remark::PromptTyped)]).await;
        self.sightings.sessions_changed();
        self.until_turn_begins(&before, receipt).await
    }

    /// Gives the receipt the turn that its prompt has begun.
    async fn until_turn_begins(
        &self,
        before: &Session,
        receipt: Receipt,
    ) -> Result<Receipt, Refusal> {
        let (last, sent_at) = (before.turn.clone(), reply::sent_at(&receipt));
        let is_new = move |turn: &beacon_core::Turn| {
            last.as_ref() != Some(turn) && turn.end().is_none_or(|end| end.at >= sent_at)
        };
        let has_begun = move |session: &Session| session.turn.as_ref().is_some_and(&is_new);
        let session =
            timeout(TURN_DEADLINE, self.until_latest(before.first_id(), has_begun.clone())).await;
        let session = session.ok().flatten().filter(has_begun);
        let turn = session.and_then(|session| session.turn);
        let turn =
            turn.ok_or(Refusal::Unconfirmed("the agent took the text, and began no turn"))?;
        Ok(Receipt { turn: Some(turn.id.0), ..receipt })
    }

    /// The session that an agent's pane has now.
    pub async fn latest(&self, id: &SessionId) -> Result<Session, Refusal> {
        let id = id.clone();
        self.engine
            .read(move |tracker| tracker.latest_of(&id).cloned())
            .await?
            .ok_or(Refusal::Unknown)
    }

    /// The agent's latest session, once that is as wanted or has ended. `None` if it has been removed.
    pub(super) async fn until_latest(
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
            names_conversation: self.prompt.names_conversation,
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
