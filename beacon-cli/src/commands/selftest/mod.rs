//! `beacon selftest`: proves each path through the installed daemon and app.
//!
//! macOS gives consent to the program that it holds responsible, so a scratch daemon would prove little.

mod report;
pub mod stand_in;
mod system;
mod trial;

use std::io::IsTerminal;
use std::process::Stdio;

use beacon_proto::client;
use beacon_proto::v1::{CheckHealthRequest, PingRequest};
use beacon_system::start;

use super::tmux;
use crate::context::Context;
use crate::error::Result;
use crate::install::{self, Desktop, Service, program_path};
use crate::program;
use report::{Miss, Outcome, Report};
use trial::Trial;

pub async fn run(context: &Context, unattended: bool) -> Result {
    let paths = &context.paths;
    let mut report = Report::new(context);
    report.add("system", Ok(system::describe().await));
    if cfg!(target_os = "macos") {
        report.add("macOS", Ok(system::describe_mac(paths).await));
    }
    report.add_finding(tmux::check_version().await);
    if !report.add("daemon", daemon(context).await) {
        return report.finish();
    }
    report.add_finding(Service::of_this_system(paths).check().await);
    for finding in Desktop::of_this_system(paths).check().await {
        report.add_finding(finding);
    }
    let is_attended = !unattended && std::io::stdin().is_terminal() && Desktop::is_present();
    turns(context, &mut report, is_attended).await?;
    report.add("window", window(is_attended).await);
    // The daemon's own check asks each terminal, for which macOS wants consent.
    if is_attended || !cfg!(target_os = "macos") {
        let health =
            context.call(async |daemon| daemon.check_health(CheckHealthRequest {}).await).await;
        let findings = health.map(|it| it.findings).unwrap_or_default().into_iter();
        findings
            .filter(|it| ["banners", "sounds", "terminal", "folders"].contains(&&*it.part))
            .for_each(|it| report.add_finding(it));
    }
    report.finish()
}

/// For what no program can see.
fn witnessed(question: &str) -> Outcome {
    match crate::ask::agrees(question)? {
        true => Ok(format!("{question} Yes.")),
        false => Err(Miss::Failed(format!("{question} No."))),
    }
}

async fn daemon(context: &Context) -> Outcome {
    let daemon = context.call(async |daemon| daemon.ping(PingRequest {}).await).await?;
    match install::is_outdated(&daemon) {
        true => {
            Err(Miss::Failed("another build is running; run `beacon install --apply`".to_owned()))
        }
        false => Ok(format!("beacond {} answers", daemon.version)),
    }
}

async fn turns(context: &Context, report: &mut Report<'_>, is_attended: bool) -> Result {
    let mut trial = Trial::new(context)?;
    let words = words(&trial)?;
    // The person can be taken only to a pane of the server that they are on.
    let may_have_pane = client::caller().tmux_socket.is_some() || !is_attended;
    let pane = if may_have_pane { tmux::open_window(&words).await.ok() } else { None };
    let start = || {
        tokio::process::Command::new(&words[0])
            .args(&words[1..])
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .spawn()
    };
    let _child = pane.is_none().then(start).transpose()?;
    if !report.add("hook", trial.advance().await) {
        return Ok(());
    }
    report.add(
        "place",
        match pane.is_some() || std::io::stdin().is_terminal() {
            true => trial.place(pane.as_deref()).await,
            false => Err(Miss::Skipped("there is no tmux and no terminal here".to_owned())),
        },
    );
    report.add("files", trial.files().await);
    report.add("repository", trial.repository().await);
    if is_attended {
        trial.send_away("click it").await;
    }
    report.add("turn", trial.advance().await);
    report.add("alert", trial.alert(is_attended).await);
    if is_attended {
        if report.add("click", trial.marked_read().await) {
            report.add("in front", trial.in_front().await);
        }
        if cfg!(target_os = "macos") {
            report.add("sound", witnessed("Did that banner come with a sound?"));
            report.add("no window", witnessed("Did Beacon's own window stay closed at the click?"));
        }
        let acknowledge = async {
            trial.advance().await?;
            trial.send_away("choose its Mark read button").await;
            trial.advance().await?;
            trial.marked_read().await
        };
        report.add("acknowledge", acknowledge.await);
    } else {
        report.add("click", Err(Miss::Skipped("it needs you, at a desktop".to_owned())));
    }
    report.add("exit", trial.end().await);
    Ok(())
}

/// A pane has its server's variables, which may lead to another daemon.
fn words(trial: &Trial) -> Result<Vec<String>> {
    let variables =
        start::own_path_variables().map(|(name, path)| format!("{name}={}", path.display()));
    let search_path = format!("PATH={}", client::search_path());
    let program = [program_path("beacon")?, "stand-in".into(), trial.folder.path().into()];
    let program = program.map(|word| word.to_string_lossy().into_owned());
    Ok(["/usr/bin/env".to_owned(), search_path]
        .into_iter()
        .chain(variables)
        .chain(program)
        .collect())
}

async fn window(is_attended: bool) -> Outcome {
    if !is_attended || !Desktop::is_installed() {
        return Err(Miss::Skipped("it needs you, and the desktop part".to_owned()));
    }
    let tray = program_path("beacon-tray")?;
    program::run(&tray.to_string_lossy(), &["--follow=beacon://inbox"])
        .await
        .map_err(Miss::Failed)?;
    Ok("beacon://inbox opened the window".to_owned())
}
