//! `beacon.v1` over the socket. It translates, and decides nothing.

mod alerts;
mod conversations;
mod daemon;
pub mod errors;
mod hosts;
mod requests;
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

use crate::alerts::Alerts;
use crate::answers::Answers;
use crate::config::ConfigFile;
use crate::engine::Handle;
use crate::events::Intake;
use crate::health::Health;
use crate::inbox::Inbox;
use crate::remote::Remotes;
use crate::sources::Sources;
use crate::tmux::Tmux;

type Reply<T> = Result<T, Status>;
type Stream<T> = futures_util::stream::BoxStream<'static, Reply<T>>;

pub struct Service {
    pub engine: Handle,
    pub inbox: Arc<Inbox>,
    pub intake: Arc<Intake>,
    pub answers: Arc<Answers>,
    pub config: Arc<ConfigFile>,
    pub tmux: Arc<Tmux>,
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

/// Hands each RPC to the method that serves it, so that those can live in files by subject.
macro_rules! routes {
    ($($rpc:ident($request:ty) -> $response:ty = $method:ident;)+) => {
        #[tonic::async_trait]
        impl BeaconService for Service {
            type WatchStream = Stream<WatchResponse>;
            type PresentBannersStream = Stream<PresentBannersResponse>;
            type ExportTimeStream = Stream<ExportTimeResponse>;

            $(async fn $rpc(&self, request: tonic::Request<$request>) -> Reply<Response<$response>> {
                self.$method(request.into_inner()).await.map(Response::new)
            })+
        }
    };
}

routes! {
    report_event(ReportEventRequest) -> ReportEventResponse = report;
    list_sessions(ListSessionsRequest) -> ListSessionsResponse = sessions;
    get_session(GetSessionRequest) -> GetSessionResponse = session;
    list_turns(ListTurnsRequest) -> ListTurnsResponse = turns;
    explain_session(ExplainSessionRequest) -> ExplainSessionResponse = explain;
    watch(WatchRequest) -> Stream<WatchResponse> = stream;
    acknowledge(AcknowledgeRequest) -> AcknowledgeResponse = mark_read;
    jump(JumpRequest) -> JumpResponse = go;
    answer_request(AnswerRequestRequest) -> AnswerRequestResponse = answer;
    dismiss_request(DismissRequestRequest) -> DismissRequestResponse = dismiss;
    await_answer(AwaitAnswerRequest) -> AwaitAnswerResponse = hold;
    capture_pane(CapturePaneRequest) -> CapturePaneResponse = capture;
    send_input(SendInputRequest) -> SendInputResponse = type_in;
    configure_tmux(ConfigureTmuxRequest) -> ConfigureTmuxResponse = set_up_tmux;
    list_conversations(ListConversationsRequest) -> ListConversationsResponse = conversations;
    resume_conversation(ResumeConversationRequest) -> ResumeConversationResponse = resume;
    launch_agent(LaunchAgentRequest) -> LaunchAgentResponse = launch;
    get_settings(GetSettingsRequest) -> GetSettingsResponse = settings;
    update_settings(UpdateSettingsRequest) -> UpdateSettingsResponse = change_settings;
    send_test_alert(SendTestAlertRequest) -> SendTestAlertResponse = test_alert;
    set_mute(SetMuteRequest) -> SetMuteResponse = mute;
    check_focus(CheckFocusRequest) -> CheckFocusResponse = focus;
    present_banners(PresentBannersRequest) -> Stream<PresentBannersResponse> = banners;
    report_banner(ReportBannerRequest) -> ReportBannerResponse = banner_event;
    export_time(ExportTimeRequest) -> Stream<ExportTimeResponse> = export;
    mark_logged(MarkLoggedRequest) -> MarkLoggedResponse = log;
    get_stats(GetStatsRequest) -> GetStatsResponse = stats;
    add_host(AddHostRequest) -> AddHostResponse = link;
    list_hosts(ListHostsRequest) -> ListHostsResponse = hosts;
    remove_host(RemoveHostRequest) -> RemoveHostResponse = unlink;
    mark_clients(MarkClientsRequest) -> MarkClientsResponse = mark;
    create_demo(CreateDemoRequest) -> CreateDemoResponse = add_samples;
    clear_demo(ClearDemoRequest) -> ClearDemoResponse = remove_samples;
    ping(PingRequest) -> PingResponse = identity;
    check_health(CheckHealthRequest) -> CheckHealthResponse = findings;
}
