//! The terminals that do not run here. `script` stands in for each, under its path, and recorders
//! stand in for `osascript`, `open` and WezTerm's command line.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::bed::{Bed, FakeAgent, Running, Tmux, run, until};

/// Attaches a client under a program at this path. What the terminal is sent goes to `tmp/screen`.
fn attach(tmux: &Tmux, path: &str) -> (Running, String) {
    attach_by(tmux, path, "tmux attach")
}

fn attach_by(tmux: &Tmux, path: &str, command: &str) -> (Running, String) {
    let (bed, program) = (tmux.bed, tmux.bed.text(path));
    run(
        bed.command("sh").args(["-c", "mkdir -p \"${0%/*}\"; cp /usr/bin/script \"$0\"", &program]),
        b"",
    );
    let mut terminal = bed.command(&program);
    terminal
        .args(["-qf", "-c", &format!("stty cols 80 rows 24; {command}"), &bed.text("tmp/screen")])
        .env("WEZTERM_UNIX_SOCKET", "/gui");
    let terminal = Running(
        terminal.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
    );
    (terminal, until(|| tmux.run(&["list-clients", "-F", "#{client_tty}"]), |tty| !tty.is_empty()))
}

/// `rows` prints the surfaces. `$front` is `true` once something has been focused.
fn record(bed: &Bed, rows: &str) {
    let calls = bed.text("tmp/calls");
    bed.script("open", &format!("echo \"open $*\" >> {calls}"));
    bed.script("osascript", &format!(
"row() {{ printf '%s\\037%s\\037%s\\037%s\\036' \"$@\"; }}\nfront=false; grep -qs focus {calls} && front=true\n\
case $2 in *wanted*) echo \"focus $4 in $(echo \"$2\" | sed -n 's/^tell application id //p')\" >> {calls};; *) {rows};; esac"));
}

fn jump(bed: &Bed, agent: &FakeAgent) -> (Value, String) {
    bed.write("tmp/calls", "");
    agent.turn(&fastrand::u32(..).to_string());
    let jumped = bed.json(&["jump", "api"]);
    assert_eq!(agent.session()["unread"], false);
    (jumped, bed.read("tmp/calls"))
}

fn bed() -> Bed {
    let bed = Bed::new();
    bed.configure("", "skip_watched = false");
    bed.ok(&["daemon", "start"]);
    bed
}

#[test]
fn a_tab_is_found_by_its_terminal_device_and_never_guessed() {
    for (path, id) in [
        ("iTerm.app/Contents/MacOS/iTerm2", "com.googlecode.iterm2"),
        ("Terminal.app/Contents/MacOS/Terminal", "com.apple.Terminal"),
        ("Ghostty.app/Contents/MacOS/ghostty", "com.mitchellh.ghostty"),
    ] {
        let bed = bed();
        let tmux = bed.tmux("default");
        let (agent, (_terminal, tty)) = (tmux.agent("claude", "api"), attach(&tmux, path));
        record(&bed, &format!("row other /dev/ttys009 false zsh; row ours {tty} $front zsh"));
        let (jumped, calls) = jump(&bed, &agent);
        assert_eq!(
            (&jumped["raised"], calls),
            (&Value::Bool(true), format!("focus ours in \"{id}\"\n"))
        );
        assert!(bed.ok(&["focus-status"]).contains("has that tab in front"));

        record(&bed, "row other /dev/ttys009 false zsh");
        let (jumped, calls) = jump(&bed, &agent);
        assert_eq!(calls, format!("open -a {}\n", bed.text(path.split('/').next().unwrap())));
        assert!(
            jumped["raised"] == false
                && jumped["note"].to_string().contains("only the application"),
            "{jumped}"
        );

        record(
            &bed,
            "echo 'execution error: Not authorized to send Apple events. (-1743)' >&2; exit 1",
        );
        assert!(bed.beacon(&["doctor"]).out.contains("Privacy & Security › Automation"));
    }
}

#[test]
fn an_older_ghostty_is_found_by_a_title_that_is_then_put_back() {
    let bed = bed();
    let tmux = bed.tmux("default");
    let (agent, _terminal) =
        (tmux.agent("claude", "api"), attach(&tmux, "Ghostty.app/Contents/MacOS/ghostty"));
    let title =
        format!("$(grep -ao ']2;[a-z0-9 ]*' {} | tail -n 1 | cut -c 4-)", bed.text("tmp/screen"));
    record(
        &bed,
        &format!(
            "now={title}; row other '' false 'my title'; row ours '' $front \"${{now:-my title}}\""
        ),
    );
    assert_eq!(jump(&bed, &agent).1, "focus ours in \"com.mitchellh.ghostty\"\n");
    until(|| bed.read("tmp/screen"), |screen| screen.contains("\x1b]2;my title\x07"));
}

#[test]
fn wezterm_selects_the_pane_and_then_its_application_is_opened() {
    let bed = bed();
    let tmux = bed.tmux("default");
    let (agent, (_terminal, tty)) =
        (tmux.agent("claude", "api"), attach(&tmux, "WezTerm.app/Contents/MacOS/wezterm-gui"));
    record(&bed, ":");
    bed.script(
        "../WezTerm.app/Contents/MacOS/wezterm",
        &format!(
            "[ $3 = list ] && cat ~/panes || echo \"$WEZTERM_UNIX_SOCKET $*\" >> {}",
            bed.text("tmp/calls")
        ),
    );
    // Of several windows, macOS brings forward the one that was used last.
    for (other_window, raised) in [(0, true), (1, false)] {
        let panes = json!([
            {"window_id": other_window, "pane_id": 3, "title": "a", "tty_name": null},
            {"window_id": 0, "pane_id": 7, "title": "b", "tty_name": tty},
        ]);
        bed.write("home/panes", panes.to_string());
        let (jumped, calls) = jump(&bed, &agent);
        let app = bed.text("WezTerm.app");
        assert_eq!(
            calls,
            format!("/gui cli --no-auto-start activate-pane --pane-id 7\nopen -a {app}\n")
        );
        assert_eq!(jumped["raised"], raised);
    }
}

#[test]
fn wezterms_pane_that_holds_a_connection_is_reached_through_another_clients_socket() {
    let (near, far) = (bed(), Bed::started());
    let (_sshd, here, there) = (near.reach(&far, "dev"), near.tmux("default"), far.tmux("default"));
    near.ok(&["remote", "add", "dev"]);
    let (_own, agent) = (here.agent("claude", "own"), there.agent("claude", "api"));
    let _local = attach(&here, "WezTerm.app/Contents/MacOS/wezterm-gui");
    let connect = format!("stty cols 80 rows 24; ssh -t dev {} attach", far.text("bin/tmux"));
    let mut tab = near.command("script");
    tab.args(["-qf", "-c", &connect, &near.text("home/tab")]);
    let _tab = Running(tab.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap());
    until(|| there.run(&["list-clients"]), |clients| !clients.is_empty());
    record(&near, ":");
    near.script(
        "../WezTerm.app/Contents/MacOS/wezterm",
        r#"title=$(grep -ao ']2;[a-z0-9 -]*' ~/tab | tail -n 1 | cut -c 4-)
        [ $3 = list ] || echo "$*" >> ~/calls
        echo '[{"window_id": 0, "pane_id": 9, "title": "'"$title"'", "tty_name": null}]'"#,
    );
    agent.turn("a");
    until(|| near.sessions().iter().any(|it| it["unread"] == true), |is_there| *is_there);
    near.ok(&["jump", "api@dev"]);
    assert_eq!(near.read("home/calls"), "cli --no-auto-start activate-pane --pane-id 9\n");
    assert_eq!(there.run(&["list-clients", "-F", "#{pane_id}"]), agent.pane);
}

#[test]
fn iterm_is_opened_by_its_id_while_macos_waits_for_consent() {
    let bed = bed();
    let tmux = bed.tmux("default");
    let (agent, _terminal) = (tmux.agent("claude", "api"), attach(&tmux, "iTerm2/iTermServer-3.5"));
    record(
        &bed,
        "echo >> ~/asked; while [ -d ~ ] && [ ! -e ~/allowed ]; do sleep 0.05; done; touch ~/answered",
    );
    let (jumped, calls) = jump(&bed, &agent);
    assert_eq!(calls, "open -b com.googlecode.iterm2\n");
    assert!(jumped["note"].to_string().contains("if macOS asks"), "{jumped}");
    assert!(jump(&bed, &agent).0["note"].to_string().contains("if macOS asks"));
    assert_eq!(bed.read("home/asked"), "\n", "no second script joins the one that waits");
    bed.write("home/allowed", "");
    until(|| bed.path("home/answered").exists(), |answered| *answered);
}

#[test]
fn a_spinner_in_the_title_does_not_hide_an_older_ghosttys_tab() {
    let bed = bed();
    let tmux = bed.tmux("default");
    let (agent, (_terminal, tty)) =
        (tmux.agent("claude", "api"), attach(&tmux, "Ghostty.app/Contents/MacOS/ghostty"));
    // The spinner writes over the first mark, before the terminal is looked at.
    let spin = format!(
        "grep -aq ']2;beacon' {} && [ ! -e ~/spun ] && touch ~/spun && printf '\\033]2;spinner\\007' > {tty} && now=spinner",
        bed.text("tmp/screen")
    );
    let title =
        format!("$(grep -ao ']2;[a-z0-9 ]*' {} | tail -n 1 | cut -c 4-)", bed.text("tmp/screen"));
    record(
        &bed,
        &format!("now={title}; {spin}; row other '' false a; row ours '' $front \"$now\""),
    );
    assert_eq!(jump(&bed, &agent).1, "focus ours in \"com.mitchellh.ghostty\"\n");
    let marks = || bed.read("tmp/screen").matches("\x1b[22;2t").count();
    let before = marks();
    assert!(bed.ok(&["focus-status"]).contains("has that tab in front") && marks() == before);
}

#[test]
fn a_finished_tab_with_the_same_device_is_passed_over() {
    let bed = bed();
    let tmux = bed.tmux("default");
    let path = "Terminal.app/Contents/MacOS/Terminal";
    let (agent, (_terminal, tty)) = (tmux.agent("claude", "api"), attach(&tmux, path));
    let finished = format!("case $2 in *'processes of t)'*) ;; *) row done {tty} true done;; esac");
    record(&bed, &format!("{finished}; row ours {tty} $front zsh"));
    assert_eq!(jump(&bed, &agent).1, "focus ours in \"com.apple.Terminal\"\n");
}

#[test]
fn a_pane_that_iterm_draws_itself_is_selected_there() {
    let bed = bed();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    let _terminal = attach_by(&tmux, "iTerm.app/Contents/MacOS/iTerm2", "tmux -CC attach");
    record(&bed, &format!("row other %0 false sh; row ours {} $front sh", agent.pane));
    let (jumped, calls) = jump(&bed, &agent);
    assert_eq!(
        (&jumped["raised"], &*calls),
        (&json!(true), "focus ours in \"com.googlecode.iterm2\"\n")
    );
    assert!(bed.ok(&["focus-status"]).contains("has that tab in front"));
    agent.turn("watched");
    until(|| agent.session(), |session| session["unread"] == false);
    record(&bed, "row plain /dev/ttys009 true sh");
    assert!(bed.ok(&["focus-status"]).contains("nothing proves that it has the focus"));
}

#[test]
fn a_shell_that_kiro_wraps_still_has_its_tab_and_its_agent_is_restored() {
    let bed = bed();
    let tmux = bed.tmux("default");
    bed.sh("cp /usr/bin/script 'zsh (kiro-cli-term)'");
    let wrap = |command: &str| format!("~/'zsh (kiro-cli-term)' -qc '{command}' /dev/null");
    let agent =
        FakeAgent::start(&bed, "claude", "api", |obey| tmux.window("work", "api", &wrap(obey)));
    let wrapped = format!("tty > ~/outer; {}", wrap("tmux attach"));
    let _terminal = attach_by(&tmux, "iTerm.app/Contents/MacOS/iTerm2", &wrapped);
    record(&bed, &format!("row ours {} $front zsh", bed.read("home/outer").trim()));
    assert_eq!(jump(&bed, &agent).1, "focus ours in \"com.googlecode.iterm2\"\n");
    until(|| bed.sql("SELECT id FROM sessions WHERE restore IS NOT NULL"), |kept| kept.len() == 1);
}

#[test]
fn an_agent_that_an_application_runs_with_no_terminal_opens_that_application() {
    let bed = bed();
    record(&bed, ":");
    let mut application = None;
    let agent = FakeAgent::start(&bed, "claude", "api", |obey| {
        let mut shell = bed.command("setsid");
        shell.args(["sh", "-c", &format!("exec {}", obey.trim_end_matches("; exec sh"))]);
        shell.env("__CFBundleIdentifier", "com.example.desk").stdin(Stdio::null());
        application = Some(Running(shell.spawn().unwrap()));
        String::new()
    });
    agent.turn("a");
    bed.ok(&["jump", "api"]);
    assert_eq!(bed.read("tmp/calls"), "open -b com.example.desk\n");
    let group = rustix::process::Pid::from_raw(agent.pid.cast_signed()).unwrap();
    rustix::process::kill_process_group(group, rustix::process::Signal::KILL).unwrap();
}

/// It lets a minute pass, so it is left to the long run.
#[test]
fn the_terminal_is_not_asked_once_the_person_has_left() {
    let bed = bed();
    let tmux = bed.tmux("default");
    let path = "iTerm.app/Contents/MacOS/iTerm2";
    let (agent, (_terminal, tty)) = (tmux.agent("claude", "api"), attach(&tmux, path));
    tmux.run(&["select-window", "-t", &agent.pane]);
    record(&bed, &format!("echo >> ~/asked; row ours {tty} false zsh"));
    agent.turn("a");
    until(|| bed.read("home/asked"), |asked| !asked.is_empty());
    std::thread::sleep(std::time::Duration::from_secs(65));
    let before = bed.read("home/asked");
    std::thread::sleep(std::time::Duration::from_secs(10));
    assert_eq!((bed.read("home/asked"), &agent.session()["unread"]), (before, &json!(true)));
}

#[test]
fn a_name_is_found_however_its_accents_are_stored() {
    let bed = bed();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "cafe\u{301}");
    agent.turn("a");
    assert_eq!(agent.session()["project"], "caf\u{e9}");
    for typed in ["caf\u{e9}", "cafe\u{301}"] {
        bed.ok(&["explain", typed]);
        assert_eq!(bed.turns(&["--project", typed]).len(), 1);
    }
    bed.configure("[projects]\n'~/caf\u{e9}' = 'Bar'", "");
    until(|| bed.beacon(&["stats", "--project", "Bar"]).code, |code| *code == 0);
}
