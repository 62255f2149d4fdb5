//! The arguments of the commands that start, prompt and answer agents.

use std::path::PathBuf;
use std::time::Duration;

use beacon_system::duration;
use clap::Args;
use clap::builder::{NonEmptyStringValueParser, PossibleValue, TypedValueParser};

use super::{TARGET, complete};

#[derive(Clone, Debug, Default, Args)]
pub struct LaunchArgs {
    /// A built-in agent, or one that config.toml declares. Several, with commas between, each get a worktree
    #[arg(value_parser = AnyAgent)]
    pub agent: String,
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Stay where you are
    #[arg(long, short)]
    pub detach: bool,
    /// Start it in this branch's worktree, and make the branch and the worktree if need be
    #[arg(long, short, value_name = "BRANCH")]
    pub worktree: Option<String>,
    /// Start a new branch from this, in place of the main branch. If it is a branch, the work lands there
    #[arg(long, value_name = "REF", requires = "worktree")]
    pub base: Option<String>,
    /// Its first prompt, or - to read that from standard input
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true)]
    pub prompt: Option<String>,
    /// Let the agent run the first prompt as a command, such as /init
    #[arg(long, requires = "prompt")]
    pub command: bool,
    /// What to call it, in place of its project and branch
    #[arg(long)]
    pub name: Option<String>,
    /// Start it on this remote host. DIR is then an absolute path there
    #[arg(long)]
    pub host: Option<String>,
    /// Passed on to the agent
    #[arg(last = true)]
    pub args: Vec<String>,
}

#[derive(Debug, Args, Clone, Default)]
pub struct SendArgs {
    #[arg(add = complete::targets(), help = TARGET, required_unless_present = "project")]
    pub target: Option<String>,
    /// The prompt. Without it, standard input
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Wait for that prompt's turn, and print its answer
    #[arg(long)]
    pub wait: bool,
    /// Give up after this long, such as 1s, 5m or 2h
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub timeout: Option<Duration>,
    /// Let the agent run the text as a command, such as /compact or !ls
    #[arg(long)]
    pub command: bool,
    /// Send it to each live agent of this project, in place of a TARGET
    #[arg(long, value_name = "NAME", conflicts_with = "text")]
    pub project: Option<String>,
    /// Drop the prompts that Beacon still holds, and send nothing
    #[arg(long, conflicts_with_all = ["text", "wait", "command"])]
    pub cancel: bool,
}

#[derive(Debug, Args)]
pub struct AnswerArgs {
    /// A session as for `beacon jump`, or a request's id
    #[arg(add = complete::targets())]
    pub target: String,
    /// One for each question: an option's number or label, with commas between several
    #[arg(value_name = "CHOICE", required_unless_present = "text")]
    pub choices: Vec<String>,
    /// Your own words, for each question that has no CHOICE. For a plan, what to change
    #[arg(long, allow_hyphen_values = true)]
    pub text: Vec<String>,
}

/// Offers the built-in names, and takes any other too, since only the daemon knows the declared ones.
#[derive(Clone)]
struct AnyAgent;

impl TypedValueParser for AnyAgent {
    type Value = String;

    fn parse_ref(
        &self,
        command: &clap::Command,
        argument: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<String, clap::Error> {
        NonEmptyStringValueParser::new().parse_ref(command, argument, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(
            beacon_agents::PROFILES.iter().map(|profile| PossibleValue::new(profile.name)),
        ))
    }
}

/// `None` ends a snooze.
#[derive(Clone, Copy, Debug)]
pub struct SnoozeLength(pub Option<Duration>);

pub fn snooze_length(text: &str) -> Result<SnoozeLength, duration::NotADuration> {
    if text.trim().eq_ignore_ascii_case("off") {
        return Ok(SnoozeLength(None));
    }
    duration::parse(text).map(Some).map(SnoozeLength)
}

#[derive(Debug, Args)]
pub struct StopArgs {
    #[arg(value_name = "TARGET", required_unless_present = "project", add = complete::targets(), help = TARGET)]
    pub targets: Vec<String>,
    /// Stop each live agent of this project, in place of a TARGET
    #[arg(long, value_name = "NAME", conflicts_with = "targets")]
    pub project: Option<String>,
    /// Also end the agent
    #[arg(long)]
    pub quit: bool,
}
