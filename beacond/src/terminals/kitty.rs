//! kitty, through its remote control.

use serde::Deserialize;
use tokio::process::Command;

use super::{Attempt, ClientProcess, Surface, Terminal};

pub struct Kitty;

/// An OS window, a tab or a split.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    id: u64,
    title: String,
    pid: Option<u32>,
    is_focused: bool,
    #[serde(alias = "tabs")]
    windows: Vec<Node>,
}

#[tonic::async_trait]
impl Terminal for Kitty {
    fn name(&self) -> &'static str {
        "kitty"
    }

    async fn surfaces(&self, client: &ClientProcess) -> Attempt<Vec<Surface>> {
        let windows: Vec<Node> = serde_json::from_str(&control(client, &["ls"]).await?)
            .map_err(|error| error.to_string())?;
        let mut surfaces = Vec::new();
        for window in &windows {
            for tab in &window.windows {
                surfaces.extend(tab.windows.iter().map(|split| Surface {
                    id: split.id.to_string(),
                    title: split.title.clone(),
                    tty: None,
                    pid: split.pid,
                    focused: Some(window.is_focused && tab.is_focused && split.is_focused),
                }));
            }
        }
        Ok(surfaces)
    }

    async fn focus(&self, client: &ClientProcess, id: &str) -> Attempt {
        control(client, &["focus-window", "--match", &format!("id:{id}")]).await.map(drop)
    }
}

async fn control(client: &ClientProcess, words: &[&str]) -> Attempt<String> {
    let address = client.variable("KITTY_LISTEN_ON").ok_or(
        "kitty's remote control is off; set allow_remote_control and listen_on in kitty.conf",
    )?;
    client.run(Command::new(&client.program).args(["@", "--to", address]).args(words)).await
}
