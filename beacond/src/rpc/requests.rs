//! Answering requests, and reading and typing in panes. A remote one goes through to its owner.

use beacon_core::{Input, RequestId, SessionId};
use beacon_proto::v1::*;

use super::{Reply, Service};
use crate::actions::Prompt;
use crate::api_error::invalid;
use crate::remote;

impl Service {
    pub(super) async fn await_answer(
        &self,
        request: AwaitAnswerRequest,
    ) -> Reply<AwaitAnswerResponse> {
        Ok(AwaitAnswerResponse { answer: self.answers.wait(&request.event_id).await })
    }

    pub(super) async fn answer_request(
        &self,
        request: AnswerRequestRequest,
    ) -> Reply<AnswerRequestResponse> {
        let AnswerRequestRequest { request, answer } = request;
        if let Some((own, host)) = remote::split(request.trim()) {
            return self
                .remotes
                .call_at_length(host, async |daemon| {
                    daemon
                        .answer_request(AnswerRequestRequest { request: own.to_owned(), answer })
                        .await
                })
                .await;
        }
        let answer = answer.ok_or_else(|| invalid("an answer is needed"))?;
        let unsent = self.answers.answer(RequestId(request.trim().to_lowercase()), answer).await?;
        if let Some((id, text)) = unsent {
            let feedback = Prompt { text, ..Prompt::default() };
            self.prompts.send(&id, feedback).await?;
        }
        Ok(AnswerRequestResponse {})
    }

    pub(super) async fn dismiss_request(
        &self,
        request: DismissRequestRequest,
    ) -> Reply<DismissRequestResponse> {
        if let Some((own, host)) = remote::split(&request.request) {
            return self
                .remotes
                .call(host, async |daemon| {
                    daemon.dismiss_request(DismissRequestRequest { request: own.to_owned() }).await
                })
                .await;
        }
        self.engine.apply(vec![Input::Dismissed(RequestId(request.request))]).await?;
        Ok(DismissRequestResponse {})
    }

    pub(super) async fn capture_pane(
        &self,
        request: CapturePaneRequest,
    ) -> Reply<CapturePaneResponse> {
        match remote::split(&request.session) {
            Some((own, host)) => {
                self.remotes
                    .call(host, async |daemon| {
                        daemon.capture_pane(CapturePaneRequest { session: own.to_owned() }).await
                    })
                    .await
            }
            None => Ok(self.places.capture(&SessionId(request.session)).await?),
        }
    }

    pub(super) async fn send_input(&self, request: SendInputRequest) -> Reply<SendInputResponse> {
        let SendInputRequest { session, input } = request;
        if let Some((own, host)) = remote::split(&session) {
            return self
                .remotes
                .call(host, async |daemon| {
                    daemon.send_input(SendInputRequest { session: own.to_owned(), input }).await
                })
                .await;
        }
        self.places
            .send(&SessionId(session), input.ok_or_else(|| invalid("some input is needed"))?)
            .await?;
        Ok(SendInputResponse {})
    }
}
