//! WezTerm, through its command line. That selects a pane, and leaves the OS window where it is.

use serde::Deserialize;
use tokio::process::Command;

use super::{Attempt, Host, Surface, Terminal};

pub struct Wezterm;

#[derive(Deserialize)]
struct Pane {
    window_id: u64,
    pane_id: u64,
    title: String,
    tty_name: Option<String>,
}

#[tonic::async_trait]
impl Terminal for Wezterm {
    fn name(&self) -> &'static str {
        "WezTerm"
    }

    async fn surfaces(&self, host: &Host) -> Attempt<Vec<Surface>> {
        let surface = |pane: Pane| Surface {
            id: pane.pane_id.to_string(),
            title: pane.title,
            tty: pane.tty_name,
            ..Surface::default()
        };
        Ok(panes(host).await?.into_iter().map(surface).collect())
    }

    async fn focus(&self, host: &Host, id: &str) -> Attempt {
        control(host, &["activate-pane", "--pane-id", id]).await.map(drop)
    }

    async fn opens_on_focus(&self, host: &Host) -> bool {
        panes(host)
            .await
            .is_ok_and(|panes| panes.iter().all(|pane| pane.window_id == panes[0].window_id))
    }
}

async fn panes(host: &Host) -> Attempt<Vec<Pane>> {
    serde_json::from_str(&control(host, &["list", "--format", "json"]).await?)
        .map_err(|error| error.to_string())
}

async fn control(host: &Host, words: &[&str]) -> Attempt<String> {
    host.variable("WEZTERM_UNIX_SOCKET").ok_or("the client has no WEZTERM_UNIX_SOCKET")?;
    host.run(
        Command::new(host.program.with_file_name("wezterm"))
            .args(["cli", "--no-auto-start"])
            .args(words),
    )
    .await
}
