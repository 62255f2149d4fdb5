//! Runs a worktree's check for the person, or gives its last result.

use beacon_proto::Reason;
use beacon_proto::v1::{RunCheckRequest, RunCheckResponse};

use super::worktree_targets::{Found, removed};
use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::convert::work;
use crate::places::Caller;

impl Actions {
    pub async fn check(
        &self,
        request: RunCheckRequest,
        caller: &Caller,
    ) -> Result<RunCheckResponse> {
        let (given, last) = (request.shell.unwrap_or_default(), request.last);
        if !last {
            caller.check_unrestricted("run a check")?;
        }
        let (overview, worktree) =
            match self.find_worktree(request.target, caller, given.directory.as_deref()).await? {
                Found::Here(overview, worktree) => (overview, worktree),
                Found::Removed(_) => return Err(removed()),
                Found::OnHost(host, target) => {
                    let request =
                        RunCheckRequest { target: Some(target), last, ..Default::default() };
                    return self.remotes.forward_to(&host, request).await;
                }
            };
        let worktrees = &self.worktrees;
        if last {
            worktrees.refresh(&overview, vec![&worktree], true).await;
            let sessions = worktrees.sessions_in(&overview, &worktree).await?;
            let check = worktrees.check_in(
                &worktree,
                sessions.iter().find_map(|it| it.details.checks.last.as_ref()),
            );
            let none = || {
                ApiError::new(Reason::NoCheck, "no check has run there", "`beacon check` runs it")
            };
            let check = Some(work::check(&check.ok_or_else(none)?));
            return Ok(RunCheckResponse { check, output: worktrees.check_output(&worktree) });
        }
        let recipe = worktrees.approved_recipe(&overview).await?;
        if recipe.check.is_none() {
            let message = format!("{} names no `check`", overview.recipe_file().display());
            return Err(ApiError::new(
                Reason::NoCheck,
                message,
                r#"add a line such as check = "npm test""#,
            ));
        }
        let shell = worktrees.shell(given, caller).await;
        let (check, output) =
            worktrees.run_check((&overview, &worktree), &recipe, &shell, 1).await?;
        Ok(RunCheckResponse { check: Some(work::check(&check)), output: Some(output) })
    }
}
