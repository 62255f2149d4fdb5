//! `beacon clockify push`, against a mock that follows Clockify's API documents.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use beacon_proto::time;
use beacon_proto::v1::{Event, State};
use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response, Server};

use crate::bed::{Bed, declaration};

/// It cuts every page to this size.
const PAGE: usize = 2;

#[derive(Clone, Copy, PartialEq)]
enum Mishap {
    None,
    RateLimit,
    Error,
    LostReply,
}

#[derive(Default)]
pub struct Clockify {
    pub entries: Vec<Value>,
    /// What becomes of the next entries that are sent.
    mishaps: VecDeque<Mishap>,
}

impl Clockify {
    fn answer(&mut self, request: &mut Request) -> (u16, Value) {
        let has_key =
            request.headers().iter().any(|it| it.field.equiv("X-Api-Key") && it.value == "s3cret");
        let url = request.url().to_owned();
        let (path, query) = url.split_once('?').unwrap_or((&url, ""));
        let number = query
            .split('&')
            .find_map(|pair| pair.strip_prefix("page=")?.parse().ok())
            .unwrap_or(1_usize);
        let page =
            |all: &[Value]| (200, json!(all.chunks(PAGE).nth(number - 1).unwrap_or_default()));
        match (request.method(), path.strip_prefix("/api/v1/").unwrap_or_default()) {
            _ if !has_key => (401, json!({"message": "Api key does not exist", "code": 4003})),
            (Method::Get, "user") => (200, json!({"id": "u", "activeWorkspace": "w"})),
            (Method::Get, "workspaces/w/projects") => page(
                &["One", "Two", "API", "Client A"]
                    .map(|name| json!({"id": format!("id-{name}"), "name": name})),
            ),
            (Method::Get, "workspaces/w/user/u/time-entries") => page(&self.entries),
            (Method::Post, "workspaces/w/time-entries") => {
                let sent: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let entry = json!({"projectId": sent["projectId"], "timeInterval": {"start": sent["start"], "end": sent["end"]}});
                match self.mishaps.pop_front().unwrap_or(Mishap::None) {
                    Mishap::RateLimit => (429, json!({"message": "Too many requests"})),
                    Mishap::Error => (500, json!({})),
                    mishap => {
                        self.entries.push(entry.clone());
                        (if mishap == Mishap::LostReply { 504 } else { 201 }, entry)
                    }
                }
            }
            _ => (404, json!({})),
        }
    }
}

fn started() -> (Bed, Arc<Mutex<Clockify>>) {
    let (url, clockify) = serve();
    let mut bed = Bed::new();
    bed.env.insert("CLOCKIFY_API_KEY", "s3cret".to_owned());
    let table = format!("[clockify]\nurl = '{url}'\nprojects.web = 'client a'");
    bed.configure(&format!("retention.time = '36500d'\n{table}"), "");
    bed.ok(&["daemon", "start"]);
    (bed, clockify)
}

/// Gives the mock's address.
pub fn serve() -> (String, Arc<Mutex<Clockify>>) {
    let server = Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    let clockify = Arc::<Mutex<Clockify>>::default();
    let served = clockify.clone();
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let (status, body) = served.lock().unwrap().answer(&mut request);
            let pause = Header::from_bytes("Retry-After", "0").unwrap();
            let _ = request.respond(
                Response::from_string(body.to_string()).with_status_code(status).with_header(pause),
            );
        }
    });
    (url, clockify)
}

/// The minutes are those of one hour. The turn works, waits and works, by turns.
fn record(bed: &Bed, project: &str, minutes: &[i64]) {
    let key = beacon_hook::event_id();
    let hour = "2026-03-02T10:00:00Z".parse::<jiff::Timestamp>().unwrap().as_millisecond();
    let event = |(index, minute): (usize, &i64)| {
        let state = if index + 1 == minutes.len() {
            State::Ready
        } else {
            [State::Working, State::Attention][index % 2]
        };
        Event {
            time: Some(time::timestamp(hour + minute * 60_000)),
            cwd: Some(format!("/projects/{project}")),
            ..declaration(&key, state)
        }
    };
    assert!(bed.send(minutes.iter().enumerate().map(event)).iter().all(Result::is_ok));
}

fn held(clockify: &Mutex<Clockify>) -> Vec<String> {
    let brief = |entry: &Value| {
        let [start, end] =
            ["start", "end"].map(|end| &entry["timeInterval"][end].as_str().unwrap()[14..16]);
        format!("{} {start}-{end}", entry["projectId"].as_str().unwrap())
    };
    clockify.lock().unwrap().entries.iter().map(brief).collect()
}

#[test]
fn each_minute_of_work_is_billed_once_whatever_fails() {
    let (bed, clockify) = started();
    for (project, minutes) in [
        ("api", &[0, 10][..]),
        ("api", &[5, 12]),
        ("api", &[20, 22, 30, 33]),
        ("api", &[40, 41]),
        ("web", &[1, 3]),
    ] {
        record(&bed, project, minutes);
    }
    let dry = bed.json(&["clockify", "push", "--dry-run"]);
    assert_eq!((dry["entries"].as_array().unwrap().len(), held(&clockify).len()), (5, 0));
    let mishaps = [
        Mishap::RateLimit,
        Mishap::None,
        Mishap::None,
        Mishap::Error,
        Mishap::None,
        Mishap::LostReply,
    ];
    clockify.lock().unwrap().mishaps = mishaps.into();
    for unlogged in [3, 2] {
        assert!(bed.fails(&["clockify", "push"]).contains("nothing is sent twice"));
        assert_eq!(bed.turns(&["--unlogged"]).len(), unlogged);
    }
    bed.ok(&["clockify", "push"]);
    record(&bed, "api", &[11, 15]);
    record(&bed, "unknown", &[0, 1]);
    assert!(bed.fails(&["clockify", "push"]).contains("no project called `unknown`"));
    assert_eq!(
        held(&clockify),
        [
            "id-API 00-12",
            "id-API 20-22",
            "id-API 30-33",
            "id-API 40-41",
            "id-Client A 01-03",
            "id-API 12-15"
        ]
    );
    assert_eq!(bed.turns(&["--unlogged"])[0]["project"], "unknown");
    assert_eq!(bed.sh("grep -rl s3cret ../beacon || true"), "");
}

#[test]
fn the_key_comes_from_the_keychain_if_the_environment_has_none() {
    let (mut bed, clockify) = started();
    bed.env.remove("CLOCKIFY_API_KEY");
    record(&bed, "api", &[0, 1]);
    let keychain = |body| ["secret-tool", "security"].map(|name| bed.script(name, body));
    keychain("exit 1");
    assert!(bed.fails(&["clockify", "push"]).contains("no API key"));
    keychain("echo wrong");
    assert!(bed.fails(&["clockify", "push"]).contains("401"));
    keychain("echo s3cret");
    bed.ok(&["clockify", "push"]);
    assert_eq!(held(&clockify), ["id-API 00-01"]);
}
