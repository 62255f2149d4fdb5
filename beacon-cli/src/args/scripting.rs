//! The arguments of the commands that scripts use.

use std::ffi::OsString;
use std::time::Duration;

use beacon_client::words::SessionWords;
use beacon_proto::v1::{Session, State};
use beacon_system::duration;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};

use super::{TARGET, complete};

#[derive(Debug, Default, Args)]
pub struct SessionFilter {
    /// Only these states. Each filter can be repeated
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = state())]
    state: Vec<State>,
    /// Only this agent
    #[arg(long)]
    agent: Vec<String>,
    /// Only this project, label or branch
    #[arg(long)]
    project: Vec<String>,
    /// Only this host; `local` is this machine
    #[arg(long)]
    host: Vec<String>,
    /// One line of counts, for a bar such as SketchyBar or Waybar
    #[arg(long)]
    pub summary: bool,
}

impl SessionFilter {
    /// The name may end in `@HOST`.
    pub fn of_project(name: &str) -> SessionFilter {
        let (project, host) = name.rsplit_once('@').unwrap_or((name, "all"));
        let (project, host) = (vec![project.to_owned()], vec![host.to_owned()]);
        SessionFilter { project, host, ..SessionFilter::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.state.is_empty()
            && [&self.agent, &self.project, &self.host].iter().all(|names| names.is_empty())
    }

    pub fn matches(&self, session: &Session) -> bool {
        let among = |names: &[String], name: &str| {
            names.is_empty() || names.iter().any(|one| one.to_lowercase() == name.to_lowercase())
        };
        (self.state.is_empty()
            || self.state.contains(&session.state())
            || self.state.contains(&session.shown_state()))
            && among(&self.agent, &session.agent)
            && [&session.project, session.label.as_str(), session.branch()]
                .iter()
                .any(|name| among(&self.project, name))
            && (among(&self.host, session.host.as_deref().unwrap_or("local"))
                || among(&self.host, "all"))
    }
}

#[derive(Debug, Args)]
pub struct WaitArgs {
    #[arg(value_name = "TARGET", required_unless_present = "project", add = complete::targets(), help = TARGET)]
    pub targets: Vec<String>,
    /// Wait for each live agent of this project, in place of a TARGET
    #[arg(long, value_name = "NAME", conflicts_with = "targets")]
    pub project: Option<String>,
    /// Set by a caller that leaves requests to the person, and waits on through them.
    #[arg(skip)]
    pub through_requests: bool,
    /// Return with the first of them
    #[arg(long)]
    pub any: bool,
    /// Wait for a turn that has not begun yet
    #[arg(long)]
    pub next: bool,
    /// Wait through its check and any retries too, and run the check if no result is current
    #[arg(long, conflicts_with = "until")]
    pub checked: bool,
    /// No check is started where none has run.
    #[arg(skip)]
    pub accepts_unchecked: bool,
    /// Wait for this state and no other
    #[arg(long, value_name = "STATE", ignore_case = true, value_parser = state())]
    pub until: Option<State>,
    /// Give up after this long, such as 1s, 5m or 2h
    #[arg(long, value_name = "DURATION", value_parser = duration::parse)]
    pub timeout: Option<Duration>,
}

#[derive(Debug, Args)]
pub struct ReportArgs {
    #[arg(ignore_case = true)]
    pub state: Reported,
    /// The tool's name
    #[arg(long, value_name = "NAME", value_parser = name)]
    pub agent: String,
    /// Tells its runs apart. Without it, there is one for each pane, or outside tmux for each folder
    #[arg(long, value_name = "ID", value_parser = name)]
    pub session: Option<String>,
    /// Its pane, if that is not this one. It must exist, except to report an end
    #[arg(long, value_name = "%N", value_parser = pane)]
    pub pane: Option<u32>,
    /// What it is working on
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// What it asks, or why it failed. With another state, it stands in for the title
    #[arg(long, allow_hyphen_values = true)]
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Reported {
    Working,
    Attention,
    Ready,
    Failed,
    Ended,
}

#[derive(Debug, Args)]
pub struct RunArgs {
    /// Shown in place of an agent's name. Without it, the program's
    #[arg(long, value_parser = name)]
    pub name: Option<String>,
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
}

fn state() -> impl TypedValueParser<Value = State> {
    let words = [
        "idle",
        "working",
        "attention",
        "background",
        "ready",
        "failed",
        "interrupted",
        "ended",
        "unreachable",
    ];
    PossibleValuesParser::new(words).map(|word| {
        State::from_str_name(&format!("STATE_{}", word.to_uppercase())).unwrap_or_default()
    })
}

fn name(text: &str) -> Result<String, &'static str> {
    (1..=200)
        .contains(&text.trim().len())
        .then(|| text.trim().to_owned())
        .ok_or("it takes 1 to 200 bytes")
}

fn pane(text: &str) -> Result<u32, &'static str> {
    text.strip_prefix('%')
        .and_then(|number| number.parse().ok())
        .ok_or("a pane is written like %3, as in $TMUX_PANE")
}
