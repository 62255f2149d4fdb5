//! WezTerm, through its command line. That selects a pane, and leaves the OS window where it is.

use serde::Deserialize;
use tokio::process::Command;

use super::{Attempt, ClientProcess, Surface, Terminal};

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

    async fn surfaces(&self, client: &ClientProcess) -> Attempt<Vec<Surface>> {
        let surface = |pane: Pane| Surface {
            id: pane.pane_id.to_string(),
            title: pane.title,
            tty: pane.tty_name,
            ..Surface::default()
        };
        Ok(panes(client).await?.into_iter().map(surface).collect())
    }

    async fn focus(&self, client: &ClientProcess, id: &str) -> Attempt {
        control(client, &["activate-pane", "--pane-id", id]).await.map(drop)
    }

    async fn opens_on_focus(&self, client: &ClientProcess) -> bool {
        panes(client)
            .await
            .is_ok_and(|panes| panes.iter().all(|pane| pane.window_id == panes[0].window_id))
    }
}

async fn panes(client: &ClientProcess) -> Attempt<Vec<Pane>> {
    serde_json::from_str(&control(client, &["list", "--format", "json"]).await?)
        .map_err(|error| error.to_string())
}

async fn control(client: &ClientProcess, words: &[&str]) -> Attempt<String> {
    client.variable("WEZTERM_UNIX_SOCKET").ok_or("the client has no WEZTERM_UNIX_SOCKET")?;
    client
        .run(
            Command::new(client.program.with_file_name("wezterm"))
                .args(["cli", "--no-auto-start"])
                .args(words),
        )
        .await
}
