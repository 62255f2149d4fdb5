//! `beacon tmux`, `beacon tui`, `beacon sidebar` and `beacon attach`, and what other commands ask of tmux.

use std::io::{IsTerminal, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::{
    Caller, ConfigureTmuxRequest, ConfigureTmuxResponse, Finding, GetSessionRequest, Route,
    Shortcut, Target, TmuxAction,
};
use beacon_proto::{Reason, client};
use beacon_system::places::{self, own_environment, tmux};
use beacon_system::{start, text};
use beacon_tui::sidebar::{self, Switch};

use super::{daemon, jump};
use crate::agent::Agent;
use crate::args::{self, ClientArg, Key, SidebarJob, TmuxCommand};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::install::program_path;
use crate::{folder, program};

/// On a terminal with fewer rows, the popup takes all of it.
const SMALL_ROWS: u32 = 32;
const OLDEST_VERSION: [u32; 3] = [3, 2, 0];

pub async fn run(context: &Context, command: TmuxCommand) -> Result {
    let with_status = matches!(command, TmuxCommand::Init { status: true, .. });
    let action = match command {
        TmuxCommand::Popup(asker) => return popup(asker.client),
        TmuxCommand::Key { key, client } => return pressed(context, key, client).await,
        TmuxCommand::Sidebar { job } => return sidebar_job(context, job).await,
        TmuxCommand::Init { undo: false, .. } => TmuxAction::Init,
        TmuxCommand::Init { undo: true, .. } => TmuxAction::Undo,
        TmuxCommand::EnableBadges => TmuxAction::EnableBadges,
        TmuxCommand::DisableBadges => TmuxAction::DisableBadges,
        TmuxCommand::BadgeStatus => TmuxAction::Unspecified,
    };
    let now = match action {
        TmuxAction::Init => init(context, with_status).await?,
        _ => configure(context, action, false).await?,
    };
    let line = match action {
        TmuxAction::Init => now.notes.join("\n"),
        TmuxAction::Undo => {
            "Beacon's keys, options and badges are gone from this server.".to_owned()
        }
        _ => format!("This server's badges are {}.", if now.badges { "on" } else { "off" }),
    };
    // From tmux.conf, any output would cover the first pane.
    if context.json || action == TmuxAction::Unspecified || std::io::stdout().is_terminal() {
        context.print_result(serde_json::json!({"initialised": now.initialised, "badges": now.badges, "notes": now.notes}), line);
    }
    Ok(())
}

async fn configure(
    context: &Context,
    action: TmuxAction,
    status: bool,
) -> Result<ConfigureTmuxResponse> {
    let program = program_path("beacon")?.to_string_lossy().into_owned();
    let request = ConfigureTmuxRequest {
        caller: Some(client::caller()),
        action: action.into(),
        program,
        status,
    };
    context.call(async |daemon| daemon.configure_tmux(request).await).await
}

pub async fn init(context: &Context, with_status: bool) -> Result<ConfigureTmuxResponse> {
    let done = bind_keys(context, with_status).await?;
    sidebar_server(context)?.follow_restores()?;
    Ok(done)
}

async fn bind_keys(context: &Context, with_status: bool) -> Result<ConfigureTmuxResponse> {
    match configure(context, TmuxAction::Init, with_status).await {
        Err(error) if error.reason() == Some(Reason::NoDaemon) => {}
        other => return other,
    }
    let socket = client::caller().tmux_socket.map_or_else(places::default_socket, PathBuf::from);
    let words =
        ["--set-up".into(), socket, program_path("beacon")?, with_status.to_string().into()];
    let said = program::run(&program_path("beacond")?.to_string_lossy(), &words).await;
    let notes = said
        .map_err(|error| Error::new(error, "run this inside tmux"))?
        .lines()
        .map(str::to_owned)
        .collect();
    Ok(ConfigureTmuxResponse { initialised: true, badges: false, notes })
}

/// Runs a program in the background: in a window of the caller's server, or else on a server of its
/// own that ends with it. Gives the pane.
pub async fn open_window(words: &[String]) -> std::result::Result<String, String> {
    let start: &[&str] = match client::caller().tmux_socket {
        Some(_) => &["new-window"],
        None => &["-L", "beacon-selftest", "-f", "/dev/null", "new-session"],
    };
    let start = [start, &["-d", "-n", "selftest", "-P", "-F", "#{pane_id}"]].concat();
    let words = Vec::from_iter(start.into_iter().chain(words.iter().map(String::as_str)));
    Ok(program::run(&find_program(None).to_string_lossy(), &words).await?.trim().to_owned())
}

pub async fn tui(context: &Context, asker: ClientArg) -> Result {
    if !std::io::stdout().is_terminal() {
        return Err(Error::new("the popup needs a terminal", "use `beacon status` in a pipe"));
    }
    let installed =
        Agent::all().filter(|agent| agent.is_on_path()).map(|agent| agent.name().to_owned());
    let caller = Caller { tmux_client: asker.client, ..client::caller() };
    // The popup reads the current folder, and must open even if that does not answer.
    if folder::current().is_none() {
        let _ = std::env::set_current_dir(&context.paths.home);
    }
    Ok(beacon_tui::run(&context.paths, caller, installed.collect()).await?)
}

pub async fn sidebar(context: &Context, state: Option<args::Switch>) -> Result {
    let is_on = switch_sidebar(context, state).await?;
    // From tmux.conf, any output would cover the first pane.
    if context.json || std::io::stdout().is_terminal() {
        let line = format!("The sidebar is {}.", if is_on { "on" } else { "off" });
        context.print_result(serde_json::json!({"sidebar": is_on}), line);
    }
    Ok(())
}

async fn switch_sidebar(context: &Context, state: Option<args::Switch>) -> Result<bool> {
    let is_on = sidebar_server(context)?.switch(match state {
        Some(args::Switch::On) => Switch::On,
        Some(args::Switch::Off) => Switch::Off,
        None => Switch::Toggle,
    })?;
    // The sidebar itself says so if there is no daemon.
    if is_on && start::is_allowed(&context.paths) {
        let _ = daemon::start(&context.paths).await;
    }
    Ok(is_on)
}

async fn sidebar_job(context: &Context, job: SidebarJob) -> Result {
    let server = sidebar_server(context)?;
    Ok(match job {
        SidebarJob::BeforeRestore => server.switch(Switch::BeforeRestore).map(drop),
        SidebarJob::AfterRestore => server.switch(Switch::AfterRestore).map(drop),
        SidebarJob::Keep | SidebarJob::KeepRestored => {
            let mut server = server;
            server.is_restored = matches!(job, SidebarJob::KeepRestored);
            // It outlives the terminal that turned it on.
            let _ = rustix::process::setsid();
            let tell_starter = || drop(writeln!(std::io::stdout()));
            sidebar::keep(&context.paths, server, tell_starter).await
        }
    }?)
}

fn sidebar_server(context: &Context) -> Result<sidebar::Server> {
    let named = places::server_named_by(&own_environment);
    let socket = named.as_ref().map_or_else(places::default_socket, |it| it.socket.clone().into());
    let variable = format!("TMUX={},,", socket.display());
    let command = own_command(variable, &["tmux", "sidebar"])?;
    let pid = named.and_then(|server| server.server_pid);
    sidebar::Server::at(&context.paths, socket, pid, command)
        .map_err(|error| Error::new(format!("tmux failed: {error}"), "run this inside tmux"))
}

/// A shell line for tmux, whose own environment may not know where this Beacon is.
fn own_command(variable: String, arguments: &[&str]) -> Result<String> {
    let folders = start::all_path_variables().into_iter();
    let folders = folders.map(|(name, path)| format!("{name}={}", path.display()));
    let program = program_path("beacon")?.to_string_lossy().into_owned();
    let start =
        Vec::from_iter(["env".to_owned(), variable].into_iter().chain(folders).chain([program]));
    let words = start.iter().map(String::as_str).chain(arguments.iter().copied());
    Ok(shlex::try_join(words).unwrap_or_default())
}

pub async fn attach(context: &Context, name: String) -> Result {
    let request = GetSessionRequest { target: Some(Target { name }), caller: None };
    let session = context
        .call(async |daemon| daemon.get_session(request).await)
        .await?
        .session
        .unwrap_or_default();
    let pane = session
        .pane
        .filter(|_| session.host.is_none())
        .ok_or(Error::new("it has no pane here", "`beacon explain` says why"))?;
    let mut attach = Command::new(find_program(Some(pane.server_pid)));
    let error = attach.args(["-u", "-S", &pane.socket, "attach", "-t", &pane.id]).exec();
    Err(Error::new(format!("cannot run tmux: {error}"), "put tmux on PATH"))
}

/// Refuses a pane that is known not to exist. A server that does not answer proves nothing.
pub async fn require_pane(route: &Route, pane: u32) -> Result {
    let program = find_program(route.server.map(|server| server.pid));
    let list = ["-S", &route.socket, "list-panes", "-a", "-F", "#{pane_id}"];
    let pane = format!("%{pane}");
    let is_missing = match program::run(&program.to_string_lossy(), &list).await {
        Ok(panes) => panes.lines().all(|listed| listed != pane),
        Err(why) => why.contains("no server running") || is_gone(&route.socket),
    };
    if is_missing {
        return Err(Error::new(
            format!("there is no pane {pane} on the tmux server at {}", route.socket),
            "`tmux list-panes -a` names the panes; for another server, set TMUX to its socket",
        ));
    }
    Ok(())
}

fn is_gone(socket: &str) -> bool {
    folder::read(socket.as_ref(), |socket| matches!(socket.try_exists(), Ok(false)))
        .unwrap_or(false)
}

fn find_program(server_pid: Option<u32>) -> PathBuf {
    let on_path = || folder::programs("tmux").next();
    let best = || folder::read("PATH".as_ref(), move |_| tmux::program(server_pid)).ok();
    let found =
        if server_pid.is_some() { best().or_else(on_path) } else { on_path().or_else(best) };
    found.unwrap_or("tmux".into())
}

/// Takes Beacon's keys and borders off every server. The error is a warning for the person.
pub async fn undo_everywhere(context: &Context) -> std::result::Result<(), String> {
    let warning = |error: Error| {
        format!("tmux may keep Beacon's keys and borders until it restarts: {}", error.message)
    };
    ask_daemon_to_undo(context).await.map_err(warning)
}

/// The daemon does this, so a stopped one is started for it if there is any server.
async fn ask_daemon_to_undo(context: &Context) -> Result {
    let has_servers =
        tmux::socket_folder().read_dir().is_ok_and(|mut sockets| sockets.next().is_some());
    if !has_servers && client::ping(&context.paths).await.is_err() {
        return Ok(());
    }
    daemon::start(&context.paths).await?;
    let request =
        ConfigureTmuxRequest { action: TmuxAction::UndoEverywhere.into(), ..Default::default() };
    context.call(async |daemon| daemon.configure_tmux(request).await).await.map(drop)
}

pub async fn check_version() -> Finding {
    match program::version(&find_program(None).to_string_lossy(), "-V").await {
        Some(version) if version < OLDEST_VERSION => {
            Finding::fault("tmux", "it is older than 3.2", "upgrade tmux")
        }
        Some([major, minor, _]) => Finding::ok("tmux", format!("version {major}.{minor}")),
        None => Finding::ok(
            "tmux",
            "not installed; only the popup's keys, sending, launching and restoring need it",
        ),
    }
}

fn popup(client: Option<String>) -> Result {
    let client = match client {
        Some(client) => client,
        None => run_tmux(&["display-message", "-p", "#{client_name}"])?.trim().to_owned(),
    };
    let line =
        own_command(format!("PATH={}", client::search_path()), &["tui", "--client", &client])?;
    let sizes = run_tmux(&["list-clients", "-F", "#{client_name} #{client_height}"])?;
    let rows =
        sizes.lines().find_map(|line| line.strip_prefix(&format!("{client} "))?.parse().ok());
    let is_small = rows.is_some_and(|rows: u32| rows < SMALL_ROWS);
    let [width, height] = if is_small { ["100%", "100%"] } else { ["94%", "88%"] };
    let place = ["-c", &client, "-w", width, "-h", height, "-d", "#{pane_current_path}"];
    run_tmux(&[&["display-popup", "-E"], &place[..], &[&line]].concat()).map(drop)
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
        Key::Sidebar => switch_sidebar(context, None).await.map(drop),
    };
    result.or_else(|error| {
        let message = format!("Beacon: {}", tmux::escape_message(&error.message));
        // tmux 3.2 cannot be given a client, and picks the one used last.
        run_tmux(&["display-message", "-c", &client, &message])
            .or_else(|_| run_tmux(&["display-message", &message]))
            .map(drop)
    })
}

fn run_tmux(arguments: &[&str]) -> Result<String> {
    let failed = |why: &str| {
        Error::new(
            format!("tmux failed: {}", text::line(why)),
            "run this inside tmux, or use `beacon tui`",
        )
    };
    let server = places::server_named_by(&own_environment);
    let output = Command::new(find_program(server.and_then(|server| server.server_pid)))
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
