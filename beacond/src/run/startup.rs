//! What makes this process the one daemon: its locks, its socket and its log.

use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use beacon_proto::v1::Finding;
use beacon_system::{Paths, PathsError, files, machine};
use file_rotate::compression::Compression;
use file_rotate::suffix::AppendCount;
use file_rotate::{ContentLimit, FileRotate};
use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::net::UnixListener;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::base::health::Health;
use crate::store;

const LOG_BYTES: usize = 2 << 20;
/// One for each live session's process, and room for the rest. macOS allows no more.
const DESCRIPTORS: u64 = 10_240;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("another beacond is already running; `beacon daemon status` shows it")]
    AlreadyRunning,
    #[error(transparent)]
    Paths(#[from] PathsError),
    #[error("cannot use {}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    #[error("other users can change {}, so it is no place for the socket", .0.display())]
    OpenFolder(PathBuf),
    #[error("the socket {} was deleted", .0.display())]
    SocketDeleted(PathBuf),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl Error {
    /// Whether starting again at once would end the same way.
    pub fn is_lasting(&self) -> bool {
        !matches!(self, Error::SocketDeleted(_) | Error::Io(_))
    }
}

/// Lets go of the session and the descriptors of whoever started this process.
#[allow(unsafe_code)]
pub fn detach() {
    let _ = rustix::process::setsid();
    let names = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> =
        names.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
        // SAFETY: this runs first in `main`, so nothing in this process owns a descriptor yet.
        unsafe { libc::close(descriptor) };
    }
}

/// Takes the database and the socket. They are this process's until the files are dropped.
pub fn claim(paths: &Paths) -> Result<[File; 2], Error> {
    paths.check_socket_length()?;
    std::sync::LazyLock::force(&crate::base::shell::FIRST_UMASK);
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    let mut limit = getrlimit(Resource::Nofile);
    limit.current =
        limit.current.max(Some(limit.maximum.map_or(DESCRIPTORS, |most| most.min(DESCRIPTORS))));
    let _ = setrlimit(Resource::Nofile, limit);

    for dir in [&paths.data, &paths.state] {
        make_private(dir, paths).map_err(|error| Error::File(dir.clone(), error))?;
    }
    match make_private(&paths.spool(), paths) {
        // Hooks make it when they need it.
        Err(error) if error.kind() == io::ErrorKind::StorageFull => {}
        other => other.map_err(|error| Error::File(paths.spool(), error))?,
    }
    let socket_dir = paths.socket.parent().unwrap_or(Path::new("/"));
    let folder = files::create_private_dir(socket_dir).and_then(|()| fs::metadata(socket_dir));
    let folder = folder.map_err(|error| Error::File(socket_dir.to_owned(), error))?;
    let foreign = folder.uid() != 0 && folder.uid() != rustix::process::geteuid().as_raw();
    if foreign || folder.mode() & 0o1002 == 0o002 {
        return Err(Error::OpenFolder(socket_dir.to_owned()));
    }
    let locks = [lock(&paths.socket_lock())?, lock(&paths.data.join("beacon.db.lock"))?];
    // A full disk may refuse it, which is no reason not to run.
    let _ = machine::claim(&paths.state);
    Ok(locks)
}

/// Says where this machine's files are, if the usual folders are another's.
pub fn report_shared_home(paths: &Paths, health: &Health) {
    let Some(shared) = machine::shared_folder(&paths.state) else { return };
    let message = format!(
        "another machine or container used this home first, so this one's history is in {}",
        paths.data.display()
    );
    let fix = format!(
        "if that one is gone for good and you want its history, run `beacon daemon stop`, delete {} and start again",
        machine::owner_file(shared).display()
    );
    health.set("shared home", Finding::notice("daemon", message).with_fix(&fix));
}

fn make_private(dir: &Path, paths: &Paths) -> io::Result<()> {
    files::create_private_dir(dir)?;
    let mode = fs::metadata(dir)?.mode();
    // A home or a shared temporary folder is not Beacon's to close. Its files are private anyway.
    if mode & 0o077 != 0 && mode & 0o1000 == 0 && dir != paths.home {
        fs::set_permissions(dir, Permissions::from_mode(0o700))?;
    }
    Ok(())
}

fn lock(path: &Path) -> Result<File, Error> {
    let failed = |error| Error::File(path.to_owned(), error);
    let file = OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path);
    let mut file = file.map_err(failed)?;
    // `beacon daemon stop` takes the lock for an instant, to see whether it is held.
    let again = |_| {
        std::thread::sleep(std::time::Duration::from_millis(20));
        file.try_lock()
    };
    match file.try_lock().or_else(again) {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => return Err(Error::AlreadyRunning),
        Err(TryLockError::Error(error)) => return Err(failed(error)),
    }
    // The pid lets `beacon daemon stop` reach a daemon that does not answer. A full disk may refuse it.
    let _ = file.set_len(0).and_then(|()| write!(file, "{}", std::process::id()));
    Ok(file)
}

/// Only the holder of the lock may call this: it removes the last daemon's socket.
pub fn listen(socket: &Path) -> Result<UnixListener, Error> {
    let bind = || {
        if fs::symlink_metadata(socket).is_ok_and(|old| old.file_type().is_socket()) {
            fs::remove_file(socket)?;
        }
        let listener = UnixListener::bind(socket)?;
        fs::set_permissions(socket, Permissions::from_mode(0o600))?;
        Ok(listener)
    };
    bind().map_err(|error| Error::File(socket.to_owned(), error))
}

pub fn start_log(paths: &Paths) {
    let limit = ContentLimit::BytesSurpassed(LOG_BYTES);
    let file = FileRotate::new(paths.log(), AppendCount::new(1), limit, Compression::None, None);
    let level = std::env::var("BEACON_LOG").ok().and_then(|level| level.parse().ok());
    let ours = Targets::new().with_target("beacond", level.unwrap_or(tracing::Level::INFO));
    let format = tracing_subscriber::fmt::layer().with_writer(Mutex::new(file)).with_target(false);
    tracing_subscriber::registry()
        .with(format)
        .with(ours.with_default(tracing::Level::ERROR))
        .init();
    std::panic::set_hook(Box::new(|panic| {
        // Its message may quote the user's text, so only its location is logged.
        let at = panic.location().map(ToString::to_string);
        tracing::error!(at, "panicked");
    }));
}
