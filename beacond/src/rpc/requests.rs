//! Answering requests, and reading and typing in panes.

use beacon_core::{RequestId, SessionId};
use beacon_proto::v1::*;

use super::{Reply, Service};
use crate::base::api_error::invalid;

impl Service {
    pub async fn await_answer(&self, request: AwaitAnswerRequest) -> Reply<AwaitAnswerResponse> {
        Ok(AwaitAnswerResponse { answer: self.actions.await_decision(&request.event_id).await })
    }

    pub async fn answer_request(
        &self,
        request: AnswerRequestRequest,
    ) -> Reply<AnswerRequestResponse> {
        forward!(self, request);
        let answer = request.answer.ok_or_else(|| invalid("an answer is needed"))?;
        let id = RequestId(request.request.trim().to_lowercase());
        self.actions.answer(id, answer, &Default::default()).await?;
        Ok(AnswerRequestResponse {})
    }

    pub async fn dismiss_request(
        &self,
        request: DismissRequestRequest,
    ) -> Reply<DismissRequestResponse> {
        forward!(self, request);
        self.actions.dismiss(RequestId(request.request)).await?;
        Ok(DismissRequestResponse {})
    }

    pub async fn capture_pane(&self, request: CapturePaneRequest) -> Reply<CapturePaneResponse> {
        forward!(self, request);
        self.actions.worktrees.glanced_at();
        Ok(self.actions.capture(&SessionId(request.session)).await?)
    }

    pub async fn send_input(&self, request: SendInputRequest) -> Reply<SendInputResponse> {
        forward!(self, request);
        let input = request.input.ok_or_else(|| invalid("some input is needed"))?;
        self.actions.type_in(&SessionId(request.session), input, &Default::default()).await?;
        Ok(SendInputResponse {})
    }
}
