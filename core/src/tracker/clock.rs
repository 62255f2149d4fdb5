//! Time that was not lived through: sleep, and a clock that is set.

use std::time::Duration;

use super::Tracker;
use crate::evidence::Tracked;
use crate::rules::Rules;
use crate::{Moment, Phase, Turn};

impl Tracker {
    pub(super) fn slept(&mut self, duration: Duration) {
        let fell_asleep = self.now - duration;
        for id in self.live_where(|tracked| tracked.session.open_turn().is_some()) {
            self.update_session(&id, |rules| {
                if let Some(turn) = &mut rules.session.turn {
                    let from = fell_asleep.max(turn.started_at);
                    turn.asleep += rules.now.since(from);
                    rules.evidence.turn.sleeps.push((from, rules.now));
                }
                // The agent slept too, so it has had no more time to follow up.
                rules.evidence.turn.due = rules.evidence.turn.due.map(|due| due + duration);
            });
        }
    }

    /// Keeps open turns their true length, and leaves nothing in the future, where it would make
    /// every new report seem late. What was moved back returns when the clock does.
    pub(super) fn clock_stepped(&mut self, step: i64) {
        let now = self.now;
        let moves = self.sessions.values().map(|Tracked { session, evidence, .. }| {
            let latest = session.changed_at.max(evidence.heard_at).max(evidence.bound_at);
            let follows = session.open_turn().is_some() || latest > now;
            (session.id.clone(), if follows { step } else { step.clamp(0, evidence.set_back) })
        });
        for (id, step) in moves.filter(|(_, step)| *step != 0).collect::<Vec<_>>() {
            self.update_session(&id, |rules| shift(rules, step));
        }
    }
}

/// For a stored session, since the clock may have been set back while no daemon ran.
pub(super) fn bring_out_of_the_future(rules: &mut Rules) {
    let now = rules.now;
    shift(rules, (now.0 - rules.session.changed_at.0).min(0));
    // A finished turn is stored with its first date, wherever its session has been moved to.
    let changed_at = rules.session.changed_at;
    if let Some(turn) = &mut rules.session.turn
        && let Some(ended_at) = turn.end().map(|end| end.at).filter(|at| *at > now)
    {
        of_turn(turn).for_each(|moment| moment.0 -= ended_at.0 - changed_at.0);
    }
}

fn shift(Rules { session, evidence, .. }: &mut Rules, step: i64) {
    evidence.set_back = evidence.set_back.saturating_sub(step).max(0);
    let mut moments = vec![
        &mut session.created_at,
        &mut session.changed_at,
        &mut session.cleared_at,
        &mut evidence.heard_at,
        &mut evidence.bound_at,
        &mut evidence.turn.worked_at,
    ];
    let optional = [
        &mut session.ended_at,
        &mut evidence.open_turn_at,
        &mut evidence.open_request_at,
        &mut evidence.close_dialog_at,
        &mut evidence.run.announce_at,
        &mut evidence.team.report_due,
        &mut evidence.turn.due,
    ];
    moments.extend(optional.into_iter().flatten());
    moments.extend(session.turn.iter_mut().flat_map(of_turn));
    moments.extend(session.unread.iter_mut().map(|unread| &mut unread.at));
    moments.extend(session.requests.iter_mut().map(|request| &mut request.asked_at));
    moments.extend(evidence.reading.iter_mut().map(|reading| &mut reading.since));
    moments.extend(
        evidence.pending_rest.iter_mut().flat_map(|rest| [&mut rest.due, &mut rest.reading.since]),
    );
    let coming = evidence.unconfirmed_requests.iter_mut().chain(&mut evidence.imminent_requests);
    moments.extend(coming.map(|request| &mut request.at));
    moments.extend(evidence.finished_tasks.0.iter_mut().map(|(_, at)| at));
    moments.extend(evidence.turn.sleeps.iter_mut().flat_map(|(fell, woke)| [fell, woke]));
    if let Some(suspension) = &mut evidence.suspension {
        moments.push(&mut suspension.since);
        moments.extend(suspension.requests.iter_mut().map(|request| &mut request.asked_at));
    }
    moments.extend(evidence.claim.iter_mut().map(|claim| &mut claim.received_at));
    for moment in moments.into_iter().filter(|moment| **moment != Moment::default()) {
        moment.0 = moment.0.saturating_add(step);
    }
}

fn of_turn(turn: &mut Turn) -> impl Iterator<Item = &mut Moment> {
    let phase = match &mut turn.phase {
        Phase::Working => None,
        Phase::Held { since } => Some(since),
        Phase::Closing(end) | Phase::Done(end) => Some(&mut end.at),
    };
    phase.into_iter().chain([&mut turn.started_at])
}
