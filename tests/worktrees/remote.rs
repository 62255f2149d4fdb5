//! A worktree on another host, over a real `sshd`.

use serde_json::json;

use super::{leftovers, shop};
use crate::bed::Bed;

#[test]
fn a_remote_worktree_goes_from_its_launch_to_its_end_and_back() {
    let (near, far) = (Bed::started(), shop());
    let _sshd = near.reach(&far, "dev");
    let _tmux = far.tmux("default");
    near.ok(&["remote", "add", "dev"]);
    let shop = far.text("home/shop");
    far.write("home/shop/.beacon.toml", "setup = 'echo one; cat ~/needed'\ncheck = 'cat new'");
    let launch = ["launch", "claude", &shop, "--host", "dev", "-w", "fix"];
    assert!(near.fails(&launch).contains("beacon trust"));
    near.ok(&["trust", &shop, "--host", "dev", "--yes"]);
    assert!(near.fails(&launch).contains("\none\ncat: "));
    far.write("home/needed", "");
    near.ok(&launch);
    far.write("home/shop.worktrees/fix/new", "work\n");
    let listed = &near.json(&["worktrees"])["worktrees"][0];
    assert_eq!(
        json!([listed["host"], listed["branch"], listed["uncommitted"]]),
        json!(["dev", "fix", 1])
    );
    assert!(listed["sessions"][0].as_str().unwrap().ends_with("@dev"));
    assert!(near.ok(&["diff", "fix"]).ends_with("+work\n"));
    assert!(near.ok(&["finish", "fix", "--yes"]).contains("--undo shop/fix@dev"));
    assert_eq!([far.read("home/shop/new"), leftovers(&far)], ["work\n", "main"]);
    near.ok(&["finish", "--undo", "shop/fix@dev"]);
    near.ok(&["finish", "--merged", "--yes"]);
    assert_eq!(leftovers(&far), "main");
}
