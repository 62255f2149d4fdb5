//! The settings, and how the file spells them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use beacon_agents::Homes;
use beacon_core::{Agent, AlertKind, Policy};
use beacon_privacy::Previews;
use beacon_proto::{time, v1};
use beacon_system::duration;
use beacon_system::files::Style;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};

use super::declared::Declared;
use super::phone::Phone;
use super::web::Web;

pub const FOREVER: &str = "forever";

#[derive(Clone, Debug, PartialEq, Deserialize)]
struct OnByDefault(bool);

impl Default for OnByDefault {
    fn default() -> Self {
        OnByDefault(true)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    snapshots: OnByDefault,
    previews: bool,
    pub answering: bool,
    pub continue_after_limit: bool,
    pub alerts: Alerts,
    pub retention: Retention,
    pub escalation: Escalation,
    pub terminal: Terminal,
    pub remotes: Vec<Remote>,
    agents: BTreeMap<AgentName, Vec<PathBuf>>,
    pub custom_agents: Vec<Declared>,
    projects: BTreeMap<PathBuf, String>,
    pub clockify: Clockify,
    pub phone: Phone,
    pub web: Web,
    pub worktrees: Worktrees,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Worktrees {
    /// It holds a folder for each project. Without it, they lie beside each repository.
    folder: Option<PathBuf>,
    #[serde(deserialize_with = "age")]
    pub keep_removed: Duration,
    #[serde(deserialize_with = "length")]
    pub check_timeout: Duration,
}

impl Default for Worktrees {
    fn default() -> Self {
        Worktrees {
            folder: None,
            keep_removed: Duration::from_hours(72),
            check_timeout: Duration::from_mins(20),
        }
    }
}

impl Worktrees {
    pub fn folder(&self, home: &Path) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| from_home(folder, home))
    }
}

/// `~` and a relative path are taken from `home`.
fn from_home(folder: &Path, home: &Path) -> PathBuf {
    home.join(folder.strip_prefix("~").unwrap_or(folder))
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Clockify {
    pub url: Option<String>,
    pub workspace: Option<String>,
    pub projects: BTreeMap<String, String>,
    pub tasks: BTreeMap<String, String>,
    pub tags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    start: bool,
    attention: bool,
    ready: bool,
    failed: bool,
    background: bool,
    pub sound: bool,
    pub sounds: Sounds,
    pub banners: bool,
    pub skip_watched: bool,
    pub terminal: Escape,
    pub command: Vec<String>,
    #[serde(deserialize_with = "length")]
    background_hold: Duration,
}

impl Default for Alerts {
    fn default() -> Self {
        let policy = Policy::default();
        let on = |kind| policy.alerts.contains(&kind);
        Alerts {
            start: on(AlertKind::Start),
            attention: on(AlertKind::Attention),
            ready: on(AlertKind::Ready),
            failed: on(AlertKind::Failed),
            background: on(AlertKind::Background),
            sound: true,
            sounds: Sounds::default(),
            banners: true,
            skip_watched: true,
            terminal: Escape::Auto,
            command: Vec::new(),
            background_hold: policy.shell_hold,
        }
    }
}

/// For each kind of alert, a system sound's name, a file, or `off`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sounds {
    start: Option<String>,
    attention: Option<String>,
    ready: Option<String>,
    failed: Option<String>,
    background: Option<String>,
}

impl Sounds {
    pub fn of(&self, kind: AlertKind) -> Option<&str> {
        match kind {
            AlertKind::Start => &self.start,
            AlertKind::Attention => &self.attention,
            AlertKind::Ready => &self.ready,
            AlertKind::Failed => &self.failed,
            AlertKind::Background => &self.background,
        }
        .as_deref()
    }
}

/// How an alert reaches the attached clients' terminals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Escape {
    /// Only where there is no desktop, and as each terminal understands.
    Auto,
    Off,
    Osc9,
    Osc777,
    Osc99,
    Bell,
    Message,
}

impl TryFrom<String> for Escape {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Escape, Self::Error> {
        Ok(match word.to_lowercase().replace([' ', '-'], "").as_str() {
            "auto" => Escape::Auto,
            "off" => Escape::Off,
            "osc9" => Escape::Osc9,
            "osc777" => Escape::Osc777,
            "osc99" => Escape::Osc99,
            "bell" => Escape::Bell,
            "message" => Escape::Message,
            _ => return Err("expected auto, off, osc9, osc777, osc99, bell or message"),
        })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Escalation {
    #[serde(deserialize_with = "length_or_off")]
    pub remind_after: Option<Duration>,
    #[serde(deserialize_with = "length_or_off")]
    pub command_after: Option<Duration>,
    pub command: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Terminal {
    /// Opens a terminal that runs the words added after these.
    pub command: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Remote {
    #[serde(deserialize_with = "host")]
    pub host: String,
    pub program: Option<String>,
}

impl Remote {
    /// `ssh` would take a leading `-` for an option, and filters give `all` and `local` a meaning.
    pub fn check_host(name: &str) -> Result<(), String> {
        let odd = |c: char| c.is_whitespace() || c.is_control();
        if name.is_empty() || name.len() > 255 || name.starts_with('-') || name.contains(odd) {
            Err(format!(
                "`{}` is no host: give one word, as for ssh",
                beacon_system::text::fit(name, 60)
            ))
        } else if Remote::is_reserved(name) {
            Err(format!(
                "`{name}` has a meaning in --host, so give that host another name in your ssh config"
            ))
        } else {
            Ok(())
        }
    }

    /// Whether this word has a meaning of its own in a filter's hosts.
    pub fn is_reserved(name: &str) -> bool {
        ["all", "local"].iter().any(|word| name.eq_ignore_ascii_case(word))
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retention {
    #[serde(deserialize_with = "age")]
    pub history: Duration,
    /// `None` is for ever.
    #[serde(deserialize_with = "age_of_records")]
    pub time: Option<Duration>,
}

impl Default for Retention {
    fn default() -> Self {
        Retention { history: Policy::default().history, time: None }
    }
}

/// The name of a built-in agent.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct AgentName(String);

impl TryFrom<String> for AgentName {
    type Error = String;

    fn try_from(name: String) -> Result<AgentName, String> {
        if beacon_agents::profile(&name).is_none() {
            let known = beacon_agents::list(|profile| format!("`{}`", profile.name), "or");
            return Err(format!("unknown field `{name}`, expected {known}"));
        }
        Ok(AgentName(name))
    }
}

fn length<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    duration::parse(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}

fn age<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let text = String::deserialize(deserializer)?;
    duration::parse_as(&text, duration::Scale::Age).map_err(serde::de::Error::custom)
}

fn age_of_records<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Duration>, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text.replace(' ', "").eq_ignore_ascii_case(FOREVER) {
        return Ok(None);
    }
    duration::parse_as(&text, duration::Scale::Long).map(Some).map_err(serde::de::Error::custom)
}

fn length_or_off<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Duration>, D::Error> {
    let text =
        Some(String::deserialize(deserializer)?).filter(|text| !text.eq_ignore_ascii_case("off"));
    text.as_deref().map(duration::parse).transpose().map_err(serde::de::Error::custom)
}

fn host<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let name = String::deserialize(deserializer)?;
    Remote::check_host(&name).map(|()| name).map_err(serde::de::Error::custom)
}

/// The error gives the line and the key.
pub fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let (_, text) = Style::split(text);
    toml_edit::de::from_str(&text).map_err(|error| {
        let offset = text.floor_char_boundary(error.span().map_or(0, |span| span.start));
        let number = text[..offset].matches('\n').count();
        let line = text.lines().nth(number).unwrap_or_default();
        let key = beacon_system::text::fit(line.split('=').next().unwrap_or_default(), 40);
        format!("line {}, at `{key}`: {}", number + 1, beacon_system::text::line(error.message()))
    })
}

impl Config {
    pub fn parse(text: &str) -> Result<Config, String> {
        let config: Config = from_toml(text)?;
        if config.escalation.command_after.is_some() == config.escalation.command.is_empty() {
            return Err(
                r#"under [escalation], set both `command` and `command_after`, or neither, as in `beacon config set escalation.command_after 15m escalation.command '["PROGRAM"]'`"#.to_owned()
            );
        }
        if let Some((folder, _)) = config.projects.iter().find(|(_, name)| name.trim().is_empty()) {
            return Err(format!("under [projects], {} has an empty name", folder.display()));
        }
        let mut names = BTreeSet::new();
        match config.custom_agents.iter().find(|agent| !names.insert(agent.name())) {
            Some(agent) => Err(format!("two of [[custom_agents]] are named `{}`", agent.name())),
            None => Ok(config),
        }
    }

    pub fn declared(&self, agent: &Agent) -> Option<&Declared> {
        self.custom_agents.iter().find(|declared| declared.name() == agent.name())
    }

    pub fn keeps_snapshots(&self) -> bool {
        self.snapshots.0
    }

    pub fn previews(&self) -> Previews {
        self.previews.into()
    }

    pub fn policy(&self) -> Policy {
        let alerts = &self.alerts;
        let kinds = [
            (AlertKind::Start, alerts.start),
            (AlertKind::Attention, alerts.attention),
            (AlertKind::Ready, alerts.ready),
            (AlertKind::Failed, alerts.failed),
            (AlertKind::Background, alerts.background),
        ];
        Policy {
            alerts: kinds.into_iter().filter_map(|(kind, on)| on.then_some(kind)).collect(),
            shell_hold: alerts.background_hold,
            history: self.retention.history,
            continues_after_limit: self.continue_after_limit,
            has_checks: false,
        }
    }

    /// The extra agent folders, with `~` and relative paths taken from `home`.
    pub fn agent_homes(&self, home: &Path) -> Homes {
        let mut homes = Homes::default();
        for (AgentName(agent), folders) in &self.agents {
            for folder in folders {
                homes.insert(agent, from_home(folder, home));
            }
        }
        homes
    }

    /// The folders that have been given a project's name, with `~` and relative paths taken from `home`.
    pub fn named_folders(&self, home: &Path) -> Vec<(PathBuf, String)> {
        let named =
            |(folder, name): (&PathBuf, &String)| (from_home(folder, home), name.trim().to_owned());
        self.projects.iter().map(named).collect()
    }

    pub fn settings(&self) -> v1::Settings {
        v1::Settings {
            previews: Some(self.previews),
            answering: Some(self.answering),
            alert_start: Some(self.alerts.start),
            alert_attention: Some(self.alerts.attention),
            alert_ready: Some(self.alerts.ready),
            alert_failed: Some(self.alerts.failed),
            alert_background: Some(self.alerts.background),
            sound: Some(self.alerts.sound),
            skip_watched: Some(self.alerts.skip_watched),
            background_hold: time::span(self.alerts.background_hold),
            history_retention: time::span(self.retention.history),
            time_retention: self.retention.time.and_then(time::span),
            keeps_time_forever: self.retention.time.is_none(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_from_any_editor_reads_as_a_clean_one() {
        let clean = Config::parse("previews = true\n[alerts]\nbackground_hold = \"2m\"\n").unwrap();
        let saved =
            Config::parse("\u{feff}previews = true\r\n\r\n[alerts]\r\nbackground_hold = \"120 S\"")
                .unwrap();
        assert_eq!(saved, clean);
        assert_eq!(clean.policy().shell_hold, Duration::from_secs(120));
        assert_eq!(Config::parse("").unwrap(), Config::default());
    }

    #[test]
    fn an_error_names_its_line_and_key() {
        for (text, start) in [
            ("[alerts]\nready = \"yes\"", "line 2, at `ready`: invalid type"),
            ("\n\n[alerts]\nredy = true", "line 4, at `redy`: unknown field"),
            ("[retention]\nhistory = \"7\"", "line 2, at `history`: `7` is not a length"),
            (
                "[agents]\nclaud = []",
                "line 2, at `claud`: unknown field `claud`, expected `claude`",
            ),
            (
                "[[custom_agents]]\nname = 'a'\nprograms = ['a']\nworking = [\n'ok',\n'(y',\n]",
                "line 6, at `'(y',`: the pattern '(y' is bad: unclosed group",
            ),
            (
                "[[custom_agents]]\nname = 'a'\nprograms = ['a']\nfailed = ['x|']",
                "line 4, at `failed`: the pattern 'x|' is bad: it matches an empty",
            ),
            (
                "[[custom_agents]]\nname = 'Codex'\nprograms = ['a']",
                "line 2, at `name`: `Codex` is built in",
            ),
            (
                "[[custom_agents]]\nname = 'a'\nprograms = []",
                "line 3, at `programs`: give the name",
            ),
            ("previews = tru", "line 1, at `previews`"),
        ] {
            let error = Config::parse(text).unwrap_err();
            assert!(error.starts_with(start), "{error}");
        }
    }
}
