//! Who gets in, and what a device may do, as `curl` finds it.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use super::ADDRESS;
use crate::bed::{Bed, Running, isolated, run, until};

/// The status, and the headers with the body.
fn curl(bed: &Bed, path: &str, flags: &[&str], body: Option<String>) -> (u32, String) {
    let mut curl = bed.command("curl");
    curl.args(["-si", "-m", "60", "-H", "Expect:", &format!("{ADDRESS}/{path}")]).args(flags);
    curl.args(body.iter().flat_map(|_| ["-H", "content-type: application/json", "-d", "@-"]));
    let out = run(&mut curl, body.unwrap_or_default().as_bytes()).out;
    (out.split(' ').nth(1).map_or(0, |status| status.parse().unwrap()), out)
}

fn post(bed: &Bed, path: &str, token: &str, body: Value) -> (u32, String) {
    curl(bed, path, &["-H", &format!("Authorization: Bearer {token}")], Some(body.to_string()))
}

fn code(bed: &Bed) -> Value {
    let url = bed.json(&["web", "pair"])["url"].as_str().unwrap().to_owned();
    json!({"code": url.split_once("/#pair=").unwrap().1, "name": "Phone"})
}

fn pair(bed: &Bed, code: Value) -> String {
    let (_, out) = post(bed, "api/pair", "", code);
    let paired: Value = serde_json::from_str(out.lines().last().unwrap()).unwrap();
    paired["token"].as_str().unwrap().to_owned()
}

/// The open stream, and its first line.
fn follow(bed: &Bed, token: &str) -> (Running, Value) {
    let mut curl = bed.command("curl");
    curl.args(["-sN", "-XPOST", "-H", &format!("Authorization: Bearer {token}")]);
    let mut curl = curl.arg(format!("{ADDRESS}/api/live")).stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(curl.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (Running(curl), serde_json::from_str(&line).unwrap())
}

#[test]
fn it_is_off_until_it_is_turned_on_and_then_listens_on_loopback_alone() {
    if !isolated("--net") {
        return;
    }
    let bed = &Bed::started();
    let listening = || bed.sh("ss -Hltn | awk '{print $4}'");
    assert_eq!(listening(), "");
    assert!(bed.fails(&["web", "pair"]).contains("beacon web on"));
    let taken = std::net::TcpListener::bind("127.0.0.1:7433").unwrap();
    assert!(bed.fails(&["web", "on"]).contains("port 7433"));
    assert_eq!(bed.ok(&["config", "get", "web.on"]), "false\n");
    drop(taken);
    assert!(bed.fails(&["web", "on", "--url", "https://desk.test/below"]).contains("no path"));

    assert_eq!(bed.json(&["web", "on", "--url", "Desk.test"])["url"], "https://desk.test/");
    assert_eq!(listening(), "127.0.0.1:7433\n");
    assert!(bed.beacon(&["health"]).out.contains("https://desk.test/ does not answer"));
    bed.ok(&["web", "on", "--url", "http://localhost:7433"]);
    assert!(bed.ok(&["health"]).contains("the page is at http://localhost:7433/"));

    let (mut stream, _) = follow(bed, &pair(bed, code(bed)));
    bed.ok(&["web", "off"]);
    stream.code();
    assert_eq!(listening(), "");
}

#[test]
fn only_a_paired_device_at_a_known_address_learns_anything() {
    if !isolated("--net") {
        return;
    }
    let bed = &Bed::started();
    bed.turn("secret-1", "a");
    bed.ok(&["web", "on", "--url", "https://desk.test"]);
    let (status, index) = curl(bed, "", &[], None);
    assert_eq!(status, 200);
    for header in ["default-src 'none'", "frame-ancestors 'none'", "no-store", "nosniff"] {
        assert!(index.contains(header), "{index}");
    }
    for path in ["api/live", "api/look", "api/act"] {
        assert_eq!(post(bed, path, "", json!({})).0, 401);
        assert_eq!(post(bed, path, "0123456789abcdef0123456789abcdef", json!({})).0, 401);
    }

    let (replaced, good) = (code(bed), code(bed));
    let asked = std::time::Instant::now();
    assert_eq!(post(bed, "api/pair", "", replaced).0, 403);
    assert!(asked.elapsed().as_secs() >= 1, "a wrong code is slowed");
    let token = pair(bed, good.clone());
    assert_eq!(post(bed, "api/pair", "", good.clone()).0, 403);
    let secrets = format!("-e {token} -e {}", good["code"]);
    assert_eq!(bed.sh(&format!("grep -rl {secrets} ../beacon || :")), "");

    let bearer = format!("Authorization: Bearer {token}");
    for (header, status) in [
        ("Host: desk.test", 409),
        ("Origin: https://desk.test", 409),
        ("Host: other.test", 403),
        ("Host: desk.test.other.test", 403),
        ("Host: 127.0.0.1:3000", 403),
        ("Origin: https://other.test", 403),
        ("Origin: http://desk.test", 403),
        ("Origin: http://127.0.0.1:3000", 403),
        ("Origin: null", 403),
    ] {
        let look = json!({"at": "answer", "session": "none"}).to_string();
        assert_eq!(
            curl(bed, "api/look", &["-H", &bearer, "-H", header], Some(look)).0,
            status,
            "{header}"
        );
    }
    assert_eq!(post(bed, "api/act", &token, json!({"key": "x".repeat(300_000)})).0, 413);
    let flood = format!("{ADDRESS}/api/live?[1-300]");
    assert!(curl(bed, "api/live", &["-XPOST", &flood], None).1.contains(" 429 "));

    bed.ok(&["daemon", "restart"]);
    let other = until(|| post(bed, "api/pair", "", code(bed)).0, |status| *status != 0);
    assert_eq!(other, 200);
    let (mut stream, first) = follow(bed, &token);
    assert_eq!(first["changed"][0]["label"], "api");
    assert!(bed.fails(&["web", "revoke", "phone"]).contains("several devices"));
    let id = bed.json(&["web", "devices"])["devices"][0]["id"].as_str().unwrap().to_owned();
    bed.ok(&["web", "revoke", &id]);
    assert_eq!(stream.code(), Some(0));
    bed.ok(&["daemon", "restart"]);
    until(|| post(bed, "api/live", &token, json!({})).0, |status| *status == 401);
}

#[test]
fn a_device_answers_only_the_request_that_it_saw_and_does_nothing_wider() {
    if !isolated("--net") {
        return;
    }
    let bed = &Bed::started();
    let tmux = bed.tmux("default");
    let (agent, terminal) = (tmux.agent("claude", "api"), tmux.attach("work"));
    bed.ok(&["config", "set", "alerts.terminal", "auto", "web.on", "true"]);
    let token = pair(bed, code(bed));
    terminal.until_shown("A new device was paired");
    agent.prompt("a");
    agent.ask_and_hold("ls");
    let (_stream, first) = follow(bed, &token);
    let (run, row) = (first["run"].as_str().unwrap(), &first["changed"][0]);
    let act = |key: &str, deed: Value| {
        post(bed, "api/act", &token, json!({"key": format!("{run}{key}"), "deed": deed}))
    };
    let approve = json!({"is": "approve", "request": row["requests"][0]["id"]});
    assert!(act("0", approve.clone()).1.contains("answering"));

    bed.ok(&["config", "set", "answering", "true"]);
    agent.stop("a");
    agent.prompt("b");
    agent.ask_and_hold("rm -rf ~");
    assert_eq!(act("1", approve).0, 409);
    assert_eq!(act("2", json!({"is": "approve", "request": row["id"]})).0, 409);
    let current = json!({"is": "approve", "request": agent.session()["requests"][0]["id"]});
    let earlier_run = json!({"key": "earlier", "deed": current});
    assert!(post(bed, "api/act", &token, earlier_run).1.contains("restarted"));
    assert!(!bed.read("home/api-1.answer").contains("allow"));
    act("3", current);
    until(|| bed.read("home/api-1.answer"), |answer| answer.contains("allow"));

    agent.stop("b");
    for command in ["/compact", "!rm x"] {
        let reply = json!({"is": "reply", "session": row["id"], "text": command});
        assert!(act(command, reply).1.contains("command"));
    }
    let reply = json!({"is": "reply", "session": row["id"], "text": "/compact", "command": true});
    assert_eq!(act("5", reply).0, 422);
    for deed in ["launch", "finish", "trust", "config", "pair"] {
        assert_eq!(act(deed, json!({"is": deed})).0, 422);
    }
    for outside_tmux in ["", "env -u TMUX -u TMUX_PANE"] {
        let said = agent.shell(&format!("{outside_tmux} beacon web pair 2>&1 || :"));
        assert!(said.contains("may not pair"), "{said}");
    }
}
