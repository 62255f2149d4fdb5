//! The sources that a session has lost, in words: the cause for its row, and the cure for `doctor`.

use std::collections::BTreeMap;

use beacon_agents::{HOOKS, find};
use beacon_core::{LostSource, Session, Tracker};
use beacon_proto::v1::Finding;
use beacon_system::text;

/// How many sessions a finding names.
const MAX_NAMED: usize = 3;

pub fn cause(session: &Session) -> Option<String> {
    let lost = &session.details.blindness;
    let causes = lost.iter().map(|source| match source {
        LostSource::Hooks => "no hook tells of its turns",
        LostSource::Log => "its turns leave nothing in the files that Beacon reads",
        LostSource::StatusFile => "no status file shows its work",
        LostSource::Title => "its title does not show its work",
        LostSource::Screen => "no hook or file tells of it, and Beacon does not know its screen",
    });
    let rest = match (lost.contains(&LostSource::Hooks), lost.contains(&LostSource::Log)) {
        _ if lost.contains(&LostSource::Screen) => "so Beacon cannot follow it",
        (true, true) => "so Beacon follows only its screen",
        (true, false) => "so Beacon follows its files and its screen",
        (false, true) => "so Beacon cannot read its answers",
        (false, false) => "so its screen stands in",
    };
    (!lost.is_empty()).then(|| format!("{}, {rest}", Vec::from_iter(causes).join(", and ")))
}

pub fn cure(session: &Session) -> String {
    let name = session.agent.name();
    let cure = |source: &LostSource| match source {
        LostSource::Hooks | LostSource::Screen => {
            let own = find(HOOKS, name).map_or("", |hooks| hooks.fix());
            format!(
                "if it was started before `beacon install`, restart it. {own}. In a sandbox, give it a guest folder, as docs/remote.md shows"
            )
        }
        LostSource::Log => format!(
            "let it save its conversations where Beacon can reach them, and name that folder in {}. Update Beacon if the agent is the newer",
            beacon_agents::profile(name).map_or("", |profile| profile.home_variable)
        ),
        LostSource::StatusFile => "update whichever is the older, the agent or Beacon".to_owned(),
        LostSource::Title => {
            let own = beacon_agents::screen(&session.agent).and_then(|screen| screen.title_fix());
            format!("{}, and let it set its pane's title", own.unwrap_or("restart it"))
        }
    };
    Vec::from_iter(session.details.blindness.iter().map(cure)).join("; ")
}

/// One for each agent and cause.
pub fn findings(tracker: &Tracker) -> Vec<Finding> {
    let mut alike = BTreeMap::<_, Vec<_>>::new();
    for session in tracker.live_sessions().filter(|it| !it.details.blindness.is_empty()) {
        alike.entry((&session.agent, &session.details.blindness)).or_default().push(session);
    }
    let finding = |sessions: Vec<&Session>| {
        let first = sessions.first()?;
        let named = sessions.iter().take(MAX_NAMED).map(|it| format!("{} {}", it.id, it.label()));
        let mut named = Vec::from_iter(named);
        named.extend((sessions.len() > MAX_NAMED).then(|| "others".to_owned()));
        let message = text::line(&format!("blind in {}: {}", named.join(", "), cause(first)?));
        // The screen makes up for these in full.
        let is_minor =
            |lost: &LostSource| matches!(lost, LostSource::Title | LostSource::StatusFile);
        Some(match first.details.blindness.iter().all(is_minor) {
            true => Finding::notice(first.agent.name(), message).with_fix(cure(first)),
            false => Finding::fault(first.agent.name(), message, cure(first)),
        })
    };
    alike.into_values().filter_map(finding).collect()
}
