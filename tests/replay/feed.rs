//! Turns the lines of Gemini's, Copilot's, OpenCode's and Pi's recordings into what Beacon is given.

use std::collections::BTreeMap;
use std::io::{BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use beacon_agents::HOOKS;
use beacon_agents::seam::{Hooks, Stream};
use beacon_core::{Agent, Moment, PaneId};
use beacon_proto::v1;
use serde_json::{Value, json};

use super::machine::{Machine, Program, wire_origin};
use super::trace::{Line, field};

pub enum Given {
    Event(Box<v1::Event>),
    Changed(PathBuf),
}

pub struct Feed {
    hooks: &'static dyn Hooks,
    user_home: PathBuf,
    /// The hook that each process's plugin keeps running, by that process's pid.
    streams: BTreeMap<u32, Box<dyn Stream>>,
    /// The pane in which each conversation took place.
    pub panes: BTreeMap<String, PaneId>,
    /// The log of the conversation that each plugin has last named.
    logs: BTreeMap<u32, PathBuf>,
    has_shared_server: bool,
    database: Option<rusqlite::Connection>,
}

impl Feed {
    pub fn new(agent: &Agent, lines: &[Line], user_home: &Path) -> Feed {
        let pane = |line: &Line| Some((conversation(line)?, line.pane()));
        Feed {
            hooks: beacon_agents::find(HOOKS, agent.name()).unwrap(),
            user_home: user_home.to_owned(),
            streams: BTreeMap::new(),
            panes: lines.iter().filter_map(pane).collect(),
            logs: BTreeMap::new(),
            has_shared_server: lines
                .iter()
                .any(|line| line.user.as_ref().is_some_and(|did| did.contains(" serve"))),
            database: None,
        }
    }

    pub fn play(&mut self, line: &Line, machine: &Machine, now: Moment) -> Vec<Given> {
        match self.hooks.profile().name {
            "gemini" => self.gemini(line, machine, now),
            "copilot" => self.copilot(line, machine, now),
            "opencode" => self.opencode(line, machine, now),
            _ => self.pi(line, machine, now),
        }
    }

    fn home(&self) -> PathBuf {
        self.hooks.profile().usual_home(&self.user_home)
    }

    fn gemini(&self, line: &Line, machine: &Machine, now: Moment) -> Vec<Given> {
        let names =
            json!({"projects": {self.user_home.join("project").to_str().unwrap(): "project"}});
        let chats = self.home().join("tmp/project/chats");
        std::fs::create_dir_all(&chats).unwrap();
        std::fs::write(self.home().join("projects.json"), names.to_string()).unwrap();
        let logged = line.file.as_ref().zip(line.log.as_ref());
        let logged = logged.map(|(file, entry)| append(chats.join(file), entry.get(), now));
        self.hook(line, machine).into_iter().chain(logged).collect()
    }

    fn copilot(&self, line: &Line, machine: &Machine, now: Moment) -> Vec<Given> {
        let conversations = self.home().join("session-state");
        if let Some(status) = &line.status {
            for key in status.as_object().unwrap().keys() {
                let pane = self.panes.get(key).copied().unwrap_or(line.pane());
                let Some(program) = machine.in_front(pane) else { continue };
                append(
                    conversations.join(key).join(format!("inuse.{}.lock", program.id.pid)),
                    "",
                    now,
                );
            }
            let path = self.home().join("open-sessions-state.json");
            std::fs::write(&path, status.to_string()).unwrap();
            return vec![Given::Changed(path)];
        }
        let logged = line.file.as_ref().zip(line.log.as_ref());
        let logged = logged.map(|(file, entry)| append(conversations.join(file), entry.get(), now));
        self.hook(line, machine).into_iter().chain(logged).collect()
    }

    fn hook(&self, line: &Line, machine: &Machine) -> Option<Given> {
        let mut bytes = line.hook.as_ref()?.get().as_bytes();
        let payload = BufReader::new(&mut bytes as &mut dyn Read);
        let event = self.hooks.decode(line.event.as_str().unwrap_or_default(), payload).unwrap();
        Some(given(event, machine.client(line.pane())?))
    }

    fn pi(&mut self, line: &Line, machine: &Machine, now: Moment) -> Vec<Given> {
        let Some(pid) = line.plugin_pid else { return Vec::new() };
        if let Some(file) = line.ctx["file"].as_str() {
            self.logs.insert(pid, file.into());
        }
        if let Some(entry) = &line.log {
            return Vec::from_iter(
                self.logs.get(&pid).map(|path| append(path.clone(), entry.get(), now)),
            );
        }
        let subagent = machine.running().find(|program| program.id.pid == pid);
        let Some(program) =
            subagent.or(machine.in_front(line.pane())).filter(|_| line.event.is_object())
        else {
            return Vec::new();
        };
        let last = line.event["messages"].as_array().and_then(|all| all.last()).cloned();
        let told = json!({"event": line.event, "last": last.unwrap_or(json!({})), "ctx": line.ctx});
        self.stream(program, told, now)
    }

    fn opencode(&mut self, line: &Line, machine: &Machine, now: Moment) -> Vec<Given> {
        let told = match line.tui["route"].is_string() {
            true => json!({"type": "route", "properties": {"info": {"id": line.tui["sessionID"]}}}),
            false if line.event.is_object() => line.event.clone(),
            false => return Vec::new(),
        };
        let is_broadcast = self.has_shared_server && line.event.is_object();
        let mut given = Vec::new();
        for program in
            machine.running().filter(|program| is_broadcast || program.pane == line.pane())
        {
            given.extend(match program.is_headless {
                true => vec![self.store(&told["properties"], now)],
                false => self.stream(program, told.clone(), now),
            });
        }
        given
    }

    fn stream(&mut self, program: &Program, mut told: Value, now: Moment) -> Vec<Given> {
        told["time"] = now.0.into();
        let stream =
            self.streams.entry(program.id.pid).or_insert_with(|| self.hooks.stream().unwrap());
        let events = stream.decode(told.to_string().as_bytes()).unwrap();
        events.into_iter().map(|event| given(event, program)).collect()
    }

    /// `opencode run` loads no plugin of Beacon's, so only the rows that it writes tell of it.
    fn store(&mut self, properties: &Value, now: Moment) -> Given {
        let folder = self.user_home.join(".local/share/opencode");
        let database = self.database.get_or_insert_with(|| {
            std::fs::create_dir_all(&folder).unwrap();
            let database = rusqlite::Connection::open(folder.join("opencode.db")).unwrap();
            let schema = "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
                CREATE TABLE session (id PRIMARY KEY, parent_id, directory, title, time_created, time_updated);
                CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
                CREATE TABLE part (id PRIMARY KEY, message_id, data);";
            database.execute_batch(schema).unwrap();
            database
        });
        let (sql, row) = match (&properties["info"], &properties["part"]) {
            (info, _) if info["role"].is_string() => (
                "REPLACE INTO message VALUES (?1 ->> 'id', ?1 ->> 'sessionID', ?1 ->> '$.time.created', ?1)",
                info,
            ),
            (info, _) if info.is_object() => (
                "REPLACE INTO session VALUES (?1 ->> 'id', ?1 ->> 'parentID', ?1 ->> 'directory',
                    ?1 ->> 'title', ?1 ->> '$.time.created', ?1 ->> '$.time.updated')",
                info,
            ),
            (_, part) => ("REPLACE INTO part VALUES (?1 ->> 'id', ?1 ->> 'messageID', ?1)", part),
        };
        database.execute(sql, [row.to_string()]).unwrap();
        let log = folder.join("opencode.db-wal");
        date(&std::fs::File::open(&log).unwrap(), now);
        Given::Changed(log)
    }
}

fn conversation(line: &Line) -> Option<String> {
    let of_hook =
        line.hook.as_ref().and_then(|hook| field(hook, "sessionId").or(field(hook, "session_id")));
    let shown = line.tui["sessionID"].as_str().filter(|_| line.tui["route"].is_string());
    of_hook.or(line.ctx["session"].as_str().or(shown).map(str::to_owned))
}

fn given(event: v1::Event, program: &Program) -> Given {
    Given::Event(Box::new(v1::Event { origin: Some(wire_origin(program)), ..event }))
}

fn append(path: PathBuf, line: &str, now: Moment) -> Given {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = std::fs::File::options().create(true).append(true).open(&path).unwrap();
    writeln!(file, "{line}").unwrap();
    date(&file, now);
    Given::Changed(path)
}

fn date(file: &std::fs::File, now: Moment) {
    file.set_modified(UNIX_EPOCH + Duration::from_millis(now.0 as u64)).unwrap();
}
