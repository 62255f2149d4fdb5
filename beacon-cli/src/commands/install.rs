//! `beacon install`

use beacon_proto::client;
use beacon_system::{files, start};

use super::daemon;
use crate::agent::Agent;
use crate::args::InstallArgs;
use crate::context::Context;
use crate::error::Result;
use crate::install::{self, Desktop, Plan, Service};
use crate::program;

pub async fn run(context: &Context, args: &InstallArgs) -> Result {
    let paths = &context.paths;
    let mut plan = Plan::new(paths)?;
    let chosen = |agent: &Agent| match args.agent.is_empty() {
        true => agent.is_on_path() || agent.home(paths).is_dir(),
        false => args.agent.contains(agent),
    };
    let agents: Vec<_> = Agent::all().filter(chosen).collect();
    let permissions = (args.with_permission_events || args.without_permission_events)
        .then_some(!args.without_permission_events);
    for &agent in &agents {
        let version = match agent.installer().oldest_version() {
            Some(_) => program::version(agent.name(), "--version").await,
            None => None,
        };
        plan.add_hooks(agent, version, permissions)?;
    }
    if agents.is_empty() {
        let products = beacon_agents::list(|profile| profile.product.to_owned(), "nor");
        plan.warn(format!("found neither {products}; run this again once one is installed, or name it with --agent"));
    }
    let service = Service::of_this_system(paths);
    let managed = !args.no_service && service.is_available().await;
    if managed {
        plan.write_own(
            service.file(),
            Some(service.definition(&install::program_path("beacond")?)),
        )?;
    } else if !args.no_service {
        plan.note("No service manager answers here, so the daemon starts on demand.");
    }
    let desktop = Desktop::of_this_system(paths);
    desktop.plan_app(&mut plan).await?;
    if !args.no_service {
        desktop.plan_login(&mut plan)?;
    }
    if !args.apply {
        plan.preview(context, "install");
        return Ok(());
    }

    let redefined = plan.changes(&service.file());
    plan.apply()?;
    let outdated = client::ping(paths).await.is_ok_and(|daemon| install::is_outdated(&daemon));
    let hand_over = managed && (redefined || service.needs_enabling().await);
    if hand_over || outdated {
        daemon::stop(paths).await?;
    }
    files::remove_optional(&paths.stop_marker())?;
    if hand_over && let Err(error) = service.enable().await {
        plan.warn(format!("the service did not start, so the daemon starts on demand: {error}"));
    }
    if managed || outdated || !args.no_service && start::is_allowed(paths) {
        plan.note(format!("The daemon is running, as pid {}.", daemon::start(paths).await?.pid));
    }
    desktop.install_app(&mut plan).await;
    if !args.no_service {
        desktop.start_tray(&mut plan).await;
    }
    plan.report(context);
    Ok(())
}
