//! Ready means that the work is over, and housekeeping is no turn.

use beacon_core::*;

use crate::script::check;

#[test]
fn only_a_shell_has_a_time_limit() {
    check("0 prompt a / 1 stop a sh1", "0 working / 1 background / 31 !ready");
    for task in ["job1", "watch1"] {
        check(
            &format!(
                "0 prompt a / 0.5 task {task} / 1 stop a {task} / 200 report b {task} / 201 stop b"
            ),
            "0 working / 1 background / 200 working / 201 ready !ready",
        );
    }
}

#[test]
fn a_watch_that_no_turn_started_holds_nothing_and_its_events_are_no_news() {
    check(
        "0 prompt a / 1 stop a watch1 / 50 report b watch1 / 51 stop b watch1",
        "0 working / 1 ready !ready / 50 working / 51 ready",
    );
}

#[test]
fn a_watch_holds_no_later_prompt_and_still_alerts_once_at_its_end() {
    check(
        "0 prompt a / 0.5 task watch1 / 1 stop a watch1 / 10 prompt b / 11 stop b watch1 \
         / 20 report c watch1 / 21 stop c watch1 / 90 report d watch1 / 91 stop d",
        "0 working / 1 background / 10 working / 11 background !ready \
         / 20 working / 21 background / 90 working / 91 ready !ready",
    );
}

#[test]
fn a_watch_that_is_stopped_lets_go() {
    check(
        "0 prompt a / 0 status:busy / 0.5 task watch1 / 1 stop a watch1 / 1 status:shells / 90 status:resting",
        "0 working / 1.15 background / 91.5 ready !ready",
    );
}

#[test]
fn an_agent_that_is_slow_to_wake_for_its_shell_is_not_ready_meanwhile() {
    let serving = "0 prompt a / 0 log:prompt a / 0 status:busy / 1 stop a sh1 / 1 log:stopped a / 1 status:shells";
    for (at, alert) in [(10, ""), (90, "31 !ready / ")] {
        let queue_first = format!("{at} log:queue / {at} status:resting");
        let rest_first = format!("{at} status:resting / {at}.4 log:queue");
        for shell_ends in [queue_first, rest_first] {
            let woken = at + 2;
            check(
                &format!("{serving} / {shell_ends} / {woken} status:busy / {woken} report b sh1"),
                &format!("0 working / 1.15 background / {alert}{woken} working"),
            );
        }
    }
}

#[test]
fn a_pause_during_the_leads_turn_is_awaited_after_it() {
    check(
        "0 prompt a / 1 task tm1 / 2 task-end tm1 / 20 stop a tm9 / 22 log:report a x / 23 stop a tm9",
        "0 working / 20.8 background / 22 working / 23.8 ready !ready",
    );
}

#[test]
fn a_machines_prompt_that_a_hook_took_for_a_persons_is_taken_back() {
    let world = check(
        "0 prompt a / 1 stop a / 60 prompt b / 60.2 log:scheduled b / 61 stop b / 61 log:stopped b",
        "0 working / 1 ready !ready / 60 working / 61.4 ready",
    );
    assert_eq!(world.session("s").unread.map(|unread| unread.at), Some(crate::script::at(1.0)));
}

#[test]
fn a_scheduled_prompt_does_not_cost_a_held_turn_its_alert() {
    let world = check(
        "0 prompt a / 0 log:prompt a / 1 stop a sub / 1 cron / 60 prompt b / 60.2 log:scheduled b \
         / 61 stop b sub / 90 report c sub / 91 stop c / 91 log:stopped c",
        "0 working / 1 background / 60.2 working / 61 background / 90 working / 91.4 ready !ready",
    );
    assert!(world.earlier_turns.is_empty());
}

#[test]
fn a_menu_is_no_turn_however_long_it_takes_to_open() {
    check("0 open / 1 status:busy / 1.1 status:menu", "0 idle");
    let slow = check("0 open / 1 status:busy / 2 status:menu", "0 idle / 1.6 working / 2 idle");
    assert_eq!(slow.turn().kind, TurnKind::Housekeeping);
}

#[test]
fn housekeeping_that_fails_is_not_announced() {
    let world = check("0 chore / 1 fail -", "0 working / 1 failed");
    assert!(!world.session("s").is_unread());
}

#[test]
fn a_quiet_run_is_tracked_and_never_unread_until_it_is_opened_again() {
    let quiet = "0 open / 0 quiet / 1 prompt a / 2 question x / 3 done x / 4 stop a";
    let timeline = "0 idle / 1 working / 2 attention / 3 working / 4 ready";
    assert!(!check(quiet, timeline).session("s").is_unread());
    check(
        &format!("{quiet} / 5 exit / 9 prompt b / 10 stop b"),
        &format!("{timeline} / 5 ended / 9 working / 10 ready !ready"),
    );
}
