//! How a branch and its worktree stand against the branch that they are to land on.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub base: String,
    pub ahead: u32,
    pub behind: u32,
    pub uncommitted: u32,
    pub state: WorkState,
    pub pull_request: Option<PullRequest>,
    /// The name that it shares with its siblings.
    pub group: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WorkState {
    SettingUp,
    SetupFailed,
    #[default]
    Open,
    Conflicted,
    Merged,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PullRequest {
    pub number: u32,
    pub url: String,
    pub state: PullRequestState,
    /// `None` if there is none for the local tip, or its state is not known.
    pub ci: Option<Ci>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PullRequestState {
    Open,
    Merged,
    Closed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ci {
    Pending,
    Passed,
    Failed,
}
