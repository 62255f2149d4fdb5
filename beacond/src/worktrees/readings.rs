//! How each worktree stands, as it was last read.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use beacon_core::{DiffSize, Moment, PullRequestState, Work, WorkState};
use futures_util::{StreamExt, stream};

use super::{Overview, Worktrees};
use crate::base::{lock, now};
use crate::git::{self, Base, Oid, Shadow, Standing, Worktree};
use crate::store::ledger::Phase;

const AT_ONCE: usize = 3;

#[derive(Default)]
pub struct Memory(Mutex<HashMap<PathBuf, Reading>>);

#[derive(Clone)]
pub struct Reading {
    /// While these stay the same, only an uncommitted edit can outdate it.
    of: (Worktree, Base),
    pub at: Moment,
    pub(super) work: Work,
    pub(super) size: DiffSize,
    /// Of its files as they are.
    pub(super) snapshot: Oid,
    /// The tree of its work, and the commit that this follows.
    pub(super) work_tree: (Oid, Option<Oid>),
    pub(super) fork: Oid,
    /// The files that are its own work. On the base, that is what is uncommitted.
    pub(super) touched: Arc<BTreeSet<String>>,
    pub(super) edited_submodules: Vec<String>,
}

impl Worktrees {
    /// Looks at its files now. The shadow holds the trees that the standing names.
    pub async fn read(
        &self,
        overview: &Overview,
        worktree: &Worktree,
    ) -> git::Result<(Standing, Shadow)> {
        self.read_against(overview, worktree, self.base_of(overview, worktree)).await
    }

    pub async fn read_against(
        &self,
        overview: &Overview,
        worktree: &Worktree,
        base: Base,
    ) -> git::Result<(Standing, Shadow)> {
        let at = now();
        let shadow = self.shadow(overview, worktree).await?;
        let standing = shadow.standing(worktree, &overview.refs, &base).await;
        let mut readings = lock(&self.memory.readings.0);
        let standing = standing.inspect_err(|_| drop(readings.remove(&worktree.folder)))?;
        let state = match &standing.conflicts {
            Some(_) => WorkState::Conflicted,
            None if standing.is_merged => WorkState::Merged,
            None => WorkState::Open,
        };
        let work = Work {
            base: base.name.clone(),
            ahead: standing.ahead,
            behind: standing.behind,
            uncommitted: standing.snapshot.uncommitted.len() as u32,
            state,
            ..Work::default()
        };
        let touched = match worktree.branch.as_ref() == Some(&base.name) {
            true => standing.snapshot.uncommitted.iter().cloned().collect(),
            false => standing.touched.clone(),
        };
        let reading = Reading {
            of: (worktree.clone(), base),
            at,
            work,
            size: standing.size,
            snapshot: standing.snapshot.tree.clone(),
            work_tree: (standing.tree.clone(), standing.tip.clone()),
            fork: standing.fork.clone(),
            touched: Arc::new(touched),
            edited_submodules: standing.snapshot.edited_submodules.clone(),
        };
        // A slow look must not replace a later one.
        if readings.get(&worktree.folder).is_none_or(|last| last.at <= at) {
            readings.insert(worktree.folder.clone(), reading);
        }
        Ok((standing, shadow))
    }

    /// Reads those whose commits, index or base have changed, or with `is_thorough` all of them.
    pub async fn refresh(&self, overview: &Overview, worktrees: Vec<&Worktree>, is_thorough: bool) {
        let is_due = |worktree: &&Worktree| {
            let of = self.reading(worktree).map(|reading| reading.of);
            is_thorough || of != Some(((*worktree).clone(), self.base_of(overview, worktree)))
        };
        let due = Vec::from_iter(worktrees.into_iter().filter(is_due));
        let read = async |worktree| drop(self.read(overview, worktree).await);
        stream::iter(Vec::from_iter(due.into_iter().map(read)))
            .buffer_unordered(AT_ONCE)
            .count()
            .await;
    }

    pub fn reading(&self, worktree: &Worktree) -> Option<Reading> {
        lock(&self.memory.readings.0).get(&worktree.folder).cloned()
    }

    /// For a worktree that has gone.
    pub(super) async fn forget(&self, folder: &Path) {
        lock(&self.memory.readings.0).remove(folder);
        self.forget_check(folder);
        self.drop_snapshots(folder).await;
    }

    /// Its last reading, with what its record and its pull request add.
    pub fn work(&self, overview: &Overview, worktree: &Worktree) -> Option<Work> {
        let record = self.record_of(&worktree.folder);
        let is_unready = record.as_ref().is_some_and(|record| record.phase != Phase::Ready);
        let unread = || Work { base: self.base_of(overview, worktree).name, ..Work::default() };
        // Half a checkout would read as a mass of deleted files.
        let read = self.reading(worktree).filter(|_| !is_unready || worktree.index.is_some());
        let mut work = read.map(|reading| reading.work).or(is_unready.then(unread))?;
        let branch = worktree.branch.as_deref().unwrap_or_default();
        let proposed = self.pull_request(overview, branch);
        let is_merged = proposed
            .as_ref()
            .is_some_and(|(it, base)| it.state == PullRequestState::Merged && *base == work.base);
        work.pull_request = proposed.map(|(pull_request, _)| pull_request);
        work.group = record.and_then(|record| record.group);
        if is_unready && self.is_branch_locked(&overview.repository, branch) {
            work.state = WorkState::SettingUp;
        } else if is_unready {
            work.state = WorkState::SetupFailed;
        } else if is_merged && work.uncommitted == 0 && worktree.operation.is_none() {
            work.state = WorkState::Merged;
        }
        Some(work)
    }
}
