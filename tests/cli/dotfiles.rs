//! The installer among settings that are shared, read-only or laid out in the user's own way.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::install::{CONFIG, HOOKS, SETTINGS, parsed, with_agents};
use crate::bed::{Bed, payload, run};

const INSTALL: [&str; 3] = ["install", "--apply", "--no-service"];
const INLINE_HOOK: &str =
    "[[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = \"command\"\ncommand = \"mine\"\n";

fn installed() -> Bed {
    let bed = with_agents("2.1.358");
    bed.ok(&INSTALL);
    bed
}

fn stop_line(bed: &Bed, file: &str) -> String {
    parsed(bed, file)["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap().to_owned()
}

fn notify_words(bed: &Bed) -> Vec<String> {
    let config: toml_edit::DocumentMut = bed.read(CONFIG).parse().unwrap();
    let words = config["notify"].as_array().unwrap().iter();
    words.map(|word| word.as_str().unwrap().to_owned()).collect()
}

/// Runs the first machine's hook line and `notify` on the second, as one turn of `key`.
fn run_turn(first: &Bed, second: &Bed, path: &str, key: &str) {
    let fields = json!({"turn_id": "a", "prompt": "more than a pipe holds ".repeat(10_000)});
    let prompt = payload("UserPromptSubmit", key, fields).to_string();
    let mut shell = second.command("sh");
    let hook =
        run(shell.env("PATH", path).args(["-c", &stop_line(first, HOOKS)]), prompt.as_bytes());
    let words = notify_words(first);
    let end = json!({"type": "agent-turn-complete", "thread-id": key, "turn-id": "a"});
    let mut notify = second.command(&words[0]);
    let notified = run(notify.env("PATH", path).args(&words[1..]).arg(end.to_string()), b"");
    for output in [hook, notified] {
        assert_eq!((output.code, &*output.out, &*output.err), (0, "", ""));
    }
}

#[test]
fn hook_lines_work_on_any_machine_and_do_nothing_where_beacon_is_absent() {
    let first = installed();
    let mut second = with_agents("2.1.358");
    second.ok(&["daemon", "start"]);
    run_turn(&first, &second, "/usr/bin:/bin", "absent");
    assert!(second.sessions().is_empty());
    run_turn(&first, &second, &second.env["PATH"], "on-path");
    second.until_state("on-path", "ready");

    let odd_home = "it's a $HOME";
    second.env.insert("HOME", second.text(odd_home));
    let shared =
        [SETTINGS, HOOKS, CONFIG].map(|file| (file.replace("home", odd_home), first.read(file)));
    shared.iter().for_each(|(file, text)| second.write(file, text));
    second.ok(&INSTALL);
    assert!(shared.iter().all(|(file, text)| second.read(file) == *text));
    run_turn(&first, &second, "/usr/bin:/bin", "linked");
    second.until_state("linked", "ready");
}

#[test]
fn the_hook_takes_its_shells_place() {
    let bed = installed();
    let line = stop_line(&bed, SETTINGS);
    std::fs::remove_file(bed.path("bin/beacon-hook")).unwrap();
    let doctor = bed.beacon(&["doctor"]).out;
    assert!(doctor.contains("find no beacon-hook on this machine"), "{doctor}");
    bed.script("beacon-hook", "echo $PPID");
    for shell in ["sh", "bash"] {
        let parent = run(bed.command(shell).args(["-c", &line]), b"").out;
        assert_eq!(parent.trim(), std::process::id().to_string());
    }
}

#[test]
fn a_fixed_path_is_replaced_only_when_it_is_gone_or_when_asked() {
    let bed = with_agents("2.1.358");
    bed.write("old/beacon-hook", "");
    let old = bed.text("old/beacon-hook");
    let line = format!("{old} codex");
    let install = |flags: &[&str]| {
        bed.write(HOOKS, json!({"hooks": {"Stop": [{"hooks": [{"command": line}]}]}}).to_string());
        bed.write(CONFIG, format!("notify = {}\n", json!([old, "codex-notify"])));
        let warnings = bed.beacon(&[&INSTALL, flags].concat()).err;
        [
            stop_line(&bed, HOOKS) == line,
            notify_words(&bed)[0] == old,
            warnings.contains("another copy"),
        ]
    };
    assert_eq!(install(&[]), [true; 3]);
    assert_eq!(install(&["--rewrite-hooks"]), [false; 3]);
    std::fs::remove_file(&old).unwrap();
    assert_eq!(install(&[]), [false; 3]);
}

#[test]
fn a_read_only_file_stops_no_other_and_takes_what_print_gives() {
    for file in [SETTINGS, HOOKS, CONFIG] {
        let bed = with_agents("2.1.358");
        let printed = bed.json(&["install", "--print"]);
        assert_eq!(bed.path("home").read_dir().unwrap().count(), 0);
        bed.write(file, "\n");
        std::fs::set_permissions(bed.path(file), std::fs::Permissions::from_mode(0o444)).unwrap();
        let error = bed.fails(&INSTALL);
        assert!(error.contains(&bed.text(file)) && error.contains("install --print"), "{error}");
        for other in [SETTINGS, HOOKS, CONFIG] {
            assert_eq!(bed.read(other).contains("beacon-hook"), other != file, "{other}");
        }

        let mut snippets = printed["files"].as_array().unwrap().iter();
        let snippet = snippets.find(|snippet| snippet["path"] == bed.text(file)).unwrap();
        bed.write(file, snippet["text"].as_str().unwrap());
        assert_eq!(bed.json(&INSTALL)["changes"], json!([]));

        assert!(bed.fails(&["uninstall", "--apply"]).contains(&bed.text(file)));
        for other in [SETTINGS, HOOKS, CONFIG] {
            assert_eq!(bed.path(other).exists(), other == file, "{other}");
        }
    }
    let plain = Bed::new().ok(&["install", "--print", "--agent", "claude"]);
    assert!(serde_json::from_str::<Value>(&plain).unwrap()["hooks"]["Stop"].is_array());
}

#[test]
fn uninstall_removes_the_folders_that_install_made_and_no_others() {
    let bed = with_agents("2.1.358");
    bed.ok(&["install", "--apply"]);
    bed.ok(&["uninstall", "--apply"]);
    assert_eq!(bed.sh("find . -mindepth 1"), "");

    bed.sh("mkdir .claude");
    bed.ok(&INSTALL);
    bed.write("home/.codex/auth.json", "{}");
    bed.ok(&["uninstall", "--apply"]);
    assert_eq!(bed.sh("find . -mindepth 1 | sort"), "./.claude\n./.codex\n./.codex/auth.json\n");
}

#[test]
fn codex_gets_its_hooks_where_the_user_keeps_theirs() {
    let bed = with_agents("2.1.358");
    let theirs = format!("{INLINE_HOOK}\n[tui]\nanimations = false\n# the end\n");
    bed.write(CONFIG, &theirs);
    assert_eq!(bed.beacon(&INSTALL).err, "");
    assert!(!bed.path(HOOKS).exists());
    assert_eq!(bed.json(&INSTALL)["changes"], json!([]));
    let doctor = bed.beacon(&["doctor"]).out;
    assert!(doctor.contains(&format!("configured in {}", bed.text(CONFIG))), "{doctor}");

    bed.write(CONFIG, format!("# edited\n{}", bed.read(CONFIG)));
    bed.ok(&["uninstall", "--apply"]);
    assert_eq!(bed.read(CONFIG), format!("# edited\n{theirs}"));

    bed.ok(&INSTALL);
    bed.write(CONFIG, bed.read(CONFIG) + &INLINE_HOOK.replace("mine", "later"));
    bed.ok(&["uninstall", "--apply"]);
    let config: toml_edit::DocumentMut = bed.read(CONFIG).parse().unwrap();
    assert_eq!(config["hooks"]["Stop"][2]["hooks"][0]["command"].as_str(), Some("later"));
    assert!(!bed.read(CONFIG).contains("beacon-hook"));
}

#[test]
fn hooks_in_both_of_codexs_files_are_named() {
    let bed = installed();
    bed.write(CONFIG, bed.read(CONFIG) + INLINE_HOOK);
    for told in [bed.beacon(&INSTALL).err, bed.beacon(&["doctor"]).out] {
        assert!(told.contains("both hooks.json and config.toml"), "{told}");
    }
}

#[test]
fn doctor_names_each_switch_that_stops_the_hooks() {
    let bed = installed();
    bed.ok(&["daemon", "start"]);
    bed.sh("mkdir -p api/.git api/src");
    let doctor =
        || run(bed.command("beacon").arg("doctor").current_dir(bed.path("home/api/src")), b"");
    let disabled = "\u{feff}{\"disableAllHooks\": true}";
    for (file, text, setting) in [
        ("home/api/.claude/settings.local.json", disabled, "disableAllHooks"),
        ("home/api/src/.claude/settings.json", disabled, "disableAllHooks"),
        ("home/api/.codex/config.toml", "features.hooks = false", "features.hooks"),
        (CONFIG, "[features]\r\ncodex_hooks = false\r\n", "features.codex_hooks"),
    ] {
        bed.write(file, text);
        let told = doctor();
        let is_named = told.out.contains(setting) && told.out.contains(&bed.text(file));
        assert!(told.code == 1 && is_named, "{told:?}");
        std::fs::remove_file(bed.path(file)).unwrap();
    }
    bed.write("home/api/src/.claude/settings.json", disabled);
    bed.write("home/api/src/.claude/settings.local.json", "{\"disableAllHooks\": false}");
    assert_eq!(doctor().code, 0);
}

#[test]
fn a_link_into_dotfiles_that_have_moved_is_named_and_never_written_through() {
    let bed = installed();
    let settings = bed.text(SETTINGS);
    bed.sh(&format!("rm '{settings}'; ln -s \"$HOME/dots/settings.json\" '{settings}'"));
    for command in [&INSTALL[..], &["doctor"]] {
        let output = bed.beacon(command);
        let said = format!("{}{}", output.out, output.err);
        assert!(output.code == 1 && said.contains("settings.json, which is missing"), "{said}");
    }
    assert!(!bed.path("home/dots").exists());
}
