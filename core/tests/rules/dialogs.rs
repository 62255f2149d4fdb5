//! What is read from a screen.

use beacon_core::*;

use crate::panes::{listing, server};
use crate::script::{World, at};

#[test]
fn a_startup_dialog_alerts_once_across_a_restart_and_makes_no_turn() {
    let mut world = World::new();
    world.apply(0.0, listing(&server(1), 0.0, &[(1, Some((5, "-")))]));
    let id = world.tracker.unstarted().next().unwrap().id.clone();
    let shows = |world: &mut World, seconds, text: Option<&str>| {
        let text = text.map(str::to_owned);
        world.apply(seconds, Input::StartupDialog { session: id.clone(), text, at: at(seconds) });
        world.tracker.get(&id).unwrap().state()
    };
    assert_eq!(shows(&mut world, 3.0, Some("Trust this folder?\nYes")), State::Attention);
    world.play("4 restart");
    assert_eq!(shows(&mut world, 5.0, Some("Hooks need review")), State::Attention);
    assert_eq!(shows(&mut world, 9.0, None), State::Idle);
    assert_eq!(world.alerts.len(), 1);
    assert_eq!(world.tracker.get(&id).unwrap().turn, None);
}

#[test]
fn no_command_can_pass_for_terms() {
    for subject in ["ls", "\0Safe\n\0rm -r a"] {
        for terms in [vec![], vec!["Runs outside the sandbox".to_owned()]] {
            let body = Body::new(Format::Command, &terms, subject, true);
            assert_eq!(body.subject(), subject);
            assert_eq!(Vec::from_iter(body.terms()), terms);
        }
    }
}
