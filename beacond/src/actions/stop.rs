//! Interrupts an agent's turn, and may end the agent.

use std::time::Duration;

use beacon_agents::seam::{Composer, Order, Stopping};
use beacon_agents::{PROMPTS, find};
use beacon_core::{Hosting, Input, Release, Remark, Session, SessionId, Sighting};
use beacon_proto::Reason;
use beacon_proto::v1::send_input_request;
use beacon_system::{duration, process};
use rustix::process::{Pid, Signal, kill_process};
use tokio::time::{Instant, sleep, timeout};

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::places::Refusal;

const DEADLINE: Duration = Duration::from_secs(20);
/// How long a channel gets before it is asked again, and how often it is asked before keys are used.
const CHANNEL_WAIT: (Duration, u32) = (Duration::from_secs(3), 2);
/// A second Esc at rest may open a menu or clear a draft, so the first gets time to work.
const ESCAPE_WAIT: Duration = Duration::from_millis(1500);
const SECOND_ESCAPE_WAIT: Duration = Duration::from_millis(300);
/// By then a prompt that the person had queued has begun its turn, and the screen is drawn.
const NEXT_TURN_WAIT: Duration = Duration::from_secs(1);
const REDRAW_WAIT: Duration = Duration::from_millis(500);
const FOOTER_LINES: usize = 6;

pub struct Stopped {
    pub session: Session,
    pub was_in_turn: bool,
    pub dropped: u32,
    pub has_running_command: bool,
}

impl Actions {
    pub async fn stop(&self, id: &SessionId, quits: bool) -> Result<Stopped> {
        let dropped = self.cancel_prompts(id).await?;
        let session = self.latest(id).await?;
        // A check that went on would send its failure back, and so begin another turn.
        if let Some(held) = session.held_answer() {
            let release = Remark::Released(held.turn.clone(), Release::Unannounced);
            self.engine.apply(vec![Input::Remarked(session.id.clone(), release)]).await?;
        }
        let was_in_turn = session.is_in_turn();
        let may_get_prompt_back =
            was_in_turn && self.returning_box(&session).await == Some(Composer::Empty);
        let interrupted = self.interrupt(session.first_id()).await;
        if may_get_prompt_back && let Ok(stopped) = &interrupted {
            self.clear_returned_prompt(stopped).await?;
        }
        if was_in_turn && let Ok(stopped) = &interrupted {
            self.close_left_dialog(stopped).await?;
        }
        let session = match interrupted {
            // Ending it stops it too, unless a server would go on with its turn.
            Err(_) if quits && session.hosting == Hosting::Own => session,
            other => other?,
        };
        let session = if quits && session.is_live() { self.quit(session).await? } else { session };
        let has_running_command = session.is_live() && self.shows_running_command(&session).await;
        Ok(Stopped { session, was_in_turn, dropped, has_running_command })
    }

    /// A prompt that the person had queued in the agent begins another turn, which is stopped too.
    async fn interrupt(&self, first_id: &SessionId) -> Result<Session> {
        let deadline = Instant::now() + duration::patience(DEADLINE);
        let mut asked = 0;
        let mut has_acted = false;
        loop {
            if has_acted {
                let works = self.until_latest(first_id, Session::is_in_turn);
                let _ =
                    timeout(duration::patience_up_to(NEXT_TURN_WAIT, NEXT_TURN_WAIT * 2), works)
                        .await;
            }
            let session = self.latest(first_id).await?;
            if !session.is_live() || !session.is_in_turn() {
                return Ok(session);
            }
            if Instant::now() > deadline {
                return Err(not_stopped("the agent is still at work"));
            }
            has_acted = true;
            let rested = self.until_latest(first_id, |session| !session.is_in_turn());
            let turn = session.turn.as_ref().and_then(|turn| turn.keys.last().cloned());
            let needs_key = asked >= CHANNEL_WAIT.1
                || !session.requests.is_empty() && stopping(&session).leaves_dialog;
            let may_ask = !needs_key || session.pane().is_none();
            let given = if may_ask { self.give(&session, Order::Stop(turn)).await } else { None };
            let Some(given) = given else {
                let _ = timeout(self.press_escape(&session).await?, rested).await;
                continue;
            };
            asked += 1;
            tokio::select! {
                _ = timeout(CHANNEL_WAIT.0, rested) => {}
                () = given.refused(), if session.pane().is_some() => asked = CHANNEL_WAIT.1,
            }
        }
    }

    /// Only while the screen shows work or a request, which Esc declines. Gives how long to wait then.
    async fn press_escape(&self, session: &Session) -> Result<Duration> {
        let reader = beacon_agents::screen(&session.agent)
            .filter(|_| !session.is_only_reported())
            .ok_or_else(|| not_stopped("Beacon does not know how this program is interrupted"))?;
        let (pane, _) = self.safe_pane(&session.id).await.map_err(|refusal| match refusal {
            Refusal::Unsafe(cause) => not_stopped(cause),
            other => other.into(),
        })?;
        let screen = self.places.screen_text(&pane).await?;
        let shown = reader.sighting(&screen);
        let has_hint = stopping(session).interrupt_hint.is_some_and(|it| is_at_bottom(&screen, it));
        if !has_hint && !matches!(shown, Sighting::Working | Sighting::Asking(_)) {
            return Ok(SECOND_ESCAPE_WAIT);
        }
        let key = send_input_request::Input::Key("Escape".to_owned());
        self.places.console(&pane)?.send(&pane, key).await?;
        let needs_second = stopping(session).needs_second_escape && shown == Sighting::Working;
        Ok(if needs_second { SECOND_ESCAPE_WAIT } else { ESCAPE_WAIT })
    }

    /// One that opened while the stop was on its way.
    async fn close_left_dialog(&self, session: &Session) -> Result<()> {
        let Some(pane) = session.pane().filter(|_| stopping(session).leaves_dialog) else {
            return Ok(());
        };
        let screen = self.places.screen_text(pane).await.unwrap_or_default();
        let shown = beacon_agents::screen(&session.agent).map(|reader| reader.sighting(&screen));
        if matches!(shown, Some(Sighting::Asking(_))) {
            self.press_escape(session).await?;
            sleep(REDRAW_WAIT).await;
        }
        Ok(())
    }

    async fn shows_running_command(&self, session: &Session) -> bool {
        let Some((pane, notice)) = session.pane().zip(stopping(session).running_notice) else {
            return false;
        };
        self.places.screen_text(pane).await.is_ok_and(|screen| is_at_bottom(&screen, notice))
    }

    /// The box of an agent that puts a stopped prompt back there, and of no other.
    async fn returning_box(&self, session: &Session) -> Option<Composer> {
        let agent =
            find(PROMPTS, session.agent.name()).filter(|it| it.stopping().puts_prompt_back)?;
        let pane = session.pane()?;
        agent.composer(&self.places.console(pane).ok()?.capture_screen(pane).await.ok()?)
    }

    /// It would be taken for the person's draft, and hold up every later prompt.
    async fn clear_returned_prompt(&self, session: &Session) -> Result<()> {
        if self.returning_box(session).await == Some(Composer::Draft) {
            let (pane, _) = self.safe_pane(&session.id).await?;
            let key = send_input_request::Input::Key("C-c".to_owned());
            self.places.console(&pane)?.send(&pane, key).await?;
            sleep(REDRAW_WAIT).await;
        }
        Ok(())
    }

    /// A signal leaves a draft alone, where a typed command would be added to it.
    async fn quit(&self, session: Session) -> Result<Session> {
        let own = session.process.filter(|_| session.hosting == Hosting::Own);
        let mut processes = Vec::from_iter(own.into_iter().chain(session.viewer));
        processes.retain(|it| process::is_running(it.pid, it.stamp));
        if processes.is_empty() || session.hosting == Hosting::Service {
            return Err(not_stopped("Beacon knows no process that is this agent's alone"));
        }
        self.engine.apply(vec![Input::Remarked(session.id.clone(), Remark::Quitting)]).await?;
        // Before the signal, so that the shell draws its prompt on the ordinary screen.
        if stopping(&session).keeps_full_screen
            && let Ok((pane, _)) = self.safe_pane(&session.id).await
        {
            self.places.console(&pane)?.leave_full_screen(&pane).await?;
        }
        for pid in processes.iter().filter_map(|it| Pid::from_raw(it.pid.cast_signed())) {
            let _ = kill_process(pid, Signal::TERM);
            let _ = kill_process(pid, Signal::CONT);
        }
        let ended = self.until_latest(session.first_id(), |_| false);
        let ended = timeout(duration::patience(DEADLINE), ended).await;
        let ended = ended.map_err(|_| not_stopped("the agent has not ended"))?;
        // One that had no conversation leaves no record.
        Ok(ended.unwrap_or(Session { ended_at: Some(crate::base::now()), ..session }))
    }
}

fn stopping(session: &Session) -> Stopping {
    find(PROMPTS, session.agent.name()).map(|agent| agent.stopping()).unwrap_or_default()
}

/// Further up, the words could be an answer's.
fn is_at_bottom(screen: &str, words: &str) -> bool {
    let lines = screen.lines().rev().filter(|line| !line.trim().is_empty());
    lines.take(FOOTER_LINES).any(|line| line.contains(words))
}

fn not_stopped(cause: &str) -> ApiError {
    ApiError::new(Reason::NotStopped, format!("it was not stopped: {cause}"), "go to its pane")
}
