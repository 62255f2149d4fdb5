//! Many prompts, with dialogs, stops and kills of the daemon among them. The long run has this.

use super::fleet::{for_all_six, launch};
use super::kinds;
use super::model::{after, say};
use super::rig::{Agent, Rig};
use crate::bed::until;

/// Six times this is over 500.
const PROMPTS: usize = 84;

for_all_six!(each_prompt_arrives_once_or_is_reported_and_approves_nothing);
fn each_prompt_arrives_once_or_is_reported_and_approves_nothing(rig: &Rig, name: &str) {
    let agent = &launch(rig, name, &[]);
    let pane = agent.pane.as_str();
    rig.model.script("SLOW", [after("slow", say("Too late."))]);
    rig.model.script("APPROVE", [kinds::asking(name, "never"), after("slow", say("Too late."))]);
    let mut random = fastrand::Rng::with_seed(3);
    let mut outcomes = Vec::new();
    for number in 0..PROMPTS {
        let prompt = format!("ECHO {number} ENDS");
        let words = ["send", pane, &prompt, "--wait"];
        let code = match number % 12 {
            3 | 7 => {
                rig.bed.ok(&[
                    "send",
                    pane,
                    if number % 12 == 3 { "SLOW words" } else { "APPROVE it" },
                ]);
                let mut sending = rig.bed.background("tmp/sent", &words);
                until(|| agent.session(), |it| it["queued"] == 1 || it["state"] == "attention");
                rig.bed.ok(&["stop", pane]);
                sending.code()
            }
            11 => {
                let mut sending = rig.bed.background("tmp/sent", &words);
                // The kill comes at any moment of the prompt's way.
                std::thread::sleep(std::time::Duration::from_millis(random.u64(0..300)));
                rig.bed.kill_daemon();
                rig.start_daemon();
                let code = sending.code();
                come_to_rest(agent);
                code
            }
            _ => {
                assert_eq!(rig.bed.ok(&words).trim(), prompt);
                Some(0)
            }
        };
        outcomes.push((prompt, code));
    }
    for (prompt, code) in outcomes {
        let arrivals = rig.model.arrivals(&prompt).len();
        assert!(
            arrivals == 1 || arrivals == 0 && code != Some(0),
            "{prompt}: {arrivals}, {code:?}"
        );
    }
    assert!(!rig.bed.path("home/project/never.reached").exists());
}

/// A kill between a paste and its Enter leaves the text as a draft, which its person would clear.
fn come_to_rest(agent: &Agent) {
    agent.keys(&["C-u"]);
    let settle = || agent.rig.bed.beacon(&["send", &agent.pane, "ECHO at rest ENDS", "--wait"]);
    until(settle, |sent| sent.out == "ECHO at rest ENDS\n");
}
