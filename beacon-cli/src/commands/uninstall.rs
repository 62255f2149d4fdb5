//! `beacon uninstall`

use clap::ValueEnum;

use super::daemon;
use crate::args::{Agent, UninstallArgs};
use crate::context::Context;
use crate::error::Result;
use crate::install::{Plan, Service};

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
    if !args.apply {
        plan.preview(context, "uninstall");
        return Ok(());
    }
    if with_service && let Err(error) = service.disable().await {
        plan.warn(error);
    }
    plan.apply()?;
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
