//! How long each kind of reported end waits to be believed: one test for each `EndCase`.

use crate::script::check;

#[test]
fn already_at_rest_is_believed_at_once() {
    check(
        "0 prompt a / 0 log:prompt a / 0 status:busy / 2 status:resting / 2.3 stop a",
        "0 working / 2.3 ready !ready",
    );
}

#[test]
fn queued_with_an_exact_reading_waits_for_rest() {
    check(
        "0 prompt a / 0 status:busy / 1 prompt a / 2 fail a / 60 status:resting",
        "0 working / 60.5 failed !failed",
    );
}

#[test]
fn a_prompt_in_the_logs_queue_is_awaited_until_it_starts_or_leaves() {
    let resting = "0 prompt a / 0 log:prompt a / 0 status:busy / 1 log:queue / 2 stop a \
                   / 2 log:stopped a / 2 status:resting";
    check(&format!("{resting} / 4 status:busy / 4 log:prompt b"), "0 working");
    check(&format!("{resting} / 3 log:unqueue"), "0 working / 3 ready !ready");
    check(resting, "0 working / 5 ready !ready");
}

#[test]
fn queued_with_hooks_only_is_believed_at_once() {
    check("0 prompt a / 1 prompt a / 2 stop a", "0 working / 2 ready !ready");
}

#[test]
fn queued_waits_a_bounded_time_for_the_next_turn() {
    check(
        "0 prompt a / 0 log:prompt a / 1 prompt a / 2 log:stopped a",
        "0 working / 5 ready !ready",
    );
    check("0 prompt a / 1 prompt a / 2 interrupt a", "0 working / 5 interrupted");
    check("0 prompt a / 0 status:busy / 1 prompt a / 2 stop a helper", "0 working / 5 background");
}

#[test]
fn failed_while_busy_waits_a_moment() {
    check("0 prompt a / 0 status:busy / 2 fail a", "0 working / 2.4 failed !failed");
}

#[test]
fn cut_short_is_believed_at_once() {
    check("0 prompt a / 0 status:busy / 2 interrupt a", "0 working / 2 interrupted");
    check("0 prompt a / 0 title:busy / 2 fail a", "0 working / 2 failed !failed");
}

#[test]
fn subagents_running_is_background_at_once() {
    check("0 prompt a / 0 status:busy / 2 stop a helper", "0 working / 2 background");
}

#[test]
fn stopped_while_busy_waits_a_bounded_time_for_rest() {
    check("0 prompt a / 0 status:busy / 2 log:stopped a", "0 working / 5 ready !ready");
}

#[test]
fn stopped_waits_a_moment() {
    check("0 log:prompt a / 2 log:stopped a", "0 working / 2.4 ready !ready");
    check("0 prompt a / 0 title:busy / 2 log:stopped a", "0 working / 2.4 ready !ready");
}

#[test]
fn a_running_stop_hook_waits_for_rest() {
    check(
        "0 prompt a / 0 status:busy / 2 stop a / 60 status:resting",
        "0 working / 60.15 ready !ready",
    );
    check(
        "0 prompt a / 0 title:busy / 2 stop a / 60 title:resting",
        "0 working / 60.4 ready !ready",
    );
}

#[test]
fn awaiting_the_log_waits_a_bounded_time() {
    check("0 prompt a / 0 log:prompt a / 2 stop a", "0 working / 5 ready !ready");
}

#[test]
fn sampled_at_rest_waits_a_moment() {
    check(
        "0 prompt a / 0 title:busy / 1.9 title:resting / 2 stop a",
        "0 working / 2.4 ready !ready",
    );
}

#[test]
fn no_second_source_is_believed_at_once() {
    check("0 prompt a / 2 stop a", "0 working / 2 ready !ready");
    check("0 prompt a / 2 notify:stopped a", "0 working / 2 ready !ready");
    check("0 prompt a / 1 title:resting / 2 stop a", "0 working / 2 ready !ready");
}
