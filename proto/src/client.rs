//! Reaches the daemon.

use std::error::Error;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_system::{Paths, PathsError, files, start};
use tonic::transport::{Channel, Endpoint};
use tonic_types::StatusExt;

use crate::Reason;
use crate::v1::beacon_service_client::BeaconServiceClient;
use crate::v1::{PingRequest, PingResponse};

pub use crate::sender::{caller, environment, shell, traced_caller};

pub type Client = BeaconServiceClient<Channel>;

/// Enough for the longest inbox that the limits allow.
pub const MAX_RESPONSE_BYTES: usize = 256 << 20;
const PING_DEADLINE: Duration = Duration::from_secs(3);
const START_DEADLINE: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error(transparent)]
    Paths(#[from] PathsError),
    #[error("the daemon is not running")]
    NotRunning,
    #[error("the daemon does not answer")]
    Silent,
    /// The socket is not this process's to use.
    #[error("the socket {} {}", .0.display(), why_forbidden(.0))]
    Foreign(PathBuf),
    #[error("the daemon did not start: {0}")]
    StartFailed(String),
}

/// Connects, with no proof yet that the daemon answers.
pub async fn connect(paths: &Paths) -> Result<Client, ConnectError> {
    paths.check_socket_length()?;
    let socket = std::fs::metadata(&paths.socket).map_err(|error| unreached(paths, &error))?;
    if is_anothers(&socket) {
        return Err(ConnectError::Foreign(paths.socket.clone()));
    }
    let endpoint = Endpoint::from_shared(format!("unix://{}", paths.socket.display()));
    let endpoint = endpoint.map_err(|_| ConnectError::NotRunning)?;
    let channel = endpoint.connect().await.map_err(|error| unreached(paths, &error))?;
    Ok(Client::new(channel).max_decoding_message_size(MAX_RESPONSE_BYTES))
}

/// A daemon that this process may not reach is not one that is missing.
fn unreached(paths: &Paths, error: &(dyn Error + 'static)) -> ConnectError {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    let mut kinds = causes.filter_map(|cause| cause.downcast_ref()).map(io::Error::kind);
    match kinds.any(|kind| kind == io::ErrorKind::PermissionDenied) {
        true => ConnectError::Foreign(paths.socket.clone()),
        false => ConnectError::NotRunning,
    }
}

fn is_anothers(socket: &std::fs::Metadata) -> bool {
    socket.uid() != rustix::process::geteuid().as_raw()
}

fn why_forbidden(socket: &Path) -> &'static str {
    match socket.metadata() {
        Ok(socket) if is_anothers(&socket) => "belongs to another user",
        Ok(_) => "is forbidden to this process, by a sandbox or by its permissions",
        Err(_) => "is in a folder that this process may not open",
    }
}

pub async fn ping(paths: &Paths) -> Result<PingResponse, ConnectError> {
    let ping = async {
        let response = connect(paths).await?.ping(PingRequest {}).await;
        response.map(tonic::Response::into_inner).map_err(|_| ConnectError::NotRunning)
    };
    tokio::time::timeout(PING_DEADLINE, ping).await.map_err(|_| ConnectError::Silent)?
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
    let failed = |step: String| move |error| ConnectError::StartFailed(format!("{step}: {error}"));
    files::remove_optional(&paths.start_failure())
        .map_err(failed(format!("cannot write in {}", paths.state.display())))?;
    start::spawn(paths).map_err(failed("cannot run the beacond beside this program".to_owned()))?;
    let deadline = tokio::time::Instant::now() + START_DEADLINE;
    loop {
        match ping(paths).await {
            Err(ConnectError::NotRunning | ConnectError::Silent) => {}
            other => return other,
        }
        if let Ok(reason) = std::fs::read_to_string(paths.start_failure()) {
            return Err(ConnectError::StartFailed(reason));
        }
        if tokio::time::Instant::now() >= deadline {
            // A daemon on a full disk cannot write down why it failed.
            if files::is_disk_full(&paths.state) {
                return Err(ConnectError::StartFailed("the disk is full".to_owned()));
            }
            return Err(ConnectError::StartFailed(format!("see {}", paths.log().display())));
        }
        tokio::time::sleep(Duration::from_millis(15)).await;
    }
}

/// This process's `PATH`, for an agent that the daemon starts.
pub fn search_path() -> String {
    std::env::var("PATH").unwrap_or_default()
}

/// What the daemon suggests doing about an error.
pub fn hint(status: &tonic::Status) -> Option<String> {
    status.get_details_error_info()?.metadata.remove("hint")
}

/// `None` also for one that only a later release has.
pub fn reason(status: &tonic::Status) -> Option<Reason> {
    Reason::from_word(&status.get_details_error_info()?.reason)
}
