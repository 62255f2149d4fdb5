//! Keeps what each turn changed, in Beacon's own folder.
//!
//! Each worktree has a folder there, with its marks and a folder of git objects for each day. A
//! day's snapshots need no other day's objects, so that old ones can simply be deleted.

use std::collections::HashMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_core::{Moment, Session, Turn};
use beacon_system::{digest, files};
use serde::{Deserialize, Serialize};

use super::{Overview, Worktrees};
use crate::base::{blocking, lock, now};
use crate::git::removal::delete_folder;
use crate::git::{self, Oid, Shadow, Worktree};

const DAY_MS: i64 = 86_400_000;
const KEPT_DAYS: i64 = 7;
const MAX_TOTAL_BYTES: u64 = 1 << 30;
const MARKS: &str = "marks.json";
/// Several agents may take turns in one checkout.
const MAX_TURNS: usize = 16;
const MAX_RECENT: usize = 4;
/// The files tell nothing of a turn that ended longer ago than this, unless it was marked then.
const MAX_LATENESS: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Memory {
    marks: Mutex<HashMap<PathBuf, Marks>>,
    has_grown: AtomicBool,
    trimmed_on: AtomicI64,
}

/// The trees that a worktree held at the moments that matter.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Marks {
    folder: PathBuf,
    /// The last few snapshots, oldest first, each with the millisecond at which it was complete.
    recent: Vec<(i64, Oid)>,
    /// Oldest first.
    turns: Vec<TurnMarks>,
    /// When the person last looked at its diff.
    pub seen: Option<Oid>,
    /// A turn has changed files and answered, and no check has run to its end since.
    pub is_check_owed: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct TurnMarks {
    id: String,
    session: String,
    before: Oid,
    after: Option<Oid>,
}

impl Marks {
    /// The trees around the last turn that has ended, or else the one before the turn that is open.
    /// With no session, it may be any agent's.
    pub fn last_turn(&self, session: Option<&str>) -> Option<(&Oid, Option<&Oid>)> {
        let own = || self.turns.iter().filter(|turn| session.is_none_or(|id| id == turn.session));
        let turn = own().rfind(|turn| turn.after.is_some()).or(own().next_back())?;
        Some((&turn.before, turn.after.as_ref()))
    }
}

impl Worktrees {
    /// What it writes goes with it.
    pub(super) async fn passing_shadow(
        &self,
        overview: &Overview,
        worktree: &Worktree,
    ) -> git::Result<Shadow> {
        Shadow::of(&overview.repository, worktree, &self.data.join("tmp")).await
    }

    /// It keeps what it writes if that worktree's snapshots are kept.
    pub async fn shadow(&self, overview: &Overview, worktree: &Worktree) -> git::Result<Shadow> {
        let mut shadow = self.passing_shadow(overview, worktree).await?;
        let folder = self.snapshots_of(&worktree.folder);
        let today = folder.join((now().0 / DAY_MS).to_string());
        let (own, is_on) = (today.clone(), self.config.get().keeps_snapshots());
        let open = move |folder: &Path| {
            let is_kept = is_on && folder.exists();
            is_kept.then(|| files::create_private_dir(&own).map(|()| days_in(folder))).transpose()
        };
        if let Some(days) = blocking::look(&folder, open).await? {
            shadow.borrow(days.into_iter().map(|(_, day)| day).filter(|day| *day != today));
            shadow.keep_in(today);
            self.memory.snapshots.has_grown.store(true, Ordering::Relaxed);
        }
        Ok(shadow)
    }

    pub(super) async fn days_of(&self, worktree: &Worktree) -> Vec<PathBuf> {
        let days = blocking::look(&self.snapshots_of(&worktree.folder), |it| Ok(days_in(it))).await;
        days.into_iter().flatten().map(|(_, day)| day).collect()
    }

    fn snapshots_of(&self, folder: &Path) -> PathBuf {
        self.all_snapshots().join(digest::of(&[&folder.to_string_lossy()]))
    }

    fn all_snapshots(&self) -> PathBuf {
        self.data.join(beacon_system::Paths::SNAPSHOTS)
    }

    /// From now on its snapshots are kept.
    pub async fn marks(&self, worktree: &Worktree) -> Marks {
        let known = lock(&self.memory.snapshots.marks).get(&worktree.folder).cloned();
        let is_on = self.config.get().keeps_snapshots();
        let file = self.snapshots_of(&worktree.folder).join(MARKS);
        let folder = worktree.folder.clone();
        let open = move |file: &Path| {
            let stored = read_marks(file).filter(|_| is_on);
            let marks = known.or(stored.clone()).unwrap_or(Marks { folder, ..Marks::default() });
            if is_on && stored.is_none() {
                // On a full disk nothing is kept, and the marks serve from memory.
                let _ = write_marks(file, &marks);
            }
            Ok(marks)
        };
        blocking::look(&file, open).await.unwrap_or_default()
    }

    pub async fn change_marks(&self, worktree: &Worktree, change: impl FnOnce(&mut Marks)) {
        let _held = self.lock_marks(&worktree.folder).await;
        let mut marks = self.marks(worktree).await;
        change(&mut marks);
        self.save_marks(worktree, marks).await;
    }

    async fn save_marks(&self, worktree: &Worktree, marks: Marks) {
        let last =
            lock(&self.memory.snapshots.marks).insert(worktree.folder.clone(), marks.clone());
        if self.config.get().keeps_snapshots() && last.as_ref() != Some(&marks) {
            let file = self.snapshots_of(&worktree.folder).join(MARKS);
            let _ = blocking::look(&file, move |file| write_marks(file, &marks)).await;
        }
    }

    /// Takes the snapshots that the edges of its last turn still lack. With no turn, it takes one
    /// for the next turn to begin from.
    pub async fn mark_turn(
        &self,
        overview: &Overview,
        worktree: &Worktree,
        session: &Session,
    ) -> git::Result {
        let _held = self.lock_marks(&worktree.folder).await;
        // Its turn may have ended meanwhile, and must not be marked as open again.
        let id = session.id.clone();
        let latest = self.engine.read(move |tracker| tracker.get(&id).cloned()).await;
        let latest = latest.ok().flatten();
        let latest = latest.as_ref().and_then(Session::last_turn);
        let turn =
            session.last_turn().map(|own| latest.filter(|it| it.id == own.id).unwrap_or(own));
        let was_kept =
            !self.config.get().keeps_snapshots() || !self.days_of(worktree).await.is_empty();
        let mut marks = self.marks(worktree).await;
        let known = marks.turns.iter().position(|it| turn.is_some_and(|turn| turn.id.0 == it.id));
        let is_old =
            |turn: &&Turn| turn.end().is_some_and(|end| now().since(end.at) > MAX_LATENESS);
        let turn = turn.filter(|turn| known.is_some() || !is_old(turn));
        let is_open = turn.is_some_and(Turn::is_open);
        if known.is_some_and(|at| marks.turns[at].after.is_none() == is_open) {
            self.refresh(overview, vec![worktree], !was_kept).await;
            return Ok(());
        }
        let (standing, shadow) = self.read(overview, worktree).await?;
        let tree = standing.snapshot.tree;
        if let Some(turn) = turn {
            let before = match known {
                Some(at) => marks.turns.remove(at).before,
                None => {
                    // One that came late may hold this turn's first edits.
                    let latest = marks.recent.iter().rfind(|(at, _)| *at <= turn.started_at.0);
                    let latest = latest.map(|(_, tree)| tree.as_str());
                    before_turn(&shadow, worktree, &tree, latest, turn.started_at).await?
                }
            };
            let has_answered =
                turn.end().is_some_and(|end| end.outcome == beacon_core::Outcome::Ready);
            marks.is_check_owed |= has_answered && before != tree;
            let after = (!is_open).then(|| tree.clone());
            marks.turns.push(TurnMarks {
                id: turn.id.0.clone(),
                session: session.id.0.clone(),
                before,
                after,
            });
            marks.turns.drain(..marks.turns.len().saturating_sub(MAX_TURNS));
        }
        marks.recent.push((now().0, tree));
        marks.recent.drain(..marks.recent.len().saturating_sub(MAX_RECENT));
        self.save_marks(worktree, marks).await;
        Ok(())
    }

    pub(super) async fn drop_snapshots(&self, folder: &Path) {
        let _held = self.lock_marks(folder).await;
        lock(&self.memory.snapshots.marks).remove(folder);
        let own = self.snapshots_of(folder);
        let _ = blocking::at_length(move || delete_folder(&own)).await;
    }

    /// It looks only once a day, and after something has been written.
    pub fn trim_snapshots(self: &Arc<Self>, aged: Moment) {
        let Memory { has_grown, trimmed_on, .. } = &self.memory.snapshots;
        let is_on = self.config.get().keeps_snapshots();
        let today = if is_on { aged.0 / DAY_MS } else { i64::MAX };
        let is_new_day = trimmed_on.swap(today, Ordering::Relaxed) != today;
        if has_grown.swap(false, Ordering::Relaxed) || is_new_day {
            let worktrees = self.clone();
            tokio::spawn(async move {
                let all = worktrees.all_snapshots();
                let gone = blocking::at_length(move || trim(&all, today)).await;
                for folder in gone.unwrap_or_default() {
                    worktrees.forget(&folder).await;
                }
            });
        }
    }

    /// Of a daemon that was killed.
    pub async fn clear_temporary_files(&self) {
        let folder = self.data.join("tmp");
        let _ = blocking::patiently(&self.data, move || delete_folder(&folder)).await;
    }
}

/// `latest` is the last snapshot before the turn, whose objects may have gone.
async fn before_turn(
    shadow: &Shadow,
    worktree: &Worktree,
    tree: &str,
    latest: Option<&str>,
    began: Moment,
) -> git::Result<Oid> {
    if let Some(latest) = latest
        && let Ok(before) = shadow.rewind(&worktree.folder, tree, latest, began).await
    {
        return Ok(before);
    }
    let committed = shadow.tree_or_nothing(worktree.head.as_deref()).await?;
    shadow.rewind(&worktree.folder, tree, &committed, began).await
}

fn read_marks(file: &Path) -> Option<Marks> {
    serde_json::from_slice(&fs::read(file).ok()?).ok()
}

/// It waits for no disk, since marks that a power cut takes are no loss.
fn write_marks(file: &Path, marks: &Marks) -> io::Result<()> {
    file.parent().map(files::create_private_dir).transpose()?;
    let draft = file.with_added_extension(format!("{:x}", fastrand::u32(..)));
    fs::write(&draft, serde_json::to_vec(marks)?)?;
    fs::rename(draft, file)
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn days_in(folder: &Path) -> Vec<(i64, PathBuf)> {
    entries(folder)
        .filter_map(|day| Some((day.file_name()?.to_str()?.parse().ok()?, day)))
        .collect()
}

/// Deletes the days that are too old or too many. Gives the worktrees that have gone.
fn trim(all: &Path, today: i64) -> io::Result<Vec<PathBuf>> {
    let mut days = Vec::from_iter(entries(all).flat_map(|folder| days_in(&folder)));
    days.sort();
    let mut total = 0;
    for (day, folder) in days.into_iter().rev() {
        let objects = entries(&folder).flat_map(|part| Vec::from_iter(entries(&part)));
        total +=
            objects.filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>();
        if today.saturating_sub(day) >= KEPT_DAYS || total > MAX_TOTAL_BYTES {
            delete_folder(&folder)?;
            folder.parent().filter(|own| days_in(own).is_empty()).map(delete_folder).transpose()?;
        }
    }
    let folders =
        entries(all).filter_map(|own| read_marks(&own.join(MARKS))).map(|marks| marks.folder);
    Ok(folders.filter(|folder| beacon_agents::kit::folder::is_missing(folder)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_days_go_and_so_do_the_oldest_past_the_total() {
        let all = tempfile::tempdir().unwrap();
        let half = MAX_TOTAL_BYTES / 2;
        for (day, size) in [
            ("a/100", 1),
            ("a/94", 1),
            ("a/93", 1),
            ("b/90", 1),
            ("c/99", half),
            ("d/98", half - 2),
            ("e/92", 1),
        ] {
            fs::create_dir_all(all.path().join(day).join("ab")).unwrap();
            fs::File::create(all.path().join(day).join("ab/cd")).unwrap().set_len(size).unwrap();
        }
        let left = |today| {
            trim(all.path(), today).unwrap();
            let mut days =
                Vec::from_iter(entries(all.path()).flat_map(|it| days_in(&it)).map(|(day, _)| day));
            days.sort();
            (days, entries(all.path()).count())
        };
        assert_eq!(left(100), (vec![94, 98, 99, 100], 3));
        fs::write(all.path().join("a/100/ab/more"), "12").unwrap();
        assert_eq!(left(100), (vec![99, 100], 2));
        assert_eq!(left(i64::MAX), (vec![], 0));
    }
}
