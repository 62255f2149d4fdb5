//! Commands that meet a path which never answers. A FIFO stands in for a dead mount.

use super::install::{HOOKS, SETTINGS, with_agents};
use crate::bed::Bed;

#[test]
fn install_doctor_and_uninstall_name_a_file_that_never_answers_and_do_the_rest() {
    let bed = with_agents("2.1.358").impatient();
    bed.sh("mkdir .claude; mkfifo .claude/settings.json");
    let silence = format!("{} does not answer", bed.text(SETTINGS));
    assert!(bed.fails(&["install", "--apply", "--no-service"]).contains(&silence));
    assert!(bed.read(HOOKS).contains("beacon-hook"));
    let doctor = bed.beacon(&["doctor"]).out;
    assert!(doctor.contains(&format!("{} does not answer", bed.text("home/.claude"))), "{doctor}");
    assert!(doctor.contains(&format!("configured in {}", bed.text(HOOKS))), "{doctor}");
    assert!(bed.fails(&["uninstall", "--apply"]).contains(&silence));
    assert!(!bed.path(HOOKS).exists());
}

#[test]
fn doctor_names_a_current_folder_that_never_answers() {
    let bed = with_agents("2.1.358").impatient();
    bed.ok(&["install", "--apply", "--no-service"]);
    bed.sh("mkdir -p api/.claude; mkfifo api/.claude/settings.local.json");
    let doctor = bed.sh("cd api; ! beacon doctor");
    assert!(doctor.contains(&format!("{} does not answer", bed.text("home/api"))), "{doctor}");
}

#[test]
fn export_gives_up_on_a_pipe_that_nobody_opens() {
    let bed = Bed::started().impatient();
    bed.sh("mkfifo out.csv");
    assert!(bed.fails(&["export", "-o", "out.csv"]).contains("out.csv does not answer"));
}
