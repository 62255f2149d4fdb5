//! A branch's standing, its check and its collisions, as the API shows them.

use beacon_core::{
    Check, CheckState, Ci, Collision, PullRequest, PullRequestState, Work, WorkState,
};
use beacon_proto::v1;

pub fn work(work: &Work) -> v1::Work {
    let state = match work.state {
        WorkState::SettingUp => v1::WorkState::SettingUp,
        WorkState::SetupFailed => v1::WorkState::SetupFailed,
        WorkState::Open => v1::WorkState::Open,
        WorkState::Conflicted => v1::WorkState::Conflicted,
        WorkState::Merged => v1::WorkState::Merged,
    };
    v1::Work {
        base: work.base.clone(),
        ahead: work.ahead,
        behind: work.behind,
        uncommitted: work.uncommitted,
        state: state.into(),
        pull_request: work.pull_request.as_ref().map(pull_request),
        group: work.group.clone(),
    }
}

pub fn check(check: &Check) -> v1::Check {
    let state = match check.state {
        CheckState::Running => v1::CheckState::Running,
        _ if check.is_stale => v1::CheckState::Stale,
        CheckState::Passed => v1::CheckState::Passed,
        CheckState::Failed => v1::CheckState::Failed,
    };
    v1::Check { state: state.into(), tries: check.tries, passed: check.state == CheckState::Passed }
}

pub fn collision(collision: &Collision) -> v1::Collision {
    let Collision { session, label, files } = collision.clone();
    v1::Collision { session: session.0, label, files }
}

fn pull_request(request: &PullRequest) -> v1::PullRequest {
    let state = match request.state {
        PullRequestState::Open => v1::PullRequestState::Open,
        PullRequestState::Merged => v1::PullRequestState::Merged,
        PullRequestState::Closed => v1::PullRequestState::Closed,
    };
    let ci = match request.ci {
        None => v1::Ci::Unspecified,
        Some(Ci::Pending) => v1::Ci::Pending,
        Some(Ci::Passed) => v1::Ci::Passed,
        Some(Ci::Failed) => v1::Ci::Failed,
    };
    let url = request.url.clone();
    v1::PullRequest { number: request.number, url, state: state.into(), ci: ci.into() }
}
