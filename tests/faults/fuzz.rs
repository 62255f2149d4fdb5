//! Seeded fuzzing of what Beacon reads. `tests/replay/fuzz.rs` has the agents' payloads and files.

use beacon_proto::v1::{Event, State};
use beacon_proto::{spool, time};
use fastrand::Rng;
use prost::Message;
use serde_json::{Value, json};

use crate::bed::{Bed, declaration, rounds, until};

const AWKWARD: [&str; 22] = [
    "",
    " ",
    "\n",
    "\r\n",
    "\t",
    "\u{feff}",
    "\0",
    "\x1b]0;",
    "é",
    "日本",
    "🙂",
    "\u{202e}",
    "\"",
    "'",
    "\\",
    "#{",
    "#(",
    "[",
    "}",
    ";",
    "=",
    "9999999999999999999999",
];

/// The text with a few pieces cut, repeated or put in.
pub fn garble(random: &mut Rng, text: &str) -> String {
    let mut chars: Vec<char> = text.chars().collect();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=chars.len());
        let end = chars.len().min(start + random.usize(..8));
        let piece = match random.u8(..3) {
            0 => Vec::new(),
            1 => chars[start..end].repeat(2),
            _ => random.choice(AWKWARD).unwrap().chars().collect(),
        };
        chars.splice(start..end, piece);
    }
    chars.into_iter().collect()
}

/// Changes one value somewhere in it, so that it stays JSON.
pub fn twist(random: &mut Rng, value: &mut Value) {
    let go_down = random.u8(..8) > 0;
    match value {
        Value::Object(fields) if go_down && !fields.is_empty() => {
            let index = random.usize(..fields.len());
            twist(random, fields.values_mut().nth(index).unwrap());
        }
        Value::Array(items) if go_down && !items.is_empty() => {
            let index = random.usize(..items.len());
            twist(random, &mut items[index]);
        }
        Value::String(text) if random.bool() => *text = garble(random, text),
        _ => {
            let others =
                [json!(null), json!([]), json!({}), json!(""), json!(-1), json!(true), json!(0.5)];
            *value = random
                .choice([&others[..], &[json!(i64::MAX), json!(i64::MIN), json!([value])]].concat())
                .unwrap();
        }
    }
}

fn assert_unharmed(bed: &Bed, pid: u32) {
    for command in ["status", "export", "stats", "daemon restart", "status"] {
        assert!(command != "daemon restart" || bed.daemon_pid() == pid);
        assert!(!bed.ok(&command.split(' ').collect::<Vec<_>>()).contains('\x1b'));
    }
    assert!(!bed.read("beacon/beacond.log").contains("panicked"));
    assert!(!bed.beacon(&["health"]).out.contains("set aside"));
}

#[test]
fn no_event_harms_the_daemon_through_the_socket_or_the_spool() {
    let (bed, mut random) = (Bed::started(), Rng::with_seed(1));
    let pid = bed.daemon_pid();
    let events: Vec<_> = (0..rounds(2000, 40_000))
        .filter_map(|_| {
            let state = random
                .choice([State::Working, State::Attention, State::Ready, State::Failed])
                .unwrap();
            let mut stamp = time::timestamp(time::now_ms());
            stamp.seconds = random
                .choice(
                    [stamp.seconds; 5]
                        .into_iter()
                        .chain([0, -1 << 40, 1 << 37, i64::MAX, i64::MIN])
                        .collect::<Vec<_>>(),
                )
                .unwrap();
            let event = Event {
                time: Some(stamp),
                cwd: Some(garble(&mut random, "/projects/api")),
                origin: Some(beacon_hook::capture("tool", None))
                    .filter(|_| random.bool())
                    .map(|origin| beacon_proto::v1::Origin { route: None, ..origin }),
                ..declaration(&random.u8(..20).to_string(), state)
            };
            let mut bytes = event.encode_to_vec();
            let index = random.usize(..bytes.len());
            bytes[index] ^= random.u8(..) * u8::from(random.bool());
            Event::decode(&bytes[..]).ok()
        })
        .collect();
    let (sent, spooled) = events.split_at(events.len() / 2);
    spooled.iter().for_each(|event| spool::write(&bed.paths().spool(), event.clone()).unwrap());
    for refusal in bed.send(sent.to_vec()).into_iter().filter_map(Result::err) {
        assert_eq!(refusal.code(), tonic::Code::InvalidArgument, "{refusal}");
    }
    until(|| bed.path("beacon/spool").read_dir().unwrap().count(), |files| *files == 0);
    assert_unharmed(&bed, pid);
}

#[test]
fn a_settings_file_is_either_refused_untouched_or_edited_and_restored() {
    let (bed, mut random) = (Bed::started(), Rng::with_seed(2));
    let hooks = json!({"model": "x", "hooks": {"Stop": [{"matcher": "", "hooks": [{"type": "command", "command": "say done"}]}]}});
    for round in 0..rounds(60, 3000) {
        let mut twisted = hooks.clone();
        twist(&mut random, &mut twisted);
        let (agent, file, text) = match round % 3 {
            0 => ("claude", "home/.claude/settings.json", format!("{twisted:#}")),
            1 => {
                ("claude", "home/.claude/settings.json", garble(&mut random, &format!("{hooks:#}")))
            }
            _ => (
                "codex",
                "home/.codex/config.toml",
                garble(&mut random, "# mine\nmodel = \"o3\"\n\n[tui]\nnotify = [\"a\"]\n"),
            ),
        };
        bed.write(file, &text);
        let output = bed.beacon(&["install", "--apply", "--no-service", "--agent", agent]);
        if output.code == 0 {
            assert!(
                bed.read(file).contains("beacon-hook") || output.err.contains("is taken"),
                "{text:?}"
            );
            let again = bed.json(&["install", "--no-service", "--agent", agent]);
            assert_eq!(again["changes"], json!([]), "{text:?}");
            bed.ok(&["uninstall", "--apply", "--agent", agent]);
        } else {
            assert!(output.code == 1 && output.err.contains(file), "{text:?}: {output:?}");
        }
        assert_eq!(bed.read(file), text);
    }
}

#[test]
fn a_config_file_is_either_refused_untouched_or_edited() {
    let (bed, mut random) = (Bed::started(), Rng::with_seed(3));
    let clean = "# mine\npreviews = true\nretention = { history = \"3d\" }\n\n[alerts]\nsound = true # loud\n";
    let saved = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.trim().to_owned(),
        String::new(),
    ];
    let garbled: Vec<_> = (0..rounds(60, 3000)).map(|_| garble(&mut random, clean)).collect();
    for text in saved.iter().chain(&garbled) {
        bed.write("beacon/config.toml", text);
        let output = bed.beacon(&["notifications", "sound", "off"]);
        if output.code == 0 || saved.contains(text) {
            assert_eq!(bed.json(&["notifications"])["sound"], false, "{text:?}");
            assert_eq!(bed.read("beacon/config.toml").contains("# mine"), text.contains("# mine"));
        } else {
            assert!(output.err.contains("config.toml: line "), "{text:?}: {output:?}");
            assert_eq!(&bed.read("beacon/config.toml"), text);
        }
    }
}

#[test]
fn no_name_or_title_in_tmux_moves_a_session_or_harms_the_daemon() {
    let (bed, mut random) = (Bed::started(), Rng::with_seed(4));
    let (tmux, pid) = (bed.tmux("default"), bed.daemon_pid());
    let agent = tmux.agent("claude", "api");
    agent.prompt("a");
    for _ in 0..rounds(40, 2000) {
        // These would be special to the test's own command line.
        let mut name = || {
            format!(
                "x{}x",
                garble(&mut random, "%0\t1 | ⠋ api").replace('\0', "").replace('#', "##")
            )
        };
        tmux.run(&[
            "rename-window",
            "-t",
            &agent.pane,
            &name(),
            ";",
            "select-pane",
            "-t",
            &agent.pane,
            "-T",
            &name(),
        ]);
        bed.ok(&["health"]);
        let session = agent.session();
        assert_eq!(
            (&session["pane"]["id"], &session["state"]),
            (&json!(agent.pane), &json!("working"))
        );
    }
    assert_unharmed(&bed, pid);
}

#[test]
fn no_link_or_date_crashes_its_reader() {
    let (bed, mut random) = (Bed::started(), Rng::with_seed(5));
    for _ in 0..rounds(40, 2000) {
        let link = garble(&mut random, "beacon://event/k3f9%40dev").replace('\0', "");
        let refusal = bed.fails(&["gui", "--", &link]);
        assert!(!refusal.contains("panicked") && !refusal.contains('\x1b'), "{refusal}");
        let date = random.choice(["2026-03-17T09:30:00+01:00", "17 Mar 2026", "70d"]).unwrap();
        let until = format!("--until={}", garble(&mut random, date).replace('\0', ""));
        let output = bed.beacon(&["stats", &until]);
        assert!(output.code == 0 || output.code == 2, "{until}: {output:?}");
    }
}
