//! `beacon finish`

use serde_json::json;

use super::{launch, leftovers, listed, shop, state_of, task, trust};
use crate::bed::{Bed, until};

const COMMIT: &str = "git add -A; git commit -qm";

fn subjects(bed: &Bed) -> String {
    Vec::from_iter(bed.sh("git -C shop log --topo-order --format=%s main").lines()).join(", ")
}

#[test]
fn each_method_lands_as_git_would_with_the_persons_hooks() {
    for (flags, expected) in [
        (&["--rebase"][..], "Finish fix, first, later, start"),
        (&["--squash"], "first, later, start"),
        (&["--squash", "-m", "-all of it"], "-all of it, later, start"),
        (&["--merge"], "Merge branch 'fix', Finish fix, first, later, start"),
    ] {
        let bed = shop();
        task(&bed, "fix", &format!("echo 1 > one; {COMMIT} first; echo 2 > two; echo s > .env"));
        bed.sh(&format!(
            "cd shop; echo 3 > three; {COMMIT} later; git config merge.ff only; git config rebase.updateRefs true
            printf '#!/bin/sh\\necho hooked >> ~/hooked\\n' > .git/hooks/commit-msg; chmod +x .git/hooks/commit-msg"
        ));
        assert!(bed.fails(&[&["finish", "fix"], flags].concat()).contains("--yes"));
        assert_eq!(leftovers(&bed), "fix main wt:fix");
        bed.ok(&[&["finish", "fix", "--yes"], flags].concat());
        assert_eq!((subjects(&bed), leftovers(&bed)), (expected.to_owned(), "main".to_owned()));
        assert_eq!(
            bed.sh("cd shop; cat one two three; git status -s --ignored; head -1 ~/hooked; ls ~"),
            "1\n2\n3\nhooked\nhooked\nshop\n"
        );
    }
}

#[test]
fn several_land_in_order_and_a_conflict_or_a_failed_check_changes_nothing() {
    let bed = shop();
    bed.sh("cd shop; echo .env > .worktreeinclude; echo 1 > .env; echo .beacon.toml >> .gitignore; git add -A; git commit -qm more");
    trust(
        &bed,
        r#"setup = "mkdir built"
check = 'test -d built -a -e .env -a "$PORT" -gt 0 && if [ -e one -a -e two ]; then printf "\033[31mboth\033[m\n"; exit 1; fi'
teardown = 'echo "${PWD##*/}" >> ~/torn'
ports = ["PORT"]"#,
    );
    task(&bed, "one", "touch one; echo one > b");
    task(&bed, "two", "touch two staged; git add staged; echo more >> staged");
    task(&bed, "clash", &format!("echo clash > b; {COMMIT} clash; touch loose"));
    task(&bed, "last", "touch last");
    let before = ["two", "clash"].map(|it| state_of(&bed, it));
    let results = bed.json(&["finish", "one", "two", "clash", "last", "--yes"])["results"].clone();
    let told = Vec::from_iter(
        results
            .as_array()
            .unwrap()
            .iter()
            .map(|it| json!([it["result"], it["files"], it["output"]])),
    );
    assert_eq!(
        json!(told),
        json!([
            ["landed", [], null],
            ["check_failed", [], "both"],
            ["conflict", ["b"], null],
            ["landed", [], null]
        ])
    );
    assert_eq!(subjects(&bed), "Finish last, Finish one, more, start");
    assert_eq!(
        (["two", "clash"].map(|it| state_of(&bed, it)), leftovers(&bed)),
        (before, "clash main two wt:clash wt:two".to_owned())
    );
    assert_eq!(bed.sh("grep -v landing torn"), "one\nlast\n");

    // A conflict that was mended by a merge is not met again.
    bed.sh(&format!("cd clash; ! git merge -q main; echo mended > b; {COMMIT} mended; cd ../shop; git commit -qm on --allow-empty"));
    bed.ok(&["finish", "clash", "--yes"]);
    assert_eq!(bed.read("home/shop/b"), "mended\n");
}

#[test]
fn work_in_the_main_checkout_is_never_disturbed() {
    let bed = shop();
    task(&bed, "apart", "touch new");
    task(&bed, "edited", "echo theirs > b");
    task(&bed, "ignored", "echo theirs > .env; git add -f .env");
    task(&bed, "away", "touch away");
    bed.sh("cd shop; git config merge.autoStash true; echo mine > b; echo mine > .env; echo mine >> a; git add a");
    bed.ok(&["finish", "apart", "--yes"]);
    let before = ["shop", "edited"].map(|it| state_of(&bed, it));
    for name in ["edited", "ignored"] {
        assert!(bed.fails(&["finish", name, "--yes"]).contains("would be overwritten"));
    }
    assert_eq!(["shop", "edited"].map(|it| state_of(&bed, it)), before);

    bed.sh("git -C shop switch -qc elsewhere");
    let before = state_of(&bed, "shop");
    bed.ok(&["finish", "away", "--yes"]);
    assert_eq!(
        (state_of(&bed, "shop"), subjects(&bed)),
        (before, "Finish away, Finish apart, start".to_owned())
    );
    assert!(bed.fails(&["finish", "./shop", "--discard", "--yes"]).contains("never removed"));
}

#[test]
fn what_changes_during_the_check_is_checked_again_or_refused() {
    let bed = shop();
    trust(&bed, "check = 'ls >> ~/checked; sh ~/meanwhile; : > ~/meanwhile'");
    task(&bed, "fix", "touch fix");
    bed.write("home/meanwhile", "touch ~/fix/late");
    assert!(bed.fails(&["finish", "fix", "--yes"]).contains("has changed late since"));
    bed.write("home/meanwhile", "cd ~/shop; touch theirs; git add theirs; git commit -qm theirs");
    bed.ok(&["finish", "fix", "--yes"]);
    assert_eq!(subjects(&bed), "Finish fix, theirs, start");
    assert!(bed.read("home/checked").ends_with("fix\nlate\ntheirs\n"));
}

#[test]
fn an_agent_at_work_is_refused_and_one_at_rest_goes_with_its_idle_panes() {
    let bed = shop();
    task(&bed, "fix", "touch new");
    let tmux = bed.tmux("default");
    let agent = crate::bed::FakeAgent::start(&bed, "claude", "fix", |obey| {
        // As a login shell's start-up files would, this keeps the pane busy after the agent.
        let then_busy = obey.replace("; exec sh", "; sleep 0.5; exec sh");
        tmux.window("work", "fix", &format!("cd ~/fix; {then_busy}"))
    });
    let beside = |command: &str| {
        tmux.run(&[
            "split-window",
            "-dP",
            "-F",
            "#{pane_id}",
            "-t",
            &agent.pane,
            "-c",
            &bed.text("home/fix"),
            command,
        ])
    };
    let (_shell, editor) = (beside("exec sh"), beside("exec cat"));
    agent.prompt("a");
    until(|| agent.session(), |session| session["pane"].is_object());
    for method in ["--rebase", "--discard"] {
        assert!(bed.fails(&["finish", "fix", method, "--yes"]).contains("is at work"));
    }
    agent.stop("a");
    bed.until_state(&agent.key, "ready");
    bed.ok(&["finish", &agent.pane, "--yes"]);
    assert_eq!(
        tmux.run(&["list-panes", "-a", "-F", "#{pane_id}"]).trim(),
        format!("%0\n{}", editor.trim())
    );
    assert!(bed.sessions().is_empty());
}

#[test]
fn undo_brings_back_everything_even_after_gc_until_it_has_expired() {
    let bed = shop();
    let _tmux = bed.tmux("default");
    trust(&bed, "ports = ['PORT']");
    let ports = launch(&bed, "fix", &[])["ports"].clone();
    bed.sh(&format!(
        "cd shop.worktrees/fix; echo 1 > one; {COMMIT} one; git branch -q -u main; echo staged > a; git add a; echo later > a
        echo s > .env; mkdir -p built/locked; touch built/locked/x; chmod 500 built/locked"
    ));
    let before = state_of(&bed, "shop.worktrees/fix");
    assert!(
        bed.ok(&["finish", "fix", "--discard", "--yes"])
            .contains("`beacon finish --undo shop/fix`")
    );
    assert_eq!(leftovers(&bed), "main");
    assert!(bed.fails(&["finish", "fix", "--yes"]).contains("has been discarded"));
    bed.sh("cd shop; git reflog expire --expire=now --all; git gc -q --prune=now; git branch fix");
    bed.ok(&["daemon", "restart"]);
    assert!(bed.fails(&["finish", "--undo", "fix"]).contains("a branch `fix` again"));
    bed.sh("git -C shop branch -qD fix");
    bed.ok(&["finish", "--undo", "shop/fix"]);
    assert_eq!(
        (state_of(&bed, "shop.worktrees/fix"), &listed(&bed, "fix")["ports"]),
        (before, &ports)
    );
    bed.sh("git -C shop fsck --no-dangling");

    bed.ok(&["finish", "fix", "--discard", "--yes"]);
    bed.ok(&["config", "set", "worktrees.keep_removed", "1s"]);
    until(|| bed.sh("beacon health > /dev/null || :; ls ../beacon/removed"), String::is_empty);
    until(
        || bed.fails(&["finish", "--undo", "fix"]),
        |refusal| refusal.contains("no removed worktree"),
    );
}

#[test]
fn what_would_be_lost_with_the_worktree_keeps_it_from_landing() {
    let bed = shop();
    bed.sh("git clone -q shop lib; cd shop; git submodule add -q ../lib lib; git commit -qm lib");
    task(
        &bed,
        "sub",
        &format!("git submodule update -q --init; cd lib; touch new; {COMMIT} unshared"),
    );
    task(&bed, "nested", "git init -q tool; git -C tool commit -qm a --allow-empty");
    task(&bed, "added", &format!("git clone -q ../lib own; {COMMIT} added"));
    let in_lib = "git submodule update -q --init; touch new; cd lib; echo more > b";
    task(&bed, "stashed", &format!("{in_lib}; git stash -q"));
    task(
        &bed,
        "aside",
        &format!("{in_lib}; git switch -qc aside; {COMMIT} aside; git checkout -q HEAD~"),
    );
    task(&bed, "locked", "git worktree lock .");
    task(
        &bed,
        "hidden",
        "git config status.showUntrackedFiles no; git checkout -q --detach; touch new",
    );
    for (name, why) in [
        ("sub", "lib is a repository"),
        ("nested", "tool/ is a repository"),
        ("added", "own is a repository"),
        ("stashed", "lib is a repository"),
        ("aside", "lib is a repository"),
        ("locked", "locked"),
    ] {
        assert!(bed.fails(&["finish", name, "--yes"]).contains(why), "{name}");
    }
    bed.sh("cd sub/lib; git push -q origin HEAD:refs/heads/shared");
    bed.ok(&["finish", "sub", "hidden", "--yes"]);
    assert_eq!(subjects(&bed), "Finish hidden, Finish sub, lib, start");

    trust(&bed, "teardown = 'echo no docker; exit 1'");
    assert!(bed.fails(&["finish", "nested", "--discard", "--yes"]).contains("no docker"));
    bed.ok(&["finish", "nested", "--discard", "--skip-teardown", "--yes"]);
}

#[test]
fn a_branch_of_two_repositories_is_named_by_its_project() {
    let bed = shop();
    task(&bed, "fix", "touch new");
    super::add_shop(&bed, "docs");
    bed.sh("cd docs; git worktree add -qb fix ../docs-fix; beacon report ended --agent tool");
    assert!(bed.sh("cd docs; ! beacon finish fix --yes 2>&1").contains("docs-fix"));
    assert!(bed.fails(&["finish", "shop/fix", "typo", "--yes"]).contains("`typo`"));
    bed.ok(&["finish", "shop/fix", "--yes"]);
    assert!(bed.path("home/docs-fix").exists() && bed.path("home/shop/new").exists());
}

#[test]
fn no_commit_of_another_branch_and_no_conflict_marker_lands_unasked() {
    let bed = shop();
    let _tmux = bed.tmux("default");
    launch(&bed, "parent", &[]);
    bed.sh(&format!("cd shop.worktrees/parent; touch rejected; {COMMIT} rejected"));
    launch(&bed, "child", &["--base", "parent"]);
    bed.sh("touch shop.worktrees/child/new");
    assert!(bed.ok(&["finish", "parent", "--discard", "--yes"]).contains("started on it: child."));
    assert!(
        bed.fails(&["finish", "child", "--yes"])
            .contains("commits of parent, which has been discarded")
    );
    bed.sh("git -C shop branch by-hand child");
    launch(&bed, "orphan", &["--base", "by-hand"]);
    bed.sh("git -C shop branch -qD by-hand");
    assert!(bed.fails(&["finish", "orphan", "--yes"]).contains("on by-hand, which has gone"));

    task(&bed, "marked", "printf '<<<<<<< a\\n=======\\n>>>>>>> b\\n' > b");
    assert!(bed.fails(&["finish", "marked", "--yes"]).contains("conflict markers in b"));

    bed.sh("cd shop; git switch -qc develop; git commit -qm unreleased --allow-empty; git worktree add -qb feature ../feature
        cd ../feature; git sparse-checkout set src; mkdir docs; touch docs/new; git update-index --assume-unchanged b");
    assert!(bed.fails(&["finish", "feature", "--yes"]).contains("--base develop"));
    assert!(
        bed.ok(&["finish", "feature", "--base", "develop", "--yes"]).contains("overlook, as in b.")
    );
    assert!(subjects(&bed) == "start" && bed.path("home/shop/docs/new").exists());
}

#[test]
fn a_bare_repositorys_own_main_branch_has_its_check_and_undo_works_from_the_removed_folder() {
    let bed = shop();
    bed.sh("cd shop; git branch -m live; echo \"check = 'test ! -e bad'\" > .beacon.toml; git add -A; git commit -qm check
        mkdir ../bare; cd ../bare; git clone -q --bare ../shop .bare; echo 'gitdir: ./.bare' > .git
        git worktree add -q live; git worktree add -qb fix fix; touch fix/bad; beacon trust --yes");
    assert_eq!(bed.json(&["finish", "bare/fix", "--yes"])["results"][0]["result"], "check_failed");
    let said = bed.sh("cd bare/fix; beacon finish . --discard --yes; beacon finish --undo fix");
    assert!(said.contains("so `cd` to another") && bed.path("home/bare/fix/bad").exists());
}

#[test]
fn neither_a_deployment_nor_a_squash_that_lacks_whitespace_counts_as_landed() {
    let bed = shop();
    task(&bed, "deployed", &format!("touch new; {COMMIT} new"));
    bed.sh("git clone -q --bare shop host.git; cd deployed; git remote add host ../host.git; git push -q host deployed:main");
    assert_eq!(listed(&bed, "deployed")["state"], "open");
    bed.sh("git -C shop branch -qu host/main");
    assert_eq!(listed(&bed, "deployed")["state"], "merged");

    task(&bed, "fix", &format!("echo 'all: a' > b; {COMMIT} one; echo ' make' >> b; {COMMIT} two"));
    bed.sh(&format!(
        "cd shop; git merge -q --squash fix; {COMMIT} squashed; echo other > b; {COMMIT} on"
    ));
    assert_eq!(listed(&bed, "fix")["state"], "merged");
    bed.sh(&format!(r"cd fix; printf 'all: a\n\tmake\n' > b; {COMMIT} tab"));
    assert_eq!(listed(&bed, "fix")["state"], "conflicted");
}

#[test]
fn commands_that_have_gone_need_an_approval_too() {
    let bed = shop();
    trust(&bed, "check = 'false'");
    task(&bed, "fix", "touch new");
    bed.sh("git -C shop stash -qu");
    assert!(bed.fails(&["finish", "fix", "--yes"]).contains("have gone"));
    assert!(bed.ok(&["trust", "shop", "--yes"]).contains("has lost the commands"));
    bed.write("home/shop/.beacon.toml", "ports = ['PORT']");
    bed.ok(&["finish", "fix", "--yes"]);
}

#[test]
fn a_stacked_branch_lands_where_its_parent_did_even_once_that_is_forgotten() {
    let bed = shop();
    let _tmux = bed.tmux("default");
    bed.sh("git -C shop branch release");
    bed.ok(&["config", "set", "worktrees.keep_removed", "1s"]);
    launch(&bed, "parent", &["--base", "release"]);
    bed.sh(&format!("cd shop.worktrees/parent; touch one; {COMMIT} one"));
    launch(&bed, "child", &["--base", "parent"]);
    bed.sh("touch shop.worktrees/child/two");
    let plan = bed.ok(&["finish", "parent", "--squash", "--yes"]);
    assert!(
        plan.contains("`git rebase --onto release ") && plan.contains("on it: child"),
        "{plan}"
    );
    until(|| bed.sh("beacon health > /dev/null || :; ls ../beacon/removed"), String::is_empty);
    bed.ok(&["finish", "child", "--yes"]);
    assert_eq!(bed.sh("git -C shop log --format=%s release"), "Finish child\none\nstart\n");
}

#[test]
fn a_submodule_that_a_rebase_has_left_behind_is_not_committed() {
    let bed = shop();
    bed.sh("git clone -q shop lib; cd shop; git submodule add -q ../lib lib; git commit -qm lib");
    let update = "git submodule update -q --init";
    task(&bed, "feature", &format!("{update}; touch new; {COMMIT} feature"));
    task(
        &bed,
        "bump",
        &format!(
            "{update}; cd lib; touch new; {COMMIT} new; git push -q origin HEAD:refs/heads/next"
        ),
    );
    assert!(bed.ok(&["finish", "bump", "--yes"]).contains("needs `git submodule update` for lib"));
    let bumped = bed.sh("git -C shop rev-parse main:lib");
    bed.sh("git -C feature rebase -q main");
    assert!(bed.fails(&["finish", "feature", "--yes"]).contains("move the submodule lib back"));
    bed.sh(&format!("cd feature; {update}"));
    bed.ok(&["finish", "feature", "--yes"]);
    assert_eq!(bed.sh("git -C shop rev-parse main:lib"), bumped);
}

#[test]
fn a_whole_branch_name_wins_over_the_start_of_an_id() {
    let bed = shop();
    let tmux = bed.tmux("default");
    let other = super::agent_on(&bed, &tmux, "other").session();
    let start = &other["id"].as_str().unwrap()[..3];
    assert_eq!(bed.json(&["explain", start])["session"]["id"], other["id"]);
    let own = super::agent_on(&bed, &tmux, start).session();
    assert_eq!(bed.json(&["explain", start])["session"]["id"], own["id"]);
}
