//! Labels, changes, names, snoozes and launches, with a shell as the agent.

use serde_json::json;

use crate::bed::{Bed, until};

const COMMIT: &str = "git -c user.name=a -c user.email=a@b commit -qm a";

fn with_repository() -> Bed {
    let bed = Bed::started();
    bed.sh(&format!("git init -qb main shop; cd shop; seq 5 > a; git add a; {COMMIT}; git worktree add -qb fix-login ../login"));
    bed
}

#[test]
fn a_label_follows_the_branch_and_is_a_target_that_outlasts_a_restart() {
    let bed = with_repository();
    let tmux = bed.tmux("default");
    let (main, login) = (tmux.agent("claude", "shop"), tmux.agent("claude", "login"));
    main.turn("a");
    login.turn("a");
    until(|| login.session(), |session| session["label"] == "shop/fix-login");
    for (target, agent) in
        [("shop", &main), ("main", &main), ("FIX-login", &login), ("shop/fix-login", &login)]
    {
        assert_eq!(bed.json(&["unread", target])["session"]["session_id"], agent.key);
    }
    bed.sh("git -C login checkout -qb next");
    until(
        || login.session(),
        |session| session["label"] == "shop/next" && session["branch"] == "next",
    );
    main.hook("UserPromptSubmit", json!({"prompt_id": "b", "cwd": bed.text("home/login")}));
    until(|| main.session(), |session| session["label"] == "shop/next");
    assert!(bed.fails(&["ack", "next"]).contains("shop/next  ready  %2  Fix the build"));

    bed.ok(&["name", &login.pane, "The #[login]"]);
    assert!(bed.fails(&["name", &login.pane, "a@b"]).contains("no `@`"));
    bed.ok(&["daemon", "restart"]);
    assert_eq!(bed.json(&["name", "the #[LOGIN]"])["session"]["label"], "shop/next");
}

#[test]
fn changes_count_commits_edits_and_new_files_and_run_nothing_of_the_repositorys() {
    let bed = with_repository();
    bed.sh(&format!(
        "cd login; seq 3 > b; git add b; {COMMIT}; seq 2 6 > a; seq 10 > new; echo '* filter=x' > .gitattributes
         git config filter.x.clean 'touch ~/ran; cat'; git config core.fsmonitor 'touch ~/ran'; cp ../shop/.git/worktrees/login/index ~"
    ));
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "login");
    agent.turn("a");
    let session = until(|| agent.session(), |session| session["changes"].is_object());
    assert_eq!(session["changes"], json!({"files": 4, "added": 15, "removed": 1}));
    assert!(bed.ok(&["status"]).contains("+15 −1"));
    bed.sh("test ! -e ran && cmp index shop/.git/worktrees/login/index");

    bed.script("pager", "cat > ~/paged");
    bed.sh("git -C shop config --global core.pager pager");
    let popup = tmux.window("work", "popup", "beacon tui");
    tmux.until_shown(&popup, "shop/fix-login");
    tmux.keys(&popup, &["d"]);
    until(
        || std::fs::read_to_string(bed.path("home/paged")).unwrap_or_default(),
        |patch| patch.contains("+++ b/b") && patch.contains("+10"),
    );
    tmux.until_shown(&popup, "shop/fix-login");
}

#[test]
fn a_snoozed_request_leaves_the_counts_and_alerts_when_it_returns() {
    let bed = Bed::started();
    bed.report("s", "attention");
    assert!(bed.ok(&["snooze", "s", "1h"]).contains("snoozed until"));
    bed.ok(&["daemon", "restart"]);
    let summary = bed.json(&["status", "--summary"]);
    assert_eq!([&summary["attention"], &summary["unread"]], [0, 0]);
    assert!(bed.session("s")["snoozed_until"].is_string());
    bed.ok(&["snooze", "s", "1s"]);
    until(|| bed.alert_kinds(), |kinds| *kinds == ["attention", "attention"]);
    assert_eq!(bed.session("s")["unread"], true);

    bed.report("s", "ready");
    bed.ok(&["ack", "s"]);
    assert_eq!(bed.json(&["unread", "s"])["session"]["group"], "ready");
}

#[test]
fn a_mute_shows_follows_its_pane_and_lets_a_waiting_request_through_at_its_end() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let mut agent = tmux.agent("claude", "api");
    agent.prompt("a");
    until(|| agent.session(), |session| session["pane"].is_object());
    bed.ok(&["mute", &agent.pane]);
    agent.hook("SessionEnd", json!({"reason": "clear"}));
    agent.key = "api-2".to_owned();
    agent.prompt("b");
    until(|| agent.session(), |session| session["pane"].is_object());
    agent.ask("ls");
    bed.until_state("api-2", "attention");
    assert!(
        bed.ok(&["status"]).contains("Muted: ") && bed.ok(&["mute", "--list"]).contains("Muted: ")
    );
    until(|| bed.ok(&["explain", "api-2"]), |journal| journal.contains("it is muted"));
    bed.ok(&["unmute", &agent.pane]);
    until(|| bed.alert_kinds(), |kinds| *kinds == ["attention"]);
}

#[test]
fn a_launch_passes_its_environment_unseen_and_a_failure_says_why() {
    let bed = with_repository();
    let secret = "a \"$b\" ~ #{c} \\ ;\né;";
    bed.script(
        "claude",
        "printf %s \"$SECRET|$CLAUDECODE|$PWD\" > ~/seen; sleep 0.3; echo no option \"$1\"; sleep 0.1; exit 3",
    );
    let tmux = bed.tmux("default");
    let mut launch = bed.command("beacon");
    launch.env("SECRET", secret).env("CLAUDECODE", "1");
    let output = crate::bed::run(
        launch.args(["launch", "claude", "shop", "--worktree", "a/b", "--", "--modle"]),
        b"",
    );
    assert!(output.code == 1 && output.err.contains("no option --modle"), "{output:?}");
    assert_eq!(bed.read("home/seen"), format!("{secret}||{}", bed.text("home/shop.worktrees/a-b")));
    until(|| tmux.run(&["list-panes", "-a"]), |panes| panes.lines().count() == 1);
    assert!(bed.fails(&["launch", "claude", "shop", "--worktree", "a..b"]).contains("no branch"));
}

#[test]
fn the_mcp_server_is_added_only_when_asked_and_comes_out_byte_for_byte() {
    let bed = super::install::with_agents("2.1.358");
    let files = [("home/.claude.json", "{\"a\": 1}"), ("home/.codex/config.toml", "# Mine.\n")];
    files.iter().for_each(|(file, text)| bed.write(file, text));
    let has_server = |(file, _): &(&str, &str)| bed.read(file).contains("beacon mcp");
    bed.ok(&["install", "--apply", "--no-service"]);
    assert!(!files.iter().any(has_server));
    assert!(
        bed.ok(&["install", "--apply", "--no-service", "--mcp"])
            .contains("outside its own sandbox")
    );
    assert!(files.iter().all(has_server));
    bed.ok(&["uninstall", "--apply"]);
    assert!(files.iter().all(|(file, text)| bed.read(file) == *text));
}

#[test]
fn a_word_that_could_mean_two_agents_is_an_error_that_lists_them() {
    let bed = Bed::started();
    bed.sh("git init -qb docs shop; git init -qb docs-2 docs");
    let tmux = bed.tmux("default");
    let agents = ["shop", "docs"].map(|project| tmux.agent("claude", project));
    agents.iter().for_each(|agent| agent.turn("a"));
    until(|| bed.sessions(), |all| all.iter().all(|it| it["branch"].is_string()));
    let refusal = bed.fails(&["send", "docs", "Go on"]);
    assert!(refusal.contains("shop/docs") && refusal.contains("docs/docs-2"), "{refusal}");
    bed.ok(&["name", &agents[1].pane, "docs"]);
    assert_eq!(bed.json(&["unread", "docs"])["session"]["session_id"], agents[1].key);
}

#[test]
fn no_path_lets_a_command_or_a_control_character_pass_for_a_prompt() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    tmux.agent("claude", "api").turn("a");
    for (agent, text) in [("claude", "!touch x"), ("codex", " /new"), ("copilot", "& push it")] {
        bed.script(agent, "touch ~/started; sleep 600");
        assert!(bed.fails(&["launch", agent, "--prompt", text]).contains("--command"), "{agent}");
    }
    assert!(bed.fails(&["launch", "claude", "--prompt", "a\u{3}b"]).contains("U+0003"));
    let popup = tmux.window("work", "popup", "beacon tui");
    tmux.until_shown(&popup, "api");
    tmux.keys(&popup, &["r", "!touch x", "Enter"]);
    tmux.until_shown(&popup, "nothing was sent: the agent would run");
    assert!(!bed.path("home/started").exists());
}

#[test]
fn a_turn_that_ends_while_a_prompt_waits_is_not_its_answer() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    let mut log = String::new();
    let mut write = |role: &str, text: &str| {
        let message =
            json!({"id": text, "role": role, "content": [{"type": "text", "text": text}]});
        let line = json!({"type": role, "timestamp": jiff::Timestamp::now(), "message": message});
        log += &format!("{line}\n");
        bed.write("home/api-1.jsonl", &log);
    };
    let path = bed.path("home/api-1.jsonl");
    agent.hook("UserPromptSubmit", json!({"prompt_id": "a", "transcript_path": path}));
    let draw = |text: &str| {
        agent.shell(&format!("printf '\\033[2J\\033[H────\\n❯ {text}\\n────\\n' > /dev/tty"))
    };
    agent.shell("stty -echo < /dev/tty");
    draw("");
    let mut sending = bed.background("tmp/sent", &["send", "api", "Go on", "--wait"]);
    until(|| agent.session(), |session| session["queued"] == 1);
    write("assistant", "Earlier.");
    agent.stop("a");
    agent.shell("stty -icanon < /dev/tty; read -r -d '~' < /dev/tty; read -r -d '~' < /dev/tty");
    draw("Go on");
    agent.shell("read -r < /dev/tty");
    draw("");
    write("user", "Go on");
    agent.prompt("b");
    write("assistant", "Mine.");
    agent.stop("b");
    assert_eq!((sending.code(), &*bed.read("tmp/sent")), (Some(0), "Mine.\n"));
}

#[test]
fn a_project_stands_for_a_branch_too_and_never_for_agents_of_two_projects() {
    let bed = with_repository();
    bed.sh("git init -qb main docs");
    let tmux = bed.tmux("default");
    let agents = ["shop", "login", "docs"].map(|project| tmux.agent("claude", project));
    agents.iter().for_each(|agent| agent.turn("a"));
    until(|| bed.sessions(), |all| all.iter().all(|it| it["branch"].is_string()));
    let waited = |name| bed.ok(&["wait", "--project", name]).lines().count();
    assert_eq!([waited("shop"), waited("fix-login"), waited("shop@local")], [2, 1, 2]);
    assert!(bed.fails(&["stop", "--project", "main"]).contains("agents of docs, shop"));
}
