//! Time records meet mistyped lengths, wrong clocks, unknown words, bad pages and a full disk.

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use beacon_proto::time::Span;
use beacon_proto::v1::{Settings, State, UpdateSettingsRequest};
use serde_json::{Value, json};
use sqlx::{ConnectOptions, Connection};

use crate::bed::{Bed, Running, block_on, declaration, isolated, payload, root, until};

const MARKER: &str = "MARKER-51c2";

/// A stopped daemon's home, with one session and this many turns, `hours` apart.
fn with_turns(count: usize, hours: u32) -> Bed {
    let bed = Bed::started();
    bed.report("seed", "ready");
    bed.ok(&["daemon", "stop"]);
    bed.sql(&format!(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {count} - 1)
         INSERT INTO turns (id, session, agent, project, scope, kind, agent_ids, started_at, phase,
            phase_at, outcome, presumed, failure_reason, waited_ms, asleep_ms, logged) SELECT 't' || i, 'old', agent, 'it''s', scope, kind, agent_ids,
            started_at - i * {hours} * 3600000, phase, phase_at - i * {hours} * 3600000,
            outcome, presumed, failure_reason, 0, 0, i % 2 FROM n, turns"
    ));
    bed
}

fn copies(bed: &Bed, kind: &str) -> Vec<PathBuf> {
    let names = bed.sh(&format!("find \"$BEACON_HOME\" -name 'beacon.db.{kind}-*Z'"));
    names.lines().map(PathBuf::from).collect()
}

fn count_in(bed: &Bed, copy: &Path, rows: &str) -> String {
    let copy = copy.display();
    bed.sql(&format!("ATTACH '{copy}' AS copy; SELECT CAST(count(*) AS TEXT) FROM copy.{rows}"))
        .remove(0)
}

fn page_of(bed: &Bed, which: &str) -> u64 {
    bed.sql(&format!("SELECT CAST(pageno AS TEXT) FROM dbstat WHERE {which}"))[0].parse().unwrap()
}

fn spoil(bed: &Bed, page: u64, bytes: usize) {
    let file = std::fs::File::options().write(true).open(bed.paths().database()).unwrap();
    file.write_all_at(&vec![0xee; bytes], (page - 1) * 4096).unwrap();
}

fn holders_of_text(bed: &Bed) -> String {
    bed.sh(&format!("grep -rl {MARKER} \"$BEACON_HOME\" || :"))
}

#[test]
fn a_length_that_could_be_months_is_refused_everywhere_and_deletes_nothing() {
    let bed = with_turns(20, 24 * 30);
    for length in ["6M", "6m", "18m", "1y 6m"] {
        // With no good settings to fall back on, not even the default of 400 days applies.
        bed.sh("beacon daemon stop; rm -f \"$BEACON_HOME/last-good.toml\"");
        bed.configure(&format!("retention.time = \"{length}\""), "");
        bed.ok(&["daemon", "start"]);
        assert!(bed.beacon(&["health"]).out.contains("min or"), "{length}");
        assert_eq!(bed.turns(&[]).len(), 20);
    }
    for command in [&["mute", "--for"][..], &["wait", "seed", "--timeout"], &["export", "--since"]]
    {
        let output = bed.beacon(&[command, &["6M"]].concat());
        assert!(output.code == 2 && output.err.contains("6min or 6mo"), "{output:?}");
    }
    bed.configure("retention.time = \"2y\"", "");
    let takes = |seconds| {
        let history_retention = Some(Span { seconds, nanos: 0 });
        let settings = Some(Settings { history_retention, ..Settings::default() });
        bed.rpc(async |mut daemon| {
            daemon.update_settings(UpdateSettingsRequest { settings }).await.is_ok()
        })
    };
    assert_eq!([takes(360), takes(-360)], [true, false]);
    assert!(bed.read("beacon/config.toml").contains("\"6min\""));
}

#[test]
fn an_unusual_sweep_first_leaves_a_copy_and_a_usual_one_does_not() {
    let bed = with_turns(403, 24);
    bed.ok(&["daemon", "start"]);
    bed.ok(&["health"]);
    assert!(bed.turns(&[]).len() >= 403, "by default none expires");
    bed.ok(&["daemon", "stop"]);
    bed.configure("retention.time = \"400d\"", "");
    bed.ok(&["daemon", "start"]);
    bed.ok(&["health"]);
    let left = bed.turns(&[]).len();
    assert!(left < 403 && copies(&bed, "before-sweep").is_empty());

    bed.configure("retention.time = \"36h\"", "");
    let health = bed.ok(&["health"]);
    let [copy] = &copies(&bed, "before-sweep")[..] else { panic!("{health}") };
    assert!(health.contains(copy.to_str().unwrap()), "{health}");
    assert_eq!((bed.turns(&[]).len(), count_in(&bed, copy, "turns")), (2, left.to_string()));
}

#[test]
#[ignore = "needs faketime, which tests/run installs"]
fn a_wrong_clock_neither_deletes_nor_redates_a_turn_across_restarts() {
    let mut bed = Bed::new();
    let library = bed.sh("faketime now printenv LD_PRELOAD");
    bed.env.extend([
        ("LD_PRELOAD", library.trim().to_owned()),
        ("FAKETIME_TIMESTAMP_FILE", bed.text("clock")),
        ("FAKETIME_NO_CACHE", "1".to_owned()),
        ("DONT_FAKE_MONOTONIC", "1".to_owned()),
    ]);
    let start = |offset: &str| {
        bed.write("clock", offset);
        let daemon = Running(bed.command("beacond").spawn().unwrap());
        until(|| bed.beacon(&["health"]).code, |code| *code == 0);
        daemon
    };
    let mut daemon = start("+0");
    for state in ["working", "ready", "working", "ready"] {
        bed.report("s", state);
    }
    let before = bed.turns(&[]);
    for offset in ["-500d", "+0", "+500d", "+0"] {
        bed.write("clock", offset);
        bed.ok(&["health"]);
        assert_eq!((&bed.turns(&[]), &bed.session("s")["state"]), (&before, &json!("ready")));
    }
    for offset in ["+500d", "+501d", "-500d", "+900d", "+0"] {
        drop(daemon);
        daemon = start(offset);
        for state in ["working", "ready", "working", "ready"] {
            bed.report("s", state);
        }
    }
    bed.ok(&["health"]);
    let after = bed.turns(&[]);
    // Lengths are left out, since each takes what the rounding of those before it left over.
    let dated =
        |turn: &Value| ["id", "started_at", "ended_at", "outcome"].map(|it| turn[it].clone());
    let after = Vec::from_iter(after.iter().map(dated));
    assert_eq!(after.len(), 12);
    assert!(before.iter().all(|turn| after.contains(&dated(turn))), "{before:#?} {after:#?}");
}

#[test]
fn an_unknown_word_in_any_column_costs_only_its_row_and_stays_stored() {
    let bed = with_turns(6, 1);
    bed.ok(&["daemon", "start"]);
    ["binding", "hosting", "unread_outcome"].iter().for_each(|key| bed.report(key, "ready"));
    bed.report("parent", "attention");
    bed.ok(&["daemon", "stop"]);
    let changes = [
        ("sessions", "binding", "session_id = 'binding'"),
        ("sessions", "hosting", "session_id = 'hosting'"),
        ("sessions", "unread_outcome", "session_id = 'unread_outcome'"),
        ("turns", "kind", "id = (SELECT latest_turn FROM sessions WHERE session_id = 'seed')"),
        ("turns", "outcome", "id = 't2'"),
        ("turns", "phase", "id = 't3'"),
        ("turns", "scope", "id = 't4'"),
        ("requests", "kind", "true"),
        ("tasks", "kind", "true"),
        ("alerts", "kind", "true"),
        ("mutes", "scope", "true"),
        ("told", "stage", "true"),
    ];
    bed.sql(
        "INSERT INTO tasks SELECT id, 0, 'x', '' FROM sessions WHERE session_id = 'parent';
         INSERT INTO mutes VALUES ('', '', NULL); INSERT INTO told VALUES ('x', '', 0);
         INSERT INTO mirrored VALUES ('x', x'ffff'); UPDATE alerts SET delivered_at = NULL",
    );
    for (table, column, rows) in changes {
        bed.sql(&format!("UPDATE OR IGNORE {table} SET {column} = 'later' WHERE {rows}"));
    }
    bed.ok(&["daemon", "start"]);
    assert_eq!((bed.turns(&[]).len(), bed.sessions().len()), (7, 2));
    bed.report("parent", "attention");
    bed.sh("beacon mute; beacon ack --all");
    assert!(bed.ok(&["health"]).contains("this release cannot read"));
    bed.ok(&["daemon", "stop"]);
    for (table, column, _) in changes {
        let kept = bed.sql(&format!("SELECT {column} FROM {table} WHERE {column} = 'later'"));
        assert!(!kept.is_empty(), "{table}.{column}");
    }
}

#[test]
fn a_bad_page_in_any_table_or_index_costs_no_turn_that_is_stored_elsewhere() {
    let bed = with_turns(500, 1);
    bed.ok(&["daemon", "start"]);
    let before = bed.turns(&[]);
    bed.sh("beacon daemon stop; cp \"$BEACON_HOME/beacon.db\" sound");
    for tree in bed.sql("SELECT DISTINCT name FROM dbstat") {
        spoil(&bed, page_of(&bed, &format!("name = '{tree}' AND path = '/'")), 4096);
        bed.ok(&["daemon", "start"]);
        let health = bed.beacon(&["health"]);
        assert!(
            health.code == 1 && health.out.contains("time records saved"),
            "{tree}: {health:?}"
        );
        let after = bed.turns(&[]);
        // The root of the turns holds a few itself.
        let least = if tree == "turns" { 480 } else { 500 };
        assert!(after.len() >= least && after.iter().all(|turn| before.contains(turn)), "{tree}");
        bed.sh("beacon daemon stop; rm \"$BEACON_HOME\"/beacon.db*; cp sound \"$BEACON_HOME/beacon.db\"");
    }
}

#[test]
fn a_report_that_meets_bad_pages_has_the_rest_salvaged_and_the_loss_counted() {
    let bed = with_turns(1000, 1);
    let leaves = "FROM dbstat WHERE name = 'turns' AND pagetype = 'leaf'";
    let leaves = bed.sql(&format!("SELECT pageno || ' ' || ncell {leaves}"));
    let mut lost = 0;
    for leaf in [&leaves[2], &leaves[9]] {
        let (page, cells) = leaf.split_once(' ').unwrap();
        spoil(&bed, page.parse().unwrap(), 4096);
        lost += cells.parse::<usize>().unwrap();
    }
    bed.ok(&["daemon", "start"]);
    until(|| bed.beacon(&["export"]).code, |code| *code == 0);
    assert_eq!(bed.turns(&[]).len(), 1000 - lost);
    assert!(bed.beacon(&["health"]).out.contains(&format!("saved and {lost} lost")));
}

#[test]
fn an_older_database_is_copied_without_its_text_before_it_is_migrated() {
    let bed = Bed::new();
    bed.configure("previews = true", "");
    std::fs::copy(root("tests/fixtures/releases/0.1.0/beacon.db"), bed.paths().database()).unwrap();
    bed.sql(&format!("UPDATE sessions SET first_prompt = '{MARKER}'"));
    let turns = bed.sql("SELECT id FROM turns").len();
    bed.sh("beacon daemon start; beacon daemon restart");
    let [copy] = &copies(&bed, "before-upgrade")[..] else { panic!("there is not one copy") };
    assert_eq!(count_in(&bed, copy, "turns"), turns.to_string());
    assert_eq!(count_in(&bed, copy, "_sqlx_migrations"), "1");
    assert!(!holders_of_text(&bed).contains("before-upgrade"));
}

#[test]
fn previews_off_erases_text_from_a_damaged_file_an_unreadable_row_and_a_log_in_use() {
    let bed = with_turns(100, 1);
    bed.configure("previews = true", "");
    let speak = |key| {
        bed.ok(&["daemon", "start"]);
        let prompt = payload("UserPromptSubmit", key, json!({"prompt": MARKER}));
        bed.hook(&["claude"], prompt.to_string());
    };
    speak("damaged");
    bed.kill_daemon();
    bed.sql("SELECT 'this empties the log'");
    spoil(&bed, 1, 16);
    speak("unreadable");
    bed.ok(&["daemon", "stop"]);
    bed.sql("UPDATE sessions SET hosting = 'later'");
    speak("logged");
    assert!(holders_of_text(&bed).contains("damaged"));
    block_on(async {
        let options = sqlx::sqlite::SqliteConnectOptions::new().filename(bed.paths().database());
        let mut reader = options.connect().await.unwrap();
        sqlx::raw_sql("BEGIN; SELECT * FROM sessions").execute(&mut reader).await.unwrap();
        bed.configure("previews = false", "");
        assert!(bed.beacon(&["health"]).out.contains("may hold private text"));
        reader.close().await.unwrap();
    });
    until(|| holders_of_text(&bed), String::is_empty);
    assert!(bed.sh("grep -l \"it's\" \"$BEACON_HOME\"/*damaged*").contains("damaged"));
}

#[test]
fn it_starts_on_a_full_disk_and_later_stores_even_the_turns_of_removed_sessions() {
    if !isolated("--mount") {
        return;
    }
    for last_run in ["none", "stopped", "killed"] {
        let bed = Bed::new();
        bed.sh("mount -t tmpfs -o size=2m,mode=700 small \"$BEACON_HOME\"");
        bed.configure("retention.history = \"0s\"", "");
        let earlier = usize::from(last_run != "none");
        if earlier > 0 {
            bed.ok(&["daemon", "start"]);
            bed.report("earlier", "ready");
            if last_run == "killed" {
                bed.kill_daemon();
            }
            bed.sh(
                "beacon daemon stop; cd \"$BEACON_HOME\"; rm -f beacon.db-shm last-good.toml *.log",
            );
        }
        bed.sh("cat /dev/zero > \"$BEACON_HOME/filler\" || :");
        let mut daemon = Running(bed.command("beacond").spawn().unwrap());
        until(|| bed.beacon(&["health"]), |health| health.out.contains("disk is full"));
        assert_eq!(bed.sessions().len(), earlier, "{last_run}");
        let states = [State::Working, State::Ready, State::Working, State::Failed];
        bed.send(states.map(|state| declaration("gone", state)));
        until(|| bed.alerts(), |alerts| alerts.iter().any(|alert| alert["kind"] == "failed"));
        bed.report("gone", "ended");
        bed.beacon(&["ack", "gone"]);
        bed.beacon(&["health"]);
        assert!(bed.session("gone").is_null());

        bed.sh("rm \"$BEACON_HOME/filler\"");
        until(|| bed.beacon(&["health"]), |health| health.code == 0);
        assert_eq!(bed.turns(&[]).len(), earlier + 2, "{last_run}");
        crate::bed::signal(daemon.0.id(), rustix::process::Signal::TERM);
        assert_eq!(daemon.code(), Some(0));
        bed.sh("umount -l \"$BEACON_HOME\"");
    }
}

#[test]
fn an_unread_answer_whose_turn_is_lost_still_reads_ready() {
    let bed = with_turns(2, 1);
    bed.sql("DELETE FROM turns");
    bed.ok(&["daemon", "start"]);
    assert_eq!(bed.session("seed")["state"], "ready");
}
