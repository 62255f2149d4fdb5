//! `beacon doctor`

use beacon_proto::v1::{CheckHealthRequest, CheckHealthResponse, Finding, PingRequest, Severity};
use beacon_proto::{VERSION, time};
use beacon_system::duration;
use beacon_system::text::count;
use futures_util::future::join_all;
use serde_json::json;

use super::tmux;
use crate::agent::Agent;
use crate::context::Context;
use crate::error::Result;
use crate::install::{self, AgentCheck, Desktop, Service};
use crate::output::{self, say};
use crate::{folder, program};

const OTHER_DOORS: &str = "
If something else seems wrong:
  beacon explain TARGET   says why an agent has its state and its pane
  beacon focus-status     says why an alert was shown or held back
  beacon selftest         tries an alert and a jump with you";

pub async fn run(context: &Context) -> Result {
    let paths = &context.paths;
    // Not beside the others, since a wait for a folder would look like a silent daemon.
    let (mut findings, health) = daemon(context).await;
    let check_agents = join_all(Agent::all().map(|agent| install::check(agent, paths)));
    let (service, desktop, tmux, checks) = tokio::join!(
        Service::of_this_system(paths).check(),
        Desktop::of_this_system(paths).check(),
        tmux::check_version(),
        check_agents,
    );
    findings.push(service);
    findings.extend(desktop);
    findings.push(tmux);
    findings.extend(health.findings);
    let mut agents = Vec::new();
    for (agent, AgentCheck { findings: own, version, configured, trusted }) in
        Agent::all().zip(checks)
    {
        let heard = health
            .agents
            .iter()
            .find(|heard| heard.agent == agent.name())
            .and_then(|heard| heard.last_heard_time);
        findings.extend(own);
        findings.extend(configured.then(|| match heard {
            Some(at) => Finding::ok(
                agent.name(),
                format!(
                    "last heard from {} ago",
                    duration::brief(time::elapsed(at, time::now_ms()))
                ),
            ),
            None => {
                Finding::notice(agent.name(), "not heard from yet").with_fix(
                    "send it a prompt; an agent that was already running may need a restart",
                )
            }
        }));
        agents.push(json!({
            "agent": agent.name(), "version": version.map(program::show_version), "configured": configured,
            "trusted": trusted, "last_heard_at": heard.map(time::iso),
        }));
    }
    let told = Vec::from_iter(findings.iter().map(|finding| finding.message.as_str()));
    let silences = folder::silent_besides(&told);
    findings.extend(silences.into_iter().map(|silence| silence.into_fault("folders")));
    let parts: Vec<_> = findings.iter().map(|finding| finding.part.clone()).collect();
    findings.sort_by_key(|finding| {
        (
            beacon_agents::profile(&finding.part).is_some(),
            parts.iter().position(|part| *part == finding.part),
        )
    });

    let verdict = super::health::verdict(&findings);
    if context.json {
        output::json(
            &json!({"ok": verdict.is_ok(), "findings": output::findings_json(&findings), "agents": agents}),
        );
    } else {
        output::findings(&findings);
        say(
            match findings.iter().filter(|finding| finding.severity() == Severity::Fault).count() {
                0 => "\nNo faults.".to_owned(),
                faults => format!("\n{}.", count(faults, "fault")),
            },
        );
        say(OTHER_DOORS);
    }
    verdict
}

async fn daemon(context: &Context) -> (Vec<Finding>, CheckHealthResponse) {
    let asked = async {
        let daemon = context.call(async |daemon| daemon.ping(PingRequest {}).await).await?;
        Result::Ok((
            daemon,
            context.call(async |daemon| daemon.check_health(CheckHealthRequest {}).await).await?,
        ))
    };
    match asked.await {
        Ok((daemon, health)) if install::is_outdated(&daemon) => {
            let message = format!(
                "the running beacond {} is another build than the installed {VERSION}",
                daemon.version
            );
            (vec![Finding::fault("daemon", message, "run `beacon daemon restart`")], health)
        }
        Ok((daemon, health)) => (
            vec![Finding::ok(
                "daemon",
                format!("beacond {} answers, as pid {}", daemon.version, daemon.pid),
            )],
            health,
        ),
        Err(error) => {
            let mut findings = vec![error.into_fault("daemon")];
            let failure = std::fs::read_to_string(context.paths.start_failure()).ok();
            let failure = failure.filter(|failure| !findings[0].message.contains(failure));
            findings.extend(failure.map(|failure| {
                Finding::fault(
                    "daemon",
                    format!("its last start failed: {failure}"),
                    "deal with that first",
                )
            }));
            (findings, CheckHealthResponse::default())
        }
    }
}
