//! `beacon install` and `beacon uninstall`, and what `doctor` says of them.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::bed::Bed;

pub const SETTINGS: &str = "home/.claude/settings.json";
pub const HOOKS: &str = "home/.codex/hooks.json";
pub const CONFIG: &str = "home/.codex/config.toml";
const THEIRS: &str = "{\n\t\"zeta\": 1.50,\n\t\"hooks\": {\n\t\t\"Stop\": [{ \"hooks\": [{ \"type\": \"command\", \"command\": \"echo beacon-hook\" }] }]\n\t},\n\t\"alpha\": \"\\u00e9\"\n}";

pub fn with_agents(claude: &str) -> Bed {
    let bed = Bed::new();
    bed.script("claude", &format!("echo '{claude} (Claude Code)'"));
    bed.script("codex", "echo 'codex-cli 0.177.3'");
    bed
}

pub fn parsed(bed: &Bed, file: &str) -> Value {
    serde_json::from_str(bed.read(file).trim_start_matches('\u{feff}')).unwrap()
}

#[test]
fn a_preview_writes_nothing_and_a_fresh_install_is_undone_whole() {
    let bed = with_agents("2.1.358");
    assert!(bed.ok(&["install"]).contains("+++ "));
    assert_eq!(bed.path("home").read_dir().unwrap().count(), 0);
    assert!(bed.ok(&["install", "--apply", "--with-permission-events"]).contains("trust"));
    let command = "test -x ~/.local/state/beacon/programs/beacon-hook && \
        exec ~/.local/state/beacon/programs/beacon-hook claude; \
        command -v beacon-hook >/dev/null && exec beacon-hook claude; cat >/dev/null 2>&1; exit 0";
    assert_eq!(
        parsed(&bed, SETTINGS)["hooks"]["PermissionRequest"],
        json!([{"hooks": [{"type": "command", "command": command}]}])
    );
    assert!(bed.read(CONFIG).contains("codex-notify"));
    bed.ok(&["uninstall"]);
    assert!(bed.path(HOOKS).exists());
    bed.ok(&["uninstall", "--apply"]);
    assert!([SETTINGS, HOOKS, CONFIG].iter().all(|file| !bed.path(file).exists()));
}

#[test]
fn a_users_file_keeps_its_link_mode_and_layout_and_comes_back_byte_for_byte() {
    for theirs in [
        THEIRS.to_owned(),
        format!("\u{feff}{}\r\n", THEIRS.replace('\n', "\r\n")),
        "{}".to_owned(),
        "\n".to_owned(),
    ] {
        let bed = with_agents("2.1.358");
        bed.write("home/dotfiles/claude.json", &theirs);
        std::fs::set_permissions(
            bed.path("home/dotfiles/claude.json"),
            std::fs::Permissions::from_mode(0o664),
        )
        .unwrap();
        std::fs::create_dir(bed.path("home/.claude")).unwrap();
        std::os::unix::fs::symlink("../dotfiles/claude.json", bed.path(SETTINGS)).unwrap();

        let backup = bed.json(&["install", "--apply", "--agent", "claude"])["changes"][0]["backup"]
            .as_str()
            .unwrap()
            .to_owned();
        assert_eq!(
            (bed.read(&backup), bed.path(&backup).metadata().unwrap().permissions().mode() & 0o777),
            (theirs.clone(), 0o600)
        );
        let installed = bed.read(SETTINGS);
        let mut rest = installed.chars();
        assert!(
            theirs.chars().filter(|c| *c != ' ').all(|c| rest.any(|kept| kept == c)),
            "{installed}"
        );
        assert_eq!(
            installed.matches("\r\n").count(),
            if theirs.contains('\r') { installed.matches('\n').count() } else { 0 }
        );
        assert!(
            bed.path(SETTINGS).is_symlink()
                && bed.path(SETTINGS).metadata().unwrap().permissions().mode() & 0o777 == 0o664
        );
        assert_eq!(bed.json(&["install", "--apply", "--agent", "claude"])["changes"], json!([]));

        bed.ok(&["install", "--apply", "--agent", "claude", "--without-permission-events"]);
        assert!(parsed(&bed, SETTINGS)["hooks"]["PermissionRequest"].is_null());
        bed.ok(&["uninstall", "--apply"]);
        assert_eq!(bed.read(SETTINGS), theirs);
        assert!(bed.path(SETTINGS).is_symlink());
    }
}

#[test]
fn a_file_that_does_not_parse_is_left_and_named_with_its_location() {
    for (file, text, location) in [
        (SETTINGS, "{\n  \"a\": 1,\n}", "line 3"),
        (HOOKS, "{\n\"hooks\": []}", "line 2"),
        (HOOKS, "{\"hooks\": {\n\n\"Stop\": {}}}", "line 3"),
        (CONFIG, "model = 1\nnotify = [", "line 2"),
    ] {
        let bed = with_agents("2.1.358");
        bed.write(file, text);
        let error = bed.fails(&["install", "--apply"]);
        assert!(error.contains(&bed.text(file)) && error.contains(location), "{error}");
        assert_eq!(bed.read(file), text);
        let other_agents = if file == SETTINGS { HOOKS } else { SETTINGS };
        assert!(bed.read(other_agents).contains("beacon-hook"));
    }
}

#[test]
fn only_events_that_the_version_accepts_are_registered() {
    for (version, batch, interrupt) in [
        ("2.1.92", false, false),
        ("2.1.300", true, false),
        ("2.1.358", true, true),
        ("unknown", false, false),
    ] {
        let bed = with_agents(version);
        bed.ok(&["install", "--apply"]);
        let hooks = &parsed(&bed, SETTINGS)["hooks"];
        assert_eq!(
            [
                hooks["Stop"].is_array(),
                hooks["PostToolBatch"].is_array(),
                hooks["Interrupt"].is_array()
            ],
            [true, batch, interrupt]
        );
    }
}

#[test]
fn codexs_other_hooks_keep_their_positions_through_install_and_uninstall() {
    let bed = with_agents("2.1.358");
    bed.write(HOOKS, THEIRS);
    bed.write(CONFIG, "# mine\n[tui]\nanimations = false\n");
    bed.ok(&["install", "--apply", "--agent", "codex"]);
    assert!(bed.read(CONFIG).starts_with("notify = [") && !bed.path(SETTINGS).exists());
    let (mut hooks, later) =
        (parsed(&bed, HOOKS), json!({"hooks": [{"type": "command", "command": "later"}]}));
    let first = hooks["hooks"]["Stop"][0].clone();
    assert_eq!(first["hooks"][0]["command"], "echo beacon-hook");
    hooks["hooks"]["Stop"].as_array_mut().unwrap().push(later.clone());
    bed.write(HOOKS, format!("{hooks:#}"));
    bed.write(CONFIG, bed.read(CONFIG) + "[hooks.state]\n");

    bed.ok(&["uninstall", "--apply"]);
    assert_eq!(parsed(&bed, HOOKS)["hooks"], json!({"Stop": [first, {"hooks": []}, later]}));
    assert_eq!(bed.read(CONFIG), "# mine\n[tui]\nanimations = false\n[hooks.state]\n");
}

#[test]
fn comments_around_the_notify_line_outlive_it() {
    let bed = with_agents("2.1.358");
    bed.ok(&["install", "--apply", "--agent", "codex"]);
    bed.write(CONFIG, format!("# mine\n\n{}# next\nmodel = 'x'\n", bed.read(CONFIG)));
    bed.ok(&["uninstall", "--apply"]);
    assert_eq!(bed.read(CONFIG), "# mine\n\n# next\nmodel = 'x'\n");
}

#[test]
fn a_claude_that_the_hooks_might_stop_gets_none() {
    let bed = with_agents("2.1.50");
    let installed = bed.beacon(&["install", "--apply"]);
    assert!(installed.err.contains("older than 2.1.92"), "{installed:?}");
    assert!(!bed.path(SETTINGS).exists() && bed.path(HOOKS).exists());
    assert!(bed.beacon(&["doctor"]).out.contains("older than 2.1.92"));
}

#[test]
fn a_taken_notify_slot_is_left_and_a_forwarding_wrapper_counts() {
    let bed = with_agents("2.1.358");
    bed.script("wrapper", "beacon-hook codex-notify \"$1\"");
    for (program, warned) in [("/usr/bin/true".to_owned(), true), (bed.text("bin/wrapper"), false)]
    {
        let config = format!("notify = [\"{program}\"]\n");
        bed.write(CONFIG, &config);
        assert_eq!(bed.beacon(&["install", "--apply"]).err.contains("is taken"), warned);
        bed.ok(&["uninstall", "--apply"]);
        assert_eq!(bed.read(CONFIG), config);
    }
}

#[test]
fn several_accounts_are_installed_checked_and_uninstalled() {
    let mut bed = Bed::started();
    for account in ["home/one", "home/two words"] {
        bed.env
            .extend([("CLAUDE_CONFIG_DIR", bed.text(account)), ("CODEX_HOME", bed.text(account))]);
        bed.ok(&["install", "--apply", "--agent", "claude", "--agent", "codex"]);
    }
    bed.env.retain(|name, _| !matches!(*name, "CLAUDE_CONFIG_DIR" | "CODEX_HOME"));
    assert_eq!(bed.ok(&["doctor"]).matches("configured in").count(), 4);
    bed.turn("s", "a");
    bed.ok(&["uninstall", "--apply"]);
    assert!(!bed.path("home/one").exists() && !bed.path("home/two words").exists());
    assert_eq!(bed.beacon(&["ping"]).code, 1);
    bed.ok(&["daemon", "start"]);
    assert_eq!(bed.session("s")["state"], "ready");
}

#[test]
fn doctor_tells_configured_trusted_and_heard_from_apart() {
    let bed = with_agents("9.0.0");
    bed.ok(&["daemon", "start"]);
    assert!(bed.beacon(&["doctor"]).out.contains("fault   claude    not configured"));
    bed.ok(&["install", "--apply"]);
    let doctor = bed.ok(&["doctor"]);
    for notice in
        ["not trusted yet", "not heard from yet", "may need a restart", "newer than the tested"]
    {
        assert!(doctor.contains(notice), "{doctor}");
    }
    bed.turn("s", "a");
    bed.ok(&["daemon", "restart"]);
    assert!(bed.ok(&["doctor"]).contains("claude    last heard from"));

    // A running agent saves its old settings over Beacon's.
    bed.write(SETTINGS, "{}");
    let doctor = bed.beacon(&["doctor"]);
    assert!(
        doctor.code == 1 && doctor.out.contains("beacon install --agent claude --apply"),
        "{doctor:?}"
    );
    assert_eq!(bed.read(SETTINGS), "{}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_service_is_a_valid_unit_which_clients_start_through_the_manager() {
    let bed = with_agents("2.1.358");
    bed.script("systemctl", "echo \"$*\" >> ~/asked\ncase $2 in start | enable) beacond --detach >/dev/null 2>&1 & ;; esac");
    bed.ok(&["install", "--apply", "--no-service"]);
    assert!(bed.read("home/asked").is_empty());
    bed.ok(&["install", "--apply"]);
    let unit = bed.path("home/.config/systemd/user/beacond.service");
    let verified =
        crate::bed::run(bed.command("systemd-analyze").args(["--user", "verify"]).arg(&unit), b"");
    assert!(verified.code == 0 && !verified.err.contains("beacond"), "{verified:?}");
    assert!(bed.ok(&["doctor"]).contains("beacond.service"));

    bed.write("home/asked", "");
    bed.ok(&["daemon", "restart"]);
    assert_eq!(bed.read("home/asked"), "--user start beacond.service\n");
    // As after a logout.
    bed.script("systemctl", "echo \"$*\" >> ~/asked; exit 1");
    bed.ok(&["daemon", "restart"]);
    bed.ok(&["uninstall", "--apply"]);
    assert!(
        !unit.exists() && bed.read("home/asked").contains("--user disable --now beacond.service")
    );
}

#[test]
fn an_upgrade_keeps_the_permission_hooks_out_until_they_are_asked_for() {
    let bed = with_agents("2.1.358");
    let registers = |flags: &[&str]| {
        bed.ok(&[&["install", "--apply"], flags].concat());
        parsed(&bed, SETTINGS)["hooks"]["PermissionRequest"].is_array()
    };
    let runs: [&[&str]; 4] =
        [&["--without-permission-events"], &[], &["--with-permission-events"], &[]];
    assert_eq!(runs.map(registers), [false, false, true, true]);
}

#[test]
fn what_would_keep_the_hooks_from_running_is_named() {
    let bed = with_agents("2.1.358");
    bed.write(SETTINGS, "{\"a\": 1,}");
    assert!(bed.fails(&["install"]).contains("trailing commas"));
    bed.write(SETTINGS, "{\"disableAllHooks\": true}");
    assert!(bed.beacon(&["install"]).err.contains("`disableAllHooks` is on"));
}

#[test]
fn a_broken_file_that_beacon_is_not_in_does_not_stop_an_uninstall() {
    let bed = with_agents("2.1.358");
    bed.ok(&["install", "--apply", "--agent", "claude"]);
    bed.write(CONFIG, "model=");
    bed.ok(&["uninstall", "--apply"]);
    assert_eq!((bed.read(SETTINGS), bed.read(CONFIG)), (String::new(), "model=".to_owned()));
}
