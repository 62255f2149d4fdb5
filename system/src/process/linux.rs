//! Processes as `/proc` shows them.

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;

use rustix::time::{ClockId, clock_gettime};

use super::{Info, strings};

/// `/proc` counts start times in hundredths of a second on every architecture.
const MS_PER_TICK: i64 = 10;

/// One `read`, because the hook does this for each of its ancestors.
fn head<'a>(path: &str, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let length = File::open(path).ok()?.read(buffer).ok()?;
    Some(&buffer[..length])
}

/// `None` if it has exited, even if nobody has collected it yet.
pub fn info(pid: u32) -> Option<Info> {
    let mut buffer = [0; 1024];
    let stat = String::from_utf8_lossy(head(&format!("/proc/{pid}/stat"), &mut buffer)?);
    // The name before these fields may itself hold brackets and spaces.
    let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').take(20).collect();
    let number = |index: usize| fields.get(index)?.parse::<u64>().ok().filter(|number| *number > 0);
    let state = *fields.first().filter(|state| !matches!(**state, "Z" | "X"))?;
    Some(Info {
        pid,
        parent: number(1).unwrap_or(0) as u32,
        group: number(2).unwrap_or(0) as u32,
        stamp: number(19).unwrap_or(0),
        tty: number(4),
        foreground: number(5).map(|group| group as u32),
        is_stopped: state == "T",
    })
}

pub fn parent(pid: u32) -> Option<u32> {
    info(pid).map(|info| info.parent)
}

/// The first few thousand bytes of them.
pub fn arguments(pid: u32) -> Vec<String> {
    head(&format!("/proc/{pid}/cmdline"), &mut [0; 4096])
        .map(|bytes| strings(bytes).collect())
        .unwrap_or_default()
}

pub fn all_arguments(pid: u32) -> Vec<String> {
    strings(&fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default()).collect()
}

/// What the kernel holds it to. Two processes with the same text are in the same sandbox, or in none.
pub fn confinement(pid: u32) -> Option<String> {
    // Landlock and unprivileged seccomp both need `NoNewPrivs`.
    const FIELDS: [&str; 5] = ["Uid:", "Gid:", "CapBnd:", "NoNewPrivs:", "Seccomp"];
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let limits = status.lines().filter(|line| FIELDS.iter().any(|name| line.starts_with(name)));
    let mut text = String::from_iter(limits);
    for link in ["ns/mnt", "ns/net", "ns/pid", "ns/user", "root"] {
        text += &fs::read_link(format!("/proc/{pid}/{link}")).ok()?.to_string_lossy();
    }
    let profile = fs::read_to_string(format!("/proc/{pid}/attr/current")).ok();
    text.extend(profile.filter(|profile| profile.contains("(enforce)")));
    Some(text)
}

/// The pid that it knows itself by, if it is in a sandbox with pids of its own.
pub fn inner_pid(pid: u32) -> Option<u32> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let pids = status.lines().find_map(|line| line.strip_prefix("NSpid:"))?;
    pids.split_whitespace().skip(1).last()?.parse().ok()
}

pub fn environment(pid: u32) -> Vec<String> {
    strings(&fs::read(format!("/proc/{pid}/environ")).unwrap_or_default()).collect()
}

pub fn executable(pid: u32) -> Option<PathBuf> {
    let path = fs::read_link(format!("/proc/{pid}/exe")).ok()?;
    // An update replaces the file while the old program runs.
    Some(
        path.to_str()
            .and_then(|path| path.strip_suffix(" (deleted)"))
            .map_or(path.clone(), PathBuf::from),
    )
}

pub fn cwd(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

pub fn children(pid: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    lists.flat_map(|list| list.split(' ').flat_map(str::parse).collect::<Vec<_>>()).collect()
}

/// When a process with this stamp started, in milliseconds since the epoch.
pub fn launched_ms(stamp: u64) -> i64 {
    let up = clock_gettime(ClockId::Boottime);
    let booted = crate::clock::now_ms() - up.tv_sec * 1000 - up.tv_nsec / 1_000_000;
    booted.saturating_add((stamp as i64).saturating_mul(MS_PER_TICK))
}

pub fn boot_id() -> String {
    let mut buffer = [0; 36];
    String::from_utf8_lossy(
        head("/proc/sys/kernel/random/boot_id", &mut buffer).unwrap_or_default(),
    )
    .into_owned()
}

/// For a thread whose work must slow no other. On Linux a priority is a thread's own.
pub fn lower_thread_priority() {
    let _ = rustix::process::setpriority_process(None, 10);
}
