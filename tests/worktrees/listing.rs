//! `beacon worktrees`, `beacon diff`, and what the rows show of a branch.

use serde_json::{Value, json};

use super::{listed, shop, task};
use crate::bed::{Bed, until};

const COMMIT: &str = "git add -A; git commit -qm work";

fn counts(bed: &Bed, branch: &str) -> Value {
    let it = listed(bed, branch);
    json!([it["state"], it["ahead"], it["behind"], it["uncommitted"]])
}

#[test]
fn each_way_of_landing_shows_as_merged_and_nothing_else_does() {
    let bed = shop();
    let two = |file: &str| format!("echo 1 > {file}; {COMMIT}; echo 2 >> {file}; {COMMIT}");
    for name in ["forward", "squashed", "overwritten", "picked", "dirty", "more", "open"] {
        task(&bed, name, &two(name));
    }
    task(&bed, "fresh", ":");
    task(&bed, "caught-up", ":");
    task(&bed, "undone", &format!("echo 1 > undone; {COMMIT}; git rm -q undone; {COMMIT}"));
    bed.sh(&format!(
        "cd shop; git merge -q forward; for name in squashed overwritten dirty more; do git merge -q --squash $name; {COMMIT}; done
        git cherry-pick picked~ picked; echo 3 | tee overwritten > picked; {COMMIT}
        touch ../dirty/new; cd ../more; echo 3 > other; {COMMIT}; git -C ../caught-up merge -q main"
    ));
    let all = [
        "forward",
        "squashed",
        "overwritten",
        "picked",
        "dirty",
        "more",
        "open",
        "fresh",
        "caught-up",
        "undone",
    ];
    let merged =
        Vec::from_iter(all.into_iter().filter(|name| listed(&bed, name)["state"] == "merged"));
    assert_eq!(merged, all[..4]);

    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "picked");
    agent.prompt("a");
    until(|| agent.session(), |session| session["work"]["state"] == "merged");
    assert!(bed.ok(&["finish", "--merged", "--yes"]).contains("picked: Claude is at work there"));
    let left = Vec::from_iter(all.into_iter().filter(|name| bed.path("home").join(name).exists()));
    assert_eq!(left, all[3..]);
}

#[test]
fn conflicts_show_before_a_commit_and_counts_hold_through_a_rebase() {
    let bed = shop();
    task(&bed, "apart", "sed -i.old 1s/.*/mine/ a; rm a.old");
    task(&bed, "clash", "sed -i.old 20s/.*/mine/ a; rm a.old; touch new");
    bed.sh(&format!("cd shop; sed -i.old 20s/.*/theirs/ a; rm a.old; seq 500 > big; {COMMIT}"));
    assert_eq!(
        [counts(&bed, "apart"), counts(&bed, "clash")],
        [json!(["open", 0, 1, 1]), json!(["conflicted", 0, 1, 2])]
    );

    bed.sh(&format!("cd clash; {COMMIT}; ! git rebase -q main"));
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "clash");
    agent.turn("a");
    let session = until(|| agent.session(), |session| session["changes"].is_object());
    assert_eq!(
        (&session["label"], &session["changes"]),
        (&json!("shop/clash"), &json!({"files": 2, "added": 1, "removed": 1}))
    );
    assert_eq!(counts(&bed, "clash"), json!(["conflicted", 1, 1, 2]));
    assert!(bed.ok(&["status"]).contains("conflicts with main · +1 −1 · ↑1 ↓1 · 2 uncommitted"));
    assert!(bed.fails(&["finish", "clash", "--yes"]).contains("middle of a rebase"));
}

#[test]
fn in_a_fork_only_the_branchs_own_work_counts_and_is_squashed() {
    let bed = shop();
    bed.sh(&format!(
        "git clone -q shop up; (cd up; seq 4000 > theirs; {COMMIT}); cd shop; git remote add -f upstream ../up
        git worktree add -qb fix ../fix upstream/main; cd ../fix; echo 1 > mine; git add -A; git commit -qm mine"
    ));
    assert_eq!(counts(&bed, "fix"), json!(["open", 1, 0, 0]));
    assert_eq!(bed.sh("cd fix; beacon diff . --stat"), "        +1 −0  mine\n1 file, +1 −0\n");
    let landed = bed.sh("cd shop; beacon finish fix --squash --yes > /dev/null; git log --format=%s; git show --format= --name-only");
    assert_eq!(landed, "mine\nwork\nstart\nmine\n");
}

#[test]
fn the_diff_is_one_that_git_applies_and_reading_changes_and_runs_nothing() {
    let bed = shop();
    task(
        &bed,
        "fix",
        &format!(
            r#"git mv a 'a é'; {COMMIT}; rm b; mkdir b; printf 'x\r\ny' > 'b/"q"'; ln -s b link; echo s > .env; git init -q nested"#
        ),
    );
    task(
        &bed,
        "filtered",
        "echo 'b filter=x merge=x diff=x' > .gitattributes; git add -A; git commit -qm x; echo mine > b; head -c 6000000 /dev/zero | tr '\\0' a > large",
    );
    bed.sh(&format!(
        "cd shop; echo theirs > b; {COMMIT}; for key in filter.x.clean merge.x.driver diff.x.textconv core.fsmonitor; do git config $key 'touch ~/ran'; done
        for hook in post-index-change reference-transaction; do printf '#!/bin/sh\\ntouch ~/ran\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done"
    ));
    let everything = || bed.sh("find shop fix filtered -type f -exec cksum {} + | sort");
    let before = everything();
    bed.write("tmp/patch", bed.ok(&["diff", "fix"]));
    let files = bed.json(&["diff", "filtered", "--stat"])["files"].clone();
    assert_eq!([&files[1]["opaque"], &files[2]["opaque"]], [true, true], "{files}");
    assert_eq!(counts(&bed, "filtered"), json!(["conflicted", 1, 1, 2]));
    assert!(everything() == before && !bed.path("home/ran").exists());
    bed.sh("git clone -q shop copy; cd copy; git reset -q --hard HEAD~; git apply ../../tmp/patch; diff -r -x .git -x .env -x nested . ../fix");
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn with_tools_files_in_lfs_count_only_when_they_have_changed() {
    let bed = shop();
    let tools = std::env::var("BEACON_TEST_GIT_TOOLS").unwrap();
    bed.link("git-lfs", format!("{tools}/git-lfs").as_ref());
    bed.sh(&format!("cd shop; git lfs install; git lfs track '*.csv'; seq 5000 > one.csv; seq 6000 > two.csv; {COMMIT}"));
    let _tmux = bed.tmux("default");
    super::launch(&bed, "fix", &[]);
    assert_eq!(counts(&bed, "fix"), json!(["open", 0, 0, 0]));
    bed.sh("echo more >> shop.worktrees/fix/one.csv");
    assert_eq!(bed.ok(&["diff", "fix", "--stat"]), "       binary  one.csv\n1 file, +0 −0\n");
    bed.ok(&["finish", "fix", "--squash", "--yes"]);
    assert_eq!(
        bed.sh("cd shop; tail -1 one.csv; git show HEAD:one.csv | wc -l | tr -d ' '"),
        "more\n3\n"
    );
}
