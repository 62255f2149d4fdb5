//! Reading, prompting, naming and snoozing sessions. A remote one goes through to its owner.

use beacon_core::{Input, Remark, SessionId};
use beacon_proto::time;
use beacon_proto::v1::*;
use beacon_system::text;
use tonic::Code;

use super::{Reply, Service};
use crate::actions::Prompt;
use crate::api_error::{invalid, status};
use crate::convert::view;
use crate::{now, remote, repository};

const MAX_NAME_CHARS: usize = 60;

/// Resolves the request's target. If it is another host's, returns that host's response,
/// with each of the given fields named as that host's.
macro_rules! own_session {
    ($self:ident, $request:ident, $rpc:ident $(, $field:ident: $adopt:ident)*) => {{
        let caller = $request.caller.clone().into();
        let session = $self.inbox.resolve($request.target.clone(), &caller).await?;
        if let Some((own, host)) = remote::split(&session.id) {
            $request.target = Some(Target { name: own.to_owned() });
            $request.caller = $self.far_caller(&caller).await;
            #[allow(unused_mut)]
            let mut response = $self.remotes.call_at_length(host, async |it| it.$rpc($request).await).await?;
            $($adopt(&mut response.$field, host);)*
            return Ok(response);
        }
        (SessionId(session.id), caller)
    }};
}

fn adopt_session(session: &mut Option<Session>, host: &str) {
    *session = session.take().and_then(|session| remote::adopt(session, host));
}

fn adopt_receipt(receipt: &mut Option<Receipt>, host: &str) {
    if let Some(receipt) = receipt {
        receipt.session = remote::qualify(&receipt.session, host);
    }
}

impl Service {
    pub(super) async fn read_answer(
        &self,
        mut request: ReadAnswerRequest,
    ) -> Reply<ReadAnswerResponse> {
        let (id, _) = own_session!(self, request, read_answer, session: adopt_session);
        let session = self.own(&id).await?;
        let answer = self.prompts.present_answer(&session).await?;
        Ok(ReadAnswerResponse {
            session: Some(view::session(&session)),
            absence: answer.as_ref().err().map(ToString::to_string),
            answer: answer.ok(),
        })
    }

    pub(super) async fn send_prompt(
        &self,
        mut request: SendPromptRequest,
    ) -> Reply<SendPromptResponse> {
        let caller = request.caller.clone().into();
        let session = self.inbox.resolve(request.target.clone(), &caller).await?;
        let target = request.target.clone().unwrap_or_default().name.trim().to_lowercase();
        let mut ids = session.session_id.iter().chain([&session.id]);
        let prompt = Prompt {
            text: request.text.clone(),
            is_command_allowed: request.command,
            wants_reply: request.wants_reply,
            is_supervised: self.is_agent(&caller).await,
            names_conversation: ids.any(|id| id.to_lowercase().starts_with(&target)),
            is_first: false,
            patience: time::duration(request.patience),
        };
        // Another host may run an earlier release.
        prompt.check(&session.agent)?;
        request.target = Some(Target { name: session.id.clone() });
        let (id, _) = own_session!(self, request, send_prompt, session: adopt_session, receipt: adopt_receipt);
        let receipt = self.prompts.send(&id, prompt).await?;
        let session =
            view::session(&self.prompts.latest(&SessionId(receipt.session.clone())).await?);
        Ok(SendPromptResponse { session: Some(session), receipt: Some(receipt) })
    }

    pub(super) async fn await_reply(
        &self,
        request: AwaitReplyRequest,
    ) -> Reply<AwaitReplyResponse> {
        let receipt = request.receipt.ok_or_else(|| invalid("a receipt is needed"))?;
        let caller = request.caller.into();
        if let Some((own, host)) = remote::split(&receipt.session) {
            let receipt = Some(Receipt { session: own.to_owned(), ..receipt.clone() });
            let request = AwaitReplyRequest { receipt, caller: self.far_caller(&caller).await };
            let response =
                self.remotes.call_at_length(host, async |it| it.await_reply(request).await).await?;
            let session = response.session.and_then(|it| remote::adopt(it, host));
            return Ok(AwaitReplyResponse { session, ..response });
        }
        let (session, reply) = self.prompts.reply(&receipt, self.is_agent(&caller).await).await?;
        let (result, answer) =
            reply.map(|it| (view::state(it.result), it.answer)).unwrap_or_default();
        Ok(AwaitReplyResponse {
            result: result.into(),
            session: Some(view::session(&session)),
            answer,
        })
    }

    pub(super) async fn supervise(
        &self,
        mut request: SuperviseRequest,
    ) -> Reply<SuperviseResponse> {
        let (id, caller) = own_session!(self, request, supervise);
        if self.is_agent(&caller).await {
            self.prompts.supervise(&id).await;
        }
        Ok(SuperviseResponse {})
    }

    pub(super) async fn name_session(
        &self,
        mut request: NameSessionRequest,
    ) -> Reply<NameSessionResponse> {
        let (id, _) = own_session!(self, request, name_session, session: adopt_session);
        let name = checked_name(request.name.as_deref())?;
        Ok(NameSessionResponse { session: Some(self.remark(id, Remark::Named(name)).await?) })
    }

    pub(super) async fn mark_unread(
        &self,
        mut request: MarkUnreadRequest,
    ) -> Reply<MarkUnreadResponse> {
        let (id, _) = own_session!(self, request, mark_unread, session: adopt_session);
        let session = self.remark(id, Remark::Unread).await?;
        if !session.unread && session.snooze_end_time.is_none() {
            let message = format!(
                "{} has no answer, failure or request to be unread",
                text::fit(&session.label, 60)
            );
            return Err(status(
                Code::FailedPrecondition,
                "NOTHING_TO_READ",
                message,
                "wait until its turn is over",
            ));
        }
        Ok(MarkUnreadResponse { session: Some(session) })
    }

    pub(super) async fn snooze_session(
        &self,
        mut request: SnoozeSessionRequest,
    ) -> Reply<SnoozeSessionResponse> {
        let (id, _) = own_session!(self, request, snooze_session, session: adopt_session);
        let length = time::duration(request.duration).filter(|length| !length.is_zero());
        let remark = Remark::SnoozedUntil(length.map(|length| now() + length));
        Ok(SnoozeSessionResponse { session: Some(self.remark(id, remark).await?) })
    }

    pub(super) async fn get_diff(&self, mut request: GetDiffRequest) -> Reply<GetDiffResponse> {
        let (id, _) = own_session!(self, request, get_diff);
        let session = self.own(&id).await?;
        let found = match session.work_folder() {
            Some(folder) => repository::patch(folder).await,
            None => None,
        };
        let (patch, cut) = found.ok_or_else(|| {
            let message = "git finds no repository in its folder";
            status(Code::FailedPrecondition, "NO_REPOSITORY", message, "run `git status` there")
        })?;
        Ok(GetDiffResponse { patch, cut })
    }

    pub(super) async fn remark(&self, id: SessionId, remark: Remark) -> Reply<Session> {
        self.engine.apply(vec![Input::Remarked(id.clone(), remark)]).await?;
        Ok(view::session(&self.own(&id).await?))
    }

    async fn own(&self, id: &SessionId) -> Reply<beacon_core::Session> {
        let id = id.clone();
        let session = self.engine.read(move |tracker| tracker.get(&id).cloned()).await?;
        Ok(session.ok_or(crate::places::Refusal::Unknown)?)
    }

    async fn is_agent(&self, caller: &crate::places::Caller) -> bool {
        caller.is_agent || self.places.calling_agent(caller).await.is_some()
    }

    /// Of this machine's caller, another host needs to know only whether it is an agent.
    pub(super) async fn far_caller(&self, caller: &crate::places::Caller) -> Option<Caller> {
        Some(Caller { agent: self.is_agent(caller).await, ..Caller::default() })
    }
}

/// A name is a TARGET, so it must not read as a pane, a host or a flag.
pub(super) fn checked_name(name: Option<&str>) -> Reply<Option<String>> {
    let name = name.map(text::line).filter(|name| !name.is_empty());
    let is_bad = |name: &String| {
        name.chars().count() > MAX_NAME_CHARS || name.contains('@') || name.starts_with(['%', '-'])
    };
    if name.as_ref().is_some_and(is_bad) {
        return Err(invalid(
            "a name has at most 60 characters, has no `@`, and does not start with `%` or `-`",
        ));
    }
    Ok(name)
}
