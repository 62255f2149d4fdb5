//! Checks and compares a turn's work before its answer is announced, and sends a failure back.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_core::{
    CheckState, HeldAnswer, Input, Release, Remark, Session, SessionId, Tracker, TurnId,
};
use beacon_proto::v1;
use beacon_system::{duration, process, text};
use tokio::time::timeout;

use crate::actions::{Actions, Prompt};
use crate::base::api_error::Result;
use crate::base::lock;
use crate::base::shell::Shell;
use crate::config::recipe::Recipe;
use crate::git::Repository;
use crate::observe::starts;
use crate::places::Caller;

/// An alert waits no longer than this for a line on collisions.
const COMPARISON_WAIT: Duration = Duration::from_secs(3);
/// An agent that is not at rest by then has the person's prompt.
const RETRY_PATIENCE: Duration = Duration::from_millis(500);
const RETRY_START: Duration = Duration::from_secs(120);
const MAX_LINES: usize = 60;

/// The turns whose answers are being seen to.
#[derive(Default)]
pub struct Memory(Mutex<HashSet<TurnId>>);

impl Actions {
    /// Takes up those of these whose answers are held, and returns at once.
    pub fn check_held_answers<'a>(self: &Arc<Self>, sessions: impl Iterator<Item = &'a Session>) {
        for (session, held) in sessions.filter_map(|it| Some((it, it.held_answer()?))) {
            if lock(&self.memory.held_answers.0).insert(held.turn.clone()) {
                tokio::spawn(self.clone().see_through(session.clone(), held.clone()));
            }
        }
    }

    /// Those that the last daemon left.
    pub async fn check_stored_answers(self: Arc<Self>) {
        let actions = self.clone();
        let _ =
            self.engine.read(move |tracker| actions.check_held_answers(tracker.sessions())).await;
    }

    /// Whatever goes wrong on the way, the answer is announced.
    async fn see_through(self: Arc<Self>, session: Session, held: HeldAnswer) {
        let (id, turn) = (session.id.clone(), held.turn.clone());
        let actions = self.clone();
        let mut judging = tokio::spawn(async move { actions.judge(&session, &held).await });
        let release = tokio::select! {
            judged = &mut judging => Some(judged.ok().and_then(Result::ok).unwrap_or(Release::Ready)),
            () = self.until_overtaken(&id, &turn) => None,
        };
        judging.abort();
        if let Some(release) = release {
            let _ = self
                .engine
                .apply(vec![Input::Remarked(id.clone(), Remark::Released(turn.clone(), release))])
                .await;
        }
        lock(&self.memory.held_answers.0).remove(&turn);
        // The same turn may have been opened, and have ended again meanwhile.
        let actions = self.clone();
        let _ = self
            .engine
            .read(move |tracker| actions.check_held_answers(tracker.get(&id).into_iter()))
            .await;
    }

    async fn until_overtaken(&self, id: &SessionId, turn: &TurnId) {
        let (id, turn) = (id.clone(), turn.clone());
        let is_over = move |tracker: &Tracker| {
            tracker
                .get(&id)
                .and_then(Session::held_answer)
                .is_none_or(|held| held.turn != turn)
                .then_some(())
        };
        let _ = self.engine.until(is_over).await;
    }

    /// A failure that goes back to the agent begins a turn, which cuts this short.
    async fn judge(self: &Arc<Self>, session: &Session, held: &HeldAnswer) -> Result<Release> {
        let worktrees = &self.worktrees;
        let folder = Path::new(session.work_folder().unwrap_or("/"));
        let is_approved =
            Repository::around(folder).await?.is_some_and(|(it, _)| worktrees.has_approval(&it));
        if !is_approved && !session.details.surroundings.has_neighbours {
            return Ok(Release::Ready);
        }
        let (overview, Some(worktree)) = worktrees.overview_around(folder).await? else {
            return Ok(Release::Ready);
        };
        let (actions, own) = (self.clone(), (overview.clone(), worktree.clone(), session.clone()));
        let comparing = tokio::spawn(async move {
            let _ = actions.worktrees.mark_turn(&own.0, &own.1, &own.2).await;
            actions.worktrees.tell_rows(&own.0).await;
        });
        let recipe = worktrees.approved_recipe(&overview).await.ok();
        let Some(recipe) = recipe.filter(|recipe| recipe.check.is_some()) else {
            let _ = timeout(duration::patience(COMPARISON_WAIT), comparing).await;
            worktrees.change_marks(&worktree, |marks| marks.is_check_owed = false).await;
            return Ok(Release::Ready);
        };
        comparing.await?;
        let checks = &session.details.checks;
        // The last daemon stopped as it sent the failure, so the agent may or may not have it.
        if checks.is_retry_sent {
            return Ok(Release::CheckFailed);
        }
        if !worktrees.marks(&worktree).await.is_check_owed {
            let has_failed =
                checks.last.as_ref().is_some_and(|last| last.state == CheckState::Failed);
            return Ok(if held.is_retry && has_failed {
                Release::CheckFailed
            } else {
                Release::Ready
            });
        }
        let shell = self.shell_of(session).await;
        let (check, output) = worktrees
            .run_check((&overview, &worktree), &recipe, &shell, checks.retries + 1)
            .await?;
        if check.state == CheckState::Passed {
            return Ok(Release::Ready);
        }
        let is_sent =
            checks.retries < recipe.retries && self.send_back(session, &recipe, &output).await;
        if is_sent {
            // A turn may look like housekeeping at first, and then does not yet overtake this one.
            tokio::time::sleep(RETRY_START).await;
        }
        Ok(Release::CheckFailed)
    }

    /// That which the agent was started from, unless it is in a sandbox.
    async fn shell_of(&self, session: &Session) -> Shell {
        let own =
            session.viewer.or(session.process).filter(|it| process::is_running(it.pid, it.stamp));
        let entries =
            own.filter(|it| !starts::is_confined(it.pid)).map(|it| process::environment(it.pid));
        let split = |entry: String| {
            entry.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))
        };
        let environment = entries.into_iter().flatten().filter_map(split).collect();
        let caller = Caller {
            socket: session.pane().map(|pane| pane.server.socket.clone()),
            ..Caller::default()
        };
        self.worktrees.shell(v1::Shell { environment, ..v1::Shell::default() }, &caller).await
    }

    /// Gives whether the agent has begun a turn for it.
    async fn send_back(self: &Arc<Self>, session: &Session, recipe: &Recipe, output: &str) -> bool {
        // It is stored first, so that no restart sends it again.
        let is_free =
            self.session(&session.id).await.is_ok_and(|it| it.is_live() && it.details.queued == 0);
        if !is_free
            || self
                .engine
                .apply(vec![Input::Remarked(session.id.clone(), Remark::Retrying)])
                .await
                .is_err()
        {
            return false;
        }
        let text = format!(
            "This is from Beacon: the check `{}` failed after your turn. Please mend that. Its output ended:\n\n{}",
            text::printable(recipe.check.as_deref().unwrap_or_default()),
            text::for_prompt(&text::last_lines(output, MAX_LINES))
        );
        let patience = Some(RETRY_PATIENCE);
        let prompt = Prompt {
            text,
            wants_reply: true,
            names_conversation: true,
            patience,
            ..Prompt::default()
        };
        self.send(&session.id, prompt, &Caller::default()).await.is_ok()
    }
}
