//! `beacon tmux` and `beacon tui`

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::Command;

use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::{Caller, ConfigureTmuxRequest, Shortcut, TmuxAction};
use beacon_proto::{client, origin, process, start, text};
use clap::ValueEnum;

use super::jump;
use crate::args::{Agent, ClientArg, Key, TmuxCommand};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::install::program_path;

pub async fn run(context: &Context, command: TmuxCommand) -> Result {
    let action = match command {
        TmuxCommand::Popup(asker) => return popup(asker.client),
        TmuxCommand::Key { key, client } => return pressed(context, key, client).await,
        TmuxCommand::Init { undo: false } => TmuxAction::Init,
        TmuxCommand::Init { undo: true } => TmuxAction::Undo,
        TmuxCommand::EnableBadges => TmuxAction::EnableBadges,
        TmuxCommand::DisableBadges => TmuxAction::DisableBadges,
        TmuxCommand::BadgeStatus => TmuxAction::Unspecified,
    };
    let program = program_path("beacon")?.to_string_lossy().into_owned();
    let request =
        ConfigureTmuxRequest { caller: Some(client::caller()), action: action.into(), program };
    let now = context.call(async |daemon| daemon.configure_tmux(request).await).await?;
    let line = match action {
        TmuxAction::Init => now.notes.join("\n"),
        TmuxAction::Undo => {
            "Beacon's keys, options and badges are gone from this server.".to_owned()
        }
        _ => format!("This server's badges are {}.", if now.badges { "on" } else { "off" }),
    };
    // From tmux.conf, any output would cover the first pane.
    if context.json || action == TmuxAction::Unspecified || std::io::stdout().is_terminal() {
        context.tell(serde_json::json!({"initialised": now.initialised, "badges": now.badges, "notes": now.notes}), line);
    }
    Ok(())
}

pub async fn tui(context: &Context, asker: ClientArg) -> Result {
    if !std::io::stdout().is_terminal() {
        return Err(Error::new("the popup needs a terminal", "use `beacon status` in a pipe"));
    }
    let installed = Agent::value_variants()
        .iter()
        .map(|agent| agent.name().to_owned())
        .filter(|name| which::which(name).is_ok());
    let caller = Caller { tmux_client: asker.client, ..client::caller() };
    Ok(beacon_tui::run(&context.paths, caller, installed.collect()).await?)
}

fn popup(client: Option<String>) -> Result {
    let client = match client {
        Some(client) => client,
        None => tmux(&["display-message", "-p", "#{client_name}"])?.trim().to_owned(),
    };
    // A popup gets the server's environment, which may not know where this Beacon is.
    let variables =
        start::path_variables().map(|(name, path)| format!("{name}={}", path.display()));
    let program = [
        program_path("beacon")?.to_string_lossy().into_owned(),
        "tui".to_owned(),
        "--client".to_owned(),
        client.clone(),
    ];
    let words: Vec<_> = ["env".to_owned(), format!("PATH={}", client::search_path())]
        .into_iter()
        .chain(variables)
        .chain(program)
        .collect();
    let line = shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default();
    tmux(&[
        "display-popup",
        "-E",
        "-c",
        &client,
        "-w",
        "94%",
        "-h",
        "88%",
        "-d",
        "#{pane_current_path}",
        &line,
    ])
    .map(drop)
}

/// A key has no terminal, so what goes wrong is shown in the status line.
async fn pressed(context: &Context, key: Key, client: String) -> Result {
    let go = async |shortcut: Shortcut| {
        jump::run(
            context,
            Destination::Shortcut(shortcut.into()),
            ClientArg { client: Some(client.clone()) },
        )
        .await
    };
    let result = match key {
        Key::Popup => popup(Some(client.clone())),
        Key::Next => go(Shortcut::Next).await,
        Key::Back => go(Shortcut::Back).await,
    };
    result.or_else(|error| {
        let message = format!("Beacon: {}", text::for_tmux_message(&error.message));
        // tmux 3.2 cannot be given a client, and picks the one used last.
        tmux(&["display-message", "-c", &client, &message])
            .or_else(|_| tmux(&["display-message", &message]))
            .map(drop)
    })
}

/// A key runs with the server's `PATH`, which lacks tmux if a terminal started it by its full path.
fn program() -> PathBuf {
    let of_server = || {
        let (_, pid) = origin::parse_tmux(&std::env::var("TMUX").ok()?)?;
        process::executable(pid?).filter(|program| program.ends_with("tmux"))
    };
    which::which("tmux").ok().or_else(of_server).unwrap_or("tmux".into())
}

fn tmux(arguments: &[&str]) -> Result<String> {
    let failed = |why: &str| {
        Error::new(
            format!("tmux failed: {}", text::line(why)),
            "run this inside tmux, or use `beacon tui`",
        )
    };
    let output = Command::new(program())
        .arg("-u")
        .args(arguments)
        .output()
        .map_err(|error| failed(&error.to_string()))?;
    // A popup that was closed from outside gives a status, and no complaint.
    if !output.status.success() && !output.stderr.is_empty() {
        return Err(failed(&String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
