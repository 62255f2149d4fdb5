//! Tells the conversation that wrote a branch what has kept it from landing.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use beacon_core::{Session, SessionId};
use beacon_proto::v1::{
    FinishResult, FinishWorktreeResponse, HandBackRequest, HandBackResponse, Target,
};
use beacon_system::text;

use super::{Finish, Obstacle, cannot};
use crate::actions::worktree_targets::Found;
use crate::actions::{Actions, Prompt, Requester};
use crate::base::api_error::Result;
use crate::base::lock;
use crate::convert::view;
use crate::places::Caller;

const MAX_FILES: usize = 50;
const MAX_LINES: usize = 60;

/// The prompt for each worktree's last obstacle. It holds private text.
#[derive(Default)]
pub struct Memory(Mutex<HashMap<PathBuf, String>>);

impl Memory {
    pub(super) fn forget(&self, folder: &Path) {
        lock(&self.0).remove(folder);
    }
}

impl Finish<'_> {
    pub(super) async fn tell_of(
        &self,
        obstacle: Obstacle,
        mut response: FinishWorktreeResponse,
    ) -> Result<FinishWorktreeResponse> {
        let base = &self.base.name;
        let update = format!("Commit your work, and rebase it onto the local branch {base}.");
        let prompt = match obstacle {
            Obstacle::Conflict(files) => {
                let names = text::some_of(&files, MAX_FILES);
                response.set_result(FinishResult::Conflict);
                response.files = files;
                format!(
                    "it conflicts with {base} in {names}. {update} Resolve the conflicts, and complete the rebase."
                )
            }
            Obstacle::FailedCheck(output) => {
                let check = self.recipe.check.as_deref().unwrap_or_default();
                let output = text::last_lines(&output, MAX_LINES);
                response.set_result(FinishResult::CheckFailed);
                response.output = Some(output.clone());
                let output = text::for_prompt(&output);
                format!(
                    "`{check}` fails on it together with {base}. {update} Then mend the failure. The output ended:\n\n{output}"
                )
            }
        };
        let prompt = text::printable(&format!(
            "This is from Beacon: your branch did not land, because {prompt}"
        ));
        lock(&self.actions.memory.finish.0).insert(self.worktree.folder.clone(), prompt);
        response.author =
            author(self.sessions().await?).map(|it| beacon_agents::label(it.agent.name()));
        Ok(response)
    }
}

impl Actions {
    /// A conversation that has ended is resumed for it.
    pub async fn hand_back(
        self: &Arc<Self>,
        request: HandBackRequest,
        caller: &Caller,
    ) -> Result<HandBackResponse> {
        caller.check_unrestricted("hand a worktree back")?;
        let given = request.shell.unwrap_or_default();
        let none =
            || cannot("no conflict or failed check waits there", "run `beacon finish` first");
        let (overview, worktree) =
            match self.find_worktree(request.target, caller, given.directory.as_deref()).await? {
                Found::Here(overview, worktree) => (overview, worktree),
                Found::Removed(_) => return Err(none()),
                Found::OnHost(host, target) => {
                    let request = HandBackRequest { target: Some(target), ..Default::default() };
                    return self.remotes.forward_to(&host, request).await;
                }
            };
        let text = lock(&self.memory.finish.0).get(&worktree.folder).cloned().ok_or_else(none)?;
        let author = author(self.worktrees.sessions_in(&overview, &worktree).await?);
        let author = author
            .ok_or_else(|| cannot("no conversation is known there", "launch an agent in it"))?;
        let mut id = author.id.clone();
        if !author.is_live() {
            let shell = self.worktrees.shell(given, caller).await;
            let search_path = shell.search_path().to_owned();
            let requester = Requester {
                search_path,
                environment: shell.environment.into_iter().collect(),
                is_detached: true,
            };
            let name = self.resume(&id.0, requester, caller.clone()).await?.pane;
            let caller = self.on_some_server(caller.clone()).await;
            id = SessionId(self.resolve(Some(Target { name }), &caller).await?.id);
        }
        let prompt = Prompt { text, is_first: !author.is_live(), ..Prompt::default() };
        self.send(&id, prompt, caller).await?;
        self.memory.finish.forget(&worktree.folder);
        Ok(HandBackResponse { session: Some(view::session(&self.latest(&id).await?)) })
    }
}

/// The built-in agent's conversation that worked there last.
fn author(sessions: Vec<Session>) -> Option<Session> {
    let can_be_told = |it: &Session| {
        beacon_agents::profile(it.agent.name()).is_some()
            && (it.is_live() || it.key.is_some() && it.turn.is_some())
    };
    let worked_at = |it: &Session| it.last_turn().map(|turn| turn.started_at);
    sessions.into_iter().filter(can_be_told).max_by_key(|it| (it.is_live(), worked_at(it)))
}
