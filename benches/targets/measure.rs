//! Clocks, counters and the lines of the report.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::bed::Bed;

/// A daemon with no alert command or banners, whose costs are not Beacon's.
pub fn plain_bed() -> Bed {
    let bed = Bed::new().impatient();
    bed.write("beacon/config.toml", "[alerts]\nbanners = false\nterminal = \"off\"\n");
    bed.ok(&["daemon", "start"]);
    bed
}

/// In milliseconds.
pub fn timed(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

pub fn run_time(command: &mut Command) -> f64 {
    command.stdout(Stdio::null());
    timed(|| assert!(command.status().unwrap().success()))
}

pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) * percent / 100]
}

/// The median of each figure, over rounds that each measure them all.
pub fn interleaved<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let all: Vec<_> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|index| {
        percentile(&all.iter().map(|one| one[index]).collect::<Vec<_>>(), 50)
    })
}

fn verdict(holds: bool) -> &'static str {
    if holds { "holds" } else { "MISSED" }
}

pub fn ratio(what: &str, figure: f64, baseline: (&str, f64), most: f64) {
    let (name, times) = (baseline.0, figure / baseline.1);
    println!(
        "  {what}: {figure:.2}; {name}: {:.2}; {times:.2} times, at most {most}: {}",
        baseline.1,
        verdict(times <= most)
    );
}

pub fn under(what: &str, figure: f64, most: f64) {
    println!("  {what}: {figure:.3}, at most {most}: {}", verdict(figure <= most));
}

/// The number after this name, in one of a process's files.
pub fn counter(pid: u32, file: &str, name: &str) -> f64 {
    let text = std::fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
    let number = text
        .lines()
        .find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok());
    number.unwrap_or_default()
}

pub fn megabytes(pid: u32, name: &str) -> f64 {
    counter(pid, "status", name) * 1024.0 / 1e6
}

/// Its own and its children's, living or ended. The kernel counts it in steps of 10 ms.
pub fn cpu_ms(pid: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    let fields = stat.rsplit(')').next().unwrap().split_whitespace().skip(11).take(4);
    let own: f64 = fields.map(|ticks| ticks.parse::<f64>().unwrap() * 10.0).sum();
    own + beacon_system::process::children(pid).into_iter().map(cpu_ms).sum::<f64>()
}

/// The percentage of one core that it takes over this many seconds.
pub fn cpu_percent(pid: u32, seconds: u64) -> f64 {
    let before = cpu_ms(pid);
    std::thread::sleep(Duration::from_secs(seconds));
    (cpu_ms(pid) - before) / seconds as f64 / 10.0
}

/// How often a second its threads are woken. One that ends within these seconds is left out.
pub fn wake_ups(pid: u32, seconds: u64) -> f64 {
    let sleeps = |thread: std::fs::DirEntry| {
        let file = format!("task/{}/status", thread.file_name().display());
        (thread.file_name(), counter(pid, &file, "voluntary_ctxt_switches:"))
    };
    let threads = || std::fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten().map(sleeps);
    let before: std::collections::HashMap<_, _> = threads().collect();
    std::thread::sleep(Duration::from_secs(seconds));
    let since = threads().map(|(id, now)| now - before.get(&id).unwrap_or(&0.0));
    since.sum::<f64>() / seconds as f64
}
