//! How a worktree stands against its base: what it adds, and whether that conflicts or has landed.

use std::collections::BTreeSet;

use beacon_core::DiffSize;

use super::command::{Git, Oid};
use super::error::Result;
use super::refs::{Base, Refs};
use super::repository::Worktree;
use super::shadow::{Merge, Shadow};
use super::snapshot::Snapshot;

/// How the entries of a branch's log begin that tell of work done on it.
const OWN_WORK: [&str; 4] = ["commit", "cherry-pick", "revert", "am:"];

#[derive(Clone, Debug, Default)]
pub struct Standing {
    pub snapshot: Snapshot,
    /// The branch's last commit, wherever a rebase has taken `HEAD`.
    pub tip: Option<Oid>,
    /// The work is what leads from this commit, or from the empty tree, to `tree`.
    pub fork: Oid,
    pub tree: Oid,
    pub size: DiffSize,
    /// The files of the work, with both names of one that is renamed.
    pub touched: BTreeSet<String>,
    pub ahead: u32,
    pub behind: u32,
    pub conflicts: Option<Vec<String>>,
    pub is_merged: bool,
}

impl Shadow {
    /// On the base itself, it compares with what has been pushed.
    pub async fn standing(
        &self,
        worktree: &Worktree,
        refs: &Refs,
        base: &Base,
    ) -> Result<Standing> {
        let is_base = worktree.branch.as_ref() == Some(&base.name);
        let base = &Base { local: base.local.clone().filter(|_| !is_base), ..base.clone() };
        let snapshot = self.snapshot(worktree).await?;
        let branch_tip = worktree.branch.as_ref().and_then(|branch| refs.local.get(branch));
        // In the middle of a rebase or a merge, the files hold the base's changes too.
        let left_tip = branch_tip.filter(|_| worktree.operation.is_some());
        let tip = left_tip.or(worktree.head.as_ref()).cloned();
        let tree = match left_tip {
            Some(tip) => self.git().tree_of(tip).await?,
            None => snapshot.tree.clone(),
        };
        let conflicts = Some(snapshot.unmerged.clone()).filter(|files| !files.is_empty());
        let mut standing = Standing { snapshot, tree, conflicts, ..Standing::default() };
        standing.fork = match &tip {
            Some(tip) => self.fork(tip, base).await?,
            None => self.tree_or_nothing(None).await?,
        };
        self.measure(&mut standing).await?;
        if let Some((tip, base_tip)) = tip.as_ref().zip(base.tip()) {
            standing.ahead = self.count(&[tip], &base.tips()).await?;
            standing.behind = self.count(&[base_tip], &[tip]).await?;
            if !is_base {
                self.judge(&mut standing, worktree, tip, base).await;
            }
        }
        Ok(Standing { tip, ..standing })
    }

    /// Where it left the base, or the newest copy of that, as in a fork whose own is behind.
    async fn fork(&self, tip: &str, base: &Base) -> Result<Oid> {
        if base.tips().is_empty() {
            return Ok(tip.to_owned());
        }
        let found = self.git().run(&[&["merge-base", tip], &base.tips()[..]].concat()).await;
        found.or_else(|error| error.into_answer().map(|_| tip.to_owned()))
    }

    async fn count(&self, tips: &[&str], others: &[&str]) -> Result<u32> {
        if tips.iter().all(|tip| others.contains(tip)) {
            return Ok(0);
        }
        let words = [&["rev-list", "--count"], tips, &["--not"], others].concat();
        Ok(self.git().run(&words).await?.parse().unwrap_or(u32::MAX))
    }

    async fn measure(&self, standing: &mut Standing) -> Result {
        let Standing { size, touched, snapshot, fork, tree, .. } = standing;
        for file in self.changed_files(fork, tree).await? {
            size.files += u32::from(!snapshot.in_doubt.contains(&file.path));
            size.added = size.added.saturating_add(file.added);
            size.removed = size.removed.saturating_add(file.removed);
            touched.extend(file.old_path.into_iter().chain([file.path]));
        }
        Ok(())
    }

    /// A git before 2.38, or a partial clone that lacks a file, leaves it open.
    async fn judge(&self, standing: &mut Standing, worktree: &Worktree, tip: &str, base: &Base) {
        if standing.snapshot.uncommitted.is_empty() && worktree.operation.is_none() {
            standing.is_merged = match standing.ahead {
                0 => has_had_work(worktree).await,
                _ => self.is_copied(standing, tip, base).await.unwrap_or(false),
            };
        }
        let may_conflict =
            !standing.is_merged && standing.behind > 0 && !standing.touched.is_empty();
        if let Some(base_tip) = base.tip().filter(|_| may_conflict && standing.conflicts.is_none())
            && let Ok(work) = self.commit(&standing.tree, tip).await
            && let Ok(Merge::Conflicts(files)) = self.merge(base_tip, &work).await
        {
            standing.conflicts = Some(files);
        }
    }

    /// Whether the base has the branch's changes in other commits, as after a squash or a rebase.
    async fn is_copied(&self, standing: &Standing, tip: &str, base: &Base) -> Result<bool> {
        let later = base.tips().into_iter().filter(|other| *other != standing.fork);
        for other in later.filter(|_| standing.size.files > 0) {
            if let Merge::Clean(tree) = self.merge(other, tip).await? {
                if tree == self.git().tree_of(other).await? {
                    return Ok(true);
                }
                continue;
            }
            // The base has gone on to change the same lines.
            let squashed = self.commit(&standing.tree, &standing.fork).await?;
            for work in [&squashed, tip] {
                if self.has_copy(other, work, &standing.fork, tip).await? {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Whether the base's last commit that resembles one of `work` lacks nothing of `tip`.
    /// Resemblance alone proves nothing, since it ignores whitespace.
    async fn has_copy(&self, base: &str, work: &str, fork: &str, tip: &str) -> Result<bool> {
        let marks = self.git().run(&["cherry", work, base, fork]).await?;
        let Some(copy) = marks.lines().rev().find_map(|line| line.strip_prefix("- ")) else {
            return Ok(false);
        };
        let own = self.git().tree_of(copy).await?;
        Ok(matches!(self.merge(copy, tip).await?, Merge::Clean(tree) if tree == own))
    }
}

/// A new branch has nothing that the base lacks either.
async fn has_had_work(worktree: &Worktree) -> bool {
    let Some(branch) = &worktree.branch else { return false };
    let reference = format!("refs/heads/{branch}");
    let words = ["log", "--walk-reflogs", "--no-show-signature", "--format=%gs", &reference, "--"];
    let log = Git::quiet(&worktree.private).run(&words).await.unwrap_or_default();
    log.lines().any(|entry| OWN_WORK.iter().any(|start| entry.starts_with(start)))
}
