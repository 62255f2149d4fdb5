//! How every frontend puts a branch's standing into words.

use beacon_proto::v1::{Ci, PullRequest, PullRequestState, Work, WorkState};
use easy_ext::ext;

#[ext(WorkWords)]
pub impl Work {
    fn state_word(&self) -> String {
        self.state().word().replace('_', " ")
    }

    /// Such as `↑2 ↓1`, or nothing.
    fn distance(&self) -> Option<String> {
        let arrows = [("↑", self.ahead), ("↓", self.behind)].into_iter();
        let shown = arrows
            .filter(|(_, commits)| *commits > 0)
            .map(|(arrow, commits)| format!("{arrow}{commits}"));
        shown.reduce(|both, second| format!("{both} {second}"))
    }

    /// What the person should know first: a conflict, that it has landed, or its pull request.
    fn mark(&self) -> Option<String> {
        match self.state() {
            WorkState::Conflicted => Some(format!("conflicts with {}", self.base)),
            WorkState::Merged => Some("merged".to_owned()),
            _ => self.pull_request.as_ref().map(PullRequest::brief),
        }
    }

    /// Such as `↑2 ↓1 · 3 uncommitted`, or nothing.
    fn counts(&self) -> Option<String> {
        let uncommitted =
            (self.uncommitted > 0).then(|| format!("{} uncommitted", self.uncommitted));
        let distance = self.distance().filter(|_| self.state() != WorkState::Merged);
        distance.into_iter().chain(uncommitted).reduce(|line, part| format!("{line} · {part}"))
    }
}

#[ext(PullRequestWords)]
pub impl PullRequest {
    /// Such as `#12 CI passed`.
    fn brief(&self) -> String {
        match (self.state(), self.ci()) {
            (PullRequestState::Open, Ci::Unspecified) => format!("#{}", self.number),
            (PullRequestState::Open, ci) => format!("#{} CI {}", self.number, ci.word()),
            (state, _) => format!("#{} {}", self.number, state.word()),
        }
    }
}
