//! What a title does to its pane: one test for each `TitleCase`.

use beacon_core::{Binding, Hosting, NoPane, Proof, State};

use crate::panes::{claimed, hosted, listing, pane_of, server};
use crate::script::{World, at};

/// The agent in pane 0 shows this title. A `*` before it means work.
fn show(world: &mut World, seconds: f64, title: &str) {
    world.apply(seconds, listing(&server(1), seconds, &[(0, Some((50, title)))]));
}

/// Steps of a conversation that a shared server runs, so that only a title can give it a pane.
fn shared(world: &mut World, key: &str, seconds: f64, steps: &[&str]) {
    for step in steps {
        world.observe(seconds, hosted(key, seconds, step, Hosting::Shared));
    }
}

fn proof(world: &World, key: &str) -> Option<Proof> {
    match &world.session(key).binding {
        Binding::In { proof, .. } => Some(*proof),
        Binding::None(_) => None,
    }
}

fn has_placeholder(world: &World) -> bool {
    world.tracker.sessions().any(|session| session.key.is_none() && session.pane().is_some())
}

/// The pane shows `s`, which is named `fix` and has finished a turn.
fn named_and_ready() -> World {
    let mut world = World::new();
    shared(&mut world, "s", 0.0, &["prompt a hello", "name fix", "stop a"]);
    show(&mut world, 1.0, "fix");
    assert_eq!(pane_of(&world, "s"), Ok(0));
    world
}

/// The pane shows `s` on timing alone.
fn guessed() -> World {
    let mut world = World::new();
    shared(&mut world, "s", 10.0, &["prompt a hello"]);
    show(&mut world, 10.1, "*");
    world
}

#[test]
fn a_side_chat_that_is_opening_leaves_the_pane_alone_until_its_turn_starts() {
    let mut world = named_and_ready();
    shared(&mut world, "side", 10.0, &["open"]);
    show(&mut world, 10.1, "");
    assert_eq!(pane_of(&world, "s"), Ok(0));
    shared(&mut world, "side", 10.2, &["prompt b why"]);
    show(&mut world, 10.3, "");
    assert_eq!(proof(&world, "side"), Some(Proof::TitleTiming));
}

#[test]
fn closing_a_side_chat_gives_the_pane_back_to_its_thread() {
    let mut world = named_and_ready();
    shared(&mut world, "side", 10.0, &["name fix", "prompt b why", "name why", "stop b"]);
    show(&mut world, 12.0, "why");
    assert_eq!(pane_of(&world, "side"), Ok(0));
    show(&mut world, 20.0, "fix");
    assert_eq!(pane_of(&world, "s"), Ok(0));
}

#[test]
fn a_lost_name_ends_the_conversation_and_leaves_a_placeholder() {
    let mut world = named_and_ready();
    show(&mut world, 10.0, "");
    assert_eq!(world.session("s").state(), State::Ended);
    assert!(has_placeholder(&world));
}

#[test]
fn unnamed_and_busy_binds_the_one_new_turn_unless_the_agent_is_starting() {
    assert_eq!(proof(&guessed(), "s"), Some(Proof::TitleTiming));

    let mut starting = World::new();
    shared(&mut starting, "s", 0.0, &["prompt a hello"]);
    show(&mut starting, 0.1, "*");
    assert_eq!(pane_of(&starting, "s"), Err(NoPane::Unproved));
}

#[test]
fn unnamed_and_not_busy_binds_nothing() {
    let mut world = World::new();
    shared(&mut world, "s", 10.0, &["prompt a hello"]);
    show(&mut world, 10.1, "");
    assert_eq!(pane_of(&world, "s"), Err(NoPane::Unproved));
}

#[test]
fn naming_the_current_conversation_turns_a_guess_into_a_proof() {
    let mut world = guessed();
    show(&mut world, 11.0, "*hello");
    assert_eq!(proof(&world, "s"), Some(Proof::TitleName));
}

#[test]
fn a_former_name_or_work_with_no_fork_still_names_the_current_conversation() {
    let mut world = named_and_ready();
    shared(&mut world, "s", 10.0, &["name renamed"]);
    for title in ["fix", "*renamed"] {
        show(&mut world, 11.0, title);
        assert_eq!(pane_of(&world, "s"), Ok(0), "{title}");
    }
}

#[test]
fn naming_another_conversation_or_a_working_fork_gives_it_the_pane() {
    for name in ["docs", "fix"] {
        let mut world = named_and_ready();
        shared(&mut world, "other", 10.0, &["prompt b why", &format!("name {name}")]);
        show(&mut world, 11.0, &format!("*{name}"));
        assert_eq!(proof(&world, "other"), Some(Proof::TitleName), "{name}");
        assert_eq!(pane_of(&world, "s"), Err(NoPane::Superseded), "{name}");
    }
}

#[test]
fn an_unknown_name_in_the_first_turn_is_the_generated_name() {
    let mut world = guessed();
    show(&mut world, 11.0, "*hello");
    show(&mut world, 12.0, "*greeting");
    assert_eq!(pane_of(&world, "s"), Ok(0));
    assert_eq!(world.session("s").titles.agent.as_deref(), Some("greeting"));
}

#[test]
fn a_title_that_never_named_the_current_conversation_disproves_nothing() {
    let mut world = World::new();
    world.observe(0.0, claimed("s", 0.0, "prompt a hello", &server(1), 0, 50));
    show(&mut world, 1.0, "*unknown");
    assert_eq!(proof(&world, "s"), Some(Proof::Ancestry));
    assert_eq!(world.session("s").titles.agent, None);
}

#[test]
fn a_wrong_guess_is_taken_back_and_the_conversation_goes_on() {
    let mut world = guessed();
    show(&mut world, 11.0, "*unknown");
    world.advance(at(60.0));
    assert_eq!(pane_of(&world, "s"), Err(NoPane::Unproved));
    assert_eq!(world.session("s").state(), State::Working);
    assert_eq!(world.session("s").viewer, None);
    assert!(has_placeholder(&world));
}

#[test]
fn a_pane_that_left_for_one_of_two_namesakes_gets_a_placeholder() {
    let mut world = named_and_ready();
    shared(&mut world, "one", 10.0, &["prompt b why"]);
    shared(&mut world, "two", 10.0, &["prompt c why"]);
    show(&mut world, 11.0, "*why");
    assert_eq!(pane_of(&world, "s"), Err(NoPane::Superseded));
    assert_eq!(pane_of(&world, "one"), Err(NoPane::Ambiguous));
    assert!(has_placeholder(&world));
}

#[test]
fn an_unidentified_title_marks_its_namesakes_as_ambiguous() {
    let mut world = World::new();
    shared(&mut world, "one", 10.0, &["prompt b why"]);
    shared(&mut world, "two", 10.0, &["prompt c why"]);
    show(&mut world, 11.0, "*why");
    assert_eq!([pane_of(&world, "one"), pane_of(&world, "two")], [Err(NoPane::Ambiguous); 2]);
}

#[test]
fn a_second_view_of_a_thread_gives_no_turn_to_an_older_one_of_its_name() {
    let mut world = named_and_ready();
    let both = |world: &mut World, seconds, first, second| {
        let panes = [(0, Some((50, first))), (1, Some((51, second)))];
        world.apply(seconds, listing(&server(1), seconds, &panes));
    };
    shared(&mut world, "new", 10.0, &["prompt b hello"]);
    both(&mut world, 10.1, "fix", "*");
    shared(&mut world, "new", 11.0, &["name fix", "stop b"]);
    both(&mut world, 11.1, "fix", "fix");
    assert_eq!((pane_of(&world, "s"), pane_of(&world, "new")), (Ok(0), Ok(1)));
    shared(&mut world, "new", 20.0, &["prompt c more"]);
    both(&mut world, 20.1, "*fix", "*fix");
    both(&mut world, 25.0, "*fix", "*fix");
    assert!(!world.session("s").is_in_turn() && world.session("new").is_in_turn());
}
