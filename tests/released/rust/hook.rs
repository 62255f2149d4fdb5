//! `beacon-hook`.

use std::fmt::Debug;

use beacon_hook::agents::{Registration, Version, claude, codex};
use beacon_proto::Paths;
use beacon_proto::v1::{Answer, Event, Origin};
use serde::de::DeserializeOwned;

fn program() {
    let _: fn() = beacon_hook::main;
    let _: fn() -> String = beacon_hook::event_id;
    let _: fn(&str, Option<u32>) -> Origin = beacon_hook::capture;
    let _: fn(&Paths, Event, bool) -> Option<Answer> = beacon_hook::deliver;
}

fn agents() {
    let _: Version = [0_u32; 3];
    implements!(Registration: Clone, Copy, Debug, PartialEq, Eq);
    fields!(Registration {
        event: &'static str,
        since: Option<Version>,
        is_permission: bool,
        timeout: Option<u32>,
    });
}

fn claude() {
    let _: Version = claude::OLDEST;
    let _: [Registration; 17] = claude::REGISTRATIONS;
    implements!(claude::Payload: Default, DeserializeOwned);
    let _: fn(claude::Payload) -> Event = claude::event;
    let _ = |variable: fn(&str) -> Option<String>| {
        let _: bool = claude::is_service(variable);
    };
    let _ = |variable: fn(&str) -> Option<String>| {
        let _: bool = claude::is_attended(variable);
    };
    let _: fn(&Answer) -> serde_json::Value = claude::decision;
}

fn codex() {
    let _: [Registration; 12] = codex::REGISTRATIONS;
    implements!(codex::Payload: Default, DeserializeOwned);
    implements!(codex::Notification: Default, DeserializeOwned);
    let _: fn(codex::Payload) -> Event = codex::event;
    let _: fn(codex::Notification) -> Event = codex::notification;
}
