//! Invariants that hold however events are shuffled, repeated and dropped.

use std::collections::{BTreeMap, BTreeSet};

use beacon_core::{AlertKind, Input, Observation, Outcome, ProcessId, State};

use crate::panes::{claimed, listing, server};
use crate::script::{World, at};

const SEEDS: u64 = 1500;
const STORIES: [&str; 7] = [
    "prompt T,status:busy,log:prompt T,tool Tx,done Tx,stop T,log:stopped,status:resting",
    "prompt T,status:busy,permission Tx,status:waiting,status:busy,done Tx,stop T,status:resting",
    "prompt T,status:busy,question Tx,log:question Tx,interrupt T,status:resting,log:interrupt T",
    "log:prompt T,prompt T,title:busy,log:fail T,title:resting",
    "prompt T,stop T helper,permission Tx *helper,done Tx *helper,task-end helper,report Tb helper,stop Tb",
    "prompt T,log:plan,stop T,log:stopped T,notify:stopped T",
    "scheduled T,stop T shell,status:shells,exit,open",
];

fn turns(rng: &mut fastrand::Rng, stories: &[&str], key: &str, pid: u32) -> Vec<Observation> {
    let (mut seconds, mut events) = (0.0, Vec::new());
    for turn in 0..rng.usize(1..4) {
        for step in rng.choice(stories).unwrap().replace('T', &format!("t{turn}")).split(',') {
            seconds += 0.05 + rng.f64();
            events.push(claimed(key, seconds, step, &server(1), rng.u32(..2), pid));
        }
        seconds += 5.0;
    }
    events
}

fn assert_invariants(world: &World, seed: u64) {
    let mut panes = BTreeSet::new();
    for session in world.tracker.sessions() {
        assert!(
            session.pane().is_none_or(|pane| panes.insert(pane)),
            "seed {seed}: two sessions in one pane"
        );
        assert!(
            session.is_live() || session.open_turn().is_none() && session.requests.is_empty(),
            "seed {seed}: ended with work open"
        );
        for turn in session.turn.iter().chain(&world.earlier_turns) {
            assert!(
                turn.end().is_none_or(|end| end.at >= turn.started_at),
                "seed {seed}: a negative duration"
            );
        }
    }
    assert!(world.earlier_turns.iter().all(|turn| !turn.is_open()), "seed {seed}: two open turns");
    let requests: Vec<_> = world.alerts.iter().filter_map(|alert| alert.request.as_ref()).collect();
    assert_eq!(
        requests.len(),
        BTreeSet::from_iter(&requests).len(),
        "seed {seed}: a request alerted twice"
    );
}

#[test]
fn no_disorder_breaks_an_invariant_or_loses_an_unread_outcome() {
    for seed in 0..SEEDS {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut events =
            [turns(rng, &STORIES, "s", 50), turns(rng, &STORIES, "other", 51)].concat();
        events.sort_by_key(|event| event.at);
        for _ in 0..rng.usize(..12) {
            let (a, b) = (rng.usize(..events.len()), rng.usize(..events.len()));
            match rng.u8(..3) {
                0 => events.swap(a, b),
                1 => events.insert(a, events[b].clone()),
                _ if events.len() > 1 => drop(events.remove(a)),
                _ => {}
            }
        }
        let (mut world, mut seconds) = (World::new(), 0.0_f64);
        for event in events {
            seconds = seconds.max((event.at.0 - at(0.0).0) as f64 / 1000.0);
            let occupant = rng
                .bool()
                .then_some((rng.u32(50..53), *rng.choice(&["-", "", "*", "*name"]).unwrap()));
            match rng.u8(..30) {
                0..3 => {
                    world.apply(seconds, listing(&server(1), seconds, &[(0, occupant), (1, None)]))
                }
                3 => world.apply(
                    seconds,
                    Input::Exited(ProcessId { pid: rng.u32(50..53), stamp: 1 }, at(seconds)),
                ),
                _ => {}
            }
            world.observe(seconds, event);
            assert_invariants(&world, seed);
        }
        world.advance(at(3600.0));
        assert_eq!(world.tracker.next_deadline(), None, "seed {seed}: a timer never runs out");
        let unread: Vec<_> =
            world.tracker.sessions().filter(|s| s.is_unread()).map(|s| s.id.clone()).collect();
        world.apply(20_000.0, Input::Sweep);
        assert!(
            unread.iter().all(|id| world.tracker.get(id).is_some_and(|s| s.is_unread())),
            "seed {seed}: unread was pruned"
        );
    }
}

#[test]
fn repeats_add_no_alert_and_change_no_outcome() {
    for seed in 0..SEEDS {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let events = turns(rng, &STORIES[..4], "s", 50);
        let mut play = |repeats: bool| {
            let mut world = World::new();
            for (index, event) in events.iter().enumerate() {
                let seconds = (event.at.0 - at(0.0).0) as f64 / 1000.0;
                world.observe(seconds, event.clone());
                if repeats && rng.bool() {
                    world.observe(seconds, events[rng.usize(..=index)].clone());
                }
            }
            world.advance(at(3600.0));
            (
                world.alerts.iter().map(|alert| alert.kind).collect::<Vec<_>>(),
                world.session("s").state(),
            )
        };
        assert_eq!(play(true), play(false), "seed {seed}");
    }
}

#[test]
fn hooks_in_any_order_end_ready_and_unread_with_at_most_one_alert_a_turn() {
    for seed in 0..SEEDS {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let mut events = turns(rng, &["prompt T,stop T"], "s", 50);
        let count = events.len() / 2;
        rng.shuffle(&mut events);
        let mut world = World::new();
        events.into_iter().for_each(|event| world.observe(60.0, event));
        assert_eq!(world.session("s").state(), State::Ready, "seed {seed}");

        assert_eq!(
            world.session("s").unread.map(|unread| unread.outcome),
            Some(Outcome::Ready),
            "seed {seed}"
        );
        assert!(
            world.alerts.len() <= count
                && world.alerts.iter().all(|alert| alert.kind == AlertKind::Ready),
            "seed {seed}"
        );
        let history: BTreeMap<_, _> =
            world.earlier_turns.iter().map(|turn| (&turn.id, turn)).collect();
        assert!(history.len() < count, "seed {seed}: a turn was recorded twice");
    }
}
