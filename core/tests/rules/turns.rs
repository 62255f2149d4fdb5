//! Turns and their outcomes.

use std::time::Duration;

use beacon_core::{Group, Input, Outcome, Policy, Tracker};

use crate::script::{World, at, check, observation};

#[test]
fn a_turn_has_a_duration_and_stays_unread_until_acknowledged() {
    let mut world =
        check("0 open / 1 prompt a / 10 stop a", "0 idle / 1 working / 10 ready !ready");
    assert_eq!(world.turn().duration(world.now), Duration::from_secs(9));
    assert_eq!(world.session("s").group(), Group::Ready);
    assert_eq!(world.play("4000 ack").session("s").group(), Group::Recent);
}

#[test]
fn the_next_prompt_clears_unread() {
    let world =
        check("0 prompt a / 2 fail a / 5 prompt b", "0 working / 2 failed !failed / 5 working");
    assert!(!world.session("s").is_unread());
}

#[test]
fn an_interrupt_is_silent_whichever_source_tells() {
    check("0 prompt a / 3 interrupt a", "0 working / 3 interrupted");
    check("0 prompt a / 3 log:interrupt a", "0 working / 3 interrupted");
    check(
        "0 prompt a / 0 status:busy / 1 log:prompt a @0 / 3 status:resting",
        "0 working / 3.65 interrupted",
    );
}

#[test]
fn an_exit_closes_an_open_turn_and_leaves_a_finished_one() {
    let open = check("0 prompt a / 3 exit", "0 working / 3 ended");
    assert_eq!(open.turn().end().unwrap().outcome, Outcome::Ended);
    assert!(!open.session("s").is_listed());
    let finished = check("0 prompt a / 2 stop a / 3 exit", "0 working / 2 ready !ready / 3 ended");
    assert_eq!(finished.turn().end().unwrap().at, at(2.0));
    assert!(finished.session("s").is_listed());
}

#[test]
fn subagents_hold_the_alert_until_the_last_one_ends() {
    let world = check(
        "0 prompt a / 2 stop a one two / 100 task-end one / 101 report b one / 102 stop b two / 200 task-end two / 201 report c two / 202 stop c",
        "0 working / 2 background / 101 working / 102 background / 201 working / 202 ready !ready",
    );
    assert_eq!(world.turn().started_at, at(0.0));
}

#[test]
fn a_subagent_whose_report_never_comes_holds_nothing() {
    check(
        "0 prompt a / 2 stop a one / 9 task-end one",
        "0 working / 2 background / 12 ready !ready",
    );
}

#[test]
fn a_shell_holds_the_alert_for_a_bounded_time_and_only_in_its_own_turn() {
    let world = check(
        "0 prompt a / 2 stop a shell / 50 prompt b / 52 stop b shell",
        "0 working / 2 background / 32 !ready / 50 working / 52 background !ready",
    );
    assert_eq!(world.earlier_turns[0].duration(world.now), Duration::from_secs(2));
}

#[test]
fn a_report_reopens_an_announced_turn_which_alerts_again() {
    let world = check(
        "0 prompt a / 2 stop a shell / 90 report b shell / 92 stop b",
        "0 working / 2 background / 32 !ready / 90 working / 92 ready !ready",
    );
    assert!(world.earlier_turns.is_empty());
}

#[test]
fn a_report_long_after_the_outcome_is_a_turn_of_its_own() {
    let world = check(
        "0 prompt a / 2 stop a shell / 900 report b shell / 902 stop b",
        "0 working / 2 background / 32 !ready / 900 working / 902 ready !ready",
    );
    let lengths =
        [&world.earlier_turns[0], world.turn()].map(|turn| turn.duration(world.now).as_secs());
    assert_eq!(lengths, [2, 2]);
}

#[test]
fn a_machine_made_prompt_joins_the_open_turn_or_is_recorded_quietly() {
    let joined = check(
        "0 prompt a / 1 scheduled b / 1.5 prompt c *helper / 2 stop b",
        "0 working / 2 ready !ready",
    );
    assert_eq!(joined.turn().started_at, at(0.0));
    let quiet = check(
        "0 prompt a / 1 stop a / 9 scheduled b / 10 stop b / 20 report c stranger / 21 stop c",
        "0 working / 1 ready !ready / 9 working / 10 ready / 20 working / 21 ready",
    );
    assert_eq!(quiet.session("s").unread.unwrap().at, at(1.0));
}

#[test]
fn with_hooks_alone_a_blocked_stop_reopens_and_the_real_end_is_announced() {
    check(
        "0 prompt a / 2 stop a / 3 tool x / 5 stop-again a",
        "0 working / 2 ready !ready / 3 working / 5 ready !ready",
    );
    check("0 prompt a / 2 stop a / 5 stop-again a", "0 working / 2 ready !ready / 5 !ready");
}

#[test]
fn with_a_status_file_a_blocked_stop_is_never_announced() {
    check(
        "0 prompt a / 0 status:busy / 2 stop a / 300 tool x / 305 stop-again a / 305.2 status:resting",
        "0 working / 305.35 ready !ready",
    );
}

#[test]
fn a_blink_of_rest_neither_ends_a_queue_nor_outruns_an_interrupt() {
    check(
        "0 prompt a / 0 status:busy / 1 prompt a / 2 stop a / 2.1 status:resting / 2.4 status:busy / 2.5 log:prompt b",
        "0 working",
    );
    check(
        "0 prompt a / 0 status:busy / 2 stop a / 3 status:resting / 3.1 interrupt a",
        "0 working / 3.1 interrupted",
    );
    check(
        "0 prompt a / 0 status:busy / 1 prompt a / 2 interrupt a / 2.1 log:prompt b @1.9 / 3 stop b / 3 status:resting / 3 log:stopped b",
        "0 working / 3.15 ready !ready",
    );
}

#[test]
fn one_end_reported_twice_is_one_outcome() {
    let world = check(
        "0 prompt a / 2 stop a / 2.3 notify:stopped other / 9 fail a",
        "0 working / 2 ready !ready",
    );
    assert_eq!(world.turn().duration(world.now), Duration::from_secs(2));
}

#[test]
fn an_unknown_turn_id_belongs_to_the_open_turn() {
    check("0 prompt a / 2 stop other", "0 working / 2 ready !ready");
}

#[test]
fn a_late_stop_leaves_a_newer_turn_working() {
    let world = check("0 prompt a / 5 prompt b / 6 stop a @3 / 7 fail a", "0 working");
    assert_eq!(world.earlier_turns.last().unwrap().end().unwrap().outcome, Outcome::Ready);
}

#[test]
fn a_completion_with_no_work_seen_is_history_until_its_prompt_arrives() {
    assert!(!check("5 stop a", "5 ready").session("s").is_unread());
    assert_eq!(check("5 notify:stopped a", "").tracker.sessions().count(), 0);
    assert_eq!(check("5 stop a / 6 prompt a @1", "5 ready / 6 !ready").turn().started_at, at(1.0));
}

#[test]
fn a_session_start_neither_starts_nor_ends_work() {
    check(
        "0 open / 1 prompt a / 2 open / 3 stop a / 4 open",
        "0 idle / 1 working / 3 ready !ready",
    );
}

#[test]
fn a_new_prompt_retires_a_turn_that_never_closed() {
    let world = check("0 prompt a / 60 prompt b / 62 stop b", "0 working / 62 ready !ready");
    assert_eq!(world.turn().started_at, at(60.0));
    assert_eq!(world.earlier_turns[0].end().unwrap().outcome, Outcome::Interrupted);
}

#[test]
fn silence_is_no_news() {
    check("0 prompt a / 1 tool x / 86000 sweep", "0 working");
    check("0 prompt a / 1 title:resting / 5 title:resting", "0 working");
}

#[test]
fn a_replay_alerts_only_for_what_is_still_true() {
    let mut world = World::new();
    world.now = at(100.0);
    for (seconds, step) in [
        (0.0, "prompt a"),
        (1.0, "permission x"),
        (2.0, "done x"),
        (3.0, "fail a"),
        (9.0, "prompt b"),
        (12.0, "stop b"),
    ] {
        world.tracker.apply(Input::Observed(Box::new(observation("s", seconds, step))), world.now);
    }
    world.settle();
    assert_eq!(world.timeline, ["100 ready !ready"]);
}

#[test]
fn an_old_log_gives_the_state_and_no_alert() {
    let mut world = World::new();
    world.play("100 log:prompt a @1 / 100 log:stopped a @9");
    assert!(world.alerts.is_empty() && world.timeline.last().unwrap() == "100 ready");
    check("100 log:prompt a @1 / 110 log:stopped a", "100 working / 110.4 ready !ready");
}

#[test]
fn time_asleep_is_no_part_of_a_turn() {
    let mut world = World::new();
    world.play("0 prompt a").apply(1010.0, Input::Slept(Duration::from_secs(1000)));
    assert_eq!(world.play("1015 stop a").turn().duration(at(0.0)), Duration::from_secs(15));
}

#[test]
fn sleep_is_not_taken_from_a_turn_that_had_come_to_rest_nor_counted_as_waiting() {
    let mut world = World::new();
    world.play("0 log:prompt a / 50 log:plan / 60 log:stopped a");
    world.apply(9000.0, Input::Slept(Duration::from_secs(8000)));
    world.play("9010 log:prompt b / 9020 permission x");
    assert_eq!(world.earlier_turns[0].duration(at(0.0)), Duration::from_secs(60));
    world.apply(10_030.0, Input::Slept(Duration::from_secs(1000)));
    assert_eq!(world.play("10035 done x").turn().waited, Duration::from_secs(15));
}

#[test]
fn a_restart_does_not_take_a_slow_stop_hook_or_its_dialog_for_the_end() {
    check(
        "0 prompt a / 0 status:busy / 2 stop a / 10 restart / 10.1 status:busy @0 / 60 status:resting",
        "0 working / 60.15 ready !ready",
    );
    check(
        "0 prompt a / 0 status:busy / 2 stop a / 5 status:waiting / 10 restart / 10.1 status:waiting @5",
        "0 working / 5.25 attention !attention",
    );
}

#[test]
fn rest_after_a_stop_waits_a_little_for_the_log_to_say_how_it_ended() {
    let stop = "0 prompt a / 0 log:prompt a / 0 status:busy / 2 stop a / 3 status:resting";
    check(&format!("{stop} / 3.9 interrupt a"), "0 working / 3.9 interrupted");
    check(&format!("{stop} / 3.05 log:stopped a"), "0 working / 3.15 ready !ready");
    check(&format!("{stop} / 3.3 log:stopped a"), "0 working / 3.3 ready !ready");
    check(stop, "0 working / 4 ready !ready");
}

#[test]
fn a_reboot_ends_a_session_whose_process_was_never_known() {
    check("0 prompt a / 9 restart / 9 reboot", "0 working / 9 ended");
}

#[test]
fn a_server_that_only_the_status_file_told_of_holds_no_later_turn() {
    let before = "0 open / 0 status:shells / 5 prompt a";
    check(
        &format!("{before} / 9 stop a sh1 / 9 status:shells"),
        "0 idle / 0.15 background / 5 working / 9 background !ready",
    );
}

#[test]
fn with_every_alert_off_turns_are_still_recorded() {
    let mut world = World::new();
    world.tracker.set_policy(Policy { alerts: [].into(), ..Policy::default() }, at(0.0));
    world.play("0 prompt a / 1 permission x / 2 stop a");
    assert!(world.alerts.is_empty() && world.session("s").is_unread());
}

#[test]
fn an_end_that_was_waiting_at_a_restart_is_announced_after_it() {
    let mut world = World::new();
    world.play("0 prompt a / 0 status:busy / 2 stop a");
    world.tracker = Tracker::new(
        Policy::default(),
        crate::script::usual_traits(),
        8,
        world.tracker.sessions().cloned().collect(),
        at(10.0),
    );
    world.advance(at(20.0));
    assert_eq!(world.timeline, ["0 working", "11 ready !ready"]);
}

#[test]
fn work_that_no_hook_and_no_log_tells_of_is_no_time_record() {
    let mut world = World::new();
    let opened = observation("s", 0.0, "open");
    world.observe(0.0, beacon_core::Observation { log: Some("/logs/s".into()), ..opened });
    world.play("1 status:busy / 4 status:resting / 60 sweep");
    assert_eq!(world.turn().kind, beacon_core::TurnKind::Housekeeping);
    assert!(world.alerts.is_empty());
}

#[test]
fn a_headless_run_with_no_log_that_exits_in_its_turn_has_failed() {
    let mut world = World::new();
    world.play("0 open / 0 headless / 1 prompt a / 2 exit / 60 sweep");
    assert!(world.timeline.concat().contains("!failed"), "{:?}", world.timeline);
}

#[test]
fn a_session_follows_its_log_to_another_folder_and_not_a_tools_cd() {
    use beacon_core::{Folder, Observation};
    let mut world = World::new();
    let steps =
        [("/a", "/logs/a/s", "/a"), ("/a/sub", "/logs/a/s", "/a"), ("/b", "/logs/b/s", "/b")];
    for ((cwd, log, expected), turn) in steps.into_iter().zip(1..) {
        let folder = Some(Folder { cwd: cwd.to_owned(), project: "p".to_owned() });
        let prompt = crate::script::observation("s", turn.into(), &format!("prompt t{turn}"));
        world.observe(turn.into(), Observation { folder, log: Some(log.into()), ..prompt });
        assert_eq!(world.session("s").folder.as_ref().unwrap().cwd, expected);
    }
}
