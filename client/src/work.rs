//! How every frontend puts a branch's standing, its check and its collisions into words.

use beacon_proto::v1::{
    Check, CheckState, Ci, Collision, Comment, PullRequest, PullRequestState, Session, State, Work,
    WorkState,
};
use beacon_system::text;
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

#[ext(CheckWords)]
pub impl Check {
    /// Such as `check failed`, or `check running, try 2`.
    fn brief(&self) -> String {
        let again = self.tries > 1 && self.state() != CheckState::Stale;
        let tries = again.then(|| format!(", try {}", self.tries));
        format!("check {}{}", self.state().word(), tries.unwrap_or_default())
    }

    /// A sentence that also gives the result of one that is stale.
    fn in_full(&self) -> String {
        match self.state() {
            CheckState::Stale if self.passed => {
                "The check passed, and files have changed since".to_owned()
            }
            CheckState::Stale => "The check failed, and files have changed since".to_owned(),
            _ if self.tries > 1 => {
                format!("The check {} at try {}", self.state().word(), self.tries)
            }
            CheckState::Running => "The check is running".to_owned(),
            state => format!("The check {}", state.word()),
        }
    }
}

#[ext(SessionWork)]
pub impl Session {
    /// An earlier turn's result says nothing of an agent that the person has set to work again.
    fn check_mark(&self) -> Option<String> {
        let is_past = matches!(self.state(), State::Working | State::Attention) && !self.checking;
        self.check.filter(|_| !is_past).map(|check| check.brief())
    }

    /// Such as `collides with shop/search in a.rs, b.rs`.
    fn collision_mark(&self) -> Option<String> {
        let [first, others @ ..] = &self.collisions[..] else { return None };
        let mark = match &first.files[..] {
            [] => format!("shares its checkout with {}", first.label),
            files => format!("collides with {} in {}", first.label, text::some_of(files, 3)),
        };
        let more = (!others.is_empty()).then(|| format!(", and with {} more", others.len()));
        Some(text::line(&(mark + &more.unwrap_or_default())))
    }

    /// What its row says of its check, its collisions and its branch, the weightiest first.
    fn work_marks(&self) -> Vec<String> {
        let marks =
            [self.check_mark(), self.collision_mark(), self.work.as_ref().and_then(Work::mark)];
        marks.into_iter().flatten().collect()
    }

    /// The prompt that tells it of its collisions.
    fn collision_prompt(&self) -> Option<String> {
        let line = |it: &Collision| match &it.files[..] {
            [] => format!("- Another agent, {}, is at work in this same checkout.\n", it.label),
            files => format!(
                "- Your changes would conflict with those of {} in {}.\n",
                it.label,
                text::some_of(files, 30)
            ),
        };
        self.collisions.first()?;
        Some(text::printable(&format!(
            "This is from Beacon: your work collides with another agent's.\n{}Keep your changes there small, leave the other's work alone, and say what has to be reconciled.",
            String::from_iter(self.collisions.iter().map(line))
        )))
    }
}

/// The one prompt that holds a review's comments.
pub fn review_prompt(comments: &[Comment]) -> String {
    let part = |comment: &Comment| {
        let Comment { path, line, removed, code, text } = comment;
        let place = match (line, removed) {
            (0, _) => path.clone(),
            (_, true) => format!("{path}:{line} (a line that you removed)"),
            (_, false) => format!("{path}:{line}"),
        };
        let code = Some(text::for_prompt(&text::fit(code, 200))).filter(|code| !code.is_empty());
        format!(
            "\n\n{place}\n{}{text}",
            code.map(|code| format!("> {code}\n\n")).unwrap_or_default()
        )
    };
    let parts = String::from_iter(comments.iter().map(part));
    text::printable(&format!("Please deal with these comments on your changes.{parts}"))
}
