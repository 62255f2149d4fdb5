//! Any terminal's windows on sway.

use serde::Deserialize;
use tokio::process::Command;

use super::{Attempt, ClientProcess, Surface, Terminal};

pub struct Sway;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    id: u64,
    name: Option<String>,
    pid: Option<u32>,
    focused: bool,
    nodes: Vec<Node>,
    floating_nodes: Vec<Node>,
}

#[tonic::async_trait]
impl Terminal for Sway {
    fn name(&self) -> &'static str {
        "sway"
    }

    async fn surfaces(&self, client: &ClientProcess) -> Attempt<Vec<Surface>> {
        let tree = client.run(Command::new("swaymsg").args(["-r", "-t", "get_tree"])).await?;
        let mut nodes: Vec<Node> =
            vec![serde_json::from_str(&tree).map_err(|error| error.to_string())?];
        let mut surfaces = Vec::new();
        while let Some(Node { id, name, pid, focused, nodes: tiled, floating_nodes }) = nodes.pop()
        {
            nodes.extend(tiled.into_iter().chain(floating_nodes));
            surfaces.extend(pid.map(|_| Surface {
                id: id.to_string(),
                title: name.unwrap_or_default(),
                tty: None,
                pid,
                focused: Some(focused),
            }));
        }
        Ok(surfaces)
    }

    async fn focus(&self, client: &ClientProcess, id: &str) -> Attempt {
        client.run(Command::new("swaymsg").arg(format!("[con_id={id}] focus"))).await.map(drop)
    }
}
