//! A scratch home with its own daemon, tmux server and desktop. Nothing outside it is touched.

mod agent;
#[cfg(target_os = "linux")]
mod browser;
#[cfg(target_os = "linux")]
mod desktop;
mod events;
pub mod namespace;
mod project;
#[cfg(target_os = "linux")]
mod ssh;
mod tmux;

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use beacon_proto::client::Client;
use beacon_system::{Paths, process};
use rustix::process::{Pid, Signal};
use serde_json::{Value, json};
use sqlx::{ConnectOptions, Connection, Row};

pub use agent::{FakeAgent, payload};
#[cfg(target_os = "linux")]
pub use desktop::Desktop;
pub use events::declaration;
pub use namespace::isolated;
pub use project::{examples, root, rounds, tool};
pub use tmux::{Terminal, Tmux};

/// Long enough for a loaded machine. No test passes or fails on how long something took.
fn patience() -> Duration {
    let seconds = std::env::var("BEACON_TEST_PATIENCE").ok().and_then(|text| text.parse().ok());
    Duration::from_secs(seconds.unwrap_or(60))
}

pub struct Bed {
    root: tempfile::TempDir,
    pub env: BTreeMap<&'static str, String>,
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Output {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output {
            code: output.status.code().unwrap_or(-1),
            out: text(&output.stdout),
            err: text(&output.stderr),
        }
    }
}

impl Bed {
    /// With no daemon yet, and with alerts going to a file.
    pub fn new() -> Bed {
        // Codex refuses a home under /tmp, and socket paths must stay short.
        let parent = Path::new("/var/tmp").canonicalize().unwrap();
        let mut bed = Bed {
            root: tempfile::Builder::new().prefix("b").tempdir_in(parent).unwrap(),
            env: BTreeMap::new(),
        };
        for (name, folder) in [
            ("HOME", "home"),
            ("BEACON_HOME", "beacon"),
            ("TMUX_TMPDIR", "tmux"),
            ("TMPDIR", "tmp"),
            ("XDG_RUNTIME_DIR", "run"),
        ] {
            beacon_system::files::create_private_dir(&bed.path(folder)).unwrap();
            bed.env.insert(name, bed.text(folder));
        }
        std::fs::create_dir(bed.path("bin")).unwrap();
        // Only these are linked, so that the agents on this machine's PATH stay out of reach.
        let tmux = std::env::var_os("BEACON_TEST_TMUX").map(PathBuf::from);
        for (name, program) in
            [("tmux", tmux.or(which::which("tmux").ok())), ("node", which::which("node").ok())]
        {
            program.iter().for_each(|program| bed.link(name, program));
        }
        for name in ["beacon", "beacond", "beacon-hook", "beacon-tray"] {
            bed.link(name, &Path::new(env!("CARGO_BIN_EXE_beacon")).with_file_name(name));
        }
        for manager in ["systemctl", "launchctl"] {
            bed.script(manager, "exit 1");
        }
        bed.script("osascript", "exit 0");
        bed.env.extend([
            ("PATH", format!("{}:/usr/bin:/bin", bed.text("bin"))),
            ("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}", bed.text("run/bus"))),
            ("BEACON_NO_AUTOSTART", "1".to_owned()),
            ("BEACON_PATIENCE", "15s".to_owned()),
            ("LANG", "C.UTF-8".to_owned()),
            ("SHELL", "/bin/sh".to_owned()),
            ("TERM", "xterm-256color".to_owned()),
            ("TZ", "UTC".to_owned()),
        ]);
        bed.configure("", "");
        bed
    }

    /// Gives the programs their real deadlines, which a loaded machine can miss.
    pub fn impatient(mut self) -> Bed {
        self.env.remove("BEACON_PATIENCE");
        self
    }

    /// Gives it copies of the programs, as a build without the feature `desktop` has them.
    pub fn without_desktop(self) -> Bed {
        self.sh(r#"cd ../bin; rm beacon-tray; for name in beacon beacond beacon-hook; do cp $name copy; mv copy $name; done"#);
        self
    }

    /// Picks a zone in which the day does not end during the test.
    pub fn at_noon(mut self) -> Bed {
        let hour = jiff::Timestamp::now().as_second() / 3600 % 24;
        self.env.insert("TZ", format!("NOON{}", hour - 12));
        self
    }

    pub fn started() -> Bed {
        let bed = Bed::new();
        bed.ok(&["daemon", "start"]);
        bed
    }

    /// Writes `config.toml`, with these lines at the top and under `[alerts]`.
    pub fn configure(&self, top: &str, alerts: &str) {
        let command = json!(["/bin/sh", "-c", "cat >> \"$0\"", self.path("alerts")]);
        // An alert in a client's status line would cover what tests read there.
        let terminal = if alerts.contains("terminal =") { "" } else { "terminal = \"off\"" };
        self.write(
            "beacon/config.toml",
            format!("{top}\n[alerts]\ncommand = {command}\n{terminal}\n{alerts}\n"),
        );
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn text(&self, relative: &str) -> String {
        self.path(relative).display().to_string()
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        beacon_system::files::replace(&self.path(relative), contents.as_ref()).unwrap();
    }

    /// Empty if there is no such file.
    pub fn read(&self, relative: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(relative)).unwrap_or_default())
            .into_owned()
    }

    pub fn link(&self, name: &str, program: &Path) {
        std::os::unix::fs::symlink(program, self.path("bin").join(name)).unwrap();
    }

    /// Puts a shell script on `PATH`.
    pub fn script(&self, name: &str, body: &str) {
        // Written by a child, since a file that this process has open for writing cannot be run.
        let path = self.path("bin").join(name);
        let mut cat = Command::new("/bin/sh");
        run(
            cat.args(["-c", "/bin/cat > \"$0\""]).arg(&path),
            format!("#!/bin/sh\n{body}\n").as_bytes(),
        );
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command =
            Command::new(which::which_in(program, self.env.get("PATH"), "/").expect(program));
        command.env_clear().envs(&self.env).current_dir(self.path("home")).stdin(Stdio::null());
        command
    }

    pub fn beacon(&self, arguments: &[&str]) -> Output {
        run(self.command("beacon").args(arguments), b"")
    }

    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        let output = self.beacon(arguments);
        assert_eq!(output.code, 0, "beacon {arguments:?}: {output:#?}");
        output.out
    }

    /// What it wrote to standard error, given that it exits with 1.
    #[track_caller]
    pub fn fails(&self, arguments: &[&str]) -> String {
        let output = self.beacon(arguments);
        assert_eq!(output.code, 1, "beacon {arguments:?}: {output:#?}");
        output.err
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        let output = self.beacon(&[arguments, &["--json"]].concat());
        serde_json::from_str(&output.out).unwrap_or_else(|_| panic!("{output:#?}"))
    }

    /// Runs a shell script that must succeed, and gives its output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = run(self.command("sh").args(["-ec", script]), b"");
        assert_eq!(output.code, 0, "{script}: {output:#?}");
        output.out
    }

    /// Runs SQL on the daemon's database, and gives the first column, which must be text.
    pub fn sql(&self, statements: &str) -> Vec<String> {
        block_on(async {
            let options =
                sqlx::sqlite::SqliteConnectOptions::new().filename(self.paths().database());
            let mut db = options.connect().await.unwrap();
            let rows =
                sqlx::raw_sql(sqlx::AssertSqlSafe(statements)).fetch_all(&mut db).await.unwrap();
            db.close().await.unwrap();
            rows.iter().map(|row| row.get(0)).collect()
        })
    }

    /// Everything that `beacon export` gives with these filters.
    pub fn turns(&self, filters: &[&str]) -> Vec<Value> {
        serde_json::from_str(&self.ok(&[&["export"], filters].concat())).unwrap()
    }

    /// Starts `beacon`, with its output going to a file of this name.
    pub fn background(&self, file: &str, arguments: &[&str]) -> Running {
        let output = std::fs::File::create(self.path(file)).unwrap();
        Running(self.command("beacon").args(arguments).stdout(output).spawn().unwrap())
    }

    /// Reports for the tool `tool`, whose sessions have no pane.
    pub fn report(&self, key: &str, state: &str) {
        self.ok(&["report", state, "--agent", "tool", "--session", key]);
    }

    /// Runs the hook outside tmux.
    #[track_caller]
    pub fn hook(&self, arguments: &[&str], input: impl AsRef<[u8]>) {
        let output = run(self.command("beacon-hook").args(arguments), input.as_ref());
        assert_eq!((output.code, &*output.out, &*output.err), (0, "", ""));
    }

    /// A whole turn of a Claude session outside tmux.
    pub fn turn(&self, key: &str, turn: &str) {
        for event in ["UserPromptSubmit", "Stop"] {
            self.hook(&["claude"], payload(event, key, json!({"prompt_id": turn})).to_string());
        }
    }

    pub fn sessions(&self) -> Vec<Value> {
        self.json(&["status"])["sessions"].as_array().unwrap().clone()
    }

    /// Null if the agent's id is unknown.
    pub fn session(&self, key: &str) -> Value {
        let all = self.json(&["status", "--all"]);
        all["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .find(|session| session["session_id"] == key)
            .cloned()
            .unwrap_or_default()
    }

    #[track_caller]
    pub fn until_state(&self, key: &str, state: &str) -> Value {
        until(|| self.session(key), |session| session["state"] == state)
    }

    pub fn alerts(&self) -> Vec<Value> {
        self.read("alerts").lines().flat_map(serde_json::from_str).collect()
    }

    /// The kinds of all alerts so far. A sample is sent behind them, so none is still on its way.
    pub fn alert_kinds(&self) -> Vec<String> {
        self.ok(&["test", "start"]);
        let real = self.alerts().into_iter().filter(|alert| alert["session"]["demo"] == false);
        real.map(|alert| alert["kind"].as_str().unwrap().to_owned()).collect()
    }

    pub fn daemon_pid(&self) -> u32 {
        self.json(&["ping"])["pid"].as_u64().unwrap() as u32
    }

    pub fn kill_daemon(&self) {
        let pid = self.daemon_pid();
        signal(pid, Signal::KILL);
        until(|| process::info(pid), Option::is_none);
    }

    pub fn paths(&self) -> Paths {
        let root = self.path("beacon");
        Paths {
            home: self.path("home"),
            config: root.join("config.toml"),
            socket: root.join("beacon.sock"),
            data: root.clone(),
            state: root,
        }
    }

    /// Calls the API.
    pub fn rpc<T>(&self, calls: impl AsyncFnOnce(Client) -> T) -> T {
        block_on(async { calls(beacon_proto::client::connect(&self.paths()).await.unwrap()).await })
    }
}

impl Drop for Bed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("--- the daemon's log\n{}", self.read("beacon/beacond.log"));
        }
        self.beacon(&["daemon", "stop"]);
    }
}

/// A process that is ended with the test.
pub struct Running(pub Child);

impl Running {
    /// Its exit status, once it has one.
    #[track_caller]
    pub fn code(&mut self) -> Option<i32> {
        until(|| self.0.try_wait().unwrap(), Option::is_some).unwrap().code()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.try_wait().is_ok_and(|exit| exit.is_none()) {
            signal(self.0.id(), Signal::TERM);
            signal(self.0.id(), Signal::CONT);
        }
        let _ = self.0.wait();
    }
}

/// A process that is paused until this is dropped.
pub struct Frozen(u32);

impl Frozen {
    pub fn new(pid: u32) -> Frozen {
        signal(pid, Signal::STOP);
        Frozen(pid)
    }
}

impl Drop for Frozen {
    fn drop(&mut self) {
        signal(self.0, Signal::CONT);
    }
}

pub fn run(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input).expect("the program reads all of its input");
    child.wait_with_output().unwrap().into()
}

pub fn signal(pid: u32, signal: Signal) {
    let _ = rustix::process::kill_process(Pid::from_raw(pid as i32).unwrap(), signal);
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}

/// Looks until what it sees is right, and shows the last thing seen if it gives up.
#[track_caller]
pub fn until<T: Debug>(mut look: impl FnMut() -> T, is_right: impl Fn(&T) -> bool) -> T {
    let start = Instant::now();
    loop {
        let seen = look();
        if is_right(&seen) {
            return seen;
        }
        assert!(start.elapsed() < patience(), "gave up waiting; the last thing seen was {seen:#?}");
        std::thread::sleep(Duration::from_millis(30));
    }
}
