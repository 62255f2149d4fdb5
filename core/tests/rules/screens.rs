//! What a screen makes up for, and what it leaves to the other sources.

use beacon_core::*;

use crate::panes::{claimed, listing, server};
use crate::script::{World, at};

/// Each step is a time and either a hook's step or `screen` and what that shows from then on. The
/// screen is read twice a second.
fn play(traits: AgentTraits, script: &str) -> (World, Session) {
    let (mut world, server) = (World::with_traits(Agent::named("claude"), traits), server(1));
    world.apply(0.0, listing(&server, 0.0, &[(1, Some((20, "-")))]));
    let pane = Pane { server: server.clone(), id: PaneId(1) };
    let mut steps = script.split(" / ").map(|step| step.split_once(' ').unwrap()).peekable();
    let mut shown = Sighting::Resting { digest: 0, is_interrupted: false };
    for seconds in (0..200).map(|tick| f64::from(tick) / 2.0) {
        while let Some((_, step)) = steps.next_if(|(at, _)| at.parse::<f64>().unwrap() <= seconds) {
            match step.strip_prefix("screen ") {
                None => world.observe(seconds, claimed("s", seconds, step, &server, 1, 20)),
                Some("working") => shown = Sighting::Working,
                Some("unclear") => shown = Sighting::Unclear,
                Some(ask) if ask.ends_with('?') => shown = Sighting::Asking(ask.to_owned()),
                Some(rest) => {
                    let (digest, is_interrupted) = (rest.len() as u64, rest == "interrupted");
                    shown = Sighting::Resting { digest, is_interrupted };
                }
            }
        }
        let id = world.tracker.shown_in(&pane).unwrap().id.clone();
        world.apply(seconds, Input::ScreenRead(id, shown.clone(), at(seconds)));
    }
    let session = world.tracker.shown_in(&pane).unwrap().clone();
    (world, session)
}

#[track_caller]
fn check(script: &str, alerts: &str, turns: usize, lost: &str) {
    let traits = AgentTraits { log: LogUse::TitlesOnly, ..AgentTraits::USUAL };
    let (world, session) = play(traits, script);
    let alert =
        |it: &Alert| format!("{} {}", (it.at.0 - at(0.0).0) as f64 / 1000.0, it.kind.word());
    let mut ids = Vec::from_iter(world.earlier_turns.iter().chain(&session.turn).map(|it| &it.id));
    ids.dedup();
    let blindness = Vec::from_iter(session.details.blindness.iter().map(|lost| lost.word()));
    let seen = Vec::from_iter(world.alerts.iter().map(alert)).join(" / ");
    assert_eq!((&*seen, ids.len(), &*blindness.join(" ")), (alerts, turns, lost));
}

#[test]
fn a_screen_alone_gives_a_turn_each_request_and_its_end() {
    let script = "1 screen working / 5 screen Run it? / 10 screen Edit it? / 15 screen working / 20 screen done";
    check(script, "6 attention / 11 attention / 21.5 ready", 1, "hooks log");
}

#[test]
fn an_interrupt_a_flicker_and_a_menu_give_no_alert() {
    check("1 screen working / 5 screen interrupted", "", 1, "hooks log");
    check("1 screen working / 1.5 screen done / 5 screen unclear / 9 screen done", "", 0, "");
    check("0.5 screen Trust this folder? / 20 screen done", "", 0, "");
    check("1 open / 2 screen Log out? / 20 screen done", "", 0, "");
}

#[test]
fn an_answer_that_streams_with_no_spinner_ends_when_it_is_still() {
    check(
        "1 screen working / 5 screen a / 6 screen ab / 7 screen abc",
        "8.5 ready",
        1,
        "hooks log",
    );
}

#[test]
fn a_source_that_is_late_or_comes_back_doubles_nothing() {
    let script = "1 screen working / 6 prompt a / 6 log:prompt a / 8 screen Run it? / 11 question x \
                  / 13 done x / 13 screen working / 20 stop a / 20 screen done";
    check(script, "9 attention / 20 ready", 1, "");
    check("1 screen working / 5 screen done / 9 prompt a @1 / 9 stop a @5", "6.5 ready", 1, "log");
}

#[test]
fn hooks_that_stop_in_the_middle_of_a_life_are_noticed() {
    let script = "1 prompt a / 1 log:prompt a / 3 stop a / 10 screen working / 20 screen done";
    check(script, "3 ready / 21.5 ready", 2, "hooks log");
}

#[test]
fn a_screen_that_lags_behind_its_hooks_makes_nothing() {
    let script = "1 prompt a / 1 log:prompt a / 1.5 screen working / 5 stop a / 7 screen done";
    check(script, "5 ready", 1, "");
}

#[test]
fn only_an_agent_that_nothing_tells_of_is_blind_for_its_screen() {
    check("0 screen unclear", "", 0, "screen");
    check("0 open / 0 screen unclear", "", 0, "");
}

#[test]
fn a_dialog_behind_a_resting_title_is_a_request_and_no_answer() {
    let traits = AgentTraits { has_silent_dialogs: true, ..AgentTraits::USUAL };
    let script = "1 prompt a / 1 title:busy / 1 screen working / 4 log:answered / 5 title:resting / 5.5 screen A loop?";
    let (world, session) = play(traits, script);
    let kinds = Vec::from_iter(world.alerts.iter().map(|alert| alert.kind));
    assert_eq!((kinds, session.state()), (vec![AlertKind::Attention], State::Attention));
}

#[test]
fn housekeeping_leaves_the_last_turn_in_its_place() {
    let mut world = World::new();
    let last = world.play("0 prompt a / 5 stop a").turn().clone();
    world.play("10 chore / 12 chore-done / 20 chore / 22 chore-done");
    assert_eq!(world.session("s").last_turn(), Some(&last));
}
