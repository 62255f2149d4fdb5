//! Starting, prompting, reading, naming and snoozing agents.

use beacon_core::SessionId;
use beacon_proto::time;
use beacon_proto::v1::*;
use futures_util::StreamExt;
use tokio_stream::wrappers::ReceiverStream;

use super::{Reply, Service, Stream};
use crate::actions::{Prompt, Requester};
use crate::base::api_error::invalid;
use crate::convert::view;
use crate::places;

impl Service {
    pub async fn launch_agent(
        &self,
        mut request: LaunchAgentRequest,
    ) -> Reply<LaunchAgentResponse> {
        let caller = request.caller.take().into();
        self.actions.launch(request, caller).await
    }

    pub async fn resume_conversation(
        &self,
        request: ResumeConversationRequest,
    ) -> Reply<ResumeConversationResponse> {
        let ResumeConversationRequest { target, caller, search_path, environment } = request;
        self.actions
            .resume(
                &target,
                Requester { search_path, environment, is_detached: false },
                caller.into(),
            )
            .await
    }

    pub async fn restore_agents(
        &self,
        request: RestoreAgentsRequest,
    ) -> Reply<RestoreAgentsResponse> {
        let RestoreAgentsRequest { caller, search_path, dry_run, environment } = request;
        self.actions
            .restore(
                Requester { search_path, environment, is_detached: false },
                caller.into(),
                dry_run,
            )
            .await
    }

    pub async fn list_conversations(
        &self,
        request: ListConversationsRequest,
    ) -> Reply<ListConversationsResponse> {
        self.actions.list_conversations(request).await
    }

    pub async fn read_answer(&self, mut request: ReadAnswerRequest) -> Reply<ReadAnswerResponse> {
        let (session, _) = self.address(&mut request.target, &mut request.caller).await?;
        forward!(self, request);
        let (session, answer) = self.actions.read(&SessionId(session.id)).await?;
        let absence = answer.as_ref().err().map(ToString::to_string);
        Ok(ReadAnswerResponse {
            session: Some(view::session(&session)),
            absence,
            answer: answer.ok(),
        })
    }

    pub async fn send_prompt(&self, mut request: SendPromptRequest) -> Reply<SendPromptResponse> {
        let word = request.target.clone().unwrap_or_default().name.trim().to_lowercase();
        let (session, caller) = self.address(&mut request.target, &mut request.caller).await?;
        let is_its_start = |id: &String| id.to_lowercase().starts_with(&word);
        let prompt = Prompt {
            text: request.text.clone(),
            is_command_allowed: request.command,
            wants_reply: request.wants_reply,
            names_conversation: session.session_id.iter().chain([&session.id]).any(is_its_start),
            is_first: false,
            patience: time::duration(request.patience),
        };
        // Another host may run an earlier release.
        prompt.check(&session.agent, &caller)?;
        forward!(self, request);
        let receipt = self.actions.send(&SessionId(session.id), prompt, &caller).await?;
        let session = self.actions.latest(&SessionId(receipt.session.clone())).await?;
        Ok(SendPromptResponse { session: Some(view::session(&session)), receipt: Some(receipt) })
    }

    pub async fn cancel_prompts(
        &self,
        mut request: CancelPromptsRequest,
    ) -> Reply<CancelPromptsResponse> {
        let (session, _) = self.address(&mut request.target, &mut request.caller).await?;
        forward!(self, request);
        let id = SessionId(session.id);
        let dropped = self.actions.cancel_prompts(&id).await?;
        let session = Some(view::session(&self.actions.latest(&id).await?));
        Ok(CancelPromptsResponse { session, dropped })
    }

    pub async fn stop_agent(&self, mut request: StopAgentRequest) -> Reply<StopAgentResponse> {
        let (session, _) = self.address(&mut request.target, &mut request.caller).await?;
        forward!(self, request);
        let stopped = self.actions.stop(&SessionId(session.id), request.quit).await?;
        Ok(StopAgentResponse {
            session: Some(view::session(&stopped.session)),
            interrupted: stopped.was_in_turn,
            dropped: stopped.dropped,
            command_runs_on: stopped.has_running_command,
        })
    }

    pub async fn listen_for_orders(
        &self,
        request: ListenForOrdersRequest,
    ) -> Reply<Stream<ListenForOrdersResponse>> {
        Ok(ReceiverStream::new(self.actions.listen_for_orders(request.pid)?).map(Ok).boxed())
    }

    pub async fn refuse_order(&self, request: RefuseOrderRequest) -> Reply<RefuseOrderResponse> {
        self.actions.refuse_order(&request.order);
        Ok(RefuseOrderResponse {})
    }

    pub async fn await_reply(&self, mut request: AwaitReplyRequest) -> Reply<AwaitReplyResponse> {
        let caller = request.caller.take().into();
        request.caller = self.actions.far_caller(&caller).await;
        forward!(self, request);
        let receipt = request.receipt.ok_or_else(|| invalid("a receipt is needed"))?;
        let (session, reply) = self.actions.await_reply(&receipt, &caller).await?;
        let (result, answer) = reply.map(|it| (it.result, it.answer)).unwrap_or_default();
        Ok(AwaitReplyResponse {
            result: result.into(),
            session: Some(view::session(&session)),
            answer,
        })
    }

    pub async fn supervise(&self, mut request: SuperviseRequest) -> Reply<SuperviseResponse> {
        let (session, caller) = self.address(&mut request.target, &mut request.caller).await?;
        forward!(self, request);
        if self.actions.is_agent(&caller).await {
            self.actions.supervise(&SessionId(session.id)).await;
        }
        Ok(SuperviseResponse {})
    }

    pub async fn name_session(
        &self,
        mut request: NameSessionRequest,
    ) -> Reply<NameSessionResponse> {
        let (session, _) = self.address(&mut request.target, &mut request.caller).await?;
        forward!(self, request);
        let named = self.actions.name(&SessionId(session.id), request.name.as_deref()).await?;
        Ok(NameSessionResponse { session: Some(named) })
    }

    pub async fn mark_unread(&self, mut request: MarkUnreadRequest) -> Reply<MarkUnreadResponse> {
        let (session, _) = self.address(&mut request.target, &mut request.caller).await?;
        forward!(self, request);
        Ok(MarkUnreadResponse {
            session: Some(self.actions.mark_unread(&SessionId(session.id)).await?),
        })
    }

    pub async fn snooze_session(
        &self,
        mut request: SnoozeSessionRequest,
    ) -> Reply<SnoozeSessionResponse> {
        let (session, _) = self.address(&mut request.target, &mut request.caller).await?;
        forward!(self, request);
        let snoozed =
            self.actions.snooze(&SessionId(session.id), time::duration(request.duration)).await?;
        Ok(SnoozeSessionResponse { session: Some(snoozed) })
    }

    /// Finds the session that a request means, and leaves the request fit for another host.
    async fn address(
        &self,
        target: &mut Option<Target>,
        caller: &mut Option<Caller>,
    ) -> Reply<(Session, places::Caller)> {
        let own = caller.take().into();
        let session = self.actions.resolve(target.take(), &own).await?;
        if session.host.is_some() {
            *target = Some(Target { name: session.id.clone() });
            *caller = self.actions.far_caller(&own).await;
        }
        Ok((session, own))
    }
}
