//! Turns turns into entries, so that no second of a project is billed twice.

use std::collections::BTreeSet;
use std::ops::Range;

use beacon_proto::v1::{ClockifySettings, TimeEntry};
use beacon_system::{ranges, text};

use super::api::Project;
use crate::error::{Error, Result};

/// A stretch of unbroken work.
pub struct Stretch<'a> {
    /// What is still to be sent of it, in seconds since the epoch.
    pub missing: Vec<Range<i64>>,
    pub description: String,
    /// The turns that have no work after it.
    pub completes: Vec<&'a TimeEntry>,
}

/// Clockify counts whole seconds.
pub fn work(turn: &TimeEntry) -> impl Iterator<Item = Range<i64>> {
    turn.at_work().into_iter().map(|piece| piece.start / 1000..(piece.end + 999) / 1000)
}

/// `billed` is the project's time that must not be sent again.
pub fn stretches<'a>(turns: &[&'a TimeEntry], billed: Vec<Range<i64>>) -> Vec<Stretch<'a>> {
    let billed = ranges::merge(billed);
    let merged = ranges::merge(turns.iter().flat_map(|turn| work(turn)));
    let mut parts = vec![(BTreeSet::new(), Vec::new()); merged.len()];
    for turn in turns {
        let indexes =
            Vec::from_iter(work(turn).map(|piece| merged.partition_point(|it| it.end < piece.end)));
        for index in &indexes {
            parts[*index].0.insert(describe(turn));
        }
        if let Some(last) = indexes.last() {
            parts[*last].1.push(*turn);
        }
    }
    let stretch =
        |(whole, (descriptions, completes)): (Range<i64>, (BTreeSet<String>, _))| Stretch {
            missing: ranges::subtract(whole, &billed),
            description: text::fit(&Vec::from_iter(descriptions).join(", "), 500),
            completes,
        };
    merged.into_iter().zip(parts).map(stretch).collect()
}

/// A title is private text, and so stays here. Clockify refuses angle brackets.
fn describe(turn: &TimeEntry) -> String {
    let on = turn.branch.as_ref().map(|branch| format!(" on {branch}")).unwrap_or_default();
    format!("{}{on}", beacon_agents::label(&turn.agent)).replace(['<', '>'], "")
}

/// By the settings, or else by name. A name that two repositories share maps neither.
pub fn project_of<'a>(
    label: &str,
    settings: &ClockifySettings,
    projects: &'a [Project],
) -> Result<&'a Project> {
    let is_same = |one: &str, other: &str| one.trim().to_lowercase() == other.trim().to_lowercase();
    let mapped = settings.projects.iter().find(|(own, _)| is_same(own, label));
    let name = mapped.map_or(label, |(_, name)| name);
    let matching =
        projects.iter().filter(|it| !it.archived && (it.id == name || is_same(&it.name, name)));
    let cause = match Vec::from_iter(matching)[..] {
        [only] => return Ok(only),
        [] => format!("Clockify has no project called `{name}`"),
        ref several => format!(
            "several of Clockify's projects are called `{name}`, with the ids {}",
            Vec::from_iter(several.iter().map(|it| it.id.as_str())).join(", ")
        ),
    };
    let setting = format!("clockify.projects.{label}");
    Err(Error::new(
        text::line(&format!("the time of {label} stays unlogged: {cause}")),
        text::line(&format!(
            "run `beacon config set {} NAME_OR_ID`",
            shlex::try_quote(&setting).unwrap_or_default()
        )),
    ))
}
