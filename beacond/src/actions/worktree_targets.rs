//! The worktree that a word means: by a session in it, or by its branch, its label or its folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use beacon_core::SessionId;
use beacon_proto::Reason;
use beacon_proto::v1::Target;
use beacon_system::text;

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result, invalid};
use crate::base::blocking;
use crate::git::{Repository, Worktree};
use crate::places::Caller;
use crate::remote;
use crate::store::ledger::{Phase, Record};
use crate::worktrees::Overview;

pub enum Found {
    /// It may be the main checkout.
    Here(Box<Overview>, Worktree),
    /// Wholly, or in part.
    Removed(Record),
    /// With what it is called there.
    OnHost(String, Target),
}

impl Actions {
    /// `directory` is the caller's.
    pub(super) async fn find_worktree(
        &self,
        target: Option<Target>,
        caller: &Caller,
        directory: Option<&str>,
    ) -> Result<Found> {
        let name = target.ok_or_else(|| invalid("a target is needed"))?.name.trim().to_owned();
        if let Some(far) = self.on_named_host(&name) {
            return Ok(far);
        }
        if let Some(folder) = as_folder(&name, directory) {
            return self.worktree_at(&folder).await;
        }
        let mut found = BTreeMap::new();
        for repository in self.worktrees.known_repositories(directory).await {
            let Ok(overview) = self.worktrees.overview(&repository).await else { continue };
            for worktree in self.worktrees.linked(&overview) {
                if is_called(&name, &overview.project, worktree.branch.as_deref(), &worktree.folder)
                {
                    let here = Found::Here(Box::new(overview.clone()), worktree.clone());
                    found.insert(worktree.folder.display().to_string(), here);
                }
            }
        }
        let mut removed = self.removed_worktrees(&name, directory).await;
        for record in removed.extract_if(.., |record| matches!(record.phase, Phase::Removing(_))) {
            found.insert(record.folder.display().to_string(), Found::Removed(record));
        }
        let outside = self.add_those_of_sessions(&name, caller, &mut found).await?;
        if found.is_empty() {
            for far in self.far_worktrees().await.0 {
                if is_called(&name, &far.project, far.branch.as_deref(), far.folder.as_ref()) {
                    found.extend(self.on_named_host(&far.target()).map(|it| (far.target(), it)));
                }
            }
        }
        if found.is_empty() {
            let is_sibling =
                |it: &Record| it.group.as_ref() == Some(&name) && it.removal().is_none();
            let siblings = self.worktrees.records(is_sibling);
            if !siblings.is_empty() {
                let folders = siblings.iter().map(|it| it.folder.display().to_string());
                return Err(ambiguous(&name, folders));
            }
        }
        if found.len() > 1 {
            return Err(ambiguous(&name, found.into_keys()));
        }
        let found = found.into_values().next().or(removed.pop().map(Found::Removed));
        found.ok_or_else(|| outside.unwrap_or_else(|| unknown(&name)))
    }

    pub(super) fn on_named_host(&self, name: &str) -> Option<Found> {
        let (name, host) =
            name.rsplit_once('@').filter(|(_, host)| self.remotes.mirrors.has(host))?;
        Some(Found::OnHost(host.to_owned(), Target { name: name.to_owned() }))
    }

    /// Gives the error of a session that is in no repository, if there is one.
    async fn add_those_of_sessions(
        &self,
        name: &str,
        caller: &Caller,
        found: &mut BTreeMap<String, Found>,
    ) -> Result<Option<ApiError>> {
        let mut outside = None;
        for session in self.sessions_named(name, caller).await? {
            if let Some(host) = &session.host {
                let target = Target { name: remote::own_id(&session.id).to_owned() };
                let place = remote::qualify(session.cwd(), host);
                found.insert(place, Found::OnHost(host.clone(), target));
                continue;
            }
            let session = self.session(&SessionId(session.id)).await?;
            let folder = Path::new(session.work_folder().unwrap_or_default());
            if !blocking::look(folder, Path::try_exists).await.unwrap_or(false) {
                continue;
            }
            match self.worktrees.overview_around(folder).await {
                Ok((overview, Some(worktree))) => {
                    let place = worktree.folder.display().to_string();
                    found.entry(place).or_insert(Found::Here(Box::new(overview), worktree));
                }
                other => outside = other.err(),
            }
        }
        Ok(outside)
    }

    pub(super) async fn worktree_at(&self, folder: &Path) -> Result<Found> {
        let name = folder.to_string_lossy();
        let mut removed = self.removed_worktrees(&name, None).await;
        if let Some(record) = removed.pop_if(|record| matches!(record.phase, Phase::Removing(_))) {
            return Ok(Found::Removed(record));
        }
        if blocking::look(folder, Path::try_exists).await.unwrap_or(true) {
            let (overview, worktree) = self.worktrees.overview_around(folder).await?;
            return Ok(Found::Here(Box::new(overview), worktree.ok_or_else(|| unknown(&name))?));
        }
        for repository in self.worktrees.known_repositories(None).await {
            if let Ok(overview) = self.worktrees.overview(&repository).await
                && let Some(worktree) = overview.at(folder).cloned()
            {
                return Ok(Found::Here(Box::new(overview), worktree));
            }
        }
        removed.pop().map(Found::Removed).ok_or_else(|| unknown(&name))
    }

    /// Those of this name, with the caller's repository's and the latest last.
    pub(super) async fn removed_worktrees(
        &self,
        name: &str,
        directory: Option<&str>,
    ) -> Vec<Record> {
        let mut named = Vec::new();
        for record in self.worktrees.records(|record| record.removal().is_some()) {
            let project = self.folders.get_soon(&record.root.to_string_lossy()).await.project;
            let branch = record.removal().and_then(|it| it.branch.as_ref()).map(|it| it.0.as_str());
            let is_its_folder = as_folder(name, directory).is_some_and(|it| it == record.folder);
            if is_its_folder || is_called(name, &project, branch, &record.folder) {
                named.push(record);
            }
        }
        let own = Repository::around(directory.unwrap_or("/").as_ref()).await.ok().flatten();
        let is_own =
            |record: &Record| own.as_ref().is_some_and(|(own, _)| own.common == record.common);
        // What a launch has cleared away took no branch with it, and comes first.
        named.sort_by_key(|it| (is_own(it), it.removal().map(|it| (it.branch.is_some(), it.at))));
        named
    }
}

/// No branch's name begins with a slash or a dot.
fn as_folder(name: &str, directory: Option<&str>) -> Option<PathBuf> {
    let is_relative =
        [".", ".."].contains(&name) || name.starts_with("./") || name.starts_with("../");
    let from = directory.filter(|_| is_relative).or(name.starts_with('/').then_some("/"));
    Some(Path::new(from?).join(name))
}

/// One with no branch goes by its folder's name.
fn is_called(name: &str, project: &str, branch: Option<&str>, folder: &Path) -> bool {
    let own = branch.or(folder.file_name().and_then(|name| name.to_str())).unwrap_or_default();
    [own, &format!("{project}/{own}")].iter().any(|it| text::folded(it) == text::folded(name))
}

pub(super) fn ambiguous(name: &str, places: impl Iterator<Item = String>) -> ApiError {
    let places =
        String::from_iter(places.take(12).map(|place| format!("\n  {}", text::line(&place))));
    let message = format!("`{}` could mean any of these:{places}", text::fit(name, 80));
    ApiError::new(Reason::TargetAmbiguous, message, "name one by its folder")
}

fn unknown(name: &str) -> ApiError {
    let message = format!("no session or worktree matches `{}`", text::fit(name, 200));
    ApiError::new(Reason::TargetNotFound, message, "list them with `beacon worktrees`")
}

pub(super) fn removed() -> ApiError {
    let hint = "`beacon finish --undo` brings it back";
    ApiError::new(Reason::NoRepository, "that worktree has been removed", hint)
}
