//! `beacon run`

use std::io::ErrorKind;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Command;

use beacon_proto::v1::Signal as Sign;
use beacon_proto::v1::fact::Kind;
use beacon_system::{process, text};
use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use super::report::{declare, event, send};
use crate::args::{Reported, RunArgs};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output;

pub async fn run(context: &Context, RunArgs { name, command }: RunArgs) -> Result {
    let program = Path::new(&command[0]);
    let mut child = Command::new(program).args(&command[1..]).spawn().map_err(|error| {
        output::complain(&text::printable(&format!("beacon run: {}: {error}", program.display())));
        Error::silent(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
    })?;
    // Only after the start, so that the command inherits what `nohup` had this process ignore.
    let mut signals =
        SignalsInfo::<WithOrigin>::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let pid = Pid::from_child(&child);
    let stamp = move || process::info(pid.as_raw_nonzero().get() as u32).map(|info| info.stamp);
    let started_as = stamp();
    let forwarding = signals.handle();
    std::thread::spawn(move || {
        for sent in signals.forever() {
            // The terminal sends its keys' signals to the command itself.
            let is_from_key = matches!(sent.signal, SIGINT | SIGQUIT)
                && sent.process.is_none_or(|from| from.pid == 0);
            // Once the command has been collected, its pid may be a stranger's.
            if !is_from_key
                && stamp() == started_as
                && let Some(signal) = Signal::from_named_raw(sent.signal)
            {
                let _ = kill_process(pid, signal);
            }
        }
    });

    let file = program.file_name().unwrap_or(program.as_os_str()).to_string_lossy();
    let mut event = event(&name.unwrap_or(text::truncated(&file)), None);
    event.session_id = format!("{}{}", beacon_agents::COMMAND_KEY_PREFIX, beacon_hook::event_id());
    if let Some(origin) = &mut event.origin {
        origin.process = process::info(std::process::id()).map(Into::into);
    }
    let line = command.join(" ".as_ref());
    send(
        context,
        event.clone(),
        [declare(Reported::Working, None), Kind::Title(text::truncated(&line.to_string_lossy()))],
    )
    .await;

    let status = child.wait()?;
    forwarding.close();
    let outcome = match (status.code(), status.signal()) {
        (Some(0), _) => declare(Reported::Ready, None),
        (Some(130), _) | (_, Some(SIGINT | SIGTERM | SIGHUP)) => {
            Kind::Signal(Sign::Interrupted.into())
        }
        _ => declare(Reported::Failed, Some(status.to_string())),
    };
    send(context, event, [outcome, declare(Reported::Ended, None)]).await;
    // A shell stops a loop only if its child itself died of the signal.
    if let Some(signal) = status.signal() {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    match status.code().or(status.signal().map(|signal| 128 + signal)) {
        Some(0) => Ok(()),
        code => Err(Error::silent(code.unwrap_or(1) as u8)),
    }
}
