//! The processes and panes around a recording. Traces name them only in what the user did.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};

use beacon_agents::seam::Processes;
use beacon_core::{
    Agent, Folder, Listing, Moment, Occupant, PaneId, PaneInfo, PaneNames, Process, ProcessId,
    Server,
};
use beacon_proto::v1;

use super::trace::Line;

const CODEX_SERVER: u32 = 900;
/// How long a process outlives the last line that it is heard in.
pub const EXIT_MS: i64 = 20;

pub fn server() -> Server {
    Server { socket: "/tmux/default".into(), process: ProcessId { pid: 2, stamp: 2 } }
}

#[derive(Clone)]
pub struct Program {
    pub id: ProcessId,
    pub from_ms: i64,
    pub until_ms: i64,
    pub pane: PaneId,
    pub hosting: v1::Hosting,
    pub cwd: String,
    pub is_headless: bool,
    /// The pid of the process in front, if that has started this one.
    pub launcher: Option<u32>,
}

impl Program {
    pub fn new(
        pid: u32,
        from_ms: i64,
        until_ms: i64,
        pane: PaneId,
        hosting: v1::Hosting,
    ) -> Program {
        let id = ProcessId { pid, stamp: pid.into() };
        Program {
            id,
            from_ms,
            until_ms,
            pane,
            hosting,
            cwd: String::new(),
            is_headless: false,
            launcher: None,
        }
    }
}

#[derive(Clone)]
pub struct Machine {
    agent: Agent,
    start: i64,
    pub programs: Vec<Program>,
    pub at_ms: Arc<Mutex<i64>>,
    pub titles: BTreeMap<PaneId, String>,
    pub closed: Option<PaneId>,
    /// When a background command ends, which changes nothing but the screen.
    shell_until_ms: i64,
}

impl Machine {
    pub fn new(agent: &Agent, lines: &[Line], start: i64, user_home: &Path) -> Machine {
        let mut programs = match agent.name() {
            "claude" => claude_programs(lines),
            "codex" => codex_programs(lines),
            name => super::launches::programs(lines, name == "gemini"),
        };
        for program in &mut programs {
            if !matches!(agent.name(), "claude" | "codex") {
                program.cwd = user_home.join("project").display().to_string();
                continue;
            }
            let is_kill = |line: &&Line| {
                line.user
                    .as_ref()
                    .is_some_and(|did| did.to_lowercase().contains("kill") && !did.contains(':'))
            };
            let killed = lines.iter().find(is_kill).filter(|_| program.hosting == v1::Hosting::Own);
            program.until_ms = killed.map_or(program.until_ms, |line| line.at_ms);
            let mut hooks = lines
                .iter()
                .filter(|line| line.pane() == program.pane)
                .filter_map(|line| line.hook.as_ref().or(line.notify.as_ref()));
            let cwd = hooks.find_map(|hook| {
                super::trace::field(hook, "cwd").filter(|cwd| !cwd.contains("/.codex"))
            });
            program.cwd = cwd.unwrap_or_default();
        }
        Machine {
            agent: agent.clone(),
            start,
            programs,
            at_ms: Arc::default(),
            titles: BTreeMap::new(),
            closed: None,
            shell_until_ms: lines
                .iter()
                .find(|line| line.screen.is_some())
                .map_or(0, |line| line.at_ms),
        }
    }

    pub fn running(&self) -> impl Iterator<Item = &Program> {
        let now = *self.at_ms.lock().unwrap();
        self.programs
            .iter()
            .filter(move |program| (program.from_ms..program.until_ms).contains(&now))
    }

    pub fn in_front(&self, pane: PaneId) -> Option<&Program> {
        self.running().find(|program| {
            program.pane == pane
                && program.hosting == v1::Hosting::Own
                && program.launcher.is_none()
        })
    }

    /// The process in a pane that runs the agent's hooks.
    pub fn client(&self, pane: PaneId) -> Option<&Program> {
        let behind =
            self.running().find(|program| program.pane == pane && program.launcher.is_some());
        behind.or(self.in_front(pane))
    }

    pub fn launched_at(&self, stamp: u64) -> Moment {
        Moment(
            self.start
                + self.programs.iter().find(|program| program.id.stamp == stamp).unwrap().from_ms,
        )
    }

    /// What the hook would have found among its ancestors.
    pub fn origin_of(&self, line: &Line) -> v1::Origin {
        let pid = line.pid().or((line.host.as_deref() == Some("daemon")).then_some(CODEX_SERVER));
        let program = self
            .programs
            .iter()
            .find(|program| Some(program.id.pid) == pid)
            .or(self.in_front(line.pane()));
        // A fuzzed line may name no program.
        let mut origin = program.map(wire_origin).unwrap_or_default();
        if beacon_agents::claude::hooks::is_service(|name| line.env.get(name).cloned()) {
            origin.set_hosting(v1::Hosting::Service);
        }
        let inherited = line
            .env_pane
            .as_ref()
            .or(line.env.get("TMUX_PANE"))
            .and_then(|pane| PaneId::parse(pane));
        origin.route = inherited.map(route);
        origin
    }

    pub fn listing(&self, now: Moment, folder: impl Fn(&str) -> Folder) -> Listing {
        let pane = |id| PaneInfo {
            id,
            root: root(id),
            tty: None,
            names: PaneNames::default(),
            occupant: self.in_front(id).map(|program| Occupant {
                agent: self.agent.clone(),
                process: Process {
                    id: program.id,
                    launched_at: self.launched_at(program.id.stamp),
                },
                is_wrapper: self
                    .programs
                    .iter()
                    .any(|other| other.launcher == Some(program.id.pid)),
                folder: Some(folder(&program.cwd)),
                title: self
                    .titles
                    .get(&id)
                    .and_then(|title| beacon_agents::parse_title(&self.agent, title)),
                shows_plan: None,
            }),
        };
        let panes = [PaneId(0), PaneId(1), PaneId(2)]
            .into_iter()
            .filter(|id| Some(*id) != self.closed)
            .map(pane)
            .collect();
        Listing { server: server(), at: now, panes }
    }
}

impl Processes for Machine {
    fn origin(&self, _: &Agent, pid: u32) -> Option<beacon_core::Origin> {
        let origin = wire_origin(self.running().find(|program| program.id.pid == pid)?);
        Some(beacond::events::origin(&origin, |stamp| self.launched_at(stamp)))
    }

    fn has_run_since(&self, pid: u32, _: Moment) -> bool {
        match self.programs.iter().any(|program| program.id.pid == pid) {
            true => self.running().any(|program| program.id.pid == pid),
            false => *self.at_ms.lock().unwrap() < self.shell_until_ms,
        }
    }
}

fn root(pane: PaneId) -> u32 {
    10 + pane.0
}

fn route(pane: PaneId) -> v1::Route {
    let Server { socket, process } = server();
    let server = Some(v1::Process { pid: process.pid, stamp: process.stamp });
    v1::Route {
        socket: socket.display().to_string(),
        server,
        ancestors: vec![root(pane)],
        ..Default::default()
    }
}

pub fn wire_origin(program: &Program) -> v1::Origin {
    let mut route = route(program.pane);
    route.ancestors.extend(program.launcher);
    let process = Some(v1::Process { pid: program.id.pid, stamp: program.id.stamp });
    v1::Origin {
        process,
        hosting: program.hosting.into(),
        route: Some(route),
        headless: program.is_headless,
        ..Default::default()
    }
}

fn launches(lines: &[Line]) -> impl Iterator<Item = &Line> {
    lines.iter().filter(|line| line.user.as_ref().is_some_and(|did| did.starts_with("ran")))
}

/// Each launch is the next new pid. Any other pid is the service's, or a nested run.
fn claude_programs(lines: &[Line]) -> Vec<Program> {
    let mut programs: Vec<Program> = Vec::new();
    for (line, pid) in lines.iter().filter_map(|line| Some((line, line.pid()?))) {
        if programs.iter().any(|program| program.id.pid == pid) {
            continue;
        }
        let own: Vec<_> = lines.iter().filter(|line| line.pid() == Some(pid)).collect();
        let status = own.iter().find_map(|line| line.status.as_ref()).unwrap();
        let unused = |launch: &&Line| {
            launch.at_ms <= line.at_ms
                && programs.iter().all(|program| program.from_ms != launch.at_ms)
        };
        let launch = launches(lines).find(unused);
        let hosting = match launch {
            Some(_) => v1::Hosting::Own,
            None if status["kind"] == "bg" => v1::Hosting::Service,
            None => v1::Hosting::Nested,
        };
        let exits = own.iter().any(|line| line.file.is_some() && line.status.is_none());
        programs.push(Program {
            id: ProcessId { pid, stamp: status["procStart"].as_str().unwrap().parse().unwrap() },
            until_ms: if exits { own.last().unwrap().at_ms + EXIT_MS } else { i64::MAX },
            ..Program::new(pid, launch.unwrap_or(line).at_ms, 0, PaneId(0), hosting)
        });
    }
    programs
}

/// A TUI empties its title as it exits, and `codex exec` exits after its last hook.
fn codex_programs(lines: &[Line]) -> Vec<Program> {
    let program = Program::new;
    let launched = launches(lines).zip(1000..).map(|(launch, pid)| {
        let mut later =
            lines.iter().filter(|line| line.at_ms > launch.at_ms && line.pane() == launch.pane());
        let headless = launch.user.as_ref().is_some_and(|did| did.contains("codex exec"));
        let last = if headless {
            later.next_back()
        } else {
            later.find(|line| line.title.as_deref() == Some(""))
        };
        program(
            pid,
            launch.at_ms,
            last.map_or(i64::MAX, |line| line.at_ms + EXIT_MS),
            launch.pane(),
            v1::Hosting::Own,
        )
    });
    launched.chain([program(CODEX_SERVER, 0, i64::MAX, PaneId(0), v1::Hosting::Shared)]).collect()
}
