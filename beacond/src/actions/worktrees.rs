//! Lists the worktrees of every host.

use std::sync::Arc;
use std::time::Duration;

use beacon_core::Session;
use beacon_proto::v1::{self, ListWorktreesRequest, ListWorktreesResponse};
use futures_util::future::join_all;
use tokio::time::timeout;

use crate::actions::Actions;
use crate::base::api_error::Result;
use crate::base::shell::Shell;
use crate::convert::{view, work};
use crate::git::Worktree;
use crate::places::Caller;
use crate::worktrees::{Depth, Overview};

/// Looking at files costs about as much as the index has bytes, and this much for each worktree.
const COST_OF_A_LOOK: u64 = 200 << 10;
/// Up to this cost, a listing waits until every file has been looked at. It is some 40,000 files.
const MAX_COST: u64 = 5 << 20;
const PULL_REQUEST_AGE: Duration = Duration::from_secs(10);
const PULL_REQUEST_WAIT: Duration = Duration::from_secs(4);

impl Actions {
    pub async fn list_worktrees(
        self: &Arc<Self>,
        request: ListWorktreesRequest,
    ) -> Result<ListWorktreesResponse> {
        let far = async {
            if request.this_host { Default::default() } else { self.far_worktrees().await }
        };
        let ((mut worktrees, mut warnings), far) =
            tokio::join!(self.own_worktrees(request.shell.clone()), far);
        worktrees.extend(far.0);
        warnings.extend(far.1);
        let group = |it: &v1::Worktree| it.work.as_ref().and_then(|work| work.group.clone());
        worktrees.sort_by_cached_key(|it| {
            (
                it.host.clone(),
                it.project.clone(),
                group(it).unwrap_or(it.name().to_owned()),
                it.name().to_owned(),
            )
        });
        Ok(ListWorktreesResponse { worktrees, warnings })
    }

    /// With the warnings.
    async fn own_worktrees(
        self: &Arc<Self>,
        shell: Option<v1::Shell>,
    ) -> (Vec<v1::Worktree>, Vec<String>) {
        let shell = shell.unwrap_or_default();
        let repositories = self.worktrees.known_repositories(shell.directory.as_deref()).await;
        let shell = self.worktrees.shell(shell, &Caller::default()).await;
        let (mut overviews, mut warnings) = (Vec::new(), Vec::new());
        let read = join_all(repositories.iter().map(|it| self.worktrees.tidied_overview(it))).await;
        for (repository, overview) in repositories.iter().zip(read) {
            match overview {
                Ok(overview) => overviews.push(overview),
                Err(error) => warnings.push(format!("{}: {error}", repository.root.display())),
            }
        }
        let linked = overviews.iter().flat_map(|overview| self.worktrees.linked(overview));
        let cost: u64 =
            linked.map(|it| COST_OF_A_LOOK + it.index.map_or(0, |(_, size)| size)).sum();
        let listed = overviews.iter().map(|it| self.worktrees_of(it, &shell, cost <= MAX_COST));
        (join_all(listed).await.concat(), warnings)
    }

    /// Unless it is thorough, it gives what was last seen of the files, and has them looked at next.
    async fn worktrees_of(
        self: &Arc<Self>,
        overview: &Overview,
        shell: &Shell,
        is_thorough: bool,
    ) -> Vec<v1::Worktree> {
        let linked = self.worktrees.linked(overview);
        if linked.is_empty() {
            return Vec::new();
        }
        let (worktrees, own, shell) = (self.worktrees.clone(), overview.clone(), shell.clone());
        let asking = tokio::spawn(async move {
            if worktrees.ask_for_pull_requests(&own, Some(shell), PULL_REQUEST_AGE).await {
                worktrees.refresh_soon(&own.repository, Depth::None);
            }
        });
        self.worktrees.refresh(overview, linked.clone(), is_thorough).await;
        if is_thorough {
            let _ = timeout(PULL_REQUEST_WAIT, asking).await;
            self.worktrees.tell_rows(overview).await;
        } else {
            self.worktrees.refresh_soon(&overview.repository, Depth::All);
        }
        let rows = self.worktrees.rows_in(overview).await;
        let describe = |worktree: &Worktree| {
            let own = rows.iter().filter(|(_, own)| own.folder == worktree.folder);
            self.describe_worktree(overview, worktree, own.map(|(session, _)| session))
        };
        linked.into_iter().map(describe).collect()
    }

    pub(super) fn describe_worktree<'a>(
        &self,
        overview: &Overview,
        worktree: &Worktree,
        sessions: impl IntoIterator<Item = &'a Session>,
    ) -> v1::Worktree {
        let ports = self.worktrees.record_of(&worktree.folder).into_iter().flat_map(|it| it.ports);
        let sessions = Vec::from_iter(sessions);
        let stored = sessions.iter().find_map(|session| session.details.checks.last.as_ref());
        v1::Worktree {
            check: self.worktrees.check_in(worktree, stored).as_ref().map(work::check),
            project: overview.project.clone(),
            branch: worktree.branch.clone(),
            folder: worktree.folder.to_string_lossy().into_owned(),
            host: None,
            work: self.worktrees.work(overview, worktree).as_ref().map(work::work),
            ports: ports.map(|(name, port)| (name, port.into())).collect(),
            sessions: sessions
                .into_iter()
                .filter(|it| it.is_live())
                .map(|it| it.id.0.clone())
                .collect(),
            read_time: self.worktrees.reading(worktree).and_then(|reading| view::stamp(reading.at)),
            missing: worktree.is_missing,
        }
    }

    /// With a warning for each host that does not tell.
    pub(super) async fn far_worktrees(&self) -> (Vec<v1::Worktree>, Vec<String>) {
        let hosts = self.remotes.mirrors.hosts();
        let request = ListWorktreesRequest { shell: None, this_host: true };
        let asked = hosts.iter().map(|host| self.remotes.forward_to(&host.name, request.clone()));
        let (mut worktrees, mut warnings) = (Vec::new(), Vec::new());
        for answer in join_all(asked).await {
            match answer {
                Ok(listed) => {
                    worktrees.extend(listed.worktrees);
                    warnings.extend(listed.warnings);
                }
                Err(error) => warnings.push(error.message),
            }
        }
        (worktrees, warnings)
    }
}
