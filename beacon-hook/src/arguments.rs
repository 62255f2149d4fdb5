//! The hook's command line, read by hand because a parser would cost more than all the rest.

use beacon_agents::HOOKS;
use beacon_agents::seam::{Callback, Hooks};

pub struct Arguments<'a> {
    pub agent: Option<&'static dyn Hooks>,
    pub mode: Mode<'a>,
    /// The number of a pane that was named outright.
    pub pane: Option<u32>,
}

pub enum Mode<'a> {
    /// The payload is on standard input. The next argument may name its event.
    Hook(&'static dyn Hooks, &'a str),
    /// The payload is the last argument.
    Callback(Callback, Option<&'a str>),
    Unknown,
}

impl Arguments<'_> {
    pub fn parse(words: &[String]) -> Arguments<'_> {
        let (pane, words) = split_pane(words);
        let (first, rest) = words.split_first().unwrap_or((&"", &[]));
        for &agent in HOOKS {
            let mode = match agent.callback() {
                _ if agent.profile().name == *first => {
                    Mode::Hook(agent, rest.first().copied().unwrap_or_default())
                }
                Some(callback) if callback.word == *first => {
                    Mode::Callback(callback, rest.last().copied())
                }
                _ => continue,
            };
            return Arguments { agent: Some(agent), mode, pane };
        }
        Arguments { agent: None, mode: Mode::Unknown, pane }
    }
}

/// Takes `--pane %N` or `--pane=%N` out of the arguments.
fn split_pane(arguments: &[String]) -> (Option<u32>, Vec<&str>) {
    let mut pane = None;
    let mut rest = Vec::new();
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

fn names() -> impl Iterator<Item = &'static str> {
    HOOKS.iter().map(|agent| agent.profile().name)
}

fn callback_words() -> impl Iterator<Item = &'static str> {
    HOOKS.iter().filter_map(|agent| Some(agent.callback()?.word))
}

pub fn usage() -> String {
    let names = Vec::from_iter(names()).join("|");
    let callbacks = Vec::from_iter(callback_words()).join("|");
    format!(
        "beacon-hook is run by coding agents. `beacon install` sets it up.

Usage: beacon-hook {names} [--pane %N]   (the payload on standard input)
       beacon-hook {callbacks} [--pane %N] JSON"
    )
}

/// Why an event with other arguments is refused.
pub fn complaint() -> String {
    let names = Vec::from_iter(names()).join("`, `");
    let callbacks = Vec::from_iter(callback_words()).join("|");
    format!("the arguments are not `{names}` or `{callbacks} JSON`")
}
