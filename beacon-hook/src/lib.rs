//! What an agent tells Beacon. This runs on every step of every agent, so it does little, and
//! whatever happens it exits 0. It prints nothing but a decision that the person has made.

mod arguments;
mod clip;
mod deliver;
mod event;
mod orders;
mod origin;
mod stdin;
mod stream;

use std::env;
use std::io::IsTerminal;

use beacon_proto::time;
use beacon_proto::v1::Event;
use beacon_system::Paths;
use beacon_system::places::own_environment;

use crate::arguments::{Arguments, Mode};
pub use crate::deliver::deliver;
use crate::event::complete;
pub use crate::event::event_id;
pub use crate::origin::capture;

pub fn main() {
    std::panic::set_hook(Box::new(|_| std::process::exit(0)));
    let words: Vec<_> =
        env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    if words == [deliver::FLUSH_FLAG] {
        return drop(Paths::from_env().map(|paths| beacon_proto::spool::flush(&paths.spool())));
    }
    // An agent gives its hooks a pipe, so only a person can see this.
    if words.first().is_none_or(|first| first.starts_with('-')) && std::io::stdin().is_terminal() {
        return eprintln!("{}", arguments::usage());
    }
    match &Vec::from_iter(words.iter().map(String::as_str))[..] {
        [agent, orders::LISTEN_FLAG] => return orders::listen(agent).unwrap_or_default(),
        [_, orders::REFUSE_FLAG, order] => return orders::refuse(order).unwrap_or_default(),
        _ => {}
    }
    let began = time::now_ms();
    let Arguments { agent, mode, pane } = Arguments::parse(&words);
    if let Some((agent, stream)) = agent.and_then(|agent| Some((agent, agent.stream()?))) {
        return stream::follow(agent, stream, pane);
    }
    let name = agent.map_or("", |agent| agent.profile().name);
    let mut event =
        decode(mode).unwrap_or_else(|fault| Event { fault: Some(fault), ..Event::default() });
    complete(&mut event, name, began);
    let reports_to_lead = || agent.is_some_and(|agent| agent.reports_to_lead(&own_environment));
    if !event.facts.is_empty() && !reports_to_lead() {
        let (origin, is_foreign) = origin::trace(name, pane);
        if is_foreign {
            return;
        }
        event.origin = Some(origin);
    }
    let Ok(paths) = Paths::from_env() else { return };
    let holder = agent.filter(|agent| agent.can_hold(&own_environment, &event));
    let answer = deliver(&paths, event.clone(), holder.is_some());
    if let Some(decision) =
        holder.zip(answer).and_then(|(agent, answer)| agent.decision(&event, &answer))
    {
        println!("{decision}");
    }
}

/// The error names no part of the payload.
fn decode(mode: Mode) -> Result<Event, String> {
    let decoded = match mode {
        Mode::Hook(agent, name) => stdin::read(|payload| agent.decode(name, payload)),
        Mode::Callback(callback, Some(json)) => (callback.decode)(json).map_err(stdin::Fault::from),
        Mode::Callback(_, None) => return Err(arguments::complaint()),
        Mode::Unknown => {
            stdin::discard();
            return Err(arguments::complaint());
        }
    };
    decoded.map_err(|fault| fault.to_string())
}
