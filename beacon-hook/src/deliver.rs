//! Gets an event to the daemon, or else into the spool.

use std::process::{Command, Stdio};
use std::time::Duration;

use beacon_proto::client::{self, ConnectError};
use beacon_proto::v1::{Answer, AwaitAnswerRequest, Event, ReportEventRequest};
use beacon_proto::{guest, spool};
use beacon_system::{Paths, duration, machine, start};
use tokio::runtime::Runtime;
use tokio::time::timeout;
use tonic::Code;

/// Leaves time to start and to spool within the 250 ms that a hook may take.
const REPORT_DEADLINE: Duration = Duration::from_millis(200);
/// Ends before the ten minutes that an agent allows a hook, after which it reports a failure.
const MAX_HOLD: Duration = Duration::from_secs(590);

pub(crate) const FLUSH_FLAG: &str = "--flush-spool";

enum Miss {
    Absent,
    Unanswered,
}

/// With `can_hold`, it waits for the person's decision if the daemon asks it to.
pub fn deliver(paths: &Paths, event: Event, can_hold: bool) -> Option<Answer> {
    let Some(runtime) = runtime() else {
        keep(paths, event, Miss::Unanswered);
        return None;
    };
    let event_id = event.id.clone();
    let answer = runtime.block_on(async {
        send(paths, event, can_hold).await.then_some(())?;
        timeout(MAX_HOLD, await_answer(paths, event_id)).await.ok()?
    });
    // The process is about to exit, which is quicker than closing things one by one.
    std::mem::forget(runtime);
    answer
}

pub(crate) fn runtime() -> Option<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().ok()
}

/// Gives whether the daemon wants the hook to wait for a decision.
pub(crate) async fn send(paths: &Paths, event: Event, can_hold: bool) -> bool {
    if let Some(folder) = guest::folder() {
        // There is nobody to tell if this fails.
        let _ = guest::write(&folder, event);
        return false;
    }
    let reported =
        timeout(duration::patience(REPORT_DEADLINE), report(paths, event.clone(), can_hold));
    reported.await.unwrap_or(Err(Miss::Unanswered)).unwrap_or_else(|miss| {
        keep(paths, event, miss);
        false
    })
}

pub(crate) async fn await_answer(paths: &Paths, event_id: String) -> Option<Answer> {
    let mut client = client::connect(paths).await.ok()?;
    client.await_answer(AwaitAnswerRequest { event_id }).await.ok()?.into_inner().answer
}

async fn report(paths: &Paths, event: Event, can_hold: bool) -> Result<bool, Miss> {
    let mut client = client::connect(paths).await.map_err(|error| match error {
        ConnectError::NotRunning => Miss::Absent,
        _ => Miss::Unanswered,
    })?;
    match client.report_event(ReportEventRequest { event: Some(event), can_hold }).await {
        Ok(response) => Ok(response.get_ref().hold),
        Err(status) if matches!(status.code(), Code::InvalidArgument | Code::ResourceExhausted) => {
            Ok(false)
        }
        Err(_) => Err(Miss::Unanswered),
    }
}

fn keep(paths: &Paths, event: Event, miss: Miss) {
    if !paths.database().exists() {
        // No daemon has said yet whose spool this is.
        let _ = machine::claim(&paths.state);
    }
    let must_last = !spool::is_activity(&event);
    // There is nobody left to tell if this fails too.
    if spool::write(&paths.spool(), event).is_ok() && must_last {
        let _ = flush_in_background();
    }
    if matches!(miss, Miss::Absent) && start::is_allowed(paths) {
        let _ = start::spawn(paths);
    }
}

/// In a process of its own, so that no agent waits for the disk.
fn flush_in_background() -> std::io::Result<()> {
    let mut flush = Command::new(start::sibling("beacon-hook")?);
    flush.arg(FLUSH_FLAG).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = flush.spawn()?;
    // A hook that follows a stream lives on, and must leave no zombies.
    std::thread::Builder::new().spawn(move || child.wait()).map(drop)
}
