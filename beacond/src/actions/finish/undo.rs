//! Brings a removed worktree back.

use std::sync::Arc;

use beacon_proto::Reason;
use beacon_proto::v1::{RestoreWorktreeRequest, RestoreWorktreeResponse};
use beacon_system::text;

use crate::actions::Actions;
use crate::actions::worktree_targets::{Found, ambiguous};
use crate::base::api_error::{ApiError, Result};
use crate::base::hang_up::outlast_caller;
use crate::git::Repository;
use crate::places::Caller;

impl Actions {
    pub async fn restore_worktree(
        self: &Arc<Self>,
        request: RestoreWorktreeRequest,
        caller: &Caller,
    ) -> Result<RestoreWorktreeResponse> {
        caller.check_unrestricted("bring a worktree back")?;
        let (name, given) =
            (request.target.unwrap_or_default().name, request.shell.unwrap_or_default());
        if let Some(Found::OnHost(host, target)) = self.on_named_host(name.trim()) {
            let request = RestoreWorktreeRequest { target: Some(target), ..Default::default() };
            return self.remotes.forward_to(&host, request).await;
        }
        let mut removed = self.removed_worktrees(name.trim(), given.directory.as_deref()).await;
        let Some(record) = removed.pop() else {
            let message =
                format!("no removed worktree is kept under the name `{}`", text::fit(&name, 80));
            return Err(ApiError::new(
                Reason::TargetNotFound,
                message,
                "add @HOST for one on another host",
            ));
        };
        let own = Repository::around(given.directory.as_deref().unwrap_or("/").as_ref())
            .await
            .ok()
            .flatten();
        removed.retain(|other| other.common != record.common);
        if !removed.is_empty() && own.is_none_or(|(own, _)| own.common != record.common) {
            let folders = removed.iter().chain([&record]).map(|it| it.folder.display().to_string());
            return Err(ambiguous(&name, folders));
        }
        let (actions, shell) = (self.clone(), self.worktrees.shell(given, caller).await);
        outlast_caller(async move |_| {
            let record = actions.worktrees.bring_back(&record.id, &shell).await?;
            let overview = actions.worktrees.overview(&record.repository()).await?;
            let back = overview.at(&record.folder);
            actions.worktrees.refresh(&overview, Vec::from_iter(back), true).await;
            Ok(RestoreWorktreeResponse {
                worktree: back.map(|it| actions.describe_worktree(&overview, it, [])),
            })
        })
        .await
    }
}
