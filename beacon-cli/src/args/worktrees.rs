//! The arguments of the commands that compare, check, approve and finish worktrees.

use std::path::PathBuf;

use beacon_proto::v1::FinishMethod;
use clap::Args;

use super::complete;

const WORKTREE: &str = "A session as for `beacon jump`, or a worktree's branch, label or folder. Add @HOST for a remote one";

#[derive(Debug, Default, Args)]
pub struct DiffArgs {
    #[arg(add = complete::targets(), help = WORKTREE)]
    pub target: String,
    /// Another of the same repository, to compare with in place of the base
    #[arg(add = complete::targets())]
    pub other: Option<String>,
    /// Only list the files, with their counts of lines
    #[arg(long)]
    pub stat: bool,
    /// Only what the last turn changed
    #[arg(long, conflicts_with_all = ["other", "new"])]
    pub turn: bool,
    /// Only what has changed since you last looked at its diff
    #[arg(long, conflicts_with = "other")]
    pub new: bool,
}

#[derive(Debug, Args)]
pub struct CheckArgs {
    #[arg(add = complete::targets(), help = WORKTREE)]
    pub target: String,
    /// Show the last run, and run nothing
    #[arg(long)]
    pub last: bool,
}

#[derive(Debug, Args)]
pub struct TrustArgs {
    #[arg(default_value = ".")]
    pub dir: PathBuf,
    /// Approve them without a question
    #[arg(long, short)]
    pub yes: bool,
    /// The repository is on this remote host. DIR is then an absolute path there
    #[arg(long)]
    pub host: Option<String>,
}

#[derive(Debug, Args)]
pub struct FinishArgs {
    #[arg(value_name = "TARGET", required_unless_present_any = ["merged", "undo"], add = complete::targets(), help = WORKTREE)]
    pub targets: Vec<String>,
    /// Put its commits on top of the base. This is the default, unless .beacon.toml has another
    #[arg(long, group = "method")]
    rebase: bool,
    /// Land it as one commit
    #[arg(long, group = "method")]
    squash: bool,
    /// Land it with a merge commit
    #[arg(long, group = "method")]
    merge: bool,
    /// Push it and open a pull request. The worktree stays
    #[arg(long, group = "method")]
    pr: bool,
    /// Drop its work
    #[arg(long, group = "method")]
    discard: bool,
    /// Remove each worktree whose work has landed, or only those that are named
    #[arg(long, group = "method")]
    pub merged: bool,
    /// Bring a removed worktree back, with its branch and its ignored files
    #[arg(long, group = "method", value_name = "BRANCH", conflicts_with_all = ["targets", "message"])]
    pub undo: Option<String>,
    /// Land it on this branch, in place of the one that it was started from
    #[arg(long, value_name = "BRANCH", conflicts_with_all = ["undo", "discard"])]
    pub base: Option<String>,
    /// For the commits that Beacon makes, and for a pull request
    #[arg(long, short, value_name = "TEXT", allow_hyphen_values = true, value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub message: Option<String>,
    /// Carry out the plan without a question
    #[arg(long, short)]
    pub yes: bool,
    /// Send a conflict or a failed check to the agent that wrote the branch, without a question
    #[arg(long)]
    pub hand_back: bool,
    /// Remove it without running the repository's teardown
    #[arg(long)]
    pub skip_teardown: bool,
}

impl FinishArgs {
    pub fn method(&self) -> FinishMethod {
        let flags = [
            (self.rebase, FinishMethod::Rebase),
            (self.squash, FinishMethod::Squash),
            (self.merge, FinishMethod::Merge),
            (self.pr, FinishMethod::Pr),
            (self.discard, FinishMethod::Discard),
            (self.merged, FinishMethod::Merged),
        ];
        flags.into_iter().find_map(|(is_set, method)| is_set.then_some(method)).unwrap_or_default()
    }
}
