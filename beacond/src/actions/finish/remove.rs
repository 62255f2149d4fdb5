//! Ends a worktree's agents, and removes it with their panes and its branch.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use beacon_core::{Input, Pane, Remark, Session};
use beacon_proto::v1::{
    self, FinishMethod, FinishResult, FinishWorktreeRequest, FinishWorktreeResponse,
};
use beacon_system::files::lies_in;
use beacon_system::process;
use prost_types::Timestamp;

use super::{Aim, Finish, cannot};
use crate::actions::Actions;
use crate::actions::restore::idle_in;
use crate::base::api_error::Result;
use crate::base::blocking;
use crate::base::shell::Shell;
use crate::convert::view;
use crate::git::{landing, submodules};
use crate::store::ledger::{Phase, Record};

/// The shell that follows an agent in its pane first runs its start-up files, or draws its prompt.
const SHELL_WAIT: Duration = Duration::from_secs(5);
const SHELL_POLL: Duration = Duration::from_millis(50);

impl Finish<'_> {
    /// Gives until when it is kept.
    pub(super) async fn remove(&self) -> Result<Option<Timestamp>> {
        let Finish { actions, worktree, .. } = self;
        let worktrees = &actions.worktrees;
        self.check_rest().await?;
        if self.aim == Aim::Remove && !worktree.is_missing {
            self.check_nothing_is_left().await?;
        }
        let sessions = self.sessions().await?;
        self.end_agents(&sessions).await?;
        let record = worktrees.record_for(&self.overview, worktree);
        if let Phase::SettingUp(Some(pane)) = &record.phase {
            actions.close_pane(&pane.into()).await;
        }
        if !self.request.skip_teardown && !worktree.is_missing {
            actions.tear_down(&self.recipe, &record, self.shell).await?;
        }
        let changing = self.change().await?;
        let overview = worktrees.overview(&self.overview.repository).await?;
        let worktree = overview
            .at(&worktree.folder)
            .ok_or_else(|| cannot("the worktree has gone", "run it again"))?;
        let branch = worktree.branch.as_deref().filter(|_| worktree.branch == self.worktree.branch);
        let has_landed = self.aim != Aim::Discard;
        let record =
            worktrees.remove(&changing.git, &overview, worktree, branch, has_landed).await?;
        if let Some(branch) = branch.filter(|_| has_landed) {
            self.hand_on_stacked(branch).await?;
        }
        actions.memory.finish.forget(&worktree.folder);
        actions.memory.diff.forget(&worktree.folder);
        // Nothing of them needs the person any more, and there is nowhere to restore them to.
        let settle = |it: &Session| {
            [Input::Acknowledged(it.id.clone()), Input::Remarked(it.id.clone(), Remark::Restored)]
        };
        actions.engine.apply(sessions.iter().flat_map(settle).collect()).await?;
        Ok(record.removal().and_then(|removal| view::stamp(worktrees.keep_end(removal))))
    }

    /// The person's own git also sees through filters, and into submodules.
    async fn check_nothing_is_left(&self) -> Result {
        let changing = self.change().await?;
        let git = changing.git.at(&self.worktree.folder);
        submodules::check(&git, &[], self.overview.main_checkout()).await?;
        let is_clean = landing::uncommitted(&git).await?.is_empty();
        is_clean
            .then_some(())
            .ok_or_else(|| cannot("it has work that has not landed", "run `git status` there"))
    }

    /// A pane that runs anything else, such as an editor, is left alone.
    async fn end_agents(&self, sessions: &[Session]) -> Result {
        let actions = self.actions;
        let agents =
            Vec::from_iter(sessions.iter().filter(|it| it.is_live() && !it.is_only_reported()));
        let mut panes = Vec::new();
        for own in agents.iter().filter_map(|agent| agent.pane()) {
            let rows = actions.places.layout(&own.server).await?.panes;
            let window = rows.iter().find(|row| row.id == own.id).map(|row| &row.window_id);
            let beside = rows.iter().filter(|row| Some(&row.window_id) == window);
            panes.extend(
                beside.map(|row| (Pane { server: own.server.clone(), id: row.id }, row.root)),
            );
        }
        for agent in &agents {
            actions.stop(&agent.id, true).await?;
        }
        for (pane, root) in panes {
            let was_agents = agents.iter().any(|agent| agent.pane() == Some(&pane));
            let wait = if was_agents { SHELL_WAIT } else { Duration::ZERO };
            let folder = self.idle_folder(root, wait).await;
            if folder.is_some_and(|folder| lies_in(&folder, &self.worktree.folder)) {
                actions.close_pane(&pane).await;
            }
        }
        Ok(())
    }

    /// The folder of a pane's shell, if that runs nothing within this time.
    async fn idle_folder(&self, root: u32, wait: Duration) -> Option<PathBuf> {
        let deadline = Instant::now() + wait;
        loop {
            let idle = blocking::patiently(&self.worktree.folder, move || Ok(idle_in(root)));
            let idle = idle.await.ok()?;
            if idle.is_some() || Instant::now() >= deadline || process::info(root).is_none() {
                return idle;
            }
            tokio::time::sleep(SHELL_POLL).await;
        }
    }
}

impl Actions {
    /// Completes a removal that was cut short. One that is whole is no failure, so that a command
    /// whose answer was lost can be run again.
    pub(super) async fn finish_removed(
        &self,
        mut record: Record,
        request: &FinishWorktreeRequest,
        shell: &Shell,
    ) -> Result<FinishWorktreeResponse> {
        let has_landed = record.removal().is_some_and(|removal| removal.has_landed);
        if !has_landed && request.method() != FinishMethod::Discard {
            return Err(cannot(
                "that worktree has been discarded",
                "`beacon finish --undo` brings it back",
            ));
        }
        let step = match record.phase {
            Phase::Removing(_) => "Complete its removal, which was cut short",
            _ => "Do nothing, since it has been finished already",
        };
        let result = match (request.dry_run, has_landed) {
            (true, _) => FinishResult::Planned,
            (_, true) => FinishResult::Removed,
            (_, false) => FinishResult::Discarded,
        };
        if !request.dry_run {
            let changing = self.worktrees.change(&record.repository(), shell).await?;
            record = self.worktrees.complete_removal(&changing.git, record).await?;
        }
        let worktree = v1::Worktree {
            project: self.folders.get_soon(&record.root.to_string_lossy()).await.project,
            branch: record.removal().and_then(|it| it.branch.clone()).map(|(branch, _)| branch),
            folder: record.folder.to_string_lossy().into_owned(),
            ..v1::Worktree::default()
        };
        Ok(FinishWorktreeResponse {
            result: result.into(),
            worktree: Some(worktree),
            steps: Vec::from_iter(request.dry_run.then(|| step.to_owned())),
            keep_end_time: record.removal().and_then(|it| view::stamp(self.worktrees.keep_end(it))),
            ..FinishWorktreeResponse::default()
        })
    }
}
