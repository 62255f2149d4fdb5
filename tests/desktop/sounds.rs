//! Sounds, with dunst, which plays none. A script stands in for the player.

use crate::bed::{Bed, until};

#[test]
fn each_kind_has_its_own_sound_and_beacon_plays_it() {
    let bed = Bed::new();

    bed.write("home/.local/share/sounds/theme/stereo/complete.oga", "");
    bed.write("home/my alarm.ogg", "");
    bed.script("pw-play", "exit 1");
    bed.script("paplay", "echo \"${1##*/}\" >> ~/played");
    bed.configure(
        "",
        "sounds = { failed = '~/my alarm.ogg', start = 'off', attention = 'missing' }",
    );
    bed.ok(&["daemon", "start"]);
    let desktop = bed.desktop();
    for (kind, file) in
        [("ready", "complete.oga"), ("attention", "attention.wav"), ("failed", "my alarm.ogg")]
    {
        // Only the first alert of a burst sounds.
        bed.ok(&["daemon", "restart"]);
        bed.ok(&["test", kind]);
        until(|| bed.read("home/played"), |played| played.ends_with(&format!("{file}\n")));
    }
    assert!(bed.read("beacon/attention.wav").starts_with("RIFF"));
    bed.ok(&["daemon", "restart"]);
    bed.ok(&["test", "start"]);
    assert!(desktop.banners().last().unwrap().contains("suppress-sound"));
}
