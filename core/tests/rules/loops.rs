//! Loops of headless runs in one pane, and agents whose own process is quiet.

use beacon_core::*;

use crate::script::{World, at, observation};

fn process(pid: u32) -> ProcessId {
    ProcessId { pid, stamp: 1 }
}

fn pane(id: u32) -> Pane {
    Pane { server: Server { socket: "/tmux".into(), process: process(1) }, id: PaneId(id) }
}

fn world() -> World {
    let info = |id| PaneInfo {
        id: PaneId(id),
        root: 10 + id,
        tty: None,
        names: PaneNames::default(),
        occupant: None,
    };
    let mut world = World::new();
    let listing = Listing { server: pane(0).server, at: at(0.0), panes: vec![info(0), info(1)] };
    world.apply(0.0, Input::Listed(listing));
    world
}

/// A run of one second, whose process has its start as its pid.
fn run(world: &mut World, key: &str, in_pane: u32, start: u32, end: &str) {
    let seconds = f64::from(start);
    let origin = Origin {
        is_guest: false,
        process: Some(Process { id: process(start), launched_at: at(seconds) }),
        hosting: Hosting::Own,
        claim: Some(Claim::Stated(pane(in_pane))),
    };
    let steps = [
        (0.0, "open".to_owned()),
        (0.0, "headless".to_owned()),
        (0.1, format!("prompt t{start}")),
        (1.0, format!("{end} t{start}")),
        (1.1, "exit".to_owned()),
    ];
    for (offset, step) in steps {
        let seen = observation(key, seconds + offset, &step);
        world.observe(seconds + offset, Observation { origin: Some(origin.clone()), ..seen });
    }
}

/// Each alert as its kind and its session's key, then the keys that are unread.
fn outcome(mut world: World) -> (String, String) {
    world.advance(at(3600.0));
    let key = |id| world.tracker.get(id).unwrap().key.clone().unwrap();
    let alerts =
        world.alerts.iter().map(|alert| format!("{} {}", alert.kind.word(), key(&alert.session)));
    let unread = world.tracker.sessions().filter(|session| session.is_unread());
    let mut unread = Vec::from_iter(unread.map(|session| key(&session.id)));
    unread.sort();
    (Vec::from_iter(alerts).join(", "), unread.join(" "))
}

#[test]
fn a_loop_gives_one_alert_of_each_kind() {
    type Run = (&'static str, u32, u32, &'static str);
    let cases: [(&[Run], &str, &str); 6] = [
        (&[("a", 0, 20, "stop"), ("b", 0, 22, "stop"), ("c", 0, 24, "stop")], "ready c", "c"),
        (&[("a", 0, 20, "stop"), ("b", 0, 30, "stop"), ("c", 0, 40, "stop")], "ready a", "a"),
        (&[("a", 0, 20, "stop"), ("a", 0, 30, "stop"), ("a", 0, 32, "stop")], "ready a", "a"),
        (
            &[("a", 0, 20, "fail"), ("b", 0, 22, "fail"), ("c", 0, 24, "stop")],
            "failed a, ready c",
            "a c",
        ),
        (&[("a", 0, 20, "stop"), ("b", 0, 60, "stop")], "ready a, ready b", "a b"),
        (&[("a", 0, 20, "stop"), ("b", 1, 22, "stop")], "ready a, ready b", "a b"),
    ];
    for (runs, alerts, unread) in cases {
        let mut world = world();
        for (key, pane, start, end) in runs {
            run(&mut world, key, *pane, *start, end);
        }
        assert_eq!(outcome(world), (alerts.to_owned(), unread.to_owned()), "{runs:?}");
    }
}

#[test]
fn a_run_after_one_that_has_been_read_is_news() {
    let mut world = world();
    run(&mut world, "a", 0, 20, "stop");
    world.apply(25.0, Input::Acknowledged(world.session("a").id.clone()));
    run(&mut world, "b", 0, 30, "stop");
    assert_eq!(outcome(world), ("ready a, ready b".to_owned(), "b".to_owned()));
}

#[test]
fn a_quiet_process_silences_only_what_it_runs() {
    let mut world = world();
    world.apply(1.0, Input::Quiet(process(20)));
    run(&mut world, "a", 0, 20, "stop");
    run(&mut world, "b", 0, 60, "stop");
    assert_eq!(outcome(world), ("ready b".to_owned(), "b".to_owned()));
}
