//! Other branches whose commits a worktree's branch holds, and would take along.

use super::{Finish, cannot};
use crate::base::api_error::Result;

impl Finish<'_> {
    /// Refuses to land what nobody has chosen to land. A base that the person names settles it.
    pub(super) async fn check_ancestry(&self) -> Result {
        if self.request.base.is_some() {
            return Ok(());
        }
        let (worktrees, base) = (&self.actions.worktrees, &self.base.name);
        let record = worktrees.record_of(&self.worktree.folder);
        let first_base = record.and_then(|record| record.base).filter(|first| first != base);
        let removed = worktrees.records(|it| it.common == self.overview.repository.common);
        let dropped = removed.iter().filter_map(|it| it.removal()).filter(|it| !it.has_landed);
        for (name, tip) in dropped.filter_map(|it| it.branch.as_ref()) {
            if Some(name) == first_base.as_ref() && self.holds_commits_of(tip).await {
                let message = format!("it holds commits of {name}, which has been discarded");
                let hint = format!(
                    "drop them with `git rebase --onto {base} {tip:.12}` there, or keep them with --base {base}"
                );
                return Err(cannot(message, &hint));
            }
        }
        let main = self
            .overview
            .worktrees
            .iter()
            .find(|it| it.is_main && it.branch.as_ref() != Some(base));
        if let Some((name, tip)) =
            main.and_then(|main| main.branch.as_ref().zip(main.head.as_ref()))
            && self.holds_commits_of(tip).await
        {
            let message = format!("it holds commits of {name}, which {base} lacks");
            return Err(cannot(
                message,
                &format!("choose where it lands with --base {name} or --base {base}"),
            ));
        }
        Ok(())
    }

    /// Those that the base lacks.
    async fn holds_commits_of(&self, other: &str) -> bool {
        let (git, tip) =
            (self.overview.repository.git(), self.standing.tip.as_deref().unwrap_or_default());
        let Ok(shared) = git.run(&["merge-base", other, tip]).await else { return false };
        !git.is_ancestor(&shared, &self.standing.fork).await.unwrap_or(true)
    }

    /// The branches that were started on this one.
    pub(super) fn stacked(&self) -> Vec<String> {
        let Finish { actions, overview, worktree, .. } = self;
        let base_of = |folder| actions.worktrees.record_of(folder)?.base;
        let stacked = overview
            .worktrees
            .iter()
            .filter(|it| worktree.branch.is_some() && base_of(&it.folder) == worktree.branch);
        stacked.filter_map(|it| it.branch.clone()).collect()
    }
}
