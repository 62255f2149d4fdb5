//! The one place that passes a call on to the host which owns what it names.

use beacon_proto::client::Client;
use beacon_proto::v1::acknowledge_request::Which;
use beacon_proto::v1::*;
use futures_util::future::BoxFuture;

use super::adopt::adopt_worktree;
use super::{Remotes, adopt, qualify, split, within};
use crate::base::api_error::Result;

/// A request that another host may have to answer.
pub trait Forward: Clone + Send + Sync {
    type Response: Send;
    /// It may wait on an agent, so only a lost link ends it.
    const WAITS: bool;

    /// What names the session or the request that it is about.
    fn id(&mut self) -> Option<&mut String>;
    fn send(
        self,
        daemon: Client,
    ) -> BoxFuture<'static, tonic::Result<tonic::Response<Self::Response>>>;
    /// Names what the response holds as that host's.
    fn adopt(response: &mut Self::Response, host: &str);
}

impl Remotes {
    /// `None` if the request is about one of this machine's.
    pub async fn forward<R: Forward>(&self, request: &R) -> Result<Option<R::Response>> {
        let mut request = request.clone();
        let Some(id) = request.id() else { return Ok(None) };
        let Some((own, host)) =
            split(id.trim()).map(|(own, host)| (own.to_owned(), host.to_owned()))
        else {
            return Ok(None);
        };
        *id = own;
        self.forward_to(&host, request).await.map(Some)
    }

    pub async fn forward_to<R: Forward>(&self, host: &str, request: R) -> Result<R::Response> {
        let sending = request.send(self.mirrors.client(host)?);
        let sending = if R::WAITS { Box::pin(std::future::ready(sending.await)) } else { sending };
        let mut response = within(host, sending).await?.into_inner();
        R::adopt(&mut response, host);
        Ok(response)
    }
}

/// Each row has the RPC, whether it waits, the field that has its id, and the fields to adopt.
macro_rules! forwarded {
    ($($rpc:ident($request:ty) -> $response:ty, $waits:literal, $id:ident $(, $field:ident by $adopt:ident)*;)+) => {$(
        impl Forward for $request {
            type Response = $response;
            const WAITS: bool = $waits;

            fn id(&mut self) -> Option<&mut String> {
                self.$id.id()
            }

            fn send(self, mut daemon: Client) -> BoxFuture<'static, tonic::Result<tonic::Response<$response>>> {
                Box::pin(async move { daemon.$rpc(self).await })
            }

            fn adopt(_response: &mut $response, _host: &str) {
                $($adopt(&mut _response.$field, _host);)*
            }
        }
    )+};
}

forwarded! {
    get_session(GetSessionRequest) -> GetSessionResponse, false, target, session by session;
    explain_session(ExplainSessionRequest) -> ExplainSessionResponse, false, target;
    list_turns(ListTurnsRequest) -> ListTurnsResponse, false, session, turns by turns;
    acknowledge(AcknowledgeRequest) -> AcknowledgeResponse, false, which;
    dismiss_request(DismissRequestRequest) -> DismissRequestResponse, false, request;
    capture_pane(CapturePaneRequest) -> CapturePaneResponse, false, session;
    send_input(SendInputRequest) -> SendInputResponse, false, session;
    answer_request(AnswerRequestRequest) -> AnswerRequestResponse, true, request;
    read_answer(ReadAnswerRequest) -> ReadAnswerResponse, true, target, session by session;
    send_prompt(SendPromptRequest) -> SendPromptResponse, true, target, session by session, receipt by ids;
    cancel_prompts(CancelPromptsRequest) -> CancelPromptsResponse, true, target, session by session;
    stop_agent(StopAgentRequest) -> StopAgentResponse, true, target, session by session;
    await_reply(AwaitReplyRequest) -> AwaitReplyResponse, true, receipt, session by session;
    supervise(SuperviseRequest) -> SuperviseResponse, true, target;
    name_session(NameSessionRequest) -> NameSessionResponse, true, target, session by session;
    mark_unread(MarkUnreadRequest) -> MarkUnreadResponse, true, target, session by session;
    snooze_session(SnoozeSessionRequest) -> SnoozeSessionResponse, true, target, session by session;
    get_diff(GetDiffRequest) -> GetDiffResponse, true, target;
    launch_agent(LaunchAgentRequest) -> LaunchAgentResponse, true, host, pane by ids, session by ids;
    list_worktrees(ListWorktreesRequest) -> ListWorktreesResponse, false, shell, worktrees by worktrees, warnings by warnings;
    trust_repository(TrustRepositoryRequest) -> TrustRepositoryResponse, true, host;
    finish_worktree(FinishWorktreeRequest) -> FinishWorktreeResponse, true, target, worktree by worktrees, siblings by worktrees;
    run_check(RunCheckRequest) -> RunCheckResponse, true, target;
    keep_comments(KeepCommentsRequest) -> KeepCommentsResponse, false, target;
    hand_back(HandBackRequest) -> HandBackResponse, true, target, session by session;
    restore_worktree(RestoreWorktreeRequest) -> RestoreWorktreeResponse, true, target, worktree by worktrees;
}

fn session(session: &mut Option<Session>, host: &str) {
    *session = session.take().and_then(|session| adopt(session, host));
}

fn worktrees<'a>(worktrees: impl IntoIterator<Item = &'a mut Worktree>, host: &str) {
    worktrees.into_iter().for_each(|worktree| adopt_worktree(worktree, host));
}

fn warnings(warnings: &mut [String], host: &str) {
    warnings.iter_mut().for_each(|warning| warning.insert_str(0, &format!("{host}: ")));
}

fn turns(records: &mut [TurnRecord], host: &str) {
    for record in records {
        ids(&mut record.session, host);
        record.turn.iter_mut().for_each(|turn| ids(&mut turn.id, host));
    }
}

fn ids(field: &mut impl HasId, host: &str) {
    if let Some(id) = field.id() {
        *id = qualify(id, host);
    }
}

trait HasId {
    fn id(&mut self) -> Option<&mut String>;
}

impl HasId for String {
    fn id(&mut self) -> Option<&mut String> {
        Some(self)
    }
}

impl<T: HasId> HasId for Option<T> {
    fn id(&mut self) -> Option<&mut String> {
        self.as_mut()?.id()
    }
}

impl HasId for Target {
    fn id(&mut self) -> Option<&mut String> {
        Some(&mut self.name)
    }
}

impl HasId for Shell {
    fn id(&mut self) -> Option<&mut String> {
        None
    }
}

impl HasId for Receipt {
    fn id(&mut self) -> Option<&mut String> {
        Some(&mut self.session)
    }
}

impl HasId for Which {
    fn id(&mut self) -> Option<&mut String> {
        match self {
            Which::Target(target) => target.id(),
            Which::All(_) => None,
        }
    }
}
