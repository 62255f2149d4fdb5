//! Pushes a worktree's branch, and opens its pull request with the person's `gh`.

use std::time::Duration;

use super::{Finish, Obstacle, cannot, interrupted};
use crate::base::api_error::{ApiError, Result};
use crate::base::blocking;
use crate::base::hang_up::HangUp;
use crate::git::landing::{Combination, Committed, Method};
use crate::worktrees::gh;

impl Finish<'_> {
    /// Gives the pull request's address.
    pub(super) async fn propose(&self, hang_up: &HangUp) -> Result<Result<String, Obstacle>> {
        let Some(branch) = self.worktree.branch.as_deref().filter(|_| !self.worktree.is_missing)
        else {
            return Err(cannot(
                "a pull request needs a branch and its folder",
                "land it in another way",
            ));
        };
        if !blocking::is_on_path("gh", self.shell.search_path()).await {
            return Err(cannot(
                "a pull request needs `gh`, which is not on PATH",
                "install GitHub's CLI, or add --rebase",
            ));
        }
        let remote = self.remote_for(branch).await?;
        // It also shows that `gh` is logged in, before anything is changed.
        let known = self.open_pull_request(branch).await?;
        let work = self.commit().await?;
        let checked = self.check_with_base(&work, hang_up).await;
        if !matches!(checked, Ok(None)) {
            self.take_back(&work).await;
        }
        if let Some(obstacle) = checked? {
            return Ok(Err(obstacle));
        }
        let changing = self.change().await?;
        let git = changing.git.at(&self.worktree.folder);
        if git.run(&["rev-parse", "HEAD"]).await? != work.commit {
            return Err(cannot(
                "it has changed since it was checked, so nothing was pushed",
                "run it again",
            ));
        }
        let refspec = format!("refs/heads/{branch}:refs/heads/{branch}");
        // After a rebase it replaces what was pushed from here, and nobody else's commits.
        let careful = ["--force-with-lease", "--force-if-includes"];
        git.run(
            &[&["push", "-q", "--set-upstream"], &careful[..], &["--", &remote, &refspec]].concat(),
        )
        .await?;
        drop((git, changing));
        let url = match known {
            Some(url) => url,
            None => self.create_pull_request().await?,
        };
        let worktrees = &self.actions.worktrees;
        let overview = worktrees.overview(&self.overview.repository).await?;
        worktrees.ask_for_pull_requests(&overview, Some(self.shell.clone()), Duration::ZERO).await;
        Ok(Ok(url))
    }

    async fn check_with_base(
        &self,
        work: &Committed,
        hang_up: &HangUp,
    ) -> Result<Option<Obstacle>> {
        let onto = self.onto(&self.base).await?;
        let git = self.overview.repository.git();
        let follows_on = git.is_ancestor(&onto, &work.commit).await?;
        let method = if follows_on { Method::Rebase } else { Method::Merge };
        let combination = Combination::of(&git, &onto, &work.commit, method).await?;
        let tried = self.try_out(&combination, false, hang_up).await?;
        if hang_up.has_happened() { Err(interrupted()) } else { Ok(tried.err()) }
    }

    /// Where git would push it.
    async fn remote_for(&self, branch: &str) -> Result<String> {
        let git = self.overview.repository.git();
        let remotes = git.run(&["remote"]).await?;
        let remotes = Vec::from_iter(remotes.lines());
        let mut chosen = Vec::new();
        for key in [format!("branch.{branch}.pushRemote"), "remote.pushDefault".to_owned()] {
            chosen.extend(git.run(&["config", &key]).await);
        }
        // A branch that tracks another's, such as a fork's upstream, is not pushed there.
        if git
            .run(&["config", &format!("branch.{branch}.merge")])
            .await
            .is_ok_and(|it| it == format!("refs/heads/{branch}"))
        {
            chosen.extend(git.run(&["config", &format!("branch.{branch}.remote")]).await);
        }
        let usual = remotes.iter().find(|it| **it == "origin" || remotes.len() == 1);
        let remote = chosen.into_iter().next().or(usual.map(|it| (*it).to_owned()));
        remote.ok_or_else(|| {
            cannot("it has no remote to push to", "add one, or set `remote.pushDefault`")
        })
    }

    /// One of that name in a stranger's fork is not its own.
    async fn open_pull_request(&self, branch: &str) -> Result<Option<String>> {
        #[derive(serde::Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Open {
            url: String,
            head_ref_oid: String,
        }
        let words = ["pr", "list", "--state", "open", "--head", branch, "--json", "url,headRefOid"];
        let json = gh(self.shell, &self.worktree.folder, &words).await?;
        let is_pushed = |it: &Open| {
            self.overview.refs.on_remotes(branch).iter().any(|(_, id)| *id == it.head_ref_oid)
        };
        Ok(serde_json::from_str::<Vec<Open>>(&json)
            .unwrap_or_default()
            .into_iter()
            .find(is_pushed)
            .map(|it| it.url))
    }

    async fn create_pull_request(&self) -> Result<String> {
        let mut words = vec!["pr", "create", "--base", &self.base.name];
        match self.request.message.as_deref().map(|it| it.split_once('\n').unwrap_or((it, ""))) {
            Some((title, body)) => words.extend(["--title", title, "--body", body.trim()]),
            None => words.push("--fill"),
        }
        let said = gh(self.shell, &self.worktree.folder, &words).await;
        let said =
            said.map_err(|error| ApiError::from(error).after("the branch is pushed, but "))?;
        Ok(said.trim().lines().next_back().unwrap_or_default().to_owned())
    }
}
