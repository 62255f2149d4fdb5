//! Beacon's entries in an agent's JSON hook file. All else in the file stays as it was typed.

use std::path::Path;

use beacon_proto::v1::Finding;
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};

use super::hook_line;
use crate::seam::{Checked, Registration, Setup, Version};

/// One agent's use of the layout `{"hooks": {EVENT: [{"hooks": [HANDLER]}]}}`.
pub struct HookFile {
    pub agent: &'static str,
    pub registrations: &'static [Registration],
    /// The agent trusts a hook by its position, so no edit may move one of the user's.
    pub keeps_positions: bool,
    pub dialect: Dialect,
}

/// How an agent departs from that layout.
#[derive(Clone, Copy)]
pub struct Dialect {
    /// It takes comments, and other settings among the events.
    pub is_loose: bool,
    /// What it shows while a hook runs, in place of the command.
    pub handler_name: Option<&'static str>,
    /// How many of its `timeout` make a second.
    pub ticks_per_second: u32,
    /// Events that are wanted only for some tools, with a pattern of those.
    pub matchers: &'static [(&'static str, &'static str)],
}

impl Dialect {
    pub const USUAL: Dialect =
        Dialect { is_loose: false, handler_name: None, ticks_per_second: 1, matchers: &[] };
}

/// What an install must do about one event.
pub enum Step {
    Append,
    Rewrite,
    TakeOut,
}

/// One of Beacon's entries.
pub struct Entry {
    pub event: String,
    /// The positions of its group and of itself, by which an agent may trust it.
    pub position: (usize, usize),
    pub command: String,
    pub timeout: Option<u64>,
}

/// An entry, and the parts of the document that hold it.
struct Found {
    entry: Entry,
    handler: CstObject,
    group: CstObject,
    groups: CstArray,
}

impl HookFile {
    pub fn add(&self, text: &str, setup: &Setup) -> Result<String, String> {
        let command = hook_line::portable(self.agent);
        let root = parse(text, self.dialect)?;
        for registration in self.registrations {
            let found = find(&root, text, self.dialect)?
                .into_iter()
                .find(|found| found.entry.event == registration.event);
            let needed = step(registration, found.as_ref().map(|found| &found.entry), setup);
            match (needed, found) {
                (Some(Step::Append), _) => append(&root, registration, &command, self.dialect),
                (Some(Step::TakeOut), Some(found)) => self.take_out(&root, found),
                (Some(Step::Rewrite), Some(found)) => {
                    if let Some(property) = found.handler.get("command") {
                        property.set_value(command.as_str().into());
                    }
                }
                _ => {}
            }
        }
        Ok(root.to_string())
    }

    pub fn remove(&self, text: &str) -> Result<String, String> {
        let root = parse(text, self.dialect)?;
        while let Some(found) = find(&root, text, self.dialect)?.pop() {
            self.take_out(&root, found);
        }
        Ok(root.to_string())
    }

    /// Says whether the entries will run. `own_flaw` is one that only this agent has, with its fix.
    pub fn finding(
        &self,
        path: &Path,
        entries: &[Entry],
        home: Checked,
        own_flaw: Option<(String, &str)>,
    ) -> Finding {
        let common_flaw = self.flaw(entries, home.version).map(|flaw| (flaw, home.reinstall));
        match common_flaw.or(own_flaw) {
            Some((flaw, fix)) => {
                Finding::fault(self.agent, format!("{}: {flaw}", path.display()), fix)
            }
            None => Finding::ok(self.agent, format!("configured in {}", path.display())),
        }
    }

    fn flaw(&self, entries: &[Entry], version: Option<Version>) -> Option<String> {
        let mut programs = entries.iter().filter_map(|entry| hook_line::program(&entry.command));
        if let Some(gone) =
            programs.find(|program| program.starts_with('/') && !Path::new(program).is_file())
        {
            return Some(format!("its hooks run {gone}, which does not exist"));
        }
        for registration in self.registrations {
            let present = entries.iter().any(|entry| entry.event == registration.event);
            if present && is_too_new(registration, version) {
                return Some(format!("this version does not know the {} hook", registration.event));
            } else if !present && registration.since.is_none() && !registration.is_permission {
                return Some(format!("the {} hook has gone", registration.event));
            }
        }
        None
    }

    /// Removes the entry, and whatever held nothing else.
    fn take_out(&self, root: &CstRootNode, Found { entry, handler, group, groups }: Found) {
        handler.remove();
        let is_last = entry.position.0 + 1 == groups.elements().len();
        let is_empty =
            group.array_value("hooks").is_none_or(|handlers| handlers.elements().is_empty());
        // An empty group keeps the position, so that the user's later hooks stay trusted.
        if is_empty && (is_last || !self.keeps_positions) {
            group.remove();
        }
        let Some(hooks) = root.object_value().and_then(|top| top.get("hooks")) else { return };
        let Some(events) = hooks.object_value() else { return };
        if let Some(event) = events.get(&entry.event).filter(|_| groups.elements().is_empty()) {
            event.remove();
        }
        if events.properties().is_empty() {
            hooks.remove();
        }
    }
}

pub fn step(registration: &Registration, entry: Option<&Entry>, setup: &Setup) -> Option<Step> {
    let is_left_out = registration.is_permission && !setup.with_permission_hooks;
    let is_unwanted = is_left_out || is_too_new(registration, setup.version);
    let may_be_unknown = registration.since.is_some() && setup.version.is_none();
    match entry {
        None => (!is_unwanted && !may_be_unknown).then_some(Step::Append),
        Some(_) if is_unwanted => Some(Step::TakeOut),
        Some(entry) => hook_line::fixed_path(&entry.command)
            .filter(|path| hook_line::is_to_be_replaced(path, setup))
            .map(|_| Step::Rewrite),
    }
}

fn is_too_new(registration: &Registration, version: Option<Version>) -> bool {
    registration.since.zip(version).is_some_and(|(since, version)| version < since)
}

/// Warns of a kept line that runs another copy of Beacon than the one being installed.
pub(crate) fn other_copy(text: &str, setup: &Setup) -> Option<String> {
    let own = setup.program.canonicalize().ok();
    let entries = entries(text).ok()?;
    let mut kept = entries.iter().filter_map(|entry| hook_line::fixed_path(&entry.command));
    let other = kept.find(|path| Path::new(path).canonicalize().ok() != own)?;
    let path = setup.path.display();
    Some(format!("the hooks in {path} run {other}, another copy; --rewrite-hooks replaces them"))
}

/// It goes last, so that none of the user's hooks changes its position.
fn append(root: &CstRootNode, registration: &Registration, command: &str, dialect: Dialect) {
    let mut handler =
        vec![("type".to_owned(), "command".into()), ("command".to_owned(), command.into())];
    handler.extend(dialect.handler_name.map(|name| ("name".to_owned(), name.into())));
    if let Some(seconds) = registration.timeout {
        let ticks = seconds * dialect.ticks_per_second;
        handler.push(("timeout".to_owned(), CstInputValue::Number(ticks.to_string())));
    }
    let handlers = CstInputValue::Array(vec![CstInputValue::Object(handler)]);
    let matcher = dialect.matchers.iter().find(|(event, _)| *event == registration.event);
    let matcher = matcher.map(|(_, tools)| ("matcher".to_owned(), (*tools).into()));
    let group = CstInputValue::Object(Vec::from_iter(
        matcher.into_iter().chain([("hooks".to_owned(), handlers)]),
    ));
    let events = root.object_value_or_set().object_value_or_set("hooks");
    events.array_value_or_set(registration.event).append(group);
}

pub fn entries(text: &str) -> Result<Vec<Entry>, String> {
    entries_in(text, Dialect::USUAL)
}

pub(crate) fn entries_in(text: &str, dialect: Dialect) -> Result<Vec<Entry>, String> {
    Ok(find(&parse(text, dialect)?, text, dialect)?.into_iter().map(|found| found.entry).collect())
}

/// What the agent would refuse is refused here.
fn parse(text: &str, dialect: Dialect) -> Result<CstRootNode, String> {
    let lenient =
        CstRootNode::parse(text, &ParseOptions::default()).map_err(|error| error.to_string());
    match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Err(error) if !text.trim().is_empty() && !dialect.is_loose => Err(match lenient {
            Ok(_) => format!("{error} (JSON allows no comments, trailing commas or loose quoting)"),
            Err(_) => error.to_string(),
        }),
        _ => lenient,
    }
}

fn find(root: &CstRootNode, text: &str, dialect: Dialect) -> Result<Vec<Found>, String> {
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
        if dialect.is_loose && !event.starts_with(char::is_uppercase) {
            continue;
        }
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
                let Some(command) = command.filter(|command| hook_line::is_ours(command)) else {
                    continue;
                };
                let timeout = value("timeout")
                    .as_ref()
                    .map(CstNode::to_string)
                    .and_then(|seconds| seconds.parse().ok());

                let position = (group_index, index);
                entries.push(Found {
                    entry: Entry { event: event.clone(), position, command, timeout },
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
