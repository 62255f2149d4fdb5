//! Agents whose work would conflict.

use serde_json::{Value, json};

use super::{agent_on, shop, turn_with};
use crate::bed::{Bed, FakeAgent, rounds, until};

fn files(agent: &FakeAgent) -> Value {
    Value::from_iter(
        agent.session()["collisions"].as_array().unwrap().iter().map(|it| it["files"].clone()),
    )
}

fn set_line(folder: &str, file: &str, number: u32, text: &str) -> String {
    format!(
        "(cd {folder}; [ ! -f {file} ] || {{ sed '{number}s/.*/{text}/' {file} > ~/edited; cat ~/edited > {file}; }})"
    )
}

#[test]
fn both_rows_the_alert_and_the_plan_tell_of_a_collision_until_its_cause_goes() {
    let bed = shop();
    let tmux = bed.tmux("default");
    let [one, two] = ["one", "two"].map(|name| agent_on(&bed, &tmux, name));
    turn_with(&bed, &one, &set_line("one", "a", 2, "one"));
    assert_eq!(turn_with(&bed, &two, &set_line("two", "a", 18, "two"))["collisions"], json!([]));
    let session = turn_with(&bed, &two, &set_line("two", "a", 3, "two"));
    assert_eq!(
        session["collisions"],
        json!([{"session": one.session()["id"], "label": "shop/one", "files": ["a"]}])
    );
    assert_eq!((files(&one), bed.alert_kinds().len()), (json!([["a"]]), 3));
    assert!(bed.alerts()[2]["body"].as_str().unwrap().contains("\ncollides with shop/one in a"));
    assert!(bed.beacon(&["finish", "one"]).out.contains("It collides with shop/two in a."));

    bed.ok(&["daemon", "restart"]);
    until(|| files(&one), |files| *files == json!([["a"]]));
    bed.sh("git -C two checkout -q a");
    until(|| [files(&one), files(&two)], |both| *both == [json!([]), json!([])]);

    // A conflict with what the other has only taken from the base is no collision.
    bed.sh(&format!(
        "{}; cd shop; git commit -qam later; git -C ../two merge -q main",
        set_line("shop", "a", 2, "main")
    ));
    turn_with(&bed, &two, "touch two/new");
    until(|| one.session(), |session| session["work"]["state"] == "conflicted");
    assert_eq!(files(&one), json!([]));
    turn_with(&bed, &two, "echo two > two/b; echo one > one/b");
    turn_with(&bed, &one, ":");
    assert_eq!(files(&two), json!([["b"]]));
    bed.ok(&["stop", &one.pane, "--quit"]);
    until(|| files(&two), |files| *files == json!([]));
}

#[test]
fn two_agents_in_one_checkout_are_marked_while_both_work() {
    let bed = shop();
    let tmux = bed.tmux("default");
    let (one, mut two) = (tmux.agent("claude", "shop"), tmux.agent("claude", "shop"));
    two.key = "other".to_owned();
    one.prompt("a");
    two.prompt("a");
    until(|| [files(&one), files(&two)], |both| *both == [json!([[]]), json!([[]])]);
    one.stop("a");
    let alerts = until(|| bed.alerts(), |alerts| !alerts.is_empty());
    assert!(alerts[0]["body"].as_str().unwrap().contains("shares its checkout with shop"));
    until(|| [files(&one), files(&two)], |both| *both == [json!([]), json!([])]);
}

fn random_work(rng: &mut fastrand::Rng, folder: &str) -> String {
    let mut step = |_| {
        let (file, other) =
            (["a", "c", "d/e", "image"][rng.usize(..4)], ["x", "y", "d/z"][rng.usize(..3)]);
        let script = match rng.u8(..10) {
            0..4 if file != "image" => {
                return set_line(folder, file, rng.u32(1..8), &format!("{folder}{}", rng.u8(..2)));
            }
            0..4 => format!("printf '\\0{}' > image", rng.u8(..3)),
            4 => format!("rm -f {file}"),
            5 | 6 => format!("mkdir -p d; [ ! -f {file} -o -e {other} ] || mv {file} {other}"),
            7 => format!("mkdir -p d; echo {} > {other}", rng.u8(..2)),
            _ => "git add -A; git commit -qm work --allow-empty".to_owned(),
        };
        format!("(cd {folder}; {script})")
    };
    Vec::from_iter((0..3).map(&mut step)).join("; ")
}

/// What a real merge of the two finds, in a clone.
fn real_conflicts(bed: &Bed) -> Value {
    let listed = bed.sh("rm -rf judge; git clone -q shop judge; cd judge
        for name in two one; do git checkout -q -B $name origin/$name; git --work-tree ../$name add -A; git commit -qm all --allow-empty; git reset -q --hard; git clean -qfd; done
        git merge -q two > /dev/null 2>&1 || git ls-files -u | cut -f2 | uniq");
    Value::from_iter(listed.lines())
}

#[test]
fn collisions_are_the_conflicts_of_a_real_merge_and_the_repository_is_left_alone() {
    let mut bed = shop();
    bed.sh("cd shop; mkdir d; seq 30 50 > c; seq 60 80 > d/e; printf '\\0i' > image; git add -A; git commit -qm more");
    let trap = "cd shop; echo '* merge=x diff=x' > .git/info/attributes; echo 'b filter=x' >> .git/info/attributes
        for key in filter.x.clean filter.x.smudge merge.x.driver diff.x.textconv core.fsmonitor; do git config $key '[ \"$OWN\" ] || touch ~/ran; cat'; done
        for hook in post-index-change reference-transaction; do printf '#!/bin/sh\\n[ \"$OWN\" ] || touch ~/ran\\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done";
    // Before Beacon looks, since it turns off only the filters that are there when a look begins.
    bed.sh(trap);
    bed.env.insert("OWN", "1".to_owned());
    let tmux = bed.tmux("default");
    let agents = ["one", "two"].map(|name| agent_on(&bed, &tmux, name));
    let everything = || {
        let sums = bed.sh("find shop one two -type f -exec cksum {} +");
        std::collections::BTreeSet::from_iter(sums.lines().map(str::to_owned))
    };
    let mut with_conflicts = 0;
    for seed in 0..rounds(14, 300) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let reset = "exec < /dev/null; for name in one two; do git -C $name reset -q --hard main; git -C $name clean -qfd; done";
        let script = format!(
            "{reset}; {}; {}; touch one/b",
            random_work(&mut rng, "one"),
            random_work(&mut rng, "two")
        );
        bed.sh(&script);
        let before = everything();
        agents.iter().for_each(|agent| drop(turn_with(&bed, agent, ":")));
        let changed = Vec::from_iter(everything().symmetric_difference(&before).cloned());
        assert_eq!((changed, bed.path("home/ran").exists()), (Vec::new(), false), "{script}");
        let real = real_conflicts(&bed);
        let expected = Value::from_iter(Some(real).filter(|files| *files != json!([])));
        with_conflicts += u32::from(expected != json!([]));
        assert_eq!(
            [files(&agents[0]), files(&agents[1])],
            [expected.clone(), expected],
            "{script}"
        );
    }
    assert!(with_conflicts >= 4, "{with_conflicts}");
}
