//! Answering the real agents' questions and plans from the command line.

use serde_json::{Value, json};

use super::fleet::{launch, with};
use super::model::{Step, call, say};
use super::rig::Agent;
use crate::bed::until;

fn question(text: &str, labels: [&str; 3]) -> Value {
    let options = labels.map(|label| json!({"label": label, "description": "An option"}));
    json!({"id": text.len().to_string(), "header": "Choice", "question": text, "type": "choice", "multiSelect": false, "options": options})
}

/// One that takes an option, one that is answered in other words, and one that takes several.
fn questions(several: &str) -> Value {
    let mut last = question("Which tests then?", ["Unit", "Fuzz", "Load"]);
    last[several] = true.into();
    json!([
        question("Which database?", ["Post", "SQLite", "Postgres"]),
        question("Which port?", ["80", "81", "82"]),
        last
    ])
}

fn without(field: &str, mut questions: Value) -> Value {
    questions
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|it| drop(it.as_object_mut().unwrap().remove(field)));
    questions
}

/// Plays the steps, gives each answer in turn, and checks what the model then hears.
#[track_caller]
fn answers(agent: &Agent, steps: Vec<Step>, commands: &[&[&str]], heard: &[&str]) {
    let rig = agent.rig;
    let name = format!("ASK{}X", heard.concat().len());
    rig.model.script(&name, [steps, vec![say("Noted.")]].concat());
    assert_eq!(rig.bed.beacon(&["send", &agent.pane, &name, "--wait"]).code, 10);
    for command in commands {
        // It may open before its hook has told what it asks.
        until(|| agent.request(), |request| request["summary"].is_string());
        rig.bed.ok(&[&command[..1], &[&agent.pane], &command[1..]].concat());
    }
    for words in heard {
        until(|| (words, rig.model.has_heard(words)), |(_, has)| *has);
    }
    until(|| agent.session(), |session| session["state"] == "ready");
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_claude_takes_answers_feedback_and_approval() {
    with(&[], |rig| {
        let agent = launch(rig, "claude", &[]);
        let mut asked = without("id", without("type", questions("multiSelect")));
        asked.as_array_mut().unwrap().swap(1, 2);
        let ask = call("AskUserQuestion", json!({"questions": asked}));
        answers(
            &agent,
            vec![ask],
            &[&["answer", "3", "unit,3", "--text", "Any free one"]],
            &[r#"=\"Postgres"#, "Unit, Load", "Any free one"],
        );
        // It shows only the plan in a file, which it names once that is missing.
        let plan = || call("ExitPlanMode", json!({"plan": "# Plan"}));
        rig.model.script("PLANNING", [call("EnterPlanMode", json!({})), plan()]);
        rig.bed.ok(&["send", &agent.pane, "PLANNING", "--wait"]);
        let screen = rig.tmux.until_shown(&agent.pane, ".md");
        let file = screen.split_whitespace().find(|word| word.contains("/plans/")).unwrap();
        rig.bed.write(file.trim_end_matches('.'), "# Plan\n1. Test.\n");
        let steps = vec![plan(), plan()];
        answers(
            &agent,
            steps,
            &[&["answer", "--text", "Add docs"], &["approve"]],
            &["Add docs", "has approved"],
        );
        agent.until_shown("manual mode on");
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_codex_takes_answers_feedback_and_approval() {
    with(&[], |rig| {
        let agent = launch(rig, "codex", &[]);
        rig.bed.ok(&["send", &agent.pane, "/plan", "--command"]);
        agent.until_shown("Plan mode");
        let mut asked = without("type", without("multiSelect", questions("multiSelect")));
        asked.as_array_mut().unwrap().pop();
        let ask = call("request_user_input", json!({"questions": asked}));
        answers(
            &agent,
            vec![ask],
            &[&["answer", "postgres", "--text", "Any free one"]],
            &[r#"[\"Postgres"#, "Any free one"],
        );
        rig.model.script("Add docs", [say(super::codex::PLAN)]);
        let commands: [&[&str]; 2] = [&["answer", "--text", "Add docs"], &["approve"]];
        answers(
            &agent,
            vec![say(super::codex::PLAN)],
            &commands,
            &["Add docs", "Implement the plan."],
        );
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_gemini_takes_answers_feedback_and_approval() {
    with(&["gemini"], |rig| {
        let agent = launch(rig, "gemini", &[]);
        let mut asked = without("id", questions("multiSelect"));
        asked.as_array_mut().unwrap().swap(1, 2);
        let ask = call("ask_user", json!({"questions": asked}));
        answers(
            &agent,
            vec![ask],
            &[&["answer", "3", "unit,3", "--text", "Any free one"]],
            &[r#":\"Postgres"#, "Unit, Load", "Any free one"],
        );
        rig.bed.ok(&["send", &agent.pane, "/plan", "--command"]);
        agent.until_shown("Plan Mode");
        let plan = || call("exit_plan_mode", json!({"plan_filename": "plan.md"}));
        let write =
            call("write_file", json!({"file_path": "plan.md", "content": "# Plan\n1. Test.\n"}));
        answers(
            &agent,
            vec![write, plan(), plan()],
            &[&["answer", "--text", "Add docs"], &["approve"]],
            &["Add docs", "Plan approved"],
        );
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_copilot_takes_answers_feedback_and_approval() {
    with(&["copilot"], |rig| {
        let agent = launch(rig, "copilot", &[]);
        let field = json!({"type": "string", "enum": ["SQLite", "Postgres"]});
        let ask = || {
            call(
                "ask_user",
                json!({"message": "Which database?", "requestedSchema": {"properties": {"db": field}}}),
            )
        };
        answers(
            &agent,
            vec![ask(), ask()],
            &[&["answer", "2"], &["answer", "--text", "Any free one"]],
            &["responded: Postgres", "Any free one"],
        );
        agent.keys(&["BTab"]);
        agent.until_shown("· Plan");
        let plan = || {
            call("exit_plan_mode", json!({"summary": "Test.", "recommendedAction": "autopilot"}))
        };
        answers(
            &agent,
            vec![plan(), plan()],
            &[&["answer", "--text", "Add docs"], &["approve"]],
            &["Add docs"],
        );
        agent.until_shown("· Interactive");
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_opencode_takes_answers() {
    with(&["opencode"], |rig| {
        let agent = launch(rig, "opencode", &[]);
        let mut asked =
            without("id", without("type", without("multiSelect", questions("multiple"))));
        asked.as_array_mut().unwrap().swap(1, 2);
        let ask = call("question", json!({"questions": asked}));
        answers(
            &agent,
            vec![ask],
            &[&["answer", "3", "unit,3", "--text", "Any free one"]],
            &[r#"=\"Postgres"#, "Unit, Load", "Any free one"],
        );
    });
}
