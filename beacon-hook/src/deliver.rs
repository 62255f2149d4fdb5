//! Gets an event to the daemon, or else into the spool.

use std::time::Duration;

use beacon_proto::client::{self, ConnectError};
use beacon_proto::v1::{Event, ReportEventRequest};
use beacon_proto::{Paths, spool, start};
use tonic::Code;

/// Leaves time to start and to spool within the 250 ms that a hook may take.
const DEADLINE: Duration = Duration::from_millis(200);

enum Miss {
    Absent,
    Unanswered,
}

pub fn deliver(paths: &Paths, event: Event) {
    let Err(miss) = report(paths, event.clone()) else { return };
    // There is nobody left to tell if this fails too.
    let _ = spool::write(&paths.spool(), event);
    if matches!(miss, Miss::Absent) && start::is_allowed(paths) {
        let _ = start::spawn(paths);
    }
}

fn report(paths: &Paths, event: Event) -> Result<(), Miss> {
    let call = async {
        let mut client = client::connect(paths).await.map_err(|error| match error {
            ConnectError::NotRunning => Miss::Absent,
            _ => Miss::Unanswered,
        })?;
        match client.report_event(ReportEventRequest { event: Some(event) }).await {
            Err(status)
                if !matches!(status.code(), Code::InvalidArgument | Code::ResourceExhausted) =>
            {
                Err(Miss::Unanswered)
            }
            _ => Ok(()),
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|_| Miss::Unanswered)?;
    let result = runtime.block_on(async { tokio::time::timeout(DEADLINE, call).await });
    // The process is about to exit, which is quicker than closing things one by one.
    std::mem::forget(runtime);
    result.unwrap_or(Err(Miss::Unanswered))
}
