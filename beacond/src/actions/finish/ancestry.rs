//! Other branches whose commits a worktree's branch holds, and would take along.

use super::{Finish, cannot};
use crate::base::api_error::Result;
use crate::store::ledger::Record;

impl Finish<'_> {
    /// Refuses to land what nobody has chosen to land. A base that the person names settles it.
    pub(super) async fn check_ancestry(&self) -> Result {
        if self.request.base.is_some() {
            return Ok(());
        }
        let (worktrees, base) = (&self.actions.worktrees, &self.base.name);
        let record = worktrees.record_of(&self.worktree.folder);
        let first_base = record.and_then(|record| record.base).filter(|first| first != base);
        if let Some(first_base) = first_base {
            self.check_first_base(&first_base).await?;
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

    /// For a branch that it was started on, and that has gone.
    async fn check_first_base(&self, name: &str) -> Result {
        let base = &self.base.name;
        let records =
            self.actions.worktrees.records(|it| it.common == self.overview.repository.common);
        let removals = records.iter().filter_map(|it| it.removal());
        let tips = removals.filter_map(|it| Some((it, it.branch.as_ref()?)));
        match tips.filter(|(_, (own, _))| own == name).max_by_key(|(it, _)| it.at) {
            None => Err(cannot(
                format!("it was started on {name}, which has gone, and may hold its commits"),
                &format!(
                    "look at `beacon diff`, and then name where it lands, as in --base {base}"
                ),
            )),
            Some((removal, (_, tip)))
                if !removal.has_landed && self.holds_commits_of(tip).await =>
            {
                let message = format!("it holds commits of {name}, which has been discarded");
                let hint = format!(
                    "drop them with `git rebase --onto {base} {tip:.12}` there, or keep them with --base {base}"
                );
                Err(cannot(message, &hint))
            }
            Some(_) => Ok(()),
        }
    }

    /// Those that the base lacks.
    async fn holds_commits_of(&self, other: &str) -> bool {
        let (git, tip) =
            (self.overview.repository.git(), self.standing.tip.as_deref().unwrap_or_default());
        let Ok(shared) = git.run(&["merge-base", other, tip]).await else { return false };
        !git.is_ancestor(&shared, &self.standing.fork).await.unwrap_or(true)
    }

    /// What was started on a branch that has landed is to land where that did.
    pub(super) async fn hand_on_stacked(&self, branch: &str) -> Result {
        let (worktrees, common) = (&self.actions.worktrees, &self.overview.repository.common);
        let is_stacked = |it: &Record| it.common == *common && it.base.as_deref() == Some(branch);
        for record in worktrees.records(is_stacked) {
            worktrees.save(&Record { base: Some(self.base.name.clone()), ..record }).await?;
        }
        Ok(())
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
