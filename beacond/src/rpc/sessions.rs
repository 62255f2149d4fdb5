//! Reporting, listing, reading and reaching sessions.

use beacon_core::{SessionId, Tracker};
use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::*;
use beacon_system::text;
use tonic::Code;

use super::{Reply, Service};
use crate::actions::inbox;
use crate::api_error::{invalid, status};
use crate::convert::view;
use crate::remote;

const MAX_TITLE_SEARCHES: usize = 8;

impl Service {
    pub(super) async fn report_event(
        &self,
        request: ReportEventRequest,
    ) -> Reply<ReportEventResponse> {
        let event = request.event.ok_or_else(|| invalid("an event is needed"))?;
        let mut event = self.intake.receive(event).await.map_err(invalid)?;
        let hold = request.can_hold && self.answers.hold(&mut event);
        self.engine.report(vec![event]).await?;
        Ok(ReportEventResponse { hold })
    }

    pub(super) async fn list_sessions(
        &self,
        request: ListSessionsRequest,
    ) -> Reply<ListSessionsResponse> {
        let sessions = self.inbox.list(request.include_history).await?;
        Ok(ListSessionsResponse {
            sessions,
            warnings: self.health.faults(),
            mutes: self.delivery.mutes.current(),
        })
    }

    pub(super) async fn get_session(
        &self,
        request: GetSessionRequest,
    ) -> Reply<GetSessionResponse> {
        Ok(GetSessionResponse {
            session: Some(self.inbox.resolve(request.target, &request.caller.into()).await?),
        })
    }

    pub(super) async fn explain_session(
        &self,
        request: ExplainSessionRequest,
    ) -> Reply<ExplainSessionResponse> {
        let mut session = self
            .inbox
            .resolve(request.target, &request.caller.into())
            .await?
            .without_private_text();
        if let Some(gap) = self.places.title_gap_of(&SessionId(session.id.clone())).await
            && let Some(binding) = &mut session.binding
        {
            binding.description = format!("{}. To mend that, {}", gap.cause, gap.fix);
        }
        let (entries, screen) = match remote::split(&session.id) {
            Some((own, host)) => {
                let request = ExplainSessionRequest {
                    target: Some(Target { name: own.to_owned() }),
                    caller: None,
                };
                let answer = self
                    .remotes
                    .call(host, async |daemon| daemon.explain_session(request).await)
                    .await?;
                (answer.entries, answer.screen)
            }
            None => {
                let id = SessionId(session.id.clone());
                let screen = self.places.describe_screen(&id).await;
                let entries =
                    move |tracker: &Tracker| tracker.journal(&id).map(view::entry).collect();
                (self.engine.read(entries).await?, screen)
            }
        };
        Ok(ExplainSessionResponse { session: Some(session), entries, screen })
    }

    pub(super) async fn acknowledge(
        &self,
        request: AcknowledgeRequest,
    ) -> Reply<AcknowledgeResponse> {
        let is_named = matches!(request.which, Some(acknowledge_request::Which::Target(_)));
        if request.if_in_view && !self.places.is_in_view(&request.caller.clone().into()).await {
            return Ok(AcknowledgeResponse::default());
        }
        let sessions = match request.which {
            Some(acknowledge_request::Which::All(true)) => self.inbox.list(false).await?,
            Some(acknowledge_request::Which::Target(target)) => {
                vec![self.inbox.resolve(Some(target), &request.caller.into()).await?]
            }
            _ => return Err(invalid("a target or `all` is needed")),
        };
        // One that is named may be unread on a host that cannot be reached, which must be said.
        let unread = sessions
            .into_iter()
            .filter(|session| session.unread || is_named && session.unreachable_time.is_some());
        let ids: Vec<_> = unread.map(|session| SessionId(session.id)).collect();
        self.inbox.acknowledge(&ids).await?;
        Ok(AcknowledgeResponse { sessions: ids.into_iter().map(|id| id.0).collect() })
    }

    pub(super) async fn jump(&self, request: JumpRequest) -> Reply<JumpResponse> {
        let caller = request.caller.into();
        let nothing = |message| {
            status(Code::NotFound, "NOTHING_UNREAD", message, "list sessions with `beacon status`")
        };
        let session = match request.destination {
            Some(Destination::Target(target)) => self.inbox.resolve(Some(target), &caller).await?,
            Some(Destination::Shortcut(shortcut)) => {
                match Shortcut::try_from(shortcut).unwrap_or_default() {
                    Shortcut::NewestUnread => inbox::newest_unread(&self.inbox.list(false).await?)
                        .cloned()
                        .ok_or_else(|| nothing("nothing is unread"))?,
                    Shortcut::Next => {
                        let sessions = self.inbox.list(false).await?;
                        let here = self.places.pane_in_view(&caller).await;
                        let next = inbox::next_in_line(&sessions, here.as_ref());
                        // Only looking tells whether a window's title leads to one that has no place.
                        let unplaced = sessions
                            .iter()
                            .filter(|it| next.is_none() && it.unread && it.host.is_none());
                        for session in unplaced.rev().take(MAX_TITLE_SEARCHES) {
                            if let Some(jumped) =
                                self.places.jump_by_title(&SessionId(session.id.clone())).await
                            {
                                return Ok(jumped);
                            }
                        }
                        next.cloned().ok_or_else(|| {
                            nothing(match inbox::newest_unread(&sessions) {
                                Some(_) => "what waits for you has no pane to go to",
                                None => "nothing waits for you",
                            })
                        })?
                    }
                    Shortcut::Back => return Ok(self.places.back(&caller).await?),
                    Shortcut::Unspecified => return Err(invalid("that shortcut is not known")),
                }
            }
            None => return Err(invalid("a target or a shortcut is needed")),
        };
        let named = |refusal: tonic::Status| {
            let message = format!(
                "{} ({}): {}",
                text::fit(session.shown_label(), 40),
                session.id,
                refusal.message()
            );
            tonic::Status::with_details(refusal.code(), message, refusal.details().to_vec().into())
        };
        self.inbox.jump(&SessionId(session.id.clone()), &caller, "request").await.map_err(named)
    }

    pub(super) async fn configure_tmux(
        &self,
        request: ConfigureTmuxRequest,
    ) -> Reply<ConfigureTmuxResponse> {
        Ok(self.places.configure_tmux(&request).await?)
    }
}
