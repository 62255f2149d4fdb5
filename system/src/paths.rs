//! Where Beacon keeps its files.

use std::env;
use std::path::PathBuf;

use crate::machine;

/// What fits in `sun_path` on both platforms.
const MAX_SOCKET_BYTES: usize = if cfg!(target_os = "macos") { 103 } else { 107 };

#[derive(Clone, Debug)]
pub struct Paths {
    pub home: PathBuf,
    pub config: PathBuf,
    /// Holds the database.
    pub data: PathBuf,
    /// Holds what hooks must find with no help from the environment.
    pub state: PathBuf,
    pub socket: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum PathsError {
    #[error("there is no home folder: set HOME")]
    NoHome,
    #[error(
        "the socket path {} is longer than the {MAX_SOCKET_BYTES} bytes that the system allows: \
         set BEACON_SOCKET to a shorter one", .0.display()
    )]
    SocketTooLong(PathBuf),
}

impl Paths {
    /// The folder of the snapshots, in [`Paths::data`].
    pub const SNAPSHOTS: &str = "snapshots";

    pub fn from_env() -> Result<Paths, PathsError> {
        let base = directories::BaseDirs::new().ok_or(PathsError::NoHome)?;
        let home = base.home_dir().to_owned();
        let (config, data, state) = match path_from_env("BEACON_HOME") {
            Some(root) => (root.clone(), root.clone(), root),
            // XDG variables differ between a login, a service and SSH, so `state` ignores them.
            None => (
                base.config_dir().join("beacon"),
                base.data_dir().join("beacon"),
                home.join(".local/state/beacon"),
            ),
        };
        let (data, state) = match machine::guest_folder(&state) {
            Some(guest) => (data.join(&guest), state.join(&guest)),
            None => (data, state),
        };
        let socket = path_from_env("BEACON_SOCKET").unwrap_or_else(|| state.join("beacon.sock"));
        Ok(Paths { home, config: config.join("config.toml"), data, state, socket })
    }

    pub fn check_socket_length(&self) -> Result<(), PathsError> {
        if self.socket.as_os_str().len() > MAX_SOCKET_BYTES {
            return Err(PathsError::SocketTooLong(self.socket.clone()));
        }
        Ok(())
    }

    /// Locked by the daemon, and holds its pid.
    pub fn socket_lock(&self) -> PathBuf {
        self.socket.with_added_extension("lock")
    }

    pub fn database(&self) -> PathBuf {
        self.data.join("beacon.db")
    }

    pub fn spool(&self) -> PathBuf {
        self.state.join("spool")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("beacond.log")
    }

    /// Says why the daemon last failed to start.
    pub fn start_failure(&self) -> PathBuf {
        self.state.join("start-failure")
    }

    /// Exists while the user wants the daemon to stay stopped.
    pub fn stop_marker(&self) -> PathBuf {
        self.state.join("stopped")
    }

    /// Exists while a service manager is in charge of the daemon.
    pub fn service_marker(&self) -> PathBuf {
        self.state.join("service")
    }

    /// Holds the path of the SSH agent's socket, which a service may not be given.
    pub fn ssh_agent(&self) -> PathBuf {
        self.state.join("ssh-agent")
    }

    /// Lists the sockets of servers that are outside their usual folders.
    pub fn named_sockets(&self) -> PathBuf {
        self.state.join("sockets.json")
    }

    /// Its time is that of the last login that a host refused.
    pub fn ssh_refusal(&self) -> PathBuf {
        self.state.join("ssh-refused")
    }

    /// Names the latest alerts that were put on the screen.
    pub fn shown_alerts(&self) -> PathBuf {
        self.state.join("shown.json")
    }

    /// The installer's record, which names the agents' folders that it has wired up.
    pub fn installed_homes(&self) -> PathBuf {
        self.state.join("installed.json")
    }
}

/// The absolute path in a variable.
pub fn path_from_env(name: &str) -> Option<PathBuf> {
    // An empty value counts as unset, and `absolute` refuses it.
    std::path::absolute(env::var_os(name)?).ok()
}
