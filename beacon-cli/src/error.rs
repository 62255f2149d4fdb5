//! Errors: what happened and what to do next, printed in one place.

use std::io;
use std::path::Path;
use std::process::ExitCode;

use beacon_client::follow::Loss;
use beacon_proto::Reason;
use beacon_proto::client::{self, ConnectError};
use beacon_proto::v1::Finding;
use beacon_system::{PathsError, text};

use crate::output::{self, paint, styles};

pub type Result<T = ()> = std::result::Result<T, Error>;

#[derive(Debug)]
pub struct Error {
    /// Empty if the output has said it all.
    pub message: String,
    pub hint: Option<String>,
    reason: Option<Reason>,
    pub status: u8,
}

impl Error {
    pub fn new(message: impl ToString, hint: impl ToString) -> Error {
        Error {
            message: message.to_string(),
            hint: Some(hint.to_string()),
            reason: None,
            status: 1,
        }
    }

    pub fn usage(message: impl ToString, hint: impl ToString) -> Error {
        Error { status: 2, ..Error::new(message, hint) }
    }

    pub fn file(path: &Path, error: impl std::fmt::Display) -> Error {
        Error::new(
            format!("{}: {error}", path.display()),
            "check the file and its permissions, and try again",
        )
    }

    /// Fails with every one of these, if there are any.
    pub fn all(errors: Vec<Error>) -> Result {
        let mut errors = errors.into_iter();
        let Some(mut all) = errors.next() else { return Ok(()) };
        for Error { message, hint, .. } in errors {
            if !all.message.contains(&message) {
                all.message += &format!("\n{message}");
            }
            let hints = all.hint.get_or_insert_default();
            if let Some(hint) = hint.filter(|hint| !hints.contains(hint)) {
                *hints += &format!("\n{hint}");
            }
        }
        Err(all)
    }

    /// Only an exit status.
    pub fn silent(status: u8) -> Error {
        Error { message: String::new(), hint: None, reason: None, status }
    }

    pub fn with_status(self, status: u8) -> Error {
        Error { status, ..self }
    }

    pub fn with_reason(self, reason: Reason) -> Error {
        Error { reason: Some(reason), ..self }
    }

    pub fn into_fault(self, part: &str) -> Finding {
        Finding::fault(part, self.message, self.hint.unwrap_or_default())
    }

    pub fn reason(&self) -> Option<Reason> {
        self.reason
    }

    pub fn report(self, json: bool) -> ExitCode {
        if self.message.is_empty() {
            return ExitCode::from(self.status);
        }
        if json {
            let error = serde_json::json!({
                "message": self.message,
                "hint": self.hint,
                "reason": self.reason.map(Reason::word),
            });
            output::complain(&serde_json::json!({ "error": error }).to_string());
        } else {
            output::complain(&format!(
                "{} {}",
                paint(styles::FAULT, "error:"),
                text::printable(&self.message)
            ));
            if let Some(hint) = self.hint {
                output::complain(&format!(
                    "{} {}",
                    paint(styles::STRONG, "hint:"),
                    text::printable(&hint)
                ));
            }
        }
        ExitCode::from(self.status)
    }
}

impl From<tonic::Status> for Error {
    fn from(status: tonic::Status) -> Error {
        let error = match client::hint(&status) {
            // The daemon's hint is for those who call the API.
            _ if client::reason(&status) == Some(Reason::InvalidRequest) => {
                Error::new(status.message(), "add --help to the command to see what it takes")
            }
            Some(hint) => Error::new(status.message(), hint),
            None if status.code() == tonic::Code::Unimplemented => Error::new(
                "the running daemon is older than this command",
                "run `beacon daemon restart`",
            ),
            None => {
                Error::new(format!("lost the daemon: {}", status.message()), "run `beacon doctor`")
            }
        };
        Error { reason: client::reason(&status), ..error }
    }
}

impl From<ConnectError> for Error {
    fn from(error: ConnectError) -> Error {
        let hint = match error {
            ConnectError::NotRunning => "start it with `beacon daemon start`",
            ConnectError::Silent => "run `beacon daemon restart`",
            ConnectError::StartFailed(_) => "deal with that, then run `beacon daemon start`",
            ConnectError::Paths(_) => "check HOME, BEACON_HOME and BEACON_SOCKET",
            ConnectError::Foreign(_) => {
                "run this outside any sandbox, and check HOME, BEACON_HOME and BEACON_SOCKET"
            }
        };
        Error { reason: Some(Reason::NoDaemon), ..Error::new(error, hint) }
    }
}

impl From<Loss> for Error {
    fn from(loss: Loss) -> Error {
        match loss {
            Loss::NotConnected(error) => error.into(),
            Loss::WatchFailed(status) => status.into(),
            Loss::StreamEnded => ConnectError::NotRunning.into(),
        }
    }
}

impl From<PathsError> for Error {
    fn from(error: PathsError) -> Error {
        ConnectError::from(error).into()
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Error {
        Error::new(error, "run `beacon doctor`")
    }
}
