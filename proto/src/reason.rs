//! Every reason that an error can have. The manual's table is made from this one.

use tonic::Code;

macro_rules! reasons {
    ($($name:ident $word:literal $code:ident $meaning:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Reason {
            $(#[doc = $meaning] $name,)+
        }

        impl Reason {
            pub const ALL: &[Reason] = &[$(Reason::$name),+];

            /// What programs match.
            pub fn word(self) -> &'static str {
                match self { $(Reason::$name => $word),+ }
            }

            pub fn code(self) -> Code {
                match self { $(Reason::$name => Code::$code),+ }
            }

            pub fn meaning(self) -> &'static str {
                match self { $(Reason::$name => $meaning),+ }
            }
        }
    };
}

reasons! {
    InvalidRequest "INVALID_REQUEST" InvalidArgument "A field is missing, or has what it does not take";
    TargetAmbiguous "TARGET_AMBIGUOUS" InvalidArgument "The word could mean several sessions or conversations";
    FilterAmbiguous "FILTER_AMBIGUOUS" InvalidArgument "The name could mean several projects";
    IsCommand "IS_COMMAND" InvalidArgument "The agent would run the prompt as a command";
    ControlCharacter "CONTROL_CHARACTER" InvalidArgument "The prompt has a character that a terminal would not pass on";
    BadAnswer "BAD_ANSWER" InvalidArgument "The answer does not fit the request";
    TargetNotFound "TARGET_NOT_FOUND" NotFound "No session, conversation or worktree has that name";
    FilterUnknown "FILTER_UNKNOWN" NotFound "No project, branch or agent has that name";
    NothingUnread "NOTHING_UNREAD" NotFound "Nothing waits to be jumped to";
    RequestGone "REQUEST_GONE" NotFound "The request no longer waits";
    TurnNotFound "TURN_NOT_FOUND" NotFound "No finished turn has that id";
    HostNotFound "HOST_NOT_FOUND" NotFound "No host has that name";
    NotPermitted "NOT_PERMITTED" PermissionDenied "A restricted caller may not do that";
    NoPane "NO_PANE" FailedPrecondition "The session has no pane that Beacon can prove";
    PaneGone "PANE_GONE" FailedPrecondition "Its pane has closed";
    NoClient "NO_CLIENT" FailedPrecondition "No terminal is attached to show it";
    NoServer "NO_SERVER" FailedPrecondition "No tmux server answers";
    NoTrail "NO_TRAIL" FailedPrecondition "There is no jump to go back from";
    Unverified "UNVERIFIED" FailedPrecondition "The switch was made, and no client shows the pane";
    Demo "DEMO" FailedPrecondition "The session is a sample";
    Unsupported "UNSUPPORTED" FailedPrecondition "That cannot be done where the agent runs";
    CannotLaunch "CANNOT_LAUNCH" FailedPrecondition "The agent could not be started, or ended at once";
    NoResume "NO_RESUME" FailedPrecondition "The declared agent has no command that resumes it";
    NotStarted "NOT_STARTED" FailedPrecondition "The agent could not come back as it was, so its command is only typed";
    DialogOpen "DIALOG_OPEN" FailedPrecondition "The agent shows a dialog";
    Draft "DRAFT" FailedPrecondition "The agent's box holds a draft";
    OtherConversation "OTHER_CONVERSATION" FailedPrecondition "The pane has gone on to another conversation";
    UnsafeInput "UNSAFE_INPUT" FailedPrecondition "What is typed might not reach that agent alone";
    Blind "BLIND" FailedPrecondition "It needs a source of the agent's that has failed";
    Cancelled "CANCELLED" Aborted "The prompt was dropped before it was sent";
    NotStopped "NOT_STOPPED" FailedPrecondition "The agent did not come to rest, or did not end";
    PromptUnconfirmed "PROMPT_UNCONFIRMED" FailedPrecondition "Some of the prompt was typed, and it was not seen to arrive";
    PageOff "PAGE_OFF" FailedPrecondition "The page for a phone is off, or cannot listen";
    AnsweringOff "ANSWERING_OFF" FailedPrecondition "The setting `answering` is off";
    AnswerInPane "ANSWER_IN_PANE" FailedPrecondition "The request can be answered only in its pane";
    NoReason "NO_REASON" FailedPrecondition "The dialog takes no reason";
    NothingToRead "NOTHING_TO_READ" FailedPrecondition "The session has nothing that could be unread";
    NoRepository "NO_REPOSITORY" FailedPrecondition "The session's folder is in no repository";
    Untrusted "UNTRUSTED" FailedPrecondition "The repository's commands have not been approved";
    BadRepositoryFile "BAD_REPOSITORY_FILE" FailedPrecondition "The repository's `.beacon.toml` has a mistake";
    NoCheck "NO_CHECK" FailedPrecondition "The repository has no `check`, or it has not run there";
    NoSnapshot "NO_SNAPSHOT" FailedPrecondition "No snapshot of that time is kept";
    SetupFailed "SETUP_FAILED" FailedPrecondition "The repository's `setup` failed, so the agent was not started";
    AtWork "AT_WORK" FailedPrecondition "An agent or a set-up is at work in the worktree";
    CannotFinish "CANNOT_FINISH" FailedPrecondition "The worktree cannot be landed, removed or brought back as it stands";
    GitFailed "GIT" FailedPrecondition "git or `gh` refused, or failed";
    BadConfig "BAD_CONFIG" FailedPrecondition "The settings file, or the change to it, has a mistake";
    SshKey "SSH_KEY" FailedPrecondition "The host takes no key without a prompt";
    HostKey "HOST_KEY" FailedPrecondition "The host's key is unknown, or has changed";
    NoBeacon "NO_BEACON" FailedPrecondition "Beacon was not found on the host";
    SameHost "SAME_HOST" FailedPrecondition "That daemon is this one, or is followed under another name";
    VersionGap "VERSION_GAP" FailedPrecondition "The host runs a release that cannot do that";
    NotSentInTime "NOT_SENT_IN_TIME" DeadlineExceeded "The agent was still at work, so nothing was sent";
    TooManySessions "TOO_MANY_SESSIONS" ResourceExhausted "The limit of live sessions is reached";
    TooManyWatchers "TOO_MANY_WATCHERS" ResourceExhausted "The limit of watchers is reached";
    TooManyHosts "TOO_MANY_HOSTS" ResourceExhausted "The limit of hosts is reached";
    TooManyPrompts "TOO_MANY_PROMPTS" ResourceExhausted "The limit of prompts that wait for one agent is reached";
    WatcherBehind "WATCHER_BEHIND" ResourceExhausted "The watcher stopped reading, and was cut off";
    NoDaemon "NO_DAEMON" Unavailable "The command could not reach the daemon";
    Stopping "STOPPING" Unavailable "The daemon is stopping";
    Storage "STORAGE" Unavailable "The database cannot be read or written";
    ServerFailed "TMUX" Unavailable "tmux failed or did not answer";
    FolderSilent "FOLDER_SILENT" Unavailable "A folder does not answer";
    HostUnreachable "HOST_UNREACHABLE" Unavailable "The link to the host is lost";
    Internal "INTERNAL" Internal "Beacon has met a bug of its own";
}

impl Reason {
    pub fn from_word(word: &str) -> Option<Reason> {
        Reason::ALL.iter().copied().find(|reason| reason.word() == word)
    }
}
