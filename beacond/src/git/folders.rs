//! Which project a folder belongs to.

use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex};
use std::thread::ThreadId;
use std::time::Duration;

use beacon_agents::kit::folder::is_missing;
use beacon_core::Folder;
use beacon_system::files::lies_in;
use beacon_system::{duration, touch};
use tokio::sync::Notify;

use super::locate::{Location, locate};
use crate::base::{blocking, lock};
use crate::config::{self, Config};

const MAX_REMEMBERED: usize = 4096;
/// A folder on a dead network mount must not hold up a hook.
const LOOKUP_DEADLINE: Duration = Duration::from_millis(100);
/// For look-ups under way, stuck or not.
const MAX_THREADS: usize = touch::MAX_STUCK;

#[derive(Clone, Debug, Default)]
pub struct Folders(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    state: Mutex<State>,
    /// A look-up has ended, for threads and for tasks.
    ended: Condvar,
    ended_async: Notify,
}

#[derive(Debug, Default)]
struct State {
    /// Each folder's root: its repository's main folder or, outside one, itself.
    known: HashMap<String, PathBuf>,
    /// The same for worktrees, also those that have been removed.
    worktrees: HashMap<String, PathBuf>,
    unstored: Vec<(String, PathBuf)>,
    /// The settings' names for folders.
    names: Vec<(PathBuf, String)>,
    running: HashMap<String, ThreadId>,
    /// The folders that were given their own name for a project, for lack of an answer.
    guessed: HashSet<String>,
    /// The answers that those have given since.
    late: Vec<Folder>,
}

impl State {
    /// The name of the deepest named folder that holds this one.
    fn name_of(&self, path: &Path) -> Option<&String> {
        let around = self.names.iter().filter(|(folder, _)| lies_in(path, folder));
        around.max_by_key(|(folder, _)| folder.components().count()).map(|(_, name)| name)
    }

    fn given_name(&self, cwd: &Path, root: &Path) -> Option<&String> {
        let own = self.name_of(cwd);
        if lies_in(cwd, root) { own } else { self.name_of(root).or(own) }
    }

    fn folder(&self, cwd: &str, root: &Path) -> Folder {
        let name = self.given_name(cwd.as_ref(), root);
        Folder { cwd: cwd.to_owned(), project: name.cloned().unwrap_or_else(|| plain_name(root)) }
    }
}

impl Folders {
    /// Its repository's main folder or, outside one, itself. `None` until it has been looked up.
    pub(crate) fn root_of(&self, cwd: &str) -> Option<PathBuf> {
        lock(&self.0.state).known.get(cwd).cloned()
    }

    /// What the settings call a folder of the repository at `root`.
    pub(crate) fn given_name(&self, cwd: &Path, root: &Path) -> Option<String> {
        lock(&self.0.state).given_name(cwd, root).cloned()
    }

    /// Each folder that the settings name, with that name.
    pub(crate) fn given_names(&self) -> Vec<(PathBuf, String)> {
        lock(&self.0.state).names.clone()
    }

    pub(crate) fn remember_worktrees(&self, stored: Vec<(String, PathBuf)>) {
        lock(&self.0.state).worktrees.extend(stored);
    }

    pub(crate) fn roots_of_worktrees(&self) -> HashSet<PathBuf> {
        lock(&self.0.state).worktrees.values().cloned().collect()
    }

    pub(crate) fn take_new_worktrees(&self) -> Vec<(String, PathBuf)> {
        std::mem::take(&mut lock(&self.0.state).unstored)
    }

    pub(crate) async fn take_names(&self, config: &Config) {
        let mut names = config.named_folders(&std::env::home_dir().unwrap_or_default());
        for (folder, name) in names.clone() {
            names
                .extend(blocking::look(&folder, Path::canonicalize).await.map(|real| (real, name)));
        }
        lock(&self.0.state).names = names;
    }

    pub(crate) async fn follow_names(self, mut settings: config::Current) {
        while settings.changed().await.is_ok() {
            let config = settings.borrow_and_update().clone();
            self.take_names(&config).await;
        }
    }

    /// Waits a moment for the disk. If that does not answer, the folder's own name stands in.
    pub fn get(&self, cwd: &str) -> Folder {
        if self.start_lookup(cwd) {
            let is_running = |state: &mut State| state.running.contains_key(cwd);
            let deadline = duration::patience(LOOKUP_DEADLINE);
            drop(self.0.ended.wait_timeout_while(lock(&self.0.state), deadline, is_running));
        }
        self.known_or_guessed(cwd)
    }

    /// As [`Folders::get`], for the runtime's thread.
    pub async fn get_soon(&self, cwd: &str) -> Folder {
        if self.start_lookup(cwd) {
            let ended = self.until(|state| (!state.running.contains_key(cwd)).then_some(()));
            let _ = tokio::time::timeout(duration::patience(LOOKUP_DEADLINE), ended).await;
        }
        self.known_or_guessed(cwd)
    }

    /// Waits for folders whose project had been guessed to answer.
    pub(crate) async fn late_answers(&self) -> Vec<Folder> {
        self.until(|state| Some(std::mem::take(&mut state.late)).filter(|late| !late.is_empty()))
            .await
    }

    /// Asks again those that were turned away because another was stuck above them.
    pub(crate) fn retry_guessed(&self) {
        lock(&self.0.state).running.retain(|_, thread| !touch::is_given_up(*thread));
        let guessed = lock(&self.0.state).guessed.clone();
        for cwd in guessed {
            self.start_lookup(&cwd);
        }
    }

    async fn until<T>(&self, check: impl Fn(&mut State) -> Option<T>) -> T {
        loop {
            let ended = self.0.ended_async.notified();
            if let Some(found) = check(&mut lock(&self.0.state)) {
                return found;
            }
            ended.await;
        }
    }

    /// Returns whether an answer is worth waiting for. One that has missed a deadline is not.
    fn start_lookup(&self, cwd: &str) -> bool {
        let mut state = lock(&self.0.state);
        if state.known.contains_key(cwd) {
            return false;
        }
        let may_start =
            state.running.len() < MAX_THREADS && !touch::is_stuck_at_or_above(Path::new(cwd));
        if may_start && !state.running.contains_key(cwd) {
            let folders = self.clone();
            let owned = cwd.to_owned();
            if let Ok(lookup) = std::thread::Builder::new().spawn(move || folders.look_up(&owned)) {
                state.running.insert(cwd.to_owned(), lookup.thread().id());
            }
        }
        state.running.contains_key(cwd) && !state.guessed.contains(cwd)
    }

    fn look_up(&self, cwd: &str) {
        let remembered = lock(&self.0.state).worktrees.get(cwd).cloned();
        let found = match remembered.clone().filter(|_| is_missing(cwd.as_ref())) {
            Some(root) => Ok(root),
            None => project_root(Path::new(cwd)),
        };
        let mut state = lock(&self.0.state);
        state.running.remove(cwd);
        if let Ok(root) = found {
            let is_new = !lies_in(cwd.as_ref(), &root) && remembered.as_ref() != Some(&root);
            if is_new && state.unstored.len() < MAX_REMEMBERED {
                state.worktrees.insert(cwd.to_owned(), root.clone());
                state.unstored.push((cwd.to_owned(), root.clone()));
            }
            if state.known.len() >= MAX_REMEMBERED {
                state.known.clear();
            }
            if state.guessed.remove(cwd) && state.late.len() < MAX_REMEMBERED {
                let folder = state.folder(cwd, &root);
                state.late.push(folder);
            }
            state.known.insert(cwd.to_owned(), root);
        }
        self.0.ended.notify_all();
        self.0.ended_async.notify_waiters();
    }

    fn known_or_guessed(&self, cwd: &str) -> Folder {
        let mut state = lock(&self.0.state);
        if let Some(root) = state.known.get(cwd) {
            return state.folder(cwd, root);
        }
        if state.guessed.len() < MAX_REMEMBERED {
            state.guessed.insert(cwd.to_owned());
        }
        state.folder(cwd, cwd.as_ref())
    }
}

fn project_root(cwd: &Path) -> io::Result<PathBuf> {
    let repository = locate(cwd)?.filter(Location::is_project);
    let root = repository.map_or_else(|| cwd.to_owned(), |it| it.main_folder());
    // Only there do both spellings lead to one folder.
    let composed =
        root.to_str().filter(|_| cfg!(target_os = "macos")).map(beacon_system::text::composed);
    Ok(composed.map_or(root, PathBuf::from))
}

/// What a project is called if the settings do not name it.
pub fn plain_name(root: &Path) -> String {
    let name = root.file_name().unwrap_or(root.as_os_str()).to_string_lossy();
    beacon_system::text::composed(
        name.strip_suffix(".git").filter(|name| !name.is_empty()).unwrap_or(&name),
    )
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_subfolder_and_a_worktree_take_the_repositorys_name_past_any_empty_git_folder() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for dir in
            ["api/.git/worktrees/fix", "api/src/deep", "fix/src", "plain", ".git", "api/src/.git"]
        {
            fs::create_dir_all(at(dir)).unwrap();
        }
        fs::write(at("api/.git/worktrees/fix/commondir"), "../..\n").unwrap();
        fs::write(at("api/.git/HEAD"), "ref: refs/heads/main\n").unwrap();
        fs::write(at("fix/.git"), "gitdir: ../api/.git/worktrees/fix\r\n").unwrap();
        let project = |path| plain_name(&project_root(&at(path)).unwrap());
        assert_eq!(
            [project("api/src/deep"), project("fix/src"), project("plain")],
            ["api", "api", "plain"]
        );
    }
}
