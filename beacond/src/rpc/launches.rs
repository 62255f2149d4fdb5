//! Starting an agent, with its worktree, name, parent and first prompt.

use beacon_core::{Agent, Input, Remark};
use beacon_proto::v1::{LaunchAgentRequest, LaunchAgentResponse};

use super::fleet::checked_name;
use super::{Reply, Service};
use crate::actions::Prompt;
use crate::api_error::invalid;
use crate::places::{Launch, Refusal};
use crate::{remote, repository};

impl Service {
    pub(super) async fn launch_agent(
        &self,
        mut request: LaunchAgentRequest,
    ) -> Reply<LaunchAgentResponse> {
        let agent = Agent::named(&request.agent.to_lowercase());
        let prompt = request.prompt.clone().map(|text| Prompt {
            text,
            is_command_allowed: request.command,
            is_first: true,
            ..Prompt::default()
        });
        prompt.iter().try_for_each(|prompt| prompt.check(agent.name()))?;
        if let Some(host) = request.host.take() {
            return self.launch_on(&host, request).await;
        }
        let profile = beacon_agents::profile(agent.name());
        let config = self.config.get();
        let declared =
            config.custom_agents.iter().find(|it| it.name().to_lowercase() == agent.name());
        let declared = declared.map(|it| it.program().to_owned());
        let program = profile.map(|profile| profile.name.to_owned()).or(declared);
        let Some(program) = program.filter(|_| request.directory.starts_with('/')) else {
            let names = beacon_agents::list(|profile| format!("`{}`", profile.name), "or");
            return Err(invalid(format!(
                "an absolute directory is needed, and an agent: {names}, or a declared one"
            )));
        };
        let name = checked_name(request.name.as_deref())?;
        if prompt.is_some() && profile.is_none() {
            return Err(invalid("only a built-in agent can be given a prompt"));
        }
        let mut caller = crate::places::Caller::from(request.caller);
        let parent = self.places.calling_agent(&caller).await;
        if let Some(pane) = parent.as_ref().and_then(|parent| parent.pane()) {
            caller.socket = Some(pane.server.socket.clone());
            caller.pane = Some(pane.id);
        }
        if request.search_path.is_empty() {
            request.search_path = self.places.search_path(&caller).await?;
        }
        self.places
            .check_launch(&program, &request.directory, &request.search_path, &caller)
            .await?;
        if let Some(branch) = &request.worktree {
            request.directory = repository::worktree(&request.directory, branch)
                .await
                .map_err(Refusal::CannotLaunch)?;
        }
        let launch = Launch {
            program,
            folder: self.intake.folders.get_soon(&request.directory).await,
            home: profile.zip(request.agent_home.map(Into::into)),
            arguments: request.arguments,
            search_path: request.search_path,
            environment: request.environment.into_iter().collect(),
            unset: Vec::new(),
            notice: None,
            name: name.clone(),
            is_detached: request.detach || caller.is_agent || parent.is_some(),
        };
        let pane = self.places.launch(&launch, &caller).await?;
        let mut response = LaunchAgentResponse {
            pane: pane.id.to_string(),
            directory: request.directory,
            ..Default::default()
        };
        let shown = pane.clone();
        let Some(id) = self
            .engine
            .read(move |tracker| Some(tracker.shown_in(&shown)?.first_id().clone()))
            .await?
        else {
            return match prompt {
                Some(_) => Err(Refusal::CannotLaunch(format!(
                    "no agent shows in pane {}, so the prompt was not sent",
                    pane.id
                ))
                .into()),
                None => Ok(response),
            };
        };
        let parent = parent.map(|parent| Remark::LaunchedBy(parent.first_id().clone()));
        let remarks = name.map(Some).map(Remark::Named).into_iter().chain(parent);
        self.engine
            .apply(remarks.map(|remark| Input::Remarked(id.clone(), remark)).collect())
            .await?;
        if let Some(prompt) = prompt {
            let named = |refusal: tonic::Status| {
                let message =
                    format!("it was started in pane {}, but {}", pane.id, refusal.message());
                tonic::Status::with_details(
                    refusal.code(),
                    message,
                    refusal.details().to_vec().into(),
                )
            };
            response.prompt_waits = self.prompts.send(&id, prompt).await.map_err(named)?.queued;
        }
        self.inbox.checkouts.read_briefly(Some([id.clone()].into())).await;
        let session = self.prompts.latest(&id).await.ok();
        response.label = session.as_ref().map(|session| session.label()).unwrap_or_default();
        response.session = Some(session.map_or(id, |session| session.id).0);
        Ok(response)
    }

    async fn launch_on(
        &self,
        host: &str,
        request: LaunchAgentRequest,
    ) -> Reply<LaunchAgentResponse> {
        let request = LaunchAgentRequest {
            caller: self.far_caller(&request.caller.clone().into()).await,
            environment: Default::default(),
            search_path: String::new(),
            agent_home: None,
            detach: true,
            ..request
        };
        let response =
            self.remotes.call_at_length(host, async |it| it.launch_agent(request).await).await?;
        let session = response.session.as_ref().map(|id| remote::qualify(id, host));
        Ok(LaunchAgentResponse { pane: remote::qualify(&response.pane, host), session, ..response })
    }
}
