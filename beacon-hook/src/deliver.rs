//! Gets an event to the daemon, or else into the spool.

use std::time::Duration;

use beacon_proto::client::{self, ConnectError};
use beacon_proto::spool;
use beacon_proto::v1::{Answer, AwaitAnswerRequest, Event, ReportEventRequest};
use beacon_system::{Paths, duration, machine, start};
use tokio::time::timeout;
use tonic::Code;

/// Leaves time to start and to spool within the 250 ms that a hook may take.
const REPORT_DEADLINE: Duration = Duration::from_millis(200);
/// Ends before the ten minutes that an agent allows a hook, after which it reports a failure.
const MAX_HOLD: Duration = Duration::from_secs(590);

enum Miss {
    Absent,
    Unanswered,
}

/// With `can_hold`, it waits for the person's decision if the daemon asks it to.
pub fn deliver(paths: &Paths, event: Event, can_hold: bool) -> Option<Answer> {
    let miss = match report(paths, event.clone(), can_hold) {
        Ok(answer) => return answer,
        Err(miss) => miss,
    };
    if !paths.database().exists() {
        // No daemon has said yet whose spool this is.
        let _ = machine::claim(&paths.state);
    }
    // There is nobody left to tell if this fails too.
    let _ = spool::write(&paths.spool(), event);
    if matches!(miss, Miss::Absent) && start::is_allowed(paths) {
        let _ = start::spawn(paths);
    }
    None
}

fn report(paths: &Paths, event: Event, can_hold: bool) -> Result<Option<Answer>, Miss> {
    let event_id = event.id.clone();
    let report = async {
        let mut client = client::connect(paths).await.map_err(|error| match error {
            ConnectError::NotRunning => Miss::Absent,
            _ => Miss::Unanswered,
        })?;
        match client.report_event(ReportEventRequest { event: Some(event), can_hold }).await {
            Ok(response) => Ok(response.get_ref().hold.then_some(client)),
            Err(status)
                if matches!(status.code(), Code::InvalidArgument | Code::ResourceExhausted) =>
            {
                Ok(None)
            }
            Err(_) => Err(Miss::Unanswered),
        }
    };
    let call = async {
        let Some(mut client) = timeout(duration::patience(REPORT_DEADLINE), report)
            .await
            .unwrap_or(Err(Miss::Unanswered))?
        else {
            return Ok(None);
        };
        let decided = timeout(MAX_HOLD, client.await_answer(AwaitAnswerRequest { event_id })).await;
        Ok(decided.ok().and_then(|response| response.ok()?.into_inner().answer))
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|_| Miss::Unanswered)?;
    let result = runtime.block_on(call);
    // The process is about to exit, which is quicker than closing things one by one.
    std::mem::forget(runtime);
    result
}
