//! `beacon uninstall`

use super::{daemon, tmux};
use crate::agent::Agent;
use crate::args::UninstallArgs;
use crate::context::Context;
use crate::error::Result;
use crate::folder;
use crate::install::{Desktop, Plan, Service, gnome};

pub async fn run(context: &Context, args: &UninstallArgs) -> Result {
    let paths = &context.paths;
    let everything = args.agent.is_empty();
    let mut plan = Plan::new(paths)?;
    let mut homes = Vec::new();
    for agent in Agent::all().filter(|agent| everything || args.agent.contains(agent)) {
        homes.extend(agent.known_homes(paths));
        plan.remove_hooks(agent);
    }
    if everything {
        plan.attempt(Plan::remove_link);
        plan.attempt(gnome::plan_removal);
        plan.attempt(crate::install::tmux::plan_removal);
    }
    let service = Service::of_this_system(paths);
    let with_service = everything && !args.no_service && folder::exists(&service.file());
    if with_service {
        plan.attempt(|plan| plan.write_own(service.file(), None));
    }
    let desktop = Desktop::of_this_system(paths);
    // What starts at login is part of the service, and it needs the app.
    let with_desktop = everything && !(args.no_service && desktop.starts_at_login());
    if with_desktop {
        plan.attempt(|plan| desktop.plan_removal(plan));
    }
    if !args.apply {
        plan.preview(context, "uninstall");
        return plan.outcome();
    }
    if everything && let Err(warning) = tmux::undo_everywhere(context).await {
        plan.warn(warning);
    }
    if with_service && let Err(error) = service.disable().await {
        plan.warn(error);
    }
    plan.apply()?;
    if everything {
        gnome::switch(&mut plan, false).await;
        desktop.stop_tray(&mut plan).await;
    }
    if with_desktop {
        desktop.remove_app(&mut plan).await;
    }
    if everything {
        daemon::stop(paths).await?;
        // They are copies of the person's code, which no daemon would now delete in time.
        let _ = std::fs::remove_dir_all(paths.data.join(beacon_system::Paths::SNAPSHOTS));
        plan.note(format!(
            "The daemon is stopped. History, backups and lately finished worktrees stay in {}.",
            paths.data.display()
        ));
    }
    plan.attempt(|plan| plan.remove_folders((!everything).then_some(&homes)));
    plan.report(context);
    plan.outcome()
}
