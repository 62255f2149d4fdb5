//! Takes a worktree's work to its end: landed, proposed or dropped.

mod ancestry;
mod hand_back;
mod land;
mod plan;
mod pull_request;
mod remove;
mod scratch;
mod undo;

use std::path::Path;
use std::sync::Arc;

use beacon_core::{Input, Release, Remark, Session, WorkState};
use beacon_proto::Reason;
use beacon_proto::v1::{FinishMethod, FinishResult, FinishWorktreeRequest, FinishWorktreeResponse};
use beacon_system::text;

use super::worktree_targets::Found;
use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::base::hang_up::{HangUp, outlast_caller};
use crate::base::shell::Shell;
use crate::config::recipe::{Ending, Recipe};
use crate::git::landing::Method;
use crate::git::{Base, Standing, Worktree};
use crate::places::Caller;
use crate::store::ledger::Phase;
use crate::worktrees::{Depth, Overview};
pub(super) use hand_back::Memory;

/// One worktree on its way to its end.
struct Finish<'a> {
    actions: &'a Actions,
    request: &'a FinishWorktreeRequest,
    shell: &'a Shell,
    overview: Overview,
    worktree: Worktree,
    recipe: Recipe,
    base: Base,
    standing: Standing,
    aim: Aim,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    Land(Method),
    PullRequest,
    Discard,
    /// Its work has landed already.
    Remove,
}

/// What kept the work from landing, and its author could mend.
enum Obstacle {
    Conflict(Vec<String>),
    /// With the end of its output.
    FailedCheck(String),
}

impl Actions {
    pub async fn finish(
        self: &Arc<Self>,
        mut request: FinishWorktreeRequest,
        caller: Caller,
    ) -> Result<FinishWorktreeResponse> {
        caller.check_unrestricted("finish a worktree")?;
        let given = request.shell.take().unwrap_or_default();
        let found =
            self.find_worktree(request.target.take(), &caller, given.directory.as_deref()).await?;
        let (repository, folder) = match &found {
            Found::OnHost(host, target) => {
                let request = FinishWorktreeRequest { target: Some(target.clone()), ..request };
                return self.remotes.forward_to(host, request).await;
            }
            Found::Here(overview, worktree) => {
                (overview.repository.clone(), worktree.folder.clone())
            }
            Found::Removed(record) => (record.repository(), record.folder.clone()),
        };
        let shell = self.worktrees.shell(given, &caller).await;
        if request.dry_run {
            let plan = self.finish_found(found, &request, &shell, None).await;
            if !plan.as_ref().is_err_and(|error| error.reason == Reason::GitFailed) {
                return plan;
            }
            // Another finish may have been taking it away.
            let _landing = self.worktrees.lock_landing(&repository).await;
            return self
                .finish_found(self.worktree_at(&folder).await?, &request, &shell, None)
                .await;
        }
        let actions = self.clone();
        outlast_caller(async move |hang_up| {
            let _landing = actions.worktrees.lock_landing(&repository).await;
            if hang_up.has_happened() {
                return Err(interrupted());
            }
            actions.clear_scratch(&repository, &shell).await?;
            // Another may have landed or removed it meanwhile.
            let found = actions.worktree_at(&folder).await?;
            let finished = actions.finish_found(found, &request, &shell, Some(&hang_up)).await;
            actions.worktrees.refresh_soon(&repository, Depth::None);
            finished
        })
        .await
    }

    /// With no `hang_up` it is a dry run.
    async fn finish_found(
        &self,
        found: Found,
        request: &FinishWorktreeRequest,
        shell: &Shell,
        hang_up: Option<&HangUp>,
    ) -> Result<FinishWorktreeResponse> {
        let (overview, worktree) = match found {
            Found::Here(overview, worktree) => (*overview, worktree),
            Found::Removed(record) => return self.finish_removed(record, request, shell).await,
            Found::OnHost(..) => return Err(interrupted()),
        };
        let recipe = match self.worktrees.approved_recipe(&overview).await {
            Err(error) if error.reason == Reason::Untrusted && request.dry_run => {
                return Ok(FinishWorktreeResponse {
                    result: FinishResult::Untrusted.into(),
                    worktree: Some(self.describe_worktree(&overview, &worktree, [])),
                    warnings: vec![error.message],
                    ..FinishWorktreeResponse::default()
                });
            }
            other => other?,
        };
        let finish = Finish::new(self, request, shell, overview, worktree, recipe).await?;
        match hang_up {
            None => finish.plan().await,
            Some(hang_up) => finish.carry_out(hang_up).await,
        }
    }
}

impl<'a> Finish<'a> {
    /// Refuses what cannot be finished as it stands.
    async fn new(
        actions: &'a Actions,
        request: &'a FinishWorktreeRequest,
        shell: &'a Shell,
        overview: Overview,
        worktree: Worktree,
        recipe: Recipe,
    ) -> Result<Finish<'a>> {
        let worktrees = &actions.worktrees;
        let unknown = |name: &str| {
            cannot(format!("there is no branch `{}`", text::fit(name, 80)), "check --base")
        };
        let base = match &request.base {
            Some(name) => overview.refs.base(name).ok_or_else(|| unknown(name))?,
            None => worktrees.base_of(&overview, &worktree),
        };
        let main = overview.main_branch().map(|main| main.name);
        let is_trunk = worktree
            .branch
            .as_ref()
            .is_some_and(|it| *it == base.name || Some(it) == main.as_ref());
        if worktree.is_main || is_trunk {
            let message =
                format!("{} is where work lands, and is never removed", worktree.folder.display());
            return Err(cannot(
                message,
                "name a task's worktree, as `beacon worktrees` lists them",
            ));
        }
        if worktree.is_locked && worktree.index.is_some() {
            return Err(cannot(
                format!("git has {} locked", worktree.folder.display()),
                "run `git worktree unlock` on it first",
            ));
        }
        if let Some(inner) =
            overview.worktrees.iter().find(|it| is_within(&it.folder, &worktree.folder))
        {
            return Err(cannot(
                format!("it holds the worktree {}", inner.folder.display()),
                "finish that one first",
            ));
        }
        let is_unready =
            worktrees.record_of(&worktree.folder).is_some_and(|it| it.phase != Phase::Ready);
        if is_unready
            && worktrees.is_branch_locked(
                &overview.repository,
                worktree.branch.as_deref().unwrap_or_default(),
            )
        {
            return Err(ApiError::new(
                Reason::AtWork,
                "it is still being set up",
                "wait for its launch, or interrupt that",
            ));
        }
        let (standing, _) = worktrees.read_against(&overview, &worktree, base.clone()).await?;
        let aim = Aim::Discard;
        let mut finish =
            Finish { actions, request, shell, overview, worktree, recipe, base, standing, aim };
        finish.check_rest().await?;
        finish.aim = finish.choose_aim().await?;
        Ok(finish)
    }

    async fn choose_aim(&self) -> Result<Aim> {
        let ending = match self.request.method() {
            FinishMethod::Discard => return Ok(Aim::Discard),
            _ if self.has_landed().await? => return Ok(Aim::Remove),
            FinishMethod::Merged => {
                return Err(cannot(
                    "it has work that has not landed",
                    "finish or discard it by its name",
                ));
            }
            FinishMethod::Unspecified => self.recipe.finish,
            FinishMethod::Rebase => Ending::Rebase,
            FinishMethod::Squash => Ending::Squash,
            FinishMethod::Merge => Ending::Merge,
            FinishMethod::Pr => Ending::PullRequest,
        };
        let unresolved = Some("merge").filter(|_| !self.standing.snapshot.unmerged.is_empty());
        if let Some(operation) = self.worktree.operation.map(|it| it.0).or(unresolved) {
            let hint = "have its agent complete that, or do so yourself";
            return Err(cannot(format!("{} is in the middle of a {operation}", self.name()), hint));
        }
        if self.worktree.index.is_none() || self.standing.tip.is_none() || self.base.tip().is_none()
        {
            return Err(cannot(
                "it has no whole checkout, or no base to land on",
                "--discard removes it",
            ));
        }
        if self.standing.ahead == 0 && self.standing.snapshot.uncommitted.is_empty() {
            return Ok(Aim::Remove);
        }
        self.check_ancestry().await?;
        Ok(match ending {
            Ending::Rebase => Aim::Land(Method::Rebase),
            Ending::Squash => Aim::Land(Method::Squash),
            Ending::Merge => Aim::Land(Method::Merge),
            Ending::PullRequest => Aim::PullRequest,
        })
    }

    async fn has_landed(&self) -> Result<bool> {
        let worktrees = &self.actions.worktrees;
        let work = worktrees.work(&self.overview, &self.worktree);
        // A finish that was cut short may have moved the base.
        let landing = worktrees.record_of(&self.worktree.folder).and_then(|record| record.landing);
        let landing =
            landing.filter(|(tree, _)| *tree == self.standing.tree).zip(self.base.local.as_ref());
        let git = self.overview.repository.git();
        Ok(match landing {
            Some(((_, commit), base)) if git.is_ancestor(&commit, base).await.unwrap_or(false) => {
                true
            }
            _ => work.is_some_and(|work| work.state == WorkState::Merged),
        })
    }

    async fn carry_out(self, hang_up: &HangUp) -> Result<FinishWorktreeResponse> {
        let worktrees = &self.actions.worktrees;
        let branch = self.worktree.branch.as_deref();
        let name = branch.map_or(self.worktree.folder.to_string_lossy(), Into::into);
        let _held = worktrees.lock_branch(&self.overview.repository, &name).await;
        // Its own check would only repeat the one to come, and a retry would set the agent to work.
        let release = |it: &Session| {
            Some(Input::Remarked(
                it.id.clone(),
                Remark::Released(it.held_answer()?.turn.clone(), Release::Unannounced),
            ))
        };
        let releases = self.sessions().await?.iter().filter_map(release).collect();
        self.actions.engine.apply(releases).await?;
        let mut response = self.response().await?;
        let obstacle = match self.aim {
            Aim::Land(method) => self.land(method, hang_up).await?,
            Aim::PullRequest => {
                self.propose(hang_up).await?.map(|url| response.url = Some(url)).err()
            }
            Aim::Discard | Aim::Remove => None,
        };
        if let Some(obstacle) = obstacle {
            return self.tell_of(obstacle, response).await;
        }
        let (git, base) =
            (self.overview.repository.git(), format!("refs/heads/{}", self.base.name));
        let has_moved = git.run(&["rev-parse", &base]).await.ok() != self.base.local;
        response.set_result(match self.aim {
            Aim::Land(_) if !has_moved => FinishResult::Removed,
            Aim::Land(_) => FinishResult::Landed,
            Aim::PullRequest => FinishResult::PullRequest,
            Aim::Discard => FinishResult::Discarded,
            Aim::Remove => FinishResult::Removed,
        });
        if self.aim != Aim::PullRequest {
            let opening = if matches!(self.aim, Aim::Land(_)) {
                "it has landed, and is not yet removed: "
            } else {
                ""
            };
            response.keep_end_time = self.remove().await.map_err(|error| error.after(opening))?;
        }
        Ok(response)
    }

    /// What every answer has.
    async fn response(&self) -> Result<FinishWorktreeResponse> {
        let Finish { actions, overview, worktree, .. } = self;
        let group_of = |it: &Worktree| actions.worktrees.record_of(&it.folder)?.group;
        let group = group_of(worktree);
        let is_sibling = |it: &&Worktree| {
            group.is_some() && group_of(it) == group && it.folder != worktree.folder
        };
        let mut siblings = Vec::new();
        for sibling in actions.worktrees.linked(overview).into_iter().filter(is_sibling) {
            let sessions = actions.worktrees.sessions_in(overview, sibling).await?;
            siblings.push(actions.describe_worktree(overview, sibling, &sessions));
        }
        Ok(FinishWorktreeResponse {
            worktree: Some(actions.describe_worktree(overview, worktree, &self.sessions().await?)),
            base: self.base.name.clone(),
            siblings,
            ..FinishWorktreeResponse::default()
        })
    }

    async fn sessions(&self) -> Result<Vec<Session>> {
        self.actions.worktrees.sessions_in(&self.overview, &self.worktree).await
    }

    /// A dialog at its start is no work.
    async fn check_rest(&self) -> Result {
        self.actions.panes.list_if_stale().await;
        let is_busy = |it: &Session| {
            let has_prompt = it.details.queued > 0 && it.requests.is_empty();
            it.is_live() && (has_prompt || it.turn.is_some() && !it.is_at_rest())
        };
        let Some(busy) = self.sessions().await?.into_iter().find(is_busy) else { return Ok(()) };
        let message = format!("{} is at work there", beacon_agents::label(busy.agent.name()));
        let hint = format!(
            "wait for it with `beacon wait {0}`, or stop it with `beacon stop {0}`",
            busy.id
        );
        Err(ApiError::new(Reason::AtWork, message, &hint))
    }

    /// Its branch, else its folder's name.
    fn name(&self) -> String {
        let folder =
            || self.worktree.folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        self.worktree.branch.clone().unwrap_or_else(folder)
    }
}

fn is_within(inner: &Path, outer: &Path) -> bool {
    inner != outer && inner.starts_with(outer)
}

fn cannot(message: impl ToString, hint: &str) -> ApiError {
    ApiError::new(Reason::CannotFinish, message, hint)
}

fn interrupted() -> ApiError {
    ApiError::new(Reason::Cancelled, "it was interrupted, and nothing has landed", "run it again")
}
