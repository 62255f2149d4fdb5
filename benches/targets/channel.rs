//! A prompt through the real Claude Code's channel, against one that is typed.

use std::time::{Duration, Instant};

use beacon_system::process;

use crate::bed::namespace::again_inside;
use crate::measure::{interleaved, ratio, under, wake_ups};
use crate::real::model::Step;
use crate::real::rig::{self, Agent};

pub fn against_typing() {
    if std::env::var_os("BEACON_TEST_AGENTS").is_none() {
        return println!("  left out: it needs the real agents, so run `. tests/fetch` first");
    }
    if let Some(mut inside) = again_inside("--net") {
        return assert!(inside.arg("channel").status().unwrap().success());
    }
    rig::run(|rig| {
        rig.model.script("ECHO", [Step::Echo]);
        rig.install();
        let direct = rig.claude("");
        direct.is_idle();
        // The same settings, without the mod.
        rig.bed.sh("mkdir typed; cp .claude/settings.json .claude.json typed");
        let typed = rig.shell();
        typed.keys(&["export CLAUDE_CONFIG_DIR=~/typed", "Enter"]);
        typed.start_claude("");
        typed.is_idle();

        let [by_channel, by_keys] = interleaved(21, || [&direct, &typed].map(until_model));
        ratio("from `send` to the model, ms", by_channel, ("typed", by_keys), 0.5);
        let [listener] = process::children(direct.pid())[..] else { panic!("no one listener") };
        under("an idle channel's wake-ups a second", wake_ups(listener, 30), 0.0);
    });
}

fn until_model(agent: &Agent) -> f64 {
    std::thread::sleep(Duration::from_secs(1));
    let prompt = format!("ECHO {} ENDS", fastrand::u64(..));
    let began = Instant::now();
    agent.rig.bed.ok(&["send", &agent.pane, &prompt, "--wait"]);
    (agent.rig.model.arrivals(&prompt)[0] - began).as_secs_f64() * 1000.0
}
