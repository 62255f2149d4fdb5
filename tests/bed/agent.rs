//! A stand-in for an agent: a shell under the agent's name, which runs what the test gives it.

use serde_json::{Value, json};

use super::{Bed, Tmux, run, until};

pub struct FakeAgent<'a> {
    bed: &'a Bed,
    agent: &'static str,
    orders: String,
    pub pane: String,
    pub pid: u32,
    pub key: String,
    cwd: String,
}

pub fn payload(event: &str, key: &str, mut fields: Value) -> Value {
    let object = fields.as_object_mut().unwrap();
    for (name, value) in [("hook_event_name", event), ("session_id", key), ("cwd", "/projects/api")]
    {
        object.entry(name).or_insert(value.into());
    }
    fields
}

impl<'a> Tmux<'a> {
    /// Starts one in a new window of `work`. Its session id is the project's name plus `-1`.
    pub fn agent(&self, agent: &'static str, project: &str) -> FakeAgent<'a> {
        self.agent_in("work", agent, project)
    }

    pub fn agent_in(&self, session: &str, agent: &'static str, project: &str) -> FakeAgent<'a> {
        FakeAgent::start(self.bed, agent, project, |obey| self.window(session, project, obey))
    }
}

impl<'a> FakeAgent<'a> {
    /// `open` runs the shell command that it is given, and gives the pane if there is one.
    pub fn start(
        bed: &'a Bed,
        agent: &'static str,
        project: &str,
        open: impl FnOnce(&str) -> String,
    ) -> FakeAgent<'a> {
        let (program, orders) =
            (bed.text(&format!("tmp/{agent}")), format!("tmp/orders{:x}", fastrand::u32(..)));
        // macOS kills a copy of a system program unless it is signed again.
        let prepare = "[ -e \"$0\" ] || { cp /bin/bash \"$0\"; [ \"$(uname)\" != Darwin ] || codesign -f -s - \"$0\"; }; mkfifo \"$1\"";
        assert_eq!(
            run(bed.command("sh").args(["-c", prepare, &program, &bed.text(&orders)]), b"").code,
            0
        );
        bed.write(
            &format!("{orders}.sh"),
            r#"while :; do eval "$(cat "$1")"; : > "$1.done"; done"#,
        );
        let obey = format!("{program} {0}.sh {0}; exec sh", bed.text(&orders));
        let cwd = bed.text(&format!("home/{project}"));
        std::fs::create_dir_all(&cwd).unwrap();
        let pane = open(&obey);
        let mut fake =
            FakeAgent { bed, agent, orders, pane, pid: 0, key: format!("{project}-1"), cwd };
        fake.pid = fake.shell("echo $$").trim().parse().unwrap();
        fake
    }

    /// Runs shell commands in the agent's own process, and gives their output.
    pub fn shell(&self, commands: &str) -> String {
        let (done, out) =
            (self.bed.path(&format!("{}.done", self.orders)), format!("{}.out", self.orders));
        std::fs::write(
            self.bed.path(&self.orders),
            format!("{{ {commands}\n}} > {} 2>&1", self.bed.text(&out)),
        )
        .unwrap();
        until(|| std::fs::remove_file(&done), Result::is_ok).unwrap();
        self.bed.read(&out)
    }

    /// The shell command that runs the hook with this payload.
    pub fn hook_line(&self, event: &str, mut fields: Value) -> String {
        fields.as_object_mut().unwrap().entry("cwd").or_insert(self.cwd.clone().into());
        let file = format!("tmp/payload{:x}", fastrand::u64(..));
        self.bed.write(&file, payload(event, &self.key, fields).to_string());
        format!("beacon-hook {} < {}", self.agent, self.bed.text(&file))
    }

    pub fn hook(&self, event: &str, fields: Value) {
        assert_eq!(self.shell(&self.hook_line(event, fields)), "");
    }

    pub fn prompt(&self, turn: &str) {
        self.hook(
            "UserPromptSubmit",
            json!({"prompt_id": turn, "turn_id": turn, "prompt": "Fix the build"}),
        );
    }

    pub fn stop(&self, turn: &str) {
        self.hook("Stop", json!({"prompt_id": turn, "turn_id": turn}));
    }

    pub fn turn(&self, turn: &str) {
        self.prompt(turn);
        self.stop(turn);
    }

    pub fn ask(&self, command: &str) {
        self.hook(
            "PermissionRequest",
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
        );
    }

    pub fn ask_and_hold(&self, command: &str) {
        self.ask_and_hold_for(json!({"tool_name": "Bash", "tool_input": {"command": command}}));
    }

    /// Asks as Claude does: the hook runs on beside its dialog, and its output goes to a file.
    pub fn ask_and_hold_for(&self, request: Value) {
        let hook = self.hook_line("PermissionRequest", request);
        self.shell(&format!("({hook} > ~/{}.answer; echo over >> ~/{0}.answer) &", self.key));
        until(|| self.session(), |session| session["state"] == "attention");
    }

    pub fn session(&self) -> Value {
        self.bed.session(&self.key)
    }
}
