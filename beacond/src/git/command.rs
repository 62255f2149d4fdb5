//! Runs git, either on Beacon's own account or as the person would.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tokio::process::Command;

use super::error::{Error, Result};
use crate::base::child;
use crate::base::shell::{GIT_PLACE_VARIABLES, Shell};

const DEADLINE: Duration = Duration::from_secs(60);
/// A checkout, a hook or a push can take a while.
const PERSONS_DEADLINE: Duration = Duration::from_mins(30);
const NO_HOOKS: (&str, &str) = ("core.hooksPath", "/dev/null");
/// No lock is taken, and nothing is fetched.
const QUIET_VARIABLES: [(&str, &str); 3] =
    [("GIT_OPTIONAL_LOCKS", "0"), ("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "none")];

/// The id of a commit, a tree or a blob.
pub type Oid = String;

#[derive(Clone)]
pub struct Git {
    folder: PathBuf,
    variables: Vec<(&'static str, OsString)>,
    settings: Vec<(String, &'static str)>,
    person: Option<Person>,
}

#[derive(Clone)]
struct Person {
    shell: Shell,
    input: Arc<File>,
}

impl Git {
    /// It runs no hook. A command that reads the files needs [`Git::without_filters`] too.
    pub fn quiet(folder: &Path) -> Git {
        let variables = QUIET_VARIABLES.map(|(name, value)| (name, value.into())).into();
        let git = Git { folder: folder.to_owned(), variables, settings: Vec::new(), person: None };
        git.without_hooks().setting("core.fsmonitor", "false")
    }

    /// Each command holds `lock` for as long as it runs, even if the daemon dies.
    pub fn as_person(folder: &Path, shell: &Shell, lock: Arc<File>) -> Git {
        let person = Some(Person { shell: shell.clone(), input: lock });
        Git { folder: folder.to_owned(), variables: Vec::new(), settings: Vec::new(), person }
    }

    pub fn without_hooks(self) -> Git {
        self.setting(NO_HOOKS.0, NO_HOOKS.1)
    }

    /// The person's variables may have turned off the patterns in pathspecs.
    pub fn with_patterns(&self) -> Git {
        self.clone().variable("GIT_LITERAL_PATHSPECS", "0")
    }

    /// Also gives whether there were any.
    pub async fn without_filters(mut self) -> Result<(Git, bool)> {
        let names =
            self.answer(&["config", "--name-only", "-z", "--get-regexp", r"^filter\."], &[]);
        let names = String::from_utf8_lossy(&names.await?).into_owned();
        for name in names.split_terminator('\0') {
            self = self.setting(name, if name.ends_with(".required") { "false" } else { "" });
        }
        Ok((self, !names.is_empty()))
    }

    pub fn at(&self, folder: &Path) -> Git {
        Git { folder: folder.to_owned(), ..self.clone() }
    }

    pub fn setting(mut self, name: &str, value: &'static str) -> Git {
        self.settings.push((name.to_owned(), value));
        self
    }

    pub fn variable(mut self, name: &'static str, value: impl AsRef<OsStr>) -> Git {
        self.variables.push((name, value.as_ref().to_owned()));
        self
    }

    /// For the person's git, which reads this file in place of the lock.
    pub fn reading(mut self, file: File) -> Git {
        if let Some(person) = &mut self.person {
            person.input = Arc::new(file);
        }
        self
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Its output, less the last line end.
    pub async fn run(&self, arguments: &[&str]) -> Result<String> {
        self.feed(arguments, &[]).await
    }

    /// As [`Git::run`]. Only a quiet git takes input.
    pub async fn feed(&self, arguments: &[&str], input: &[u8]) -> Result<String> {
        let output = self.bytes(arguments, input).await?;
        Ok(String::from_utf8_lossy(&output).trim_end_matches('\n').to_owned())
    }

    /// For a command that exits with 1 when it has found nothing.
    pub async fn answer(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        self.bytes(arguments, input).await.or_else(Error::into_answer)
    }

    /// For a command that says no by exiting with 1.
    pub async fn holds(&self, arguments: &[&str]) -> Result<bool> {
        self.run(arguments).await.map(|_| true).or_else(|error| error.into_answer().map(|_| false))
    }

    pub async fn is_ancestor(&self, earlier: &str, later: &str) -> Result<bool> {
        self.holds(&["merge-base", "--is-ancestor", earlier, later]).await
    }

    pub async fn tree_of(&self, commit: &str) -> Result<Oid> {
        self.run(&["rev-parse", "--verify", &format!("{commit}^{{tree}}")]).await
    }

    pub async fn bytes(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = match &self.person {
            Some(person) => {
                let mut git = person.shell.command("git", &self.folder);
                git.stdin(person.input.try_clone()?);
                for (name, value) in &self.settings {
                    git.arg("-c").arg(format!("{name}={value}"));
                }
                child::run_through(self.complete(&mut git, arguments), PERSONS_DEADLINE).await
            }
            None => {
                child::exchange(self.complete(&mut self.own(), arguments), input, DEADLINE).await
            }
        };
        let failed = |error| Error::Failed(format!("git {}", arguments[0]), error);
        Ok(output.map_err(failed)?.stdout)
    }

    /// Its settings go by variables, because a filter's name may hold `=`.
    fn own(&self) -> Command {
        let mut git = Command::new("git");
        git.arg("-C").arg(&self.folder);
        for name in GIT_PLACE_VARIABLES {
            git.env_remove(name);
        }
        git.env("GIT_CONFIG_COUNT", self.settings.len().to_string());
        for (index, (name, value)) in self.settings.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), name);
            git.env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        git
    }

    /// Nobody is there to answer a question, or to close an editor.
    fn complete<'a>(&self, git: &'a mut Command, arguments: &[&str]) -> &'a mut Command {
        git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_EDITOR", "true");
        git.envs(self.variables.iter().cloned()).args(arguments)
    }
}

/// The names in what git prints with `-z`.
pub fn split_names(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|name| !name.is_empty())
}

/// The same names as git reads them with `-z`.
pub fn join_names(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Vec<u8> {
    names.into_iter().flat_map(|name| [name.as_ref(), &[0]].concat()).collect()
}

pub fn name_as_text(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}
