//! Why something was not done in a pane.

use beacon_agents::seam::Advice;
use beacon_core::{NoPane, Pane, PaneId};
use beacon_proto::Reason;

use crate::base::api_error::ApiError;
use crate::convert::view;

const RESUME: &str = "`beacon resume` reopens its conversation";

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the session is no longer known")]
    Unknown,
    #[error("there is no pane to jump to: {}", view::no_pane(*.0))]
    NoPane(NoPane),
    #[error("there is no pane to jump to: {}", .0.cause)]
    NoTitle(Advice),
    #[error("that needs tmux, and this agent runs in a plain terminal")]
    InPlainTerminal,
    #[error("there is no pane to jump to: the agent has ended")]
    EndedOutsidePanes,
    #[error("nothing was sent: the agent has ended")]
    EndedBeforePrompt,
    #[error("{0}")]
    NotRaised(String),
    /// In the words of the place where it happened.
    #[error("{message}")]
    Blocked { obstacle: Obstacle, message: String, hint: String },
    #[error("this client has no jump to go back from")]
    NoEarlierJump,
    #[error("nothing was sent: {0}")]
    Unsafe(&'static str),
    #[error("nothing was sent: the agent shows a dialog")]
    Dialog,
    #[error("nothing was sent: the agent is at work")]
    AtWork,
    #[error("nothing was sent: the agent's pane shows another conversation now")]
    OtherConversation,
    #[error("nothing was sent: the agent's box holds a draft, or is in its shell mode")]
    Draft,
    /// Some or all of a prompt has been typed.
    #[error("the prompt may not have arrived: {0}")]
    Unconfirmed(&'static str),
    #[error("that cannot be done in {0}")]
    Unsupported(&'static str),
    #[error("{0}")]
    CannotLaunch(String),
    #[error("{program} ended as soon as it started{}{words}", if words.is_empty() { "" } else { ", and said:\n" })]
    EndedAtOnce { program: String, words: String },
    /// The server failed or did not answer, so what was asked of it may or may not have happened.
    #[error("{0}")]
    ServerFailed(String),
    #[error(transparent)]
    Other(#[from] ApiError),
}

#[derive(Debug)]
pub enum Obstacle {
    NoServer(std::path::PathBuf),
    NoClient(Pane),
    NoSuchClient(String),
    /// The server took a switch to this pane, and yet no client shows it.
    Unverified(PaneId),
}

impl Refusal {
    pub fn is_for_lack_of_a_client(&self) -> bool {
        matches!(self, Refusal::Blocked { obstacle: Obstacle::NoClient(_), .. })
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> ApiError {
        let refused = |reason, hint: &str| ApiError::new(reason, &refusal, hint);
        match &refusal {
            Refusal::Other(error) => error.clone(),
            Refusal::Unknown => ApiError::new(
                Reason::TargetNotFound,
                &refusal,
                "list sessions with `beacon status`",
            ),
            Refusal::NoPane(NoPane::Demo) => {
                refused(Reason::Demo, "remove the samples with `beacon clear-demo`")
            }
            Refusal::NoPane(NoPane::Gone) => {
                refused(Reason::PaneGone, "mark it read with `beacon ack`")
            }
            Refusal::NoPane(_) => refused(
                Reason::NoPane,
                "`beacon explain` shows what is known; `beacon ack` marks it read",
            ),
            Refusal::InPlainTerminal => refused(Reason::NoPane, "`beacon jump` takes you to it"),
            Refusal::EndedOutsidePanes => refused(Reason::NoPane, RESUME),
            Refusal::EndedBeforePrompt => refused(Reason::UnsafeInput, RESUME),
            Refusal::NotRaised(_) => {
                refused(Reason::NoPane, "`beacon doctor` says how each terminal can be raised")
            }
            Refusal::NoTitle(advice) => refused(Reason::NoPane, advice.fix),
            Refusal::Blocked { obstacle, hint, .. } => match obstacle {
                Obstacle::NoServer(_) => refused(Reason::NoServer, hint),
                Obstacle::NoClient(_) | Obstacle::NoSuchClient(_) => {
                    refused(Reason::NoClient, hint)
                }
                Obstacle::Unverified(_) => refused(Reason::Unverified, hint),
            },
            Refusal::NoEarlierJump => {
                refused(Reason::NoTrail, "`beacon next` or `beacon jump` goes somewhere first")
            }
            Refusal::Unsafe(_) => refused(Reason::UnsafeInput, "go to the pane and type there"),
            Refusal::Unsupported(_) => {
                refused(Reason::Unsupported, "go to the agent and do it there")
            }
            Refusal::CannotLaunch(_) => {
                refused(Reason::CannotLaunch, "check the folder, and that the agent is on PATH")
            }
            Refusal::EndedAtOnce { .. } => {
                refused(Reason::CannotLaunch, "check its arguments, or run it in a shell")
            }
            Refusal::Dialog => refused(Reason::DialogOpen, "answer or close it first"),
            Refusal::AtWork => refused(Reason::UnsafeInput, "send it again"),
            Refusal::OtherConversation => refused(
                Reason::OtherConversation,
                "go to the pane, and open that conversation there",
            ),
            Refusal::Draft => refused(Reason::Draft, "send or clear it in the pane first"),
            Refusal::Unconfirmed(_) => {
                refused(Reason::PromptUnconfirmed, "look at the pane before you send it again")
            }
            Refusal::ServerFailed(_) => {
                ApiError::new(Reason::ServerFailed, &refusal, "run `beacon doctor`")
            }
        }
    }
}
