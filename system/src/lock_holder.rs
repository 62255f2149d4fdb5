//! Proves that a pid is the holder of one of Beacon's locks, before it is signalled. In a shared
//! home the holder may run in a container or on another machine, where that number means another.

use std::path::Path;

/// Whether the process has the lock's file open.
#[cfg(target_os = "linux")]
pub fn is(pid: u32, lock: &Path) -> bool {
    use std::fs;
    use std::os::unix::fs::MetadataExt;

    let own = std::process::id();
    // A `/proc` from another pid namespace describes other processes than a signal would reach.
    let is_own_proc =
        fs::read_link("/proc/self").is_ok_and(|link| link == Path::new(&own.to_string()));
    let identity = |path: &Path| fs::metadata(path).ok().map(|file| (file.dev(), file.ino()));
    let Some(wanted) = identity(lock).filter(|_| is_own_proc && pid != own) else { return false };
    let open = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
    open.map(|entry| entry.path())
        // The name comes first, since a stranger's file may be on a dead mount.
        .filter(|link| fs::read_link(link).is_ok_and(|file| file.file_name() == lock.file_name()))
        .any(|link| identity(&link) == Some(wanted))
}

/// Whether the process is one of Beacon's. A Mac has one set of pids, and another has its own lock.
#[cfg(target_os = "macos")]
pub fn is(pid: u32, _lock: &Path) -> bool {
    let arguments = crate::process::arguments(pid);
    let name = arguments.first().and_then(|program| Path::new(program).file_name());
    let is_beacon =
        name.is_some_and(|name| name.to_string_lossy().to_lowercase().starts_with("beacon"));
    is_beacon && pid != std::process::id()
}
