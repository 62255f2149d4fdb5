//! One look at a repository's worktrees and branches, and the repositories that Beacon knows.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use beacon_core::{Hosting, Session, Tracker};
use beacon_proto::Reason;
use beacon_system::files::lies_in;
use futures_util::future::join_all;

use super::Worktrees;
use crate::base::api_error::{ApiError, Result};
use crate::git::{Base, Git, Refs, Repository, Worktree};
use crate::store::ledger::{Entry, Phase, Record};

#[derive(Clone)]
pub struct Overview {
    pub repository: Repository,
    pub project: String,
    pub worktrees: Vec<Worktree>,
    pub refs: Refs,
    /// The branch that it calls its main one, if it has no main checkout.
    bare_head: Option<String>,
}

impl Worktrees {
    pub async fn overview(&self, repository: &Repository) -> Result<Overview> {
        let git = repository.git();
        let root = repository.root.to_string_lossy();
        let (worktrees, refs, folder) =
            tokio::join!(repository.worktrees(), Refs::read(&git), self.folders.get_soon(&root));
        let (repository, project) = (repository.clone(), folder.project);
        let worktrees = worktrees?;
        let bare_head = match worktrees.iter().any(|worktree| worktree.is_main) {
            true => None,
            false => {
                Git::quiet(&repository.common).run(&["symbolic-ref", "--short", "HEAD"]).await.ok()
            }
        };
        Ok(Overview { repository, project, worktrees, refs: refs?, bare_head })
    }

    /// With the worktree that holds the folder. A bare repository's own folder is in none.
    pub async fn overview_around(&self, folder: &Path) -> Result<(Overview, Option<Worktree>)> {
        let Some((repository, top)) = Repository::around(folder).await? else {
            let message = format!("{} is in no git repository", folder.display());
            return Err(ApiError::new(Reason::NoRepository, message, "run `git status` there"));
        };
        let overview = self.overview(&repository).await?;
        let worktree = overview.at(&top).cloned();
        Ok((overview, worktree))
    }

    /// Those that a session, a record or an approval names, and the one around `also`.
    pub async fn known_repositories(&self, also: Option<&str>) -> BTreeSet<Repository> {
        let of_sessions = |tracker: &Tracker| {
            let own = tracker.sessions().filter(|it| !it.is_demo());
            BTreeSet::from_iter(own.filter_map(|it| Some(it.folder.as_ref()?.cwd.clone())))
        };
        let of_sessions = self.engine.read(of_sessions).await.unwrap_or_default();
        let root = |cwd: &String| self.folders.root_of(cwd).unwrap_or_else(|| cwd.into());
        let mut folders = BTreeSet::from_iter(of_sessions.iter().map(root));
        folders.extend(self.folders.roots_of_worktrees());
        folders.extend(self.records(|_| true).into_iter().map(|record| record.root));
        folders.extend(self.ledger.borrow().approvals.keys().cloned());
        folders.extend(also.map(PathBuf::from));
        let found = join_all(folders.iter().map(|folder| Repository::around(folder))).await;
        found.into_iter().filter_map(|found| Some(found.ok()??.0)).collect()
    }

    /// As [`Worktrees::overview`]. It drops the records of worktrees that git no longer lists.
    pub async fn tidied_overview(&self, repository: &Repository) -> Result<Overview> {
        let is_made = |it: &Record| matches!(it.phase, Phase::Ready | Phase::SettingUp(_));
        let before = self.records(|it| it.common == repository.common && is_made(it));
        let overview = self.overview(repository).await?;
        for record in before.into_iter().filter(|it| overview.at(&it.folder).is_none()) {
            if self.record_of(&record.folder).as_ref() == Some(&record) {
                let _ = self.engine.enter(Entry::Forgotten(record.id)).await;
            }
        }
        Ok(overview)
    }

    /// The linked ones, but for those in which a landing is tried.
    pub fn linked<'a>(&self, overview: &'a Overview) -> Vec<&'a Worktree> {
        let is_scratch =
            |it: &Worktree| self.record_of(&it.folder).is_some_and(|it| it.phase == Phase::Scratch);
        overview.worktrees.iter().filter(|it| !it.is_main && !is_scratch(it)).collect()
    }

    /// The branch that it is to land on. If that has gone, it is the main one.
    pub fn base_of(&self, overview: &Overview, worktree: &Worktree) -> Base {
        let named = self.record_of(&worktree.folder).and_then(|record| record.base);
        let named = named.and_then(|name| overview.refs.base(&name));
        // Before the first commit there is none.
        let unborn =
            || Base { name: worktree.branch.clone().unwrap_or_default(), ..Base::default() };
        named.or_else(|| overview.main_branch()).unwrap_or_else(unborn)
    }

    /// Also those that have ended. A session is in the worktree that it began in, and in the one
    /// that it has moved to.
    pub async fn sessions_in(
        &self,
        overview: &Overview,
        worktree: &Worktree,
    ) -> Result<Vec<Session>> {
        let folder = worktree.folder.clone();
        let below = move |tracker: &Tracker| {
            let is_below = |it: &&Session| folders_of(it).any(|own| lies_in(own, &folder));
            let own =
                tracker.sessions().filter(|it| it.hosting != Hosting::Nested && !it.is_demo());
            Vec::from_iter(own.filter(is_below).cloned())
        };
        let mut sessions = self.engine.read(below).await?;
        let is_it =
            |own: &Path| overview.holding(own).is_some_and(|it| it.folder == worktree.folder);
        sessions.retain(|session| folders_of(session).any(is_it));
        Ok(sessions)
    }
}

fn folders_of(session: &Session) -> impl Iterator<Item = &Path> {
    let first = session.folder.as_ref().map(|folder| folder.cwd.as_str());
    session.work_folder().into_iter().chain(first).map(Path::new)
}

impl Overview {
    pub fn at(&self, folder: &Path) -> Option<&Worktree> {
        self.worktrees.iter().find(|worktree| worktree.folder == folder)
    }

    /// One worktree may lie in another.
    pub fn holding(&self, folder: &Path) -> Option<&Worktree> {
        let around = self.worktrees.iter().filter(|worktree| lies_in(folder, &worktree.folder));
        around.max_by_key(|worktree| worktree.folder.components().count())
    }

    pub fn on_branch(&self, branch: &str) -> Option<&Worktree> {
        self.worktrees.iter().find(|worktree| worktree.branch.as_deref() == Some(branch))
    }

    pub fn main_branch(&self) -> Option<Base> {
        let checked_out =
            self.worktrees.iter().find(|it| it.is_main).and_then(|it| it.branch.as_deref());
        self.refs.main(self.bare_head.as_deref(), checked_out)
    }

    /// A bare repository's is the worktree of its main branch.
    pub fn main_checkout(&self) -> &Path {
        let main = self.worktrees.iter().find(|worktree| worktree.is_main);
        let main = main.or_else(|| self.on_branch(&self.main_branch()?.name));
        main.map_or(&self.repository.root, |worktree| &worktree.folder)
    }
}
