//! Agents that only their screens tell of: how soon a need alerts, and what they cost.

use std::time::Duration;

use crate::bed::{Bed, FakeAgent, root, until};
use crate::measure::{cpu_percent, percentile, timed, under};

const ROUNDS: usize = 12;

/// The shell command that draws one of Claude's recorded screens.
fn draw(situation: &str) -> String {
    let screen = root(&format!("tests/fixtures/screens/claude.{situation}.txt"));
    format!("{{ printf '\\033[H\\033[J'; cat {}; }} > $(tty <&3)", screen.display())
}

fn show(agent: &FakeAgent, situation: &str) {
    agent.shell(&format!("exec 3<&0; {}", draw(situation)));
}

pub fn by_screen() {
    let bed = Bed::new().impatient();
    bed.configure("", "banners = false");
    bed.ok(&["daemon", "start"]);
    let tmux = bed.tmux("default");
    let start = |index: usize| {
        let agent = tmux.agent("claude", &format!("p{index}"));
        show(&agent, "answered.resting");
        agent
    };
    let agent = start(0);
    std::thread::sleep(Duration::from_secs(5));
    let (mut requests, mut answers) = (Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        for (situation, lags) in
            [("permission.asking", &mut requests), ("answered.resting", &mut answers)]
        {
            show(&agent, "thinking.working");
            // Far enough apart not to be merged, and at each phase of the daemon's looks.
            std::thread::sleep(Duration::from_millis(6000 + 43 * round as u64));
            let before = bed.alerts().len();
            lags.push(timed(|| {
                show(&agent, situation);
                until(|| bed.alerts().len(), |alerts| *alerts > before);
            }));
        }
    }
    assert_eq!(bed.alerts().len(), 2 * ROUNDS);
    under("from a dialog to its alert at worst, ms", percentile(&requests, 100), 3000.0);
    under("from an answer to its alert at worst, ms", percentile(&answers, 100), 3000.0);

    for agent in [agent].into_iter().chain((1..20).map(start)) {
        agent.shell(&format!("(while sleep 0.1; do {}; done &)", draw("thinking.working")));
    }
    until(|| bed.json(&["status", "--summary"])["running"].clone(), |running| *running == 20);
    std::thread::sleep(Duration::from_secs(12));
    under("20 at work, % of a core", cpu_percent(bed.daemon_pid(), 30), 1.5);
}
