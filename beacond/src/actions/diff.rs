//! Shows a worktree's work, against its base or another's.

use beacon_proto::Reason;
use beacon_proto::v1::{GetDiffRequest, GetDiffResponse};

use super::worktree_targets::Found;
use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result, invalid};
use crate::places::Caller;

impl Actions {
    pub async fn diff(&self, request: GetDiffRequest, caller: &Caller) -> Result<GetDiffResponse> {
        let directory = request.directory.as_deref();
        let found = self.find_worktree(request.target.clone(), caller, directory).await?;
        let other = match request.other.clone() {
            Some(other) => Some(self.find_worktree(Some(other), caller, directory).await?),
            None => None,
        };
        let apart = || invalid("both must be in one repository");
        let (overview, worktree, other) = match (found, other) {
            (Found::Removed(_), _) | (_, Some(Found::Removed(_))) => {
                let hint = "`beacon finish --undo` brings it back";
                return Err(ApiError::new(
                    Reason::NoRepository,
                    "that worktree has been removed",
                    hint,
                ));
            }
            (Found::OnHost(host, target), other) => {
                let other = match other {
                    Some(Found::OnHost(same, other)) if same == host => Some(other),
                    Some(_) => return Err(apart()),
                    None => None,
                };
                let request =
                    GetDiffRequest { target: Some(target), other, directory: None, ..request };
                return self.remotes.forward_to(&host, request).await;
            }
            (Found::Here(overview, worktree), None) => (overview, worktree, None),
            (Found::Here(overview, worktree), Some(Found::Here(same, other)))
                if same.repository == overview.repository =>
            {
                (overview, worktree, Some(other))
            }
            _ => return Err(apart()),
        };
        let (standing, mut shadow) = self.worktrees.read(&overview, &worktree).await?;
        let other = match other {
            Some(other) => Some(self.worktrees.read(&overview, &other).await?),
            None => None,
        };
        other.iter().for_each(|(_, other)| shadow.borrow_from(other));
        let from = other.as_ref().map_or(&standing.fork, |(other, _)| &other.tree);
        let (patch, cut) = shadow.patch(from, &standing.tree).await?;
        Ok(GetDiffResponse { patch, cut, files: shadow.changed_files(from, &standing.tree).await? })
    }
}
