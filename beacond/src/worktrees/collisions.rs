//! Finds the live agents whose work would conflict, by merging their snapshots.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Mutex;

use beacon_core::{Collision, Surroundings};

use super::readings::Reading;
use super::rows::Row;
use super::{Overview, Worktrees};
use crate::base::lock;
use crate::git::{self, Merge, Oid, Worktree};

const MAX_FILES: usize = 100;

/// A tree of work, and the commit that it follows.
type WorkTree = (Oid, Option<Oid>);

/// By repository.
#[derive(Default)]
pub struct Memory(Mutex<HashMap<PathBuf, Known>>);

/// Work that has not changed is not compared again.
#[derive(Default)]
struct Known {
    commits: HashMap<WorkTree, Oid>,
    conflicts: HashMap<[WorkTree; 2], Vec<String>>,
}

impl Worktrees {
    /// For each of the rows, in their order. It leaves out their `work`.
    pub(super) async fn compare(&self, overview: &Overview, rows: &[Row<'_>]) -> Vec<Surroundings> {
        let common = &overview.repository.common;
        let mut known = lock(&self.memory.collisions.0).remove(common).unwrap_or_default();
        let agents = Vec::from_iter(
            rows.iter().enumerate().filter(|(_, (it, _))| it.is_live() && !it.is_command()),
        );
        let mut all = vec![Surroundings::default(); rows.len()];
        for (position, (index, one)) in agents.iter().enumerate() {
            all[*index].has_neighbours = agents.len() > 1;
            for (other_index, other) in &agents[position + 1..] {
                let files = match one.1 == other.1 {
                    true => (one.0.is_at_work() && other.0.is_at_work()).then(Vec::new),
                    false => self.conflicts(overview, [one.1, other.1], &mut known).await,
                };
                let Some(files) = files else { continue };
                for (index, (with, _)) in [(index, other), (other_index, one)] {
                    let collision = Collision {
                        session: with.id.clone(),
                        label: with.label(),
                        files: files.clone(),
                    };
                    all[*index].collisions.push(collision);
                }
            }
        }
        let current = Vec::from_iter(
            agents.iter().filter_map(|(_, row)| Some(self.reading(row.1)?.work_tree)),
        );
        known.commits.retain(|work, _| current.contains(work));
        known.conflicts.retain(|both, _| both.iter().all(|work| current.contains(work)));
        lock(&self.memory.collisions.0).insert(common.clone(), known);
        all
    }

    /// `None` if there are none, or git cannot tell.
    async fn conflicts(
        &self,
        overview: &Overview,
        pair: [&Worktree; 2],
        known: &mut Known,
    ) -> Option<Vec<String>> {
        let readings = [self.reading(pair[0])?, self.reading(pair[1])?];
        if !self.config.get().keeps_snapshots() || readings.iter().any(|it| it.touched.is_empty()) {
            return None;
        }
        let both = readings.each_ref().map(|reading| reading.work_tree.clone());
        let mut files = match known.conflicts.get(&both) {
            Some(files) => files.clone(),
            None => self.merge(overview, pair, &both, known).await.ok()?,
        };
        known.conflicts.insert(both, files.clone());
        // Edits within a submodule are not compared.
        files.retain(|file| readings.iter().all(|it| !it.edited_submodules.contains(file)));
        // One that holds more of the base brings that along, and it is none of its own work.
        let [one, other] = &readings;
        let holds_more = |it: &Reading, than: &Reading| {
            it.fork != than.fork && it.work.behind <= than.work.behind
        };
        for (worktree, (it, than)) in pair.iter().zip([(one, other), (other, one)]) {
            if holds_more(it, than) || worktree.branch.as_ref() == Some(&it.work.base) {
                files.retain(|file| it.touched.contains(file));
            }
        }
        files.truncate(MAX_FILES);
        Some(files).filter(|files| !files.is_empty())
    }

    async fn merge(
        &self,
        overview: &Overview,
        pair: [&Worktree; 2],
        both: &[WorkTree; 2],
        known: &mut Known,
    ) -> git::Result<Vec<String>> {
        let mut commits = Vec::new();
        for (worktree, work) in pair.iter().zip(both) {
            let (tree, Some(parent)) = work else { return Ok(Vec::new()) };
            if !known.commits.contains_key(work) {
                let commit = self.shadow(overview, worktree).await?.commit(tree, parent).await?;
                known.commits.insert(work.clone(), commit);
            }
            commits.extend(known.commits.get(work).cloned());
        }
        let mut shadow = self.passing_shadow(overview, pair[0]).await?;
        for worktree in pair {
            shadow.borrow(self.days_of(worktree).await);
        }
        match shadow.merge(&commits[0], &commits[1]).await {
            Ok(Merge::Clean(_)) => Ok(Vec::new()),
            Ok(Merge::Conflicts(files)) => Ok(files),
            Err(error) => {
                // Their objects may have expired.
                known.commits.retain(|work, _| !both.contains(work));
                Err(error)
            }
        }
    }
}
