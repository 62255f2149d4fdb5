//! Puts a prompt in an agent's box and submits it, looking at the screen before every step.

use std::time::Duration;

use beacon_agents::seam::{Composer, Prompts};
use beacon_core::{Pane, Session, SessionId};
use beacon_proto::v1::send_input_request::Input;
use beacon_system::duration;
use tokio::time::{Instant, sleep};

use crate::actions::Actions;
use crate::actions::readiness::Ready;
use crate::base::{blocking, now};
use crate::observe::occupant::Found;
use crate::places::{Refusal, Result};

const POLL: Duration = Duration::from_millis(10);
/// How long an agent may take from its launch to its first box.
const START_DEADLINE: Duration = Duration::from_secs(60);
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

/// A prompt, and the agent that it is for.
pub struct Typing<'a> {
    pub agent: &'static dyn Prompts,
    /// The first prompt may give the pane to a new session, so this is the first in that pane.
    pub first_id: &'a SessionId,
    /// The conversation that it must reach, if it must reach a particular one.
    pub key: Option<&'a str>,
    /// It was asked for by the conversation's id, so a copy of that will not do.
    pub names_conversation: bool,
    pub text: &'a str,
    /// Limits the wait for the agent's start.
    pub patience: Duration,
}

impl Actions {
    /// Refuses unless what is typed would reach this agent and conversation.
    pub(super) async fn check_reach(&self, typing: &Typing<'_>) -> Result {
        self.latest_safe_pane(typing).await.map(drop)
    }

    /// It types only while the agent is at rest, when no dialog can open under a key.
    pub(super) async fn type_prompt(&self, typing: &Typing<'_>) -> Result {
        let agent = typing.agent;
        let (mut pane, mut found) = self.latest_safe_pane(typing).await?;
        let launched_at = found.occupant.process.launched_at;
        let turn = self.resting(typing).await?.turn;
        let left = START_DEADLINE.saturating_sub(now().since(launched_at));
        if !left.is_zero() && turn.is_none_or(|turn| turn.started_at < launched_at) {
            self.until_ready(&pane, Ready::ForPrompt(agent, left.min(typing.patience))).await?;
            // Something else may have come to the front meanwhile.
            (pane, found) = self.latest_safe_pane(typing).await?;
        }
        let usual_home = || agent.profile().home(&std::env::home_dir().unwrap_or_default());
        let home = found.start.home.unwrap_or_else(usual_home);
        let key = blocking::look(&home, |home| Ok(agent.submit_key(home))).await.ok().flatten();
        let key = key.ok_or(Refusal::Unsafe(
            "the agent's key for submitting is one that Beacon cannot press",
        ))?;
        match self.until_composer(typing, &pane, BOX_DEADLINE, |seen| seen.is_some()).await? {
            Some(Composer::Empty) => {}
            Some(Composer::Draft) => return Err(Refusal::Draft),
            None => return Err(Refusal::Dialog),
        }
        if typing.names_conversation && agent.shows_fork(&self.places.screen_text(&pane).await?) {
            return Err(Refusal::OtherConversation);
        }
        self.type_and_submit(typing, &pane, &key).await.map_err(|refusal| match refusal {
            Refusal::Dialog => {
                Refusal::Unconfirmed("a dialog opened meanwhile, so no key was pressed")
            }
            Refusal::AtWork | Refusal::OtherConversation => Refusal::Unconfirmed(
                "the agent went on to something else, so the text was left in its box",
            ),
            other => other,
        })
    }

    async fn latest_safe_pane(&self, typing: &Typing<'_>) -> Result<(Pane, Found)> {
        let look = async || {
            let session = self.addressee(typing).await?;
            Ok((self.safe_pane(&session.id).await?, session))
        };
        let ((pane, found), session) = match look().await {
            // An agent may have started its real process since the last listing.
            Err(Refusal::Unsafe(_)) => {
                self.panes.list_now().await;
                look().await?
            }
            other => other?,
        };
        if let Some(log) = session.log.filter(|_| typing.key.is_some()) {
            let (agent, title) = (typing.agent, found.title.clone());
            let pid = found.occupant.process.id.pid;
            let doubt =
                blocking::look(&log, move |log| Ok(agent.may_show_another(log, pid, &title)));
            if doubt.await.unwrap_or(false) {
                return Err(Refusal::OtherConversation);
            }
        }
        Ok((pane, found))
    }

    async fn type_and_submit(&self, typing: &Typing<'_>, pane: &Pane, key: &str) -> Result {
        let console = self.places.console(pane)?;
        let text = typing.text;
        let until = async |deadline, wanted| {
            self.until_composer(typing, pane, deadline, |seen| seen == Some(wanted)).await
        };
        if let Some(key) = typing.agent.insert_key(&console.capture_screen(pane).await?) {
            console.send(pane, Input::Key(key.to_owned())).await?;
            sleep(PASTE_GUARD).await;
        }
        // Only as a key does it switch an agent to its shell.
        let pasted = text.strip_prefix('!').unwrap_or(text);
        if pasted != text {
            console.send(pane, Input::Text("!".to_owned())).await?;
            until(BOX_DEADLINE, Composer::Draft).await?;
        }
        let last_word = pasted.rsplit(char::is_whitespace).next().unwrap_or_default();
        // After a command, a space would bring up its arguments, and the key would choose the first.
        // But its list of commands takes no other key than Enter, and a space closes that.
        let is_bare_command = pasted.starts_with('/') && last_word == pasted && key == "Enter";
        let space = if last_word.contains(COMPLETED) && !is_bare_command { " " } else { "" };
        console.paste_marked(pane, &format!("{pasted}{space}")).await?;
        if until(PASTE_DEADLINE, Composer::Draft).await? != Some(Composer::Draft) {
            return Err(Refusal::Unconfirmed("the agent did not show the pasted text"));
        }
        sleep(if text.starts_with('/') { SUGGESTIONS_GUARD } else { PASTE_GUARD }).await;
        if pasted != text {
            return self.submit_to_shell(typing, pane, key).await;
        }
        self.press_until_taken(typing, pane, key).await
    }

    async fn press_until_taken(&self, typing: &Typing<'_>, pane: &Pane, key: &str) -> Result {
        let console = self.places.console(pane)?;
        let is_command = typing.text.starts_with('/');
        let is_draft = |screen: &str| typing.agent.composer(screen) == Some(Composer::Draft);
        let mut pressed_on = None;
        for press in 1..=MAX_PRESSES {
            let screen = console.capture_screen(pane).await?;
            // The state is read last, so that the key follows it at once.
            match (self.resting(typing).await, pressed_on.replace(screen.clone())) {
                (Err(refusal), None) => return Err(refusal),
                (Ok(_), None) if !is_draft(&screen) => return Err(Refusal::Dialog),
                (Ok(_), None) => {}
                (Err(_), Some(_)) => return Ok(()),
                (Ok(_), Some(_)) if !is_draft(&screen) => return Ok(()),
                // What a command has opened may look like a draft, and a second key would choose in it.
                (Ok(_), Some(earlier)) if is_command && earlier != screen => break,
                (Ok(_), Some(_)) => {}
            }
            console.send(pane, Input::Key(key.to_owned())).await?;
            let pressed = Instant::now();
            while pressed.elapsed() < KEY_DEADLINE * press * if is_command { 4 } else { 1 } {
                sleep(POLL).await;
                // A command may end the agent.
                if !console.capture_screen(pane).await.is_ok_and(|screen| is_draft(&screen)) {
                    return Ok(());
                }
            }
        }
        Err(Refusal::Unconfirmed("the agent's box still holds text after the key"))
    }

    /// Shell mode looks like a draft with or without text, so nothing shows when the text is there.
    async fn submit_to_shell(&self, typing: &Typing<'_>, pane: &Pane, key: &str) -> Result {
        let console = self.places.console(pane)?;
        let is_in_shell = async || {
            sleep(KEY_DEADLINE).await;
            let screen = console.capture_screen(pane).await?;
            Result::Ok(typing.agent.composer(&screen) == Some(Composer::Draft))
        };
        if !is_in_shell().await? {
            return Err(Refusal::Dialog);
        }
        self.resting(typing).await?;
        console.send(pane, Input::Key(key.to_owned())).await?;
        // The command has been sent, whatever comes of this. No dialog takes that character.
        if typing.agent.stays_in_shell() && is_in_shell().await.unwrap_or(false) {
            let _ = console.send(pane, Input::Text("!".to_owned())).await;
        }
        Ok(())
    }

    /// Gives what was seen last. It fails once the agent is not at rest.
    async fn until_composer(
        &self,
        typing: &Typing<'_>,
        pane: &Pane,
        deadline: Duration,
        is_wanted: impl Fn(Option<Composer>) -> bool,
    ) -> Result<Option<Composer>> {
        let began = Instant::now();
        loop {
            let seen =
                typing.agent.composer(&self.places.console(pane)?.capture_screen(pane).await?);
            self.resting(typing).await?;
            if is_wanted(seen) || began.elapsed() > duration::patience_up_to(deadline, deadline * 2)
            {
                return Ok(seen);
            }
            sleep(POLL).await;
        }
    }

    /// The session, if it is at rest.
    pub(super) async fn resting(&self, typing: &Typing<'_>) -> Result<Session> {
        match self.addressee(typing).await? {
            session if session.is_at_rest() => Ok(session),
            session if session.requests.is_empty() => Err(Refusal::AtWork),
            _ => Err(Refusal::Dialog),
        }
    }

    /// The session that the agent's pane has now, if that is the one that is meant.
    async fn addressee(&self, typing: &Typing<'_>) -> Result<Session> {
        let id = typing.first_id.clone();
        let latest = self.engine.read(move |tracker| tracker.latest_of(&id).cloned()).await?;
        let session = latest.filter(Session::is_live).ok_or(Refusal::EndedBeforePrompt)?;
        match typing.key {
            Some(key) if session.key.as_deref() != Some(key) => Err(Refusal::OtherConversation),
            _ => Ok(session),
        }
    }
}
