//! The one word for each value in `--json`, and what the daemon and its clients both ask of a message.

use beacon_privacy::Previews;

use crate::v1::mute::Scope;
use crate::v1::{
    AlertKind, CheckState, Ci, Finding, FinishResult, Format, Group, Mute, Outcome,
    PullRequestState, Question, Request, RequestKind, Session, Severity, State, WorkState,
    Worktree,
};

macro_rules! words {
    ($($name:ident => $prefix:literal),+) => {$(
        impl $name {
            pub fn word(self) -> String {
                self.as_str_name().trim_start_matches($prefix).to_lowercase()
            }
        }
    )+};
}

words!(
    Format => "FORMAT_", State => "STATE_", Group => "GROUP_", Outcome => "OUTCOME_", RequestKind => "REQUEST_KIND_",
    AlertKind => "ALERT_KIND_", Severity => "SEVERITY_", WorkState => "WORK_STATE_", Ci => "CI_", CheckState => "CHECK_STATE_",
    PullRequestState => "PULL_REQUEST_STATE_", FinishResult => "FINISH_RESULT_"
);

impl Finding {
    pub fn ok(part: &str, message: impl Into<String>) -> Finding {
        Finding {
            part: part.to_owned(),
            severity: Severity::Ok.into(),
            message: message.into(),
            fix: None,
        }
    }

    pub fn notice(part: &str, message: impl Into<String>) -> Finding {
        Finding { severity: Severity::Notice.into(), ..Finding::ok(part, message) }
    }

    pub fn fault(part: &str, message: impl Into<String>, fix: impl Into<String>) -> Finding {
        Finding { severity: Severity::Fault.into(), ..Finding::ok(part, message).with_fix(fix) }
    }

    pub fn with_fix(self, fix: impl Into<String>) -> Finding {
        Finding { fix: Some(fix.into()), ..self }
    }
}

impl Mute {
    pub fn covers(&self, session: &Session) -> bool {
        match &self.scope {
            Some(Scope::Everything(all)) => *all,
            Some(Scope::Project(project)) => {
                project.to_lowercase() == session.project.to_lowercase()
            }
            Some(Scope::Session(id)) => *id == session.id || Some(id) == session.first_id.as_ref(),
            None => false,
        }
    }
}

impl Request {
    pub fn questions(&self) -> &[Question] {
        self.ask.as_ref().map_or(&[], |ask| &ask.questions)
    }

    pub fn kind(&self) -> RequestKind {
        self.ask.as_ref().map(|ask| ask.kind()).unwrap_or_default()
    }
}

impl Session {
    pub fn is_worker_of(&self, other: &Session) -> bool {
        self.parent.as_ref() == Some(other.first_id.as_ref().unwrap_or(&other.id))
    }

    /// Its answer waits for that.
    pub fn is_check_running(&self) -> bool {
        self.checking && self.check.is_some_and(|check| check.state() == CheckState::Running)
    }

    /// Its last check failed, even if the files have changed since.
    pub fn has_failed_check(&self) -> bool {
        self.check.is_some_and(|check| !check.passed && check.state() != CheckState::Running)
    }

    pub fn limited_until(&self) -> Option<prost_types::Timestamp> {
        self.limit.filter(|limit| !limit.over)?.end_time
    }

    /// Takes out prompts, commands, answers and the titles made from them.
    pub fn without_private_text(self) -> Session {
        Previews::Off.screen(self).into_inner()
    }
}

impl Worktree {
    /// Its branch, else its folder's name.
    pub fn name(&self) -> &str {
        self.branch.as_deref().unwrap_or(self.folder.rsplit('/').next().unwrap_or_default())
    }

    /// Such as `shop/fix-login`, or `shop/fix-login@devbox`.
    pub fn label(&self) -> String {
        self.on_host(&format!("{}/{}", self.project, self.name()))
    }

    /// What names it and no other.
    pub fn target(&self) -> String {
        self.on_host(&self.folder)
    }

    fn on_host(&self, name: &str) -> String {
        self.host.as_ref().map_or(name.to_owned(), |host| format!("{name}@{host}"))
    }
}
