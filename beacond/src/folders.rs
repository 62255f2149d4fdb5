//! Which project a folder belongs to.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_core::Folder;
use beacon_system::duration;

use crate::lock;

const MAX_REMEMBERED: usize = 4096;
/// A folder on a dead network mount must not hold up a hook.
const LOOKUP_DEADLINE: Duration = Duration::from_millis(100);

#[derive(Clone, Debug, Default)]
pub struct Folders(Arc<Mutex<HashMap<String, Folder>>>);

impl Folders {
    /// May read the disk.
    pub fn get(&self, cwd: &str) -> Folder {
        if let Some(folder) = lock(&self.0).get(cwd) {
            return folder.clone();
        }
        self.remember(cwd, repository(Path::new(cwd)).as_deref())
    }

    /// As [`Folders::get`], but off the runtime's thread and with a deadline.
    pub async fn get_soon(&self, cwd: &str) -> Folder {
        if let Some(folder) = lock(&self.0).get(cwd) {
            return folder.clone();
        }
        let folders = self.clone();
        let owned = cwd.to_owned();
        let lookup = tokio::task::spawn_blocking(move || folders.get(&owned));
        match tokio::time::timeout(duration::patience(LOOKUP_DEADLINE), lookup).await {
            Ok(Ok(folder)) => folder,
            _ => self.remember(cwd, None),
        }
    }

    fn remember(&self, cwd: &str, repository: Option<&Path>) -> Folder {
        let name =
            repository.unwrap_or(Path::new(cwd)).file_name().map(|name| name.to_string_lossy());
        let name = name.as_deref().unwrap_or(cwd);
        let project = name.strip_suffix(".git").filter(|name| !name.is_empty()).unwrap_or(name);
        let folder = Folder { cwd: cwd.to_owned(), project: project.to_owned() };
        let mut known = lock(&self.0);
        if known.len() >= MAX_REMEMBERED {
            known.clear();
        }
        known.insert(cwd.to_owned(), folder.clone());
        folder
    }
}

/// The folder of the repository around `cwd`. For a worktree, that of the main one.
fn repository(cwd: &Path) -> Option<PathBuf> {
    let root = cwd.ancestors().find(|dir| dir.join(".git").exists())?;
    let main = || {
        let link = fs::read_to_string(root.join(".git")).ok()?;
        let private = root.join(link.strip_prefix("gitdir:")?.trim());
        let common = private.join(fs::read_to_string(private.join("commondir")).ok()?.trim());
        let common = common.canonicalize().ok()?;
        let hidden = common.file_name()?.to_string_lossy().starts_with('.');
        if hidden { common.parent().map(Path::to_owned) } else { Some(common) }
    };
    main().or(Some(root.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subfolder_and_a_worktree_take_the_repositorys_name() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for dir in ["api/.git/worktrees/fix", "api/src/deep", "fix/src", "plain"] {
            fs::create_dir_all(at(dir)).unwrap();
        }
        fs::write(at("api/.git/worktrees/fix/commondir"), "../..\n").unwrap();
        fs::write(at("fix/.git"), "gitdir: ../api/.git/worktrees/fix\r\n").unwrap();
        let project = |path| Folders::default().get(at(path).to_str().unwrap()).project;
        assert_eq!(
            [project("api/src/deep"), project("fix/src"), project("plain")],
            ["api", "api", "plain"]
        );
    }
}
