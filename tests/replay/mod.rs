//! Replays the recordings of the real agents. `--nocapture` shows the figures in `docs/quality.md`.

mod feed;
mod fuzz;
mod launches;
mod losses;
mod machine;
mod player;
mod screens;
mod trace;
mod work;

use beacon_core::{Agent, State};
use player::{Played, TICK_MS, Tick, play};

/// How long Beacon may take to follow the screen.
const LAG_MS: i64 = 1000;
/// A label starts at the line after which the screen was captured, and a log can be a little ahead.
const LEAD_MS: i64 = 150;

/// One stretch of one label in one pane.
struct Stretch {
    /// Until Beacon showed it. `None` if it never did.
    lag_ms: Option<i64>,
    fault: Option<String>,
}

/// At every tick Beacon must show the label, or one that it had less than `lag_ms` ago and that
/// Beacon has not moved past.
fn judge(played: &Played, lag_ms: i64) -> Vec<Stretch> {
    let mut stretches = Vec::new();
    for (pane, ticks) in &played.ticks {
        let mut offset = 0;
        for stretch in ticks.chunk_by(|a, b| a.truth == b.truth) {
            let reached = stretch.iter().position(|tick| tick.shown == tick.truth);
            let is_wrong = |(index, tick): &(usize, &Tick)| {
                let recent = &ticks
                    [(offset + index).saturating_sub((lag_ms / TICK_MS) as usize)..offset + index];
                let lagging = reached.is_none_or(|reached| *index < reached)
                    && recent.iter().any(|then| then.truth == tick.shown);
                let starting = reached.is_none_or(|reached| *index < reached)
                    && offset + index < (lag_ms / TICK_MS) as usize
                    && tick.shown == State::Idle;
                let mut coming = ticks[offset + index..].iter().take((LEAD_MS / TICK_MS) as usize);
                !(lagging || starting || coming.any(|soon| soon.truth == tick.shown))
            };
            let fault = stretch.iter().enumerate().find(is_wrong);
            stretches.push(Stretch {
                lag_ms: reached.map(|index| index as i64 * TICK_MS),
                fault: fault.map(|(_, tick)| {
                    format!("{pane} at {} ms: {:?}, not {:?}", tick.at_ms, tick.shown, tick.truth)
                }),
            });
            offset += stretch.len();
        }
    }
    stretches
}

#[test]
fn every_trace_gives_the_true_state_pane_and_alerts() {
    let traces = trace::all();
    assert_eq!(traces.len(), 98);
    check(&traces, &[Agent::named("claude"), Agent::named("codex")]);
}

#[test]
fn so_does_every_trace_of_gemini_copilot_opencode_and_pi() {
    let agents = ["gemini", "copilot", "opencode", "pi"].map(Agent::named);
    let traces =
        Vec::from_iter(agents.iter().flat_map(|agent| trace::in_folder(agent, agent.name())));
    assert_eq!(traces.len(), 108);
    check(&traces, &agents);
}

fn check(traces: &[trace::Trace], agents: &[Agent]) {
    let mut faults = Vec::new();
    for agent in agents {
        let (mut lags, mut total) = (Vec::new(), 0);
        for trace in traces.iter().filter(|trace| trace.agent == *agent) {
            let played = play(trace, None);
            let stretches = judge(&played, LAG_MS);
            total += stretches.len();
            lags.extend(stretches.iter().filter_map(|stretch| stretch.lag_ms));
            let mut wrong: Vec<_> =
                stretches.into_iter().filter_map(|stretch| stretch.fault).collect();
            wrong.extend(played.wrong_panes.first().cloned());
            let mut lost = Vec::from_iter(played.lost.iter().map(|lost| lost.word()));
            // The recordings of its terminal have no database.
            lost.retain(|lost| (agent.name(), *lost) != ("opencode", "log"));
            if lost != trace.expected.blind {
                wrong.push(format!("called blind for {lost:?}"));
            }
            if played.alerts != trace.expected.alerts {
                wrong.push(format!("alerts {:?}, not {:?}", played.alerts, trace.expected.alerts));
            }
            if !wrong.is_empty() {
                faults.push(format!("{}: {}\n{}", trace.name, wrong.join("; "), played.journal));
            }
        }
        lags.sort();
        let at = |percent: usize| lags[(lags.len() - 1) * percent / 100];
        println!(
            "{}: {total} stretches, {} shown; lag median {} ms, p95 {} ms, worst {} ms",
            agent.name(),
            lags.len(),
            at(50),
            at(95),
            at(100)
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
