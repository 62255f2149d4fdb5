//! The hook, run as an agent runs it: from a process named `claude`, in a tmux pane.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use beacon_proto::client;
use beacon_proto::v1::WatchRequest;
use beacon_proto::v1::watch_response::Update;
use beacon_system::Paths;
use serde_json::json;

use crate::bed::{Bed, Frozen, Tmux, block_on, payload, until};
use crate::measure::{interleaved, percentile, plain_bed, ratio, timed, under};

const AGENTS: usize = 50;
const LOAD_EVENTS: u32 = 100;
const HOOK: &str = env!("CARGO_BIN_EXE_beacon-hook");
/// Names the folder of another build's programs.
const OTHER_BUILD: &str = "BEACON_BENCH_AGAINST";
/// The most that the hook's time and size may be, as a multiple of the other build's.
const MAX_GROWTH: f64 = 1.05;

/// From its start to its exit, with a prompt that makes a new turn, and so a commit.
pub fn prompt(program: &mut Command, key: &str) -> f64 {
    let fields = json!({"prompt_id": beacon_hook::event_id(), "prompt": "Fix the build"});
    feed(program, &payload("UserPromptSubmit", key, fields).to_string())
}

fn feed(program: &mut Command, input: &str) -> f64 {
    let (reader, mut writer) = std::io::pipe().unwrap();
    writer.write_all(input.as_bytes()).unwrap();
    drop(writer);
    program.stdin(reader).stdout(Stdio::null());
    timed(|| assert!(program.status().unwrap().success()))
}

fn hook() -> Command {
    hook_at(HOOK.as_ref())
}

fn hook_at(program: &Path) -> Command {
    let mut hook = Command::new(program);
    hook.arg("claude");
    hook
}

/// This program's part in a pane. It leaves its figures in a file named by its pid.
pub fn as_agent(job: &str) {
    let (key, home) = (std::process::id().to_string(), std::env::home_dir().unwrap());
    let figures: Vec<f64> = match job {
        "quiet" => interleaved(1000, || {
            [prompt(&mut Command::new("/bin/true"), &key), prompt(&mut hook(), &key)]
        })
        .into(),
        "compared" => interleaved(2000, || {
            let programs = [home.join("this/beacon-hook"), home.join("that/beacon-hook")];
            let mut times = [0.0; 2];
            // Neither always runs in the other's wake.
            for index in random_order() {
                times[index] = prompt(&mut hook_at(&programs[index]), &key);
            }
            times
        })
        .into(),
        "watched" => watched(&key).into(),
        _ => {
            until(|| home.join("go").exists(), |go| *go);
            let start = Instant::now() + Duration::from_millis(100 + fastrand::u64(..100));
            (0..LOAD_EVENTS)
                .map(|number| {
                    std::thread::sleep(
                        (start + Duration::from_millis(100) * number)
                            .saturating_duration_since(Instant::now()),
                    );
                    step(&key, number)
                })
                .collect::<Vec<_>>()
                .concat()
        }
    };
    beacon_system::files::replace(
        &home.join(format!("figures/{key}")),
        json!(figures).to_string().as_bytes(),
    )
    .unwrap();
    std::thread::park();
}

/// Each ten events are one turn: its prompt, four tool calls and its stop. Returns the time of
/// `/bin/true` and of the hook. Either may go first, so that both meet the same load.
fn step(key: &str, number: u32) -> [f64; 2] {
    let event = match number % 10 {
        0 => "UserPromptSubmit",
        9 => "Stop",
        odd if odd % 2 == 1 => "PreToolUse",
        _ => "PostToolUse",
    };
    let fields = json!({"prompt_id": format!("{}", number / 10), "tool_name": "Read", "tool_use_id": format!("{}", number.div_ceil(2))});
    let input = payload(event, key, fields).to_string();
    let mut programs = [Command::new("/bin/true"), hook()];
    let mut times = [0.0; 2];
    for index in random_order() {
        times[index] = feed(&mut programs[index], &input);
    }
    times
}

fn random_order() -> [usize; 2] {
    if fastrand::bool() { [0, 1] } else { [1, 0] }
}

/// The hook's time, and the time from its start until a watcher has its turn.
fn watched(key: &str) -> [f64; 2] {
    let (seen, arrivals) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        block_on(async {
            let mut daemon = client::connect(&Paths::from_env().unwrap()).await.unwrap();
            let (mut stream, mut last) =
                (daemon.watch(WatchRequest::default()).await.unwrap().into_inner(), None);
            while let Ok(Some(response)) = stream.message().await {
                let is_news = match response.update {
                    Some(Update::Session(session)) => session
                        .turn
                        .is_some_and(|turn| last.replace(turn.id.clone()) != Some(turn.id)),
                    other => matches!(other, Some(Update::Snapshot(_))),
                };
                is_news.then(|| seen.send(Instant::now()));
            }
        })
    });
    arrivals.recv().unwrap();
    interleaved(500, || {
        let start = Instant::now();
        [prompt(&mut hook(), key), (arrivals.recv().unwrap() - start).as_secs_f64() * 1e3]
    })
}

/// All the figures of this many agents that do this job at once.
fn agents(bed: &Bed, number: usize, job: &str) -> Vec<f64> {
    let tmux: Tmux = bed.tmux("default");
    std::fs::copy(std::env::current_exe().unwrap(), bed.path("tmp/claude")).unwrap();
    for index in 0..number {
        tmux.window(
            "work",
            &format!("p{index}"),
            &format!("{} --as-agent={job}", bed.text("tmp/claude")),
        );
    }
    bed.write("home/go", "");
    let files = || {
        std::thread::sleep(Duration::from_secs(1));
        let files = bed.path("home/figures").read_dir().into_iter().flatten();
        files
            .flat_map(|file| {
                serde_json::from_slice::<Vec<f64>>(
                    &std::fs::read(file.unwrap().path()).unwrap_or_default(),
                )
            })
            .collect::<Vec<_>>()
    };
    until(files, |files| files.len() == number).concat()
}

pub fn quiet() {
    let figures = agents(&plain_bed(), 1, "quiet");
    ratio("the hook, ms", figures[1], ("/bin/true", figures[0]), 3.5);
    let figures = agents(&plain_bed(), 1, "watched");
    ratio("until a watcher sees it, ms", figures[1], ("the hook", figures[0]), 1.5);
    under("with a frozen daemon, ms", with_frozen_daemon(), 250.0);
    println!("  the program, MB: {:.2}", file_megabytes(HOOK.as_ref()));
    if let Some(folder) = std::env::var_os(OTHER_BUILD) {
        compare(&Path::new(&folder).join("beacon-hook"));
    }
}

fn with_frozen_daemon() -> f64 {
    let bed = plain_bed();
    let _frozen = Frozen::new(bed.daemon_pid());
    let [median] = interleaved(20, || [prompt(bed.command("beacon-hook").arg("claude"), "s")]);
    median
}

fn file_megabytes(file: &Path) -> f64 {
    let metadata = file.metadata().unwrap_or_else(|error| panic!("{}: {error}", file.display()));
    metadata.len() as f64 / 1e6
}

/// Both hooks report to this build's daemon.
fn compare(other: &Path) {
    let size = file_megabytes(HOOK.as_ref());
    ratio("the program, MB", size, ("the other build", file_megabytes(other)), MAX_GROWTH);
    let bed = plain_bed();
    // Copies, since how a file was written and where it is affect how fast it is mapped.
    for (folder, program) in [("home/this", Path::new(HOOK)), ("home/that", other)] {
        std::fs::create_dir(bed.path(folder)).unwrap();
        std::fs::copy(program, bed.path(folder).join("beacon-hook")).unwrap();
    }
    let figures = agents(&bed, 1, "compared");
    ratio("the hook, ms", figures[0], ("the other build", figures[1]), MAX_GROWTH);
}

pub fn under_load() {
    let (mut pairs, mut lost) = (Vec::new(), 0.0);
    for _ in 0..3 {
        let bed = plain_bed();
        pairs.extend(agents(&bed, AGENTS, "load"));
        let ready = bed.turns(&[]).iter().filter(|turn| turn["outcome"] == "ready").count();
        lost += (AGENTS * LOAD_EVENTS as usize / 10 - ready) as f64;
    }
    let [bare, hooks] =
        [0, 1].map(|index| pairs.iter().skip(index).step_by(2).copied().collect::<Vec<_>>());
    let baseline = ("/bin/true under the same load", percentile(&bare, 99));
    ratio("p99 with 50 agents, ms", percentile(&hooks, 99), baseline, 3.5);
    println!("  medians, ms: {:.2} and {:.2}", percentile(&hooks, 50), percentile(&bare, 50));
    under("turns lost", lost, 0.0);
}
