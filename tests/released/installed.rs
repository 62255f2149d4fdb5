//! What each release's `beacon install` wrote: hook lines, `installed.json` and backups.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::releases;
use crate::bed::{Bed, payload, run};

/// Stands for the scratch folder in the fixtures.
const ROOT: &str = "/ROOT/";
const CLAUDE: &str = "home/.claude/settings.json";
/// Only `installed.json` tells of this account, and that it has no permission hooks.
const SECOND_CLAUDE: &str = "home/second/settings.json";
const CODEX_HOOKS: &str = "home/.codex/hooks.json";
const CODEX_CONFIG: &str = "home/.codex/config.toml";
const RECORD: &str = "beacon/installed.json";
/// Each fixture's name and its place.
const FILES: [(&str, &str); 5] = [
    ("claude-settings.json", CLAUDE),
    ("claude-second-settings.json", SECOND_CLAUDE),
    ("codex-hooks.json", CODEX_HOOKS),
    ("codex-config.toml", CODEX_CONFIG),
    ("installed.json", RECORD),
];
/// What the agents' files held before Beacon was installed. `None` where there was no file.
const ORIGINALS: [(&str, Option<&str>); 4] = [
    (CLAUDE, Some("{\"model\": \"opus\"}\n")),
    (SECOND_CLAUDE, None),
    (CODEX_HOOKS, None),
    (CODEX_CONFIG, Some("model = \"o3\"\n")),
];
const INSTALL: &str = "beacon install --apply --no-service --agent claude --agent codex";
const INSTALL_SECOND: &str =
    "CLAUDE_CONFIG_DIR=~/second beacon install --apply --no-service --agent claude";

type Texts = BTreeMap<&'static str, String>;

#[test]
fn each_releases_hook_lines_deliver_stay_unchanged_and_are_uninstalled() {
    for release in releases(record) {
        every_line_delivers(&restored(&release));
        install_changes_no_line(&restored(&release));
        uninstall_brings_the_originals_back(&restored(&release));
        uninstall_needs_no_record(&restored(&release));
    }
}

fn every_line_delivers(bed: &Bed) {
    bed.ok(&["daemon", "start"]);
    for (agent, file) in [("claude", CLAUDE), ("codex", CODEX_HOOKS)] {
        let settings: Value = serde_json::from_str(&bed.read(file)).unwrap();
        let hooks = settings["hooks"].as_object().unwrap();
        assert!(hooks.contains_key("Stop"), "{settings}");
        for (event, groups) in hooks {
            let line = groups[0]["hooks"][0]["command"].as_str().unwrap();
            let key = format!("{agent}-{event}");
            let prompt = payload("UserPromptSubmit", &key, json!({"turn_id": "a"}));
            let output = run(bed.command("sh").args(["-c", line]), prompt.to_string().as_bytes());
            assert_eq!((output.code, &*output.out, &*output.err), (0, "", ""), "{line}");
            assert_eq!(bed.until_state(&key, "working")["agent"], agent);
        }
    }

    let config: toml_edit::DocumentMut = bed.read(CODEX_CONFIG).parse().unwrap();
    let notify = config["notify"].as_array().unwrap();
    let words: Vec<_> = notify.iter().map(|word| word.as_str().unwrap()).collect();
    let end = json!({"type": "agent-turn-complete", "thread-id": "codex-Stop", "turn-id": "a"});
    assert_eq!(run(bed.command(words[0]).args(&words[1..]).arg(end.to_string()), b"").code, 0);
    bed.until_state("codex-Stop", "ready");
}

/// Codex trusts a hook by its hash, so a line that is only spelled differently stops running.
fn install_changes_no_line(bed: &Bed) {
    let texts = || ORIGINALS.map(|(file, _)| bed.read(file));
    let released = texts();
    bed.sh(INSTALL);
    bed.sh(INSTALL_SECOND);
    assert_eq!(texts(), released);
}

fn uninstall_brings_the_originals_back(bed: &Bed) {
    bed.ok(&["uninstall", "--apply"]);
    for (file, original) in ORIGINALS {
        assert_eq!(std::fs::read_to_string(bed.path(file)).ok().as_deref(), original, "{file}");
    }
}

fn uninstall_needs_no_record(bed: &Bed) {
    std::fs::remove_file(bed.path(RECORD)).unwrap();
    bed.ok(&["uninstall", "--apply"]);
    for file in [CLAUDE, CODEX_HOOKS, CODEX_CONFIG] {
        assert!(!bed.read(file).contains("beacon-hook"), "{}", bed.read(file));
    }
    assert!(bed.read(CLAUDE).contains("opus") && bed.read(CODEX_CONFIG).contains("o3"));
}

fn with_agents() -> Bed {
    let bed = Bed::new();
    bed.script("claude", "echo '2.1.358 (Claude Code)'");
    bed.script("codex", "echo 'codex-cli 0.177.3'");
    bed
}

fn record(release: &Path) {
    let bed = with_agents();
    for (file, original) in ORIGINALS {
        if let Some(text) = original {
            bed.write(file, text);
        }
    }
    bed.sh(INSTALL);
    bed.sh(&format!("{INSTALL_SECOND} --without-permission-events"));
    let texts = Texts::from(FILES.map(|(_, place)| (place, bed.read(place))));
    let texts = moved(&texts, &bed.text(""), ROOT);
    for (name, place) in FILES {
        std::fs::write(release.join(name), &texts[place]).unwrap();
    }
    bed.sh(&format!("cp -R \"$BEACON_HOME/backups\" {release:?}"));
}

/// A home in which that release was installed.
fn restored(release: &Path) -> Bed {
    let bed = with_agents();
    let read = |name| std::fs::read_to_string(release.join(name)).unwrap();
    let texts = Texts::from(FILES.map(|(name, place)| (place, read(name))));
    for (place, text) in moved(&texts, ROOT, &bed.text("")) {
        bed.write(place, text);
    }
    bed.sh(&format!("cp -R {release:?}/backups \"$BEACON_HOME\""));
    bed
}

/// The files as they would be under another root. The record holds the others' hashes.
fn moved(texts: &Texts, from: &str, to: &str) -> Texts {
    let mut moved: Texts =
        texts.iter().map(|(place, text)| (*place, text.replace(from, to))).collect();
    for (place, _) in ORIGINALS {
        let record = moved[RECORD].replace(&sha256(&texts[place]), &sha256(&moved[place]));
        moved.insert(RECORD, record);
    }
    moved
}

fn sha256(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
