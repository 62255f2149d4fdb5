//! Reopening one conversation, or all the agents that were cut off.

use std::path::PathBuf;

use beacon_agents::kit::folder::is_missing;
use beacon_agents::seam::Profile;
use beacon_core::{Agent, Folder, Hosting, Input, Remark, RestorePoint, Session, Tracker};
use beacon_proto::v1::{
    RestoreAgentsRequest, RestoreAgentsResponse, RestoredAgent, ResumeConversationRequest,
    ResumeConversationResponse,
};
use tonic::Code;

use super::{Reply, Service};
use crate::api_error::status;
use crate::blocking;
use crate::convert::view;
use crate::places::{Caller, Launch, Reopener};

/// Two restores at once would each open every agent.
static RESTORING: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

impl Service {
    pub(super) async fn resume_conversation(
        &self,
        request: ResumeConversationRequest,
    ) -> Reply<ResumeConversationResponse> {
        self.places.list_if_stale().await;
        let caller = self.places.on_some_server(request.caller.into()).await;
        let target = request.target.trim().to_lowercase();
        let name = request.target.trim().to_owned();
        let known =
            move |tracker: &Tracker| tracker.get(&tracker.resolve(&name, None, &[]).ok()?).cloned();
        let known = self.engine.read(known).await?;
        let is_described = |it: &&Session| {
            !it.is_live()
                && (it.details.cut_off.is_some() || self.config.get().declared(&it.agent).is_some())
        };
        if let Some(session) = known.as_ref().filter(is_described) {
            let launch = self.relaunch(session, &request.search_path).await?;
            let response = self.open(launch, &caller).await?;
            self.engine.apply(vec![Input::Remarked(session.id.clone(), Remark::Restored)]).await?;
            return Ok(response);
        }
        let past = self.one_past(&known.and_then(|session| session.key).unwrap_or(target)).await?;
        let agent = Agent::named(past.agent.name);
        let key = past.key.clone();
        let holder = self.engine.read(move |tracker| tracker.by_key(&agent, &key).cloned()).await?;
        if let Some(session) = holder.as_ref().filter(|it| it.is_live() && !needs_a_viewer(it)) {
            let pane = self
                .inbox
                .jump(&session.id, &caller, "resume")
                .await?
                .session
                .and_then(|session| session.pane);
            return Ok(ResumeConversationResponse {
                pane: pane.unwrap_or_default().id,
                was_live: true,
                substitute_folder: None,
            });
        }
        let launch = match holder.as_ref().filter(|it| it.details.cut_off.is_some()) {
            Some(session) => self.relaunch(session, &request.search_path).await?,
            None => Launch {
                home: Some((past.agent, past.home)),
                ..launch(resuming(past.agent, &past.key), past.folder, &request.search_path)
            },
        };
        let response = self.open(launch, &caller).await?;
        self.engine
            .apply(Vec::from_iter(holder.map(|it| Input::Remarked(it.id, Remark::Restored))))
            .await?;
        Ok(response)
    }

    async fn open(&self, mut launch: Launch, caller: &Caller) -> Reply<ResumeConversationResponse> {
        let substitute_folder = self.replace_lost_folder(&mut launch).await;
        let pane = self.places.launch(&launch, caller).await?.id.to_string();
        Ok(ResumeConversationResponse { pane, was_live: false, substitute_folder })
    }

    pub(super) async fn restore_agents(
        &self,
        request: RestoreAgentsRequest,
    ) -> Reply<RestoreAgentsResponse> {
        let _restoring = RESTORING.lock().await;
        let caller = request.caller.into();
        self.places.list_if_stale().await;
        let mut reopener = Reopener::new(&self.places, &caller);
        let mut agents = Vec::new();
        let mut reopened = Vec::new();
        for (session, point) in self.engine.read(cut_off).await? {
            let mut agent = RestoredAgent {
                session: Some(view::session(&session)),
                workspace: point.workspace.clone(),
                ..RestoredAgent::default()
            };
            let restore = async {
                let mut launch = self.relaunch(&session, &request.search_path).await?;
                self.replace_lost_folder(&mut launch).await;
                agent.directory = launch.folder.cwd.clone();
                agent.command = launch.line();
                launch.check().await?;
                reopener.prepare(&point).await;
                if !request.dry_run {
                    let pane = reopener.reopen(&point, &launch).await?;
                    reopened.push((session.clone(), pane.clone()));
                    agent.pane = Some(pane.id.to_string());
                    agent.socket = Some(pane.server.socket.to_string_lossy().into_owned());
                    // At once, so that a caller who hangs up leaves none to be opened twice.
                    self.engine
                        .send(vec![Input::Remarked(session.id.clone(), Remark::Restored)])
                        .await;
                }
                Reply::Ok(())
            };
            let error = restore.await.err().map(|status| status.message().to_owned());
            agents.push(RestoredAgent { error, ..agent });
        }
        self.engine.read(|_| ()).await?;
        self.places.list_soon();
        tokio::spawn(self.places.clone().notice_false_starts(reopened));
        let missing_servers = reopener
            .missing_servers()
            .map(|socket| socket.to_string_lossy().into_owned())
            .collect();
        Ok(RestoreAgentsResponse { agents, missing_servers })
    }

    /// What starts an ended session's agent again, as it was started before.
    async fn relaunch(&self, session: &Session, search_path: &str) -> Reply<Launch> {
        let key = session.key.as_deref().unwrap_or_default();
        let point = session.details.restore_point.as_ref();
        let profile = beacon_agents::profile(session.agent.name());
        let mut line = match (profile, self.config.get().declared(&session.agent)) {
            // It was never prompted, so the agent has saved nothing to resume.
            (Some(profile), _) if is_gone(session.log.clone()).await => {
                vec![profile.name.to_owned()]
            }
            (Some(profile), _) => resuming(profile, key),
            (None, declared) => declared
                .iter()
                .flat_map(|it| &it.resume)
                .map(|word| word.replace("{id}", key))
                .collect(),
        };
        let Some(folder) = session.folder.clone().filter(|_| !line.is_empty()) else {
            let message = format!("`{}` has no command that resumes it", session.agent.name());
            return Err(status(
                Code::FailedPrecondition,
                "NO_RESUME",
                message,
                "add `resume` to its declaration",
            ));
        };
        line.extend(point.iter().flat_map(|point| point.flags.clone()));
        let usual =
            |profile: &Profile| profile.usual_home(&std::env::home_dir().unwrap_or_default());
        let home = |profile| {
            (profile, point.and_then(|it| it.home.clone()).unwrap_or_else(|| usual(profile)))
        };
        Ok(Launch {
            home: profile.map(home),
            name: point.and_then(|it| it.window_name.clone()),
            ..launch(line, folder, search_path)
        })
    }

    /// Moves a launch whose worktree has been removed to the main checkout, and gives that.
    async fn replace_lost_folder(&self, launch: &mut Launch) -> Option<String> {
        let cwd = &mut launch.folder.cwd;
        is_gone(Some(cwd.as_str().into())).await.then_some(())?;
        self.intake.folders.get_soon(cwd).await;
        let root = self.intake.folders.root_of(cwd)?.into_os_string().into_string().ok();
        *cwd = root.filter(|root| root != cwd)?;
        Some(cwd.clone())
    }
}

/// Those whose conversations are not open again, in the order of their windows.
fn cut_off(tracker: &Tracker) -> Vec<(Session, RestorePoint)> {
    let is_open = |it: &Session| {
        it.key.as_ref().and_then(|key| tracker.by_key(&it.agent, key)).is_some_and(Session::is_live)
    };
    let sessions = tracker
        .sessions()
        .filter(|it| it.details.cut_off.is_some() && !it.is_live() && !is_open(it));
    let mut all = Vec::from_iter(
        sessions.filter_map(|it| Some((it.clone(), it.details.restore_point.clone()?))),
    );
    all.sort_by_key(|(_, it)| (it.workspace.clone(), it.window_index, it.pane_index));
    all
}

async fn is_gone(path: Option<PathBuf>) -> bool {
    let Some(path) = path else { return false };
    blocking::look(&path, |path| Ok(is_missing(path))).await.unwrap_or(false)
}

fn resuming(agent: &Profile, key: &str) -> Vec<String> {
    [&[agent.name], agent.resume_arguments, &[key]]
        .concat()
        .into_iter()
        .map(str::to_owned)
        .collect()
}

fn launch(mut line: Vec<String>, folder: Folder, search_path: &str) -> Launch {
    Launch {
        program: line.remove(0),
        folder,
        home: None,
        arguments: line,
        search_path: search_path.to_owned(),
        environment: Vec::new(),
        name: None,
        is_detached: false,
    }
}

/// A shared server shows a conversation, open request and all, to any terminal that asks for it.
fn needs_a_viewer(session: &Session) -> bool {
    session.hosting == Hosting::Shared && session.pane().is_none()
}
