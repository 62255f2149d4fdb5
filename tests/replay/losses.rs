//! Every recording again, with a source taken away or changed.

use beacon_core::Agent;

use super::player::{Loss, play};
use super::{judge, trace};

/// How long Beacon may take to follow the screen without a source.
const LAG_MS: i64 = 3000;
const LOSSES: [Loss; 6] = [
    Loss::Hooks,
    Loss::Files,
    Loss::Title,
    Loss::RenamedHooks,
    Loss::RenamedFiles,
    Loss::AllButScreen,
];

/// For each loss: the stretches that stay right, which `docs/quality.md` publishes, and how many
/// alerts are missed and needless. No pane may be wrong.
fn figures(agent: &str, more: &[Loss]) -> String {
    let traces = trace::in_folder(&Agent::named(agent), agent);
    let mut table = String::new();
    for loss in LOSSES.iter().chain(more) {
        let (mut right, mut total, mut missed, mut needless) = (0, 0, Vec::new(), Vec::new());
        for trace in &traces {
            let played = play(trace, Some(*loss));
            assert_eq!(played.wrong_panes.first(), None, "{} without {loss:?}", trace.name);
            let stretches = judge(&played, LAG_MS);
            total += stretches.len();
            right += stretches.iter().filter(|stretch| stretch.fault.is_none()).count();
            let name = trace.name.rsplit('/').next().unwrap();
            for (is_request, what) in [(true, "request"), (false, "outcome")] {
                let count = |alerts: &[String]| {
                    alerts.iter().filter(|kind| (*kind == "attention") == is_request).count()
                };
                let (sent, due) = (count(&played.alerts), count(&trace.expected.alerts));
                missed.extend((sent..due).map(|_| format!("{name} ({what})")));
                needless.extend((due..sent).map(|_| format!("{name} ({what})")));
            }
        }
        let due: usize = traces.iter().map(|trace| trace.expected.alerts.len()).sum();
        table += &format!("{loss:?}: {right} of {total} stretches; {due} alerts are due\n");
        for (word, names) in [("missed", missed), ("needless", needless)] {
            table.extend(
                (!names.is_empty())
                    .then(|| format!("  {} {word}: {}\n", names.len(), names.join(", "))),
            );
        }
    }
    table
}

macro_rules! each {
    ($($agent:ident $more:expr),+) => {$(
        #[test]
        fn $agent() {
            let table = figures(stringify!($agent), &$more);
            insta::assert_snapshot!(table);
        }
    )+};
}

each!(
    claude [Loss::StatusFile, Loss::Log, Loss::Exits],
    codex [Loss::Notify, Loss::Log, Loss::Index, Loss::Exits],
    gemini [],
    copilot [Loss::StatusFile, Loss::Log],
    opencode [],
    pi []
);
