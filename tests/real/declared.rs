//! The manual's declarations, with the real Aider and Qwen Code.

use serde_json::json;

use super::kinds::{installed, use_new_node};
use super::model::{Model, Step, WITHOUT_TOOLS, after, call, say};
use super::rig::{Agent, Rig, run_with};
use crate::bed::{Bed, examples, until};

fn declare(bed: &mut Bed, model: &Model) {
    bed.configure(&examples("docs/agents.md", "toml")[0], "");
    let url = format!("{}/v1", model.url);
    bed.env.extend([("OPENAI_API_KEY", "dummy".to_owned()), ("OPENAI_BASE_URL", url)]);
}

/// A turn that ends well, and then one that fails.
fn goes_through_an_answer_and_a_failure(rig: &Rig, agent: &Agent) {
    agent.ask_for("PLAIN words", [after("plain", say("Hello."))]);
    agent.goes("working", "");
    rig.open("plain");
    agent.goes("ready", "ready");
    agent.ask_for("BROKEN words", [after("error", Step::Fail(400))]);
    agent.goes("working", "");
    rig.open("error");
    agent.goes("failed", "failed");
    let terminal = rig.tmux.attach("work");
    rig.bed.ok(&["jump-last"]);
    assert_eq!(rig.tmux.view_of(&terminal), format!("work {}", agent.pane));
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_aider_is_followed_by_its_declaration() {
    let prepare = |bed: &mut Bed, model: &Model| {
        declare(bed, model);
        bed.link("aider", &installed("aider/bin/aider"));
        bed.env.insert("LITELLM_LOCAL_MODEL_COST_MAP", "True".to_owned());
        let settings = format!(
            "model: openai/{WITHOUT_TOOLS}\ncheck-update: false\nanalytics-disable: true\n\
             show-model-warnings: false\nshow-release-notes: false\n"
        );
        bed.write("home/.aider.conf.yml", settings);
        bed.sh("git init -q project");
    };
    run_with(Bed::new, prepare, |rig| {
        rig.start_daemon();
        let aider = rig.shell();
        aider.keys(&["aider", "Enter"]);
        let asking = until(|| aider.session(), |session| session["state"] == "attention");
        assert!(asking["requests"][0]["summary"].as_str().unwrap().contains(".gitignore"));
        aider.keys(&["n", "Enter"]);
        aider.until_shown("Repo-map");
        until(|| rig.tmux.screen(&aider.pane), |screen| screen.trim_end().ends_with('>'));
        aider.is_idle();
        aider.goes("", "attention");
        goes_through_an_answer_and_a_failure(rig, &aider);
        assert_eq!(rig.bed.turns(&["--agent", "aider"]).len(), 2);
    });
}

#[test]
#[ignore = "needs the real agents, which tests/run installs"]
fn with_tools_qwen_code_is_followed_by_its_declaration() {
    let prepare = |bed: &mut Bed, model: &Model| {
        declare(bed, model);
        use_new_node(bed);
        bed.link("qwen", &installed("node_modules/.bin/qwen"));
        bed.env.insert("OPENAI_MODEL", "mock".to_owned());
        let settings = json!({
            "security": {"auth": {"selectedType": "openai"}},
            "tools": {"approvalMode": "default"},
            "ui": {"enableFollowupSuggestions": false},
        });
        bed.write("home/.qwen/settings.json", settings.to_string());
    };
    run_with(Bed::new, prepare, |rig| {
        rig.start_daemon();
        let qwen = rig.shell();
        qwen.keys(&["qwen", "Enter"]);
        qwen.until_shown("Type your message");
        qwen.is_idle();
        let command = call("run_shell_command", json!({"command": "asking command"}));
        qwen.ask_for("APPROVE it", [after("ask", command)]);
        qwen.goes("working", "");
        rig.open("ask");
        qwen.goes("attention", "attention");
        qwen.answer("Yes, allow once", "Enter");
        qwen.goes("working", "");
        rig.open("command");
        qwen.goes("ready", "ready");
        goes_through_an_answer_and_a_failure(rig, &qwen);
        assert_eq!(rig.bed.turns(&["--agent", "qwen"]).len(), 3);
    });
}
