//! Reaches the daemon.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use tonic::transport::{Channel, Endpoint};
use tonic_types::StatusExt;

use crate::v1::beacon_service_client::BeaconServiceClient;
use crate::v1::{Caller, PingRequest, PingResponse};
use crate::{Paths, PathsError, origin, start};

pub type Client = BeaconServiceClient<Channel>;

/// Enough for the longest inbox that the limits allow.
const MAX_RESPONSE_BYTES: usize = 256 << 20;
const ANSWER: Duration = Duration::from_secs(3);
const START: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error(transparent)]
    Paths(#[from] PathsError),
    #[error("the daemon is not running")]
    NotRunning,
    #[error("the daemon does not answer")]
    Silent,
    #[error("the socket {} belongs to another user", .0.display())]
    Foreign(PathBuf),
    #[error("the daemon did not start: {0}")]
    StartFailed(String),
}

/// Connects, with no proof yet that the daemon answers.
pub async fn connect(paths: &Paths) -> Result<Client, ConnectError> {
    paths.check_socket_length()?;
    let socket = std::fs::metadata(&paths.socket).map_err(|_| ConnectError::NotRunning)?;
    if socket.uid() != rustix::process::geteuid().as_raw() {
        return Err(ConnectError::Foreign(paths.socket.clone()));
    }
    let endpoint = Endpoint::from_shared(format!("unix://{}", paths.socket.display()));
    let endpoint = endpoint.map_err(|_| ConnectError::NotRunning)?;
    let channel = endpoint.connect().await.map_err(|_| ConnectError::NotRunning)?;
    Ok(Client::new(channel).max_decoding_message_size(MAX_RESPONSE_BYTES))
}

pub async fn ping(paths: &Paths) -> Result<PingResponse, ConnectError> {
    let ping = async {
        let response = connect(paths).await?.ping(PingRequest {}).await;
        response.map(tonic::Response::into_inner).map_err(|_| ConnectError::NotRunning)
    };
    tokio::time::timeout(ANSWER, ping).await.map_err(|_| ConnectError::Silent)?
}

/// Connects, and starts the daemon first if it is missing and may be started.
pub async fn connect_or_start(paths: &Paths) -> Result<Client, ConnectError> {
    match connect(paths).await {
        Err(ConnectError::NotRunning) if start::is_allowed(paths) => {
            start_and_wait(paths).await?;
            connect(paths).await
        }
        other => other,
    }
}

/// Starts the daemon, and returns once it answers.
pub async fn start_and_wait(paths: &Paths) -> Result<PingResponse, ConnectError> {
    let failed = |error: std::io::Error| ConnectError::StartFailed(error.to_string());
    crate::files::remove_optional(&paths.start_failure()).map_err(failed)?;
    start::spawn(paths).map_err(failed)?;
    let deadline = tokio::time::Instant::now() + START;
    loop {
        match ping(paths).await {
            Err(ConnectError::NotRunning | ConnectError::Silent) => {}
            other => return other,
        }
        if let Ok(reason) = std::fs::read_to_string(paths.start_failure()) {
            return Err(ConnectError::StartFailed(reason));
        }
        if tokio::time::Instant::now() >= deadline {
            return Err(ConnectError::StartFailed(format!("see {}", paths.log().display())));
        }
        tokio::time::sleep(Duration::from_millis(15)).await;
    }
}

/// Where this process is, as far as tmux goes.
pub fn caller() -> Caller {
    Caller {
        tmux_socket: std::env::var("TMUX")
            .ok()
            .and_then(|tmux| origin::parse_tmux(&tmux))
            .map(|(socket, _)| socket),
        tmux_pane: std::env::var("TMUX_PANE").ok(),
        ..Caller::default()
    }
}

/// This process's `PATH`, for an agent that the daemon starts.
pub fn search_path() -> String {
    std::env::var("PATH").unwrap_or_default()
}

/// The variable that moves this agent's configuration folder.
pub fn home_variable(agent: &str) -> &'static str {
    if agent == "claude" { "CLAUDE_CONFIG_DIR" } else { "CODEX_HOME" }
}

/// Where this process has moved it to, for an agent that the daemon starts.
pub fn agent_home(agent: &str) -> Option<String> {
    let (_, home) = start::path_variables().find(|(name, _)| *name == home_variable(agent))?;
    Some(home.to_string_lossy().into_owned())
}

/// What the daemon suggests doing about an error.
pub fn hint(status: &tonic::Status) -> Option<String> {
    status.get_details_error_info()?.metadata.remove("hint")
}

/// The word that names an error for programs.
pub fn reason(status: &tonic::Status) -> Option<String> {
    status.get_details_error_info().map(|info| info.reason)
}
