//! `beacon remote`

use beacon_client::words::HostWords;
use beacon_proto::time;
use beacon_proto::v1::{AddHostRequest, Host, ListHostsRequest, RemoveHostRequest};
use beacon_system::text;
use serde_json::json;

use crate::args::RemoteCommand;
use crate::context::Context;
use crate::error::Result;

pub async fn run(context: &Context, command: RemoteCommand) -> Result {
    match command {
        RemoteCommand::Add { host, program } => {
            let request = AddHostRequest {
                name: host,
                program,
                ssh_agent: std::env::var("SSH_AUTH_SOCK").ok(),
            };
            let host = context
                .call(async |daemon| daemon.add_host(request).await)
                .await?
                .host
                .unwrap_or_default();
            context.print_result(host_json(&host), lines(&host));
        }
        RemoteCommand::List => {
            let hosts = context
                .call(async |daemon| daemon.list_hosts(ListHostsRequest {}).await)
                .await?
                .hosts;
            let all = hosts.iter().map(lines).reduce(|all, host| format!("{all}\n{host}"));
            context.print_result(
                json!({"hosts": hosts.iter().map(host_json).collect::<Vec<_>>()}),
                all.unwrap_or("No hosts yet. Add one with `beacon remote add HOST`.".to_owned()),
            );
        }
        RemoteCommand::Remove { host } => {
            context
                .call(async |daemon| {
                    daemon.remove_host(RemoveHostRequest { name: host.clone() }).await
                })
                .await?;
            context.print_result(
                json!({ "removed": host }),
                format!("Removed {}.", text::line(&host)),
            );
        }
    }
    Ok(())
}

fn lines(host: &Host) -> String {
    let version =
        host.version.as_ref().map(|version| format!(", Beacon {version}")).unwrap_or_default();
    let fault = host
        .fault
        .as_ref()
        .map(|fault| format!("\n  {}\n  fix: {}", fault.message, fault.fix))
        .unwrap_or_default();
    text::printable(&format!(
        "{}: {}, {}{version}{fault}",
        host.name,
        host.link(),
        text::count(host.sessions, "session")
    ))
}

fn host_json(host: &Host) -> serde_json::Value {
    let fault = host
        .fault
        .as_ref()
        .map(|fault| json!({"reason": fault.reason, "message": fault.message, "fix": fault.fix}));
    json!({
        "host": host.name,
        "live": host.unreachable_time.is_none(),
        "unreachable_since": host.unreachable_time.map(time::iso),
        "sessions": host.sessions,
        "version": host.version,
        "fault": fault,
    })
}
