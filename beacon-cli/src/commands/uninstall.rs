//! `beacon uninstall`

use beacon_proto::v1::{ConfigureTmuxRequest, TmuxAction};
use beacon_proto::{client, origin};
use clap::ValueEnum;

use super::daemon;
use crate::args::{Agent, UninstallArgs};
use crate::context::Context;
use crate::error::Result;
use crate::install::{Desktop, Plan, Service};

pub async fn run(context: &Context, args: &UninstallArgs) -> Result {
    let paths = &context.paths;
    let everything = args.agent.is_empty();
    let mut plan = Plan::new(paths)?;
    for agent in
        Agent::value_variants().iter().filter(|agent| everything || args.agent.contains(agent))
    {
        plan.remove_hooks(*agent)?;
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
    if everything && let Err(error) = restore_tmux(context).await {
        plan.warn(format!(
            "tmux may keep Beacon's keys and borders until it restarts: {}",
            error.message
        ));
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

/// The daemon does this, so a stopped one is started for it if there is any server.
async fn restore_tmux(context: &Context) -> Result {
    let has_servers =
        origin::tmux_folder().read_dir().is_ok_and(|mut sockets| sockets.next().is_some());
    if !has_servers && client::ping(&context.paths).await.is_err() {
        return Ok(());
    }
    daemon::start(&context.paths).await?;
    let request =
        ConfigureTmuxRequest { action: TmuxAction::UndoEverywhere.into(), ..Default::default() };
    context.call(async |daemon| daemon.configure_tmux(request).await).await.map(drop)
}
