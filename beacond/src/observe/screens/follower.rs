//! Makes turns of what a declared agent's pane shows from look to look. A flicker makes none.

use std::time::Duration;

use beacon_core::{Activity, Moment};

use super::sight::{Hit, Sight};

/// How long work or a question must show to be believed, which is two looks.
const DWELL: Duration = Duration::from_millis(400);
/// Work that showed for less is believed if text goes on arriving for this long.
const MIN_OUTPUT: Duration = Duration::from_millis(1400);
/// How long the screen must be still for a turn to end. An answer may stream with no sign of work.
const SETTLE: Duration = Duration::from_millis(900);
/// A screen that is at rest and never still ends its turn after this long.
const MAX_SETTLE: Duration = Duration::from_secs(120);

#[derive(Debug, PartialEq)]
pub enum Step {
    Began(Moment),
    /// With the lines from the question down.
    Asked(String),
    Answered,
    /// With the line that tells of a failure, if one does.
    Ended(Moment, Option<String>),
}

#[derive(Default)]
pub struct Follower {
    last: Sight,
    /// When its activity, and when its text, last changed.
    since: Moment,
    changed_at: Moment,
    /// When work first showed, if that has yet to be believed.
    stirred_at: Option<Moment>,
    is_in_turn: bool,
    is_asking: bool,
    /// The open question. It is not known after a restart.
    question: Option<String>,
    /// The failure that showed before this turn.
    old_failure: Option<Hit>,
}

impl Follower {
    pub fn new(is_in_turn: bool, is_asking: bool, now: Moment) -> Follower {
        Follower { is_in_turn, is_asking, since: now, changed_at: now, ..Follower::default() }
    }

    /// `None` if the pane has had no output since the last look.
    pub fn look(&mut self, sight: Option<Sight>, now: Moment) -> Vec<Step> {
        if let Some(sight) = sight {
            if sight.activity() != self.last.activity() {
                self.since = now;
            }
            if !without_digits(&sight.lines.concat()).eq(without_digits(&self.last.lines.concat()))
            {
                self.changed_at = now;
            }
            // After a restart, a failure that shows while the turn goes on is not its end.
            if self.is_in_turn
                && self.last.lines.is_empty()
                && sight.activity() != Activity::Resting
            {
                self.old_failure.clone_from(&sight.failed);
            }
            self.last = sight;
        }
        let has_lasted = now.since(self.since) >= DWELL;
        let mut steps = Vec::from_iter(self.follow_turn(has_lasted, now));
        if has_lasted {
            steps.extend(self.follow_question());
        }
        steps
    }

    fn follow_turn(&mut self, has_lasted: bool, now: Moment) -> Option<Step> {
        let activity = self.last.activity();
        if self.is_in_turn {
            let still_since = self.changed_at.max(self.since);
            let is_over = now.since(still_since) >= SETTLE || now.since(self.since) >= MAX_SETTLE;
            self.is_in_turn = activity != Activity::Resting || !is_over;
            return (!self.is_in_turn).then(|| Step::Ended(still_since, self.new_failure()));
        }
        let is_believed = match (activity, self.stirred_at) {
            (Activity::Busy, _) => {
                self.stirred_at.get_or_insert(now);
                has_lasted
            }
            (Activity::Waiting, _) => has_lasted,
            (_, Some(at)) if self.changed_at == now => now.since(at) >= MIN_OUTPUT,
            _ => {
                self.stirred_at = None;
                self.old_failure.clone_from(&self.last.failed);
                false
            }
        };
        let began_at = self.stirred_at.take_if(|_| is_believed)?;
        self.is_in_turn = true;
        Some(Step::Began(began_at))
    }

    fn follow_question(&mut self) -> Vec<Step> {
        let hit = self.last.attention.as_ref();
        let question = hit.map(|hit| String::from_iter(without_digits(&hit.head)));
        let is_other = self.question.is_some() && self.question != question;
        let mut steps = Vec::new();
        if self.is_asking && (hit.is_none() || is_other) {
            steps.push(Step::Answered);
        }
        if let Some(hit) = hit.filter(|_| !self.is_asking || is_other) {
            let below = &self.last.lines[self.last.lines.len() - hit.lines_below.unwrap_or(0)..];
            steps.push(Step::Asked([std::slice::from_ref(&hit.line), below].concat().join("\n")));
        }
        self.is_asking = hit.is_some();
        self.question = question;
        steps
    }

    /// The old one is still there if the same line has only moved up.
    fn new_failure(&mut self) -> Option<String> {
        let old = std::mem::replace(&mut self.old_failure, self.last.failed.clone());
        let failure = self.last.failed.as_ref()?;
        let is_old = old
            .is_some_and(|old| old.line == failure.line && old.lines_below < failure.lines_below);
        (!is_old).then(|| failure.line.clone())
    }
}

/// A clock or a counter is no change.
fn without_digits(text: &str) -> impl Iterator<Item = char> {
    text.chars().filter(|c| !c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    /// One screen for each look, half a second apart, with `/` between its lines.
    fn steps(screens: &[&str]) -> String {
        let text = "[[custom_agents]]\nname = 'a'\nprograms = ['a']\nworking = ['^busy$']\n\
                    attention = ['\\?: *$']\nfailed = ['^error']";
        let agent = &Config::parse(text).unwrap().custom_agents[0];
        let mut follower = Follower::new(false, false, Moment(0));
        let last = screens[screens.len() - 1];
        let looks = screens.iter().chain([&last; 3]).zip(1..).flat_map(|(screen, look)| {
            follower
                .look(Some(Sight::of(agent, "", &screen.replace('/', "\n"))), Moment(look * 500))
        });
        let word = |step| match step {
            Step::Began(at) => format!("began {}", at.0),
            Step::Asked(text) => format!("asked {text}"),
            Step::Answered => "answered".to_owned(),
            Step::Ended(at, None) => format!("ready {}", at.0),
            Step::Ended(_, Some(why)) => format!("failed {why}"),
        };
        Vec::from_iter(looks.map(word)).join(", ")
    }

    #[test]
    fn a_flicker_makes_no_turn_and_ends_none() {
        assert_eq!(steps(&[">", "busy", ">", ">", "busy", ">", ">", "go?:", ">"]), "");
        assert_eq!(steps(&["busy", "busy", ">", "busy", "busy", ">"]), "began 500, ready 3000");
    }

    #[test]
    fn a_turn_lasts_while_text_arrives_and_a_clock_is_no_text() {
        assert_eq!(steps(&["busy", "a", "a b", "a b c", "a b c d"]), "began 500, ready 2500");
        assert_eq!(
            steps(&["busy", "busy", "9:01", "9:02", "9:03", "9:04"]),
            "began 500, ready 1500"
        );
    }

    #[test]
    fn a_question_is_asked_once_and_makes_no_turn_by_itself() {
        assert_eq!(steps(&["go?:", "go?:", "go?:", "go?:/>"]), "asked go?:, answered");
        let two = ["busy", "a?:", "a?:", "a?:/b?:", "a?:/b?:/>"];
        assert_eq!(steps(&two), "began 500, asked a?:, answered, asked b?:, answered, ready 2500");
    }

    #[test]
    fn a_failure_from_before_a_restart_does_not_fail_the_open_turn() {
        let text = "[[custom_agents]]\nname = 'a'\nprograms = ['a']\nworking = ['busy']\nfailed = ['error']";
        let agent = &Config::parse(text).unwrap().custom_agents[0];
        let mut follower = Follower::new(true, false, Moment(0));
        follower.look(Some(Sight::of(agent, "", "error\nbusy")), Moment(0));
        follower.look(Some(Sight::of(agent, "", "error\ndone\n>")), Moment(500));
        assert_eq!(follower.look(None, Moment(2000)), [Step::Ended(Moment(500), None)]);
    }

    #[test]
    fn only_a_failure_of_this_turn_fails_it() {
        let before = ["error 1/>", "error 1/>/busy", "error 1/>/busy"];
        assert!(steps(&[&before[..], &["error 1/>/ok/>"]].concat()).contains("ready"));
        assert!(
            steps(&[&before[..], &["error 1/>/error 1/>"]].concat()).ends_with("failed error 1")
        );
    }
}
