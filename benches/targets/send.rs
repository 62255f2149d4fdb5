//! What `send --wait` adds to a turn, with a stand-in agent that answers at once.

use serde_json::json;

use crate::bed::until;
use crate::measure::{interleaved, plain_bed, timed, under, wake_ups};

pub fn wait() {
    let bed = plain_bed();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    let log = bed.text("home/api-1.jsonl");
    let hook = |event| agent.hook_line(event, json!({"transcript_path": log}));
    let write = |fields: &str| {
        format!(
            r#"echo "{{\"timestamp\": \"$(date -u +%FT%T.%3NZ)\", {}}}" >> {log}"#,
            fields.replace('"', "\\\"")
        )
    };
    let draw = r"printf '\033[2J\033[H────\n❯ \n────\033[2;3H'".to_owned();
    let turn = [
        draw.clone(),
        hook("UserPromptSubmit"),
        write(r#""type": "user", "message": {"content": "Go on"}"#),
        write(
            r#""type": "assistant", "message": {"id": "$RANDOM", "content": "Done.", "stop_reason": "end_turn"}"#,
        ),
        hook("Stop"),
        write(r#""type": "system", "subtype": "turn_duration""#),
    ];
    agent.shell(&format!(
        "({draw}; while read -r line; do {}; done) < /dev/tty > /dev/tty &",
        turn.join("; ")
    ));
    agent.hook("SessionStart", json!({"transcript_path": log}));
    let send = || {
        std::thread::sleep(std::time::Duration::from_secs(1));
        timed(|| assert_eq!(bed.ok(&["send", &agent.pane, "Go on", "--wait"]), "Done.\n"))
    };
    let [whole] = interleaved(11, || [send()]);
    under("`send --wait` on a turn that takes no time, ms", whole, 500.0);

    // Beacon would believe a screen that stays at rest, since this turn writes no log.
    let busy = r"\033[2J\033[H✻ Thinking… (3s · esc to interrupt)\n\n────\n❯ \n────\n  esc to interrupt\033[4;3H";
    agent.shell(&format!("printf '{busy}' > /dev/tty"));
    agent.prompt("long");
    // Past the time for which titles are read more often.
    std::thread::sleep(std::time::Duration::from_secs(12));
    let alone = wake_ups(bed.daemon_pid(), 10);
    let _sending = bed.background("sent", &["send", &agent.pane, "Next", "--wait"]);
    until(|| bed.sessions(), |sessions| sessions[0]["queued"] == 1);
    std::thread::sleep(std::time::Duration::from_secs(6));
    println!("  wake-ups a second in a turn: {alone:.1}");
    under("the same with a waiting `send`", wake_ups(bed.daemon_pid(), 10), alone + 2.0);
}
