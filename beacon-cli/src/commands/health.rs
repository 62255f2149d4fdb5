//! `beacon ping`, `beacon health` and `beacon version`

use beacon_proto::client::{self, ConnectError};
use beacon_proto::v1::{CheckHealthRequest, Finding, Severity};
use beacon_proto::{PROTOCOL, VERSION};
use beacon_system::text::count;
use serde_json::json;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, say};

/// It never starts the daemon, so that it can tell whether one is running.
pub async fn ping(context: &Context) -> Result {
    let daemon = client::ping(&context.paths).await?;
    let line = format!("beacond {} answers, as pid {}.", daemon.version, daemon.pid);
    context.print_result(
        json!({"version": daemon.version, "protocol": daemon.protocol, "pid": daemon.pid}),
        line,
    );
    Ok(())
}

pub async fn run(context: &Context) -> Result {
    let health =
        context.call(async |daemon| daemon.check_health(CheckHealthRequest {}).await).await?;
    let verdict = verdict(&health.findings);
    if context.json {
        output::json(&json!({
            "ok": verdict.is_ok(),
            "live_sessions": health.live_sessions,
            "unread_sessions": health.unread_sessions,
            "findings": output::findings_json(&health.findings),
        }));
    } else {
        output::findings(&health.findings);
        say(format!(
            "\n{}, {} unread.",
            count(health.live_sessions, "live session"),
            health.unread_sessions
        ));
    }
    verdict
}

pub fn verdict(findings: &[Finding]) -> Result {
    if findings.iter().any(|finding| finding.severity() == Severity::Fault) {
        Err(Error::silent(1))
    } else {
        Ok(())
    }
}

pub async fn version(context: &Context) -> Result {
    let answer = client::ping(&context.paths).await;
    let state = match &answer {
        Ok(daemon) => daemon.version.clone(),
        Err(ConnectError::NotRunning) => "is not running".to_owned(),
        Err(error) => format!("cannot be reached: {error}"),
    };
    let daemon = answer.ok().map(|daemon| daemon.version);
    let line = format!("beacon {VERSION}\nbeacond {state}");
    context.print_result(
        json!({"version": VERSION, "protocol": PROTOCOL, "daemon_version": daemon}),
        line,
    );
    Ok(())
}
