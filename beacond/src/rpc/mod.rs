//! `beacon.v1` over the socket. Each RPC has a handler of its own name.

mod alerts;
mod conversations;
mod daemon;
mod fleet;
mod hosts;
mod launches;
mod requests;
mod resumes;
mod sessions;
mod time;
mod watch;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use beacon_core::Moment;
use beacon_proto::v1::beacon_service_server::{BeaconService, BeaconServiceServer};
use beacon_proto::v1::*;
use futures_util::StreamExt;
use tokio::net::UnixListener;
use tokio_stream::wrappers::UnixListenerStream;
use tonic::{Response, Status};

use crate::actions::{Answers, Inbox, Prompts, Relauncher};
use crate::alerts::Alerts;
use crate::config::ConfigFile;
use crate::engine::Handle;
use crate::health::Health;
use crate::intake::Intake;
use crate::places::Places;
use crate::remote::Remotes;
use crate::sources::Sources;

type Reply<T> = Result<T, Status>;
type Stream<T> = futures_util::stream::BoxStream<'static, Reply<T>>;

pub struct Service {
    pub engine: Handle,
    pub inbox: Arc<Inbox>,
    pub intake: Arc<Intake>,
    pub answers: Arc<Answers>,
    pub prompts: Arc<Prompts>,
    pub relauncher: Relauncher,
    pub config: Arc<ConfigFile>,
    pub places: Arc<Places>,
    pub remotes: Arc<Remotes>,
    pub alerts: Alerts,
    pub delivery: crate::alerts::Parts,
    pub sources: Sources,
    pub health: Health,
    pub database: PathBuf,
    pub started: Moment,
}

/// Returns only if serving fails.
pub async fn serve(listener: UnixListener, service: Service) -> io::Error {
    let user = rustix::process::geteuid().as_raw();
    let places = service.places.clone();
    let ours = UnixListenerStream::new(listener).filter(move |stream| {
        let Ok(stream) = stream else { return std::future::ready(true) };
        let peer = stream.peer_cred().ok().filter(|peer| peer.uid() == user);
        if let Some(pid) = peer.and_then(|peer| u32::try_from(peer.pid()?).ok()) {
            places.learn_from(pid);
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

            $(async fn $rpc(&self, request: tonic::Request<$request>) -> Reply<Response<$response>> {
                Service::$rpc(self, request.into_inner()).await.map(Response::new)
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
