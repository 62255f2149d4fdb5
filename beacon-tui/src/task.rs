//! A new task: what the person types, the branch and agent suggested for it, and its launch.

use std::collections::BTreeSet;
use std::io;
use std::process::{Output, Stdio};

use beacon_client::Inbox;
use beacon_proto::time;
use beacon_system::text;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

const BRANCH_WORDS: usize = 4;
const MAX_BRANCH_BYTES: usize = 48;
const FILLERS: [&str; 14] =
    ["a", "an", "the", "to", "of", "in", "on", "for", "and", "please", "so", "that", "is", "it"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Task {
    pub text: String,
    /// `None` while the suggestion stands.
    pub own_branch: Option<String>,
    pub is_on_branch: bool,
    pub agent: String,
    /// The person has chosen it, or it is that of the latest turn.
    pub is_agent_settled: bool,
    pub directory: String,
    /// The repository's branches, which a suggestion must not reuse.
    pub taken: BTreeSet<String>,
}

impl Task {
    pub fn new(inbox: &Inbox, installed: &[String]) -> Task {
        let own = inbox.unordered().filter(|it| !it.demo && installed.contains(&it.agent));
        let last = own.max_by_key(|it| it.turn.as_ref().and_then(|it| it.start_time).map(time::ms));
        let agent = last.map(|session| &session.agent).or(installed.first()).cloned();
        let (agent, is_agent_settled) = (agent.unwrap_or_default(), last.is_some());
        Task { agent, is_agent_settled, ..Task::default() }
    }

    pub fn branch(&self) -> String {
        self.own_branch.clone().unwrap_or_else(|| self.suggestion())
    }

    /// The field that keys go to.
    pub fn typed(&mut self) -> &mut String {
        if !self.is_on_branch {
            return &mut self.text;
        }
        let branch = self.branch();
        self.own_branch.insert(branch)
    }

    pub fn step_agent(&mut self, installed: &[String], by: isize) {
        self.agent = neighbour(installed, &self.agent, by);
        self.is_agent_settled = true;
    }

    pub fn step_directory(&mut self, all: &[String], by: isize) {
        self.directory = neighbour(all, &self.directory, by);
    }

    /// Its first words. A ticket such as `SHOP-12` keeps its capitals.
    fn suggestion(&self) -> String {
        let line = self.text.trim_start().lines().next().unwrap_or_default().replace('\'', "");
        let words = line.split(|c: char| !c.is_alphanumeric() && c != '-');
        let word = |word: &str| match word.contains('-') && word.ends_with(char::is_numeric) {
            true => word.to_owned(),
            false => word.to_lowercase(),
        };
        let words = words.map(|it| word(it.trim_matches('-')));
        let words = words.filter(|word| !word.is_empty() && !FILLERS.contains(&word.as_str()));
        let stem = Vec::from_iter(words.take(BRANCH_WORDS)).join("-");
        let stem = stem[..stem.floor_char_boundary(MAX_BRANCH_BYTES)].trim_end_matches('-');
        let stem = if stem.is_empty() { "task" } else { stem };
        let mut names = (1..).map(|n| if n == 1 { stem.to_owned() } else { format!("{stem}-{n}") });
        names.find(|name| !self.taken.contains(&name.to_lowercase())).unwrap_or_default()
    }

    /// `beacon launch` runs apart, since a set-up goes on after the popup has closed.
    pub async fn launch(&self) -> Result<(), String> {
        let output = self.run_launch().await.map_err(|error| error.to_string())?;
        let why = text::line(&String::from_utf8_lossy(&output.stderr));
        output.status.success().then_some(()).ok_or(why.trim_start_matches("error: ").to_owned())
    }

    /// The text goes by a pipe, since other users can read a command line.
    async fn run_launch(&self) -> io::Result<Output> {
        let mut launch = Command::new(std::env::current_exe()?);
        launch.args(["launch", "--detach", &format!("--worktree={}", self.branch().trim())]);
        launch.args(["--prompt=-", &self.agent, &self.directory]);
        launch.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = launch.process_group(0).spawn()?;
        if let Some(mut input) = child.stdin.take() {
            // If it refuses the text, it says why.
            let _ = input.write_all(self.text.as_bytes()).await;
        }
        child.wait_with_output().await
    }
}

/// The list goes round. From one that is not in it, the first comes next.
fn neighbour(all: &[String], own: &str, by: isize) -> String {
    let at = all.iter().position(|it| it == own);
    let next = at.map_or(0, |at| (at + all.len()).saturating_add_signed(by) % all.len());
    all.get(next).cloned().unwrap_or_default()
}

/// Local and remote ones, without their remote's name, and in lower case as a Mac compares them.
pub async fn branches(directory: &str) -> BTreeSet<String> {
    let format = "--format=%(refname:lstrip=2)%0a%(refname:lstrip=3)";
    let mut git = Command::new("git");
    git.args(["-C", directory, "for-each-ref", format, "refs/heads", "refs/remotes"]);
    let listed = git.stdin(Stdio::null()).output().await.map(|output| output.stdout);
    String::from_utf8_lossy(&listed.unwrap_or_default()).lines().map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_branch_is_short_valid_and_new() {
        let taken = BTreeSet::from(["fix-login".to_owned(), "fix-login-2".to_owned()]);
        for (text, branch) in [
            ("Please fix the login", "fix-login-3"),
            (
                "SHOP-1412: retry a checkout that's failed, twice\nMore.",
                "SHOP-1412-retry-checkout-thats",
            ),
            ("--force ../..; $(x) @{u}.lock", "force-x-u-lock"),
            ("修复登录", "修复登录"),
            (" ?! ", "task"),
        ] {
            let task = Task { text: text.to_owned(), taken: taken.clone(), ..Task::default() };
            assert_eq!(task.branch(), branch);
        }
    }
}
