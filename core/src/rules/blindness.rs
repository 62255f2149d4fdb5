//! Which sources have failed. Only a turn that went without one shows that, and never silence.

use std::time::Duration;

use super::Rules;
use crate::evidence::Evidence;
use crate::{
    Fact, Hosting, LogUse, LostSource, Moment, Observation, Outcome, Source, Turn, TurnKind,
};

/// How long after a turn's start or end each of its sources has spoken, if it works.
const MAX_DELAY: Duration = Duration::from_millis(2500);
/// One source may tell of a turn this long before another shows it.
const MAX_LEAD: Duration = Duration::from_secs(2);

impl Rules<'_> {
    pub(super) fn source_spoke(&mut self, observation: &Observation) {
        let sources = &mut self.evidence.sources;
        sources.is_guest |= observation.origin.as_ref().is_some_and(|origin| origin.is_guest);
        let found = match (observation.source, &observation.fact) {
            (Source::Hook, _) => {
                self.evidence.is_hooked = true;
                sources.hook_at = sources.hook_at.max(observation.at);
                sources.first_unhooked_turn = None;
                LostSource::Hooks
            }
            (Source::Log, Fact::Titled(..)) => return,
            (Source::Log, _) => {
                sources.log_at = sources.log_at.max(observation.at);
                LostSource::Log
            }
            _ => return,
        };
        // A log that is read again after a restart tells nothing of the present.
        if self.session.turn.as_ref().is_none_or(|turn| is_since(observation.at, turn)) {
            self.session.details.blindness.remove(&found);
            self.session.details.blindness.remove(&LostSource::Screen);
        }
    }

    /// A reading has shown work.
    pub(super) fn activity_source_spoke(&mut self) {
        let is_other = |lost: &LostSource| matches!(lost, LostSource::Hooks | LostSource::Log);
        self.session.details.blindness.retain(is_other);
    }

    pub(super) fn review_sources_soon(&mut self) {
        if !self.evidence.traits.shares_pane {
            self.evidence.sources.review_at = Some(self.now + MAX_DELAY);
        }
    }

    pub(super) fn review_sources(&mut self) {
        let Some(turn) = self.session.turn.clone().filter(|turn| self.is_telling(turn)) else {
            return;
        };
        if self.lacks_hooks(&turn) {
            // Its log counts again from now on.
            self.evidence.is_hooked = false;
            self.session.details.blindness.insert(LostSource::Hooks);
        }
        if self.lacks_log(&turn) {
            self.session.details.blindness.insert(LostSource::Log);
        }
        let lacking = self.lacking_activity_source(&turn);
        self.session.details.blindness.extend(lacking);
    }

    /// Whether only the screen can tell how the turn has ended. Where a status file shows the work,
    /// it does so too for a prompt that a hook blocks, which leaves nothing in the log.
    pub(super) fn is_end_left_to_screen(&self) -> bool {
        let Some(turn) = self.session.open_turn() else { return false };
        let has_title = self.evidence.traits.activity_source == Some(Source::Title);
        let is_lost = self.session.details.blindness.contains(&LostSource::Log);
        let is_on_screen =
            has_title && self.has_shown_turn(turn) || is_lost && self.session.pane().is_some();
        self.evidence.awaits_log(turn) && is_on_screen
    }

    /// Whether every source that works would have told of this turn.
    fn is_telling(&self, turn: &Turn) -> bool {
        let evidence = &self.evidence;
        let is_real =
            evidence.turn.seen_by_hook || evidence.turn.seen_in_log || self.has_shown_turn(turn);
        is_real
            && turn.kind == TurnKind::Prompted
            && self.session.is_live()
            && self.session.hosting != Hosting::Nested
            && !evidence.turn.read_from_history
            && !evidence.run.is_headless
    }

    /// A dialog alone may be one at the agent's start, or the person's own.
    pub(super) fn has_shown_turn(&self, turn: &Turn) -> bool {
        let screen = &self.evidence.screen;
        let is_in_it = |at: Option<Moment>| at.is_some_and(|at| at >= turn.started_at);
        is_in_it(screen.worked_at)
            || self.evidence.turn.opened_by_screen && !is_in_it(screen.asked_at)
    }

    /// Some commands make a turn that runs no hook, so hooks that have worked get a second chance.
    fn lacks_hooks(&mut self, turn: &Turn) -> bool {
        let evidence = &mut *self.evidence;
        if evidence.turn.seen_by_hook || is_since(evidence.sources.hook_at, turn) {
            return false;
        }
        let first = evidence.sources.first_unhooked_turn.get_or_insert(turn.id.clone());
        *first != turn.id || !evidence.is_hooked || evidence.turn.opened_by_screen
    }

    /// Some agents write nothing before their first answer. A program that only bears an agent's
    /// name writes nothing at all, and is told by its screen.
    fn lacks_log(&self, turn: &Turn) -> bool {
        let evidence = &self.evidence;
        let is_answered = turn.end().is_some_and(|end| end.outcome == Outcome::Ready);
        let is_screen_alone = evidence.turn.opened_by_screen && !evidence.turn.seen_by_hook;
        // Another hook may yet block the prompt.
        let is_under_way =
            turn.is_open() && (evidence.turn.accepted || !evidence.turn.seen_by_hook);
        let is_the_agent = evidence.screen.rested_at.is_some() || self.has_shown_turn(turn);
        (is_answered || is_screen_alone || is_under_way && evidence.awaits_log(turn))
            && is_the_agent
            && !is_since(evidence.sources.log_at, turn)
    }

    fn lacking_activity_source(&self, turn: &Turn) -> Option<LostSource> {
        let evidence = &self.evidence;
        // A short turn may be over before a title is read, and a pane is found by its title.
        let had_time = turn.duration(self.now) >= MAX_LEAD && !self.session.is_placeholder();
        if evidence.turn.seen_active || !had_time || !self.has_shown_turn(turn) {
            return None;
        }
        match evidence.traits.activity_source? {
            Source::Title => Some(LostSource::Title),
            // One names its process by a number that means nothing outside a container.
            _ => Some(LostSource::StatusFile).filter(|_| !evidence.sources.is_guest),
        }
    }
}

impl Evidence {
    /// Whether it has a log that tells how its turns end, and that has yet to tell of this one.
    pub(crate) fn awaits_log(&self, turn: &Turn) -> bool {
        self.traits.log == LogUse::Full && !is_since(self.sources.log_at, turn)
    }
}

fn is_since(at: Moment, turn: &Turn) -> bool {
    at + MAX_LEAD >= turn.started_at
}
