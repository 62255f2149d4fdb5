//! `beacon launch --worktree` and `beacon trust`

use rustix::process::Signal;
use serde_json::json;

use super::{launch, leftovers, listed, shop, trust};
use crate::bed::{Bed, signal, until};

fn refusal(bed: &Bed, branch: &str, flags: &[&str]) -> String {
    bed.fails(&[&["launch", "claude", "shop", "-d", "-w", branch], flags].concat())
}

#[test]
fn it_is_what_git_would_make_with_the_ignored_files_that_are_named() {
    let bed = shop();
    let _tmux = bed.tmux("default");
    bed.sh(r#"git init -qb main lib; (cd lib; echo one > lib.c; git add -A; git commit -qm lib)
        cd shop; git submodule add -q ../lib vendor/lib; mkdir -p built/deep web; echo x > web/x
        echo 'b filter=loud' > .gitattributes; git config filter.loud.smudge 'echo $FROM_SHELL; cat'; git config filter.loud.clean 'sed 1d'
        printf '\357\273\277.env\r\n\r\n*.pem\r\nloose\r\nlocal\r\n' > .worktreeinclude; git add .gitattributes web; git commit -qm more
        for name in .env web/.env built/deep/a.pem built/log loose local; do echo secret > $name; done; chmod 600 .env; echo local >> .gitignore
        printf '#!/bin/sh\n: > hooked\n' > .git/hooks/post-checkout; chmod +x .git/hooks/post-checkout
        git checkout -qb unfinished; git commit -qm unfinished --allow-empty"#);
    let said = bed.sh("umask 027; FROM_SHELL=mine beacon launch claude shop -d -w team/fix");
    assert!(
        said.contains("starts from main") && said.contains("does not ignore it: local."),
        "{said}"
    );
    let made = bed.sh("cd shop.worktrees/team-fix; git log -1 --format=%s; head -1 b; cat vendor/lib/lib.c; ls -ld . a .env | cut -c1-10
        find . -name .env -o -name '*.pem' -o -name log -o -name 'lo*se' -o -name local -o -name hooked | grep -v vendor | sort");
    assert_eq!(
        made,
        "more\nmine\none\ndrwxr-x---\n-rw-------\n-rw-r-----\n./.env\n./built/deep/a.pem\n./hooked\n./web/.env\n"
    );
}

#[test]
fn a_name_gives_the_branch_that_it_means_or_is_refused() {
    let bed = shop();
    let _tmux = bed.tmux("default");
    bed.sh("cd shop; git tag v1; git branch dev; git clone -q . ../fork; cd ../fork; git switch -qc theirs; touch theirs; git add -A; git commit -qm theirs
        git branch both; git branch differs; git clone -q --mirror . ../up; git -C ../up branch -f differs main
        cd ../shop; git remote add -f origin ../fork; git remote add -f upstream ../up");
    launch(&bed, "origin/theirs", &[]);
    launch(&bed, "both", &[]);
    let tracked = "cd shop; ls ../shop.worktrees/*/theirs | wc -l | tr -d ' '; git rev-parse --abbrev-ref theirs@{u} both@{u}";
    assert_eq!(bed.sh(tracked), "2\norigin/theirs\norigin/both\n");
    assert!(refusal(&bed, "differs", &[]).contains("origin/differs, upstream/differs"));
    assert!(refusal(&bed, "origin/typo", &[]).contains("no branch `origin/typo`"));
    assert!(refusal(&bed, "x", &["--base", "typo"]).contains("no branch, tag or commit"));
    for (branch, start, base) in [("on-dev", "dev", "dev"), ("on-tag", "v1", "main")] {
        assert_eq!(launch(&bed, branch, &["--base", start])["base"], start);
        assert_eq!(listed(&bed, branch)["base"], base);
    }
    assert_eq!(launch(&bed, "main", &[])["cwd"], bed.text("home/shop"));
}

#[test]
fn no_command_runs_until_that_very_text_is_approved_for_that_repository() {
    let bed = shop();
    let tmux = bed.tmux("default");
    bed.write("home/shop/.beacon.toml", "setup = 'touch ~/ran'\n");
    assert!(refusal(&bed, "a", &[]).contains("beacon trust"));
    assert!(bed.fails(&["trust", "shop"]).contains("--yes"));
    let agent = tmux.agent("claude", "shop");
    agent.turn("a");
    until(|| agent.session(), |session| session["pane"].is_object());
    assert!(agent.shell("cd ~/shop; beacon trust --yes").contains("may not approve"));
    assert_eq!((leftovers(&bed), bed.path("home/ran").exists()), ("main".to_owned(), false));

    let pane = tmux.window("work", "shell", "cd ~/shop; beacon launch claude -d -w a; exec sh");
    assert!(tmux.until_shown(&pane, "[y/N]").contains("outside any sandbox"));
    tmux.keys(&pane, &["y", "Enter"]);
    tmux.until_shown(&pane, "Started claude");
    bed.sh("rm ran; cp -R shop twin; rm -r twin/.git/worktrees; echo \"setup = 'touch ~/own'\" > shop.worktrees/a/.beacon.toml");
    assert!(bed.fails(&["launch", "claude", "twin", "-w", "b"]).contains("beacon trust"));
    bed.ok(&["daemon", "restart"]);
    bed.ok(&["launch", "claude", "shop.worktrees/a", "-d", "-w", "b"]);
    bed.sh("test -e ran && test ! -e own; echo \"check = 'true'\" >> shop/.beacon.toml");
    assert!(refusal(&bed, "c", &[]).contains("have changed"));
    assert!(bed.fails(&["finish", "b", "--discard", "--yes"]).contains("beacon trust"));
}

#[test]
fn setup_shows_in_the_pane_and_a_failure_is_told_and_tried_again() {
    let bed = shop();
    let tmux = bed.tmux("default");
    trust(
        &bed,
        "setup = 'echo on $PORT; until [ -e ~/go ]; do sleep 0.05; done; cat ~/needed'\nports = ['PORT', 'DB']",
    );
    std::thread::scope(|scope| {
        let launching = scope.spawn(|| refusal(&bed, "fix", &[]));
        let setting_up = until(
            || listed(&bed, "fix"),
            |it| it["state"] == "setting_up" && tmux.run(&["list-panes", "-a"]).contains("%1"),
        );
        tmux.until_shown("%1", &format!("on {}", setting_up["ports"]["PORT"]));
        assert!(bed.fails(&["finish", "fix", "--discard", "--yes"]).contains("being set up"));
        bed.write("home/go", "");
        assert!(launching.join().unwrap().contains("needed: No such file"));
    });
    let failed = listed(&bed, "fix");
    assert_eq!(
        (&failed["state"], bed.read("home/env-fix")),
        (&json!("setup_failed"), String::new())
    );

    bed.write("home/needed", "");
    let (first, second) = (launch(&bed, "fix", &[]), launch(&bed, "other", &[]));
    assert_eq!(
        (&first["ports"], &listed(&bed, "fix")["state"]),
        (&failed["ports"], &json!("open"))
    );
    let ports =
        [&first, &second].map(|it| ["PORT", "DB"].map(|name| it["ports"][name].as_u64().unwrap()));
    assert_eq!(std::collections::BTreeSet::from_iter(ports.concat()).len(), 4);
    assert!(bed.read("home/env-fix").contains(&format!("PORT={}\n", ports[0][0])));
}

#[test]
fn a_launch_that_fails_or_is_interrupted_leaves_nothing() {
    let bed = shop();
    let tmux = bed.tmux("default");
    bed.sh("git -C shop branch mine");
    for branch in ["typo", "mine"] {
        assert!(refusal(&bed, branch, &["--", "--modle"]).contains("no option --modle"));
    }
    bed.sh("cd shop; printf '#!/bin/sh\\necho no way; exit 1\\n' > .git/hooks/post-checkout; chmod +x .git/hooks/post-checkout");
    assert!(refusal(&bed, "hooked", &[]).contains("no way"));
    bed.sh("rm shop/.git/hooks/post-checkout");
    assert!(
        bed.fails(&["launch", "claude,codex", "shop", "-w", "two"])
            .contains("codex is not on PATH")
    );

    trust(&bed, "setup = ': > ~/begun; sleep 600'\nteardown = ': > ~/torn'");
    let launching = bed.background("tmp/out", &["launch", "claude", "shop", "-d", "-w", "slow"]);
    until(|| bed.path("home/begun").exists(), |begun| *begun);
    signal(launching.0.id(), Signal::INT);
    until(|| leftovers(&bed), |left| left == "main mine");
    until(|| tmux.run(&["list-panes", "-a"]), |panes| panes.lines().count() == 1);
    bed.sh("test -e torn && test ! -e shop.worktrees");
}

#[test]
fn a_worktree_that_was_deleted_or_half_made_is_made_again_and_an_old_one_stays() {
    let bed = shop();
    let _tmux = bed.tmux("default");
    bed.sh("cd shop; for name in old gone half; do git worktree add -qb $name .worktrees/$name; done
        git -C .worktrees/gone commit -qm kept --allow-empty; rm -r .worktrees/gone
        rm .worktrees/half/b .git/worktrees/half/index; echo initializing > .git/worktrees/half/locked");
    assert_eq!(launch(&bed, "old", &[])["cwd"], bed.text("home/shop/.worktrees/old"));
    for (branch, subject) in [("gone", "kept\n"), ("half", "start\n")] {
        launch(&bed, branch, &[]);
        assert_eq!(
            bed.sh(&format!("cd shop.worktrees/{branch}; git status -s; git log -1 --format=%s")),
            subject
        );
    }
}

#[test]
fn worktrees_lie_outside_every_checkout_or_where_the_setting_says() {
    let bed = shop();
    let _tmux = bed.tmux("default");
    bed.sh("git clone -q shop lib; git -C shop submodule add -q ../lib lib; git clone -q --bare shop bare.git");
    let folder = |from: &str, branch: &str| {
        bed.json(&["launch", "claude", from, "-d", "-w", branch])["cwd"].clone()
    };
    assert_eq!(folder("shop/lib", "a"), bed.text("home/shop-lib.worktrees/a"));
    assert_eq!(folder("shop-lib.worktrees/a", "main"), bed.text("home/shop/lib"));
    assert_eq!(folder("bare.git", "a"), bed.text("home/bare.worktrees/a"));
    bed.ok(&["config", "set", "worktrees.folder", "~/trees"]);
    assert_eq!(folder("shop", "a-b"), bed.text("home/trees/shop/a-b"));
    assert_eq!(folder("shop", "a/b"), bed.text("home/trees/shop/a-b-2"));
}

#[test]
fn a_submodules_commit_that_was_never_pushed_comes_from_the_checkout() {
    let bed = shop();
    let _tmux = bed.tmux("default");
    bed.sh("git clone -q shop lib; cd shop; git submodule add -q ../lib lib
        (cd lib; echo local > b; git commit -qam local); git commit -qam lib");
    launch(&bed, "fix", &[]);
    assert_eq!(bed.sh("cd shop.worktrees/fix; git status -s; cat lib/b; touch new"), "local\n");
    bed.ok(&["finish", "fix", "--yes"]);
}

#[test]
fn siblings_are_grouped_and_finishing_one_offers_to_discard_the_rest() {
    let bed = shop();
    let tmux = bed.tmux("default");
    let launched = bed.json(&["launch", "claude,Claude", "shop", "-d", "-w", "fix"]);
    assert_eq!(launched["results"][1]["label"], "shop/fix-claude-2");
    assert_eq!(
        ["fix-claude", "fix-claude-2"].map(|it| listed(&bed, it)["group"].clone()),
        ["fix", "fix"]
    );
    let refusal = bed.fails(&["finish", "fix", "--yes"]);
    assert!(
        ["/fix-claude\n", "/fix-claude-2\n"].iter().all(|it| refusal.contains(it)),
        "{refusal}"
    );
    bed.sh("cd shop.worktrees; echo one > fix-claude/new; echo two > fix-claude-2/new");
    assert!(bed.ok(&["diff", "fix-claude", "fix-claude-2"]).ends_with("-two\n+one\n"));

    let popup = tmux.window("work", "popup", "beacon tui");
    tmux.until_shown(&popup, "shop/fix-claude-2");
    tmux.keys(&popup, &["/", "claude-2", "Tab", "f"]);
    assert!(
        tmux.until_shown(&popup, "Go ahead?")
            .contains("1. Commit 1 file as `Finish fix-claude-2`: new.")
    );
    tmux.keys(&popup, &["y", "Enter"]);
    tmux.until_shown(&popup, "discard its siblings, shop/fix-claude?");
    tmux.keys(&popup, &["y", "Enter"]);
    tmux.until_shown(&popup, "Press Enter");
    assert_eq!(
        (bed.read("home/shop/new"), leftovers(&bed)),
        ("two\n".to_owned(), "main".to_owned())
    );
    until(
        || (bed.sessions().len(), tmux.run(&["list-panes", "-a"]).lines().count()),
        |left| *left == (0, 2),
    );
}

#[test]
fn a_task_typed_in_the_popup_gets_a_new_branch_and_is_kept_if_it_cannot_start() {
    let bed = shop();
    bed.sh("git -C shop branch fix-login");
    bed.write("home/shop/.beacon.toml", "setup = 'true'");
    let tmux = bed.tmux("default");
    let popup = tmux.window("work", "shop", "beacon tui");
    tmux.until_shown(&popup, "No agents yet");
    tmux.keys(&popup, &["+", "Fix the login"]);
    tmux.until_shown(&popup, "fix-login-2");
    tmux.keys(&popup, &["Enter"]);
    tmux.until_shown(&popup, "+ brings the task back");
    bed.ok(&["trust", "shop", "--yes"]);
    tmux.keys(&popup, &["+"]);
    tmux.until_shown(&popup, "Fix the login");
    tmux.keys(&popup, &["Tab", "x", "Enter"]);
    until(|| bed.path("home/env-fix-login-2x").exists(), |has_started| *has_started);
    assert!(listed(&bed, "fix-login-2x").is_object());
}

#[test]
fn uninstalling_deletes_the_snapshots_and_leaves_the_worktrees() {
    let bed = shop();
    let tmux = bed.tmux("default");
    bed.ok(&["install", "--apply", "--no-service", "--agent", "claude"]);
    super::turn_with(&bed, &super::agent_on(&bed, &tmux, "fix"), "echo work > fix/new");
    until(|| bed.path("beacon/snapshots").exists(), |exists| *exists);
    bed.ok(&["uninstall", "--apply"]);
    assert!(!bed.path("beacon/snapshots").exists());
    assert_eq!(
        (leftovers(&bed), bed.read("home/fix/new")),
        ("fix main wt:fix".into(), "work\n".into())
    );
}
