//! Answering, typing and resuming, with the real agents.

use super::model::{after, say};
use super::rig::{Agent, Rig, real};
use super::{claude, codex};
use crate::bed::{Terminal, until};

fn popup<'a>(rig: &'a Rig) -> Terminal<'a> {
    rig.bed.ok(&["tmux", "init"]);
    let terminal = rig.tmux.attach("work");
    terminal.keys(&["C-b", "b"]);
    terminal
}

fn request(agent: &Agent) -> String {
    let session =
        until(|| agent.session(), |session| session["requests"][0]["summary"].is_string());
    session["requests"][0]["id"].as_str().unwrap().to_owned()
}

fn reply_from_the_popup(rig: &Rig, terminal: &Terminal, agent: &Agent) {
    rig.model.script("TYPED", [after("typed", say("Heard from the popup."))]);
    terminal.keys(&["C-]"]);
    terminal.until_shown("Typing in");
    terminal.keys(&["-l", "\x1b[200~TYPED reply\x1b[201~"]);
    agent.until_shown("TYPED reply");
    terminal.keys(&["Enter"]);
    agent.goes("working", "");
    rig.open("typed");
    terminal.until_shown("Heard from the popup.");
    agent.goes("ready", "ready");
    terminal.keys(&["C-]", "q"]);
    terminal.until_gone("Heard from the popup.");
    assert_eq!(rig.tmux.view_of(terminal), "work %0");
}

fn resume(rig: &Rig, terminal: &Terminal, agent: &Agent, said: &str) {
    let key = agent.session()["session_id"].as_str().unwrap().to_owned();
    assert_eq!(rig.bed.json(&["resume", &key])["was_live"], true);
    rig.tmux.run(&["kill-pane", "-t", &agent.pane]);
    rig.bed.until_state(&key, "ended");
    assert!(rig.bed.ok(&["sessions"]).contains(&key[..13]));
    let pane = rig.bed.json(&["resume", &key[..13]])["pane"].as_str().unwrap().to_owned();
    terminal.until_shown(said);
    until(|| rig.bed.session(&key), |session| session["pane"]["id"] == pane);
}

real! {
    fn claude_is_answered_through_its_hook_and_the_first_answer_wins(rig) {
        rig.bed.configure("answering = true", "");
        rig.install();
        let agent = rig.claude("");
        agent.is_idle();
        let terminal = popup(rig);

        agent.prompt("APPROVED build", [claude::bash("asking approved")]);
        agent.goes("working attention", "attention");
        terminal.read("y Approve");
        terminal.keys(&["y"]);
        rig.until_held("approved");
        rig.open("approved");
        agent.goes("working ready", "ready");

        agent.prompt("DENIED build", [claude::bash("asking denied"), after("told", say("Understood."))]);
        agent.goes("working attention", "attention");
        rig.bed.ok(&["deny", &request(&agent), "--reason", "use the staging box"]);
        agent.until_shown("use the staging box");
        rig.open("told");
        agent.goes("working ready", "ready");
        assert!(!rig.bed.path("home/project/denied.reached").exists());

        agent.prompt("RACED build", [claude::bash("asking raced")]);
        agent.goes("working attention", "attention");
        let raced = request(&agent);
        agent.answer(claude::DIALOG, "1");
        agent.goes("working", "");
        assert!(rig.bed.fails(&["deny", &raced]).contains("no longer waits"));
        terminal.until_gone("y Approve");
        rig.open("raced");
        agent.goes("ready", "ready");

        reply_from_the_popup(rig, &terminal, &agent);
        resume(rig, &terminal, &agent, "Heard from the popup.");
    }
}

real! {
    fn codex_is_answered_by_a_key_only_when_that_is_safe(rig) {
        rig.bed.configure("answering = true", "");
        rig.install();
        let agent = rig.codex("");
        agent.is_idle();
        let terminal = popup(rig);

        agent.prompt("APPROVED build", [after("start", codex::escalated("asking approved"))]);
        agent.goes("working", "");
        rig.open("start");
        agent.goes("attention", "attention");
        agent.until_shown("$ asking approved");
        let (asked, pane) = (request(&agent), agent.pane.as_str());
        rig.tmux.run(&["copy-mode", "-t", pane]);
        assert!(rig.bed.fails(&["approve", &asked]).contains("copy mode"));
        rig.tmux.run(&["copy-mode", "-q", "-t", pane, ";", "set", "-w", "-t", pane, "synchronize-panes", "on"]);
        assert!(rig.bed.fails(&["approve", &asked]).contains("synchronize-panes"));
        rig.tmux.run(&["set", "-wu", "-t", pane, "synchronize-panes"]);
        terminal.read("y Approve");
        terminal.click("Approve");
        rig.until_held("approved");
        agent.goes("working", "");
        assert!(rig.bed.fails(&["approve", &asked]).contains("no longer waits"));
        rig.open("approved");
        agent.goes("ready", "ready");

        agent.prompt("DENIED build", [codex::escalated("asking denied")]);
        agent.goes("working attention", "attention");
        // Codex holds its dialog back for a second after typing, and Beacon presses no key until then.
        agent.until_shown("$ asking denied");
        terminal.read("asking denied");
        terminal.keys(&["n"]);
        agent.is_declined();
        assert!(!rig.bed.path("home/project/denied.reached").exists());

        reply_from_the_popup(rig, &terminal, &agent);
        resume(rig, &terminal, &agent, "Heard from the popup.");
    }
}

real! {
    fn the_popup_starts_an_agent_in_the_selected_folder(rig) {
        rig.install();
        rig.claude("").is_idle();
        let terminal = popup(rig);
        terminal.until_shown("idle");
        terminal.keys(&["o", "new claude", "Enter"]);
        terminal.until_gone("Find:");
        let sessions = until(|| rig.bed.sessions(), |sessions| sessions.len() == 2);
        assert!(sessions.iter().all(|session| session["project"] == "project"));
        until(|| rig.tmux.view_of(&terminal), |view| view == "work %2");
    }
}
