//! Opens a window, and keeps what its program said if that ends at once.

use beacon_core::{Pane, PaneId, RestorePoint, Server};
use beacon_system::places::tmux;

use super::{Tmux, command};
use crate::places::Environment;
use crate::places::place::{NewWindow, Program, Reopening, Result, Spot, Windows};
use crate::places::refusal::Refusal;

/// Marks a held pane whose pipe is Beacon's.
const PIPED: &str = "@beacon_piped";
/// Holds a new pane until its options and variables are set.
const STAND_IN: [&str; 2] = ["/bin/sleep", "60"];

#[tonic::async_trait]
impl Windows for Tmux {
    async fn open(&self, server: &Server, window: NewWindow<'_>) -> Result<PaneId> {
        let session = window.workspace_id.map(|id| format!("{id}:")).unwrap_or_default();
        let name = tmux::escape_format(window.name);
        let new = ["new-window", "-d", "-P", "-F", "#{pane_id}", "-t", &session, "-n", &name];
        let opened = command::run(server, &[&[&new[..], &STAND_IN].concat()]).await?;
        let id = PaneId::parse(opened.trim())
            .ok_or_else(|| Refusal::CannotLaunch("tmux opened no window".to_owned()))?;
        let target = id.to_string();
        let hold = ["set-option", "-p", "-t", &target, "remain-on-exit", "on"];
        // tmux drops what an ended program wrote last, unless the pane is piped. The person may pipe it too.
        let pipe = format!(
            "pipe-pane -t {target} 'exec cat >/dev/null' ; set-option -p -t {target} {PIPED} 1"
        );
        let drain = ["if-shell", "-F", "-t", &target, "#{?pane_pipe,0,1}", &pipe];
        let first: &[&[&str]] = if window.is_held { &[&hold, &drain] } else { &[] };
        window.program.start(server, id, first).await
    }

    async fn reopen(&self, server: &Server, reopening: Reopening<'_>) -> Result<PaneId> {
        let pane = make_pane(server, reopening.point, reopening.spot).await?;
        reopening.program.start(server, pane, &[]).await
    }

    async fn start_in(&self, pane: &Pane, program: Program<'_>) -> Result {
        program.start(&pane.server, pane.id, &[]).await.map(drop)
    }

    async fn close(&self, pane: &Pane) -> Result {
        command::run(&pane.server, &[&["kill-pane", "-t", &pane.id.to_string()]]).await?;
        Ok(())
    }

    async fn environment(&self, server: &Server, workspace: Option<&str>) -> Result<Environment> {
        let mut lines = command::run(server, &[&["show-environment", "-g"]]).await?;
        if let Some(name) = workspace {
            // The workspace may be yet to be made.
            let own =
                command::run(server, &[&["show-environment", "-t", &format!("={name}")]]).await;
            lines.extend(own);
        }
        let mut environment = Environment::new();
        for line in lines.lines() {
            match line.split_once('=') {
                Some((name, value)) => environment.insert(name.to_owned(), value.to_owned()),
                None => environment.remove(line.strip_prefix('-').unwrap_or_default()),
            };
        }
        Ok(environment)
    }

    async fn last_words(&self, pane: &Pane) -> Result<Option<(bool, String)>> {
        let target = pane.id.to_string();
        let state = ["display-message", "-p", "-t", &target, "#{pane_dead} #{pane_dead_status}"];
        let screen = ["capture-pane", "-p", "-J", "-S", "-100", "-t", &target];
        let output = command::capture(&pane.server, &[&state, &screen]).await?;
        let (state, screen) = output.split_once('\n').unwrap_or_default();
        let own = screen
            .lines()
            .filter(|line| !line.trim().is_empty() && !line.starts_with("Pane is dead"));
        Ok(state
            .strip_prefix("1 ")
            .map(|status| (status == "0", Vec::from_iter(own.map(str::trim_end)).join("\n"))))
    }

    async fn release(&self, pane: &Pane) -> Result {
        let target = pane.id.to_string();
        let unset = ["set-option", "-pu", "-t", &target, "remain-on-exit"];
        let kill = format!("kill-pane -t {target}");
        let unpipe = format!(
            "if-shell -F -t {target} '#{{{PIPED}}}' 'set-option -pu -t {target} {PIPED} ; pipe-pane -t {target}'"
        );
        let close = ["if-shell", "-F", "-t", &target, "#{pane_dead}", &kill, &unpipe];
        command::run(&pane.server, &[&unset, &close]).await?;
        Ok(())
    }
}

impl Program<'_> {
    /// Runs it in the place of what the pane has, after the commands `first`.
    async fn start(&self, server: &Server, pane: PaneId, first: &[&[&str]]) -> Result<PaneId> {
        let target = pane.to_string();
        let folder = self.folder.map(|folder| folder.replace('#', "##"));
        let variables =
            Vec::from_iter(self.environment.iter().map(|(name, value)| format!("{name}={value}")));
        let mut start = vec!["respawn-pane", "-k", "-t", &target];
        start.extend(folder.iter().flat_map(|folder| ["-c", folder]));
        start.extend(variables.iter().flat_map(|variable| ["-e", variable]));
        // Given several words, tmux runs them with no shell.
        start.extend(self.command.iter().map(String::as_str));
        if let Err(error) = command::run_unseen(server, &[first, &[&start]].concat()).await {
            let _ = command::run(server, &[&["kill-pane", "-t", &target]]).await;
            return Err(error.into());
        }
        Ok(pane)
    }
}

/// A pane at the spot. A new one has a stand-in.
async fn make_pane(server: &Server, point: &RestorePoint, spot: Spot) -> Result<PaneId> {
    // tmux lists a session's name with the escapes that it adds to a new one.
    let workspace = tmux::escape_format(&point.workspace.replace("\\$", "$").replace("\\\\", "\\"));
    let name = point.window_name.as_deref().map(tmux::escape_format);
    let name = Vec::from_iter(name.iter().flat_map(|name| ["-n", name]));
    let at_end = format!("={}:", point.workspace);
    let at_index = format!("{at_end}{}", point.window_index);
    let open = async |start: &[&str], name: &[&str]| {
        let words = [start, &["-d", "-P", "-F", "#{pane_id}"], name, &STAND_IN].concat();
        let opened = command::run(server, &[&words]).await?;
        PaneId::parse(opened.trim())
            .ok_or_else(|| Refusal::CannotLaunch("tmux opened no window".to_owned()))
    };
    let opened = match spot {
        Spot::In(pane) => return Ok(pane),
        Spot::NewWorkspace => {
            let pane = open(&["new-session", "-s", &workspace], &name).await?;
            // It fails if the window has that index already.
            let _ =
                command::run(server, &[&["move-window", "-s", &pane.to_string(), "-t", &at_index]])
                    .await;
            return Ok(pane);
        }
        Spot::NewWindow => open(&["new-window", "-t", &at_index], &name).await,
        Spot::Beside(other) => {
            let opened = open(&["split-window", "-t", &other.to_string()], &[]).await;
            let _ = command::run(server, &[&["select-layout", "-t", &other.to_string(), "tiled"]])
                .await;
            opened
        }
    };
    match opened {
        // Any other failure may have left a pane open.
        Err(refusal)
            if ["in use", "no space"].iter().any(|why| refusal.to_string().contains(why)) =>
        {
            open(&["new-window", "-t", &at_end], &name).await
        }
        other => other,
    }
}
