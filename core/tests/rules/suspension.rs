//! Ctrl+Z and `fg`.

use std::time::Duration;

use beacon_core::*;

use crate::panes::{hosted, listing, server};
use crate::script::{World, at};

const AGENT: ProcessId = ProcessId { pid: 77, stamp: 1 };

fn suspended_at_ten(script: &str) -> World {
    let mut world = World::new();
    world.observe(0.0, hosted("s", 0.0, "prompt a", Hosting::Own));
    world.play("0.1 status:busy").play(script);
    assert_eq!(world.tracker.suspendable(), [(AGENT, false)].into());
    world.apply(10.0, Input::Suspended(AGENT, at(10.0)));
    world
}

fn timeline(world: &mut World) -> String {
    world.advance(at(3600.0));
    world.timeline.join(" / ")
}

fn billed(world: &World) -> Duration {
    world.earlier_turns.iter().chain([world.turn()]).map(|turn| turn.duration(world.now)).sum()
}

#[test]
fn the_pause_is_interrupted_and_not_billed() {
    let mut world = suspended_at_ten("1 tool x");
    world.apply(500.0, Input::Continued(AGENT, at(500.0)));
    world.play("505 stop a / 505 status:resting");
    assert_eq!(
        timeline(&mut world),
        "0 working / 10 interrupted / 500 working / 505.15 ready !ready"
    );
    assert_eq!(billed(&world), Duration::from_secs(15));
    assert!(world.tracker.suspendable().is_empty());
}

#[test]
fn a_hook_that_comes_before_the_next_look_is_not_billed_for_the_pause() {
    let mut world = suspended_at_ten("1 tool x");
    world.play("500 stop a / 500 status:resting");
    world.apply(501.0, Input::Continued(AGENT, at(499.0)));
    assert!(timeline(&mut world).ends_with("ready !ready"));
    assert_eq!(billed(&world), Duration::from_secs(10));
}

#[test]
fn a_request_comes_back_with_no_second_alert() {
    let mut world = suspended_at_ten("2 permission x / 2 status:waiting");
    world.apply(50.0, Input::Continued(AGENT, at(50.0)));
    world.play("60 status:busy");
    assert_eq!(
        timeline(&mut world),
        "0 working / 2 attention !attention / 10 interrupted / 50 attention / 60 working"
    );
    assert_eq!(world.turn().waited, Duration::from_secs(10));
}

#[test]
fn subagents_stop_with_their_agent() {
    let mut world = suspended_at_ten("2 stop a sub");
    world.apply(50.0, Input::Continued(AGENT, at(50.0)));
    assert_eq!(timeline(&mut world), "0 working / 2 background / 10 interrupted / 50 background");
}

#[test]
fn neither_a_restart_nor_a_kill_bills_the_pause() {
    let mut world = suspended_at_ten("1 tool x");
    world.play("100 restart");
    world.apply(100.0, Input::Suspended(AGENT, at(10.0)));
    world.apply(200.0, Input::Continued(AGENT, at(200.0)));
    world.apply(205.0, Input::Suspended(AGENT, at(205.0)));
    world.apply(900.0, Input::Exited(AGENT, at(900.0)));
    assert_eq!(billed(&world), Duration::from_secs(15));
}

#[test]
fn a_shared_server_works_on_and_its_request_is_announced() {
    let mut world = World::new();
    world.observe(0.0, hosted("s", 0.0, "prompt a fix", Hosting::Shared));
    world.apply(1.0, listing(&server(1), 1.0, &[(1, Some((5, "*fix")))]));
    world.apply(2.0, Input::Suspended(ProcessId { pid: 5, stamp: 1 }, at(2.0)));
    world.play("5 permission x");
    assert_eq!(timeline(&mut world), "0 working / 5 attention !attention");
}
