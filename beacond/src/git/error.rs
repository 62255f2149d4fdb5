//! Why git did not do something.

use std::io;

use beacon_proto::Reason;
use beacon_system::text;

use crate::base::api_error::ApiError;
use crate::base::child;

const MAX_LINES: usize = 30;
/// What macOS says to a program that lacks the consent for a folder such as Documents.
const NOT_PERMITTED: &str = "Operation not permitted";
const GRANT_FOLDER: &str =
    "in System Settings › Privacy & Security › Files and Folders, let beacond use that folder";

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program with its subcommand, and what came of it.
    #[error("`{}` {}", .0, words_of(.1))]
    Failed(String, child::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Beacon's own words, and what to do.
    #[error("{0}")]
    Refused(String, &'static str),
}

impl Error {
    /// What it wrote, if it only exited with 1, as git does to say no.
    pub fn into_answer(self) -> Result<Vec<u8>> {
        match self {
            Error::Failed(_, child::Error::Failed(output)) if output.status.code() == Some(1) => {
                Ok(output.stdout)
            }
            other => Err(other),
        }
    }
}

fn words_of(error: &child::Error) -> String {
    let child::Error::Failed(output) = error else { return format!("failed: {error}") };
    let both = String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned();
    let both = anstream::adapter::strip_str(&both).to_string();
    match text::last_lines(both.trim(), MAX_LINES) {
        words if words.is_empty() => format!("failed with {}", output.status),
        words => format!("failed, and said:\n{words}"),
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> ApiError {
        let (reason, hint) = match &error {
            Error::Refused(_, hint) => (Reason::GitFailed, *hint),
            Error::Io(cause) if cause.kind() == io::ErrorKind::TimedOut => {
                (Reason::FolderSilent, "run `beacon doctor`")
            }
            _ if cfg!(target_os = "macos") && error.to_string().contains(NOT_PERMITTED) => {
                (Reason::GitFailed, GRANT_FOLDER)
            }
            _ => (Reason::GitFailed, "deal with that, and run the same command again"),
        };
        ApiError::new(reason, error, hint)
    }
}
