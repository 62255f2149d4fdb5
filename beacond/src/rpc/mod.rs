//! `beacon.v1` over the socket. It translates, and decides nothing.

mod conversations;
mod errors;
mod watch;

use std::io;
use std::sync::Arc;

use beacon_core::{Agent, Alert, AlertId, Input, Moment, RequestId, Session, SessionId, Tracker};
use beacon_proto::v1::beacon_service_server::{BeaconService, BeaconServiceServer};
use beacon_proto::v1::*;
use futures_util::StreamExt;
use tokio::net::UnixListener;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::{Code, Request, Response, Status};

use crate::alerts::{self, Alerts};
use crate::answers::Answers;
use crate::config::ConfigFile;
use crate::engine::{Handle, MAX_WATCHERS};
use crate::events::Intake;
use crate::health::Health;
use crate::sources::Sources;
use crate::store::TurnQuery;
use crate::tmux::Tmux;
use crate::{demo, now, view};
use errors::{invalid, status};

type Reply<T> = Result<Response<T>, Status>;

pub struct Service {
    pub engine: Handle,
    pub intake: Arc<Intake>,
    pub answers: Arc<Answers>,
    pub config: Arc<ConfigFile>,
    pub tmux: Arc<Tmux>,
    pub alerts: Alerts,
    pub sources: Sources,
    pub health: Health,
    pub started: Moment,
}

/// Returns only if serving fails.
pub async fn serve(listener: UnixListener, service: Service) -> io::Error {
    let user = rustix::process::geteuid().as_raw();
    let ours = UnixListenerStream::new(listener).filter(|stream| {
        let foreign = stream
            .as_ref()
            .is_ok_and(|stream| !stream.peer_cred().is_ok_and(|peer| peer.uid() == user));
        std::future::ready(!foreign)
    });
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(beacon_proto::DESCRIPTORS)
    };
    let serving = async {
        tonic::transport::Server::builder()
            .add_service(BeaconServiceServer::new(service))
            .add_service(reflection().build_v1().map_err(io::Error::other)?)
            .add_service(reflection().build_v1alpha().map_err(io::Error::other)?)
            .serve_with_incoming(ours)
            .await
            .map_err(io::Error::other)
    };
    serving.await.err().unwrap_or_else(|| io::Error::other("the socket closed"))
}

impl Service {
    /// Reads something about the session that a target names.
    async fn with_target<T: Send + 'static>(
        &self,
        target: Option<Target>,
        caller: Option<&Caller>,
        read: impl FnOnce(&Session, &Tracker) -> T + Send + 'static,
    ) -> Result<T, Status> {
        let name = target.ok_or_else(|| invalid("a target is needed"))?.name;
        let socket = caller.and_then(|caller| caller.tmux_socket.clone());
        self.tmux.freshen().await;
        let resolved = self.engine.read(move |tracker| {
            match tracker.resolve(&name, socket.as_deref().map(AsRef::as_ref)) {
                Ok(session) => Ok(read(session, tracker)),
                Err(error) => Err(errors::target(&name, error, tracker)),
            }
        });
        resolved.await?
    }

    async fn ids_where(&self, matches: fn(&Session) -> bool) -> Result<Vec<SessionId>, Status> {
        let ids = move |tracker: &Tracker| {
            tracker.sessions().filter(|s| matches(s)).map(|s| s.id.clone()).collect()
        };
        Ok(self.engine.read(ids).await?)
    }

    async fn reload_settings(&self) {
        let config = self.config.clone();
        let _ = tokio::task::spawn_blocking(move || config.reload()).await;
    }
}

#[tonic::async_trait]
impl BeaconService for Service {
    async fn report_event(
        &self,
        request: Request<ReportEventRequest>,
    ) -> Reply<ReportEventResponse> {
        let ReportEventRequest { event, can_hold } = request.into_inner();
        let mut event = self
            .intake
            .receive(event.ok_or_else(|| invalid("an event is needed"))?)
            .await
            .map_err(invalid)?;
        let hold = can_hold && self.answers.hold(&mut event);
        self.engine.report(vec![event]).await?;
        Ok(Response::new(ReportEventResponse { hold }))
    }

    async fn await_answer(
        &self,
        request: Request<AwaitAnswerRequest>,
    ) -> Reply<AwaitAnswerResponse> {
        Ok(Response::new(AwaitAnswerResponse {
            answer: self.answers.wait(&request.get_ref().event_id).await,
        }))
    }

    async fn answer_request(
        &self,
        request: Request<AnswerRequestRequest>,
    ) -> Reply<AnswerRequestResponse> {
        let AnswerRequestRequest { request, answer } = request.into_inner();
        let answer = answer.ok_or_else(|| invalid("an answer is needed"))?;
        self.answers.answer(RequestId(request.trim().to_lowercase()), answer).await?;
        Ok(Response::new(AnswerRequestResponse {}))
    }

    async fn dismiss_request(
        &self,
        request: Request<DismissRequestRequest>,
    ) -> Reply<DismissRequestResponse> {
        self.engine.apply(vec![Input::Dismissed(RequestId(request.into_inner().request))]).await?;
        Ok(Response::new(DismissRequestResponse {}))
    }

    async fn capture_pane(
        &self,
        request: Request<CapturePaneRequest>,
    ) -> Reply<CapturePaneResponse> {
        Ok(Response::new(self.tmux.capture(&SessionId(request.into_inner().session)).await?))
    }

    async fn send_input(&self, request: Request<SendInputRequest>) -> Reply<SendInputResponse> {
        let SendInputRequest { session, input } = request.into_inner();
        self.tmux
            .send(&SessionId(session), input.ok_or_else(|| invalid("some input is needed"))?)
            .await?;
        Ok(Response::new(SendInputResponse {}))
    }

    async fn configure_tmux(
        &self,
        request: Request<ConfigureTmuxRequest>,
    ) -> Reply<ConfigureTmuxResponse> {
        Ok(Response::new(self.tmux.configure(request.get_ref()).await?))
    }

    async fn list_conversations(
        &self,
        request: Request<ListConversationsRequest>,
    ) -> Reply<ListConversationsResponse> {
        Ok(Response::new(self.conversations(request.get_ref().limit).await?))
    }

    async fn resume_conversation(
        &self,
        request: Request<ResumeConversationRequest>,
    ) -> Reply<ResumeConversationResponse> {
        Ok(Response::new(self.resume(request.into_inner()).await?))
    }

    async fn launch_agent(
        &self,
        request: Request<LaunchAgentRequest>,
    ) -> Reply<LaunchAgentResponse> {
        Ok(Response::new(self.launch(request.into_inner()).await?))
    }

    async fn list_sessions(
        &self,
        request: Request<ListSessionsRequest>,
    ) -> Reply<ListSessionsResponse> {
        let all = request.get_ref().include_history;
        self.tmux.freshen().await;
        let list = move |tracker: &Tracker| {
            tracker.sessions().filter(|s| all || s.is_listed()).map(view::session).collect()
        };
        let mut sessions: Vec<_> = self.engine.read(list).await?;
        sessions.sort_by_key(beacon_proto::inbox_order);
        Ok(Response::new(ListSessionsResponse { sessions }))
    }

    async fn get_session(&self, request: Request<GetSessionRequest>) -> Reply<GetSessionResponse> {
        let GetSessionRequest { target, caller } = request.into_inner();
        let session =
            self.with_target(target, caller.as_ref(), |session, _| view::session(session)).await?;
        Ok(Response::new(GetSessionResponse { session: Some(session) }))
    }

    async fn list_turns(&self, request: Request<ListTurnsRequest>) -> Reply<ListTurnsResponse> {
        let ListTurnsRequest { page_size, page_token, session } = request.into_inner();
        let limit = if page_size == 0 { 100 } else { page_size.min(1000) };
        let before = page_token
            .split_once('.')
            .and_then(|(at, id)| Some((Moment(at.parse().ok()?), id.to_owned())));
        if before.is_none() && !page_token.is_empty() {
            return Err(invalid("the page token is not one that ListTurns gave"));
        }
        let mut records =
            self.engine.turns(TurnQuery { session, before, limit: limit + 1 }).await?;
        let more = records.len() > limit as usize;
        records.truncate(limit as usize);
        let next = records
            .last()
            .filter(|_| more)
            .map(|last| format!("{}.{}", last.turn.started_at.0, last.turn.id));
        let record = |record: crate::store::TurnRecord| TurnRecord {
            turn: Some(view::turn(&record.turn)),
            session: record.session,
            agent: record.agent,
            project: record.project,
        };
        let turns = records.into_iter().map(record).collect();
        Ok(Response::new(ListTurnsResponse { turns, next_page_token: next.unwrap_or_default() }))
    }

    async fn explain_session(
        &self,
        request: Request<ExplainSessionRequest>,
    ) -> Reply<ExplainSessionResponse> {
        let ExplainSessionRequest { target, caller } = request.into_inner();
        let explain = |session: &Session, tracker: &Tracker| ExplainSessionResponse {
            session: Some(view::session(session).without_private_text()),
            entries: tracker.journal(&session.id).map(view::entry).collect(),
        };
        Ok(Response::new(self.with_target(target, caller.as_ref(), explain).await?))
    }

    async fn watch(&self, _: Request<WatchRequest>) -> Reply<watch::Responses> {
        self.tmux.hasten();
        let stream = self.engine.watch().await?.map_err(|_| {
            let message = format!("the limit of {MAX_WATCHERS} watchers is reached");
            self.health.count("limits", &format!("refused because {message}"), 1);
            status(Code::ResourceExhausted, "TOO_MANY_WATCHERS", message, "close some of them")
        })?;
        Ok(Response::new(watch::responses(stream, self.health.clone())))
    }

    async fn acknowledge(
        &self,
        request: Request<AcknowledgeRequest>,
    ) -> Reply<AcknowledgeResponse> {
        let AcknowledgeRequest { which, caller } = request.into_inner();
        let ids = match which {
            Some(acknowledge_request::Which::All(true)) => {
                self.ids_where(Session::is_unread).await?
            }
            Some(acknowledge_request::Which::Target(target)) => {
                let unread = |session: &Session, _: &Tracker| {
                    session.is_unread().then(|| session.id.clone())
                };
                self.with_target(Some(target), caller.as_ref(), unread).await?.into_iter().collect()
            }
            _ => return Err(invalid("a target or `all` is needed")),
        };
        self.engine.apply(ids.iter().cloned().map(Input::Acknowledged).collect()).await?;
        Ok(Response::new(AcknowledgeResponse {
            sessions: ids.into_iter().map(|id| id.0).collect(),
        }))
    }

    async fn jump(&self, request: Request<JumpRequest>) -> Reply<JumpResponse> {
        let JumpRequest { destination, caller } = request.into_inner();
        let id = match destination {
            Some(jump_request::Destination::Target(target)) => {
                self.with_target(Some(target), caller.as_ref(), |session, _| session.id.clone())
                    .await?
            }
            Some(jump_request::Destination::Shortcut(shortcut))
                if shortcut == Shortcut::NewestUnread as i32 =>
            {
                self.tmux.freshen().await;
                let newest = self
                    .engine
                    .read(|tracker| tracker.newest_unread().map(|session| session.id.clone()))
                    .await?;
                newest.ok_or_else(|| {
                    status(
                        Code::NotFound,
                        "NOTHING_UNREAD",
                        "nothing is unread",
                        "list sessions with `beacon status`",
                    )
                })?
            }
            Some(jump_request::Destination::Shortcut(shortcut))
                if shortcut == Shortcut::Next as i32 =>
            {
                self.tmux.freshen().await;
                let here = self.tmux.whereabouts(&caller.clone().unwrap_or_default()).await;
                let next = move |tracker: &Tracker| {
                    tracker
                        .next_in_line(|pane| Some(pane) == here.as_ref())
                        .map(|session| session.id.clone())
                };
                self.engine.read(next).await?.ok_or_else(|| {
                    status(
                        Code::NotFound,
                        "NOTHING_UNREAD",
                        "nothing waits for you in tmux",
                        "list sessions with `beacon status`",
                    )
                })?
            }
            Some(jump_request::Destination::Shortcut(shortcut))
                if shortcut == Shortcut::Back as i32 =>
            {
                return Ok(Response::new(self.tmux.back(&caller.unwrap_or_default()).await?));
            }
            _ => return Err(invalid("a target or a shortcut is needed")),
        };
        Ok(Response::new(self.tmux.jump(&id, &caller.unwrap_or_default(), "request").await?))
    }

    async fn get_settings(&self, _: Request<GetSettingsRequest>) -> Reply<GetSettingsResponse> {
        self.reload_settings().await;
        Ok(Response::new(GetSettingsResponse { settings: Some(self.config.get().settings()) }))
    }

    async fn update_settings(
        &self,
        request: Request<UpdateSettingsRequest>,
    ) -> Reply<UpdateSettingsResponse> {
        let (config, settings) =
            (self.config.clone(), request.into_inner().settings.unwrap_or_default());
        let updated = tokio::task::spawn_blocking(move || config.update(&settings)).await;
        let updated = updated.map_err(|error| Status::internal(error.to_string()))?;
        updated.map_err(|error| {
            status(Code::FailedPrecondition, "BAD_CONFIG", error, "correct the file, and try again")
        })?;
        // The engine takes new settings before its next command.
        self.engine.read(|_| ()).await?;
        Ok(Response::new(UpdateSettingsResponse { settings: Some(self.config.get().settings()) }))
    }

    async fn send_test_alert(
        &self,
        request: Request<SendTestAlertRequest>,
    ) -> Reply<SendTestAlertResponse> {
        let request = request.into_inner();
        let kind =
            view::alert_kind(request.kind()).ok_or_else(|| invalid("a kind of alert is needed"))?;
        let agent =
            if request.agent.is_empty() { Agent::Claude } else { Agent::named(&request.agent) };
        self.reload_settings().await;
        let switched_off = !self.config.get().policy().alerts.contains(&kind);
        let session = demo::sample(kind, agent, now())
            .ok_or_else(|| Status::internal("no sample was made"))?;
        let alert = Alert {
            id: AlertId(String::new()),
            session: session.id.clone(),
            kind,
            request: None,
            at: now(),
        };
        Ok(Response::new(SendTestAlertResponse {
            switched_off,
            deliveries: self.alerts.try_out(alert, view::session(&session)).await,
        }))
    }

    async fn create_demo(&self, _: Request<CreateDemoRequest>) -> Reply<CreateDemoResponse> {
        let samples =
            demo::sessions(now()).into_iter().map(|observation| Input::Demo(Box::new(observation)));
        self.engine.apply([Input::ClearDemo].into_iter().chain(samples).collect()).await?;
        Ok(Response::new(CreateDemoResponse {
            sessions: self.ids_where(Session::is_demo).await?.len() as u32,
        }))
    }

    async fn clear_demo(&self, _: Request<ClearDemoRequest>) -> Reply<ClearDemoResponse> {
        let sessions = self.ids_where(Session::is_demo).await?.len() as u32;
        self.engine.apply(vec![Input::ClearDemo]).await?;
        Ok(Response::new(ClearDemoResponse { sessions }))
    }

    async fn ping(&self, _: Request<PingRequest>) -> Reply<PingResponse> {
        Ok(Response::new(PingResponse {
            version: beacon_proto::VERSION.to_owned(),
            protocol: beacon_proto::PROTOCOL,
            pid: std::process::id(),
            start_time: view::stamp(self.started),
        }))
    }

    async fn check_health(&self, _: Request<CheckHealthRequest>) -> Reply<CheckHealthResponse> {
        self.reload_settings().await;
        let config = self.config.get();
        let ((), routes) = tokio::join!(self.tmux.refresh(), alerts::probe(&config, &self.health));
        let sources = self.sources.check().await;
        let heard = self.engine.sweep().await?;
        let titles = self.engine.read(view::title_findings).await?;
        let agent = |(agent, at): (Agent, Moment)| AgentHealth {
            agent: agent.name().to_owned(),
            last_heard_time: view::stamp(at),
        };
        Ok(Response::new(CheckHealthResponse {
            findings: [self.health.findings(), routes, sources, titles].concat(),
            agents: heard.into_iter().map(agent).collect(),
            live_sessions: self
                .ids_where(|session| session.is_live() && session.is_listed())
                .await?
                .len() as u32,
            unread_sessions: self.ids_where(Session::is_unread).await?.len() as u32,
        }))
    }
}
