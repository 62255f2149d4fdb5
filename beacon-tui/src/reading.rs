//! The selected session's answer, and when it counts as read.

use beacon_proto::time;
use beacon_proto::v1::{Outcome, Session, State};

use crate::model::{Effect, Mode, Model, Reading, TurnEnd};

/// An outcome that has been on show for this long has been read.
const READ_MS: i64 = 2500;
/// After this long with no key, the person may have left the desk.
const MAX_IDLE_MS: i64 = 60_000;

/// Asks for the answer of a turn that is new to the view, or marks it read.
pub fn follow(model: &mut Model) -> Option<Effect> {
    let turn_end = model.session().and_then(answered_turn);
    if model.reading.of != turn_end {
        model.reading = Reading { of: turn_end.clone(), ..Reading::default() };
        return turn_end.map(Effect::LoadAnswer);
    }
    let is_in_view = match model.mode {
        Mode::TypingInPane => true,
        Mode::Browse | Mode::Reply { .. } => model.shows_answer(),
        _ => false,
    };
    let now = model.now;
    let is_attended = !model.is_unfocused && now - model.used_at.unwrap_or(now) < MAX_IDLE_MS;
    let is_in_view = is_in_view && is_attended && model.reading.is_loaded;
    let reading = &mut model.reading;
    reading.shown_since = reading.shown_since.or(Some(now)).filter(|_| is_in_view);
    let is_due = !reading.is_settled && now - reading.shown_since? >= READ_MS;
    let session =
        model.session().filter(|it| is_due && it.unread && it.requests.is_empty())?.clone();
    model.reading.is_settled = true;
    model.rows.pin(&session);
    turn_end.map(Effect::MarkRead)
}

fn answered_turn(session: &Session) -> Option<TurnEnd> {
    let turn = session.turn.as_ref().filter(|turn| turn.outcome() == Outcome::Ready)?;
    let is_latest = matches!(session.state(), State::Ready | State::Ended | State::Background);
    is_latest.then_some((session.id.clone(), time::ms(turn.end_time?)))
}
