//! How each worktree stands, read when that may have changed, and passed on to the rows.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_core::{DiffSize, Input, Moment, PullRequestState, Remark, Tracker, Work, WorkState};
use futures_util::{StreamExt, stream};
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use super::{Overview, Worktrees};
use crate::base::{lock, now};
use crate::git::{self, Base, Repository, Shadow, Standing, Worktree};
use crate::store::ledger::Phase;

const AT_ONCE: usize = 3;
/// Frontends that only look have the rows brought up to date this often at most.
const GLANCE_GAP: Duration = Duration::from_secs(10);
const PULL_REQUEST_GAP: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Memory {
    readings: Mutex<HashMap<PathBuf, Reading>>,
    due: Mutex<Due>,
    is_due: Notify,
}

#[derive(Default)]
struct Due {
    /// Each with whether files may have changed that git has not been told of.
    repositories: BTreeSet<(Repository, bool)>,
    has_glance: bool,
    glanced_at: Option<Instant>,
}

#[derive(Clone)]
pub struct Reading {
    /// While these stay the same, only an uncommitted edit can outdate it.
    of: (Worktree, Base),
    pub at: Moment,
    work: Work,
    size: DiffSize,
}

impl Worktrees {
    pub async fn shadow(&self, overview: &Overview, worktree: &Worktree) -> git::Result<Shadow> {
        Shadow::of(&overview.repository, worktree, &self.temporary_folder()).await
    }

    fn temporary_folder(&self) -> PathBuf {
        self.data.join("tmp")
    }

    /// Looks at its files now. The shadow holds the trees that the standing names.
    pub async fn read(
        &self,
        overview: &Overview,
        worktree: &Worktree,
    ) -> git::Result<(Standing, Shadow)> {
        let (at, base) = (now(), self.base_of(overview, worktree));
        let shadow = self.shadow(overview, worktree).await?;
        let standing = shadow.standing(worktree, &overview.refs, &base).await;
        let mut readings = lock(&self.memory.readings.readings);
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
        let reading = Reading { of: (worktree.clone(), base), at, work, size: standing.size };
        readings.insert(worktree.folder.clone(), reading);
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
        lock(&self.memory.readings.readings).get(&worktree.folder).cloned()
    }

    pub(super) fn forget_reading(&self, folder: &Path) {
        lock(&self.memory.readings.readings).remove(folder);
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
        work.pull_request = self.pull_request(overview, branch);
        work.group = record.and_then(|record| record.group);
        let is_merged =
            work.pull_request.as_ref().is_some_and(|it| it.state == PullRequestState::Merged);
        if is_unready && self.is_branch_locked(&overview.repository, branch) {
            work.state = WorkState::SettingUp;
        } else if is_unready {
            work.state = WorkState::SetupFailed;
        } else if is_merged && work.uncommitted == 0 && worktree.operation.is_none() {
            work.state = WorkState::Merged;
        }
        Some(work)
    }

    /// For a folder in which an agent has begun, or has ended a turn.
    pub async fn measure(&self, folder: &Path) {
        let Ok((overview, Some(worktree))) = self.overview_around(folder).await else { return };
        self.refresh(&overview, vec![&worktree], true).await;
        self.tell_rows(&overview).await;
        if overview.worktrees.len() > 1 {
            // It may have pushed, or have moved the others' base.
            self.refresh_soon(&overview.repository, false);
        }
    }

    pub fn refresh_soon(&self, repository: &Repository, is_thorough: bool) {
        lock(&self.memory.readings.due).repositories.insert((repository.clone(), is_thorough));
        self.memory.readings.is_due.notify_one();
    }

    /// A frontend is showing the rows.
    pub fn glanced_at(&self) {
        let mut due = lock(&self.memory.readings.due);
        if due.glanced_at.is_none_or(|at| at.elapsed() > GLANCE_GAP) {
            (due.has_glance, due.glanced_at) = (true, Some(Instant::now()));
            self.memory.readings.is_due.notify_one();
        }
    }

    /// It wakes by itself only while a CI is pending.
    pub async fn follow(self: Arc<Self>) {
        loop {
            let is_polling = !self.with_pending_ci().is_empty();
            let patience = if is_polling { PULL_REQUEST_GAP } else { Duration::MAX };
            let is_asked = timeout(patience, self.memory.readings.is_due.notified()).await.is_ok();
            let (mut due, has_glance) = {
                let mut due = lock(&self.memory.readings.due);
                (std::mem::take(&mut due.repositories), std::mem::take(&mut due.has_glance))
            };
            let glanced =
                if has_glance { self.with_agents_on_branches().await } else { Vec::new() };
            let pending = if is_asked { Vec::new() } else { self.with_pending_ci() };
            due.extend(glanced.into_iter().chain(pending).map(|repository| (repository, false)));
            for (repository, is_thorough) in due {
                self.refresh_rows(&repository, is_thorough).await;
            }
        }
    }

    async fn with_agents_on_branches(&self) -> Vec<Repository> {
        let folders = |tracker: &Tracker| {
            let on_branch =
                tracker.live_sessions().filter(|it| it.details.checkout.suffix.is_some());
            BTreeSet::from_iter(on_branch.filter_map(|it| Some(PathBuf::from(it.work_folder()?))))
        };
        let mut repositories = Vec::new();
        for folder in self.engine.read(folders).await.unwrap_or_default() {
            repositories.extend(Repository::around(&folder).await.ok().flatten().map(|it| it.0));
        }
        repositories
    }

    async fn refresh_rows(&self, repository: &Repository, is_thorough: bool) {
        let Ok(overview) = self.overview(repository).await else { return };
        let with_agents = self.rows_in(&overview).await;
        let is_shown = |worktree: &&Worktree| {
            is_thorough && !worktree.is_main || with_agents.iter().any(|(_, own)| own == worktree)
        };
        self.refresh(&overview, overview.worktrees.iter().filter(is_shown).collect(), is_thorough)
            .await;
        self.tell_rows(&overview).await;
        self.ask_for_pull_requests(&overview, None, PULL_REQUEST_GAP).await;
        self.tell_rows(&overview).await;
    }

    /// The sessions of the inbox that work in this repository, each with its worktree.
    pub async fn rows_in<'a>(
        &self,
        overview: &'a Overview,
    ) -> Vec<(beacon_core::Session, &'a Worktree)> {
        let tops = Vec::from_iter(overview.worktrees.iter().map(|it| it.folder.clone()));
        let inside = move |tracker: &Tracker| {
            let is_inside =
                |folder: &str| tops.iter().any(|top| Path::new(folder).starts_with(top));
            let listed = tracker.sessions().filter(|it| it.is_listed() && !it.is_demo());
            Vec::from_iter(listed.filter(|it| it.work_folder().is_some_and(is_inside)).cloned())
        };
        let mut rows = Vec::new();
        for session in self.engine.read(inside).await.unwrap_or_default() {
            let folder = Path::new(session.work_folder().unwrap_or_default());
            // It may be in a submodule, or in another repository below this one.
            let top = Repository::around(folder).await.ok().flatten().map(|(_, top)| top);
            rows.extend(top.and_then(|top| overview.at(&top)).map(|worktree| (session, worktree)));
        }
        rows
    }

    pub async fn tell_rows(&self, overview: &Overview) {
        let mut inputs = Vec::new();
        for (session, worktree) in self.rows_in(overview).await {
            let work = self.work(overview, worktree);
            let work = work.filter(|work| worktree.branch.as_ref() != Some(&work.base));
            if work != session.details.work {
                inputs.push(Input::WorkRead(session.id.clone(), work));
            }
            let ended_at = session.turn.as_ref().and_then(|turn| turn.end()).map(|end| end.at);
            let reading =
                self.reading(worktree).filter(|it| ended_at.is_some_and(|end| end <= it.at));
            if let Some(size) =
                reading.map(|it| it.size).filter(|it| Some(*it) != session.details.changes)
            {
                inputs.push(Input::Remarked(session.id, Remark::Changed(Some(size))));
            }
        }
        if !inputs.is_empty() {
            let _ = self.engine.apply(inputs).await;
        }
    }

    /// Of a daemon that was killed.
    pub async fn clear_temporary_files(&self) {
        let folder = self.temporary_folder();
        let _ = crate::base::blocking::patiently(&self.data, move || {
            git::removal::delete_folder(&folder)
        })
        .await;
    }
}
