//! Combines the work with its base in a worktree of its own, and checks it there.

use std::time::Duration;

use beacon_proto::Reason;
use beacon_system::text;

use super::{Finish, Obstacle, interrupted};
use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::base::hang_up::HangUp;
use crate::base::shell::{Ran, Shell};
use crate::config::recipe::Recipe;
use crate::git::landing::Combination;
use crate::git::{Oid, Repository, include, submodules};
use crate::store::ledger::{Phase, Record};

const TEARDOWN_DEADLINE: Duration = Duration::from_mins(5);
const MAX_LINES: usize = 40;

impl Finish<'_> {
    /// Gives the commit that holds the result. Unless it `is_kept`, no commit is made for it.
    pub(super) async fn try_out(
        &self,
        combination: &Combination<'_>,
        is_kept: bool,
        hang_up: &HangUp,
    ) -> Result<Result<Oid, Obstacle>> {
        if combination.is_fast_forward() && self.recipe.check.is_none() {
            return Ok(Ok(combination.work.to_owned()));
        }
        let worktrees = &self.actions.worktrees;
        let parent = self.actions.worktrees_folder(&self.overview, self.shell).await?;
        let folder = parent.join(format!("beacon-landing-{:06x}", fastrand::u32(..1 << 24)));
        let mut record = Record::new(&self.overview.repository, folder, Phase::Scratch);
        let mut is_set_up = false;
        let tried = async {
            worktrees.save_with_ports(&mut record, &self.recipe.ports).await?;
            let conflicts =
                combination.check_out(&self.change().await?.git, &record.folder).await?;
            if !conflicts.is_empty() {
                return Ok(Err(Obstacle::Conflict(conflicts)));
            }
            is_set_up = self.recipe.check.is_some() || is_kept && combination.needs_commit();
            if is_set_up {
                self.set_up(&record, hang_up).await?;
            }
            let mut result = combination.work.to_owned();
            if is_kept {
                let git = self.change().await?;
                let message = self.request.message.as_deref();
                result = combination
                    .conclude(&git.git.at(&record.folder), &self.name(), message)
                    .await?;
            }
            Ok(match self.run(self.recipe.check.as_deref(), &record, hang_up).await? {
                Some(Ran { has_passed: false, output }) => Err(Obstacle::FailedCheck(output)),
                _ => Ok(result),
            })
        };
        let tried = tried.await;
        if is_set_up {
            let _ = self.actions.tear_down(&self.recipe, &record, self.shell).await;
        }
        // What cannot be deleted now is tried again by the next finish.
        let _ = worktrees.delete(&record).await;
        tried
    }

    async fn set_up(&self, record: &Record, hang_up: &HangUp) -> Result {
        let checkout = self.overview.main_checkout();
        submodules::add(&self.change().await?.git.at(&record.folder), checkout).await?;
        include::copy(checkout, &record.folder).await?;
        match self.run(self.recipe.setup.as_deref(), record, hang_up).await? {
            Some(Ran { has_passed: false, output }) => {
                let message = format!(
                    "`setup` failed on the result:\n{}",
                    text::last_lines(&output, MAX_LINES)
                );
                Err(ApiError::new(
                    Reason::SetupFailed,
                    message,
                    "mend that, and run the same command again",
                ))
            }
            _ => Ok(()),
        }
    }

    async fn run(
        &self,
        line: Option<&str>,
        record: &Record,
        hang_up: &HangUp,
    ) -> Result<Option<Ran>> {
        let Some(line) = line else { return Ok(None) };
        let shell = self.shell.with(record.port_variables());
        let deadline = self.actions.config.get().worktrees.check_timeout;
        tokio::select! {
            ran = shell.run(line, &record.folder, deadline) => Ok(Some(ran)),
            () = hang_up.happens() => Err(interrupted()),
        }
    }
}

impl Actions {
    pub(in crate::actions) async fn tear_down(
        &self,
        recipe: &Recipe,
        record: &Record,
        shell: &Shell,
    ) -> Result {
        let Some(teardown) = &recipe.teardown else { return Ok(()) };
        let shell = shell.with(record.port_variables());
        let Ran { has_passed, output } =
            shell.run(teardown, &record.folder, TEARDOWN_DEADLINE).await;
        let message = format!("`teardown` failed:\n{}", text::last_lines(&output, MAX_LINES));
        let hint = "mend that and run the same command again, or add --skip-teardown";
        has_passed.then_some(()).ok_or_else(|| super::cannot(message, hint))
    }

    /// Those that a daemon which was killed has left. It also waits for that daemon's git.
    pub(super) async fn clear_scratch(&self, repository: &Repository, shell: &Shell) -> Result {
        drop(self.worktrees.change(repository, shell).await?);
        for record in self
            .worktrees
            .records(|it| it.phase == Phase::Scratch && it.common == repository.common)
        {
            let overview = self.worktrees.overview(repository).await?;
            if let Ok(recipe) = self.worktrees.approved_recipe(&overview).await {
                let _ = self.tear_down(&recipe, &record, shell).await;
            }
            let _ = self.worktrees.delete(&record).await;
        }
        Ok(())
    }
}
