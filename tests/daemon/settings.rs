//! `config.toml`, and `beacon notifications`.

use serde_json::json;

use crate::bed::{Bed, until};

#[test]
fn a_bad_file_is_located_and_the_last_good_settings_stay() {
    let bed = Bed::started();
    bed.configure("", "ready = false");
    assert_eq!(bed.json(&["notifications", "status"])["ready"], false);
    bed.configure("", "ready = \"maybe\"");
    until(|| bed.read("beacon/beacond.log"), |log| log.contains("line 5"));
    let doctor = bed.beacon(&["doctor"]);
    assert!(
        doctor.code == 1 && doctor.out.contains("config.toml: line 5, at `ready`"),
        "{doctor:?}"
    );
    assert!(bed.fails(&["notifications", "sound", "off"]).contains("line 5"));
    bed.ok(&["daemon", "restart"]);
    assert_eq!(bed.json(&["notifications", "status"])["ready"], false);
    bed.turn("s", "a");
    assert!(bed.alert_kinds().is_empty());
}

#[test]
fn switches_keep_comments_and_all_off_still_records() {
    let bed = Bed::started();
    bed.configure("# my notes", "ready = true # usually");
    bed.ok(&["notifications", "all", "off"]);
    bed.turn("s", "a");
    assert_eq!((&bed.session("s")["unread"], bed.alert_kinds().len()), (&json!(true), 0));
    let config = bed.read("beacon/config.toml");
    assert!(
        config.starts_with("# my notes\n") && config.contains("ready = false # usually"),
        "{config}"
    );

    for alias in ["completion", "permission", "Failure"] {
        bed.ok(&["notifications", alias, "ON"]);
    }
    let expected = json!({"start": false, "attention": true, "ready": true, "failed": true, "background": false, "sound": true, "skip_watched": true});
    assert_eq!(bed.json(&["notifications", "status"]), expected);
    assert_eq!(bed.beacon(&["notifications", "ready"]).code, 2);
}

#[test]
fn retention_is_a_setting_and_spares_the_unread() {
    let bed = Bed::started();
    for key in ["read", "unread"] {
        bed.turn(key, "a");
        bed.hook(&["claude"], crate::bed::payload("SessionEnd", key, json!({})).to_string());
    }
    bed.ok(&["acknowledge", "read"]);
    assert_eq!((bed.sessions().len(), &bed.session("read")["state"]), (1, &json!("ended")));
    bed.configure("retention.history = \"0s\"", "");
    bed.ok(&["health"]);
    assert!(bed.session("read").is_null() && bed.session("unread").is_object());
}

#[test]
fn a_link_to_settings_that_have_moved_keeps_the_last_good_ones() {
    let bed = Bed::started();
    bed.configure("", "ready = false");
    bed.ok(&["health"]);
    bed.sh("mkdir dots; mv \"$BEACON_HOME/config.toml\" dots/; ln -s \"$PWD/dots/config.toml\" \"$BEACON_HOME\"");
    // The daemon may have looked between the two, when no file meant the defaults.
    bed.ok(&["health"]);
    for (away, back) in
        [("mv dots gone", "mv gone dots"), ("mv dots/config.toml .", "mv config.toml dots")]
    {
        bed.sh(away);
        bed.ok(&["daemon", "restart"]);
        let health = bed.beacon(&["health"]);
        assert!(
            health.code == 1 && health.out.contains("dots/config.toml, which is missing"),
            "{health:?}"
        );
        assert_eq!(bed.json(&["notifications", "status"])["ready"], false);
        assert!(bed.fails(&["notifications", "sound", "off"]).contains("which is missing"));
        assert!(!bed.path("dots/config.toml").exists());
        bed.sh(back);
        bed.ok(&["health"]);
    }
}
