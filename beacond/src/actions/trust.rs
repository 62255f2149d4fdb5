//! Shows a repository's commands, and approves them.

use beacon_proto::Reason;
use beacon_proto::v1::{TrustRepositoryRequest, TrustRepositoryResponse};

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result, invalid};
use crate::config::recipe::Recipe;
use crate::places::Caller;
use crate::store::ledger::Entry;

impl Actions {
    pub async fn trust(
        &self,
        mut request: TrustRepositoryRequest,
        caller: &Caller,
    ) -> Result<TrustRepositoryResponse> {
        if request.approve.is_some() {
            let is_restricted = caller.is_restricted || self.is_agent(caller).await;
            Caller { is_restricted, ..Caller::default() }
                .check_unrestricted("approve a repository's commands")?;
        }
        if let Some(host) = request.host.take() {
            return self.remotes.forward_to(&host, request).await;
        }
        if !request.directory.starts_with('/') {
            return Err(invalid("an absolute directory is needed"));
        }
        let (overview, _) = self.worktrees.overview_around(request.directory.as_ref()).await?;
        let recipe = overview.unapproved_recipe().await?;
        let digest = recipe.digest();
        match request.approve {
            Some(seen) if seen != digest => {
                let message =
                    "nothing was approved: the commands have changed since they were shown";
                return Err(ApiError::new(Reason::Untrusted, message, "run `beacon trust` again"));
            }
            Some(seen) => {
                self.engine.enter(Entry::Approval(overview.repository.root.clone(), seen)).await?
            }
            None => {}
        }
        let trusted = self.worktrees.is_approved(&overview, &recipe);
        let Recipe { setup, check, retries, teardown, ports, finish: _ } = recipe;
        let file = overview.recipe_file().to_string_lossy().into_owned();
        Ok(TrustRepositoryResponse {
            file,
            setup,
            check,
            teardown,
            retries,
            ports,
            digest,
            trusted,
        })
    }
}
