//! Beacon's entries in an agent's JSON hook file. All else in the file stays as it was typed.

use std::path::Path;

use beacon_proto::v1::Finding;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};

use crate::seam::{Registration, Setup, Version};

/// One agent's use of the layout `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`.
pub struct HookFile {
    pub agent: &'static str,
    pub registrations: &'static [Registration],
    /// The agent trusts a hook by its position, so no edit may move one of the user's.
    pub keeps_positions: bool,
}

enum Wanted {
    Present,
    Absent,
    AsItIs,
}

/// One of Beacon's entries.
pub struct Entry {
    pub event: String,
    /// The positions of its group and of itself, by which an agent may trust it.
    pub position: (usize, usize),
    pub command: String,
    pub timeout: Option<u64>,
    handler: CstObject,
    group: CstObject,
    groups: CstArray,
}

impl HookFile {
    pub fn add(&self, text: &str, setup: &Setup) -> Result<String, String> {
        let command =
            format!("{} {}", shlex::try_quote(setup.program).unwrap_or_default(), self.agent);
        let root = parse(text)?;
        for registration in self.registrations {
            let entry =
                find(&root, text)?.into_iter().find(|entry| entry.event == registration.event);
            match (wanted(registration, setup), entry) {
                (Wanted::Absent, Some(entry)) => self.take_out(&root, entry),
                // Beacon has moved. A line that the user has changed in any other way is theirs.
                (_, Some(entry)) if entry.command != command && is_plain(&entry.command) => {
                    if let Some(property) = entry.handler.get("command") {
                        property.set_value(command.as_str().into());
                    }
                }
                (Wanted::Present, None) => append(&root, registration, &command),
                _ => {}
            }
        }
        Ok(root.to_string())
    }

    pub fn remove(&self, text: &str) -> Result<String, String> {
        let root = parse(text)?;
        while let Some(entry) = find(&root, text)?.pop() {
            self.take_out(&root, entry);
        }
        Ok(root.to_string())
    }

    /// Says whether the entries will run. `own_flaw` is one that only this agent has, with its fix.
    pub fn finding(
        &self,
        path: &Path,
        entries: &[Entry],
        version: Option<Version>,
        reinstall: &str,
        own_flaw: Option<(String, &str)>,
    ) -> Finding {
        let common_flaw = self.flaw(entries, version).map(|flaw| (flaw, reinstall));
        match common_flaw.or(own_flaw) {
            Some((flaw, fix)) => {
                Finding::fault(self.agent, format!("{}: {flaw}", path.display()), fix)
            }
            None => Finding::ok(self.agent, format!("configured in {}", path.display())),
        }
    }

    fn flaw(&self, entries: &[Entry], version: Option<Version>) -> Option<String> {
        let mut programs = entries.iter().filter_map(|entry| program(&entry.command));
        if let Some(gone) =
            programs.find(|program| program.starts_with('/') && !Path::new(program).is_file())
        {
            return Some(format!("its hooks run {gone}, which does not exist"));
        }
        for registration in self.registrations {
            let present = entries.iter().any(|entry| entry.event == registration.event);
            let too_new =
                registration.since.zip(version).is_some_and(|(since, version)| version < since);
            if present && too_new {
                return Some(format!("this version does not know the {} hook", registration.event));
            } else if !present && registration.since.is_none() && !registration.is_permission {
                return Some(format!("the {} hook has gone", registration.event));
            }
        }
        None
    }

    /// Removes the entry, and whatever held nothing else.
    fn take_out(&self, root: &CstRootNode, entry: Entry) {
        entry.handler.remove();
        let is_last = entry.position.0 + 1 == entry.groups.elements().len();
        let is_empty =
            entry.group.array_value("hooks").is_none_or(|handlers| handlers.elements().is_empty());
        // An empty group keeps the position, so that the user's later hooks stay trusted.
        if is_empty && (is_last || !self.keeps_positions) {
            entry.group.remove();
        }
        let Some(hooks) = root.object_value().and_then(|top| top.get("hooks")) else { return };
        let Some(events) = hooks.object_value() else { return };
        if let Some(event) = events.get(&entry.event).filter(|_| entry.groups.elements().is_empty())
        {
            event.remove();
        }
        if events.properties().is_empty() {
            hooks.remove();
        }
    }
}

fn wanted(registration: &Registration, setup: &Setup) -> Wanted {
    match (registration.since, setup.version) {
        _ if registration.is_permission && !setup.with_permission_hooks => Wanted::Absent,
        (Some(since), Some(version)) if version < since => Wanted::Absent,
        (Some(_), None) => Wanted::AsItIs,
        _ => Wanted::Present,
    }
}

/// It goes last, so that none of the user's hooks changes its position.
fn append(root: &CstRootNode, registration: &Registration, command: &str) {
    let mut handler =
        vec![("type".to_owned(), "command".into()), ("command".to_owned(), command.into())];
    if let Some(seconds) = registration.timeout {
        handler.push(("timeout".to_owned(), CstInputValue::Number(seconds.to_string())));
    }
    let handlers = CstInputValue::Array(vec![CstInputValue::Object(handler)]);
    let group = CstInputValue::Object(vec![("hooks".to_owned(), handlers)]);
    let events = root.object_value_or_set().object_value_or_set("hooks");
    events.array_value_or_set(registration.event).append(group);
}

pub fn entries(text: &str) -> Result<Vec<Entry>, String> {
    find(&parse(text)?, text)
}

/// The agents take strict JSON, so what they would refuse is refused here.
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

                entries.push(Entry {
                    event: event.clone(),
                    position: (group_index, index),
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
