//! Commits a worktree's work, and moves its base once the two together have passed.

use beacon_proto::Reason;
use beacon_system::text;

use super::{Finish, Obstacle, cannot, interrupted};
use crate::base::api_error::{ApiError, Result};
use crate::base::hang_up::HangUp;
use crate::git::landing::{self, Combination, Committed, Method};
use crate::git::{Base, Oid, submodules};
use crate::worktrees::Changing;

/// How often the base may move on during the check.
const MAX_TRIES: usize = 3;

impl Finish<'_> {
    /// Unless it lands, the worktree is left as it was.
    pub(super) async fn land(&self, method: Method, hang_up: &HangUp) -> Result<Option<Obstacle>> {
        let work = self.commit().await?;
        let landed = self.land_commit(&work, method, hang_up).await;
        if !matches!(landed, Ok(None)) {
            self.take_back(&work).await;
        }
        landed
    }

    pub(super) async fn change(&self) -> Result<Changing> {
        Ok(self.actions.worktrees.change(&self.overview.repository, self.shell).await?)
    }

    pub(super) async fn commit(&self) -> Result<Committed> {
        let tip = self.standing.tip.as_deref().unwrap_or_default();
        let changing = self.change().await?;
        if self.worktree.is_missing {
            return Ok(Committed::as_it_is(&changing.git, tip).await?);
        }
        let git = changing.git.at(&self.worktree.folder);
        let uncommitted = &self.standing.snapshot.uncommitted;
        submodules::check(&git, uncommitted, self.overview.main_checkout()).await?;
        if uncommitted.is_empty() {
            return Ok(Committed::as_it_is(&git, tip).await?);
        }
        Ok(landing::commit_all(&git, tip, &self.commit_message()).await?)
    }

    /// For the commit of what is uncommitted.
    pub(super) fn commit_message(&self) -> String {
        self.request.message.clone().unwrap_or_else(|| format!("Finish {}", self.name()))
    }

    /// An agent that has gone back to work keeps what it has found.
    pub(super) async fn take_back(&self, work: &Committed) {
        if self.check_rest().await.is_ok()
            && let Ok(changing) = self.change().await
        {
            let _ = work.take_back(&changing.git.at(&self.worktree.folder)).await;
        }
    }

    async fn land_commit(
        &self,
        work: &Committed,
        method: Method,
        hang_up: &HangUp,
    ) -> Result<Option<Obstacle>> {
        let mut base = self.base.clone();
        for _ in 0..MAX_TRIES {
            let onto = self.onto(&base).await?;
            let git = self.overview.repository.git();
            let combination = Combination::of(&git, &onto, &work.commit, method).await?;
            let result = match self.try_out(&combination, true, hang_up).await? {
                Ok(result) => result,
                Err(obstacle) => return Ok(Some(obstacle)),
            };
            if hang_up.has_happened() {
                return Err(interrupted());
            }
            match self.move_base(&base, work, &result).await? {
                Some(moved) => base = moved,
                None => return Ok(None),
            }
        }
        Err(cannot(format!("{} keeps moving while the check runs", base.name), "run it again"))
    }

    /// A branch that began on a newer copy of the base takes the base along to there.
    pub(super) async fn onto(&self, base: &Base) -> Result<Oid> {
        let (git, fork) = (self.overview.repository.git(), &self.standing.fork);
        let tip = base.tip().cloned().unwrap_or_default();
        if Some(fork) == self.standing.tip.as_ref() && self.standing.ahead > 0 {
            return Err(cannot(
                format!("it shares no history with {}", base.name),
                "merge it by hand",
            ));
        }
        if git.is_ancestor(fork, &tip).await? {
            return Ok(tip);
        }
        if git.is_ancestor(&tip, fork).await? {
            return Ok(fork.clone());
        }
        let message =
            format!("it began on a remote's {0}, from which your {0} has diverged", base.name);
        Err(cannot(message, "bring that branch up to date first"))
    }

    /// Gives the base as it is now, if that is no longer what was checked.
    async fn move_base(
        &self,
        checked: &Base,
        work: &Committed,
        result: &str,
    ) -> Result<Option<Base>> {
        let worktrees = &self.actions.worktrees;
        let changing = self.change().await?;
        self.check_rest().await?;
        let written = match self.worktree.is_missing {
            true => Vec::new(),
            false => landing::uncommitted(&changing.git.at(&self.worktree.folder)).await?,
        };
        let overview = worktrees.overview(&self.overview.repository).await?;
        let head = overview.at(&self.worktree.folder).and_then(|it| it.head.as_ref());
        if !written.is_empty() || head != Some(&work.commit) {
            let what = if written.is_empty() {
                "its branch".to_owned()
            } else {
                text::some_of(&written, 5)
            };
            let message = format!(
                "nothing has landed, because a hook or someone else has changed {what} since the commit"
            );
            return Err(ApiError::new(Reason::AtWork, message, "run it again"));
        }
        let gone = || cannot(format!("{} has gone", checked.name), "run it again");
        let base = overview.refs.base(&checked.name).ok_or_else(gone)?;
        if base.tip() != checked.tip() {
            return Ok(Some(base));
        }
        let mut record = worktrees.record_for(&overview, &self.worktree);
        record.landing = Some((work.tree.clone(), result.to_owned()));
        worktrees.save(&record).await?;
        let checkout = overview.on_branch(&base.name);
        landing::move_base(&changing.git, &base.name, checkout, base.local.as_deref(), result)
            .await?;
        Ok(None)
    }
}
