//! Passes the activity that a pane's title shows to the conversation in that pane.

use super::Tracker;
use crate::evidence::Tracked;
use crate::rules::FactMeta;
use crate::timings::CONFIRMATION_TIMEOUT;
use crate::{Activity, Fact, Moment, Occupant, Pane, Phase, Source};

impl Tracker {
    pub(super) fn apply_title_activity(
        &mut self,
        pane: &Pane,
        occupant: &Occupant,
        activity: Activity,
        at: Moment,
    ) {
        let Some(tracked) = self.live_conversation_in(pane) else { return };
        let own = &tracked.session;
        let mut others = self.live.iter().filter_map(|id| self.sessions.get(id));
        let is_anothers = activity != Activity::Resting
            && own.open_turn().is_none()
            && others.any(|it| it.session.open_turn().is_some() && self.is_second_view(own, it));
        if is_anothers {
            return;
        }
        let id = own.id.clone();
        let shown = activity;
        let activity = meaning(shown, tracked, at);
        let changed = tracked.evidence.reading.is_none_or(|last| last.activity != activity);
        let meta = FactMeta::new(at, Source::Title);
        self.update_session(&id, |rules| {
            rules.evidence.title_showed_work |= shown == Activity::Busy;
            rules.evidence.title_showed_dialog |= shown == Activity::Waiting;
            // The log of a killed agent leaves its turn open for ever.
            let abandoned = rules.session.is_in_turn()
                && activity == Activity::Resting
                && rules.evidence.turn.worked_at < occupant.process.launched_at
                && rules.evidence.turn.read_from_history;
            if abandoned {
                rules.close_turn_silently(rules.evidence.turn.worked_at);
            }
            if changed {
                let what = Fact::Activity(activity).name();
                rules.journaled(meta, what, |rules| rules.activity_read(meta, activity));
            } else {
                rules.activity_read(meta, activity);
            }
            if let Some(shown) = occupant.shows_plan {
                rules.plan_on_screen(meta, shown);
            }
        });
    }
}

/// With its animations off, a title shows dialogs and never work. Its rest then means only that
/// there is no dialog, and the turn is as the other sources tell it.
fn meaning(shown: Activity, tracked: &Tracked, at: Moment) -> Activity {
    let evidence = &tracked.evidence;
    let hides_work = evidence.title_showed_dialog && !evidence.title_showed_work;
    let is_at_work = match tracked.session.phase() {
        Some(Phase::Working) => true,
        // Another hook may yet block the stop.
        Some(Phase::Closing(end)) => {
            evidence.turn.seen_in_log
                && !evidence.turn.stopped
                && at.since(end.at) < CONFIRMATION_TIMEOUT
        }
        _ => false,
    };
    if shown == Activity::Resting && hides_work && is_at_work { Activity::Busy } else { shown }
}
