//! The arguments of the commands that report on time and on the past.

use std::ops::Range;

use beacon_proto::time;
use beacon_proto::v1::TimeFilter;
use clap::{Args, Subcommand, ValueEnum};
use jiff::{Timestamp, ZonedDateTime};

use crate::dates;
use crate::error::{Error, Result};

#[derive(Debug, Args)]
pub struct TimeArgs {
    /// From then on: today, monday, 7d, 2026-03-17 or a full timestamp, in the local zone
    #[arg(long, value_name = "DATE", value_parser = bound)]
    since: Option<Bound>,
    /// Up to then. A day is included whole
    #[arg(long, value_name = "DATE", value_parser = bound)]
    until: Option<Bound>,
    /// Only this project or branch. It can be repeated, as can --agent and --host
    #[arg(long)]
    project: Vec<String>,
    /// Only this agent
    #[arg(long)]
    agent: Vec<String>,
    /// Only turns that are not marked as logged
    #[arg(long)]
    unlogged: bool,
    /// A remote host, `local` or `all`. Without it, this machine
    #[arg(long)]
    host: Vec<String>,
}

#[derive(Clone, Debug)]
struct Bound {
    typed: String,
    span: Range<Timestamp>,
}

#[derive(Debug, Args)]
pub struct MarkLoggedArgs {
    /// Ids from `beacon export`
    #[arg(value_name = "TURN", conflicts_with = "TimeArgs", required_unless_present = "TimeArgs")]
    pub turns: Vec<String>,
    #[command(flatten)]
    pub filter: TimeArgs,
    /// Also mark the turns that the last export with this filter did not hold
    #[arg(long, conflicts_with_all = ["turns", "undo"])]
    pub all: bool,
    /// Mark them as not logged
    #[arg(long)]
    pub undo: bool,
}

impl TimeArgs {
    /// Words such as `7d` mean another time whenever they are read.
    pub fn typed_period(&self) -> [Option<String>; 2] {
        [&self.since, &self.until].map(|bound| Some(bound.as_ref()?.typed.trim().to_lowercase()))
    }

    pub fn to_filter(&self) -> Result<TimeFilter> {
        let since = self.since.as_ref().map(|since| since.span.start);
        let until = self.until.as_ref().map(|until| until.span.end);
        if since.zip(until).is_some_and(|(since, until)| since >= until) {
            return Err(Error::usage("--since is not before --until", "swap them"));
        }
        let stamp = |at: Timestamp| time::timestamp(at.as_millisecond());
        Ok(TimeFilter {
            since_time: since.map(stamp),
            until_time: until.map(stamp),
            projects: self.project.clone(),
            agents: self.agent.clone(),
            unlogged: self.unlogged,
            hosts: self.host.clone(),
        })
    }
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum ExportFormat {
    Json,
    Csv,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum By {
    Project,
    Agent,
    Day,
    Branch,
}

#[derive(Debug, Subcommand)]
pub enum ClockifyCommand {
    /// Send the working time of turns that are not logged, and mark them as logged
    Push {
        /// Only show the entries that would be made
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        filter: TimeArgs,
    },
}

#[derive(Debug, Args)]
pub struct ConversationArgs {
    /// Only conversations that have all of these in their prompts and answers, in any letter case
    #[arg(value_name = "WORD")]
    pub words: Vec<String>,
    /// Only those used since then: today, monday, 7d or 2026-03-17
    #[arg(long, value_name = "DATE", value_parser = date)]
    pub since: Option<Range<Timestamp>>,
    /// Only this project. It can be repeated, as can --agent
    #[arg(long)]
    pub project: Vec<String>,
    /// Only this agent
    #[arg(long)]
    pub agent: Vec<String>,
    /// How many of the newest
    #[arg(long, default_value_t = 100)]
    pub limit: u32,
}

fn date(text: &str) -> std::result::Result<Range<Timestamp>, String> {
    dates::parse(text, &ZonedDateTime::now())
}

fn bound(text: &str) -> std::result::Result<Bound, String> {
    Ok(Bound { typed: text.to_owned(), span: date(text)? })
}
