//! The client's half of a restore: it starts the servers, so that they have the person's environment
//! and outlive the daemon.

use beacon_proto::client::{self, Client};
use beacon_proto::v1::{Caller, RestoreAgentsRequest, RestoreAgentsResponse};
use beacon_system::places::StartedServer;

pub async fn run(
    daemon: &mut Client,
    caller: Caller,
    dry_run: bool,
) -> tonic::Result<tonic::Response<RestoreAgentsResponse>> {
    let request = RestoreAgentsRequest {
        caller: Some(caller),
        search_path: client::search_path(),
        environment: client::environment(),
        dry_run: true,
    };
    let plan = daemon.restore_agents(request.clone()).await?;
    if dry_run {
        return Ok(plan);
    }
    // One that does not start is reported with each agent that needed it.
    let start = |socket: &String| StartedServer::at(socket.as_ref());
    let _servers = Vec::from_iter(plan.get_ref().missing_servers.iter().map(start));
    daemon.restore_agents(RestoreAgentsRequest { dry_run, ..request }).await
}
