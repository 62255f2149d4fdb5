//! What a Mac's disk and Finder do to a repository, as far as Linux can show it.

use super::{add_shop, launch, leftovers, listed, shop, state_of, task, trust};
use crate::bed::until;

#[test]
fn a_branch_that_the_disk_takes_for_another_is_refused() {
    let bed = shop();
    let _tmux = bed.tmux("default");
    bed.sh("cd shop; git config core.ignoreCase true; git branch team/one; git branch caf\u{e9}");
    let refusal =
        |flags: &[&str]| bed.fails(&[&["launch", "claude", "shop", "-d"], flags].concat());
    for (name, twin) in [("Main", "main"), ("Team/two", "team"), ("CAFE\u{301}", "caf\u{e9}")] {
        assert!(refusal(&["-w", name]).contains(&format!("`{twin}` is in use")));
    }
    launch(&bed, "team/two", &[]);
    assert_eq!(leftovers(&bed), "caf\u{e9} main team/one team/two wt:team-two");
}

#[test]
fn two_files_that_the_disk_takes_for_one_do_not_land() {
    let bed = shop();
    task(&bed, "one", "echo 1 > Notes; git add -A; git commit -qm one");
    task(&bed, "two", "echo 2 > notes; git add -A; git commit -qm two");
    task(&bed, "three", "mkdir notes; echo 3 > notes/day; git add -A; git commit -qm three");
    task(&bed, "renamed", "git mv b B; git commit -qm renamed");
    bed.sh("git -C shop config core.ignoreCase true");
    bed.ok(&["finish", "one", "--yes"]);
    let before = state_of(&bed, "shop");
    assert!(bed.fails(&["finish", "two", "--yes"]).contains("Notes, notes"));
    assert!(bed.fails(&["finish", "three", "--yes"]).contains("notes/day, Notes"));
    assert_eq!(state_of(&bed, "shop"), before);
    bed.ok(&["finish", "renamed", "--yes"]);
}

#[test]
fn finders_files_are_no_work_unless_they_are_tracked() {
    for ignored in ["", ".DS_Store"] {
        let bed = shop();
        let _tmux = bed.tmux("default");
        bed.sh(&format!(
            "cd shop; mkdir kept; touch kept/.DS_Store; git add -A; git commit -qm kept
            echo {ignored} >> .git/info/exclude; echo mine > .DS_Store"
        ));
        launch(&bed, "fix", &[]);
        bed.sh("cd shop.worktrees; touch .DS_Store; cd fix; mkdir seen; touch .DS_Store seen/.DS_Store");
        assert_eq!(listed(&bed, "fix")["uncommitted"], 0);
        bed.sh("cd shop.worktrees/fix; touch new; echo view > kept/.DS_Store");
        bed.ok(&["finish", "fix", "--yes"]);
        assert_eq!(
            bed.sh("git -C shop show --name-only --format=; cat shop/.DS_Store; ls"),
            "kept/.DS_Store\nnew\nmine\nenv-fix\nshop\n"
        );
    }
}

#[test]
fn finders_file_in_a_submodule_is_no_work_either() {
    let bed = shop();
    bed.sh("git clone -q shop lib; cd shop; git submodule add -q ../lib lib; git commit -qm lib");
    trust(&bed, "check = 'sh ~/meanwhile'");
    task(&bed, "fix", "git submodule update -q --init; touch new lib/.DS_Store");
    bed.write("home/meanwhile", "touch ~/fix/lib/late");
    assert!(bed.fails(&["finish", "fix", "--yes"]).contains("has changed lib since"));
    bed.sh("rm fix/lib/late; : > meanwhile");
    bed.ok(&["finish", "fix", "--yes"]);
}

#[test]
fn an_agent_at_work_is_seen_however_it_spells_its_folders_accents() {
    let bed = shop();
    let tmux = bed.tmux("default");
    bed.sh("mkdir cafe\u{301}; [ -e caf\u{e9} ] || ln -s cafe\u{301} caf\u{e9}");
    add_shop(&bed, "cafe\u{301}/bar");
    bed.sh("cd cafe\u{301}/bar; git worktree add -qb fix ../fix; touch ../fix/half");
    let agent = tmux.agent("claude", "caf\u{e9}/fix");
    agent.prompt("1");
    until(|| agent.session(), |it| it["state"] == "working" && it["work"].is_object());
    assert!(bed.fails(&["finish", "bar/fix", "--yes"]).contains("is at work there"));
}

#[test]
fn a_finished_worktree_comes_back_by_either_spelling() {
    let bed = shop();
    task(&bed, "caf\u{e9}", "touch new");
    bed.ok(&["finish", "cafe\u{301}", "--yes"]);
    bed.ok(&["finish", "--undo", "shop/cafe\u{301}"]);
    assert_eq!(leftovers(&bed), "caf\u{e9} main wt:caf\u{e9}");
}

#[test]
fn doctor_tells_of_an_approved_repository_that_cannot_be_read() {
    let bed = shop();
    trust(&bed, "check = 'true'");
    bed.write("home/shop/.git/config", "[");
    assert!(bed.beacon(&["doctor"]).out.contains("shop cannot be read"));
}
