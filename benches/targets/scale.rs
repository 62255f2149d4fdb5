//! How cost grows with events, history, sessions and logs.

use std::io::Write;

use beacon_proto::client::Client;
use beacon_proto::v1::fact::Kind;
use beacon_proto::v1::{Event, ReportEventRequest, Signal, State, WatchRequest};
use serde_json::json;
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous};
use sqlx::{ConnectOptions, Connection};

use crate::bed::{Bed, Frozen, block_on, declaration, payload, until};
use crate::hook::prompt;
use crate::measure::{counter, cpu_ms, interleaved, megabytes, plain_bed, ratio, run_time, timed};

/// Each sender waits for the commit of one event before it sends its next.
async fn send_at_once(daemon: &Client, senders: impl Iterator<Item = Vec<Event>>) {
    let mut tasks = tokio::task::JoinSet::new();
    for events in senders {
        let mut daemon = daemon.clone();
        tasks.spawn(async move {
            for event in events {
                daemon
                    .report_event(ReportEventRequest { event: Some(event), can_hold: false })
                    .await
                    .unwrap();
            }
        });
    }
    tasks.join_all().await;
}

fn turns(key: &str, events: usize) -> Vec<Event> {
    (0..events).map(|index| declaration(key, [State::Working, State::Ready][index % 2])).collect()
}

pub fn rate() {
    const EVENTS: usize = 5000;
    let bed = plain_bed();
    let bare = || {
        block_on(async {
            let options =
                SqliteConnectOptions::new().filename(bed.path("bare.db")).create_if_missing(true);
            let options =
                options.journal_mode(SqliteJournalMode::Wal).synchronous(SqliteSynchronous::Normal);
            let mut db = options.connect().await.unwrap();
            sqlx::query("CREATE TABLE IF NOT EXISTS events (id TEXT PRIMARY KEY)")
                .execute(&mut db)
                .await
                .unwrap();
            for _ in 0..EVENTS {
                let mut transaction = db.begin().await.unwrap();
                let insert =
                    sqlx::query("INSERT INTO events VALUES (?)").bind(beacon_hook::event_id());
                insert.execute(&mut *transaction).await.unwrap();
                transaction.commit().await.unwrap();
            }
        })
    };
    let send = |senders: usize| {
        let all = (0..senders).map(|key| turns(&key.to_string(), EVENTS / senders));
        timed(|| bed.rpc(async |daemon| send_at_once(&daemon, all).await))
    };
    let [bare, many, one] =
        interleaved(5, || [timed(bare), send(50), send(1)]).map(|ms| ms * 1e3 / EVENTS as f64);
    ratio("a committed event from 50 senders, µs", many, ("a bare transaction", bare), 2.0);
    println!("  from one sender that waits for each, µs: {one:.2}");
}

pub fn million_turns() {
    let beds = [plain_bed(), plain_bed()];
    beds[1].ok(&["daemon", "stop"]);
    beds[1].sql(
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000000)
         INSERT INTO turns (id, session, agent, project, scope, kind, agent_ids, started_at, phase,
            phase_at, outcome, presumed, failure_reason, waited_ms, asleep_ms, logged) SELECT lower(hex(randomblob(6))), 's' || i / 20, 'claude', 'p' || i % 40, 'own', 'prompted', '',
           (unixepoch() - i * 30) * 1000, 'done', (unixepoch() - i * 30 + 20) * 1000, 'ready', 0, NULL, 0, 0, 0 FROM n",
    );
    let compare = |what: &str, rounds, work: &dyn Fn(&Bed) -> f64| {
        let [empty, full] = interleaved(rounds, || beds.each_ref().map(work));
        ratio(what, full, ("with none", empty), 1.2);
    };
    compare("start-up with a million turns, ms", 30, &|bed| {
        bed.beacon(&["daemon", "stop"]);
        run_time(bed.command("beacon").args(["daemon", "start"]))
    });
    compare("the hook, ms", 500, &|bed| prompt(bed.command("beacon-hook").arg("claude"), "s"));
    compare("status, ms", 300, &|bed| run_time(bed.command("beacon").arg("status")));
    for since in ["35d", "400d"] {
        let (mut export, mut peak) =
            (beds[1].background("export", &["export", "--since", since]), 0.0_f64);
        let took = timed(|| {
            let look = || {
                peak = peak.max(megabytes(export.0.id(), "VmHWM:"));
                export.0.try_wait().unwrap()
            };
            assert!(until(look, Option::is_some).unwrap().success());
        });
        let (turns, daemon) =
            (beds[1].sh("wc -l < ../export"), megabytes(beds[1].daemon_pid(), "VmHWM:"));
        println!(
            "  export of {} lines: {took:.0} ms; peak MB {peak:.1}, and the daemon's {daemon:.1}",
            turns.trim()
        );
    }
}

pub fn sessions() {
    let beds = [200, 2000].map(|number| {
        let bed = plain_bed();
        bed.send((0..number).flat_map(|key| turns(&key.to_string(), 2)));
        bed
    });
    let [few, many] = interleaved(300, || {
        beds.each_ref().map(|bed| prompt(bed.command("beacon-hook").arg("claude"), "s"))
    });
    ratio("the hook with 2,000 sessions, ms", many, ("with 200", few), 1.2);
    let [few, many] = interleaved(50, || {
        beds.each_ref().map(|bed| run_time(bed.command("beacon").arg("status")))
    });
    ratio("status, ms", many, ("with 200", few), 10.0);
    let [few, many] = beds.each_ref().map(|bed| megabytes(bed.daemon_pid(), "VmRSS:"));
    ratio("daemon, resident MB", many, ("with 200", few), 10.0);
}

/// A log grows by this much during a turn, and its last line interrupts the turn.
pub fn logs() {
    let read = |size: usize| {
        let (bed, line) = (plain_bed(), |kind, text: &str| {
            let message = json!({"role": kind, "content": [{"type": "text", "text": text}]});
            format!(
                "{}\n",
                json!({"type": kind, "promptId": "a", "timestamp": jiff::Timestamp::now(), "message": message})
            )
        });
        bed.write("home/s.jsonl", "");
        let fields = json!({"prompt_id": "a", "transcript_path": bed.path("home/s.jsonl")});
        bed.hook(&["claude"], payload("UserPromptSubmit", "s", fields).to_string());
        let (pid, chunk) = (bed.daemon_pid(), line("assistant", &"x".repeat(9870)).repeat(100));
        let mut log = std::fs::File::options().append(true).open(bed.path("home/s.jsonl")).unwrap();
        // The daemon finds it all there at once, as after a sleep.
        let frozen = Frozen::new(pid);
        (0..size).for_each(|_| log.write_all(chunk.as_bytes()).unwrap());
        log.write_all(line("user", "[Request interrupted by user]").as_bytes()).unwrap();
        drop(frozen);
        bed.beacon(&["wait", "s"]);
        assert_eq!(bed.session("s")["state"], "interrupted");
        [cpu_ms(pid), megabytes(pid, "VmHWM:")]
    };
    let [small, small_peak, large, large_peak] =
        interleaved(5, || <[f64; 4]>::try_from([read(50), read(500)].concat()).unwrap());
    ratio("processor time for a 500 MB log, ms", large, ("for 50 MB", small), 10.0);
    ratio("peak MB", large_peak, ("for 50 MB", small_peak), 1.2);
}

pub fn read() {
    let bed = plain_bed();
    let line = |id: &str, text: &str| {
        let message = json!({"id": id, "content": [{"type": "text", "text": text}]});
        format!(
            "{}\n",
            json!({"type": "assistant", "timestamp": jiff::Timestamp::now(), "message": message})
        )
    };
    for (key, size) in [("small", 1), ("large", 500)] {
        let path = bed.path(&format!("home/{key}.jsonl"));
        let (mut log, chunk) =
            (std::fs::File::create(&path).unwrap(), line("old", &"x".repeat(9870)).repeat(100));
        (0..size).for_each(|_| log.write_all(chunk.as_bytes()).unwrap());
        log.write_all(line("last", "Done.").as_bytes()).unwrap();
        bed.hook(
            &["claude"],
            payload("SessionStart", key, json!({"transcript_path": path})).to_string(),
        );
    }
    let read = |key| timed(|| assert_eq!(bed.ok(&["read", key]), "Done.\n"));
    let [small, large] = interleaved(51, || [read("small"), read("large")]);
    ratio("`read` on a 500 MB log, ms", large, ("on 1 MB", small), 1.2);
}

/// Each session has 50 turns and ends, and each watcher stays for 5,000 events.
pub fn soak() {
    let bed = plain_bed();
    let pid = bed.daemon_pid();
    let life = |key: String| {
        let mut exit = declaration(&key, State::Ready);
        exit.facts[0].kind = Some(Kind::Signal(Signal::Exited.into()));
        [turns(&key, 100), vec![exit]].concat()
    };
    for round in 1..=200 {
        bed.rpc(async |mut daemon| {
            let mut stream = daemon.watch(WatchRequest::default()).await.unwrap().into_inner();
            tokio::spawn(async move { while let Ok(Some(_)) = stream.message().await {} });
            send_at_once(&daemon, (0..50).map(|index| life(format!("{round}-{index}")))).await;
        });
        bed.ok(&["ack", "--all"]);
        if round % 25 == 0 {
            let count = |path: String| std::fs::read_dir(path).unwrap().count();
            println!(
                "  {} events: {:.1} MB, {} descriptors, {} threads, {:.1} MB of write-ahead log, {} spool files",
                round * 5050,
                megabytes(pid, "VmRSS:"),
                count(format!("/proc/{pid}/fd")),
                counter(pid, "status", "Threads:"),
                bed.path("beacon/beacon.db-wal").metadata().unwrap().len() as f64 / 1e6,
                count(bed.text("beacon/spool")),
            );
        }
    }
    assert_eq!(bed.json(&["stats"])["total"]["turns"], 500_000);
}
