//! Which pane.

use beacon_core::*;

use crate::script::{World, at, observation};

pub fn server(lifetime: u64) -> Server {
    Server { socket: "/tmux/default".into(), process: ProcessId { pid: 9, stamp: lifetime } }
}

fn process(pid: u32) -> Process {
    Process { id: ProcessId { pid, stamp: 1 }, launched_at: at(-1.0) }
}

fn folder() -> Option<Folder> {
    Some(Folder { cwd: "/api".to_owned(), project: "api".to_owned() })
}

/// Each pane may have an agent: its pid, and a title such as `*name` (spinning), `name` or `-`.
pub fn listing(server: &Server, seconds: f64, panes: &[(u32, Option<(u32, &str)>)]) -> Input {
    let occupant = |(pid, title): (u32, &str)| {
        let activity = if title.starts_with('*') { Activity::Busy } else { Activity::Resting };
        let name = Some(title.trim_start_matches('*').to_owned()).filter(|name| !name.is_empty());
        let title = (title != "-").then_some(ParsedTitle { activity, key_prefix: None, name });
        Occupant {
            agent: Agent::named("claude"),
            process: process(pid),
            is_wrapper: false,
            folder: folder(),
            title,
            shows_plan: None,
        }
    };
    let info = |&(id, agent): &(u32, Option<_>)| PaneInfo {
        id: PaneId(id),
        root: 100 + id,
        tty: Some(id.into()),
        names: PaneNames::default(),
        occupant: agent.map(occupant),
    };
    Input::Listed(Listing {
        server: server.clone(),
        at: at(seconds),
        panes: panes.iter().map(info).collect(),
    })
}

/// A step from the agent with this pid, which descends from this pane.
pub fn claimed(
    key: &str,
    seconds: f64,
    step: &str,
    server: &Server,
    pane: u32,
    pid: u32,
) -> Observation {
    let claim = Some(Claim::Inherited {
        server: server.clone(),
        ancestors: vec![pid, 100 + pane],
        tty: None,
    });
    let origin =
        Some(Origin { process: Some(process(pid)), hosting: Hosting::Own, claim, is_guest: false });
    Observation { origin, folder: folder(), ..observation(key, seconds, step) }
}

pub fn hosted(key: &str, seconds: f64, step: &str, hosting: Hosting) -> Observation {
    let origin = Some(Origin { process: Some(process(77)), hosting, claim: None, is_guest: false });
    Observation { origin, folder: folder(), ..observation(key, seconds, step) }
}

pub fn pane_of(world: &World, key: &str) -> Result<u32, NoPane> {
    match &world.session(key).binding {
        Binding::In { pane, .. } => Ok(pane.id.0),
        Binding::None(why) => Err(*why),
    }
}

fn listed(world: &World) -> usize {
    world.tracker.sessions().filter(|session| session.is_listed()).count()
}

#[test]
fn a_restarted_servers_pane_is_not_the_old_one() {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &[(0, None)]));
    world.observe(1.0, claimed("s", 1.0, "prompt a", &server(1), 0, 50));
    world.apply(2.0, Input::Exited(server(1).process, at(2.0)));
    world.apply(3.0, listing(&server(2), 3.0, &[(0, None)]));
    assert_eq!(
        (pane_of(&world, "s"), world.session("s").state()),
        (Err(NoPane::Gone), State::Ended)
    );
}

#[test]
fn a_terminal_device_that_a_closed_pane_had_proves_nothing() {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &[(1, None)]));
    let mut prompt = claimed("s", 1.0, "prompt a", &server(1), 2, 50);
    prompt.origin.as_mut().unwrap().claim =
        Some(Claim::Inherited { server: server(1), ancestors: vec![102], tty: Some(1) });
    world.observe(1.0, prompt);
    assert_eq!(pane_of(&world, "s"), Err(NoPane::Unchecked));
    world.apply(2.0, listing(&server(1), 2.0, &[(2, None)]));
    assert_eq!((pane_of(&world, "s"), world.session("s").state()), (Ok(2), State::Working));
}

#[test]
fn a_plan_that_was_dismissed_while_no_daemon_ran_waits_no_longer() {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &[(0, Some((50, "-")))]));
    world.observe(1.0, claimed("s", 1.0, "prompt a", &server(1), 0, 50));
    world.play("1 log:name fix / 2 log:plan / 3 log:stopped a / 10 restart");
    assert_eq!(world.session("s").state(), State::Attention);
    let Input::Listed(mut closed) = listing(&server(1), 11.0, &[(0, Some((50, "fix")))]) else {
        unreachable!()
    };
    closed.panes[0].occupant.as_mut().unwrap().shows_plan = Some(false);
    world.apply(11.0, Input::Listed(closed));
    world.advance(at(12.0));
    assert_eq!(world.session("s").state(), State::Ready);
}

#[test]
fn a_claim_counts_only_if_ancestry_or_the_terminal_agrees() {
    let mut world = World::new();
    world.observe(0.0, claimed("stranger", 0.0, "prompt a", &server(1), 8, 50));
    let mut by_tty = claimed("by-tty", 0.0, "prompt a", &server(1), 8, 51);
    by_tty.origin.as_mut().unwrap().claim =
        Some(Claim::Inherited { server: server(1), ancestors: vec![], tty: Some(1) });
    world.observe(0.0, by_tty);
    assert_eq!(pane_of(&world, "stranger"), Err(NoPane::Unchecked));
    world.apply(1.0, listing(&server(1), 1.0, &[(0, None), (1, None)]));
    assert_eq!(
        [pane_of(&world, "stranger"), pane_of(&world, "by-tty")],
        [Err(NoPane::Disproved), Ok(1)]
    );
}

#[test]
fn a_conversation_takes_over_the_idle_row_and_clear_leaves_one_row() {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &[(0, Some((50, "-")))]));
    let idle = world.tracker.sessions().next().unwrap().clone();
    assert_eq!((idle.state(), idle.key), (State::Idle, None));
    for (seconds, key, step) in
        [(1.0, "s", "prompt a"), (2.0, "s", "stop a"), (3.0, "s", "clear"), (3.2, "next", "open")]
    {
        world.observe(seconds, claimed(key, seconds, step, &server(1), 0, 50));
        assert_eq!(listed(&world), 1, "after {step}");
    }
    assert_eq!((&world.session("s").id, pane_of(&world, "next")), (&idle.id, Ok(0)));
}

#[test]
fn a_nested_run_is_quiet_and_leaves_the_outer_turn_alone() {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &[(0, Some((50, "-")))]));
    world.observe(1.0, claimed("s", 1.0, "prompt a", &server(1), 0, 50));
    for step in ["prompt b", "permission x", "stop b"] {
        world.observe(2.0, hosted("inner", 2.0, step, Hosting::Nested));
    }
    assert_eq!(
        (world.timeline.join(""), listed(&world), pane_of(&world, "s")),
        ("1 working".to_owned(), 1, Ok(0))
    );
}

#[test]
fn a_headless_run_that_has_exited_is_still_a_jump_target() {
    let mut world = World::new();
    for step in ["prompt a", "stop a", "exit"] {
        world.observe(1.0, claimed("s", 1.0, step, &server(1), 0, 50));
    }
    world.apply(2.0, listing(&server(1), 2.0, &[(0, None)]));
    assert_eq!((pane_of(&world, "s"), world.session("s").group()), (Ok(0), Group::Ready));
    world.apply(3.0, listing(&server(1), 3.0, &[(0, Some((51, "-")))]));
    assert_eq!((pane_of(&world, "s"), listed(&world)), (Err(NoPane::Superseded), 2));
}

#[test]
fn a_folder_alone_gives_no_pane() {
    let mut world = World::new();
    world.observe(0.0, hosted("s", 0.0, "prompt a hello", Hosting::Shared));
    for title in ["", "-", "*other"] {
        world.apply(1.0, listing(&server(1), 1.0, &[(0, Some((50, title)))]));
        assert_eq!(pane_of(&world, "s"), Err(NoPane::Unproved), "{title}");
    }
}

#[test]
fn namesakes_get_no_pane_until_their_turns_differ() {
    let mut world = World::new();
    for key in ["s", "twin"] {
        world.observe(0.0, hosted(key, 0.0, "prompt a hello", Hosting::Shared));
    }
    for titles in [["*", "*"], ["*hello", "*hello"]] {
        world.apply(
            1.0,
            listing(&server(1), 1.0, &[(0, Some((50, titles[0]))), (1, Some((51, titles[1])))]),
        );
        assert!(pane_of(&world, "s").is_err() && pane_of(&world, "twin").is_err());
    }
    world.observe(5.0, hosted("twin", 5.0, "stop a", Hosting::Shared));
    world.apply(
        6.0,
        listing(&server(1), 6.0, &[(0, Some((50, "hello"))), (1, Some((51, "*hello")))]),
    );
    assert_eq!([pane_of(&world, "twin"), pane_of(&world, "s")], [Ok(0), Ok(1)]);
}

#[test]
fn a_title_that_a_killed_agent_left_names_nothing() {
    let mut world = World::new();
    world.observe(0.0, hosted("s", 0.0, "prompt a hello", Hosting::Shared));
    world.apply(1.0, listing(&server(1), 1.0, &[(0, Some((50, "*hello")))]));
    world.apply(2.0, Input::Exited(process(50).id, at(2.0)));
    world.apply(3.0, listing(&server(1), 3.0, &[(0, Some((51, "*hello")))]));
    assert_eq!(
        (world.session("s").state(), pane_of(&world, "s")),
        (State::Ended, Err(NoPane::Superseded))
    );
}

#[test]
fn a_target_is_an_id_a_key_a_pane_or_a_project_and_never_a_guess() {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &[(0, None), (1, None)]));
    world.observe(0.0, claimed("s", 0.0, "open", &server(1), 0, 50));
    let id = world.session("s").id.clone();
    let resolve = |world: &World, target: &str, socket: &str| {
        world.tracker.resolve(target, Some(socket.as_ref()), &[], |_| Default::default())
    };
    for target in [&id.0, &id.0[..2], &id.0.to_uppercase(), "s", "%0", " API "] {
        assert_eq!(resolve(&world, target, "/tmux/default"), Ok(id.clone()), "{target}");
    }
    assert_eq!(resolve(&world, "%0", "/tmux/other"), Err(TargetError::NotFound));
    assert_eq!(resolve(&world, "", "/tmux/default"), Err(TargetError::NotFound));
    world.observe(0.0, claimed("other", 0.0, "open", &server(1), 1, 51));
    assert!(
        matches!(resolve(&world, "api", "/tmux/default"), Err(TargetError::Ambiguous(ids)) if ids.len() == 2)
    );
}

#[test]
fn a_launchers_row_stays_that_of_the_program_which_it_starts() {
    let (mut world, server) = (World::new(), server(1));
    let Input::Listed(mut first) = listing(&server, 0.0, &[(1, Some((20, "-")))]) else { panic!() };
    first.panes[0].occupant.as_mut().unwrap().is_wrapper = true;
    world.apply(0.0, Input::Listed(first));
    let row = world.tracker.sessions().next().unwrap().id.clone();
    world.apply(1.0, listing(&server, 1.0, &[(1, Some((21, "-")))]));
    world.observe(2.0, claimed("s", 2.0, "open", &server, 1, 21));
    assert_eq!(world.tracker.latest_of(&row).unwrap().key.as_deref(), Some("s"));
}
