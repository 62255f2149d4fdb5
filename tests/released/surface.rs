//! The commands, flags and `--json` fields.

use std::collections::BTreeSet;

use clap::CommandFactory;
use serde_json::Value;

use super::{assert_kept, leaves, releases, write_lines};
use crate::bed::{Bed, until};

fn flags(path: &str, command: &clap::Command) -> Vec<String> {
    let mut found = vec![path.to_owned()];
    for argument in command.get_arguments() {
        let longs =
            argument.get_long().into_iter().chain(argument.get_all_aliases().unwrap_or_default());
        let mut names: Vec<_> = longs.map(|long| format!("{path} --{long}")).collect();
        names.extend(argument.get_short().map(|short| format!("{path} -{short}")));
        let values = argument.get_possible_values();
        let words = values.iter().flat_map(|value| value.get_name_and_aliases());
        found.extend(
            words.map(|word| format!("{} {word}", names.first().map_or(path, |name| name))),
        );
        found.extend(names);
    }
    for sub in command.get_subcommands() {
        for name in sub.get_all_aliases().chain([sub.get_name()]) {
            found.extend(flags(&format!("{path} {name}"), sub));
        }
    }
    found
}

#[test]
fn every_command_flag_and_json_field_is_still_there() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let (_terminal, agent) = (tmux.attach("work"), tmux.agent("claude", "api"));
    let _watch = bed.background("watched", &["watch", "--json"]);
    until(|| bed.read("watched"), |text| !text.is_empty());
    agent.turn("a");
    bed.report("asking", "attention");
    bed.report("failed", "failed");
    let asker = tmux.agent("claude", "web");
    asker.prompt("a");
    asker.ask("make");
    until(|| asker.session(), |session| session["requests"][0]["tool"].is_string());
    let far = Bed::started();
    let _sshd = bed.reach(&far, "dev");
    far.turn("there", "a");

    let kind = |value: &Value| {
        if value.is_string() {
            "text"
        } else if value.is_number() {
            "number"
        } else {
            "boolean"
        }
        .to_owned()
    };
    let mut surface = BTreeSet::from_iter(flags("beacon", &beacon_cli::Cli::command()));
    for command in [
        "status",
        "status --summary",
        "wait api",
        "wait api --next --timeout 1s",
        "explain api",
        "focus-status api",
        "export",
        "export -o out",
        "stats",
        "log --unlogged",
        "jump api",
        "ack --all",
        "mute api --for 1h",
        "unmute",
        "notifications",
        "test ready",
        "demo",
        "clear-demo",
        "report working --agent tool",
        "socket",
        "sessions",
        "remote add dev",
        "remote list",
        "export --host dev",
        "status --host dev",
        "remote remove dev",
        "install --agent claude --no-service",
        "doctor",
        "health",
        "ping",
        "version",
        "daemon status",
        "jump nobody",
    ] {
        let output = bed.beacon(&[command.split(' ').collect(), vec!["--json"]].concat());
        let json =
            serde_json::from_str(if output.out.is_empty() { &output.err } else { &output.out })
                .unwrap_or_else(|_| panic!("{command}: {output:?}"));
        surface.extend(leaves(&format!("{command}: "), &json, &kind));
    }
    let watched =
        until(|| bed.read("watched"), |text| text.contains("removed") && text.contains("@dev"));
    surface.extend(
        watched
            .lines()
            .flat_map(serde_json::from_str)
            .flat_map(|line| leaves("watch: ", &line, &kind)),
    );
    let is_remote = |alert: &Value| alert["session"]["host"].is_string();
    let alerts = until(|| bed.alerts(), |alerts| alerts.iter().any(is_remote));
    surface.extend(alerts.iter().flat_map(|alert| leaves("alert: ", alert, &kind)));

    for release in releases(|folder| write_lines(&folder.join("surface.txt"), &surface)) {
        assert_kept(&release.join("surface.txt"), &surface);
    }
}
