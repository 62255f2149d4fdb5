//! Each branch's pull request and its CI, from the person's own `gh`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use beacon_core::{Ci, PullRequest, PullRequestState};
use beacon_system::text;
use serde::Deserialize;
use tokio::time::Instant;

use super::{Overview, Worktrees};
use crate::base::shell::Shell;
use crate::base::{blocking, child, lock};
use crate::git::{self, Oid, Repository};

const DEADLINE: Duration = Duration::from_secs(60);
const FIELDS: &str = "number,url,state,baseRefName,headRefName,headRefOid,statusCheckRollup";
/// One request has the newest of these. More make GitHub time out.
const PAGE: usize = 30;
/// `gh` lists no more checks than this, so one that it left out may have failed.
const MAX_CHECKS: usize = 100;
/// After this long with no push, a CI that is still pending is asked about only for the person.
const PENDING_PATIENCE: Duration = Duration::from_hours(2);

#[derive(Default)]
pub struct Memory(Mutex<HashMap<PathBuf, Known>>);

struct Known {
    repository: Repository,
    asked_at: Instant,
    /// What had been pushed then, and since when.
    pushed: (Vec<Oid>, Instant),
    /// The last that the person asked with, which may hold their token.
    shell: Shell,
    listed: Vec<Listed>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    number: u32,
    url: String,
    state: String,
    base_ref_name: String,
    head_ref_name: String,
    head_ref_oid: Oid,
    status_check_rollup: Option<Vec<Check>>,
}

/// A check run has a status and a conclusion, and a commit status has a state.
#[derive(Clone, Deserialize)]
struct Check {
    status: Option<String>,
    conclusion: Option<String>,
    state: Option<String>,
}

pub async fn gh(shell: &Shell, folder: &Path, arguments: &[&str]) -> git::Result<String> {
    let mut command = shell.command("gh", folder);
    command.args(arguments).env_remove("GH_FORCE_TTY").env_remove("CLICOLOR_FORCE");
    command.env("GH_PROMPT_DISABLED", "1").env("GH_NO_UPDATE_NOTIFIER", "1");
    let failed = |error| git::Error::Failed(format!("gh {}", arguments[..2].join(" ")), error);
    child::output(&mut command, DEADLINE).await.map_err(failed)
}

impl Worktrees {
    /// Asks again if something has been pushed, or the last answer is older than this. With no
    /// shell it is on Beacon's own account, and asks only if a worktree's branch has been pushed.
    /// Gives whether it has asked.
    pub async fn ask_for_pull_requests(
        &self,
        overview: &Overview,
        shell: Option<Shell>,
        max_age: Duration,
    ) -> bool {
        let Overview { repository, refs, .. } = overview;
        let branches =
            Vec::from_iter(self.linked(overview).into_iter().filter_map(|it| it.branch.as_deref()));
        let copies = branches.iter().flat_map(|branch| refs.on_remotes(branch));
        let pushed = Vec::from_iter(copies.map(|(_, id)| id.clone()));
        if branches.is_empty() || shell.is_none() && pushed.is_empty() {
            return false;
        }
        let last_shell =
            || Some(lock(&self.memory.pull_requests.0).get(&repository.common)?.shell.clone());
        let shell = match shell.or_else(last_shell) {
            Some(shell) => shell,
            None => self.shell(Default::default(), &Default::default()).await,
        };
        if !self.take_turn(repository, pushed, &shell, max_age)
            || !blocking::is_on_path("gh", shell.search_path()).await
            || repository.git().run(&["remote"]).await.unwrap_or_default().is_empty()
        {
            return false;
        }
        let pushed = branches.into_iter().filter(|branch| !refs.on_remotes(branch).is_empty());
        let listed = list(&shell, &repository.root, pushed.collect()).await;
        if let Some(known) = lock(&self.memory.pull_requests.0).get_mut(&repository.common) {
            match listed {
                Some(listed) => known.listed = listed,
                None => known.listed.iter_mut().for_each(|it| it.status_check_rollup = None),
            }
        }
        true
    }

    fn take_turn(
        &self,
        repository: &Repository,
        pushed: Vec<Oid>,
        shell: &Shell,
        max_age: Duration,
    ) -> bool {
        let mut all = lock(&self.memory.pull_requests.0);
        let last = all.remove(&repository.common);
        let unpushed = last.as_ref().filter(|last| last.pushed.0 == pushed);
        let fresh =
            unpushed.filter(|last| last.asked_at.elapsed() < max_age).map(|last| last.asked_at);
        let known = Known {
            repository: repository.clone(),
            asked_at: fresh.unwrap_or_else(Instant::now),
            pushed: unpushed.map_or((pushed, Instant::now()), |last| last.pushed.clone()),
            shell: shell.clone(),
            listed: last.map(|last| last.listed).unwrap_or_default(),
        };
        all.insert(repository.common.clone(), known);
        fresh.is_none()
    }

    /// A name alone proves nothing, since it may have been used before, or in a stranger's fork.
    /// It comes with the branch that it is for.
    pub(super) fn pull_request(
        &self,
        overview: &Overview,
        branch: &str,
    ) -> Option<(PullRequest, String)> {
        let all = lock(&self.memory.pull_requests.0);
        let tip = overview.refs.local.get(branch)?;
        let named = all.get(&overview.repository.common)?.listed.iter();
        let named = named.filter(|it| it.head_ref_name == branch);
        let is_pushed = |it: &Listed| {
            overview.refs.on_remotes(branch).iter().any(|(_, id)| *id == it.head_ref_oid)
        };
        let own = named.filter(|it| it.head_ref_oid == *tip || it.state == "OPEN" && is_pushed(it));
        let listed = own.max_by_key(|it| (it.state == "OPEN", it.number))?;
        let state = match listed.state.as_str() {
            "OPEN" => PullRequestState::Open,
            "MERGED" => PullRequestState::Merged,
            _ => PullRequestState::Closed,
        };
        let ci = listed.ci().filter(|_| listed.head_ref_oid == *tip);
        let url = text::fit(&listed.url, 300);
        Some((PullRequest { number: listed.number, url, state, ci }, listed.base_ref_name.clone()))
    }

    /// Those with a CI that is worth asking about again.
    pub(super) fn with_pending_ci(&self) -> Vec<Repository> {
        let is_pending = |known: &&Known| {
            let (pushed, since) = &known.pushed;
            let mut own = known.listed.iter().filter(|it| pushed.contains(&it.head_ref_oid));
            // Its checks may be yet to appear.
            let is_awaited = |it: &Listed| {
                it.ci().map_or(since.elapsed() < 3 * DEADLINE, |ci| ci == Ci::Pending)
            };
            since.elapsed() < PENDING_PATIENCE && own.any(|it| it.state == "OPEN" && is_awaited(it))
        };
        lock(&self.memory.pull_requests.0)
            .values()
            .filter(is_pending)
            .map(|it| it.repository.clone())
            .collect()
    }
}

/// One request, and one more for each pushed branch that a full page lacks.
async fn list(shell: &Shell, folder: &Path, pushed: Vec<&str>) -> Option<Vec<Listed>> {
    let page = async |filter: &[&str]| {
        let words =
            ["pr", "list", "--state", "all", "--json", FIELDS, "--limit", &PAGE.to_string()];
        let json = gh(shell, folder, &[&words, filter].concat()).await.ok()?;
        serde_json::from_str::<Vec<Listed>>(&json).ok()
    };
    let mut listed = page(&[]).await?;
    let is_full = listed.len() == PAGE;
    for branch in pushed.into_iter().filter(|_| is_full) {
        if !listed.iter().any(|it| it.head_ref_name == branch) {
            listed.extend(page(&["--head", branch]).await?);
        }
    }
    Some(listed)
}

impl Listed {
    fn ci(&self) -> Option<Ci> {
        let words = Vec::from_iter(self.status_check_rollup.as_ref()?.iter().map(Check::word));
        let any = |known: &str| words.iter().any(|word| known.split(' ').any(|it| it == *word));
        let is_fine = |word: &&str| ["SUCCESS", "NEUTRAL", "SKIPPED"].contains(word);
        if any("FAILURE ERROR TIMED_OUT CANCELLED ACTION_REQUIRED STARTUP_FAILURE") {
            Some(Ci::Failed)
        } else if any("PENDING EXPECTED QUEUED IN_PROGRESS WAITING REQUESTED") {
            Some(Ci::Pending)
        } else {
            (any("SUCCESS") && words.iter().all(is_fine) && words.len() < MAX_CHECKS)
                .then_some(Ci::Passed)
        }
    }
}

impl Check {
    fn word(&self) -> &str {
        match self.status.as_deref() {
            Some("COMPLETED") => self.conclusion.as_deref(),
            None | Some("") => self.state.as_deref(),
            running => running,
        }
        .unwrap_or_default()
    }
}
