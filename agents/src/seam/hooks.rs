//! What `beacon-hook` needs of an agent. It runs on every step, so this must do little.

use std::io::{BufReader, Read};

use beacon_proto::v1::{Answer, Event};
use beacon_system::places::Environment;

use super::profile::BuiltIn;

/// A hook's standard input.
pub type Payload<'a> = BufReader<&'a mut dyn Read>;

pub trait Hooks: BuiltIn {
    /// What to change if they are installed and do not run, as a sentence with no full stop.
    fn fix(&self) -> &'static str;

    /// The event that one payload stands for. The hook adds its id, time, agent and origin.
    /// `name` is the hook's next argument, for an agent whose payloads do not name their event.
    fn decode(&self, _name: &str, _payload: Payload) -> serde_json::Result<Event> {
        Ok(Event::default())
    }

    /// In place of `decode`, for an agent whose plugin keeps one hook running.
    fn stream(&self) -> Option<Box<dyn Stream>> {
        None
    }

    fn callback(&self) -> Option<Callback> {
        None
    }

    /// The agent's own word on its pid.
    fn stated_pid(&self, _environment: Environment) -> Option<u32> {
        None
    }

    /// Whether the hook is run by the agent's background service.
    fn is_service(&self, _environment: Environment) -> bool {
        false
    }

    /// Whether the agent, with these arguments, answers one prompt and exits.
    fn is_headless(&self, _environment: Environment, _arguments: &[String]) -> bool {
        false
    }

    /// Whether the event is about the session of another process, and so has no origin.
    fn reports_to_lead(&self, _environment: Environment) -> bool {
        false
    }

    /// Whether the hook may wait for the person's answer without holding the agent up.
    fn can_hold(&self, _environment: Environment, _event: &Event) -> bool {
        false
    }

    /// Whether such a wait leaves no sign in the agent, so that it may begin while answering is off.
    fn holds_unseen(&self) -> bool {
        false
    }

    /// What a hook that has waited prints, to pass the answer on.
    fn decision(&self, _event: &Event, _answer: &Answer) -> Option<String> {
        None
    }
}

/// Follows what a plugin writes: one line of JSON for each of the agent's own events.
pub trait Stream {
    /// The events that a line stands for, each with the time that the plugin gave it.
    fn decode(&mut self, line: &[u8]) -> serde_json::Result<Vec<Event>>;

    /// Whether the lines have said that the agent answers one prompt and exits.
    fn is_headless(&self) -> bool {
        false
    }
}

/// A second way in, which gives its payload as the last argument.
pub struct Callback {
    /// The first argument of `beacon-hook`.
    pub word: &'static str,
    pub decode: fn(&str) -> serde_json::Result<Event>,
}
