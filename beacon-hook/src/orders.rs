//! Passes the daemon's prompts and stops to an agent's plugin, as a line of JSON each.

use std::io::{self, Write};
use std::time::Duration;

use beacon_proto::v1::{ListenForOrdersRequest, RefuseOrderRequest};
use beacon_proto::{client, guest, time};
use beacon_system::Paths;
use rustix::event::{PollFd, PollFlags, poll};
use tonic::Code;

use crate::{deliver, origin};

pub const LISTEN_FLAG: &str = "--listen";
pub const REFUSE_FLAG: &str = "--refuse";
/// The pauses before another try, while no daemon runs.
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_secs(3)];

/// Runs until the agent has gone. It starts no daemon, since a hook does that.
pub fn listen(agent: &str) -> Option<()> {
    guest::folder().is_none().then_some(())?;
    let pid = origin::capture(agent, None).process?.pid;
    let (paths, runtime) = Paths::from_env().ok().zip(deliver::runtime())?;
    std::thread::Builder::new().spawn(exit_with_reader).ok()?;
    let mut pause = PAUSES[0];
    loop {
        match runtime.block_on(pass_on(&paths, pid, &mut pause)) {
            Err(status) if status.code() == Code::PermissionDenied => return None,
            _ => std::thread::sleep(pause),
        }
        pause = PAUSES[1].min(pause * 2);
    }
}

async fn pass_on(paths: &Paths, pid: u32, pause: &mut Duration) -> tonic::Result<()> {
    let Ok(mut daemon) = client::connect(paths).await else { return Ok(()) };
    let mut orders = daemon.listen_for_orders(ListenForOrdersRequest { pid }).await?.into_inner();
    *pause = PAUSES[0];
    while let Some(order) = orders.message().await? {
        let line = serde_json::json!({
            "order": order.order,
            "session": order.session_id,
            "prompt": order.prompt,
            "until": order.expire_time.map(time::ms),
        });
        writeln!(io::stdout(), "{line}")?;
    }
    Ok(())
}

/// A pipe tells of its reader's end even if nothing is asked of it.
fn exit_with_reader() {
    let stdout = io::stdout();
    while poll(&mut [PollFd::new(&stdout, PollFlags::HUP)], None).is_err() {}
    std::process::exit(0);
}

pub fn refuse(order: &str) -> Option<()> {
    let (paths, runtime) = Paths::from_env().ok().zip(deliver::runtime())?;
    runtime.block_on(async {
        let request = RefuseOrderRequest { order: order.to_owned() };
        client::connect(&paths).await.ok()?.refuse_order(request).await.ok().map(drop)
    })
}
