//! What each agent's real screens are read as.

use beacon_core::{Agent, Sighting};

fn read(agent: &str, screen: &str) -> Sighting {
    beacon_agents::screen(&Agent::named(agent)).unwrap().sighting(screen)
}

fn word(sighting: &Sighting) -> &'static str {
    match sighting {
        Sighting::Working => "working",
        Sighting::Asking(_) => "asking",
        Sighting::Resting { is_interrupted: false, .. } => "resting",
        Sighting::Resting { is_interrupted: true, .. } => "interrupted",
        Sighting::Unclear => "unclear",
    }
}

/// Each with its agent, its situation and its state.
fn all() -> Vec<([String; 3], String)> {
    let files = crate::bed::root("tests/fixtures/screens").read_dir().unwrap().flatten();
    let screen = |path: std::path::PathBuf| {
        let name = path.file_stem().unwrap().to_str().unwrap();
        let parts = Vec::from_iter(name.split('.').map(str::to_owned)).try_into().unwrap();
        (parts, std::fs::read_to_string(&path).unwrap())
    };
    files.map(|file| screen(file.path())).collect()
}

#[test]
fn each_is_read_as_its_label() {
    let mut wrong = Vec::new();
    for ([agent, situation, state], screen) in all() {
        let seen = read(&agent, &screen);
        let has_subject = match &seen {
            Sighting::Asking(text) => {
                ["touch", "database", "loop", "Allow?"].iter().any(|it| text.contains(it))
            }
            _ => true,
        };
        if word(&seen) != state || !has_subject {
            wrong.push(format!("{agent}.{situation}: {seen:?}, not {state}"));
        }
    }
    assert!(wrong.is_empty() && all().len() > 50, "{wrong:#?}");
}

#[test]
fn an_answer_that_quotes_a_dialog_or_a_spinner_is_no_request_and_no_work() {
    let quoted = "  ❯ 1. Yes\n    2. No\n  • Working (3s • esc to interrupt)\n  Allow once  esc interrupt\n  The end.\n";
    for ([agent, situation, _], screen) in all() {
        if situation.ends_with("answered") {
            let last_words = ["Line 7", "Part 2", "Worked for", "until the end"];
            let at = last_words.iter().find_map(|words| screen.rfind(words)).unwrap();
            let (above, below) = screen.split_at(at + screen[at..].find('\n').unwrap() + 1);
            let seen = read(&agent, &format!("{above}{quoted}{below}"));
            assert_eq!(word(&seen), "resting", "{agent}.{situation}");
            assert_ne!(seen, read(&agent, &screen), "new text must show in {agent}'s digest");
        }
    }
}
