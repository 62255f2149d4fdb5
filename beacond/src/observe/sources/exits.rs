//! Waits for a process to exit.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use beacon_core::ProcessId;
use beacon_system::process::is_running;
use rustix::process::Pid;
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// For where the system has no event to give, or no descriptor to spare.
const POLL: Duration = Duration::from_millis(500);

pub async fn exit_of(process: ProcessId) {
    let pid = i32::try_from(process.pid)
        .ok()
        .and_then(Pid::from_raw)
        .ok_or(io::ErrorKind::NotFound.into());
    let event = pid.and_then(exit_event).and_then(|event| {
        // SAFETY: an `OwnedFd` stays open, and the same, for as long as it is owned.
        Ok(unsafe { AsyncFd::register_with_interest(event, Interest::READABLE) }?)
    });
    // Checked once the event is set up, because until then the pid could pass to another process.
    if let Some(event) = event.ok().filter(|_| is_running(process.pid, process.stamp))
        && event.readable().await.is_ok()
    {
        return;
    }
    while is_running(process.pid, process.stamp) {
        tokio::time::sleep(POLL).await;
    }
}

#[cfg(target_os = "linux")]
fn exit_event(pid: Pid) -> io::Result<OwnedFd> {
    Ok(rustix::process::pidfd_open(pid, rustix::process::PidfdFlags::empty())?)
}

#[cfg(target_os = "macos")]
fn exit_event(pid: Pid) -> io::Result<OwnedFd> {
    use rustix::event::kqueue::{Event, EventFilter, EventFlags, ProcessEvents, kevent, kqueue};

    let queue = kqueue()?;
    let filter = EventFilter::Proc { pid, flags: ProcessEvents::EXIT };
    let change = Event::new(filter, EventFlags::ADD, std::ptr::null_mut());
    let mut none: [Event; 0] = [];
    // SAFETY: the filter names a pid, and no descriptor that could be closed under it.
    unsafe { kevent(&queue, &[change], &mut none, Some(Duration::ZERO)) }?;
    Ok(queue)
}
