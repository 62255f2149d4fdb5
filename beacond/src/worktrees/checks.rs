//! Runs a repository's check in a worktree, and keeps each worktree's last result.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use beacon_core::{Check, CheckState};
use tokio::sync::Semaphore;

use super::{Depth, Overview, Worktrees};
use crate::base::api_error::Result;
use crate::base::lock;
use crate::base::shell::{Ran, Shell};
use crate::config::recipe::Recipe;
use crate::git::Worktree;

const AT_ONCE: usize = 2;

pub struct Memory {
    /// `None` after a run that was cut short. An output is private text, and stays in memory.
    results: Mutex<HashMap<PathBuf, Option<(Check, String)>>>,
    turns: Semaphore,
}

impl Default for Memory {
    fn default() -> Self {
        Memory { results: Mutex::default(), turns: Semaphore::new(AT_ONCE) }
    }
}

/// Takes the mark away if the run is dropped before its end.
struct Running<'a>(&'a Worktrees, &'a Overview, &'a Worktree);

impl Worktrees {
    /// Gives the result, and the end of the output.
    pub async fn run_check(
        &self,
        (overview, worktree): (&Overview, &Worktree),
        recipe: &Recipe,
        shell: &Shell,
        tries: u32,
    ) -> Result<(Check, String)> {
        let _held = self.lock_check(&worktree.folder).await;
        let _running = Running(self, overview, worktree);
        let mut check =
            Check { state: CheckState::Running, tries, tree: String::new(), is_stale: false };
        self.set_result(worktree, &check, "");
        self.tell_rows(overview).await;
        let _turn = self.memory.checks.turns.acquire().await;
        let mut record = self.record_for(overview, worktree);
        if !worktree.is_main && recipe.ports.iter().any(|name| !record.ports.contains_key(name)) {
            self.save_with_ports(&mut record, &recipe.ports).await?;
        }
        check.tree = self.read_now(overview, worktree).await?.1;
        let (line, deadline) = (
            recipe.check.as_deref().unwrap_or_default(),
            self.config.get().worktrees.check_timeout,
        );
        let Ran { has_passed, output } =
            shell.with(record.port_variables()).run(line, &worktree.folder, deadline).await;
        check.state = if has_passed { CheckState::Passed } else { CheckState::Failed };
        let (overview, tree) = self.read_now(overview, worktree).await?;
        check.is_stale = tree != check.tree;
        self.set_result(worktree, &check, &output);
        self.change_marks(worktree, |marks| marks.is_check_owed = false).await;
        self.tell_rows(&overview).await;
        Ok((check, output))
    }

    /// The repository as it is after a wait, and the tree of the worktree's files.
    async fn read_now(
        &self,
        overview: &Overview,
        worktree: &Worktree,
    ) -> Result<(Overview, String)> {
        let overview = self.overview(&overview.repository).await?;
        let (standing, _) =
            self.read(&overview, overview.at(&worktree.folder).unwrap_or(worktree)).await?;
        Ok((overview, standing.snapshot.tree))
    }

    fn set_result(&self, worktree: &Worktree, check: &Check, output: &str) {
        let result = Some((check.clone(), output.to_owned()));
        lock(&self.memory.checks.results).insert(worktree.folder.clone(), result);
    }

    /// Its last result against its last reading. `stored` is a session's, from before a restart.
    pub fn check_in(&self, worktree: &Worktree, stored: Option<&Check>) -> Option<Check> {
        let known = lock(&self.memory.checks.results)
            .get(&worktree.folder)
            .map(|it| it.as_ref().map(|it| it.0.clone()));
        let check = known.unwrap_or(stored.cloned())?;
        let reading = self.reading(worktree).filter(|_| check.state != CheckState::Running);
        Some(Check {
            is_stale: reading.map_or(check.is_stale, |it| it.snapshot != check.tree),
            ..check
        })
    }

    pub fn check_output(&self, worktree: &Worktree) -> Option<String> {
        Some(lock(&self.memory.checks.results).get(&worktree.folder)?.as_ref()?.1.clone())
    }

    pub(super) fn forget_check(&self, folder: &Path) {
        lock(&self.memory.checks.results).remove(folder);
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let Running(worktrees, overview, worktree) = self;
        let mut results = lock(&worktrees.memory.checks.results);
        let result = results.get_mut(&worktree.folder);
        if result
            .and_then(|it| it.take_if(|(check, _)| check.state == CheckState::Running))
            .is_some()
        {
            worktrees.refresh_soon(&overview.repository, Depth::None);
        }
    }
}
