//! What is kept, and for how long.

use std::time::Duration;

use beacon_core::{
    Fact, Folder, Input, MAX_LIVE_SESSIONS, Observation, Origin, Process, ProcessId, State,
};

use crate::panes::{claimed, listing, server};
use crate::script::{World, at, observation};

const DAY: f64 = 86_400.0;

fn keys(world: &World) -> Vec<String> {
    let mut keys: Vec<_> =
        world.tracker.sessions().filter_map(|session| session.key.clone()).collect();
    keys.sort();
    keys
}

fn with_process(key: &str, seconds: f64, step: &str) -> Observation {
    let process = Process { id: ProcessId { pid: 7, stamp: 1 }, launched_at: at(0.0) };
    let origin = Origin { process: Some(process), ..Origin::default() };
    Observation { origin: Some(origin), ..observation(key, seconds, step) }
}

#[test]
fn ended_sessions_go_after_seven_days_read_or_not_and_one_with_a_process_stays() {
    let mut world = World::new();
    for (key, steps) in [("read", "prompt a,exit"), ("unread", "prompt a,stop a,exit")] {
        for step in steps.split(',') {
            world.observe(0.0, observation(key, 0.0, step));
        }
    }
    world.observe(0.0, with_process("running", 0.0, "prompt a"));
    world.apply(6.9 * DAY, Input::Sweep);
    assert_eq!(keys(&world).len(), 3);
    assert!(world.session("unread").is_unread());
    world.apply(400.0 * DAY, Input::Sweep);
    assert_eq!(keys(&world), ["running"]);
    assert_eq!(world.session("running").state(), State::Working);
}

#[test]
fn a_silent_turn_with_no_process_ends_at_its_last_sign_of_life() {
    for has_a_pane in [false, true] {
        let mut world = World::new();
        world.apply(0.0, listing(&server(1), 0.0, &[(3, None)]));
        let mut prompt = claimed("s", 1.0, "prompt a", &server(1), 3, 50);
        let origin = prompt.origin.as_mut().unwrap();
        origin.process = None;
        origin.claim.take_if(|_| !has_a_pane);
        world.observe(1.0, prompt);
        assert_eq!(world.session("s").pane().is_some(), has_a_pane);
        world.observe(
            61.0,
            Observation { fact: Fact::Resumed, ..observation("s", 61.0, "prompt a") },
        );
        world.apply(DAY, Input::Sweep);
        assert_eq!(world.session("s").state(), State::Working);
        world.apply(30.0 * DAY, Input::Sweep);
        assert_eq!(world.session("s").state(), State::Ended);
        assert_eq!(
            world.session("s").turn.as_ref().unwrap().duration(at(30.0 * DAY)).as_secs(),
            60
        );
    }
}

#[test]
fn sleep_is_no_silence() {
    let mut world = World::new();
    world.observe(0.0, observation("s", 0.0, "prompt a"));
    world.apply(3.0 * DAY, Input::Slept(Duration::from_secs_f64(2.5 * DAY)));
    world.apply(3.0 * DAY, Input::Sweep);
    assert_eq!(world.session("s").state(), State::Working);
}

#[test]
fn unread_sessions_that_have_ended_are_bounded_in_number_and_the_newest_stay() {
    let mut world = World::new();
    for number in 0..5_010 {
        for step in ["prompt a", "stop a", "exit"] {
            let seconds = f64::from(number);
            let observed = Box::new(observation(&format!("{number:04}"), seconds, step));
            world.tracker.apply(Input::Observed(observed), at(seconds));
        }
    }
    world.apply(6_000.0, Input::Sweep);
    assert_eq!((keys(&world).len(), &*keys(&world)[0]), (5_000, "0010"));
}

#[test]
fn an_agent_with_a_process_takes_the_room_of_the_longest_silent_session_without_one() {
    let mut world = World::new();
    for number in 0..MAX_LIVE_SESSIONS {
        let junk = Box::new(observation(&number.to_string(), number as f64, "prompt a"));
        world.tracker.apply(Input::Observed(junk), at(number as f64));
    }
    world.observe(10_000.0, with_process("real", 10_000.0, "prompt a"));
    assert_eq!(
        ["real", "0", "1"].map(|key| world.session(key).state()),
        [State::Working, State::Ended, State::Working]
    );
}

#[test]
fn a_guessed_project_is_put_right_in_either_order_and_never_guessed_again() {
    let folder =
        |project: &str| Folder { cwd: "/shop/src".to_owned(), project: project.to_owned() };
    let guessing =
        |key| Observation { folder: Some(folder("src")), ..observation(key, 0.0, "prompt a") };
    let mut world = World::new();
    world.observe(0.0, guessing("before"));
    world.apply(1.0, Input::FolderAnswered(folder("shop")));
    world.observe(2.0, guessing("after"));
    world.observe(2.0, guessing("before"));
    assert_eq!(
        ["before", "after"].map(|key| world.session(key).project().to_owned()),
        ["shop", "shop"]
    );
}

#[test]
fn an_unread_outcome_goes_stale_a_day_after_its_pane() {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &[(3, None)]));
    world.observe(1.0, claimed("s", 1.0, "prompt a", &server(1), 3, 50));
    world.play("2 stop a").apply(10.0, listing(&server(1), 10.0, &[]));
    world.apply(DAY, Input::Sweep);
    assert!(world.session("s").is_listed());
    world.apply(DAY + 10.0, Input::Sweep);
    assert!(!world.session("s").is_listed());
}

#[test]
fn sessions_past_the_limit_are_refused_and_counted() {
    let mut world = World::new();
    for number in 0..MAX_LIVE_SESSIONS + 2 {
        world.tracker.apply(
            Input::Observed(Box::new(observation(&number.to_string(), 0.0, "open"))),
            at(0.0),
        );
    }
    assert_eq!(world.tracker.settle(at(0.0)).refused, 2);
    assert_eq!(world.tracker.sessions().count(), MAX_LIVE_SESSIONS);
}
