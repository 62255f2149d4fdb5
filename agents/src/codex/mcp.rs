//! Beacon's MCP server in `config.toml`. Codex runs it outside its sandbox.

use beacon_system::places::FOLDER_VARIABLES;
use toml_edit::{Array, Item, Table, value};

use super::notify;
use crate::kit::mcp::{self, NAME};

const SECTION: &str = "mcp_servers";
/// Codex gives a server almost none of its environment unless it is asked to.
const VARIABLES: [&str; 2] = ["BEACON_HOME", "BEACON_SOCKET"];

pub fn edit(text: &str, is_wanted: bool) -> Result<String, String> {
    let mut config = notify::parse(text)?.into_mut();
    let entry = config.get(SECTION).and_then(|servers| servers.get(NAME));
    match (entry.map(|entry| mcp::is_in(&entry.to_string())), is_wanted) {
        (Some(false), true) => return Err(format!("it has another server called `{NAME}`")),
        (Some(true), false) => {
            drop(config[SECTION].as_table_like_mut().map(|all| all.remove(NAME)))
        }
        (None, true) => {
            let [program, arguments @ ..] = mcp::command();
            let mut entry = Table::new();
            entry["command"] = value(program);
            entry["args"] = value(Array::from_iter(arguments));
            entry["env_vars"] =
                value(Array::from_iter(VARIABLES.into_iter().chain(FOLDER_VARIABLES)));
            entry["tool_timeout_sec"] = value(i64::from(mcp::TIMEOUT_SECONDS));
            let mut section = Table::new();
            section.set_implicit(true);
            let servers = config.entry(SECTION).or_insert(Item::Table(section)).as_table_like_mut();
            servers.ok_or("`mcp_servers` is not a table")?.insert(NAME, Item::Table(entry));
        }
        _ => {}
    }
    Ok(config.to_string())
}
