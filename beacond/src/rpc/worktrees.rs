//! Listing, comparing, checking and finishing worktrees. Each action finds the host that has its worktree.

use beacon_proto::v1::*;

use super::{Reply, Service};

impl Service {
    pub async fn list_worktrees(
        &self,
        request: ListWorktreesRequest,
    ) -> Reply<ListWorktreesResponse> {
        self.actions.list_worktrees(request).await
    }

    pub async fn get_diff(&self, mut request: GetDiffRequest) -> Reply<GetDiffResponse> {
        let caller = request.caller.take().into();
        self.actions.diff(request, &caller).await
    }

    pub async fn trust_repository(
        &self,
        mut request: TrustRepositoryRequest,
    ) -> Reply<TrustRepositoryResponse> {
        let caller = request.caller.take().into();
        self.actions.trust(request, &caller).await
    }

    pub async fn finish_worktree(
        &self,
        mut request: FinishWorktreeRequest,
    ) -> Reply<FinishWorktreeResponse> {
        let caller = request.caller.take().into();
        self.actions.finish(request, caller).await
    }

    pub async fn run_check(&self, mut request: RunCheckRequest) -> Reply<RunCheckResponse> {
        let caller = request.caller.take().into();
        self.actions.check(request, &caller).await
    }

    pub async fn keep_comments(
        &self,
        mut request: KeepCommentsRequest,
    ) -> Reply<KeepCommentsResponse> {
        let caller = request.caller.take().into();
        self.actions.keep_comments(request, &caller).await
    }

    pub async fn hand_back(&self, mut request: HandBackRequest) -> Reply<HandBackResponse> {
        let caller = request.caller.take().into();
        self.actions.hand_back(request, &caller).await
    }

    pub async fn restore_worktree(
        &self,
        mut request: RestoreWorktreeRequest,
    ) -> Reply<RestoreWorktreeResponse> {
        let caller = request.caller.take().into();
        self.actions.restore_worktree(request, &caller).await
    }
}
