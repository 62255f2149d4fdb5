//! `beacon.v1` over the socket. Each RPC has a handler of its own name, which decodes the request,
//! forwards it or calls one action, and encodes the response.

/// Returns the owner's response from the handler, if the request is about another host's session.
macro_rules! forward {
    ($self:ident, $request:ident) => {
        if let Some(response) = $self.remotes.forward(&$request).await? {
            return Ok(response);
        }
    };
}

mod alerts;
mod daemon;
mod fleet;
mod hosts;
mod requests;
mod sessions;
mod time;
mod watch;

use std::io;
use std::sync::Arc;

use beacon_core::Moment;
use beacon_proto::v1::beacon_service_server::{BeaconService, BeaconServiceServer};
use beacon_proto::v1::*;
use futures_util::StreamExt;
use tokio::net::UnixListener;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::Response;
use tonic_types::{ErrorDetails, StatusExt};

use crate::actions::Actions;
use crate::alerts::Alerts;
use crate::base::api_error::ApiError;
use crate::base::health::Health;
use crate::config::ConfigFile;
use crate::engine::Handle;
use crate::observe::Intake;
use crate::remote::Remotes;

type Reply<T> = Result<T, ApiError>;
type Stream<T> = futures_util::stream::BoxStream<'static, tonic::Result<T>>;

pub struct Service {
    pub actions: Arc<Actions>,
    pub engine: Handle,
    pub intake: Arc<Intake>,
    pub config: Arc<ConfigFile>,
    pub remotes: Arc<Remotes>,
    pub alerts: Alerts,
    pub delivery: crate::alerts::Parts,
    pub health: Health,
    pub started: Moment,
}

impl From<ApiError> for tonic::Status {
    fn from(ApiError { reason, message, hint }: ApiError) -> tonic::Status {
        let details =
            ErrorDetails::with_error_info(reason.word(), "beacon", [("hint".to_owned(), hint)]);
        tonic::Status::with_error_details(reason.code(), message, details)
    }
}

/// Returns only if serving fails.
pub async fn serve(listener: UnixListener, service: Service) -> io::Error {
    let user = rustix::process::geteuid().as_raw();
    let panes = service.actions.panes.clone();
    let ours = UnixListenerStream::new(listener).filter(move |stream| {
        let Ok(stream) = stream else { return std::future::ready(true) };
        let peer = stream.peer_cred().ok().filter(|peer| peer.uid() == user);
        if let Some(pid) = peer.and_then(|peer| u32::try_from(peer.pid()?).ok()) {
            panes.learn_from(pid);
        }
        std::future::ready(peer.is_some())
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

/// Hands each RPC to the method of the same name, so that those can live in files by subject.
macro_rules! handlers {
    ($($rpc:ident($request:ty) -> $response:ty;)+) => {
        #[tonic::async_trait]
        impl BeaconService for Service {
            type WatchStream = Stream<WatchResponse>;
            type PresentBannersStream = Stream<PresentBannersResponse>;
            type ExportTimeStream = Stream<ExportTimeResponse>;

            $(async fn $rpc(&self, request: tonic::Request<$request>) -> tonic::Result<Response<$response>> {
                Ok(Response::new(Service::$rpc(self, request.into_inner()).await?))
            })+
        }
    };
}

handlers! {
    report_event(ReportEventRequest) -> ReportEventResponse;
    list_sessions(ListSessionsRequest) -> ListSessionsResponse;
    get_session(GetSessionRequest) -> GetSessionResponse;
    list_turns(ListTurnsRequest) -> ListTurnsResponse;
    explain_session(ExplainSessionRequest) -> ExplainSessionResponse;
    watch(WatchRequest) -> Stream<WatchResponse>;
    acknowledge(AcknowledgeRequest) -> AcknowledgeResponse;
    jump(JumpRequest) -> JumpResponse;
    answer_request(AnswerRequestRequest) -> AnswerRequestResponse;
    dismiss_request(DismissRequestRequest) -> DismissRequestResponse;
    await_answer(AwaitAnswerRequest) -> AwaitAnswerResponse;
    capture_pane(CapturePaneRequest) -> CapturePaneResponse;
    send_input(SendInputRequest) -> SendInputResponse;
    read_answer(ReadAnswerRequest) -> ReadAnswerResponse;
    send_prompt(SendPromptRequest) -> SendPromptResponse;
    await_reply(AwaitReplyRequest) -> AwaitReplyResponse;
    supervise(SuperviseRequest) -> SuperviseResponse;
    name_session(NameSessionRequest) -> NameSessionResponse;
    mark_unread(MarkUnreadRequest) -> MarkUnreadResponse;
    snooze_session(SnoozeSessionRequest) -> SnoozeSessionResponse;
    get_diff(GetDiffRequest) -> GetDiffResponse;
    configure_tmux(ConfigureTmuxRequest) -> ConfigureTmuxResponse;
    list_conversations(ListConversationsRequest) -> ListConversationsResponse;
    resume_conversation(ResumeConversationRequest) -> ResumeConversationResponse;
    restore_agents(RestoreAgentsRequest) -> RestoreAgentsResponse;
    launch_agent(LaunchAgentRequest) -> LaunchAgentResponse;
    get_settings(GetSettingsRequest) -> GetSettingsResponse;
    update_settings(UpdateSettingsRequest) -> UpdateSettingsResponse;
    send_test_alert(SendTestAlertRequest) -> SendTestAlertResponse;
    read_setting(ReadSettingRequest) -> ReadSettingResponse;
    edit_settings(EditSettingsRequest) -> EditSettingsResponse;
    set_away(SetAwayRequest) -> SetAwayResponse;
    set_mute(SetMuteRequest) -> SetMuteResponse;
    check_focus(CheckFocusRequest) -> CheckFocusResponse;
    present_banners(PresentBannersRequest) -> Stream<PresentBannersResponse>;
    report_banner(ReportBannerRequest) -> ReportBannerResponse;
    export_time(ExportTimeRequest) -> Stream<ExportTimeResponse>;
    mark_logged(MarkLoggedRequest) -> MarkLoggedResponse;
    get_stats(GetStatsRequest) -> GetStatsResponse;
    list_projects(ListProjectsRequest) -> ListProjectsResponse;
    add_host(AddHostRequest) -> AddHostResponse;
    list_hosts(ListHostsRequest) -> ListHostsResponse;
    remove_host(RemoveHostRequest) -> RemoveHostResponse;
    mark_clients(MarkClientsRequest) -> MarkClientsResponse;
    create_demo(CreateDemoRequest) -> CreateDemoResponse;
    clear_demo(ClearDemoRequest) -> ClearDemoResponse;
    ping(PingRequest) -> PingResponse;
    check_health(CheckHealthRequest) -> CheckHealthResponse;
}
