//! `beacon clockify push`, against a mock that follows Clockify's API documents.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use beacon_proto::time;
use beacon_proto::v1::{Event, State};
use serde_json::{Value, json};
use tiny_http::{Header, Method, Request, Response, Server};

use crate::bed::{Bed, declaration};

/// It cuts every page to this size.
const PAGE: usize = 2;
const DAY_MINUTES: i64 = 24 * 60;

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
    /// An entry that starts before this is refused.
    locked_until: &'static str,
    /// How many more requests this hour takes.
    requests_left: Option<usize>,
    requires_fields: bool,
    tags: Vec<Value>,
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
        let is_spent = self.requests_left == Some(0);
        self.requests_left = self.requests_left.map(|left| left.saturating_sub(1));
        match (request.method(), path.strip_prefix("/api/v1/").unwrap_or_default()) {
            _ if !has_key => (401, json!({"message": "Api key does not exist", "code": 4003})),
            _ if is_spent => (429, json!({"message": "Too many requests"})),
            (Method::Get, "workspaces") => {
                let settings =
                    json!({"forceTasks": self.requires_fields, "forceTags": self.requires_fields});
                (200, json!([{"id": "w", "name": "Mine", "workspaceSettings": settings}]))
            }
            (Method::Get, "workspaces/w/projects/id-API/tasks") => page(&[
                json!({"id": "old", "name": "Old", "status": "DONE"}),
                json!({"id": "dev", "name": "Development", "status": "ACTIVE"}),
            ]),
            (Method::Get, "workspaces/w/tags") => page(&self.tags),
            (Method::Post, "workspaces/w/tags") => {
                let sent: Value = serde_json::from_reader(request.as_reader()).unwrap();
                self.tags.push(json!({"id": "made", "name": sent["name"]}));
                (201, self.tags[self.tags.len() - 1].clone())
            }
            (Method::Get, "user") => (200, json!({"id": "u", "activeWorkspace": "w"})),
            (Method::Get, "workspaces/w/projects") => page(
                &["One", "Two", "API", "Client A"]
                    .map(|name| json!({"id": format!("id-{name}"), "name": name})),
            ),
            (Method::Get, "workspaces/w/user/u/time-entries") => page(&self.entries),
            (Method::Post, "workspaces/w/time-entries") => {
                let sent: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let entry = json!({"projectId": sent["projectId"], "taskId": sent["taskId"], "tagIds": sent["tagIds"], "timeInterval": {"start": sent["start"], "end": sent["end"]}});
                match self.mishaps.pop_front().unwrap_or(Mishap::None) {
                    _ if sent["start"].as_str() < Some(self.locked_until) => {
                        (403, json!({"message": "This period is locked"}))
                    }
                    _ if self.requires_fields
                        && (sent["taskId"].is_null() || sent["tagIds"].is_null()) =>
                    {
                        (400, json!({"message": "A required field is missing"}))
                    }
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
    bed.env.insert("TZ", "UTC".to_owned());
    let table = format!("[clockify]\nurl = '{url}'\nprojects.web = 'client a'");
    bed.configure(&table, "ready = false\nattention = false");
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
    record_moments(bed, project, &Vec::from_iter(minutes.iter().map(|minute| minute * 60_000)));
}

/// As [`record`], in milliseconds from the start of that hour.
fn record_moments(bed: &Bed, project: &str, moments: &[i64]) {
    let key = beacon_hook::event_id();
    let hour = "2026-03-02T10:00:00Z".parse::<jiff::Timestamp>().unwrap().as_millisecond();
    let event = |(index, moment): (usize, &i64)| {
        let state = if index + 1 == moments.len() {
            State::Ready
        } else {
            [State::Working, State::Attention][index % 2]
        };
        Event {
            time: Some(time::timestamp(hour + moment)),
            cwd: Some(format!("/projects/{project}")),
            ..declaration(&key, state)
        }
    };
    assert!(bed.send(moments.iter().enumerate().map(event)).iter().all(Result::is_ok));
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
    assert!(bed.fails(&["clockify", "push"]).contains("nothing is sent twice"));
    assert_eq!(bed.turns(&["--unlogged"]).len(), 2);
    bed.ok(&["clockify", "push"]);
    record(&bed, "api", &[11, 15]);
    record(&bed, "unknown", &[0, 1]);
    assert!(bed.fails(&["clockify", "push"]).contains("no project called `unknown`"));
    assert_eq!(
        held(&clockify),
        [
            "id-API 00-12",
            "id-API 20-22",
            "id-Client A 01-03",
            "id-API 40-41",
            "id-API 30-33",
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

#[test]
fn a_locked_month_blocks_nothing_later_even_at_thirty_requests_an_hour() {
    let (bed, clockify) = started();
    (-40..0).for_each(|day| record(&bed, "api", &[day * DAY_MINUTES, day * DAY_MINUTES + 1]));
    for project in ["api", "web"] {
        (0..30).for_each(|turn| record(&bed, project, &[turn * 2, turn * 2 + 1]));
    }
    clockify.lock().unwrap().locked_until = "2026-03-02";
    clockify.lock().unwrap().requests_left = Some(30);
    let refusal = bed.fails(&["clockify", "push"]);
    assert!(refusal.contains("locked") && refusal.contains("30 requests an hour"), "{refusal}");
    assert_eq!(held(&clockify), ["id-Client A 00-30", "id-API 00-30"]);
    assert_eq!(bed.turns(&["--unlogged"]).len(), 40);
}

#[test]
fn a_workspace_gets_the_task_and_the_tag_that_it_requires() {
    let (bed, clockify) = started();
    clockify.lock().unwrap().requires_fields = true;
    clockify.lock().unwrap().tags =
        ["urgent", "agents"].map(|name| json!({"id": name, "name": name})).into();
    record(&bed, "api", &[0, 1]);
    bed.ok(&["clockify", "push"]);
    record(&bed, "api", &[2, 3]);
    bed.ok(&["config", "set", "clockify.tags", "['Agents']", "clockify.tasks.api", "Design"]);
    assert!(
        bed.fails(&["clockify", "push"]).contains("no task called `Design`; it has: Development")
    );
    bed.ok(&["config", "set", "clockify.tasks.api", "development"]);
    bed.ok(&["clockify", "push"]);
    let entries = clockify.lock().unwrap().entries.clone();
    let fields =
        Vec::from_iter(entries.iter().map(|entry| json!([entry["taskId"], entry["tagIds"]])));
    assert_eq!(fields, [json!(["dev", ["made"]]), json!(["dev", ["agents"]])]);
}

/// The turns are short or cross midnight, overlap and wait, and pushes come between them and fail.
#[test]
fn stats_the_export_and_clockify_agree_for_each_day_and_project() {
    for seed in 0..3 {
        let ((bed, clockify), mut random) = (started(), fastrand::Rng::with_seed(seed));
        let mut start = 13 * 3_600_000 + 50 * 60_000;
        for _ in 0..4 {
            for _ in 0..25 {
                start += if random.u8(..25) == 0 { 86_000_000 } else { random.i64(1..40_000) };
                let longest = *random.choice(&[400, 3000, 90_000]).unwrap();
                let mut moments = vec![start];
                for _ in 0..random.usize(..3) * 2 + 1 {
                    moments.push(moments[moments.len() - 1] + random.i64(1..longest));
                }
                record_moments(&bed, ["api", "one"][random.usize(..2)], &moments);
            }
            let mishap = |_| {
                *random
                    .choice(&[Mishap::None, Mishap::None, Mishap::Error, Mishap::LostReply])
                    .unwrap()
            };
            clockify.lock().unwrap().mishaps = (0..8).map(mishap).collect();
            bed.beacon(&["clockify", "push"]);
        }
        clockify.lock().unwrap().mishaps.clear();
        bed.ok(&["clockify", "push"]);
        assert_eq!(bed.turns(&["--unlogged"]).len(), 0);
        for (project, id) in [("api", "id-API"), ("one", "id-One")] {
            assert_totals_agree(
                &bed,
                project,
                clockify.lock().unwrap().entries.iter().filter(|it| it["projectId"] == id),
            );
        }
    }
}

fn assert_totals_agree<'a>(bed: &Bed, project: &str, entries: impl Iterator<Item = &'a Value>) {
    let at = |value: &Value| value.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    let day =
        |value: &Value| at(value).to_zoned_datetime(jiff::tz::TimeZone::UTC).date().to_string();
    let mut sums = BTreeMap::<(String, &str), f64>::new();
    for interval in entries.map(|entry| &entry["timeInterval"]) {
        let seconds = at(&interval["end"]).as_second() - at(&interval["start"]).as_second();
        *sums.entry((day(&interval["start"]), "clockify")).or_default() += seconds as f64;
    }
    let fields = ["working_seconds", "waited_seconds", "billable_seconds"];
    for turn in bed.turns(&[]).iter().filter(|turn| turn["project"] == project) {
        for field in fields {
            *sums.entry((day(&turn["started_at"]), field)).or_default() +=
                turn[field].as_f64().unwrap();
        }
    }
    let stats = bed.json(&["stats", "--by", "day", "--project", project]);
    for row in stats["rows"].as_array().unwrap() {
        for (source, field) in
            fields.map(|it| (it, it)).into_iter().chain([("clockify", "billable_seconds")])
        {
            let sum = sums
                .remove(&(row["name"].as_str().unwrap().to_owned(), source))
                .unwrap_or_default();
            assert!((sum - row[field].as_f64().unwrap()).abs() < 1.0, "{source} has {sum}: {row}");
        }
    }
    assert!(sums.is_empty(), "{sums:?}");
}
