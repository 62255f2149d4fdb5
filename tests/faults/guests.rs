//! What a program in a sandbox can and cannot do.

use beacon_proto::guest;
use beacon_proto::v1::Event;
use serde_json::json;

use crate::bed::{Bed, FakeAgent, Tmux, payload, until};

/// `prefix` comes before the sandbox's command.
fn guest<'a>(tmux: &Tmux<'a>, project: &str, prefix: &str) -> FakeAgent<'a> {
    let user = if rustix::process::geteuid().is_root() { "" } else { "--map-current-user" };
    FakeAgent::start(tmux.bed, "claude", project, |obey| {
        let line = format!("{prefix} unshare {user} --pid --fork --kill-child --mount-proc {obey}");
        tmux.window("work", project, &line)
    })
}

/// Has `guest` say, in each way that it can, that `other` has stopped or needs the person.
fn speak_for(guest: &FakeAgent, other: &FakeAgent) {
    for event in ["SessionStart", "PermissionRequest", "Stop", "SessionEnd"] {
        let line = guest.hook_line(event, json!({"session_id": other.key, "prompt_id": "a"}));
        guest.shell(&line.replace("claude <", &format!("claude --pane {} <", other.pane)));
    }
    guest.shell(&format!("beacon report failed --agent claude --session {}", other.key));
    guest.shell(&format!("beacon report failed --agent tool --pane {}", other.pane));
}

#[test]
fn a_guest_reports_for_itself_and_can_neither_launch_type_read_nor_speak_for_another() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let other = tmux.agent("claude", "other");
    other.prompt("a");
    let boxed = guest(&tmux, "boxed", "");
    let pane = &other.pane;
    for command in [
        "launch claude --detach".to_owned(),
        format!("send {pane} hello"),
        format!("read {pane}"),
        format!("jump {pane}"),
        "status".to_owned(),
        "conversations".to_owned(),
        "config set answering true".to_owned(),
    ] {
        let said = boxed.shell(&format!("beacon {command}; echo exit $?"));
        assert!(said.contains("may only report") && !said.contains("exit 0"), "{command}: {said}");
    }
    speak_for(&boxed, &other);
    boxed.turn("b");
    assert_eq!(bed.until_state(&boxed.key, "ready")["pane"]["id"], boxed.pane);
    assert_eq!(
        (&other.session()["state"], &other.session()["pane"]["id"]),
        (&json!("working"), &json!(pane))
    );
    assert_eq!((bed.alert_kinds(), bed.sessions().len()), (vec!["ready".to_owned()], 2));
}

#[test]
fn a_guests_folder_is_untrusted_input_about_its_own_session() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let other = tmux.agent("claude", "other");
    other.prompt("a");
    let folder = bed.path("guest");
    bed.sh("mkdir ../guest; echo kept > secret");
    let boxed = guest(&tmux, "boxed", &format!("BEACON_GUEST={}", folder.display()));
    speak_for(&boxed, &other);
    boxed.shell(
        "cd $BEACON_GUEST; mkfifo 1.beacon-event; ln -s ~/secret 2.beacon-event; mkdir 3.beacon-event
        head -c 1000000 /dev/zero > 4; mv 4 4.beacon-event; echo rubbish > 5; mv 5 5.beacon-event; cd -",
    );
    guest::write(&folder, Event { agent: "codex".to_owned(), ..Event::default() }).unwrap();
    boxed.hook("UserPromptSubmit", json!({"prompt_id": "b", "cwd": bed.path("home/other")}));
    boxed.stop("b");
    let session = bed.until_state(&boxed.key, "ready");
    assert_eq!(
        (&session["pane"]["id"], &session["project"]),
        (&json!(boxed.pane), &json!("boxed"))
    );
    assert_eq!((&other.session()["state"], bed.sessions().len()), (&json!("working"), 2));
    assert_eq!(
        (bed.read("home/secret"), bed.alert_kinds()),
        ("kept\n".into(), vec!["ready".to_owned()])
    );
    assert!(bed.beacon(&["doctor"]).out.contains("files that held no event: 4"));

    // What waits while the daemon is away holds no private text, and is not lost.
    bed.ok(&["daemon", "stop"]);
    let prompt =
        payload("UserPromptSubmit", &boxed.key, json!({"prompt_id": "c", "prompt": "walrus"}));
    boxed.shell(&format!("echo '{prompt}' | beacon-hook claude"));
    assert_eq!(
        bed.sh("grep -rl walrus ../guest | wc -l; grep -rl boxed-1 ../guest | wc -l"),
        "0\n1\n"
    );
    bed.ok(&["daemon", "start"]);
    bed.until_state(&boxed.key, "working");

    let _twin = guest(&tmux, "twin", &format!("BEACON_GUEST={}", folder.display()));
    until(|| bed.beacon(&["doctor"]).out, |doctor| doctor.contains("several agents have"));
}
