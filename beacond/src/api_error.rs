//! Errors as the API gives them: a standard code, a reason for programs and a hint for people.

use beacon_proto::v1::Session;
use beacon_system::text;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::config;

const MAX_MATCHES: usize = 12;

pub fn status(code: Code, reason: &str, message: impl ToString, hint: &str) -> Status {
    let details =
        ErrorDetails::with_error_info(reason, "beacon", [("hint".to_owned(), hint.to_owned())]);
    Status::with_error_details(code, message.to_string(), details)
}

pub fn invalid(message: impl ToString) -> Status {
    status(
        Code::InvalidArgument,
        "INVALID_REQUEST",
        message,
        "the comments in beacon.proto say what each field takes",
    )
}

pub fn bad_config(error: config::Error) -> Status {
    let hint = match error {
        config::Error::File { .. } => "correct the file, and try again",
        config::Error::Request(_) => "nothing was changed; `beacon config get` lists the settings",
    };
    status(Code::FailedPrecondition, "BAD_CONFIG", error, hint)
}

/// For a name that matches no session, or several.
pub fn target(name: &str, matches: &[Session]) -> Status {
    let name = text::fit(name, 80);
    if matches.is_empty() {
        return status(
            Code::NotFound,
            "TARGET_NOT_FOUND",
            format!("no session matches `{name}`"),
            "list sessions with `beacon status`",
        );
    }
    let row = |session: &Session| {
        let pane = session.pane.as_ref().map(|pane| format!("  {}", pane.id)).unwrap_or_default();
        let agent = text::fit(&session.agent, 20);
        let label = text::fit(session.shown_label(), 40);
        let title = session.title.iter().map(|title| format!("  {}", text::fit(title, 40)));
        format!("\n  {}  {agent}  {label}  {}{pane}", session.id, session.state().word())
            + &String::from_iter(title)
    };
    let rows: String = matches.iter().take(MAX_MATCHES).map(row).collect();
    status(
        Code::InvalidArgument,
        "TARGET_AMBIGUOUS",
        format!("`{name}` matches {} sessions:{rows}", matches.len()),
        "name one by its id",
    )
}
