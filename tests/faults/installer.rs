//! The installer, killed or raced.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use serde_json::{Value, json};

use crate::bed::{Bed, rounds};

const FILES: [(&str, &str); 3] = [
    ("home/.claude/settings.json", "{\"model\": \"opus\"}\n"),
    ("home/.codex/hooks.json", "{}\n"),
    ("home/.codex/config.toml", "model = \"o3\"\n"),
];
const INSTALL: [&str; 7] =
    ["install", "--apply", "--no-service", "--agent", "claude", "--agent", "codex"];

#[test]
fn a_killed_installer_leaves_each_file_old_or_new() {
    let (bed, mut random) = (Bed::started(), fastrand::Rng::with_seed(3));
    let reset = || FILES.iter().for_each(|(file, old)| bed.write(file, old));
    reset();
    let start = Instant::now();
    bed.ok(&INSTALL);
    let (whole_run, new) = (start.elapsed(), FILES.map(|(file, _)| bed.read(file)));
    for _ in 0..rounds(30, 1000) {
        reset();
        let mut installer = bed.background("out", &INSTALL);
        std::thread::sleep(whole_run.mul_f64(random.f64()));
        installer.0.kill().unwrap();
        drop(installer);
        for ((file, old), new) in FILES.iter().zip(&new) {
            assert!([*old, new].contains(&bed.read(file).as_str()), "{file}: {}", bed.read(file));
        }
    }
    bed.ok(&INSTALL);
    assert_eq!(FILES.map(|(file, _)| bed.read(file)), new);
}

#[test]
fn an_agent_that_saves_its_settings_meanwhile_keeps_a_whole_file() {
    let (bed, done, settings) = (Bed::started(), AtomicBool::new(false), FILES[0].0);
    bed.write(settings, "{\"saves\": 0}");
    let outputs = std::thread::scope(|scope| {
        scope.spawn(|| {
            for saves in (0..).take_while(|_| !done.load(Ordering::Relaxed)) {
                bed.write(settings, json!({ "saves": saves }).to_string());
            }
        });
        let outputs: Vec<_> =
            (0..rounds(10, 300)).map(|_| (bed.beacon(&INSTALL), bed.read(settings))).collect();
        done.store(true, Ordering::Relaxed);
        outputs
    });
    for (output, file) in outputs {
        assert!(
            output.code == 0 || output.err.contains("changed while Beacon worked"),
            "{output:?}"
        );
        assert!(serde_json::from_str::<Value>(&file).unwrap()["saves"].is_number());
    }
}

#[test]
fn a_file_saved_between_reading_and_writing_is_left_as_it_was_saved() {
    let bed = Bed::new();
    let (settings, old) = FILES[0];
    bed.write(settings, old);
    // The installer asks for the service manager after it has read the settings.
    for manager in ["systemctl", "launchctl"] {
        bed.script(manager, r#"echo '{"model": "saved"}' > ~/.claude/settings.json; exit 1"#);
    }
    let error = bed.fails(&["install", "--apply", "--agent", "claude"]);
    assert!(
        error.contains(&format!("{} changed while Beacon worked", bed.text(settings))),
        "{error}"
    );
    assert_eq!(bed.read(settings), "{\"model\": \"saved\"}\n");

    bed.ok(&INSTALL);
    let installed: Value = serde_json::from_str(&bed.read(settings)).unwrap();
    assert_eq!(installed["model"], "saved");
    assert!(installed["hooks"]["Stop"].is_array());
}
