//! What an agent tells Beacon. This runs on every step of every agent, so it does little, and
//! whatever happens it exits 0. It prints nothing but a decision that the person has made.

mod arguments;
mod clip;
mod compat;
mod deliver;
mod stdin;

use std::env;
use std::io::IsTerminal;

use beacon_agents::{HOOKS, MATCHERS};
use beacon_proto::v1::{Channel, Event, Hosting, Origin, Route};
use beacon_proto::{sender, time};
use beacon_system::ancestry::Search;
use beacon_system::places::{self, own_environment};
use beacon_system::{Paths, process, quiet};

use crate::arguments::{Arguments, Mode};
pub use crate::compat::agents;
pub use crate::deliver::deliver;

pub fn main() {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    let words: Vec<_> =
        env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    // An agent gives its hooks a pipe, so only a person can see this.
    if words.first().is_none_or(|first| first.starts_with('-')) && std::io::stdin().is_terminal() {
        return eprintln!("{}", arguments::usage());
    }
    let began = time::timestamp(time::now_ms());
    let Arguments { agent, mode, pane } = Arguments::parse(&words);
    let name = agent.map_or("", |agent| agent.profile().name);
    let mut event =
        decode(mode).unwrap_or_else(|fault| Event { fault: Some(fault), ..Event::default() });
    event.id = event_id();
    event.agent = name.to_owned();
    event.time = Some(began);
    if event.channel() == Channel::Unspecified {
        event.set_channel(Channel::Hook);
    }
    let reports_to_lead = || agent.is_some_and(|agent| agent.reports_to_lead(&own_environment));
    if !event.facts.is_empty() && !reports_to_lead() {
        event.origin = Some(capture(name, pane));
    }
    let Ok(paths) = Paths::from_env() else { return };
    let can_hold = agent.is_some_and(|agent| agent.can_hold(&own_environment));
    let answer = deliver(&paths, event, can_hold);
    if let Some(decision) = agent.zip(answer).and_then(|(agent, answer)| agent.decision(&answer)) {
        println!("{decision}");
    }
}

/// The error names no part of the payload.
fn decode(mode: Mode) -> Result<Event, String> {
    let decoded = match mode {
        Mode::Hook(agent) => stdin::read(|payload| agent.decode(payload)),
        Mode::Callback(callback, Some(json)) => (callback.decode)(json).map_err(stdin::Fault::from),
        Mode::Callback(_, None) => return Err(arguments::complaint()),
        Mode::Unknown => {
            stdin::discard();
            return Err(arguments::complaint());
        }
    };
    decoded.map_err(|fault| fault.to_string())
}

pub fn event_id() -> String {
    format!("{:032x}", fastrand::u128(..) ^ u128::from(std::process::id()))
}

/// Where this process runs. `pane` names its pane outright.
pub fn capture(agent: &str, pane: Option<u32>) -> Origin {
    let hooks = beacon_agents::find(HOOKS, agent);
    let search = Search {
        matchers: MATCHERS,
        agent,
        nearest: std::os::unix::process::parent_id(),
        stated_pid: hooks.and_then(|hooks| hooks.stated_pid(&own_environment)),
    };
    let mut origin = sender::origin(&search, places::server_named_by(&own_environment));
    if hooks.is_some_and(|hooks| hooks.is_service(&own_environment)) {
        origin.set_hosting(Hosting::Service);
    }
    // A server has the environment of whichever agent happened to start it.
    if origin.hosting() == Hosting::Own {
        origin.quiet = quiet::is_set(&own_environment);
        origin.headless = hooks.zip(origin.process).is_some_and(|(hooks, agent)| {
            hooks.is_headless(&own_environment, &process::arguments(agent.pid))
        });
    }
    if pane.is_some() {
        let on_default_server = || Route {
            socket: places::default_socket().to_string_lossy().into_owned(),
            ..Route::default()
        };
        origin.route.get_or_insert_with(on_default_server).pane = pane;
    }
    origin
}
