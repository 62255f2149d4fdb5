//! Beacon's plugin for OpenCode's terminal. A server plugin would hold up a start with no network.

use std::path::Path;

use beacon_proto::v1::Finding;
use jsonc_parser::cst::{CstNode, CstRootNode};

use super::{NAME, OpenCode};
use crate::kit::folder::{is_file, read_loose_json, read_settings};
use crate::kit::own_file::OwnFile;
use crate::kit::{mcp, plugin};
use crate::seam::{
    Added, Checked, HomeCheck, Installer, McpFile, Registration, Scope, SettingsFile, Setup, Switch,
};

const ENTRY: &str = "./beacon-hook.js";
const LIST: &str = "plugin";

const PLUGIN: OwnFile = OwnFile {
    agent: NAME,
    name: "beacon-hook.js",
    registrations: &[
        Registration::untimed("session.created"),
        Registration::untimed("session.updated"),
        Registration::untimed("session.status"),
        Registration::untimed("session.error"),
        Registration::untimed("message.updated"),
        Registration::untimed("message.part.updated"),
        Registration::untimed("permission.asked").permission(),
        Registration::untimed("permission.replied").permission(),
        Registration::untimed("question.asked").permission(),
        Registration::untimed("question.replied").permission(),
        Registration::untimed("question.rejected").permission(),
    ],
    text: |registrations| plugin::text(NAME, registrations, include_str!("plugin.js")),
};

/// A file that lists the terminal's plugins.
struct Settings(&'static str);

const JSON: Settings = Settings("tui.json");
const JSONC: Settings = Settings("tui.jsonc");

impl Installer for OpenCode {
    fn mcp_file(&self, home: &Path, _user_home: &Path) -> McpFile {
        let path = Some(home.join("opencode.jsonc")).filter(|path| is_file(path));
        let path = path.unwrap_or_else(|| home.join("opencode.json"));
        let edit = |text: &str, is_wanted| {
            let command = ("command", mcp::command().to_vec().into());
            let fields = vec![("type", "local".into()), command, mcp::timeout_ms()];
            mcp::edit_json(text, "mcp", fields, is_wanted)
        };
        McpFile { path, edit }
    }

    fn files(&self) -> &'static [&'static dyn SettingsFile] {
        &[&PLUGIN, &JSON, &JSONC]
    }

    fn files_to_add_to(&self, home: &Path) -> &'static [&'static dyn SettingsFile] {
        if is_file(&home.join(JSONC.0)) { &[&PLUGIN, &JSONC] } else { &[&PLUGIN, &JSON] }
    }

    fn files_to_print(&self) -> &'static [&'static dyn SettingsFile] {
        &[&PLUGIN, &JSON]
    }

    fn check(&self, home: Checked) -> Result<Option<HomeCheck>, String> {
        let Some(mut check) = PLUGIN.check(home)? else { return Ok(None) };
        let is_listed = |file: &Settings| {
            let root = read_settings(&home.path.join(file.0)).and_then(|text| parse(&text));
            root.is_ok_and(|root| !entries(&root).is_empty())
        };
        if ![JSON, JSONC].iter().any(is_listed) {
            let message =
                format!("{} does not list Beacon's plugin", home.path.join(JSON.0).display());
            check.findings = vec![Finding::fault(NAME, message, home.reinstall)];
        }
        Ok(Some(check))
    }

    fn switches(&self, scope: Scope) -> Vec<Switch> {
        match scope {
            Scope::Machine => {
                let value = std::env::var("OPENCODE_PURE").unwrap_or_default().to_lowercase();
                let switch = Switch {
                    setting: "OPENCODE_PURE is set".to_owned(),
                    fix: "unset that variable",
                };
                Vec::from_iter(matches!(value.as_str(), "1" | "true").then_some(switch))
            }
            Scope::Home(folder) | Scope::Project(folder) => {
                let files = [JSON, JSONC].map(|file| folder.join(file.0)).into_iter();
                let off =
                    files.filter(|file| read_loose_json(file)["plugin_enabled"]["beacon"] == false);
                let setting =
                    |file: &Path| format!("`plugin_enabled.beacon` is off in {}", file.display());
                off.map(|file| Switch { setting: setting(&file), fix: "remove that setting" })
                    .collect()
            }
        }
    }
}

impl SettingsFile for Settings {
    fn name(&self) -> &'static str {
        self.0
    }

    fn add(&self, text: &str, _setup: &Setup) -> Result<Added, String> {
        let root = parse(text)?;
        if entries(&root).is_empty() {
            let top = root.object_value_or_create().ok_or("it is not a JSON object, at line 1")?;
            top.array_value_or_create(LIST).ok_or("`plugin` is not a list")?.append(ENTRY.into());
        }
        Ok(Added { text: root.to_string(), warnings: Vec::new() })
    }

    fn remove(&self, text: &str) -> Result<String, String> {
        let root = parse(text)?;
        let ours = entries(&root);
        let list = root.object_value().and_then(|top| top.get(LIST));
        let is_all = |list: &_| !ours.is_empty() && elements(list).len() == ours.len();
        match list.filter(is_all) {
            Some(list) => list.remove(),
            None => ours.into_iter().for_each(CstNode::remove),
        }
        Ok(root.to_string())
    }
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    CstRootNode::parse(text, &Default::default()).map_err(|error| error.to_string())
}

fn elements(list: &jsonc_parser::cst::CstObjectProp) -> Vec<CstNode> {
    list.array_value().map(|list| list.elements()).unwrap_or_default()
}

fn entries(root: &CstRootNode) -> Vec<CstNode> {
    let list = root.object_value().and_then(|top| top.get(LIST));
    let path = |entry: &CstNode| entry.as_string_lit()?.decoded_value().ok();
    let all = list.iter().flat_map(elements);
    all.filter(|entry| path(entry).is_some_and(|path| Path::new(&path).ends_with(PLUGIN.name)))
        .collect()
}
