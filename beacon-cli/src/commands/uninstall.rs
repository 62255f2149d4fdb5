//! `beacon uninstall`

use super::{daemon, tmux};
use crate::agent::Agent;
use crate::args::UninstallArgs;
use crate::context::Context;
use crate::error::Result;
use crate::install::{Desktop, Plan, Service};

pub async fn run(context: &Context, args: &UninstallArgs) -> Result {
    let paths = &context.paths;
    let everything = args.agent.is_empty();
    let mut plan = Plan::new(paths)?;
    for agent in Agent::all().filter(|agent| everything || args.agent.contains(agent)) {
        plan.remove_hooks(agent)?;
    }
    let service = Service::of_this_system(paths);
    let with_service = everything && !args.no_service && service.file().exists();
    if with_service {
        plan.write_own(service.file(), None)?;
    }
    let desktop = Desktop::of_this_system(paths);
    // What starts at login is part of the service, and it needs the app.
    let with_desktop = everything && !(args.no_service && desktop.starts_at_login());
    if with_desktop {
        desktop.plan_removal(&mut plan)?;
    }
    if !args.apply {
        plan.preview(context, "uninstall");
        return Ok(());
    }
    if everything && let Err(warning) = tmux::undo_everywhere(context).await {
        plan.warn(warning);
    }
    if with_service && let Err(error) = service.disable().await {
        plan.warn(error);
    }
    plan.apply()?;
    if everything {
        desktop.stop_tray(&mut plan).await;
    }
    if with_desktop {
        desktop.remove_app(&mut plan).await;
    }
    if everything {
        daemon::stop(paths).await?;
        plan.note(format!(
            "The daemon is stopped. History and backups stay in {}.",
            paths.data.display()
        ));
    }
    plan.report(context);
    Ok(())
}
