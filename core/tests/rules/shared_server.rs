//! An agent whose conversations outlive their terminals, and whose log shows chores as turns.

use beacon_core::{Fact, Hosting, Input, Observation, State, TurnKind};

use crate::panes::hosted;
use crate::script::{World, at, observation};

const DAY: f64 = 86_400.0;

/// `step` gives the source and the turn's id.
fn chore(world: &mut World, seconds: f64, step: &str, fact: Fact) {
    world.observe(seconds, Observation { fact, ..observation("s", seconds, step) });
}

fn alerts(world: &mut World) -> Vec<&'static str> {
    world.advance(at(3600.0));
    world.alerts.iter().map(|alert| alert.kind.word()).collect()
}

#[test]
fn a_turn_that_was_cut_off_is_not_announced_or_rewritten_when_its_log_is_read_again() {
    let at_a_plan = "0 log:prompt a / 1 log:plan / 2 log:stopped a / 10 exit";
    let plan_again = "70 log:prompt a @0 / 70 log:plan @1 / 70 log:stopped a @2";
    // The server finishes the turn after its terminal has gone.
    let at_work = "0 log:prompt a / 10 exit";
    let work_again = "70 log:prompt a @0 / 70 log:prompt a more @12 / 70 log:stopped a @15";
    for (before, again) in [(at_a_plan, plan_again), (at_work, work_again)] {
        let mut world = World::new();
        world.play(before);
        let (turn, sent) = (world.turn().clone(), world.alerts.len());
        world.play("20 open / 21 exit / 22 open / 60 restart").play(again);
        assert_eq!(alerts(&mut world).len(), sent, "{before}");
        assert_eq!(*world.turn(), turn, "{before}");
    }
}

#[test]
fn a_request_with_nothing_but_a_shared_server_behind_it_ends_after_a_week() {
    let mut world = World::new();
    for step in ["prompt a", "permission x"] {
        world.observe(0.0, hosted("s", 0.0, step, Hosting::Shared));
    }
    world.apply(6.9 * DAY, Input::Sweep);
    assert_eq!(world.session("s").state(), State::Attention);
    world.apply(7.1 * DAY, Input::Sweep);
    assert_eq!(world.session("s").state(), State::Ended);
}

#[test]
fn a_logged_turn_becomes_housekeeping_when_a_hook_says_so_in_either_order() {
    for (log_first, after) in [(true, "2 log:stopped a"), (false, "1.2 log:prompt a @1")] {
        let mut world = World::new();
        world.play(if log_first { "0 open / 1 log:prompt a" } else { "0 open" });
        chore(&mut world, 1.1, "prompt a", Fact::HousekeepingStarted);
        world.play(after);
        chore(&mut world, 2.0, "prompt a", Fact::HousekeepingFinished);
        assert_eq!(alerts(&mut world), [""; 0]);
        assert_eq!(world.turn().kind, TurnKind::Housekeeping);
    }
}

#[test]
fn what_began_as_housekeeping_is_a_turn_once_it_has_a_prompt() {
    let mut world = World::new();
    world.play("0 open");
    chore(&mut world, 1.0, "log:prompt a", Fact::HousekeepingStarted);
    world.play("1.1 log:prompt a hello / 5 log:stopped a");
    assert_eq!(alerts(&mut world), ["ready"]);
    assert_eq!(world.turn().kind, TurnKind::Prompted);
}
