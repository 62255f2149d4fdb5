//! Beacon's entries in an agent's JSON hook file. All else in the file stays as it was typed.

use std::path::Path;

use beacon_hook::agents::Registration;
use beacon_proto::files::Style;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};

use crate::args::Agent;

pub enum Wish {
    Present,
    Absent,
    AsItIs,
}

/// One of Beacon's entries.
pub struct Entry {
    pub event: String,
    /// The positions of its group and of itself, by which Codex trusts it.
    pub position: (usize, usize),
    pub command: String,
    pub timeout: Option<u64>,
    handler: CstObject,
    group: CstObject,
    groups: CstArray,
}

pub fn add(
    text: &str,
    agent: Agent,
    command: &str,
    wish: impl Fn(&Registration) -> Wish,
) -> Result<String, String> {
    let root = parse(text)?;
    for registration in agent.registrations() {
        let entry = find(&root, text)?.into_iter().find(|entry| entry.event == registration.event);
        match (wish(registration), entry) {
            (Wish::Absent, Some(entry)) => take_out(&root, entry, agent),
            // Beacon has moved. A line that the user has changed in any other way is theirs.
            (_, Some(entry)) if entry.command != command && is_plain(&entry.command) => {
                entry
                    .handler
                    .get("command")
                    .iter()
                    .for_each(|property| property.set_value(command.into()));
            }
            (Wish::Present, None) => {
                let mut handler = vec![
                    ("type".to_owned(), "command".into()),
                    ("command".to_owned(), command.into()),
                ];
                handler.extend(registration.timeout.map(|seconds| {
                    ("timeout".to_owned(), CstInputValue::Number(seconds.to_string()))
                }));
                let group = vec![(
                    "hooks".to_owned(),
                    CstInputValue::Array(vec![CstInputValue::Object(handler)]),
                )];
                let events = root.object_value_or_set().object_value_or_set("hooks");
                // Last, because Codex stops trusting any hook whose position changes.
                events.array_value_or_set(registration.event).append(CstInputValue::Object(group));
            }
            _ => {}
        }
    }
    Ok(root.to_string())
}

pub fn remove(text: &str, agent: Agent) -> Result<String, String> {
    let root = parse(text)?;
    while let Some(entry) = find(&root, text)?.pop() {
        take_out(&root, entry, agent);
    }
    Ok(root.to_string())
}

pub fn entries(text: &str) -> Result<Vec<Entry>, String> {
    find(&parse(text)?, text)
}

/// Whether Claude Code's settings switch off every hook.
pub fn are_disabled(text: &str) -> bool {
    serde_json::from_str::<serde_json::Value>(&Style::split(text).1)
        .is_ok_and(|settings| settings["disableAllHooks"] == true)
}

/// Both agents take strict JSON, so what they would refuse is refused here.
fn parse(text: &str) -> Result<CstRootNode, String> {
    let lenient =
        CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string());
    match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Err(error) if !text.trim().is_empty() => Err(match lenient {
            Ok(_) => format!("{error} (JSON allows no comments, trailing commas or loose quoting)"),
            Err(_) => error.to_string(),
        }),
        _ => lenient,
    }
}

fn find(root: &CstRootNode, text: &str) -> Result<Vec<Entry>, String> {
    let odd = |name: &str, shape: &str| {
        let key = format!("\"{}\"", name.rsplit('.').next().unwrap_or(name));
        let line = text.lines().position(|line| line.contains(&key)).unwrap_or(0) + 1;
        format!("`{name}` is not {shape}, at line {line}")
    };
    let Some(top) = root.value() else { return Ok(Vec::new()) };
    let top = top.as_object().ok_or("it is not a JSON object, at line 1")?;
    if top
        .properties()
        .iter()
        .filter(|property| name_of(property).as_deref() == Some("hooks"))
        .count()
        > 1
    {
        return Err("`hooks` is given more than once".to_owned());
    }
    let Some(hooks) = top.get("hooks") else { return Ok(Vec::new()) };
    let mut entries = Vec::new();
    for property in hooks.object_value().ok_or_else(|| odd("hooks", "an object"))?.properties() {
        let event = name_of(&property).unwrap_or_default();
        let odd =
            || odd(&format!("hooks.{event}"), "a list of objects that each hold a list of `hooks`");
        let groups = property.array_value().ok_or_else(odd)?;
        for (group_index, group) in groups.elements().iter().enumerate() {
            let group = group.as_object().ok_or_else(odd)?;
            let handlers = group
                .get("hooks")
                .map(|handlers| handlers.array_value().ok_or_else(odd))
                .transpose()?;
            for (index, handler) in handlers.iter().flat_map(CstArray::elements).enumerate() {
                let Some(handler) = handler.as_object() else { continue };
                let value = |name| handler.get(name)?.value();
                let command = value("command")
                    .and_then(|command| command.as_string_lit()?.decoded_value().ok());
                let Some(command) = command.filter(|command| program(command).is_some()) else {
                    continue;
                };
                let timeout = value("timeout")
                    .as_ref()
                    .map(CstNode::to_string)
                    .and_then(|seconds| seconds.parse().ok());
                let (event, position) = (event.clone(), (group_index, index));
                entries.push(Entry {
                    event,
                    position,
                    command,
                    timeout,
                    handler,
                    group: group.clone(),
                    groups: groups.clone(),
                });
            }
        }
    }
    Ok(entries)
}

fn name_of(property: &jsonc_parser::cst::CstObjectProp) -> Option<String> {
    property.name()?.decoded_value().ok()
}

/// Removes the entry, and whatever held nothing else.
fn take_out(root: &CstRootNode, entry: Entry, agent: Agent) {
    entry.handler.remove();
    let is_last = entry.position.0 + 1 == entry.groups.elements().len();
    let is_empty =
        entry.group.array_value("hooks").is_none_or(|handlers| handlers.elements().is_empty());
    // For Codex an empty group keeps the place, so that the user's later hooks stay trusted.
    if is_empty && (is_last || agent != Agent::Codex) {
        entry.group.remove();
    }
    let Some(hooks) = root.object_value().and_then(|top| top.get("hooks")) else { return };
    let Some(events) = hooks.object_value() else { return };
    if let Some(event) = events.get(&entry.event).filter(|_| entry.groups.elements().is_empty()) {
        event.remove();
    }
    if events.properties().is_empty() {
        hooks.remove();
    }
}

/// The path of `beacon-hook`, if that is what the command runs, after any variables that it sets.
pub fn program(command: &str) -> Option<String> {
    let mut words = shlex::split(command)?.into_iter();
    words
        .find(|word| word != "env" && (word.starts_with('/') || !word.contains('=')))
        .filter(|word| is_hook(word))
}

pub fn is_hook(program: &str) -> bool {
    Path::new(program).file_name().is_some_and(|name| name == "beacon-hook")
}

fn is_plain(command: &str) -> bool {
    shlex::split(command).is_some_and(|words| words.len() == 2 && words[0].starts_with('/'))
}
