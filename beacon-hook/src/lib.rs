//! What an agent tells Beacon. This runs on every step of every agent, so it does little, and
//! whatever happens it exits 0. It prints nothing but a decision that the person has made.

pub mod agents;
mod clip;
mod deliver;
mod stdin;

use std::env;
use std::io::IsTerminal;

use beacon_proto::v1::{Channel, Event, Hosting, Origin, Route};
use beacon_proto::{Paths, origin, time};

use crate::agents::{claude, codex};
pub use crate::deliver::deliver;

const USAGE: &str = "beacon-hook is run by coding agents. `beacon install` sets it up.

Usage: beacon-hook claude|codex [--pane %N]   (the payload on standard input)
       beacon-hook codex-notify [--pane %N] JSON";

pub fn main() {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    let arguments: Vec<_> =
        env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // An agent gives its hooks a pipe, so only a person can see this.
    if arguments.first().is_none_or(|first| first.starts_with('-'))
        && std::io::stdin().is_terminal()
    {
        return eprintln!("{USAGE}");
    }
    let stamp = time::timestamp(time::now_ms());
    let (pane, words) = split_pane(&arguments);
    let (agent, event) = match words[..] {
        ["claude", ..] => ("claude", stdin::read().map(claude::event)),
        ["codex", ..] => ("codex", stdin::read().map(codex::event)),
        ["codex-notify", .., json] => (
            "codex",
            serde_json::from_str(json).map(codex::notification).map_err(stdin::Fault::from),
        ),
        ["codex-notify"] => ("codex", Err(stdin::Fault::Arguments)),
        _ => ("", stdin::read::<serde::de::IgnoredAny>().and(Err(stdin::Fault::Arguments))),
    };
    let mut event =
        event.unwrap_or_else(|fault| Event { fault: Some(fault.to_string()), ..Event::default() });
    event.id = event_id();
    (event.agent, event.time) = (agent.to_owned(), Some(stamp));
    if event.channel() == Channel::Unspecified {
        event.set_channel(Channel::Hook);
    }
    if !event.facts.is_empty() {
        event.origin = Some(capture(agent, pane));
    }
    let can_hold = agent == "claude" && claude::is_attended(|name| env::var(name).ok());
    if let Some(answer) = Paths::from_env().ok().and_then(|paths| deliver(&paths, event, can_hold))
    {
        println!("{}", claude::decision(&answer));
    }
}

pub fn event_id() -> String {
    format!("{:032x}", fastrand::u128(..) ^ u128::from(std::process::id()))
}

/// Takes `--pane %N` or `--pane=%N` out of the arguments.
fn split_pane(arguments: &[String]) -> (Option<u32>, Vec<&str>) {
    let (mut pane, mut rest) = (None, Vec::new());
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        match word.strip_prefix("--pane") {
            Some("") => pane = words.next(),
            Some(value) => pane = value.strip_prefix('='),
            None => rest.push(word),
        }
    }
    (pane.and_then(|pane| pane.strip_prefix('%')?.parse().ok()), rest)
}

/// Where this process runs. `pane` names its pane outright.
pub fn capture(agent: &str, pane: Option<u32>) -> Origin {
    let variable = |name: &str| env::var(name).ok();
    let is_claude = agent == "claude";
    let agent_pid = variable("CLAUDE_PID").filter(|_| is_claude).and_then(|pid| pid.parse().ok());
    let parent = std::os::unix::process::parent_id();
    let mut origin = origin::capture(agent, parent, variable("TMUX").as_deref(), agent_pid);
    if is_claude && claude::is_service(variable) {
        origin.set_hosting(Hosting::Service);
    }
    if pane.is_some() {
        let socket = || origin::tmux_folder().join("default").to_string_lossy().into_owned();
        origin.route.get_or_insert_with(|| Route { socket: socket(), ..Route::default() }).pane =
            pane;
    }
    origin
}
