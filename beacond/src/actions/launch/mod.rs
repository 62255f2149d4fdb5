//! Starts an agent on any host, with its worktree, name, parent and first prompt.

mod command;
mod setup;
mod window;
mod worktree;

pub use command::Launch;
pub use window::Destination;

use std::sync::Arc;

use beacon_core::{Input, Pane, Remark};
use beacon_proto::v1::{LaunchAgentRequest, LaunchAgentResponse};
use beacon_system::process;

use super::name::checked_name;
use crate::actions::{Actions, Prompt};
use crate::base::api_error::{Result, invalid};
use crate::base::hang_up::outlast_caller;
use crate::config::Declared;
use crate::places::{Caller, Refusal};

impl Actions {
    pub async fn launch(
        self: &Arc<Self>,
        mut request: LaunchAgentRequest,
        mut caller: Caller,
    ) -> Result<LaunchAgentResponse> {
        let prompt = first_prompt(&request, &caller)?;
        if let Some(host) = request.host.take() {
            return self.launch_on(&host, request, &caller).await;
        }
        let name = checked_name(request.name.as_deref())?;
        let parent = self.calling_agent(&caller).await;
        // An agent gives its MCP servers only some of its variables.
        let own =
            parent.as_ref().filter(|_| caller.is_agent).and_then(|it| it.viewer.or(it.process));
        for entry in own.map(|own| process::environment(own.pid)).unwrap_or_default() {
            if let Some((name, value)) = entry.split_once('=') {
                request.environment.insert(name.to_owned(), value.to_owned());
            }
        }
        if let Some(pane) = parent.as_ref().and_then(|parent| parent.pane()) {
            caller.socket = Some(pane.server.socket.clone());
            caller.pane = Some(pane.id);
        }
        request.detach |= caller.is_agent || parent.is_some();
        let launch = Launch { name: name.clone(), ..self.prepare(&request, &caller).await? };
        let parent = parent.map(|parent| Remark::LaunchedBy(parent.first_id().clone()));
        let remarks = name.map(Some).map(Remark::Named).into_iter().chain(parent).collect();
        if request.worktree.is_none() {
            let pane = self.open_agent(&launch, &caller).await?;
            let response = self.introduce(&pane, remarks, prompt, &caller).await?;
            return Ok(LaunchAgentResponse { directory: launch.folder.cwd, ..response });
        }
        let actions = self.clone();
        outlast_caller(async move |hang_up| {
            let (pane, made) = actions.open_in_worktree(launch, request, &caller, hang_up).await?;
            let response = actions.introduce(&pane, remarks, prompt, &caller).await?;
            let LaunchAgentResponse { directory, notes, start, ports, .. } = made;
            Ok(LaunchAgentResponse { directory, notes, start, ports, ..response })
        })
        .await
    }

    /// It has that host's environment.
    async fn launch_on(
        &self,
        host: &str,
        request: LaunchAgentRequest,
        caller: &Caller,
    ) -> Result<LaunchAgentResponse> {
        // An earlier release would pass over it, and start from another commit.
        if request.base.is_some() {
            self.check_knows_worktrees(host).await?;
        }
        let request = LaunchAgentRequest {
            caller: self.far_caller(caller).await,
            environment: Default::default(),
            search_path: String::new(),
            agent_home: None,
            umask: None,
            detach: true,
            ..request
        };
        self.remotes.forward_to(host, request).await
    }

    /// Refuses what is sure to fail, before anything is made for it.
    async fn prepare(&self, request: &LaunchAgentRequest, caller: &Caller) -> Result<Launch> {
        let program = self.program_of(&request.agent, request)?;
        if request.base.is_some() && request.worktree.is_none() {
            return Err(invalid("a base is for a worktree"));
        }
        let mut search_path = request.search_path.clone();
        if search_path.is_empty() {
            let server = self.places.server_of(caller).await?;
            search_path = process::variable(server.process.pid, "PATH").unwrap_or_default();
        }
        for agent in request.siblings.iter().flat_map(|it| &it.agents).chain([&request.agent]) {
            command::check(&self.program_of(agent, request)?, &request.directory, &search_path)
                .await?;
        }
        let profile = beacon_agents::profile(beacon_agents::named(&request.agent).name());
        let mut launch = Launch {
            program,
            folder: self.folders.get_soon(&request.directory).await,
            home: profile.zip(request.agent_home.clone().map(Into::into)),
            arguments: request.arguments.clone(),
            search_path,
            environment: request.environment.clone().into_iter().collect(),
            unset: Vec::new(),
            notice: None,
            name: None,
            is_detached: request.detach,
        };
        if request.worktree.is_none() {
            launch.add_ports(self.worktrees.port_variables(request.directory.as_ref()));
        }
        Ok(launch)
    }

    fn program_of(&self, agent: &str, request: &LaunchAgentRequest) -> Result<String> {
        let profile = beacon_agents::profile(beacon_agents::named(agent).name());
        let config = self.config.get();
        let is_it = |it: &&Declared| it.name().to_lowercase() == agent.trim().to_lowercase();
        let declared = config.custom_agents.iter().find(is_it).map(Declared::program);
        let program = profile.map(|profile| profile.name).or(declared);
        let Some(program) = program.filter(|_| request.directory.starts_with('/')) else {
            let names = beacon_agents::list(|profile| format!("`{}`", profile.name), "or");
            return Err(invalid(format!(
                "an absolute directory is needed, and an agent: {names}, or a declared one"
            )));
        };
        if request.prompt.is_some() && profile.is_none() {
            return Err(invalid("only a built-in agent can be given a prompt"));
        }
        Ok(program.to_owned())
    }

    /// Gives the session in a new pane its name, its parent and its first prompt.
    pub(super) async fn introduce(
        self: &Arc<Self>,
        pane: &Pane,
        remarks: Vec<Remark>,
        prompt: Option<Prompt>,
        caller: &Caller,
    ) -> Result<LaunchAgentResponse> {
        let mut response = LaunchAgentResponse { pane: pane.id.to_string(), ..Default::default() };
        let own = pane.clone();
        let Some(id) = self
            .engine
            .read(move |tracker| Some(tracker.shown_in(&own)?.first_id().clone()))
            .await?
        else {
            let message = format!("no agent shows in pane {}, so the prompt was not sent", pane.id);
            return prompt.map_or(Ok(response), |_| Err(Refusal::CannotLaunch(message).into()));
        };
        self.engine
            .apply(remarks.into_iter().map(|it| Input::Remarked(id.clone(), it)).collect())
            .await?;
        if let Some(prompt) = prompt {
            let opening = format!("it was started in pane {}, but ", pane.id);
            let receipt =
                self.send(&id, prompt, caller).await.map_err(|error| error.after(&opening))?;
            response.prompt_waits = receipt.queued;
        }
        self.checkouts.read_briefly(Some([id.clone()].into())).await;
        let session = self.latest(&id).await.ok();
        response.label = session.as_ref().map(|session| session.label()).unwrap_or_default();
        response.session = Some(session.map_or(id, |session| session.id).0);
        Ok(response)
    }
}

/// It also checks the flags, since they and the prompt are all that could be more than text.
fn first_prompt(request: &LaunchAgentRequest, caller: &Caller) -> Result<Option<Prompt>> {
    if !request.arguments.is_empty() {
        caller.check_unrestricted("pass flags to an agent")?;
    }
    let Some(text) = request.prompt.clone() else { return Ok(None) };
    let prompt =
        Prompt { text, is_command_allowed: request.command, is_first: true, ..Prompt::default() };
    prompt.check(beacon_agents::named(&request.agent).name(), caller)?;
    Ok(Some(prompt))
}
