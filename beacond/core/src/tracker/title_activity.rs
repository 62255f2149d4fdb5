//! Passes the activity that a pane's title shows to the conversation in that pane.

use super::Tracker;
use crate::rules::FactMeta;
use crate::{Activity, Fact, Moment, Occupant, Pane, Source};

impl Tracker {
    pub(super) fn apply_title_activity(
        &mut self,
        pane: &Pane,
        occupant: &Occupant,
        activity: Activity,
        at: Moment,
    ) {
        let Some(tracked) = self.live_conversation_in(pane) else { return };
        let id = tracked.session.id.clone();
        let changed = tracked.evidence.reading.is_none_or(|last| last.activity != activity);
        let meta = FactMeta::new(at, Source::Title);
        self.update_session(&id, |rules| {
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
