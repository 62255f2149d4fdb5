//! Which built-in agents' screens are to be read, and how soon.

use std::time::Duration;

use super::Tracker;
use super::title_matching::names_now_or_formerly;
use crate::evidence::Tracked;
use crate::rules::{are_answers_told, is_trusted};
use crate::{Hosting, LogUse, Moment, Pane, ScreenPace, Session, SessionId, Sighting};

/// For an agent of which only the screen may tell.
const CLOSE_PACE: Duration = Duration::from_millis(400);
/// For one whose turns a single source tells of.
const WARY_PACE: Duration = Duration::from_secs(2);
/// For one that would have to lose several sources at once.
const CALM_PACE: Duration = Duration::from_secs(15);
/// By then a reading has shown a turn's start or a dialog, if it ever will.
const READING_LAG: Duration = Duration::from_millis(1200);
/// By then a log has a turn's prompt.
const LOG_LAG: Duration = Duration::from_millis(700);
/// A screen may show work for this long after the end of a turn that has no pane.
const MAX_SCREEN_LAG: Duration = Duration::from_secs(3);

impl Tracker {
    pub fn screen_paces(&self, now: Moment) -> impl Iterator<Item = (&Pane, &Session, ScreenPace)> {
        self.shown.iter().filter_map(move |(pane, id)| {
            let tracked = self.sessions.get(id).filter(|tracked| is_on_screen(tracked))?;
            Some((pane, &tracked.session, pace(tracked, now)))
        })
    }

    pub(super) fn screen_read(&mut self, id: &SessionId, shown: Sighting, at: Moment) {
        let Some(tracked) = self.sessions.get(id).filter(|tracked| is_on_screen(tracked)) else {
            return;
        };
        let may_be_told_elsewhere = self.may_show_another(&tracked.session, at);
        self.update_session(id, |rules| rules.screen_read(shown, at, may_be_told_elsewhere));
    }

    /// Whether a session's pane may be a second view of another conversation, of the same name.
    pub(super) fn is_second_view(&self, shown: &Session, other: &Tracked) -> bool {
        let title = shown.pane().and_then(|pane| self.occupant(pane)?.title.as_ref());
        let session = &other.session;
        session.id != shown.id
            && session.pane().is_some()
            && (session.hosting != Hosting::Own || session.process.is_none())
            && title.is_some_and(|it| names_now_or_formerly(it, other))
    }

    /// Whether the work on a session's screen may be that of another, which has its own sources.
    fn may_show_another(&self, shown: &Session, at: Moment) -> bool {
        let is_at_work = |other: &Session| {
            let end = other.turn.as_ref().map(|turn| turn.end());
            end.is_some_and(|end| end.is_none_or(|end| at.since(end.at) < MAX_SCREEN_LAG))
        };
        let may_be_here = |other: &Tracked| {
            let session = &other.session;
            let is_shared = session.hosting != Hosting::Own || session.process.is_none();
            let is_near = session.folder.is_none() || session.project() == shown.project();
            match session.pane() {
                Some(_) => self.is_second_view(shown, other),
                None => is_shared && is_near || shown.processes().any(|it| session.runs_in(it)),
            }
        };
        let mut others = self.live.iter().filter_map(|id| self.sessions.get(id));
        shown.open_turn().is_none()
            && others.any(|other| {
                let session = &other.session;
                session.id != shown.id
                    && session.agent == shown.agent
                    && is_at_work(session)
                    && may_be_here(other)
            })
    }
}

fn is_on_screen(Tracked { session, evidence, .. }: &Tracked) -> bool {
    session.is_live()
        && !session.is_only_reported()
        && !session.waits_at_startup()
        && !evidence.traits.shares_pane
        && !evidence.run.is_headless
        && evidence.suspension.is_none()
}

fn pace(tracked: &Tracked, now: Moment) -> ScreenPace {
    let Tracked { session, evidence, .. } = tracked;
    if tracked.is_screen_unsettled(now) {
        return ScreenPace::Now;
    }
    let Some(turn) = session.open_turn().filter(|_| session.is_in_turn()) else {
        return ScreenPace::AfterOutput(match evidence.traits.log {
            _ if !is_trusted(session, evidence) || session.waits_on_screen() => CLOSE_PACE,
            LogUse::Full => CALM_PACE,
            LogUse::AllButPrompts | LogUse::TitlesOnly => WARY_PACE,
        });
    };
    let is_overdue = |at: Moment| now.since(at) > READING_LAG;
    let has_had_time = is_overdue(turn.started_at)
        || evidence.awaits_log(turn) && now.since(turn.started_at) > LOG_LAG
        || !session.requests.is_empty()
        || !is_trusted(session, evidence);
    let is_needed = evidence.traits.has_silent_dialogs
        || session.waits_on_screen()
        || has_had_time && !are_answers_told(session, evidence)
        || evidence.unconfirmed_requests.iter().any(|request| is_overdue(request.at));
    ScreenPace::AfterOutput(if is_needed { CLOSE_PACE } else { CALM_PACE })
}
