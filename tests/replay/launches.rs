//! The processes behind a recording that tells of them only by what the person ran and saw.

use beacon_core::{ProcessId, State};
use beacon_proto::v1::Hosting;

use super::machine::{EXIT_MS, Program};
use super::trace::Line;

/// A recording that opens with no launch continues an agent that was started this long before.
const EARLIER_MS: i64 = -100_000;

pub fn programs(lines: &[Line], is_behind_launcher: bool) -> Vec<Program> {
    let mut launches = Vec::from_iter(lines.iter().filter(|line| did(line).starts_with("ran")));
    let continued = launches.first().is_none_or(|first| first.at_ms > 0).then_some((
        lines[0].pane(),
        EARLIER_MS,
        "",
    ));
    launches.retain(|launch| !did(launch).contains(" serve"));
    let launches = launches.into_iter().map(|launch| (launch.pane(), launch.at_ms, did(launch)));
    let mut programs = Vec::new();
    for ((pane, from_ms, command), pid) in continued.into_iter().chain(launches).zip(1000..) {
        let later = lines.iter().filter(|line| line.pane() == pane && line.at_ms > from_ms);
        let ended = later.skip_while(|line| line.truth() != State::Ended);
        let ended = Vec::from_iter(ended.take_while(|line| line.truth() == State::Ended));
        let kill = ended.first().filter(|line| did(line).contains("kill"));
        let last_heard = ended.iter().rfind(|line| is_heard(line)).or(ended.first());
        let until_ms = kill.map(|line| line.at_ms).or(last_heard.map(|line| line.at_ms + EXIT_MS));
        let program = Program {
            is_headless: command.contains(" -p ") || command.contains(" run "),
            ..Program::new(pid, from_ms, until_ms.unwrap_or(i64::MAX), pane, Hosting::Own)
        };
        let client = is_behind_launcher.then(|| {
            let outlives = kill.is_some_and(|line| did(line).contains("outer"));
            Program {
                id: ProcessId { pid: pid + 500, stamp: (pid + 500).into() },
                until_ms: if outlives { i64::MAX } else { program.until_ms },
                launcher: Some(pid),
                ..program.clone()
            }
        });
        programs.extend([program].into_iter().chain(client));
    }
    programs.extend(subagents(lines));
    programs
}

/// Pi's are processes of their own.
fn subagents(lines: &[Line]) -> Option<Program> {
    let own = Vec::from_iter(lines.iter().filter(|line| line.ctx["mode"] == "json"));
    let (first, last) = own.first().zip(own.last())?;
    Some(Program::new(
        first.plugin_pid?,
        first.at_ms,
        last.at_ms + EXIT_MS,
        first.pane(),
        Hosting::Nested,
    ))
}

fn did(line: &Line) -> &str {
    line.user.as_deref().unwrap_or_default()
}

fn is_heard(line: &Line) -> bool {
    line.hook.is_some() || line.log.is_some() || !line.event.is_null()
}
