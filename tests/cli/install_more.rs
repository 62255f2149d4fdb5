//! The installer with Gemini CLI, Copilot CLI, OpenCode and Pi.

use crate::bed::Bed;

const AGENTS: [&str; 4] = ["gemini", "copilot", "opencode", "pi"];

fn with_agents() -> Bed {
    let bed = Bed::new();
    for (agent, version) in AGENTS.into_iter().zip(["0.72.0", "1.0.102", "1.19.5", "1.10.0"]) {
        bed.script(agent, &format!("echo {version}"));
    }
    bed
}

fn files(bed: &Bed) -> String {
    bed.sh("find . -type f -not -path './.local/*' | sort | xargs -r tail -v -n +1")
}

#[test]
fn settings_with_comments_keep_them_and_come_back_byte_for_byte() {
    let bed = with_agents();
    bed.write("home/.gemini/settings.json", "\u{feff}{\r\n  // Mine.\r\n  \"ui\": {}\r\n}\r\n");
    bed.write("home/.config/opencode/tui.jsonc", "{\n  \"plugin\": [\"mine\",], /* Mine. */\n}\n");
    let before = files(&bed);
    bed.ok(&["install", "--apply", "--no-service"]);
    let installed = files(&bed);
    assert_eq!(installed.matches("Mine.").count(), 2);
    assert!(!bed.path("home/.config/opencode/tui.json").exists());
    assert!(!installed.contains(&bed.text("")), "a line is not portable: {installed}");
    assert_eq!(bed.json(&["install", "--apply", "--no-service"])["changes"], serde_json::json!([]));
    bed.ok(&["uninstall", "--apply"]);
    assert_eq!(files(&bed), before);
}

#[test]
fn each_agents_variable_moves_its_files() {
    let mut bed = with_agents();
    for variable in ["GEMINI_CLI_HOME", "COPILOT_HOME", "XDG_CONFIG_HOME", "PI_CODING_AGENT_DIR"] {
        bed.env.insert(variable, bed.text("home/moved"));
    }
    bed.ok(&["install", "--apply"]);
    let moved = [
        ".gemini/settings.json",
        "hooks/beacon-hook.json",
        "opencode/beacon-hook.js",
        "extensions/beacon-hook.js",
    ];
    for (agent, file) in AGENTS.into_iter().zip(moved) {
        assert!(bed.read(&format!("home/moved/{file}")).contains("beacon-hook"), "{file}");
        assert!(bed.ok(&["install", "--print", "--agent", agent]).contains("beacon-hook"));
    }
}

#[test]
fn doctor_names_each_switch_that_stops_the_hooks() {
    for (file, text, named) in [
        (".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig.enabled"),
        (".copilot/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        (".config/opencode/tui.json", r#"{"plugin_enabled": {"beacon": false}}"#, "plugin_enabled"),
    ] {
        let bed = with_agents();
        bed.write(&format!("home/{file}"), text);
        bed.ok(&["install", "--apply"]);
        let report = bed.beacon(&["doctor"]);
        assert!(report.code == 1 && report.out.contains(named), "{}", report.out);
    }
}

#[test]
fn a_scripts_report_under_a_built_in_name_is_believed_as_before() {
    let bed = Bed::started();
    for agent in AGENTS {
        for state in ["working", "attention", "ready"] {
            bed.ok(&["report", "--agent", agent, "--session", agent, state]);
            assert_eq!(bed.until_state(agent, state)["agent"], agent);
        }
    }
    assert_eq!(bed.turns(&[]).len(), 4);
}
