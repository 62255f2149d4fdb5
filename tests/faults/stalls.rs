//! A folder that does not answer stalls nothing else, is named by `doctor`, and is put right later.

use std::process::Stdio;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::bed::{Bed, Running, isolated, payload, signal, until};

fn started() -> Bed {
    let bed = Bed::new().impatient();
    bed.ok(&["daemon", "start"]);
    bed
}

fn faults(bed: &Bed) -> String {
    let health = bed.json(&["health"]);
    let faults =
        health["findings"].as_array().unwrap().iter().filter(|found| found["severity"] == "fault");
    faults.map(|fault| fault["message"].as_str().unwrap()).collect()
}

fn threads(bed: &Bed) -> usize {
    std::fs::read_dir(format!("/proc/{}/task", bed.daemon_pid())).unwrap().count()
}

fn hook(bed: &Bed, event: &str, key: &str, fields: Value) {
    bed.hook(&["claude"], payload(event, key, fields).to_string());
}

/// Every look at the folder waits until this is dropped, as on a network drive that has gone.
fn dead_mount(bed: &Bed, folder: &str) -> Running {
    let mount = "exec 3<>/dev/fuse; mount -i -t fuse -o fd=3,rootmode=40000,user_id=0,group_id=0 dead \"$0\"; exec sleep 600";
    let mut holder = bed.command("sh");
    let holder = Running(
        holder.args(["-ec", mount, &bed.text(folder)]).stdout(Stdio::null()).spawn().unwrap(),
    );
    until(
        || std::fs::read_to_string("/proc/self/mounts").unwrap(),
        |mounts| mounts.contains(&bed.text(folder)),
    );
    holder
}

#[test]
fn a_folder_that_answers_late_is_a_fault_until_then_and_gets_its_project() {
    let bed = started();
    bed.sh("mkdir -p shop/.git/worktrees/fix fix/src; echo ../.. > shop/.git/worktrees/fix/commondir; mkfifo fix/.git");
    let cwd = bed.text("home/fix/src");
    for turn in 0..7 {
        for event in ["UserPromptSubmit", "Stop"] {
            hook(&bed, event, "slow", json!({"cwd": cwd, "prompt_id": format!("p{turn}")}));
        }
        until(|| bed.turns(&[]).len(), |turns| *turns == turn + 1);
    }
    assert_eq!(bed.session("slow")["project"], "src");
    until(|| faults(&bed), |faults| faults.contains(&bed.text("home/fix/.git")));
    assert_eq!(bed.beacon(&["doctor"]).code, 1);

    bed.sh("echo 'gitdir: ../shop/.git/worktrees/fix' > fix/.git");
    until(|| bed.session("slow"), |session| session["project"] == "shop");
    until(|| bed.turns(&["--project", "shop"]).len(), |turns| *turns == 7);
    until(|| faults(&bed), String::is_empty);
}

#[test]
fn a_look_that_never_returns_is_given_up_once_its_path_answers_again() {
    let bed = started();
    bed.sh("mkdir -p shop/src; mkfifo shop/.git");
    hook(&bed, "UserPromptSubmit", "slow", json!({"cwd": bed.text("home/shop/src")}));
    until(|| faults(&bed), |faults| faults.contains("shop/.git"));

    bed.sh("rm shop/.git; git init -q shop");
    until(|| bed.session("slow"), |session| session["project"] == "shop");
    until(|| faults(&bed), String::is_empty);
}

#[test]
fn stuck_threads_are_bounded_however_many_folders_are_dead() {
    let bed = started();
    bed.sh("for n in $(seq 100); do mkdir dead$n; mkfifo dead$n/.git; done");
    for number in 1..=100 {
        let cwd = bed.text(&format!("home/dead{number}"));
        hook(&bed, "UserPromptSubmit", &format!("s{number}"), json!({ "cwd": cwd }));
    }
    until(|| bed.sessions().len(), |sessions| *sessions == 100);
    until(|| faults(&bed), |faults| faults.contains("no new folder is looked at"));
    assert!(threads(&bed) < 90, "{}", threads(&bed));
}

#[test]
#[ignore = "needs FUSE"]
fn a_dead_mount_under_one_agents_files_leaves_the_others_tracked() {
    if !isolated("--mount") {
        return;
    }
    let bed = started();
    let tmux = bed.tmux("work");
    let line = |text: &str| json!({"type": "custom-title", "customTitle": text}).to_string() + "\n";
    let dead_log = "home/nfs/claude/projects/p/far.jsonl";
    bed.write(dead_log, line("Before"));
    hook(&bed, "UserPromptSubmit", "far", json!({"transcript_path": bed.text(dead_log)}));
    until(|| bed.session("far"), |session| session["title"] == "Before");
    bed.write(&format!("{dead_log}.next"), line("After"));

    let mount = dead_mount(&bed, "home/nfs");
    until(|| faults(&bed), |faults| faults.contains(&format!("from {},", bed.text("home/nfs"))));
    let before = threads(&bed);
    for number in 0..40 {
        let cwd = bed.text(&format!("home/nfs/app{number}"));
        hook(&bed, "SessionStart", &format!("s{number}"), json!({ "cwd": cwd }));
    }
    let other = tmux.agent("claude", "api");
    let log = "home/.claude/projects/p/api-1.jsonl";
    bed.write(log, line("Healthy"));
    other.hook("UserPromptSubmit", json!({"transcript_path": bed.text(log)}));
    until(
        || other.session(),
        |session| session["pane"]["id"] == other.pane && session["title"] == "Healthy",
    );
    signal(other.pid, Signal::KILL);
    bed.until_state(&other.key, "ended");
    bed.ok(&["sessions"]);
    assert!(threads(&bed) < before + 20, "{before}, then {}", threads(&bed));

    bed.sh("umount -l -c nfs");
    drop(mount);
    bed.sh("cat nfs/claude/projects/p/far.jsonl.next >> nfs/claude/projects/p/far.jsonl");
    until(|| bed.session("far"), |session| session["title"] == "After");
    until(|| faults(&bed), String::is_empty);
}

#[test]
#[ignore = "needs FUSE"]
fn launching_in_a_dead_folder_is_refused_and_a_dead_folder_on_path_is_passed_over() {
    if !isolated("--mount") {
        return;
    }
    let bed = started();
    let _tmux = bed.tmux("work");
    bed.sh("mkdir nfs");
    let mount = dead_mount(&bed, "home/nfs");
    let refusal = |directory: &str| {
        let request = beacon_proto::v1::LaunchAgentRequest {
            agent: "claude".to_owned(),
            directory: bed.text(directory),
            search_path: format!("{}:{}", bed.text("home/nfs/bin"), bed.text("bin")),
            ..Default::default()
        };
        bed.rpc(async |mut daemon| {
            daemon.launch_agent(request).await.unwrap_err().message().to_owned()
        })
    };
    assert!(refusal("home/nfs/app").ends_with("does not answer"));
    assert_eq!(refusal("home"), "claude is not on PATH");
    bed.sh("umount -l -c nfs");
    drop(mount);
}

#[test]
#[ignore = "needs FUSE"]
fn alerts_go_on_when_the_settings_and_a_folder_on_the_daemons_path_are_dead() {
    if !isolated("--mount") {
        return;
    }
    let bed = Bed::new().impatient();
    bed.sh("mkdir -p nfs");
    bed.write(
        "home/nfs/config.toml",
        "[alerts]\ncommand = [\"sh\", \"-c\", \"echo sent > ~/sent\"]\n",
    );
    bed.sh("ln -sf ~/nfs/config.toml \"$BEACON_HOME/config.toml\"");
    let mut start = bed.command("beacon");
    let search_path = format!("{}:{}", bed.text("home/nfs/bin"), bed.env["PATH"]);
    assert!(start.env("PATH", search_path).args(["daemon", "start"]).status().unwrap().success());
    let mount = dead_mount(&bed, "home/nfs");

    until(|| faults(&bed), |faults| faults.contains("config.toml"));
    bed.ok(&["report", "attention", "--agent", "job", "--session", "s"]);
    until(|| bed.path("home/sent").exists(), |sent| *sent);
    bed.sh("umount -l -c nfs");
    drop(mount);
    until(|| faults(&bed), |faults| !faults.contains("config.toml"));
}

#[test]
fn an_event_is_taken_from_a_spool_whose_folder_was_deleted() {
    let bed = Bed::started();
    for round in 0..3 {
        std::fs::remove_dir_all(bed.path("beacon/spool")).unwrap();
        let key = format!("job{round}");
        // With no daemon at this socket, the report goes to the spool.
        bed.sh(&format!(
            "BEACON_SOCKET=$HOME/none beacon report ready --agent job --session {key}"
        ));
        bed.until_state(&key, "ready");
        until(|| bed.path("beacon/spool").read_dir().unwrap().count(), |files| *files == 0);
    }
    // The slow recheck would find those events too, so the watch itself is looked for.
    let watches = bed.sh(&format!("cat /proc/{}/fdinfo/* 2>/dev/null || true", bed.daemon_pid()));
    let inode = std::os::unix::fs::MetadataExt::ino(&bed.path("beacon/spool").metadata().unwrap());
    assert!(watches.contains(&format!(" ino:{inode:x} ")), "{watches}");
}

#[test]
fn a_long_append_is_read_to_its_end() {
    let bed = Bed::started();
    let log = "home/.claude/projects/p/long.jsonl";
    bed.write(log, json!({"type": "custom-title", "customTitle": "Start"}).to_string() + "\n");
    hook(&bed, "UserPromptSubmit", "long", json!({"transcript_path": bed.text(log)}));
    until(|| bed.session("long"), |session| session["title"] == "Start");
    let result = json!({"type": "user", "message": {"content": [{"tool_use_id": "t", "content": "x".repeat(5000)}]}});
    let half = format!("{result}\n").repeat(500);
    let title = json!({"type": "custom-title", "customTitle": "Middle"});
    let interrupt =
        json!({"type": "user", "message": {"content": "[Request interrupted by user]"}});
    bed.write("more", format!("{half}{title}\n{half}{interrupt}\n"));
    bed.sh(&format!("cat ../more >> ../{log}"));
    assert_eq!(bed.until_state("long", "interrupted")["title"], "Middle");
}

#[test]
fn an_unread_session_that_has_ended_has_its_title_after_a_restart() {
    let bed = Bed::started();
    let log = "home/.claude/projects/p/over.jsonl";
    let prompt = json!({"type": "user", "timestamp": "2020-01-01T00:00:00Z", "message": {"content": "Fix the build"}});
    for event in ["UserPromptSubmit", "Stop", "SessionEnd"] {
        hook(&bed, event, "over", json!({"transcript_path": bed.text(log)}));
    }
    assert_eq!(bed.until_state("over", "ended")["unread"], true);
    bed.ok(&["daemon", "stop"]);
    bed.write(log, format!("{prompt}\n"));
    bed.ok(&["daemon", "start"]);
    let session = until(|| bed.session("over"), |session| session["title"] == "Fix the build");
    assert_eq!((&session["state"], &session["unread"]), (&json!("ended"), &json!(true)));
}
