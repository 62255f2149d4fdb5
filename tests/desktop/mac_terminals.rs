//! The terminals that do not run here. `script` stands in for each, under its path, and recorders
//! stand in for `osascript`, `open` and WezTerm's command line.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::bed::{Bed, FakeAgent, Running, Tmux, run, until};

/// Attaches a client under a program at this path. What the terminal is sent goes to `tmp/screen`.
fn attach(tmux: &Tmux, path: &str) -> (Running, String) {
    let (bed, program) = (tmux.bed, tmux.bed.text(path));
    run(
        bed.command("sh").args(["-c", "mkdir -p \"${0%/*}\"; cp /usr/bin/script \"$0\"", &program]),
        b"",
    );
    let mut terminal = bed.command(&program);
    terminal
        .args(["-qf", "-c", "stty cols 80 rows 24; tmux attach", &bed.text("tmp/screen")])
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
fn iterm_is_opened_by_its_id_while_macos_waits_for_consent() {
    let bed = bed();
    let tmux = bed.tmux("default");
    let (agent, _terminal) = (tmux.agent("claude", "api"), attach(&tmux, "iTerm2/iTermServer-3.5"));
    record(&bed, "while [ -d ~ ] && [ ! -e ~/allowed ]; do sleep 0.05; done; touch ~/answered");
    let (jumped, calls) = jump(&bed, &agent);
    assert_eq!(calls, "open -b com.googlecode.iterm2\n");
    assert!(jumped["note"].to_string().contains("if macOS asks"), "{jumped}");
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
