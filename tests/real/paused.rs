//! The main job on the real deadlines, while the daemon is paused at random, as on a busy laptop.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::main_job::main_job;
use super::model::{Step, after, say};
use super::rig::{Agent, Rig, run_in};
use super::{claude, codex};
use crate::bed::{Bed, Frozen, rounds, until};

/// Longer than the deadlines of a hook and of a folder's look-up, and well within tmux's.
const PAUSE_MS: Range<u64> = 210..700;
const BETWEEN_PAUSES_MS: Range<u64> = 50..700;

/// How an agent is made to ask before it runs a command, and is told to go on.
struct Permission {
    call: fn(&str) -> Step,
    dialog: &'static str,
    approve: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Prompt,
    Request,
    End,
}

struct Pauses<'a> {
    bed: &'a Bed,
    daemon: u32,
    /// Held for the length of a pause, so that one does not end another.
    pausing: Mutex<()>,
}

impl Pauses<'_> {
    /// Pauses the daemon again and again until the job is done.
    fn during(bed: &Bed, seed: u64, job: impl FnOnce(&Pauses)) {
        let pauses = &Pauses { bed, daemon: bed.daemon_pid(), pausing: Mutex::default() };
        let mut random = fastrand::Rng::with_seed(seed);
        let mut length = move |range| Duration::from_millis(random.u64(range));
        std::thread::scope(|scope| {
            let (_running, done) = mpsc::channel::<()>();
            scope.spawn(move || {
                while done.recv_timeout(length(BETWEEN_PAUSES_MS)) == Err(RecvTimeoutError::Timeout)
                {
                    pauses.pause(|| std::thread::sleep(length(PAUSE_MS)));
                }
            });
            job(pauses);
        });
    }

    fn pause(&self, meanwhile: impl FnOnce()) {
        let _pausing = self.pausing.lock();
        let _frozen = Frozen::new(self.daemon);
        meanwhile();
    }

    /// Keeps the daemon paused until a hook has given up on it, which chance alone may not bring.
    fn until_spooled(&self, action: impl FnOnce()) {
        let spool = || self.bed.read("beacon/spool/events");
        self.pause(|| {
            let before = spool();
            action();
            until(spool, |now| *now != before);
        });
    }
}

/// A turn with a request in it, of which one stage reaches the daemon through the spool.
fn turn(rig: &Rig, agent: &Agent, permission: &Permission, pauses: &Pauses, spooled: Stage) {
    let act = |stage, action: &dyn Fn()| {
        if stage == spooled { pauses.until_spooled(action) } else { action() }
    };
    rig.bed.sh("rm -f project/ask project/build project/end");
    let prompt = format!("BUILD{:08x} it", fastrand::u32(..));
    let steps = [after("ask", (permission.call)("asking build")), after("end", say("Built."))];

    act(Stage::Prompt, &|| agent.prompt(&prompt, steps.clone()));
    agent.goes("working", "");
    act(Stage::Request, &|| rig.open("ask"));
    agent.goes("attention", "attention");
    agent.answer(permission.dialog, permission.approve);
    rig.open("build");
    agent.goes("working", "");
    act(Stage::End, &|| rig.open("end"));
    agent.goes("ready", "ready");
}

fn lane(name: &str, seed: u64, permission: &Permission, start: for<'a> fn(&'a Rig) -> Agent<'a>) {
    run_in(
        || Bed::new().impatient(),
        |rig| {
            let desktop = rig.bed.desktop();
            rig.install();
            let agent = start(rig);
            let stages = [Stage::Prompt, Stage::Request, Stage::End].repeat(rounds(1, 10) as usize);
            Pauses::during(rig.bed, seed, |pauses| {
                main_job(rig, &desktop, &agent, name);
                for stage in &stages {
                    turn(rig, &agent, permission, pauses, *stage);
                }
            });

            // A restart takes in whatever is left in the spool.
            rig.bed.ok(&["daemon", "restart"]);
            until(|| agent.session(), |session| session["state"] == "ready");
            let alerts = format!("ready{}", " attention ready".repeat(stages.len()));
            assert_eq!(rig.bed.alert_kinds().join(" "), alerts);
            let outcomes: Vec<_> =
                rig.bed.turns(&[]).iter().map(|turn| turn["outcome"].clone()).collect();
            assert_eq!(outcomes, vec!["ready"; 1 + stages.len()]);
        },
    );
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn claude_ends_in_the_right_state_with_each_alert_once() {
    let permission = Permission { call: claude::bash, dialog: claude::DIALOG, approve: "1" };
    lane("Claude", 1, &permission, |rig| rig.claude(""));
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn codex_ends_in_the_right_state_with_each_alert_once() {
    let permission = Permission { call: codex::escalated, dialog: codex::DIALOG, approve: "y" };
    lane("Codex", 2, &permission, |rig| rig.codex("--no-daemon"));
}
