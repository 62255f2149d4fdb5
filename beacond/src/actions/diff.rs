//! Shows a worktree's work, and keeps the comments that the person has made on it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use beacon_proto::Reason;
use beacon_proto::v1::{
    Comment, DiffScope, GetDiffRequest, GetDiffResponse, KeepCommentsRequest, KeepCommentsResponse,
    PingRequest,
};
use prost::Message;

use super::worktree_targets::{Found, removed};
use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result, invalid};
use crate::base::lock;
use crate::git::{Oid, Shadow, Worktree};
use crate::places::Caller;
use crate::worktrees::{Marks, Overview};

const MAX_COMMENT_BYTES: usize = 1 << 20;

/// Each worktree's comments. They are private text, and stay in memory.
#[derive(Default)]
pub struct Memory(Mutex<HashMap<PathBuf, Vec<Comment>>>);

impl Memory {
    pub(super) fn forget(&self, folder: &Path) {
        lock(&self.0).remove(folder);
    }
}

impl Actions {
    pub async fn diff(&self, request: GetDiffRequest, caller: &Caller) -> Result<GetDiffResponse> {
        let (directory, scope) = (request.directory.as_deref(), request.scope());
        let found = self.find_worktree(request.target.clone(), caller, directory).await?;
        let other = match request.other.clone() {
            Some(_) if scope != DiffScope::Unspecified => {
                return Err(invalid("two worktrees are compared whole"));
            }
            Some(other) => Some(self.find_worktree(Some(other), caller, directory).await?),
            None => None,
        };
        let unseen = request.unseen || self.is_agent(caller).await;
        let apart = || invalid("both must be in one repository");
        match (found, other) {
            (Found::Removed(_), _) | (_, Some(Found::Removed(_))) => Err(removed()),
            (Found::OnHost(host, target), other) => {
                let other = match other {
                    Some(Found::OnHost(same, other)) if same == host => Some(other),
                    Some(_) => return Err(apart()),
                    None => None,
                };
                // An earlier release would pass over these, and give another diff.
                if other.is_some() || scope != DiffScope::Unspecified {
                    self.check_knows_worktrees(&host).await?;
                }
                let request = GetDiffRequest {
                    target: Some(target),
                    other,
                    directory: None,
                    unseen,
                    ..request
                };
                self.remotes.forward_to(&host, request).await
            }
            (Found::Here(overview, worktree), None) => {
                let author = self.author_of_turn(&request, caller).await?;
                self.diff_of(&overview, &worktree, (scope, author.as_deref()), unseen).await
            }
            (Found::Here(overview, worktree), Some(Found::Here(same, other)))
                if same.repository == overview.repository =>
            {
                let (standing, mut shadow) = self.worktrees.read(&overview, &worktree).await?;
                let (other, others_shadow) = self.worktrees.read(&overview, &other).await?;
                shadow.borrow_from(&others_shadow);
                between(&shadow, &other.tree, &standing.tree).await
            }
            _ => Err(apart()),
        }
    }

    /// Refuses a host whose release is from before worktrees were records.
    pub(super) async fn check_knows_worktrees(&self, host: &str) -> Result {
        const FIRST_PROTOCOL: u32 = 6;
        let pong =
            self.remotes.call(host, async |daemon| daemon.ping(PingRequest {}).await).await?;
        let too_old = || {
            ApiError::new(
                Reason::VersionGap,
                format!("Beacon on {host} is too old for that"),
                "upgrade it",
            )
        };
        (pong.protocol >= FIRST_PROTOCOL).then_some(()).ok_or_else(too_old)
    }

    /// The session whose last turn is asked for, if the target names just one.
    async fn author_of_turn(
        &self,
        request: &GetDiffRequest,
        caller: &Caller,
    ) -> Result<Option<String>> {
        let target = request.target.as_ref().filter(|_| request.scope() == DiffScope::Turn);
        let Some(target) = target else { return Ok(None) };
        let mut named = self.sessions_named(target.name.trim(), caller).await?;
        Ok(named.pop().filter(|_| named.is_empty()).map(|session| session.id))
    }

    async fn diff_of(
        &self,
        overview: &Overview,
        worktree: &Worktree,
        (scope, author): (DiffScope, Option<&str>),
        is_unseen: bool,
    ) -> Result<GetDiffResponse> {
        let marks = self.worktrees.marks(worktree).await;
        if scope != DiffScope::Unspecified && !self.config.get().keeps_snapshots() {
            return Err(ApiError::new(
                Reason::NoSnapshot,
                "snapshots are off",
                "run `beacon config set snapshots true`",
            ));
        }
        let (shadow, from, to) = self.ends_of(overview, worktree, (scope, author), &marks).await?;
        let gone = |_| {
            ApiError::new(
                Reason::NoSnapshot,
                "that snapshot is no longer kept",
                "`beacon diff` shows all of the work",
            )
        };
        let diff = between(&shadow, &from, &to).await;
        let diff = if scope == DiffScope::Unspecified { diff? } else { diff.map_err(gone)? };
        if scope != DiffScope::Turn && !is_unseen && !diff.cut {
            self.worktrees.change_marks(worktree, |marks| marks.seen = Some(to)).await;
        }
        let comments = lock(&self.memory.diff.0).get(&worktree.folder).cloned();
        Ok(GetDiffResponse { comments: comments.unwrap_or_default(), ..diff })
    }

    async fn ends_of(
        &self,
        overview: &Overview,
        worktree: &Worktree,
        (scope, author): (DiffScope, Option<&str>),
        marks: &Marks,
    ) -> Result<(Shadow, Oid, Oid)> {
        let worktrees = &self.worktrees;
        let (from, to) = match (scope, &marks.seen) {
            (DiffScope::Unspecified, _) | (DiffScope::New, None) => {
                let (standing, shadow) = worktrees.read(overview, worktree).await?;
                return Ok((shadow, standing.fork, standing.tree));
            }
            (DiffScope::New, Some(seen)) => (seen.clone(), None),
            (DiffScope::Turn, _) => {
                // A turn that has only just ended may not be marked yet.
                let sessions = worktrees.sessions_in(overview, worktree).await?;
                for session in sessions.iter().filter(|it| it.is_listed()) {
                    worktrees.mark_turn(overview, worktree, session).await?;
                }
                // An agent that is alone there carries on from those before it.
                let is_shared = sessions.iter().filter(|it| it.is_live()).count() > 1;
                let none = || {
                    ApiError::new(
                        Reason::NoSnapshot,
                        "Beacon has seen no turn there",
                        "`beacon diff` shows all of the work",
                    )
                };
                let marks = worktrees.marks(worktree).await;
                marks
                    .last_turn(author.filter(|_| is_shared))
                    .map(|(before, after)| (before.clone(), after.cloned()))
                    .ok_or_else(none)?
            }
        };
        let shadow = worktrees.shadow(overview, worktree).await?;
        let to = match to {
            Some(to) => to,
            None => shadow.snapshot(worktree).await?.tree,
        };
        Ok((shadow, from, to))
    }

    pub async fn keep_comments(
        &self,
        request: KeepCommentsRequest,
        caller: &Caller,
    ) -> Result<KeepCommentsResponse> {
        caller.check_unrestricted("comment on a diff")?;
        if request.encoded_len() > MAX_COMMENT_BYTES {
            return Err(invalid("comments can have at most 1 MiB"));
        }
        match self.find_worktree(request.target.clone(), caller, None).await? {
            Found::Here(_, worktree) => {
                drop(lock(&self.memory.diff.0).insert(worktree.folder, request.comments))
            }
            Found::Removed(_) => return Err(removed()),
            Found::OnHost(host, target) => {
                self.remotes
                    .forward_to(&host, KeepCommentsRequest { target: Some(target), ..request })
                    .await?;
            }
        }
        Ok(KeepCommentsResponse {})
    }
}

async fn between(shadow: &Shadow, from: &str, to: &str) -> Result<GetDiffResponse> {
    let ((patch, cut), files) =
        tokio::try_join!(shadow.patch(from, to), shadow.changed_files(from, to))?;
    Ok(GetDiffResponse { patch, cut, files, comments: Vec::new() })
}
