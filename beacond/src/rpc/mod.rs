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
mod device_rights;
mod doors;
mod fleet;
mod hosts;
mod requests;
mod sessions;
mod time;
mod watch;
mod web;
mod worktrees;

use std::sync::Arc;

use beacon_core::Moment;
use beacon_proto::v1::beacon_service_server::BeaconService;
use beacon_proto::v1::*;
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
use doors::Door;

pub use doors::serve;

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
    pub web: Arc<crate::web::Web>,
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

/// Hands each RPC to the method of the same name, so that those can live in files by subject.
macro_rules! handlers {
    ($($rpc:ident($request:ty) -> $response:ty;)+) => {
        #[tonic::async_trait]
        impl BeaconService for Door {
            type WatchStream = Stream<WatchResponse>;
            type PresentBannersStream = Stream<PresentBannersResponse>;
            type ListenForOrdersStream = Stream<ListenForOrdersResponse>;
            type ExportTimeStream = Stream<ExportTimeResponse>;

            $(async fn $rpc(&self, request: tonic::Request<$request>) -> tonic::Result<Response<$response>> {
                self.admit(stringify!($rpc), request.get_ref())?;
                Ok(Response::new(self.service.$rpc(request.into_inner()).await?))
            })+

            async fn report_event(
                &self,
                request: tonic::Request<ReportEventRequest>,
            ) -> tonic::Result<Response<ReportEventResponse>> {
                self.admit("report_event", request.get_ref())?;
                let guest = self.guest(&request);
                Ok(Response::new(self.service.report_event(request.into_inner(), guest).await?))
            }
        }
    };
}

handlers! {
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
    cancel_prompts(CancelPromptsRequest) -> CancelPromptsResponse;
    stop_agent(StopAgentRequest) -> StopAgentResponse;
    listen_for_orders(ListenForOrdersRequest) -> Stream<ListenForOrdersResponse>;
    refuse_order(RefuseOrderRequest) -> RefuseOrderResponse;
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
    list_worktrees(ListWorktreesRequest) -> ListWorktreesResponse;
    trust_repository(TrustRepositoryRequest) -> TrustRepositoryResponse;
    finish_worktree(FinishWorktreeRequest) -> FinishWorktreeResponse;
    run_check(RunCheckRequest) -> RunCheckResponse;
    keep_comments(KeepCommentsRequest) -> KeepCommentsResponse;
    hand_back(HandBackRequest) -> HandBackResponse;
    restore_worktree(RestoreWorktreeRequest) -> RestoreWorktreeResponse;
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
    get_page(GetPageRequest) -> GetPageResponse;
    pair_device(PairDeviceRequest) -> PairDeviceResponse;
    revoke_device(RevokeDeviceRequest) -> RevokeDeviceResponse;
    create_demo(CreateDemoRequest) -> CreateDemoResponse;
    clear_demo(ClearDemoRequest) -> ClearDemoResponse;
    ping(PingRequest) -> PingResponse;
    check_health(CheckHealthRequest) -> CheckHealthResponse;
}
