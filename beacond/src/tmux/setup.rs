//! Keys and badges on one server. What was there before is kept in the server's own options, so
//! it outlives the daemon and dies with the server.

use beacon_core::Server;
use beacon_proto::v1::{ConfigureTmuxRequest, ConfigureTmuxResponse, TmuxAction};
use tokio::time::Instant;

use super::{Refusal, Tmux, command, publish};
use crate::lock;

/// The value of `@beacon_init` where tmux can tell a click on the segment.
pub const CLICKABLE: &str = "clickable";
const KEYS: [(&str, &str); 3] = [("popup", "b"), ("next", "N"), ("back", "B")];
/// Every binding of Beacon's holds this.
const OURS: &str = " tmux key ";
/// A job that fails or prints would put the pane into view mode.
const FOR_CLIENT: &str = "'#{client_name}' >/dev/null 2>&1 || true";
const CLICK: &str = "MouseDown1Status";
const BADGE: &str = "#{@beacon_badge}";

type Done<T = ()> = Result<T, command::Error>;

impl Tmux {
    pub async fn configure(
        &self,
        request: &ConfigureTmuxRequest,
    ) -> Result<ConfigureTmuxResponse, Refusal> {
        if request.action() == TmuxAction::UndoEverywhere {
            self.refresh().await;
            let servers: Vec<_> = lock(&self.servers).keys().cloned().collect();
            for server in servers {
                self.undo(&server).await?;
            }
            return Ok(ConfigureTmuxResponse::default());
        }
        let server = &self.server_of(&request.caller.clone().unwrap_or_default()).await?;
        let mut notes = Vec::new();
        match request.action() {
            TmuxAction::Init => notes = init(server, &request.program).await?,
            TmuxAction::Undo => self.undo(server).await?,
            TmuxAction::EnableBadges => enable_badges(server).await?,
            TmuxAction::DisableBadges if option(server, "@beacon_init").await?.is_empty() => {
                self.undo(server).await?
            }
            TmuxAction::DisableBadges => disable_badges(server).await?,
            TmuxAction::Unspecified | TmuxAction::UndoEverywhere => {}
        }
        self.list(server, Instant::now()).await;
        // From tmux.conf there are no panes yet, so the segment would stay empty for a while.
        if request.action() == TmuxAction::Init
            && option(server, "@beacon_status").await?.is_empty()
        {
            set(server, &[("@beacon_status", &super::segment::status(&[], None, 0))]).await?;
        }
        Ok(ConfigureTmuxResponse {
            initialised: !option(server, "@beacon_init").await?.is_empty(),
            badges: option(server, "pane-border-format").await?.starts_with(BADGE),
            notes,
        })
    }

    async fn undo(&self, server: &Server) -> Done {
        // No listing may set an option again in the middle of this.
        let listing = lock(&self.servers).entry(server.clone()).or_default().clone();
        let _listing = listing.lock().await;
        lock(&self.guards).remove(server).iter_mut().for_each(|guard| drop(guard.start_kill()));
        if option(server, "@beacon_status").await?.is_empty()
            && option(server, "@beacon_saved_border").await?.is_empty()
        {
            return Ok(());
        }
        disable_badges(server).await?;
        unbind(server).await?;
        set(server, &[("@beacon_init", ""), ("@beacon_status", "")]).await?;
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

async fn init(server: &Server, program: &str) -> Done<Vec<String>> {
    unbind(server).await?;
    let program = shlex::try_quote(program).unwrap_or_default();
    let shell = |action: &str| format!("{}{OURS}{action} {FOR_CLIENT}", program.replace('#', "##"));
    let mut notes = Vec::new();
    for (action, usual) in KEYS {
        let chosen = option(server, &format!("@beacon_{action}_key")).await?;
        let key = if chosen.is_empty() { usual } else { &chosen };
        if binding(server, "prefix", key).await.is_some() {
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
    let click = binding(server, "root", CLICK).await.filter(|_| version.trim() == "0");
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

async fn unbind(server: &Server) -> Done {
    let bound = command::run(server, &[&["list-keys", "-T", "prefix"]]).await.unwrap_or_default();
    for line in bound.lines().filter(|line| line.contains(OURS) && line.contains("beacon")) {
        let key = line
            .split_whitespace()
            .skip_while(|word| *word != "prefix")
            .nth(1)
            .and_then(shlex::split);
        command::run(server, &[&["unbind-key", "-T", "prefix", &key.unwrap_or_default().concat()]])
            .await?;
    }
    if binding(server, "root", CLICK).await.is_some_and(|click| click.contains("@beacon_click")) {
        let own = option(server, "@beacon_saved_click").await?;
        command::run(server, &[&["bind-key", "-T", "root", CLICK, &own]]).await?;
    }
    set(server, &[("@beacon_saved_click", ""), ("@beacon_click", "")]).await
}

/// The command that a key runs. tmux fails if there is none.
async fn binding(server: &Server, table: &str, key: &str) -> Option<String> {
    let listed = command::run(server, &[&["list-keys", "-T", table, key]]).await.ok()?;
    let command: Vec<_> =
        listed.split_whitespace().skip_while(|word| *word != table).skip(2).collect();
    (!command.is_empty()).then(|| command.join(" "))
}

async fn enable_badges(server: &Server) -> Done {
    let (format, place) =
        (option(server, "pane-border-format").await?, option(server, "pane-border-status").await?);
    if format.starts_with(BADGE) {
        return Ok(());
    }
    // If only the format was changed since, the place that was saved is still the user's.
    let saved = option(server, "@beacon_saved_border").await?;
    let place = if saved.is_empty() || place != "top" { place } else { saved };
    set(
        server,
        &[
            ("@beacon_saved_border", &place),
            ("pane-border-format", &format!("{BADGE}{format}")),
            ("pane-border-status", "top"),
        ],
    )
    .await
}

/// Whatever the user has changed in the meantime stays as they have it.
async fn disable_badges(server: &Server) -> Done {
    if let Some(format) = option(server, "pane-border-format").await?.strip_prefix(BADGE) {
        command::run(server, &[&["set", "-g", "pane-border-format", format]]).await?;
    }
    let saved = option(server, "@beacon_saved_border").await?;
    if !saved.is_empty() && option(server, "pane-border-status").await? == "top" {
        set(server, &[("pane-border-status", &saved)]).await?;
    }
    set(server, &[("@beacon_saved_border", "")]).await
}

/// A global option as it was set. Empty if it is not.
async fn option(server: &Server, name: &str) -> Done<String> {
    let value = command::run(server, &[&["show-options", "-gqv", name]]).await?;
    Ok(value.strip_suffix('\n').unwrap_or(&value).to_owned())
}

/// An empty value unsets the option.
async fn set(server: &Server, options: &[(&str, &str)]) -> Done {
    let words = |&(name, value): &(_, _)| {
        if str::is_empty(value) {
            vec!["set", "-gqu", name]
        } else {
            vec!["set", "-g", name, value]
        }
    };
    let commands: Vec<_> = options.iter().map(words).collect();
    command::run(server, &commands.iter().map(Vec::as_slice).collect::<Vec<_>>()).await.map(drop)
}
