//! Reporting, listing, reading and reaching sessions.

use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::*;

use super::{Reply, Service};
use crate::base::api_error::invalid;

impl Service {
    /// `guest` is the sender's pid, if that is in a sandbox.
    pub async fn report_event(
        &self,
        request: ReportEventRequest,
        guest: Option<u32>,
    ) -> Reply<ReportEventResponse> {
        let event = request.event.ok_or_else(|| invalid("an event is needed"))?;
        let received = match guest {
            Some(peer) => self.intake.receive_from_peer(event, peer).await,
            None => self.intake.receive(event).await,
        };
        let mut event = received.map_err(invalid)?;
        let hold = request.can_hold && self.actions.hold_hook(&mut event);
        self.engine.report(vec![event]).await?;
        Ok(ReportEventResponse { hold })
    }

    pub async fn list_sessions(&self, request: ListSessionsRequest) -> Reply<ListSessionsResponse> {
        let sessions = self.actions.list(request.include_history).await?;
        Ok(ListSessionsResponse {
            sessions,
            warnings: self.health.faults(),
            mutes: self.delivery.mutes.current(),
        })
    }

    pub async fn get_session(&self, request: GetSessionRequest) -> Reply<GetSessionResponse> {
        Ok(GetSessionResponse {
            session: Some(self.actions.resolve(request.target, &request.caller.into()).await?),
        })
    }

    pub async fn explain_session(
        &self,
        request: ExplainSessionRequest,
    ) -> Reply<ExplainSessionResponse> {
        let session = self.actions.resolve(request.target, &request.caller.into()).await?;
        self.actions.explain(session).await
    }

    pub async fn acknowledge(&self, request: AcknowledgeRequest) -> Reply<AcknowledgeResponse> {
        let target = match request.which {
            Some(acknowledge_request::Which::All(true)) => None,
            Some(acknowledge_request::Which::Target(target)) => Some(target),
            _ => return Err(invalid("a target or `all` is needed")),
        };
        let ids =
            self.actions.acknowledge(target, &request.caller.into(), request.if_in_view).await?;
        Ok(AcknowledgeResponse { sessions: ids.into_iter().map(|id| id.0).collect() })
    }

    pub async fn jump(&self, request: JumpRequest) -> Reply<JumpResponse> {
        let (actions, caller) = (&self.actions, &request.caller.into());
        match request.destination.ok_or_else(|| invalid("a target or a shortcut is needed"))? {
            Destination::Target(target) => {
                actions.jump_to(&actions.resolve(Some(target), caller).await?, caller).await
            }
            Destination::Shortcut(shortcut) => {
                match Shortcut::try_from(shortcut).unwrap_or_default() {
                    Shortcut::NewestUnread => actions.jump_to_newest(caller).await,
                    Shortcut::Next => actions.jump_to_next(caller).await,
                    Shortcut::Back => actions.jump_back(caller).await,
                    Shortcut::Unspecified => Err(invalid("that shortcut is not known")),
                }
            }
        }
    }

    pub async fn configure_tmux(
        &self,
        request: ConfigureTmuxRequest,
    ) -> Reply<ConfigureTmuxResponse> {
        self.actions.configure_tmux(request).await
    }
}
