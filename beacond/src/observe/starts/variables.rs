//! The variables that choose an agent's provider or its rights. Their values are never stored.

use std::collections::BTreeMap;

use beacon_agents::{PROMPTS, STARTS, find};
use beacon_core::{Omission, Start};
use beacon_system::digest;

use crate::places::Environment;

/// They count for every agent. `*` stands for any start or end.
const OF_ANY_AGENT: [&str; 19] = [
    "AWS_*",
    "AZURE_*",
    "CLOUDSDK_*",
    "DOCKER_CONTEXT",
    "DOCKER_HOST",
    "DYLD_INSERT_LIBRARIES",
    "GOOGLE_*",
    "HOME",
    "KUBECONFIG",
    "LD_PRELOAD",
    "NODE_OPTIONS",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "*_API_BASE",
    "*_BASE_URL",
    "*_ENDPOINT",
    "*_PROXY",
    "*_READ_ONLY",
    "*_READONLY",
];
/// A hook or an extension of the person's may read a variable with one of these in its name.
const GUARD_WORDS: [&str; 8] =
    ["DENY", "GATE", "GUARD", "PERMISSION", "PERMISSIONS", "POLICY", "RESTRICTED", "SANDBOX"];
/// They change from one terminal to the next, and choose nothing.
const PASSING: [&str; 6] =
    ["*_IDE_*", "*_SSE_PORT", "*_TMPDIR", "*_EXPIRATION", "*_CACHE_HOME", "*_TERMINAL"];
/// Enough to tell two values apart, and too few to work a value out from.
const CHECKSUM_DIGITS: usize = 6;

/// What to change in a server's environment, so that an agent has just what it had.
#[derive(Debug, Default, PartialEq)]
pub struct Variables {
    pub set: Vec<(String, String)>,
    pub unset: Vec<String>,
    pub omissions: Vec<Omission>,
}

impl Variables {
    pub fn repeating(
        agent: &str,
        start: &Start,
        of_caller: &Environment,
        of_server: &Environment,
    ) -> Variables {
        let mut variables = Variables::default();
        if start.variables.is_empty() {
            return variables;
        }
        for (name, sum) in &start.variables {
            let mut values = [of_caller, of_server].into_iter().filter_map(|all| all.get(name));
            // macOS takes these away from the shell through which the agent is started.
            let is_passed_on = !name.starts_with("DYLD_");
            match values.find(|value| is_passed_on && checksum(name, value) == *sum) {
                Some(value) => variables.set.push((name.clone(), value.clone())),
                None => variables.omissions.push(Omission::Variable(name.clone())),
            }
        }
        let is_new = |name: &&String| counts(agent, name) && !start.variables.contains_key(*name);
        variables.unset.extend(of_server.keys().filter(is_new).cloned());
        variables.unset.sort();
        variables
    }
}

/// `environment` has each variable as `NAME=value`.
pub fn checksums(agent: &str, environment: &[String]) -> BTreeMap<String, String> {
    let pairs = environment.iter().filter_map(|entry| entry.split_once('='));
    let counted = pairs.filter(|(name, _)| counts(agent, name));
    counted.map(|(name, value)| (name.to_owned(), checksum(name, value))).collect()
}

fn checksum(name: &str, value: &str) -> String {
    digest::of(&[value, name])[..CHECKSUM_DIGITS].to_owned()
}

fn counts(agent: &str, name: &str) -> bool {
    let upper = name.to_uppercase();
    let own = find(STARTS, agent).map(|agent| agent.variables()).unwrap_or_default();
    let is_home = beacon_agents::profile(agent).is_some_and(|it| it.home_variable == name);
    let is_for_tools = PROMPTS.iter().any(|agent| agent.sets_for_its_tools(name));
    let chooses = own.iter().chain(&OF_ANY_AGENT).any(|pattern| fits(pattern, &upper))
        || upper.split('_').any(|word| GUARD_WORDS.contains(&word));
    chooses && !is_home && !is_for_tools && !PASSING.iter().any(|pattern| fits(pattern, &upper))
}

fn fits(pattern: &str, name: &str) -> bool {
    let part = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => name.contains(part),
        (true, false) => name.ends_with(part),
        (false, true) => name.starts_with(part),
        (false, false) => name == part,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_is_the_earlier_one_or_is_missing_and_no_other_is_let_in() {
        let environment = |line: &str| {
            let pairs = line.split(' ').filter_map(|pair| pair.split_once('='));
            Environment::from_iter(pairs.map(|(name, value)| (name.to_owned(), value.to_owned())))
        };
        let had = ["https_proxy=a", "AWS_PROFILE=b", "MY_GUARD=c", "EDITOR=d"].map(str::to_owned);
        let start = Start { variables: checksums("tool", &had), ..Start::default() };
        let of_caller = environment("https_proxy=a AWS_PROFILE=admin DATABASE_URL=x");
        let of_server = environment("https_proxy=z AWS_PROFILE=b X_BASE_URL=y EDITOR=e");
        let expected = Variables {
            set: vec![("AWS_PROFILE".into(), "b".into()), ("https_proxy".into(), "a".into())],
            unset: vec!["X_BASE_URL".into()],
            omissions: vec![Omission::Variable("MY_GUARD".into())],
        };
        assert_eq!(Variables::repeating("tool", &start, &of_caller, &of_server), expected);
    }
}
