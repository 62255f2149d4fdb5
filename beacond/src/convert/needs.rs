//! What the inbox's sessions need of the person, each need with a key that lasts as long as it does.

use beacon_core::{Alert, AlertKind, Moment};
use beacon_proto::time;
use beacon_proto::v1::{Outcome, Session, State};

use crate::base::now;

pub struct Need<'a> {
    pub key: String,
    pub kind: AlertKind,
    pub request: Option<&'a str>,
    pub since: Moment,
}

/// What about a session is news, or still waits to be dealt with.
pub fn needs(session: &Session) -> Vec<Need<'_>> {
    let need = |kind: AlertKind, id: &str, request, since: Option<_>| Need {
        key: format!("{}:{id}", kind.word()),
        kind,
        request,
        since: Moment(since.map_or(0, time::ms)),
    };
    let unseen = session.requests.iter().filter(|request| !request.seen);
    let mut needs: Vec<_> = unseen
        .map(|request| {
            need(AlertKind::Attention, &request.id, Some(request.id.as_str()), request.ask_time)
        })
        .collect();
    if let Some(cut_off) = session.cut_off.filter(|it| it.together.is_some() && session.unread) {
        let id = format!("{}.{}", cut_off.time.map_or(0, time::ms), session.id);
        needs.push(need(AlertKind::Failed, &id, None, cut_off.time));
    }
    if let Some(lost) = session.lost_prompts {
        let id = format!("{}.{}.prompts", lost.time.map_or(0, time::ms), session.id);
        needs.push(need(AlertKind::Failed, &id, None, lost.time));
    }
    if let Some(turn) = session.turn.as_ref().filter(|_| session.unreachable_time.is_none()) {
        let kinds = [
            (AlertKind::Start, turn.end_time.is_none()),
            (
                AlertKind::Background,
                turn.end_time.is_none() && session.state() == State::Background,
            ),
            (AlertKind::Ready, session.unread_outcome() == Outcome::Ready),
            (AlertKind::Failed, session.unread_outcome() == Outcome::Failed),
        ];
        // An outcome stays unread through a later turn that no person started, so it goes by its own time.
        let outcome = format!("{}.{}", session.unread_time.map_or(0, time::ms), session.id);
        needs.extend(kinds.into_iter().filter(|(_, stands)| *stands).map(|(kind, _)| match kind {
            AlertKind::Ready | AlertKind::Failed => need(kind, &outcome, None, session.unread_time),
            _ => need(kind, &turn.id, None, turn.start_time),
        }));
    }
    needs
}

/// A quick turn can end before its pane has been looked up.
pub fn lacks_pane(session: &Session, alert: &Alert) -> bool {
    let unchecked = session
        .binding
        .as_ref()
        .is_some_and(|binding| binding.code == beacon_core::NoPane::Unchecked.word());
    let unnamed = session.pane.as_ref().is_some_and(|pane| pane.session.is_empty());
    let young = now().since(alert.at).as_secs() < 1;
    (unchecked && young || unnamed) && session.host.is_none()
}
