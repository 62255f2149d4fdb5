//! `beacon install`

use beacon_proto::client;
use beacon_system::{files, start, text};

use super::daemon;
use crate::agent::Agent;
use crate::args::InstallArgs;
use crate::context::Context;
use crate::error::Result;
use crate::install::{self, Choices, Desktop, Plan, Service, Snippet, gnome};
use crate::{folder, output, program};

pub async fn run(context: &Context, args: &InstallArgs) -> Result {
    let paths = &context.paths;
    let agents = chosen_agents(context, args);
    if args.print {
        return print(context, args, agents).await;
    }
    let mut plan = Plan::new(paths)?;
    for &agent in &agents {
        let choices = choices(agent, args).await;
        plan.attempt(|plan| plan.add_hooks(agent, choices));
        if args.mcp {
            plan.attempt(|plan| plan.add_mcp(agent));
        }
    }
    if agents.is_empty() {
        let products = beacon_agents::list(|profile| profile.product.to_owned(), "nor");
        plan.warn(format!("found neither {products}; run this again once one is installed, or name it with --agent"));
    }
    if !agents.is_empty() || args.tmux {
        plan.add_link()?;
    }
    let service = Service::of_this_system(paths);
    let mut managed = !args.no_service && service.is_available().await;
    if managed {
        let definition = service.definition(&install::program_path("beacond")?);
        managed = plan.attempt(|plan| plan.write_own(service.file(), Some(definition)));
    } else if !args.no_service {
        plan.note("No service manager answers here, so the daemon starts on demand.");
    }
    let desktop = Desktop::is_installed().then(|| Desktop::of_this_system(paths));
    if let Some(desktop) = desktop {
        let app = desktop.plan_app(&mut plan).await;
        plan.attempt(|_| app);
        if !args.no_service {
            plan.attempt(|plan| desktop.plan_login(plan));
        }
    }
    if args.tmux {
        plan.attempt(install::tmux::plan);
    }
    if let Some(version) = gnome::version().await {
        plan.attempt(|plan| gnome::plan(plan, version));
    }
    if !args.apply {
        plan.preview(context, "install");
        return plan.outcome();
    }

    let redefined = plan.changes(&service.file());
    plan.apply()?;
    let outdated = client::ping(paths).await.is_ok_and(|daemon| install::is_outdated(&daemon));
    let hand_over = managed && (redefined || outdated || service.needs_enabling().await);
    if hand_over || outdated {
        daemon::stop(paths).await?;
    }
    // The marker keeps hooks from starting a daemon of their own in the meantime.
    if hand_over && let Err(error) = service.enable().await {
        plan.warn(format!("the service did not start, so the daemon starts on demand: {error}"));
    }
    folder::write(&paths.stop_marker(), files::remove_optional)?;
    if managed || outdated || !args.no_service && start::is_allowed(paths) {
        let started = daemon::start(paths).await;
        plan.attempt(|plan| {
            plan.note(format!("The daemon is running, as pid {}.", started?.pid));
            Ok(())
        });
    }
    gnome::switch(&mut plan, true).await;
    if let Some(desktop) = desktop {
        desktop.install_app(&mut plan).await;
        if !args.no_service {
            desktop.start_tray(&mut plan).await;
        }
    }
    if args.tmux && super::tmux::init(context, true).await.is_ok() {
        plan.note("The running tmux has Beacon's keys and status line now.");
    }
    plan.report(context);
    if !context.json && !agents.is_empty() {
        output::say(next_step(&agents, install::tmux::is_set_up(paths)));
    }
    plan.outcome()
}

fn next_step(agents: &[Agent], has_popup: bool) -> String {
    let inbox = match has_popup {
        true => "In tmux, your prefix and then `b` opens the inbox.",
        false => {
            "`beacon status` shows the inbox, and `beacon install --apply --tmux` adds it to tmux."
        }
    };
    format!(
        "\nNext: start `{}`, give it a prompt, and switch to another window. Beacon alerts you when\nit needs you. {inbox}",
        agents[0].name()
    )
}

fn chosen_agents(context: &Context, args: &InstallArgs) -> Vec<Agent> {
    let is_chosen = |agent: &Agent| match args.agent.is_empty() {
        true => agent.is_on_path() || folder::exists(&agent.home(&context.paths)),
        false => args.agent.contains(agent),
    };
    Agent::all().filter(is_chosen).collect()
}

async fn choices(agent: Agent, args: &InstallArgs) -> Choices {
    let version = match agent.installer().oldest_version() {
        Some(_) => program::version(agent.name(), "--version").await,
        None => None,
    };
    let permissions = (args.with_permission_events || args.without_permission_events)
        .then_some(!args.without_permission_events);
    Choices { version, permissions, rewrites_hooks: args.rewrite_hooks }
}

/// The names of the files go to standard error, so that the output can be saved as it is.
async fn print(context: &Context, args: &InstallArgs, agents: Vec<Agent>) -> Result {
    let agents = if agents.is_empty() { Agent::all().collect() } else { agents };
    let mut snippets = Vec::new();
    for agent in agents {
        let choices = choices(agent, args).await;
        match agent.too_old(choices.version) {
            Some(why) => output::warn(&format!("{} gets no hooks: {why}", agent.name())),
            None => snippets.extend(install::snippets(agent, &context.paths, choices)?),
        }
    }
    if context.json {
        output::json(&serde_json::json!({ "files": snippets }));
        return Ok(());
    }
    for Snippet { path, text, .. } in &snippets {
        output::complain(&format!("For {}:", text::printable(path)));
        output::say(text.trim_end());
    }
    Ok(())
}
