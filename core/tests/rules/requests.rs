//! Needing attention.

use std::time::Duration;

use crate::script::check;

#[test]
fn the_idle_notice_is_no_request() {
    check("0 prompt a / 1 stop a / 61 idle-notice", "0 working / 1 ready !ready");
    check("0 prompt a / 1 fail a / 61 idle-notice", "0 working / 1 failed !failed");
}

#[test]
fn a_reminder_repeats_no_request_and_stands_in_for_a_missed_one() {
    check(
        "0 prompt a / 1 permission x / 7 reminder / 9 done x",
        "0 working / 1 attention !attention / 9 working",
    );
    check("0 prompt a / 7 reminder / 9 done x", "0 working / 7 attention !attention / 9 working");
}

#[test]
fn a_request_clears_when_it_is_answered_and_not_when_its_command_ends() {
    let world = check(
        "0 prompt a / 0 status:busy / 1 permission x / 1.1 status:waiting / 4.1 status:busy / 90 done x",
        "0 working / 1.1 attention !attention / 4.1 working",
    );
    assert_eq!(world.turn().waited, Duration::from_secs(3));
    assert!(!world.session("s").is_unread());
}

#[test]
fn escape_on_a_dialog_clears_it_with_no_hook() {
    check(
        "0 prompt a / 0 status:busy / 1 permission x / 1 status:waiting / 4 status:resting",
        "0 working / 1 attention !attention / 4.65 interrupted",
    );
}

#[test]
fn requests_are_tracked_one_by_one() {
    let world = check(
        "0 prompt a / 1 permission x *one / 2 tool y *two / 3 done y *two / 3 batch *two / 3 batch / 4 permission z / 5 done z / 8 done x *one",
        "0 working / 1 attention !attention / 4 !attention / 8 working",
    );
    assert_eq!(world.turn().waited, Duration::from_secs(7));
}

#[test]
fn a_denial_that_lets_the_turn_go_on_clears_the_request() {
    check(
        "0 prompt a / 1 permission x / 3 batch",
        "0 working / 1 attention !attention / 3 working",
    );
}

#[test]
fn an_approval_that_someone_else_takes_is_no_request() {
    check("0 prompt a / 0 log:reviewer / 1 permission x / 5 done x", "0 working");
    check("0 prompt a / 0 title:busy / 1 permission x / 2 title:busy / 5 done x", "0 working");
    check("0 prompt a / 0 status:busy / 1 permission x / 60 done x", "0 working");
}

#[test]
fn a_dialog_that_no_hook_explains_is_a_request_and_a_late_hook_adds_no_second() {
    let world = check(
        "0 prompt a / 0 status:busy / 1 status:waiting / 2 permission x",
        "0 working / 1.25 attention !attention",
    );
    assert_eq!(world.session("s").requests[0].ask.tool.as_deref(), Some("Bash"));
}

#[test]
fn a_question_that_hook_and_log_both_tell_alerts_once() {
    check(
        "0 prompt a / 1 log:question q / 1.1 question q / 5 done q / 5.1 log:question q @1",
        "0 working / 1 attention !attention / 5 working",
    );
}

#[test]
fn a_plan_is_a_request_in_place_of_an_outcome() {
    check(
        "0 log:prompt a / 1 log:plan / 2 log:stopped a / 30 log:prompt b / 32 log:stopped b",
        "0 working / 2.4 attention !attention / 30 working / 32.4 ready !ready",
    );
}

#[test]
fn an_acknowledged_request_still_waits() {
    let world = check("0 prompt a / 1 permission x / 2 ack", "0 working / 1 attention !attention");
    assert!(!world.session("s").is_unread());
}

#[test]
fn a_request_that_the_agent_answers_by_itself_never_shows_however_late_both_are_told() {
    check("0 prompt a / 2 soon x @1 / 2.1 done x @1.01", "0 working");
    check("0 prompt a / 2 soon x @1", "0 working / 2.25 attention !attention");
}
