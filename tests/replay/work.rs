//! Claude Code's teammates, watches, schedules and side conversations.

use beacon_core::{Agent, TurnKind};

use super::player::play;
use super::{LAG_MS, judge, trace};

#[test]
fn background_work_gives_the_true_state_and_alerts_and_only_prompts_are_turns() {
    for trace in trace::in_folder(&Agent::named("claude"), "claude-work") {
        let played = play(&trace, None);
        let context = format!("{}\n{}", trace.name, played.journal);
        let faults =
            Vec::from_iter(judge(&played, LAG_MS).into_iter().filter_map(|stretch| stretch.fault));
        assert!(faults.is_empty() && played.wrong_panes.is_empty(), "{faults:?} in {context}");
        assert_eq!(played.alerts, trace.expected.alerts, "{context}");
        for summary in &played.requests {
            assert_eq!(summary.as_deref(), Some("Bash: ./slow.sh 2"), "{context}");
        }
        let prompted = played.turns.values().filter(|kind| **kind == TurnKind::Prompted);
        let answers = played.alerts.iter().filter(|kind| *kind == "ready");
        assert_eq!(prompted.count(), answers.count(), "{context}");
    }
}
