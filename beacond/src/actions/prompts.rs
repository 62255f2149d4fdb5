//! Gives an agent a prompt, proves that it took it, and finds the answer to that very prompt.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_agents::kit::dialog::squeezed;
use beacon_agents::seam::{self, Reach};
use beacon_core::{Input, Remark, Session, SessionId, State, Tracker};
use beacon_proto::v1::Receipt;
use beacon_system::text;
use tokio::time::{Instant, sleep, timeout};
use tonic::{Code, Status};

use super::messages::Messages;
use super::replies::{self, Reply};
use crate::api_error::{invalid, status};
use crate::convert::view;
use crate::engine::Handle;
use crate::places::{Places, Refusal};
use crate::{lock, now};

const MAX_BYTES: usize = 2 << 20;
const START_CHARS: usize = 120;
/// Some agents exit on these.
const COMMAND_WORDS: [&str; 6] = ["exit", "quit", ":q", ":q!", ":wq", ":wq!"];
const POLL: Duration = Duration::from_millis(10);
/// The agent's files are read when its session changes, and otherwise this often.
const LOG_POLL: Duration = Duration::from_millis(250);
const TURN_DEADLINE: Duration = Duration::from_secs(20);
const REPLY_WAIT: Duration = Duration::from_secs(5);
/// Longer than a caller waits between two calls.
const SUPERVISION: Duration = Duration::from_secs(7);

#[derive(Default)]
pub struct Prompt {
    pub text: String,
    pub is_command_allowed: bool,
    pub wants_reply: bool,
    /// An agent sends it.
    pub is_supervised: bool,
    /// How long it may wait behind other senders, or for the agent to start.
    pub patience: Option<Duration>,
}

/// The last prompt that went to one agent, and whether its sender waits for the answer.
type Line = Arc<tokio::sync::Mutex<Option<(Receipt, bool)>>>;

pub struct Prompts {
    engine: Handle,
    places: Arc<Places>,
    pub messages: Messages,
    /// By each live agent's first id. The lock makes senders queue up.
    lines: Mutex<HashMap<SessionId, Line>>,
}

impl Prompt {
    pub fn check(&self) -> Result<(), Status> {
        if matches!(self.trimmed(), "" | "!") || self.text.len() > MAX_BYTES {
            return Err(invalid("a prompt needs some text, and at most 2 MiB of it"));
        }
        if self.is_command() && !self.is_command_allowed {
            let message = "nothing was sent: the agent would run that text as a command";
            return Err(status(
                Code::InvalidArgument,
                "IS_COMMAND",
                message,
                "add --command, or start with another word",
            ));
        }
        Ok(())
    }

    fn trimmed(&self) -> &str {
        self.text.trim_start_matches('\u{feff}').trim()
    }

    fn is_command(&self) -> bool {
        let text = self.trimmed();
        text.starts_with(['/', '!']) || COMMAND_WORDS.contains(&text.to_lowercase().as_str())
    }
}

impl Prompts {
    pub fn new(engine: Handle, places: Arc<Places>, messages: Messages) -> Prompts {
        Prompts { engine, places, messages, lines: Mutex::default() }
    }

    pub async fn send(self: &Arc<Self>, id: &SessionId, prompt: Prompt) -> Result<Receipt, Status> {
        prompt.check()?;
        let session = self.latest(id).await?;
        let agent = beacon_agents::find(beacon_agents::PROMPTS, session.agent.name())
            .ok_or(Refusal::Unsafe("Beacon cannot tell where this program takes its prompts"))?;
        let line = self.line(&session).await?;
        let own_turn = async {
            let last = line.lock_owned().await;
            if let Some((receipt, _)) =
                last.as_ref().filter(|(_, wanted)| *wanted || prompt.wants_reply)
            {
                // An agent may fold prompts that wait together into one turn, with one answer.
                while self.reply(receipt, false).await?.1.is_none() {}
            }
            Ok::<_, Status>(last)
        };
        let mut last =
            timeout(prompt.patience.unwrap_or(Duration::MAX), own_turn).await.map_err(|_| {
                let message =
                    "nothing was sent: the agent is still at work on another sender's prompt";
                status(
                    Code::DeadlineExceeded,
                    "NOT_SENT_IN_TIME",
                    message,
                    "try again, or allow more time",
                )
            })??;
        // A sender that hangs up must not leave its text half sent.
        let (prompts, id) = (self.clone(), session.first_id().clone());
        let sending = tokio::spawn(async move {
            let receipt = prompts.submit(&id, agent, &prompt).await?;
            *last = (!prompt.is_command()).then(|| (receipt.clone(), prompt.wants_reply));
            Ok(receipt)
        });
        sending.await.map_err(|error| Status::internal(error.to_string()))?
    }

    async fn submit(
        &self,
        id: &SessionId,
        agent: &'static dyn seam::Prompts,
        prompt: &Prompt,
    ) -> Result<Receipt, Status> {
        let before = self.latest(id).await?;
        if !before.is_live() {
            return Err(Refusal::EndedBeforePrompt.into());
        }
        if prompt.is_supervised && prompt.wants_reply && before.state() != State::Working {
            self.supervise(&before.id).await;
        }
        let text = prompt.trimmed();
        let sent_at = now();
        let patience = prompt.patience.unwrap_or(Duration::MAX);
        let was_working = self.places.submit(&before, agent, text, patience).await?;
        // A turn that ended while the text was being typed is not this prompt's either.
        let queued = was_working || before.state() == State::Working && !prompt.is_command();
        let start = squeezed(&text::printable(&text.replace('\r', "\n")))
            .chars()
            .take(START_CHARS)
            .collect();
        let receipt = Receipt {
            session: before.first_id().0.clone(),
            send_time: view::stamp(sent_at),
            start,
            queued,
        };
        let began = Instant::now();
        while !queued && !prompt.is_command() {
            let session = self.latest(id).await?;
            let is_new = |turn: &beacon_core::Turn| {
                before.turn.as_ref() != Some(turn) && turn.end().is_none_or(|end| end.at >= sent_at)
            };
            if session.turn.as_ref().is_some_and(is_new) {
                break;
            }
            if began.elapsed() > TURN_DEADLINE {
                return Err(
                    Refusal::Unconfirmed("the agent took the text, and began no turn").into()
                );
            }
            sleep(POLL).await;
        }
        Ok(receipt)
    }

    /// Waits a few seconds for what became of a prompt.
    pub async fn reply(
        &self,
        receipt: &Receipt,
        is_supervised: bool,
    ) -> Result<(Session, Option<Reply>), Status> {
        let (id, began) = (SessionId(receipt.session.clone()), Instant::now());
        let mut looked: Option<(Session, Instant)> = None;
        loop {
            let session = self.latest(&id).await?;
            if is_supervised
                && looked.as_ref().is_none_or(|(last, _)| last.id != session.id)
                && session.open_turn().is_some()
            {
                self.supervise(&session.id).await;
            }
            let is_news = looked
                .as_ref()
                .is_none_or(|(last, at)| *last != session || at.elapsed() > LOG_POLL);
            if is_news {
                // Its turn cannot be over while it works, unless another prompt has followed it.
                let is_quiet = session.state() == State::Working && looked.is_some();
                let reach = Reach::Since(replies::sent_at(receipt));
                let messages =
                    if is_quiet { Vec::new() } else { self.messages.of(&session, reach).await? };
                if let Some(reply) = replies::judge(receipt, &session, &messages, now()) {
                    return Ok((session, Some(reply)));
                }
                looked = Some((session.clone(), Instant::now()));
            }
            if began.elapsed() > REPLY_WAIT {
                return Ok((session, None));
            }
            sleep(POLL).await;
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

    async fn line(&self, session: &Session) -> Result<Line, Status> {
        let live = |tracker: &Tracker| {
            Vec::from_iter(tracker.live_sessions().map(|it| it.first_id().clone()))
        };
        let live = self.engine.read(live).await?;
        let mut lines = lock(&self.lines);
        lines.retain(|id, _| live.contains(id));
        Ok(lines.entry(session.first_id().clone()).or_default().clone())
    }
}
