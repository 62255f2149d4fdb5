//! Tells each session how its worktree stands, whenever that may have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_core::{Input, Remark, Session, Tracker};
use beacon_system::files::lies_in;
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, timeout};

use super::{Overview, Worktrees};
use crate::base::lock;
use crate::git::{Repository, Worktree};

/// Frontends that only look have the rows read again this often at most, and for no more than this
/// share of the time.
const GLANCE_GAP: Duration = Duration::from_secs(1);
const GLANCE_SHARE: u32 = 40;
/// One slow look must not leave a mark untrue for minutes.
const MAX_GLANCE_GAP: Duration = Duration::from_secs(30);
const GLANCE_WAIT: Duration = Duration::from_millis(300);
const PULL_REQUEST_GAP: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Memory {
    due: Mutex<Due>,
    is_due: Notify,
    glances: watch::Sender<()>,
}

#[derive(Default)]
struct Due {
    repositories: BTreeMap<Repository, Depth>,
    has_glance: bool,
    next_glance: Option<Instant>,
}

/// Whose files are looked at, besides those of worktrees in which git shows a change.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    None,
    /// Those with a mark that an edit would take away.
    Marked,
    All,
}

pub type Row<'a> = (Session, &'a Worktree);

impl Worktrees {
    pub fn refresh_soon(&self, repository: &Repository, depth: Depth) {
        let mut due = lock(&self.memory.rows.due);
        let known = due.repositories.entry(repository.clone()).or_insert(depth);
        *known = depth.max(*known);
        self.memory.rows.is_due.notify_one();
    }

    /// A frontend is showing the rows. Gives whether they will be read again for it.
    pub fn glanced_at(&self) -> bool {
        let mut due = lock(&self.memory.rows.due);
        if due.next_glance.is_some_and(|next| Instant::now() < next) {
            return false;
        }
        (due.has_glance, due.next_glance) = (true, Some(Instant::now() + GLANCE_GAP));
        self.memory.rows.is_due.notify_one();
        true
    }

    /// As [`Worktrees::glanced_at`]. It waits a moment if a row has a mark that may be out of date.
    pub async fn glance(&self) {
        let mut glances = self.memory.rows.glances.subscribe();
        let has_marks = |tracker: &Tracker| tracker.live_sessions().any(is_marked);
        if self.glanced_at() && self.engine.read(has_marks).await.unwrap_or(false) {
            let _ = timeout(GLANCE_WAIT, glances.changed()).await;
        }
    }

    /// It wakes by itself only while a CI is pending.
    pub async fn follow(self: Arc<Self>) {
        let Memory { due, is_due, glances } = &self.memory.rows;
        loop {
            let is_polling = !self.with_pending_ci().is_empty();
            let patience = if is_polling { PULL_REQUEST_GAP } else { Duration::MAX };
            if timeout(patience, is_due.notified()).await.is_err() {
                self.with_pending_ci().iter().for_each(|it| self.refresh_soon(it, Depth::None));
            }
            if std::mem::take(&mut lock(due).has_glance) {
                let began = Instant::now();
                for repository in self.with_work_on_show().await {
                    self.refresh_rows(&repository, Depth::Marked).await;
                }
                let gap = (began.elapsed() * GLANCE_SHARE).clamp(GLANCE_GAP, MAX_GLANCE_GAP);
                lock(due).next_glance = Some(began + gap);
                glances.send_replace(());
            }
            let repositories = std::mem::take(&mut lock(due).repositories);
            for (repository, depth) in repositories {
                self.refresh_rows(&repository, depth).await;
            }
        }
    }

    async fn with_work_on_show(&self) -> BTreeSet<Repository> {
        let folders = |tracker: &Tracker| {
            let shown = tracker
                .live_sessions()
                .filter(|it| it.details.checkout.suffix.is_some() || is_marked(it));
            BTreeSet::from_iter(shown.filter_map(|it| Some(PathBuf::from(it.work_folder()?))))
        };
        let mut repositories = BTreeSet::new();
        for folder in self.engine.read(folders).await.unwrap_or_default() {
            repositories.extend(Repository::around(&folder).await.ok().flatten().map(|it| it.0));
        }
        repositories
    }

    async fn refresh_rows(self: &Arc<Self>, repository: &Repository, depth: Depth) {
        let Ok(overview) = self.overview(repository).await else { return };
        let rows = self.rows_in(&overview).await;
        let is_deep = |worktree: &&Worktree| {
            let has_mark = rows.iter().any(|(session, own)| own == worktree && is_marked(session));
            depth == Depth::All && !worktree.is_main || depth >= Depth::Marked && has_mark
        };
        let (deep, mut others): (Vec<_>, Vec<_>) = overview.worktrees.iter().partition(is_deep);
        others.retain(|worktree| rows.iter().any(|(_, own)| own == worktree));
        self.refresh(&overview, deep, true).await;
        self.refresh(&overview, others, false).await;
        self.tell_rows(&overview).await;
        let worktrees = self.clone();
        tokio::spawn(async move {
            if worktrees.ask_for_pull_requests(&overview, None, PULL_REQUEST_GAP).await {
                worktrees.refresh_soon(&overview.repository, Depth::None);
            }
        });
    }

    /// The sessions of the inbox that work in this repository, each with its worktree.
    pub async fn rows_in<'a>(&self, overview: &'a Overview) -> Vec<Row<'a>> {
        let tops = Vec::from_iter(overview.worktrees.iter().map(|it| it.folder.clone()));
        let inside = move |tracker: &Tracker| {
            let is_inside = |folder: &str| tops.iter().any(|top| lies_in(folder.as_ref(), top));
            let listed = tracker.sessions().filter(|it| it.is_listed() && !it.is_demo());
            Vec::from_iter(listed.filter(|it| it.work_folder().is_some_and(is_inside)).cloned())
        };
        let mut rows = Vec::new();
        for session in self.engine.read(inside).await.unwrap_or_default() {
            let folder = Path::new(session.work_folder().unwrap_or_default());
            let mut worktree = overview.at(folder);
            if worktree.is_none() {
                // It may be in a submodule, or in another repository below this one.
                let top = Repository::around(folder).await.ok().flatten().map(|(_, top)| top);
                worktree = top.and_then(|top| overview.at(&top));
            }
            rows.extend(worktree.map(|worktree| (session, worktree)));
        }
        rows
    }

    /// From the last readings. It looks at no file.
    pub async fn tell_rows(&self, overview: &Overview) {
        let _held = self.lock_rows(&overview.repository).await;
        let rows = self.rows_in(overview).await;
        let mut inputs = Vec::new();
        for ((session, worktree), mut surroundings) in
            rows.iter().zip(self.compare(overview, &rows).await)
        {
            let details = &session.details;
            let mut remark = |remark| inputs.push(Input::Remarked(session.id.clone(), remark));
            let ended_at = session.turn.as_ref().and_then(|turn| turn.end()).map(|end| end.at);
            let reading =
                self.reading(worktree).filter(|it| ended_at.is_some_and(|end| end <= it.at));
            if let Some(size) = reading.map(|it| it.size).filter(|it| Some(*it) != details.changes)
            {
                remark(Remark::Changed(Some(size)));
            }
            let check = self.check_in(worktree, details.checks.last.as_ref());
            // One that has ended keeps the result that it was announced with.
            let is_current = session.is_live() || session.held_answer().is_some();
            if check != details.checks.last && is_current && !session.is_command() {
                remark(Remark::Checked(check));
            }
            surroundings.work = self
                .work(overview, worktree)
                .filter(|it| worktree.branch.as_ref() != Some(&it.base));
            if surroundings != details.surroundings {
                inputs.push(Input::Surveyed(session.id.clone(), surroundings));
            }
        }
        if !inputs.is_empty() {
            let _ = self.engine.apply(inputs).await;
        }
    }
}

fn is_marked(session: &Session) -> bool {
    let details = &session.details;
    details.checks.last.as_ref().is_some_and(|check| !check.is_stale)
        || !details.surroundings.collisions.is_empty()
}
