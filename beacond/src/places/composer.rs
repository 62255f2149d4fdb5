//! Puts a prompt in an agent's box and submits it, looking at the screen before every step.

use std::time::Duration;

use beacon_agents::seam::{Composer, Prompts};
use beacon_core::{Pane, Session, SessionId, Tracker};
use beacon_proto::v1::send_input_request::Input;
use beacon_system::duration;
use tokio::time::{Instant, sleep};

use super::Places;
use super::occupant::Found;
use super::place::Result;
use super::refusal::Refusal;
use crate::{blocking, now};

const POLL: Duration = Duration::from_millis(10);
/// How long an agent may take from its launch to its first box.
pub const START_DEADLINE: Duration = Duration::from_secs(60);
/// How long an agent that has just stopped may take to draw its box.
const BOX_DEADLINE: Duration = Duration::from_secs(3);
const PASTE_DEADLINE: Duration = Duration::from_secs(20);
/// An agent may take a key that comes straight after a paste as part of it, and shows no sign of that.
const PASTE_GUARD: Duration = Duration::from_millis(50);
/// Until an agent has matched a command with its suggestions, Enter only completes it.
const SUGGESTIONS_GUARD: Duration = Duration::from_millis(700);
const KEY_DEADLINE: Duration = Duration::from_millis(700);
const MAX_PRESSES: u32 = 8;
/// In a last word, these open a list of suggestions or continue the line, which would take the key.
const COMPLETED: [char; 6] = ['\\', '@', '$', '/', '#', ':'];

impl Places {
    /// Gives whether the agent was at work, and so has queued it. `patience` limits the wait for its start.
    pub async fn submit(
        &self,
        session: &Session,
        agent: &'static dyn Prompts,
        text: &str,
        patience: Duration,
    ) -> Result<bool> {
        // The first prompt may give the pane to a new session.
        let id = session.first_id();
        let (mut pane, mut found) = self.latest_safe_pane(id).await?;
        let launched_at = found.occupant.process.launched_at;
        if session.turn.as_ref().is_none_or(|turn| turn.started_at < launched_at) {
            let left = START_DEADLINE.saturating_sub(now().since(launched_at)).min(patience);
            self.until_composer(id, &pane, agent, left, |seen| seen.is_some()).await?;
            // Something else may have come to the front meanwhile.
            (pane, found) = self.latest_safe_pane(id).await?;
        }
        let home = found
            .home
            .unwrap_or_else(|| agent.profile().home(&std::env::home_dir().unwrap_or_default()));
        let keys = blocking::look(&home, |home| {
            Ok([false, true].map(|is_working| agent.submit_key(home, is_working)))
        });
        let [Some(submit), Some(queue)] = keys.await.unwrap_or_default() else {
            return Err(Refusal::Unsafe(
                "the agent's key for submitting is one that Beacon cannot press",
            ));
        };
        match self.until_composer(id, &pane, agent, BOX_DEADLINE, |seen| seen.is_some()).await? {
            Some(Composer::Empty) => {}
            Some(Composer::Draft) => return Err(Refusal::Draft),
            None => return Err(Refusal::Dialog),
        }
        let typing = self.type_and_submit(id, &pane, agent, text, [submit, queue]);
        typing.await.map_err(|refusal| match refusal {
            Refusal::Dialog => {
                Refusal::Unconfirmed("a dialog opened meanwhile, so no key was pressed")
            }
            other => other,
        })
    }

    async fn latest_safe_pane(&self, first_id: &SessionId) -> Result<(Pane, Found)> {
        let look = async || {
            let first_id = first_id.clone();
            let latest =
                self.engine.read(move |tracker| Some(tracker.latest_of(&first_id)?.id.clone()));
            self.safe_pane(&latest.await?.ok_or(Refusal::Unknown)?).await
        };
        match look().await {
            // An agent may have started its real process since the last listing.
            Err(Refusal::Unsafe(_)) => {
                self.list_now().await;
                look().await
            }
            other => other,
        }
    }

    async fn type_and_submit(
        &self,
        id: &SessionId,
        pane: &Pane,
        agent: &dyn Prompts,
        text: &str,
        keys: [String; 2],
    ) -> Result<bool> {
        let console = self.console(pane)?;
        let until = async |deadline, wanted| {
            self.until_composer(id, pane, agent, deadline, |seen| seen == Some(wanted)).await
        };
        // Only as a key does it switch an agent to its shell.
        let pasted = text.strip_prefix('!').unwrap_or(text);
        if pasted != text {
            console.send(pane, Input::Text("!".to_owned())).await?;
            until(BOX_DEADLINE, Composer::Draft).await?;
        }
        let last_word = pasted.rsplit(char::is_whitespace).next().unwrap_or_default();
        // After a command, a space would bring up its arguments, and the key would choose the first.
        // But its list of commands takes no other key than Enter, and a space closes that.
        let is_bare_command = pasted.starts_with('/') && last_word == pasted && keys[0] == "Enter";
        let space = if last_word.contains(COMPLETED) && !is_bare_command { " " } else { "" };
        console.paste_marked(pane, &format!("{pasted}{space}")).await?;
        if until(PASTE_DEADLINE, Composer::Draft).await? != Some(Composer::Draft) {
            return Err(Refusal::Unconfirmed("the agent did not show the pasted text"));
        }
        sleep(if text.starts_with('/') { SUGGESTIONS_GUARD } else { PASTE_GUARD }).await;
        if pasted != text {
            return self.submit_to_shell(id, pane, agent, &keys[0]).await.map(|()| false);
        }
        self.press_until_taken(id, pane, agent, keys, text.starts_with('/')).await
    }

    async fn press_until_taken(
        &self,
        id: &SessionId,
        pane: &Pane,
        agent: &dyn Prompts,
        keys: [String; 2],
        is_command: bool,
    ) -> Result<bool> {
        let console = self.console(pane)?;
        let mut was_working = false;
        let mut pressed_on = None;
        for press in 1..=MAX_PRESSES {
            // In a dialog the key would approve something.
            let is_working = self.is_working(id).await?;
            let screen = console.capture_screen(pane).await?;
            match (agent.composer(&screen), pressed_on.replace(screen.clone())) {
                // What a command has opened may look like a draft, and a second key would choose in it.
                (Some(Composer::Draft), Some(earlier)) if is_command && earlier != screen => break,
                (Some(Composer::Draft), _) => was_working = is_working,
                (_, Some(_)) => return Ok(was_working),
                (_, None) => return Err(Refusal::Dialog),
            }
            console.send(pane, Input::Key(keys[usize::from(is_working)].clone())).await?;
            let pressed = Instant::now();
            while pressed.elapsed() < KEY_DEADLINE * press * if is_command { 4 } else { 1 } {
                sleep(POLL).await;
                // A command may end the agent.
                let Ok(screen) = console.capture_screen(pane).await else { return Ok(was_working) };
                if agent.composer(&screen) != Some(Composer::Draft) {
                    return Ok(was_working);
                }
            }
        }
        Err(Refusal::Unconfirmed("the agent's box still holds text after the key"))
    }

    /// Shell mode looks like a draft with or without text, so nothing shows when the text is there.
    async fn submit_to_shell(
        &self,
        id: &SessionId,
        pane: &Pane,
        agent: &dyn Prompts,
        key: &str,
    ) -> Result {
        let press = async |input| {
            sleep(KEY_DEADLINE).await;
            match self.until_composer(id, pane, agent, Duration::ZERO, |_| true).await? {
                Some(Composer::Draft) => self.console(pane)?.send(pane, input).await,
                _ => Err(Refusal::Dialog),
            }
        };
        press(Input::Key(key.to_owned())).await?;
        if agent.stays_in_shell() {
            // The command has been sent, whatever comes of this.
            let _ = press(Input::Text("!".to_owned())).await;
        }
        Ok(())
    }

    /// Gives what was seen last. It fails if a request is open.
    async fn until_composer(
        &self,
        id: &SessionId,
        pane: &Pane,
        agent: &dyn Prompts,
        deadline: Duration,
        is_wanted: impl Fn(Option<Composer>) -> bool,
    ) -> Result<Option<Composer>> {
        let began = Instant::now();
        loop {
            self.is_working(id).await?;
            let seen = agent.composer(&self.console(pane)?.capture_screen(pane).await?);
            if is_wanted(seen) || began.elapsed() > duration::patience(deadline).min(deadline * 2) {
                return Ok(seen);
            }
            sleep(POLL).await;
        }
    }

    /// It fails if a request is open.
    async fn is_working(&self, id: &SessionId) -> Result<bool> {
        let id = id.clone();
        let state =
            self.engine.read(move |tracker: &Tracker| Some(tracker.latest_of(&id)?.state()));
        match state.await?.ok_or(Refusal::Unknown)? {
            beacon_core::State::Attention => Err(Refusal::Dialog),
            state => Ok(state == beacon_core::State::Working),
        }
    }

    /// Whether the agent in a pane has finished starting.
    pub async fn shows_composer(&self, pane: &Pane, agent: &dyn Prompts) -> bool {
        let Ok(console) = self.console(pane) else { return false };
        console.capture_screen(pane).await.is_ok_and(|screen| agent.composer(&screen).is_some())
    }
}
