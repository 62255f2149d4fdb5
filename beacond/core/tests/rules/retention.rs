//! What is kept, and for how long.

use beacon_core::{Input, MAX_LIVE_SESSIONS};

use crate::panes::{claimed, listing, server};
use crate::script::{World, at, observation};

const DAY: f64 = 86_400.0;

#[test]
fn history_goes_after_seven_days_but_running_and_unread_records_stay() {
    let mut world = World::new();
    for (key, steps) in
        [("read", "prompt a,exit"), ("unread", "prompt a,stop a,exit"), ("running", "prompt a")]
    {
        steps.split(',').for_each(|step| world.observe(0.0, observation(key, 0.0, step)));
    }
    let keys = |world: &World| {
        world
            .tracker
            .sessions()
            .filter_map(|session| session.key.clone())
            .collect::<std::collections::BTreeSet<_>>()
    };
    world.apply(6.9 * DAY, Input::Sweep);
    assert_eq!(keys(&world).len(), 3);
    world.apply(400.0 * DAY, Input::Sweep);
    assert_eq!(Vec::from_iter(keys(&world)), ["running", "unread"]);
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
