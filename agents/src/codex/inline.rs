//! Hooks as `[[hooks.EVENT]]` tables in Codex's `config.toml`, for a user who keeps theirs there.

use toml_edit::{Array, ArrayOfTables, DocumentMut, Item, Table, value};

use super::NAME;
use super::notify::parse;
use crate::kit::hook_file::{self, Entry, Step};
use crate::kit::hook_line;
use crate::seam::{Registration, Setup};

/// Where Codex records its trust, among the events.
const STATE: &str = "state";

/// Whether the file has any hook, in any layout.
pub(crate) fn has_hooks(config: &Table) -> bool {
    let events = config.get("hooks").and_then(Item::as_table_like);
    let has_groups = |groups: &Item| {
        groups.is_array_of_tables() || groups.as_array().is_some_and(|groups| !groups.is_empty())
    };
    events.is_some_and(|events| events.iter().any(|(_, groups)| has_groups(groups)))
}

/// Whether tables can follow the hooks that are there. They cannot follow one in braces.
pub(crate) fn can_be_added_to(config: &Table) -> bool {
    config.get("hooks").and_then(Item::as_table).is_some_and(|events| {
        events.iter().all(|(event, groups)| event == STATE || groups.is_array_of_tables())
    })
}

pub fn entries(config: &Table) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (event, groups) in config.get("hooks").and_then(Item::as_table).into_iter().flatten() {
        for (group_index, group) in tables(Some(groups)).enumerate() {
            for (index, handler) in tables(group.get("hooks")).enumerate() {
                let command = handler.get("command").and_then(Item::as_str);
                let timeout = handler.get("timeout").and_then(Item::as_integer);
                let ours = command.filter(|command| hook_line::is_ours(command));
                entries.extend(ours.map(|command| Entry {
                    event: event.to_owned(),
                    position: (group_index, index),
                    command: command.to_owned(),
                    timeout: timeout.and_then(|seconds| seconds.try_into().ok()),
                }));
            }
        }
    }
    entries
}

pub fn add(text: &str, registrations: &[Registration], setup: &Setup) -> Result<String, String> {
    let mut config = parse(text)?.into_mut();
    let mut has_changed = false;
    for registration in registrations {
        let entry = entries(&config).into_iter().find(|entry| entry.event == registration.event);
        let done = match (hook_file::step(registration, entry.as_ref(), setup), entry) {
            (Some(Step::Append), _) => append(&mut config, registration),
            (Some(Step::Rewrite), Some(entry)) => rewrite(&mut config, &entry),
            (Some(Step::TakeOut), Some(entry)) => take_out(&mut config, &entry),
            _ => continue,
        };
        done.ok_or_else(|| format!("`hooks.{}` is not a list of tables", registration.event))?;
        has_changed = true;
    }
    Ok(if has_changed { config.to_string() } else { text.to_owned() })
}

pub fn remove(text: &str) -> Result<String, String> {
    let mut config = parse(text)?.into_mut();
    let ours = entries(&config);
    for entry in ours.iter().rev() {
        take_out(&mut config, entry);
    }
    Ok(if ours.is_empty() { text.to_owned() } else { config.to_string() })
}

fn tables(list: Option<&Item>) -> impl Iterator<Item = &Table> {
    list.and_then(Item::as_array_of_tables).into_iter().flatten()
}

/// It goes last, so that none of the user's hooks changes its position.
fn append(config: &mut DocumentMut, registration: &Registration) -> Option<()> {
    let mut handler = Table::new();
    handler["type"] = value("command");
    handler["command"] = value(hook_line::portable(NAME));
    if let Some(seconds) = registration.timeout {
        handler["timeout"] = value(i64::from(seconds));
    }
    let mut group = Table::new();
    group["hooks"] = Item::ArrayOfTables(ArrayOfTables::from_iter([handler]));
    let events = config.get_mut("hooks")?.as_table_mut()?;
    let groups = events.entry(registration.event).or_insert(toml_edit::array());
    groups.as_array_of_tables_mut()?.push(group);
    Some(())
}

fn rewrite(config: &mut DocumentMut, entry: &Entry) -> Option<()> {
    let (group, handler) = entry.position;
    let handlers = groups(config, entry)?.get_mut(group)?.get_mut("hooks")?;
    handlers.get_mut(handler)?["command"] = value(hook_line::portable(NAME));
    Some(())
}

fn take_out(config: &mut DocumentMut, entry: &Entry) -> Option<()> {
    let (group_index, index) = entry.position;
    let groups = groups(config, entry)?;
    let is_last = group_index + 1 == groups.len();
    let group = groups.get_mut(group_index)?;
    let handlers = group.get_mut("hooks")?.as_array_of_tables_mut()?;
    handlers.remove(index);
    if handlers.is_empty() && is_last {
        groups.remove(group_index);
    } else if handlers.is_empty() {
        // An empty group keeps the position, so that the user's later hooks stay trusted.
        group.insert("hooks", value(Array::new()));
    }
    Some(())
}

fn groups<'a>(config: &'a mut DocumentMut, entry: &Entry) -> Option<&'a mut ArrayOfTables> {
    config.get_mut("hooks")?.get_mut(&entry.event)?.as_array_of_tables_mut()
}
