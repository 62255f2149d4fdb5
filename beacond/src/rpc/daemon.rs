//! The daemon itself: its settings, its samples and its health.

use std::time::Duration;

use beacon_core::{Agent, Input, MAX_LIVE_SESSIONS, Moment, Session, Tracker};
use beacon_proto::v1::{
    AgentHealth, CheckHealthRequest, CheckHealthResponse, ClearDemoRequest, ClearDemoResponse,
    ClockifySettings, CreateDemoRequest, CreateDemoResponse, EditSettingsRequest,
    EditSettingsResponse, Finding, GetSettingsRequest, GetSettingsResponse, PingRequest,
    PingResponse, ReadSettingRequest, ReadSettingResponse, UpdateSettingsRequest,
    UpdateSettingsResponse,
};
use beacon_system::duration;

use super::{Reply, Service};
use crate::actions::demo;
use crate::alerts;
use crate::base::now;
use crate::convert::{blindness, view};

const ENGINE_DEADLINE: Duration = Duration::from_secs(5);

impl Service {
    pub async fn get_settings(&self, _: GetSettingsRequest) -> Reply<GetSettingsResponse> {
        self.config.reload().await;
        let config = self.config.get();
        let table = config.clockify.clone();
        let clockify = ClockifySettings {
            url: table.url,
            workspace: table.workspace,
            projects: table.projects.into_iter().collect(),
            tasks: table.tasks.into_iter().collect(),
            tags: table.tags,
        };
        Ok(GetSettingsResponse { settings: Some(config.settings()), clockify: Some(clockify) })
    }

    pub async fn update_settings(
        &self,
        request: UpdateSettingsRequest,
    ) -> Reply<UpdateSettingsResponse> {
        self.config.update(&request.settings.unwrap_or_default()).await?;
        // The engine takes new settings before its next command.
        self.engine.read(|_| ()).await?;
        Ok(UpdateSettingsResponse { settings: Some(self.config.get().settings()) })
    }

    pub async fn read_setting(&self, request: ReadSettingRequest) -> Reply<ReadSettingResponse> {
        Ok(ReadSettingResponse { json: self.config.read_key(&request.key).await? })
    }

    pub async fn edit_settings(&self, request: EditSettingsRequest) -> Reply<EditSettingsResponse> {
        self.config.change_keys(&request.changes).await?;
        self.engine.read(|_| ()).await?;
        Ok(EditSettingsResponse {})
    }

    pub async fn create_demo(&self, _: CreateDemoRequest) -> Reply<CreateDemoResponse> {
        let samples =
            demo::sessions(now()).into_iter().map(|observation| Input::Demo(Box::new(observation)));
        self.engine.apply([Input::ClearDemo].into_iter().chain(samples).collect()).await?;
        Ok(CreateDemoResponse { sessions: self.count(Session::is_demo).await? })
    }

    pub async fn clear_demo(&self, _: ClearDemoRequest) -> Reply<ClearDemoResponse> {
        let sessions = self.count(Session::is_demo).await?;
        self.engine.apply(vec![Input::ClearDemo]).await?;
        Ok(ClearDemoResponse { sessions })
    }

    pub async fn ping(&self, _: PingRequest) -> Reply<PingResponse> {
        Ok(PingResponse {
            version: beacon_proto::VERSION.to_owned(),
            protocol: beacon_proto::PROTOCOL,
            pid: std::process::id(),
            start_time: view::stamp(self.started),
        })
    }

    pub async fn check_health(&self, _: CheckHealthRequest) -> Reply<CheckHealthResponse> {
        self.config.reload().await;
        if tokio::time::timeout(duration::patience(ENGINE_DEADLINE), self.engine.read(|_| ()))
            .await
            .is_err()
        {
            let stalled = Finding::fault(
                "daemon",
                "it has stalled, and records nothing",
                "check that the disk of its database answers, then run `beacon daemon restart`",
            );
            let findings = [self.health.findings(), vec![stalled]].concat();
            return Ok(CheckHealthResponse { findings, ..CheckHealthResponse::default() });
        }
        let config = self.config.get();
        self.actions.panes.list_now().await;
        let (page, routes, keys, terminals, sources) = tokio::join!(
            self.web.findings(),
            alerts::probe(&self.delivery, &config),
            self.actions.places.key_findings(),
            self.actions.focus.terminal_findings(),
            self.actions.sources.check()
        );
        let heard = self.engine.sweep().await?;
        let titles = self.actions.panes.title_findings().await?;
        let channels = self.actions.channel_findings().await?;
        let blind = self.engine.read(blindness::findings).await?;
        let limits = Vec::from_iter((self.count(Session::is_live).await? as usize >= MAX_LIVE_SESSIONS).then(|| {
let message = "the limit of 10,000 live sessions is reached, so reports with no process behind them are refused";
Finding::fault("limits", message, "stop what makes them; `beacon status` lists them, and each ends after a silent day")
}));
        let agent = |(agent, at): (Agent, Moment)| AgentHealth {
            agent: agent.name().to_owned(),
            last_heard_time: view::stamp(at),
        };
        Ok(CheckHealthResponse {
            findings: [
                self.health.findings(),
                keys,
                routes,
                page,
                terminals,
                sources,
                titles,
                blind,
                channels,
                self.actions.worktrees.recipe_findings().await,
                limits,
            ]
            .concat(),
            agents: heard.into_iter().map(agent).collect(),
            live_sessions: self.count(|session| session.is_live() && session.is_listed()).await?,
            unread_sessions: self.count(Session::is_unread).await?,
        })
    }

    async fn count(&self, matches: fn(&Session) -> bool) -> Reply<u32> {
        Ok(self
            .engine
            .read(move |tracker: &Tracker| {
                tracker.sessions().filter(|session| matches(session)).count() as u32
            })
            .await?)
    }
}
