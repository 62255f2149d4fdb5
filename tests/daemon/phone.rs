//! The phone, against a real ntfy server in a network namespace of its own.

use std::process::Stdio;

use serde_json::Value;

use crate::bed::{Bed, Running, isolated, run, until};

const SERVER: &str = "http://127.0.0.1:8090";
const TOKEN: &str = "tk_0123456789abcdefghijklmnopqrs";

pub fn serve(bed: &Bed) -> Running {
    serve_with(bed, &["--visitor-request-limit-exempt-hosts", "127.0.0.1"])
}

fn serve_with(bed: &Bed, flags: &[&str]) -> Running {
    let mut ntfy =
        bed.command(&std::env::var("BEACON_TEST_NTFY").expect("run these tests with tests/run"));
    ntfy.args(["serve", "--listen-http", "127.0.0.1:8090", "--auth-default-access", "deny-all"]);
    ntfy.args(["--cache-file", &bed.text("tmp/cache.db"), "--auth-file", &bed.text("tmp/auth.db")]);
    ntfy.args([
        "--auth-users",
        "me:$2a$10$YLiO8U21sX1uhZamTLJXHuxgVC0Z/GKISibrKCLohPgtG7yIxSk4C:admin",
        "--auth-tokens",
        &format!("me:{TOKEN}"),
    ]);
    let server = Running(ntfy.args(flags).stderr(Stdio::null()).spawn().unwrap());
    until(|| get(bed, &format!("{SERVER}/v1/health")), |health| health.contains("true"));
    server
}

fn get(bed: &Bed, url: &str) -> String {
    run(bed.command("curl").args(["-s", "-H", &format!("Authorization: Bearer {TOKEN}"), url]), b"")
        .out
}

/// Gives the topic.
pub fn add(bed: &Bed) -> String {
    bed.write("home/token", TOKEN);
    let added = bed.json(&["phone", "add", SERVER, "--token-file", "token"]);
    added["ntfy"].as_str().unwrap().to_owned()
}

/// Where the pushes lead. None of them may have a button.
pub fn links(bed: &Bed, topic: &str) -> Vec<String> {
    let all = get(bed, &format!("{topic}/json?poll=1&since=all"));
    assert!(!all.contains("actions"), "{all}");
    let all = all.lines().flat_map(serde_json::from_str::<Value>);
    all.filter_map(|push| Some(push["click"].as_str()?.to_owned())).collect()
}

/// Each as its title and its text, less the samples.
fn pushes(bed: &Bed, topic: &str) -> Vec<String> {
    let all = get(bed, &format!("{topic}/json?poll=1&since=all"));
    let all = all.lines().flat_map(serde_json::from_str::<Value>);
    let all = all.map(|push| {
        format!("{}: {}", push["title"].as_str().unwrap(), push["message"].as_str().unwrap())
    });
    all.filter(|push| !push.contains("DEMO")).collect()
}

#[test]
#[ignore = "needs ntfy, which tests/run installs"]
fn with_tools_each_need_is_pushed_once_and_only_while_the_person_is_away() {
    if !isolated("--net") {
        return;
    }
    let bed = &Bed::started();
    let server = serve(bed);
    assert!(bed.fails(&["phone", "add", SERVER]).contains("token"));
    assert_eq!(bed.ok(&["config", "get", "phone.ntfy"]), "");
    bed.write("home/token", format!("\u{feff}{TOKEN}\r\n"));
    assert!(bed.ok(&["phone", "add", SERVER, "--token-file", "token"]).contains('▀'));
    let topic = bed.ok(&["config", "get", "phone.ntfy"]).trim().to_owned();
    assert!(
        topic.len() > SERVER.len() + 32 && bed.ok(&["test", "ready"]).contains("Sent by phone")
    );
    assert_eq!(bed.json(&["phone", "add", SERVER])["ntfy"], topic);
    let until_pushed =
        |number| until(|| pushes(bed, &topic), |all| all.len() >= number).split_off(number - 1);

    let tmux = bed.tmux("default");
    let [api, web, read, docs] =
        ["api", "web", "read", "docs"].map(|name| tmux.agent("claude", name));
    api.prompt("a");
    api.ask("deploy --secret");
    for agent in [&web, &read] {
        agent.turn("a");
    }
    until(|| bed.alert_kinds().len(), |alerts| *alerts == 3);
    bed.ok(&["ack", "read"]);
    bed.ok(&["away"]);
    let [backlog] = &until_pushed(1)[..] else { panic!("they did not merge") };
    assert!(
        backlog.starts_with("2 agents need you: api · needs attention · Claude")
            && backlog.contains("\nweb · ready"),
        "{backlog}"
    );
    assert!(!backlog.contains("secret") && !backlog.contains("Fix the build"));
    until(|| bed.ok(&["explain", "web"]), |story| story.contains("ready alert: sent by phone"));
    assert!(bed.ok(&["health"]).contains("you count as away now"));

    bed.ok(&["daemon", "restart"]);
    drop(server);
    for agent in [&read, &docs] {
        agent.turn("b");
        bed.until_state(&agent.key, "ready");
    }
    until(|| bed.beacon(&["status"]).err, |warning| warning.contains("a push failed"));
    bed.ok(&["ack", "read"]);
    let _server = serve(bed);
    assert!(matches!(&until_pushed(2)[..], [only] if only.starts_with("docs · ready: Claude · ")));

    // Input ends being away, and its absence begins it again.
    let terminal = tmux.attach("work");
    let is_away = || {
        bed.rpc(async |mut daemon| {
            daemon
                .set_away(beacon_proto::v1::SetAwayRequest::default())
                .await
                .unwrap()
                .into_inner()
                .away
        })
    };
    until(
        || {
            terminal.keys(&["x"]);
            is_away()
        },
        |is_away| !is_away,
    );
    read.turn("c");
    bed.until_state(&read.key, "ready");
    assert_eq!(pushes(bed, &topic).len(), 2);
    bed.ok(&["config", "set", "phone.away_after", "1s"]);
    assert!(matches!(&until_pushed(3)[..], [only] if only.starts_with("read · ready")));
    assert!(bed.ok(&["health"]).contains("alerts go to 127.0.0.1 after 1s"));
    bed.ok(&["phone", "remove"]);
    assert!(!bed.ok(&["test", "ready"]).contains("phone"));
}

#[test]
fn the_desktops_own_input_counts() {
    let mut bed = Bed::new();
    let other = Bed::new();
    let desktop = other.desktop();
    bed.env.insert("DISPLAY", desktop.display.clone());
    bed.configure("phone = { ntfy = 'http://127.0.0.1:9/topic', away_after = '1h' }", "");
    bed.ok(&["daemon", "start"]);
    assert_eq!(bed.json(&["away"])["away"], true);
    let is_away = || {
        bed.rpc(async |mut daemon| {
            daemon
                .set_away(beacon_proto::v1::SetAwayRequest::default())
                .await
                .unwrap()
                .into_inner()
                .away
        })
    };
    until(
        || {
            desktop.run("xdotool", &["key", "shift"]);
            is_away()
        },
        |is_away| !is_away,
    );
}

#[test]
fn a_test_alert_fails_if_one_route_of_several_does() {
    let bed = Bed::started();
    bed.ok(&["test", "ready"]);
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    bed.ok(&["config", "set", "phone.ntfy", &format!("http://{closed}/topic")]);
    let tried = bed.beacon(&["test", "ready"]);
    assert!(
        tried.out.contains("Sent by command") && tried.err.contains("not sent by phone"),
        "{tried:?}"
    );
    assert_eq!(tried.code, 1);
}

#[test]
#[ignore = "needs ntfy, which tests/run installs"]
fn with_tools_doctor_proves_a_push_and_the_last_of_the_quota_is_kept_for_requests() {
    if !isolated("--net") {
        return;
    }
    let bed = &Bed::started();
    let limits = ["--visitor-message-daily-limit", "3", "--visitor-request-limit-burst", "10000"];
    let _server = serve_with(bed, &limits);
    let topic = format!("{SERVER}/topic");
    let doctor = || bed.json(&["doctor"]).to_string();
    bed.ok(&["config", "set", "phone.ntfy", &topic]);
    assert!(doctor().contains("403 Forbidden (“forbidden”)"), "{}", doctor());

    bed.write("home/token", TOKEN);
    assert!(
        bed.ok(&["phone", "add", &topic, "--token-file", "token"]).contains("upstream-base-url")
    );
    assert!(doctor().contains("alerts go to 127.0.0.1") && pushes(bed, &topic).is_empty());
    bed.ok(&["away"]);
    let tmux = bed.tmux("default");
    let [api, web, docs] = ["api", "web", "docs"].map(|name| tmux.agent("claude", name));
    api.turn("a");
    until(|| pushes(bed, &topic).len(), |pushed| *pushed == 1);
    web.turn("a");
    until(|| bed.read("beacon/beacond.log"), |log| log.contains("kept for requests"));
    assert!(doctor().contains("only requests are pushed"));
    docs.prompt("a");
    docs.ask("make deploy");
    let last = until(|| pushes(bed, &topic), |all| all.len() == 2).remove(1);
    assert!(last.contains("docs · needs attention") && last.contains("web · ready"), "{last}");
    assert!(doctor().contains("the daily quota of 3 messages is spent"));
    assert!(bed.beacon(&["test", "ready"]).out.contains("daily message quota reached"));
}
