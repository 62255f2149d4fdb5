//! One conversation in several processes, and a service's conversations in viewers.

use beacon_core::*;

use crate::panes::{claimed, listing, server};
use crate::script::{World, at, observation};

const TWO_AGENTS: [(u32, Option<(u32, &str)>); 2] = [(0, Some((10, "-"))), (1, Some((11, "-")))];

/// Each step is `seconds pane step`, for the conversation `s`. A log's step has the pane `-`.
fn play(world: &mut World, script: &str) {
    for step in script.split('/').map(str::trim) {
        let [seconds, pane, step] = Vec::from_iter(step.splitn(3, ' '))[..] else {
            panic!("{step}")
        };
        let seconds = seconds.parse().unwrap();
        let seen = match pane.parse() {
            Ok(pane) => claimed("s", seconds, step, &server(1), pane, 10 + pane),
            Err(_) => observation("s", seconds, step),
        };
        world.observe(seconds, seen);
    }
    world.advance(Moment(world.now.0 + 900));
}

fn two_panes() -> World {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &TWO_AGENTS));
    play(&mut world, "0 0 open / 0 1 open");
    world
}

fn shown(world: &World, pane: u32) -> Option<&Session> {
    world.tracker.shown_in(&Pane { server: server(1), id: PaneId(pane) })
}

fn states(world: &World) -> [Option<State>; 2] {
    [0, 1].map(|pane| shown(world, pane).map(Session::state))
}

fn alerts(world: &World) -> Vec<&str> {
    world.alerts.iter().map(|alert| alert.kind.word()).filter(|word| *word != "start").collect()
}

#[test]
fn a_second_process_neither_hides_nor_ends_the_first_ones_request() {
    let mut world = two_panes();
    play(
        &mut world,
        "1 0 prompt a / 1 0 status:busy / 1 - log:prompt a / 2 0 permission x / 2 0 status:waiting",
    );
    play(
        &mut world,
        "4 1 prompt b / 4 1 status:busy / 4 - log:prompt b / 5 1 stop b / 5 1 status:resting",
    );
    play(&mut world, "6 - log:stopped @5.2");
    assert_eq!(states(&world), [Some(State::Attention), Some(State::Ready)]);
    play(&mut world, "9 1 exit");
    assert_eq!(states(&world), [Some(State::Attention), Some(State::Ended)]);
    assert!(world.tracker.is_outlived(shown(&world, 1).unwrap()));

    play(
        &mut world,
        "11 0 status:busy / 11 0 done x / 12 0 stop a / 12 - log:stopped / 12 0 status:resting",
    );
    assert_eq!(states(&world)[0], Some(State::Ready));
    assert_eq!(alerts(&world), ["attention", "ready", "ready"]);
}

#[test]
fn a_line_of_the_shared_log_goes_to_its_turn_or_to_the_only_one_at_work() {
    let mut world = two_panes();
    play(&mut world, "1 0 prompt a / 2 - log:fail");
    world.advance(at(9.0));
    assert_eq!(states(&world), [Some(State::Failed), Some(State::Idle)]);
    play(
        &mut world,
        "10 0 prompt b / 10 1 prompt c / 11 - log:fail / 12 - log:prompt d / 13 - log:interrupt c",
    );
    world.advance(at(20.0));
    assert_eq!(states(&world), [Some(State::Working), Some(State::Interrupted)]);
}

#[test]
fn both_have_the_conversations_title_and_stay_apart_over_a_restart() {
    let mut world = two_panes();
    play(&mut world, "1 - log:name Parser");
    assert_eq!([0, 1].map(|pane| shown(&world, pane).unwrap().titles.best()), [Some("Parser"); 2]);
    world.play("3 restart");
    play(&mut world, "4 1 prompt a");
    assert_eq!(states(&world), [Some(State::Idle), Some(State::Working)]);
}

#[test]
fn a_run_inside_the_agent_leaves_it_its_pane_and_later_runs_reuse_one_session() {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &TWO_AGENTS[..1]));
    play(&mut world, "0 0 open / 1 0 prompt a");
    for (start, pid) in [(3.0, 20), (13.0, 21)] {
        let steps =
            ["open".to_owned(), format!("prompt {pid}"), format!("stop {pid}"), "exit".to_owned()];
        for (seconds, step) in (0..).map(|offset| start + f64::from(offset)).zip(steps) {
            let mut inner = claimed("s", seconds, &step, &server(1), 0, pid);
            inner.origin.as_mut().unwrap().hosting = Hosting::Nested;
            world.observe(seconds, inner);
        }
    }
    assert_eq!(states(&world)[0], Some(State::Working));
    assert_eq!((world.tracker.sessions().count(), alerts(&world)), (2, vec![]));
}

#[test]
fn a_viewer_takes_the_service_session_that_its_title_names() {
    let traits = AgentTraits { has_service_viewers: true, ..AgentTraits::default() };
    let mut world = World::with_traits(Agent::named("claude"), traits);
    for (key, name, pid) in
        [("a", "Parser", 20), ("b", "Lexer", 21), ("c", "Same", 22), ("d", "Same", 23)]
    {
        let mut seen = claimed(key, 0.0, &format!("prompt {key} {name}"), &server(1), 0, pid);
        seen.origin =
            seen.origin.map(|origin| Origin { hosting: Hosting::Service, claim: None, ..origin });
        world.observe(0.0, seen);
    }
    let titles =
        [("Parser", Some("a")), ("claude agents", None), ("Lexer", Some("b")), ("Same", None)];
    for ((title, key), seconds) in titles.into_iter().zip(1..) {
        let seconds = f64::from(seconds);
        world.apply(seconds, listing(&server(1), seconds, &[(0, Some((10, title)))]));
        assert_eq!(
            shown(&world, 0).map(|session| session.key.as_deref()),
            key.map(Some),
            "{title}"
        );
        assert_eq!(world.tracker.live_sessions().count(), 4, "{title}");
    }
}
