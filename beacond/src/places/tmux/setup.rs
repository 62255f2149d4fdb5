//! Keys and badges on one server. What was there before is kept in the server's own options, so
//! it outlives the daemon and dies with the server.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use beacon_core::Server;
use beacon_proto::v1::{ConfigureTmuxRequest, ConfigureTmuxResponse, Finding, TmuxAction};
use beacon_system::places::tmux::sidebar;
use futures_util::future::join_all;

use super::layout::CLICKABLE;
use super::options::{Done, option, set};
use super::{Tmux, badges, command, publish, status};
use crate::places::Places;
use crate::places::place::Place;
use crate::places::refusal::Refusal;

const KEYS: [(&str, &str); 4] = [("popup", "b"), ("next", "N"), ("back", "B"), ("sidebar", "S")];
/// Every binding of Beacon's holds this.
const OURS: &str = " tmux key ";
/// A job that fails or prints would put the pane into view mode.
const FOR_CLIENT: &str = "'#{client_name}' >/dev/null 2>&1 || true";
const CLICK: &str = "MouseDown1Status";
const SPARE_TABLE: &str = "beacon-spare";

impl Places {
    pub async fn undo_everywhere(&self) -> Result<(), Refusal> {
        for server in self.known_servers().iter().filter(|server| self.tmux.serves(server)) {
            self.undo(server).await?;
        }
        Ok(())
    }

    /// `listing` lists the server, which brings its options up to date.
    pub async fn configure_tmux(
        self: &Arc<Self>,
        server: &Server,
        request: &ConfigureTmuxRequest,
        listing: impl Future<Output = ()>,
    ) -> Result<ConfigureTmuxResponse, Refusal> {
        let mut notes = Vec::new();
        match request.action() {
            TmuxAction::Init => {
                notes = init(server, &request.program, request.status).await?;
                if request.status {
                    tokio::spawn(self.clone().outlast_themes(server.clone()));
                }
            }
            TmuxAction::Undo => self.undo(server).await?,
            TmuxAction::EnableBadges => badges::enable(server).await?,
            TmuxAction::DisableBadges if option(server, "@beacon_init").await?.is_empty() => {
                self.undo(server).await?
            }
            TmuxAction::DisableBadges => {
                // A listing in the middle of this would restore them.
                let _held = self.hold(server).await;
                badges::disable(server).await?
            }
            TmuxAction::Unspecified | TmuxAction::UndoEverywhere => {}
        }
        listing.await;
        // From tmux.conf there are no panes yet, so the segment would stay empty for a while.
        if request.action() == TmuxAction::Init
            && option(server, "@beacon_status").await?.is_empty()
        {
            let empty = super::segment::status(&[], None, 0);
            set(server, &[("@beacon_status", &empty), ("@beacon_counts", &empty)]).await?;
        }
        Ok(ConfigureTmuxResponse {
            initialised: !option(server, "@beacon_init").await?.is_empty(),
            badges: badges::are_on(server).await?,
            notes,
        })
    }

    /// The keys that `init` could not bind, or that have been bound to something else since.
    pub async fn key_findings(&self) -> Vec<Finding> {
        let mut servers = self.known_servers();
        servers.retain(|server| self.tmux.serves(server));
        join_all(servers.iter().map(missing_keys)).await.into_iter().flatten().flatten().collect()
    }

    /// A theme may set its formats a moment after `tmux.conf` has been read.
    async fn outlast_themes(self: Arc<Self>, server: Server) -> Done {
        for seconds in [1, 3] {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            let _held = self.hold(&server).await;
            if !option(&server, status::SAVED).await?.is_empty() {
                status::enable(&server).await?;
            }
        }
        Ok(())
    }

    async fn undo(&self, server: &Server) -> Done {
        // No listing may set an option again in the middle of this.
        let _held = self.hold(server).await;
        self.tmux.stop_cleaner(server);
        undo_sidebar(server).await?;
        if option(server, "@beacon_status").await?.is_empty()
            && option(server, "@beacon_saved_border").await?.is_empty()
        {
            return Ok(());
        }
        badges::disable(server).await?;
        status::disable(server).await?;
        unbind(server).await?;
        set(server, &[("@beacon_init", ""), ("@beacon_status", ""), ("@beacon_counts", "")])
            .await?;
        for line in
            command::run(server, &[&["list-panes", "-a", "-F", publish::CLEAR]]).await?.lines()
        {
            let commands: Vec<Vec<_>> =
                line.split(';').map(|command| command.split_whitespace().collect()).collect();
            command::run(server, &commands.iter().map(Vec::as_slice).collect::<Vec<_>>()).await?;
        }
        Ok(())
    }
}

/// `beacon tmux init` while no daemon runs. One that starts later finds the server set up.
pub fn set_up_alone(
    socket: &Path,
    program: &str,
    with_status: bool,
) -> Result<Vec<String>, Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let server = Tmux::default().server_at(socket).await.ok_or("no tmux server answers")?;
        let notes = init(&server, program, with_status).await?;
        let stopped = super::segment::STOPPED;
        set(&server, &[("@beacon_status", stopped), ("@beacon_counts", stopped)]).await?;
        Ok(notes)
    })
}

/// The sidebar's own process closes its panes, and takes its hooks away.
async fn undo_sidebar(server: &Server) -> Done {
    if option(server, sidebar::RESTORE_OPTIONS[0]).await?.is_empty() {
        return Ok(());
    }
    command::run(server, &[&["set", "-gqu", sidebar::STATE], &sidebar::WAKE]).await?;
    for (hook, ours) in sidebar::RESTORE_HOOKS {
        set(server, &[(hook, &option(server, hook).await?.replace(ours, ""))]).await?;
    }
    set(server, &sidebar::RESTORE_OPTIONS.map(|name| (name, ""))).await
}

async fn init(server: &Server, program: &str, with_status: bool) -> Done<Vec<String>> {
    if with_status {
        status::enable(server).await?;
    }
    unbind(server).await?;
    let program = shlex::try_quote(program).unwrap_or_default();
    let shell = |action: &str| format!("{}{OURS}{action} {FOR_CLIENT}", program.replace('#', "##"));
    let mut notes = Vec::new();
    for (action, usual) in KEYS {
        let key = &key_for(server, action, usual).await?;
        if is_taken(server, key).await? {
            notes.push(format!("prefix {key} is taken, so {action} has no key; choose one with @beacon_{action}_key"));
        } else {
            command::run(
                server,
                &[&["bind-key", "-T", "prefix", key, "run-shell", "-b", &shell(action)]],
            )
            .await?;
            notes.push(format!("prefix {key}: {action}"));
        }
    }
    // From 3.4, tmux can name a part of the status line. Its own binding is wrapped, and a user's is left.
    let version = command::run(
        server,
        &[&["display-message", "-p", "#{m/r:^3\\.[0-3]([^0-9]|$),#{version}}"]],
    )
    .await?;
    let click = click_command(&bindings(server).await?).filter(|_| version.trim() == "0");
    let click =
        click.filter(|own| ["select-window -t =", "switch-client -t ="].contains(&own.as_str()));
    if let Some(own) = &click {
        set(
            server,
            &[("@beacon_saved_click", own), ("@beacon_click", &format!("{program}{OURS}popup"))],
        )
        .await?;
        // The path goes through an option, which spares it a second level of quoting.
        let popup = &format!("run-shell -b \"#{{@beacon_click}} {FOR_CLIENT}\"");
        command::run(
            server,
            &[&[
                "bind-key",
                "-T",
                "root",
                CLICK,
                "if-shell",
                "-F",
                "#{==:#{mouse_status_range},beacon}",
                popup,
                own,
            ]],
        )
        .await?;
    }
    set(server, &[("@beacon_init", if click.is_some() { CLICKABLE } else { "on" })]).await?;
    Ok(notes)
}

async fn key_for(server: &Server, action: &str, usual: &str) -> Done<String> {
    let chosen = option(server, &format!("@beacon_{action}_key")).await?;
    Ok(if chosen.is_empty() { usual.to_owned() } else { chosen })
}

async fn missing_keys(server: &Server) -> Done<Vec<Finding>> {
    let mut findings = Vec::new();
    if option(server, "@beacon_init").await?.is_empty() {
        return Ok(findings);
    }
    let mut bound = bindings(server).await?;
    bound.retain(|one| one.key != CLICK);
    for (action, usual) in KEYS {
        if bound.iter().any(|one| one.command.contains(&format!("{OURS}{action}"))) {
            continue;
        }
        let key = key_for(server, action, usual).await?;
        let socket = server.socket.display();
        let message =
            format!("prefix {key} is taken or unbound, so {action} has no key at {socket}");
        let fix = format!(
            "name a free key with `set -g @beacon_{action}_key KEY`, then run `beacon tmux init`"
        );
        findings.push(Finding::notice("tmux", message).with_fix(fix));
    }
    Ok(findings)
}

async fn unbind(server: &Server) -> Done {
    let bound = bindings(server).await?;
    for ours in bound.iter().filter(|one| {
        one.table == "prefix" && one.command.contains(OURS) && one.command.contains("beacon")
    }) {
        let key = shlex::split(&ours.key).unwrap_or_default().concat();
        command::run(server, &[&["unbind-key", "-T", "prefix", &key]]).await?;
    }
    if click_command(&bound).is_some_and(|click| click.contains("@beacon_click")) {
        let own = option(server, "@beacon_saved_click").await?;
        command::run(server, &[&["bind-key", "-T", "root", CLICK, &own]]).await?;
    }
    set(server, &[("@beacon_saved_click", ""), ("@beacon_click", "")]).await
}

struct KeyBinding {
    table: String,
    /// In tmux's own spelling and quoting.
    key: String,
    command: String,
}

/// All of them, since tmux 3.7 does not print a single one.
async fn bindings(server: &Server) -> Done<Vec<KeyBinding>> {
    let parse = |line: &str| {
        let mut words = line.split_whitespace().skip_while(|word| *word != "-T").skip(1);
        let table = words.next()?.to_owned();
        let key = words.next()?.to_owned();
        Some(KeyBinding { table, key, command: Vec::from_iter(words).join(" ") })
    };
    Ok(command::run(server, &[&["list-keys"]]).await?.lines().filter_map(parse).collect())
}

/// A key has several spellings, so it is bound in a spare table to learn tmux's own.
async fn is_taken(server: &Server, key: &str) -> Done<bool> {
    command::run(server, &[&["bind-key", "-T", SPARE_TABLE, "--", key, "refresh-client"]]).await?;
    let bound = bindings(server).await;
    command::run(server, &[&["unbind-key", "-a", "-T", SPARE_TABLE]]).await?;
    let bound = bound?;
    let keys = |table| bound.iter().filter(move |one| one.table == table).map(|one| &one.key);
    Ok(keys(SPARE_TABLE).any(|key| keys("prefix").any(|taken| taken == key)))
}

fn click_command(bound: &[KeyBinding]) -> Option<String> {
    Some(bound.iter().find(|one| one.table == "root" && one.key == CLICK)?.command.clone())
}
