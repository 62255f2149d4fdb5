//! Runs git so that it takes no lock, fetches nothing, and runs none of a repository's programs.

use std::path::Path;
use std::time::Duration;

use tokio::process::Command;

use super::locate::locate;
use crate::base::{blocking, child};

const DEADLINE: Duration = Duration::from_secs(20);
/// A large repository takes a while to check out.
const CHECKOUT_DEADLINE: Duration = Duration::from_secs(600);
const NO_PROGRAMS: [(&str, &str); 2] =
    [("core.fsmonitor", "false"), ("core.hooksPath", "/dev/null")];

pub struct Git {
    folder: String,
    settings: Vec<(String, &'static str)>,
    deadline: Duration,
}

impl Git {
    /// For a checkout that the person asked for, whose files need the repository's filters.
    pub fn with_filters(folder: &str) -> Git {
        let settings = NO_PROGRAMS.map(|(name, value)| (name.to_owned(), value)).into();
        Git { folder: folder.to_owned(), settings, deadline: CHECKOUT_DEADLINE }
    }

    /// At the top of the worktree around `folder`. `None` outside a repository.
    pub async fn at_top(folder: &str) -> Option<Git> {
        // On a Mac with no developer tools, running git at all opens a dialog.
        blocking::look(Path::new(folder), locate).await.ok()??;
        let mut git = Git { deadline: DEADLINE, ..Git::with_filters(folder) };
        git.folder = git.line(&["rev-parse", "--show-toplevel"]).await?;
        let filters = git.run(&["config", "--name-only", "-z", "--get-regexp", r"^filter\."]).await;
        for name in filters.unwrap_or_default().split_terminator('\0') {
            git.settings
                .push((name.to_owned(), if name.ends_with(".required") { "false" } else { "" }));
        }
        Some(git)
    }

    pub fn folder(&self) -> &Path {
        Path::new(&self.folder)
    }

    pub async fn line(&self, arguments: &[&str]) -> Option<String> {
        Some(self.run(arguments).await.ok()?.trim_end_matches('\n').to_owned())
    }

    pub async fn run(&self, arguments: &[&str]) -> Result<String, child::Error> {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.folder).args(arguments);
        git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        git.env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_TERMINAL_PROMPT", "0");
        git.env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        for (index, (name, value)) in self.settings.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), name);
            git.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        child::output(&mut git, self.deadline).await
    }
}
