//! Removes worktrees, keeps them for a time, and brings them back.

use std::sync::Arc;

use beacon_core::{Moment, WorkState};
use beacon_proto::Reason;
use beacon_system::files;

use super::{Overview, Worktrees};
use crate::base::api_error::{ApiError, Result};
use crate::base::shell::Shell;
use crate::base::{blocking, now};
use crate::git::removal::{self, Remains};
use crate::git::{Git, Worktree};
use crate::store::ledger::{Entry, Phase, Record, Removal};

impl Worktrees {
    /// Its own, or a new one for a worktree that another tool has made.
    pub fn record_for(&self, overview: &Overview, worktree: &Worktree) -> Record {
        let new = || Record::new(&overview.repository, worktree.folder.clone(), Phase::Ready);
        self.record_of(&worktree.folder).unwrap_or_else(new)
    }

    /// Takes it out of the repository, with `branch` if that is given, and keeps both.
    pub async fn remove(
        &self,
        git: &Git,
        overview: &Overview,
        worktree: &Worktree,
        branch: Option<&str>,
        has_landed: bool,
    ) -> Result<Record> {
        let mut record = self.record_for(overview, worktree);
        self.save(&record).await?;
        let tip = branch.and_then(|branch| overview.refs.local.get(branch)).cloned();
        let removal = Removal {
            at: now().0,
            private: worktree.private.clone(),
            branch: branch.map(str::to_owned).zip(tip.clone()),
            has_landed,
            had_work: record.landing.is_some()
                || self.work(overview, worktree).is_some_and(|it| it.state == WorkState::Merged),
        };
        let tips = Vec::from_iter(tip.iter().chain(&worktree.head).map(String::as_str));
        let base = self.base_of(overview, worktree);
        self.remains(&record, &removal).save(git, worktree, &tips, &base.tips()).await?;
        record.phase = Phase::Removing(removal);
        self.complete_removal(git, record).await
    }

    /// It goes on from wherever the last try stopped.
    pub async fn complete_removal(&self, git: &Git, mut record: Record) -> Result<Record> {
        let Phase::Removing(removal) = record.phase.clone() else { return Ok(record) };
        self.save(&record).await?;
        self.remains(&record, &removal).take_out().await?;
        if let Some((branch, tip)) = &removal.branch {
            removal::delete_branch(git, branch, tip).await?;
        }
        record.phase = Phase::Removed(Removal { at: now().0, ..removal });
        self.save(&record).await?;
        self.forget(&record.folder).await;
        self.tidy_parent(&record).await;
        Ok(record)
    }

    /// For good. It is for one that holds nobody's work, and needs no room on the disk.
    pub async fn delete(&self, record: &Record) -> Result {
        let overview = self.overview(&record.repository()).await?;
        let private = overview.at(&record.folder).map(|worktree| worktree.private.clone());
        let folders = Vec::from_iter([record.folder.clone()].into_iter().chain(private));
        let delete = move || folders.iter().try_for_each(|folder| removal::delete_folder(folder));
        blocking::at_length(delete).await.map_err(crate::git::Error::Io)?;
        self.forget(&record.folder).await;
        self.tidy_parent(record).await;
        // A full disk may refuse it for now, and the engine then tries again.
        let _ = self.engine.enter(Entry::Forgotten(record.id.clone())).await;
        Ok(())
    }

    /// Beacon's folder for a repository's worktrees goes with the last of them.
    async fn tidy_parent(&self, record: &Record) {
        let own = record.repository().usual_worktrees_folder().await.ok();
        if let Some(parent) = own.filter(|own| record.folder.parent() == Some(own)) {
            let _ = blocking::look(&parent, |parent| files::remove_if_empty(parent, &[])).await;
        }
    }

    pub async fn bring_back(&self, id: &str, shell: &Shell) -> Result<Record> {
        let _held = self.lock_record(id).await;
        let record = self.records(|it| it.id == id).pop();
        let Some((removal, mut record)) = record.and_then(|it| Some((it.removal()?.clone(), it)))
        else {
            let message = "that worktree is no longer kept";
            return Err(ApiError::new(
                Reason::TargetNotFound,
                message,
                "`beacon worktrees` lists those that exist",
            ));
        };
        let repository = record.repository();
        let changing = self.change(&repository, shell).await?;
        let overview = self.overview(&repository).await?;
        let remains = self.remains(&record, &removal);
        remains.check_place().await?;
        if let Some((branch, tip)) = &removal.branch {
            let now = overview.refs.local.get(branch);
            let is_elsewhere =
                overview.on_branch(branch).is_some_and(|it| it.folder != record.folder);
            if now.is_some_and(|now| now != tip) || is_elsewhere {
                let message = format!("there is a branch `{branch}` again");
                return Err(ApiError::new(
                    Reason::CannotFinish,
                    message,
                    "rename or finish that one first",
                ));
            }
        }
        remains.return_objects(&changing.git).await?;
        if let Some((branch, tip)) = &removal.branch {
            let reference = format!("refs/heads/{branch}");
            // A branch that has landed is told from a new one by such an entry in its log.
            let entry = if removal.had_work { "commit: brought back" } else { "brought back" };
            changing.git.run(&["update-ref", "-m", entry, &reference, tip]).await?;
            remains.return_settings(&changing.git).await?;
        }
        remains.put_back(shell.umask).await?;
        record.phase = Phase::Ready;
        self.save(&record).await?;
        remains.delete().await?;
        Ok(record)
    }

    pub fn keep_end(&self, removal: &Removal) -> Moment {
        Moment(removal.at) + self.config.get().worktrees.keep_removed
    }

    /// Deletes what has been kept for long enough.
    pub fn expire(self: &Arc<Self>, aged: Moment) {
        let is_expired = |it: &Record| matches!(&it.phase, Phase::Removed(removal) if self.keep_end(removal) < aged);
        for record in self.records(is_expired) {
            let worktrees = self.clone();
            tokio::spawn(async move {
                let _held = worktrees.lock_record(&record.id).await;
                let is_same = !worktrees.records(|it| *it == record).is_empty();
                if let Some(removal) = record.removal().filter(|_| is_same)
                    && worktrees.remains(&record, removal).delete().await.is_ok()
                {
                    let _ = worktrees.engine.enter(Entry::Forgotten(record.id)).await;
                }
            });
        }
    }

    fn remains(&self, record: &Record, removal: &Removal) -> Remains {
        Remains::new(&self.data.join("removed"), &record.id, &record.folder, &removal.private)
    }
}
