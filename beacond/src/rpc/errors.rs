//! Errors as the API gives them: a standard code, a reason for programs and a hint for people.

use beacon_core::NoPane;
use beacon_proto::v1::Session;
use beacon_system::text;
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

use crate::tmux::Refusal;
use crate::{answers, config, engine};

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
    status(Code::FailedPrecondition, "BAD_CONFIG", error, "correct the file, and try again")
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
        let (agent, project) = (text::fit(&session.agent, 20), text::fit(&session.project, 30));
        format!("\n  {}  {agent}  {project}  {}{pane}", session.id, session.state().word())
    };
    let rows: String = matches.iter().take(MAX_MATCHES).map(row).collect();
    status(
        Code::InvalidArgument,
        "TARGET_AMBIGUOUS",
        format!("`{name}` matches {} sessions:{rows}", matches.len()),
        "name one by its id",
    )
}

impl From<engine::Error> for Status {
    fn from(error: engine::Error) -> Status {
        match error {
            engine::Error::Stopping => status(
                Code::Unavailable,
                "STOPPING",
                error,
                "start it again with `beacon daemon start`",
            ),
            engine::Error::Storage(_) => {
                status(Code::Unavailable, "STORAGE", error, "run `beacon doctor`")
            }
            engine::Error::TooManySessions => {
                status(Code::ResourceExhausted, "TOO_MANY_SESSIONS", error, "end some sessions")
            }
        }
    }
}

impl From<Refusal> for Status {
    fn from(refusal: Refusal) -> Status {
        let refused = |reason, hint: &str| status(Code::FailedPrecondition, reason, &refusal, hint);
        match &refusal {
            Refusal::Engine(error) => error.clone().into(),
            Refusal::Unknown => status(
                Code::NotFound,
                "TARGET_NOT_FOUND",
                &refusal,
                "list sessions with `beacon status`",
            ),
            Refusal::NoPane(NoPane::Demo) => {
                refused("DEMO", "remove the samples with `beacon clear-demo`")
            }
            Refusal::NoPane(NoPane::Gone) => refused("PANE_GONE", "mark it read with `beacon ack`"),
            Refusal::NoPane(_) => refused(
                "NO_PANE",
                "`beacon explain` shows what is known; `beacon ack` marks it read",
            ),
            Refusal::NoClient(pane) => {
                let socket = pane.server.socket.to_string_lossy();
                let socket = shlex::try_quote(&socket).unwrap_or_default();
                refused(
                    "NO_CLIENT",
                    &format!("attach with: tmux -S {socket} attach -t {}", pane.id),
                )
            }
            Refusal::NoSuchClient(_) => refused("NO_CLIENT", "`tmux list-clients` names them"),
            Refusal::Unverified(_) => {
                refused("UNVERIFIED", "try again; a tmux hook of yours may be moving the client")
            }
            Refusal::NoServer(_) => refused("NO_SERVER", "run this inside tmux"),
            Refusal::NoTrail => {
                refused("NO_TRAIL", "`beacon next` or `beacon jump` goes somewhere first")
            }
            Refusal::Unsafe(_) => refused("UNSAFE_INPUT", "go to the pane and type there"),
            Refusal::CannotLaunch(_) => {
                refused("CANNOT_LAUNCH", "check the folder, and that the agent is on PATH")
            }
            Refusal::EndedAtOnce(_) => refused("CANNOT_LAUNCH", "run it in a shell to see why"),
            Refusal::Tmux(_) => status(Code::Unavailable, "TMUX", &refusal, "run `beacon doctor`"),
        }
    }
}

impl From<answers::Error> for Status {
    fn from(error: answers::Error) -> Status {
        let refused = |reason, hint| status(Code::FailedPrecondition, reason, &error, hint);
        match error {
            answers::Error::Off => {
                refused("ANSWERING_OFF", "set `answering = true` in config.toml")
            }
            answers::Error::Gone => status(
                Code::NotFound,
                "REQUEST_GONE",
                &error,
                "`beacon status --json` lists those that wait",
            ),
            answers::Error::PaneOnly | answers::Error::Unconfirmed => {
                refused("ANSWER_IN_PANE", "go to the pane with `beacon jump`")
            }
            answers::Error::NoReason(_) => {
                refused("NO_REASON", "deny it with no reason, then tell the agent in its pane")
            }
            answers::Error::Refused(refusal) => refusal.into(),
        }
    }
}
