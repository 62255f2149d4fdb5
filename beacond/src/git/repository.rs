//! A repository, and its worktrees as git lists them.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::command::{Git, Oid};
use super::error::Result;
use super::folders::plain_name;
use super::locate::{Location, after, locate, rebased_branch};
use crate::base::blocking;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Repository {
    /// The main checkout or, if there is none, the folder that the project is named after.
    pub root: PathBuf,
    /// Where git keeps what all of its worktrees share.
    pub common: PathBuf,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Worktree {
    pub folder: PathBuf,
    /// Where git keeps its `HEAD` and its index.
    pub private: PathBuf,
    /// `None` before the first commit.
    pub head: Option<Oid>,
    /// Also while it is being rebased.
    pub branch: Option<String>,
    pub is_main: bool,
    pub is_locked: bool,
    /// Its folder has been deleted.
    pub is_missing: bool,
    pub operation: Option<Operation>,
    /// When its index was written, and its size. There is none until its checkout is whole.
    pub index: Option<(SystemTime, u64)>,
}

/// What git is in the middle of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation(pub &'static str);

const OPERATIONS: [(&str, Operation); 6] = [
    ("rebase-merge", Operation("rebase")),
    ("rebase-apply", Operation("rebase")),
    ("MERGE_HEAD", Operation("merge")),
    ("CHERRY_PICK_HEAD", Operation("cherry-pick")),
    ("REVERT_HEAD", Operation("revert")),
    ("BISECT_LOG", Operation("bisect")),
];

impl Repository {
    /// With the top of the worktree that holds the folder. `None` outside a repository.
    pub async fn around(folder: &Path) -> Result<Option<(Repository, PathBuf)>> {
        // On a Mac with no developer tools, running git at all opens a dialog.
        let find = |folder: &Path| {
            let Some(location) = locate(folder)?.filter(Location::is_project) else {
                // One that may not be read could be in a repository all the same.
                let listing = folder.read_dir().err();
                listing
                    .filter(|it| it.kind() == io::ErrorKind::PermissionDenied)
                    .map_or(Ok(()), Err)?;
                let is_bare = folder.join("HEAD").is_file() && folder.join("objects").is_dir();
                let real = is_bare.then(|| folder.canonicalize()).transpose()?;
                return Ok(real.map(|real| [real.clone(), real.clone(), real]));
            };
            let common = location.common.as_ref().unwrap_or(&location.private).canonicalize()?;
            Ok(Some([location.main_folder().canonicalize()?, common, location.top.canonicalize()?]))
        };
        let Some([mut root, common, top]) = blocking::look(folder, find).await? else {
            return Ok(None);
        };
        // A submodule's git folder lies in its parent's, and says where its checkout is.
        if root == common
            && let Ok(checkout) = Git::quiet(&common).run(&["config", "core.worktree"]).await
        {
            root = blocking::look(&common.join(checkout), Path::canonicalize).await?;
        }
        Ok(Some((Repository { root, common }, top)))
    }

    pub fn git(&self) -> Git {
        Git::quiet(&self.root)
    }

    /// The main one comes first, if there is one.
    pub async fn worktrees(&self) -> Result<Vec<Worktree>> {
        let listed = self.git().run(&["worktree", "list", "--porcelain"]).await?;
        let repository = self.clone();
        let read = move || {
            let private_folders = private_folders(&repository.common);
            let entries = listed.split("\n\n").enumerate();
            let entry = |(index, entry)| repository.entry(entry, index == 0, &private_folders);
            Ok(entries.filter_map(entry).collect())
        };
        Ok(blocking::patiently(&self.root, read).await?)
    }

    fn entry(
        &self,
        entry: &str,
        is_main: bool,
        private_folders: &HashMap<PathBuf, PathBuf>,
    ) -> Option<Worktree> {
        let field = |name: &str| entry.lines().find_map(|line| line.strip_prefix(name));
        let (folder, private) = match is_main {
            true if field("bare").is_some() => return None,
            true => (self.root.clone(), self.common.clone()),
            false => {
                let folder = real(field("worktree ")?.as_ref());
                (folder.clone(), private_folders.get(&folder)?.clone())
            }
        };
        let branch = field("branch refs/heads/").map(str::to_owned);
        let index = private.join("index").metadata().ok();
        let operation = OPERATIONS.iter().find(|(file, _)| private.join(file).exists());
        Some(Worktree {
            head: field("HEAD ").filter(|id| id.contains(|c| c != '0')).map(str::to_owned),
            branch: branch.or_else(|| rebased_branch(&private).ok()?),
            is_main,
            is_locked: field("locked").is_some(),
            is_missing: !folder.join(".git").exists(),
            operation: operation.map(|(_, operation)| *operation),
            index: index.and_then(|index| Some((index.modified().ok()?, index.len()))),
            folder,
            private,
        })
    }

    /// Beside the checkout, and beside any other that holds it, so that no `git clean` or test
    /// runner there reaches them.
    pub async fn usual_worktrees_folder(&self) -> Result<PathBuf> {
        let beside = |root: &Path| {
            let (mut outer, mut name) = (root.to_owned(), plain_name(root));
            while let Some(parent) = outer.parent()
                && let Some(around) = locate(parent)?.filter(Location::is_project)
            {
                name = format!("{}-{name}", plain_name(&around.top));
                outer = around.top;
            }
            io::Result::Ok(outer.with_file_name(format!("{name}.worktrees")))
        };
        Ok(blocking::look(&self.root, beside).await?)
    }
}

/// By the folder of each linked worktree.
fn private_folders(common: &Path) -> HashMap<PathBuf, PathBuf> {
    let with_folder = |private: PathBuf| {
        let link = private.join(after(&private.join("gitdir"), "").ok()??);
        Some((real(link.parent()?), private))
    };
    let entries = common.join("worktrees").read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter_map(with_folder).collect()
}

fn real(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.to_owned())
}
