//! What `beacon-hook` needs of an agent. It runs on every step, so this must do little.

use std::io::{BufReader, Read};

use beacon_proto::v1::{Answer, Event};
use beacon_system::places::Environment;

use super::profile::BuiltIn;

/// A hook's standard input.
pub type Payload<'a> = BufReader<&'a mut dyn Read>;

pub trait Hooks: BuiltIn {
    /// The event that one payload stands for. The hook adds its id, time, agent and origin.
    fn decode(&self, payload: Payload) -> serde_json::Result<Event>;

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
    fn can_hold(&self, _environment: Environment) -> bool {
        false
    }

    /// What a hook that has waited prints, to pass the answer on.
    fn decision(&self, _answer: &Answer) -> Option<String> {
        None
    }
}

/// A second way in, which gives its payload as the last argument.
pub struct Callback {
    /// The first argument of `beacon-hook`.
    pub word: &'static str,
    pub decode: fn(&str) -> serde_json::Result<Event>,
}
