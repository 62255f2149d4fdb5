//! Titles that leave out the work or the conversation's name.

use beacon_core::{Activity, Hosting, Input, NoPane, Pane, PaneId, PromptStart, State};

use crate::panes::{hosted, listing, pane_of, server};
use crate::script::{World, at};

fn shared(world: &mut World, key: &str, seconds: f64, step: &str) {
    world.observe(seconds, hosted(key, seconds, step, Hosting::Shared));
}

/// Pane 0 is titled `fix`, with this activity.
fn show(world: &mut World, seconds: f64, activity: Activity) {
    let mut input = listing(&server(1), seconds, &[(0, Some((50, "fix")))]);
    let Input::Listed(listed) = &mut input else { unreachable!() };
    listed.panes[0].occupant.as_mut().unwrap().title.as_mut().unwrap().activity = activity;
    world.apply(seconds, input);
}

/// Two panes whose agents have no title.
fn untitled() -> World {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &[(0, Some((50, "-"))), (1, Some((51, "-")))]));
    world
}

/// Reads the screens that the tracker asks for, each of which shows one prompt.
fn read_screens(world: &mut World, seconds: f64, prompts: [&str; 2]) {
    let screen = |pane: Pane| {
        let PaneId(index) = pane.id;
        (pane, Vec::from_iter(PromptStart::of(prompts[index as usize])))
    };
    let screens = world.tracker.prompt_panes(at(seconds)).into_iter().map(screen).collect();
    world.apply(seconds, Input::PromptsShown(screens));
}

#[test]
fn with_no_spinner_a_closed_dialog_means_work_and_no_interrupt() {
    let mut world = World::new();
    shared(&mut world, "s", 0.0, "prompt a fix");
    show(&mut world, 0.2, Activity::Resting);
    for (seconds, call) in [(1.0, "permission x"), (20.0, "permission y")] {
        shared(&mut world, "s", seconds, call);
        show(&mut world, seconds + 0.1, Activity::Waiting);
        assert_eq!(world.session("s").state(), State::Attention);
        show(&mut world, seconds + 2.0, Activity::Resting);
        show(&mut world, seconds + 15.0, Activity::Resting);
        assert_eq!(world.session("s").state(), State::Working);
    }
    shared(&mut world, "s", 40.0, "stop a");
    show(&mut world, 40.1, Activity::Resting);
    world.advance(at(41.0));
    assert_eq!((world.session("s").state(), world.alerts.len()), (State::Ready, 3));
}

#[test]
fn a_prompt_on_one_screen_gives_that_pane_and_the_next_conversation_takes_it_over() {
    let mut world = untitled();
    shared(&mut world, "s", 10.0, "prompt a build");
    read_screens(&mut world, 10.1, ["builder", "build"]);
    assert_eq!(pane_of(&world, "s"), Ok(1));
    assert_eq!(world.tracker.prompt_panes(at(10.2)), []);

    shared(&mut world, "s", 11.0, "stop a");
    shared(&mut world, "next", 20.0, "prompt b test");
    read_screens(&mut world, 20.1, ["builder", "test"]);
    assert_eq!(pane_of(&world, "next"), Ok(1));
    assert!(!world.session("s").is_live());
}

#[test]
fn a_prompt_on_no_screen_or_on_two_gives_no_pane() {
    for prompts in [["", ""], ["build", "build"]] {
        let mut world = untitled();
        shared(&mut world, "s", 10.0, "prompt a build");
        read_screens(&mut world, 10.1, prompts);
        assert_eq!(pane_of(&world, "s"), Err(NoPane::Unproved));
    }
}
