//! The rules go by an agent's traits, whatever it is called.

use beacon_core::{Agent, AgentTraits, Claim, Observation, Origin, Pane, PaneId};

use crate::panes::{listing, server};
use crate::script::{World, observation};

/// Whether a session with no process has its pane again after a second one came and went.
fn regains_its_pane(mut world: World, agent: &Agent) -> bool {
    let pane = Pane { server: server(1), id: PaneId(0) };
    world.apply(0.0, listing(&server(1), 0.0, &[(0, None)]));
    for (seconds, key, step) in
        [(1.0, "first", "prompt a"), (2.0, "second", "prompt b"), (3.0, "second", "exit")]
    {
        let origin = Some(Origin { claim: Some(Claim::Stated(pane.clone())), ..Origin::default() });
        world.observe(
            seconds,
            // With no log, it would count as a script that reports for itself.
            Observation {
                agent: agent.clone(),
                origin,
                log: Some(key.into()),
                ..observation(key, seconds, step)
            },
        );
    }
    world.apply(4.0, listing(&server(1), 4.0, &[(0, None)]));
    world.tracker.by_key(agent, "first").unwrap().pane() == Some(&pane)
}

#[test]
fn the_table_decides_who_shares_a_pane() {
    for agent in [Agent::named("claude"), Agent::named("build")] {
        for shares_pane in [true, false] {
            let world = World::with_traits(
                agent.clone(),
                AgentTraits { shares_pane, ..AgentTraits::default() },
            );
            assert_eq!(regains_its_pane(world, &agent), shares_pane, "{agent:?}");
        }
    }
}
