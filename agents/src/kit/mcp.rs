//! Beacon's MCP server, as an entry in an agent's settings.

use jsonc_parser::cst::{CstInputValue, CstRootNode};

use crate::seam::PROGRAMS_LINK;

pub const NAME: &str = "beacon";
/// A prompt may take this long to be answered.
pub(crate) const TIMEOUT_SECONDS: u32 = 3600;

/// The same on every machine. It has no `$`, which some agents would expand themselves.
pub fn command() -> [String; 3] {
    let linked = format!("~/{PROGRAMS_LINK}/beacon");
    let line = format!("test -x {linked} && exec {linked} mcp; exec beacon mcp");
    ["/bin/sh".to_owned(), "-c".to_owned(), line]
}

pub fn is_in(text: &str) -> bool {
    text.contains("exec beacon mcp")
}

pub type Fields = Vec<(&'static str, CstInputValue)>;

/// As [`edit_json`], with the section and the fields that most agents take, and then `more`.
pub(crate) fn edit_usual(text: &str, more: Fields, is_wanted: bool) -> Result<String, String> {
    let [program, arguments @ ..] = command();
    let usual = vec![("command", program.into()), ("args", arguments.to_vec().into())];
    edit_json(text, "mcpServers", [usual, more].concat(), is_wanted)
}

pub(crate) fn timeout_ms() -> (&'static str, CstInputValue) {
    ("timeout", (TIMEOUT_SECONDS * 1000).into())
}

/// Lists the server under `section`, or takes it out. One of that name that is not ours stays.
pub(crate) fn edit_json(
    text: &str,
    section: &str,
    fields: Fields,
    is_wanted: bool,
) -> Result<String, String> {
    let root = CstRootNode::parse(text, &Default::default()).map_err(|error| error.to_string())?;
    let servers = root.object_value().and_then(|top| top.object_value(section));
    let entry = servers.as_ref().and_then(|servers| servers.get(NAME));
    match entry {
        Some(entry) if is_wanted && !is_in(&entry.to_string()) => {
            return Err(format!("it has another server called `{NAME}`"));
        }
        Some(entry) if !is_wanted && is_in(&entry.to_string()) => {
            let is_alone = servers.is_some_and(|servers| servers.properties().len() == 1);
            let whole = root.object_value().and_then(|top| top.get(section)).filter(|_| is_alone);
            whole.unwrap_or(entry).remove();
        }
        None if is_wanted => {
            let top = root.object_value_or_create().ok_or("it is not a JSON object, at line 1")?;
            let servers = top.object_value_or_create(section);
            let fields = fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
            servers
                .ok_or(format!("`{section}` is not an object"))?
                .append(NAME, CstInputValue::Object(fields));
        }
        _ => {}
    }
    Ok(root.to_string())
}
