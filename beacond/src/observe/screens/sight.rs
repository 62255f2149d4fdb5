//! What a declared agent's patterns make of its pane.

use beacon_core::Activity;
use regex::Regex;

use crate::config::Declared;

/// How many lines from the bottom the patterns see. Blank ones do not count.
const LAST_LINES: usize = 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sight {
    pub attention: Option<Hit>,
    pub working: Option<Hit>,
    pub failed: Option<Hit>,
    pub lines: Vec<String>,
}

/// The lowest place where one of a list's patterns matches.
#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub pattern: String,
    /// The line in which the match begins.
    pub line: String,
    /// That line as far as the match goes, and so without what the person types after it.
    pub head: String,
    /// How many lines are below it. `None` if it is the title.
    pub lines_below: Option<usize>,
}

impl Sight {
    pub fn of(agent: &Declared, title: &str, screen: &str) -> Sight {
        let lines =
            Vec::from_iter(screen.lines().map(str::trim_end).filter(|line| !line.is_empty()));
        let lines = &lines[lines.len().saturating_sub(LAST_LINES)..];
        Sight {
            attention: lowest_hit(agent.attention.iter().map(|it| &it.0), title, lines),
            working: lowest_hit(agent.working.iter().map(|it| &it.0), title, lines),
            failed: lowest_hit(agent.failed.iter().map(|it| &it.0), title, lines),
            lines: lines.iter().map(|line| (*line).to_owned()).collect(),
        }
    }

    pub fn activity(&self) -> Activity {
        match (&self.attention, &self.working) {
            (Some(_), _) => Activity::Waiting,
            (None, Some(_)) => Activity::Busy,
            (None, None) => Activity::Resting,
        }
    }

    /// For `beacon explain`. It has none of the screen's text.
    pub fn describe(&self) -> String {
        let lists =
            [("attention", &self.attention), ("working", &self.working), ("failed", &self.failed)];
        let sentence = |(list, hit): (&str, &Option<Hit>)| match hit {
            Some(Hit { pattern, lines_below: None, .. }) => {
                format!("{list}: '{pattern}' matches the title")
            }
            Some(Hit { pattern, lines_below: Some(0), .. }) => {
                format!("{list}: '{pattern}' matches the last line")
            }
            Some(Hit { pattern, lines_below: Some(below), .. }) => {
                format!("{list}: '{pattern}' matches line {} from the bottom", below + 1)
            }
            None => format!("{list}: no pattern matches the title or the last {LAST_LINES} lines"),
        };
        lists.map(sentence).join("\n")
    }
}

fn lowest_hit<'a>(
    patterns: impl Iterator<Item = &'a Regex> + Clone,
    title: &str,
    lines: &[&str],
) -> Option<Hit> {
    let hit = |text: &str, lines_below| {
        let line = text.lines().next()?;
        // A prompt often ends in a space, which a screen does not keep.
        let spaced = format!("{text} ");
        patterns.clone().find_map(|pattern| {
            let found = pattern.find(text).or_else(|| pattern.find(&spaced))?;
            (found.start() <= line.len()).then(|| Hit {
                pattern: pattern.as_str().to_owned(),
                line: line.trim().to_owned(),
                head: line[..found.end().min(line.len())].to_owned(),
                lines_below,
            })
        })
    };
    let from = |first: usize| hit(&lines[first..].join("\n"), Some(lines.len() - 1 - first));
    (0..lines.len()).rev().find_map(from).or_else(|| hit(title.trim_end(), None))
}
