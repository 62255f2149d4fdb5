//! Measures release builds against the targets in `docs/quality.md`. It reads Linux's `/proc`.
//!
//! `cargo bench` runs every part, and `cargo bench -- hook rest` runs those two.

#![cfg_attr(not(target_os = "linux"), allow(unused))]

#[allow(dead_code, unused_imports)]
#[path = "../../tests/bed/mod.rs"]
mod bed;
mod blind;
mod channel;
mod clients;
mod hook;
mod measure;
mod past;
mod popup;
#[allow(dead_code, unused_imports, unused_macros)]
#[path = "../../tests/real"]
mod real {
    mod codex_trust;
    pub mod model;
    pub mod rig;
    mod wire;
}
#[cfg(target_os = "linux")]
mod resident;
mod scale;
mod send;
mod sidebar;
#[cfg(target_os = "linux")]
mod web;
mod worktrees;

#[cfg(not(target_os = "linux"))]
fn main() {}

#[cfg(target_os = "linux")]
fn main() {
    let words: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let Some(job) = words.first().and_then(|word| word.strip_prefix("--as-agent=")) {
        return hook::as_agent(job);
    }
    let parts: [(&str, fn()); 23] = [
        ("hook", hook::quiet),
        ("load", hook::under_load),
        ("clients", clients::status_and_popup),
        ("rate", scale::rate),
        ("history", scale::million_turns),
        ("rest", resident::at_rest),
        ("working", resident::working),
        ("declared", resident::declared),
        ("blind", blind::by_screen),
        ("sessions", scale::sessions),
        ("popup", popup::crowded),
        ("sidebar", sidebar::in_every_window),
        ("web", web::with_many_agents),
        ("logs", scale::logs),
        ("read", scale::read),
        ("send", send::wait),
        ("channel", channel::against_typing),
        ("search", past::search),
        ("restore", past::restore),
        ("worktrees", worktrees::start_list_and_land),
        ("snapshots", worktrees::snapshots_and_collisions),
        ("soak", scale::soak),
        ("remote", resident::remote),
    ];
    for (name, part) in parts {
        if words.is_empty() || words.iter().any(|word| word == name) {
            println!("\n{name}");
            part();
        }
    }
}
