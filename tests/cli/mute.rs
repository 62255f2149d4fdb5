//! `beacon mute` and `beacon unmute`

use crate::bed::{Bed, until};

#[test]
fn a_mute_covers_its_scope_through_a_restart_and_the_inbox_goes_on() {
    let bed = Bed::started();
    let mut turn = 0;
    // `one` and `two` are in the project `api`, and `tool` is not.
    let mut announced = || {
        let before = bed.alert_kinds().len();
        turn += 1;
        ["one", "two"].iter().for_each(|key| bed.turn(key, &turn.to_string()));
        ["working", "ready"].iter().for_each(|state| bed.report("tool", state));
        assert!(bed.sessions().iter().all(|session| session["unread"] == true));
        bed.alert_kinds().len() - before
    };
    assert_eq!(announced(), 3);
    bed.ok(&["mute", "one"]);
    assert_eq!(announced(), 2);
    bed.ok(&["mute", "api"]);
    bed.ok(&["daemon", "restart"]);
    assert_eq!(announced(), 1);
    bed.ok(&["mute"]);
    assert_eq!(announced(), 0);
    assert!(bed.ok(&["explain", "tool"]).contains("muted"));
    bed.ok(&["unmute"]);
    assert_eq!(announced(), 3);

    bed.ok(&["mute", "--for", "1s"]);
    until(|| bed.ok(&["health"]), |health| !health.contains("muted"));
    assert_eq!(announced(), 3);
    assert!(bed.fails(&["mute", "nobody"]).contains("no session matches"));
}
