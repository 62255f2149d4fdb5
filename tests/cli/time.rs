//! `beacon export`, `mark-logged` and `stats`

use std::collections::{BTreeMap, BTreeSet};

use beacon_proto::time;
use beacon_proto::v1::{Event, State};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::bed::{Bed, declaration, until};

/// Summer time begins on Sunday 29 March.
const ZONE: &str = "CET-1CEST,M3.5.0,M10.5.0/3";
const MINUTE: i64 = 60_000;

fn started() -> Bed {
    let mut bed = Bed::new();
    bed.env.insert("TZ", ZONE.to_owned());
    bed.configure("", "ready = false");
    bed.ok(&["daemon", "start"]);
    bed
}

/// Records a turn of this project, between two minutes since the epoch.
fn record(bed: &Bed, project: &str, minutes: &std::ops::Range<i64>) {
    let key = beacon_hook::event_id();
    let events =
        [(State::Working, minutes.start), (State::Ready, minutes.end)].map(|(state, minute)| {
            Event {
                time: Some(time::timestamp(minute * MINUTE)),
                cwd: Some(format!("/projects/{project}")),
                ..declaration(&key, state)
            }
        });
    assert!(bed.send(events).iter().all(Result::is_ok));
}

fn turn_in(bed: &Bed, folder: &str) {
    let key = beacon_hook::event_id();
    for event in ["UserPromptSubmit", "Stop"] {
        let fields = json!({"cwd": bed.text(&format!("home/{folder}"))});
        bed.hook(&["claude"], crate::bed::payload(event, &key, fields).to_string());
    }
}

fn minute(text: &str) -> i64 {
    text.parse::<Timestamp>().unwrap().as_millisecond() / MINUTE
}

#[test]
fn a_week_with_overlaps_a_sleep_and_a_change_of_the_clocks_adds_up() {
    let (bed, mut random) = (started(), fastrand::Rng::with_seed(6));
    let (monday, night) =
        (minute("2026-03-23T00:00:00+01:00"), minute("2026-03-29T00:30:00+01:00"));
    let sleep = minute("2026-03-25T23:00:00+01:00")..minute("2026-03-26T07:00:00+01:00");
    let mut turns =
        vec![("api", sleep.start - 40..sleep.end + 20), ("web", night - 60..night + 24 * 60)];
    while turns.len() < 80 {
        let start = monday + random.i64(0..7 * 24 * 60);
        let minutes = start..start + random.i64(1..300);
        if minutes.end < sleep.start || minutes.start > sleep.end {
            turns.push((["api", "web", "docs"][random.usize(..3)], minutes));
        }
    }
    turns.iter().for_each(|(project, minutes)| record(&bed, project, minutes));
    // No test can put the machine to sleep, so this writes what the daemon does on waking.
    bed.ok(&["daemon", "stop"]);
    let (from, to) = (sleep.start * MINUTE, sleep.end * MINUTE);
    bed.sql(&format!(
        "INSERT INTO sleeps VALUES ({from}, {to});
         UPDATE turns SET asleep_ms = {to} - {from} WHERE started_at < {from} AND phase_at > {to}"
    ));
    bed.ok(&["daemon", "start"]);

    let day = |minute: i64| {
        let at = Timestamp::from_second(minute * 60).unwrap();
        TimeZone::posix(ZONE).unwrap().to_datetime(at).date().to_string()
    };
    for by in ["day", "project"] {
        // Each minute that each turn was awake, counted one by one.
        let mut awake: BTreeMap<String, Vec<i64>> = BTreeMap::new();
        for (project, minutes) in &turns {
            for minute in minutes.clone().filter(|minute| !sleep.contains(minute)) {
                let name = if by == "day" { day(minute) } else { project.to_string() };
                for name in [name, String::new()] {
                    awake.entry(name).or_default().push(minute);
                }
            }
        }
        let seconds = |minutes: &Vec<i64>| {
            json!(
                [minutes.len(), BTreeSet::from_iter(minutes).len()]
                    .map(|count| count as f64 * 60.0)
            )
        };
        let expected: BTreeMap<_, _> =
            awake.iter().map(|(name, all)| (name.as_str(), seconds(all))).collect();
        let stats = bed.json(&["stats", "--by", by]);
        let rows = stats["rows"].as_array().unwrap().iter().chain([&stats["total"]]);
        let given = rows.map(|row| {
            (row["name"].as_str().unwrap(), json!([row["agent_seconds"], row["wall_seconds"]]))
        });
        assert_eq!(
            (given.collect::<BTreeMap<_, _>>(), &stats["total"]["turns"]),
            (expected, &json!(80))
        );
    }

    let sunday = ["--since", "2026-03-29", "--until", "29 Mar 2026"];
    let short_day = bed.json(&[&["stats"], &sunday[..]].concat());
    assert_eq!(short_day["total"]["wall_seconds"], 23.0 * 3600.0);
    let begun = turns.iter().filter(|(_, minutes)| day(minutes.start) == "2026-03-29");
    assert_eq!(bed.turns(&sunday).len(), begun.count());
    let exported: u64 =
        bed.turns(&[]).iter().map(|turn| turn["duration_seconds"].as_u64().unwrap()).sum();
    assert_eq!(bed.json(&["stats"])["total"]["agent_seconds"], exported as f64);
    insta::assert_snapshot!(bed.ok(&["stats", "--by", "day"]));
}

#[test]
fn the_wait_for_a_person_is_recorded_and_time_outlives_history() {
    let bed = started();
    let start = time::now_ms() / MINUTE - 60;
    let steps =
        [(0, State::Working), (5, State::Attention), (12, State::Working), (20, State::Ready)];
    let events = steps.map(|(after, state)| Event {
        time: Some(time::timestamp((start + after) * MINUTE)),
        ..declaration("s", state)
    });
    bed.send(events);
    bed.report("s", "ended");
    bed.ok(&["ack", "--all"]);
    bed.ok(&["demo"]);
    bed.configure("retention.history = \"0s\"", "");
    bed.ok(&["health"]);
    let turns = bed.turns(&[]);
    assert!(bed.session("s").is_null() && turns.len() == 1, "{turns:?}");
    assert_eq!(
        (&turns[0]["duration_seconds"], &turns[0]["waited_seconds"]),
        (&json!(1200), &json!(420))
    );
    assert_eq!(bed.json(&["stats"])["total"]["waited_seconds"], 420.0);
}

#[test]
fn logged_turns_are_marked_by_id_or_filter_and_can_be_unmarked() {
    let bed = started();
    let start = minute("2026-03-17T09:00:00Z");
    ["api", "api", "web"].iter().for_each(|project| record(&bed, project, &(start..start + 5)));
    let unlogged = || bed.turns(&["--unlogged"]);
    assert_eq!(bed.json(&["log", "--project", "API"])["changed"], 2);
    let id = unlogged()[0]["id"].as_str().unwrap().to_owned();
    assert!(bed.fails(&["mark-logged", &id, "nothing"]).contains("nothing"));
    assert_eq!(unlogged().len(), 1);
    bed.ok(&["mark-logged", &id]);
    bed.ok(&["daemon", "restart"]);
    assert!(unlogged().is_empty());
    assert_eq!(bed.json(&["log", "--undo", "--since", "2026-03-17"])["changed"], 3);
    assert_eq!((unlogged().len(), bed.beacon(&["log"]).code), (3, 2));
}

#[test]
fn a_failed_export_leaves_the_file_whole() {
    let bed = started();
    bed.turn("s", "a");
    bed.ok(&["export", "--output", "time.CSV"]);
    let whole = bed.read("home/time.CSV");
    assert!(
        whole.starts_with("id,project,description,started_at,ended_at,duration_seconds,source,")
    );
    assert!(
        bed.fails(&["export", "--output", "time.CSV", "--host", "nowhere"]).contains("nowhere")
    );
    assert!(bed.fails(&["export", "--output", "/dev/null/time"]).contains("/dev/null/time"));
    assert_eq!(
        (bed.read("home/time.CSV"), bed.path("home").read_dir().unwrap().count()),
        (whole, 1)
    );
}

#[test]
fn the_project_is_the_repository_from_a_subfolder_or_a_worktree() {
    let bed = started();
    bed.sh("git init -q shop; mkdir -p shop/src/deep plain; cd shop
            git -c user.name=a -c user.email=a@b commit -q --allow-empty -m start; git worktree add -q ../fix-7");
    // Neither dotfiles nor what a sandbox leaves make a project.
    bed.sh("git init -q .; mkdir -p clients/.git clients/acme");
    for folder in ["shop/src/deep", "fix-7", "plain", "clients/acme"] {
        turn_in(&bed, folder);
    }
    bed.sh("cd shop; beacon run true");
    let projects: Vec<Value> = bed.turns(&[]).iter().map(|turn| turn["project"].clone()).collect();
    assert_eq!(projects, ["shop", "shop", "plain", "acme"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs LibreOffice, which tests/run installs"]
fn a_spreadsheet_opens_every_name_as_text() {
    let bed = started();
    let names = ["=1+1", "@SUM(A1)", "+2", "-3+4", "a, \"b\"", "two\nlines", "проект 日本語"];
    for name in names {
        for event in ["UserPromptSubmit", "Stop"] {
            let fields = json!({"cwd": format!("/projects/{name}")});
            bed.hook(
                &["claude"],
                crate::bed::payload(event, &format!("key {name}"), fields).to_string(),
            );
        }
    }
    bed.sh("beacon export --output time.csv; soffice --headless --infilter=CSV:44,34,76 --convert-to fods time.csv");
    let sheet = bed.read("home/time.fods");
    assert_eq!(sheet.matches("<table:table-row").count(), names.len() + 1);
    assert!(!sheet.contains("table:formula"));
    for cell in ["=1+1<", "@SUM(A1)<", "a, &quot;b&quot;<", "lines<", "проект 日本語<"] {
        assert!(sheet.contains(cell), "{cell}");
    }
}

#[test]
fn an_export_to_a_stream_keeps_what_was_written_before() {
    let bed = Bed::started();
    for stream in ["-", "/dev/stdout", "/dev/fd/1"] {
        let all =
            bed.sh(&format!("echo keep > f; beacon export --format csv -o {stream} >> f; cat f"));
        assert!(all.starts_with("keep\nid,project,"), "{all}");
    }
    assert!(bed.fails(&["export", "-o", "nope/x.csv"]).contains("there is no folder nope"));
    let sheet = bed.beacon(&["export", "-o", "time.XLSX"]);
    assert!(sheet.code == 2 && !bed.path("home/time.XLSX").exists(), "{sheet:?}");
}

#[test]
fn a_filter_takes_in_one_project_or_branch_through_renames() {
    let bed = started();
    bed.sh("git init -qb main acme/api; git init -qb fix globex/api; mkdir acme/api/web");
    ["acme/api", "acme/api/web", "globex/api"].iter().for_each(|folder| turn_in(&bed, folder));
    let projects = |filter: &[&str]| {
        Vec::from_iter(bed.turns(filter).iter().map(|turn| turn["project"].clone()))
    };
    until(|| bed.turns(&[]), |turns| turns.iter().all(|turn| turn["branch"].is_string()));
    assert!(bed.fails(&["export", "--project", "api"]).contains("acme/api or globex/api"));
    for name in ["FIX", "globex/api/fix", "globex/api"] {
        assert_eq!(projects(&["--project", name]), ["globex/api"]);
    }
    bed.ok(&["config", "set", "projects.~/acme/api", "one", "projects.~/acme/api/web", "site"]);
    until(|| projects(&[]), |all| *all == ["one", "site", "api"]);
    turn_in(&bed, "acme/api");
    bed.ok(&["config", "set", "projects.~/acme/api", "two"]);
    until(|| projects(&[]), |all| *all == ["two", "site", "api", "two"]);
    assert_eq!(projects(&["--project", "api"]), ["api"]);

    bed.write("home/bill.csv", "last month");
    for typo in [
        &["--project", "one"][..],
        &["--project", "apo", "--host", "all"],
        &["--agent", "claude-code"],
    ] {
        for command in [
            &["export", "--output", "bill.csv"][..],
            &["stats"],
            &["mark-logged"],
            &["conversations"],
        ] {
            let is_taken = command != ["conversations"] || !typo.contains(&"--host");
            assert!(
                !is_taken || bed.fails(&[command, typo].concat()).contains(typo[1]),
                "{command:?}"
            );
        }
    }
    assert_eq!(bed.read("home/bill.csv"), "last month");
}

#[test]
fn only_what_was_exported_is_marked_and_no_turn_is_too_old_to_keep() {
    let bed = started();
    let start = minute("2019-03-17T09:00:00Z");
    record(&bed, "api", &(start..start + 5));
    bed.ok(&["export", "--since", "2019-03-17", "--unlogged"]);
    record(&bed, "api", &(start - 5..start + 9));
    for changed in [1, 0] {
        assert_eq!(
            bed.json(&["mark-logged", "--since", "17 Mar 2019"]),
            json!({"changed": changed, "left_out": 1})
        );
    }
    assert_eq!(bed.json(&["mark-logged", "--since", "2019-03-17", "--all"])["changed"], 1);
    assert_eq!(bed.ok(&["config", "get", "retention.time"]), "forever\n");
}
