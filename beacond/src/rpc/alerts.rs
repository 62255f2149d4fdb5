//! Trying, muting and presenting alerts.

use beacon_core::{Alert, AlertId, SessionId};
use beacon_proto::v1::*;
use beacon_proto::{Reason, time};
use futures_util::StreamExt;
use tokio_stream::wrappers::ReceiverStream;

use super::{Reply, Service, Stream};
use crate::actions::demo;
use crate::alerts::{Click, phone};
use crate::base::api_error::{ApiError, invalid};
use crate::base::now;
use crate::convert::view;

impl Service {
    pub async fn send_test_alert(
        &self,
        request: SendTestAlertRequest,
    ) -> Reply<SendTestAlertResponse> {
        let kind =
            view::alert_kind(request.kind()).ok_or_else(|| invalid("a kind of alert is needed"))?;
        let agent = beacon_agents::named(if request.agent.is_empty() {
            beacon_agents::sample().name
        } else {
            &request.agent
        });
        self.config.reload().await;
        let switched_off = !self.config.get().policy().alerts.contains(&kind);
        let session = demo::sample(kind, agent, now()).ok_or_else(|| {
            ApiError::new(Reason::Internal, "no sample was made", "run `beacon doctor`")
        })?;
        let alert = Alert {
            id: AlertId(format!("a{:016x}", fastrand::u64(..))),
            session: session.id.clone(),
            kind,
            request: None,
            at: now(),
        };
        let session = view::session(&session);
        let to_others = async {
            match request.only_phone {
                true => Vec::new(),
                false => self.alerts.try_out(alert.clone(), session.clone()).await,
            }
        };
        let to_phone = async {
            if switched_off && !request.only_phone {
                None
            } else {
                phone::try_out(&self.delivery, kind, &session).await
            }
        };
        let (mut deliveries, pushed) = tokio::join!(to_others, to_phone);
        deliveries.extend(pushed);
        Ok(SendTestAlertResponse { switched_off, deliveries })
    }

    pub async fn set_away(&self, request: SetAwayRequest) -> Reply<SetAwayResponse> {
        self.config.reload().await;
        let presence = &self.delivery.phone.presence;
        if let Some(is_away) = request.away {
            presence.declare(is_away).await;
        }
        let settings = self.config.get().phone.clone();
        let away = presence.away_from(&self.actions.focus, settings.away_after).await <= now();
        Ok(SetAwayResponse { away, has_phone: settings.ntfy.is_some() })
    }

    pub async fn set_mute(&self, request: SetMuteRequest) -> Reply<SetMuteResponse> {
        let length = request
            .duration
            .map(|span| {
                time::duration(Some(span)).ok_or_else(|| invalid("the duration is negative"))
            })
            .transpose()?;
        let caller = request.caller.into();
        match request.muted {
            true => self.actions.mute(request.target, &caller, length).await?,
            false => self.actions.unmute(request.target, &caller).await?,
        }
        Ok(SetMuteResponse { mutes: Some(Mutes { mutes: self.delivery.mutes.current() }) })
    }

    pub async fn check_focus(&self, request: CheckFocusRequest) -> Reply<CheckFocusResponse> {
        let sessions = match request.target {
            Some(target) => vec![self.actions.resolve(Some(target), &request.caller.into()).await?],
            None => self
                .actions
                .list(false)
                .await?
                .into_iter()
                .filter(|session| session.place.is_some() && session.host.is_none())
                .collect(),
        };
        let ids: Vec<_> = sessions.iter().map(|session| SessionId(session.id.clone())).collect();
        let verdicts = sessions.into_iter().zip(self.actions.focus.watched(&ids).await);
        let verdicts = verdicts.map(|(session, verdict)| Focus {
            session: session.id,
            project: session.project,
            watched: verdict.watched,
            reason: verdict.reason,
        });
        Ok(CheckFocusResponse {
            verdicts: verdicts.collect(),
            skip_watched: self.config.get().alerts.skip_watched,
        })
    }

    pub async fn present_banners(
        &self,
        request: PresentBannersRequest,
    ) -> Reply<Stream<PresentBannersResponse>> {
        let orders = ReceiverStream::new(self.delivery.presenter.attach(request.permitted));
        Ok(orders.map(|order| Ok(PresentBannersResponse { order: Some(order) })).boxed())
    }

    pub async fn report_banner(&self, request: ReportBannerRequest) -> Reply<ReportBannerResponse> {
        match request.event() {
            BannerEvent::Shown => self.delivery.presenter.confirm(&request.key, true),
            BannerEvent::NotShown => self.delivery.presenter.confirm(&request.key, false),
            BannerEvent::Opened => self.alerts.clicked(request.key, Click::Open),
            BannerEvent::Acknowledged => self.alerts.clicked(request.key, Click::Acknowledge),
            BannerEvent::Unspecified => return Err(invalid("an event is needed")),
        }
        Ok(ReportBannerResponse {})
    }
}
