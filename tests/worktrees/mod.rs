//! A worktree from its launch to its end, with real git and a shell as the agent.

mod checks;
mod collisions;
mod faults;
mod finish;
mod launch;
mod listing;
mod mac;
mod pull_requests;
#[cfg(target_os = "linux")]
mod remote;
mod review;

use serde_json::Value;

use crate::bed::{Bed, FakeAgent, Tmux, until};

/// It notes its variables and shows its prompt, unless it is given a flag. On a busy machine, tmux
/// may miss what a program writes in its last instant.
const AGENT: &str = r#"[ $# = 0 ] || { echo "no option $1"; sleep 0.1; exit 2; }
env > "$HOME/env-${PWD##*/}"; printf '────\n❯ \n────\n'; cat > /dev/null"#;

/// With the repository `shop`, whose `main` has the files `a` and `b`.
pub fn shop() -> Bed {
    let bed = Bed::started();
    bed.script("claude", AGENT);
    add_shop(&bed, "shop");
    bed
}

pub fn add_shop(bed: &Bed, folder: &str) {
    bed.write(
        "home/.gitconfig",
        "[user]\nname = a\nemail = a@b\n[protocol \"file\"]\nallow = always\n",
    );
    bed.sh(&format!(
        "git init -qb main {folder}; cd {folder}; seq 20 > a; seq 3 > b; printf '.env\\nbuilt/\\n' > .gitignore; git add -A; git commit -qm start"
    ));
}

/// Writes and approves `.beacon.toml`.
pub fn trust(bed: &Bed, recipe: &str) {
    bed.write("home/shop/.beacon.toml", recipe);
    bed.ok(&["trust", "shop", "--yes"]);
}

/// A worktree that git alone has made, beside `shop`, in which this script has run.
pub fn task(bed: &Bed, branch: &str, script: &str) {
    bed.sh(&format!(
        "git -C shop worktree add -qb {branch} ../{branch} main; cd {branch}; {script}"
    ));
    // That makes the repository known.
    bed.sh("cd shop; beacon report working --agent tool; beacon report ended --agent tool");
}

pub fn launch(bed: &Bed, branch: &str, flags: &[&str]) -> Value {
    let arguments = [&["launch", "claude", "shop", "-d", "-w", branch, "--json"], flags].concat();
    serde_json::from_str(&bed.ok(&arguments)).unwrap()
}

/// Null if it is not listed.
pub fn listed(bed: &Bed, branch: &str) -> Value {
    let all: Value = serde_json::from_str(&bed.sh("cd shop; beacon worktrees --json")).unwrap();
    all["worktrees"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["branch"] == branch)
        .cloned()
        .unwrap_or_default()
}

/// The branches, and the names of the linked worktrees, with spaces between.
pub fn leftovers(bed: &Bed) -> String {
    let listed = "git branch --format='%(refname:short)'; git worktree list --porcelain | sed -n '2,$s,^worktree .*/,wt:,p'";
    Vec::from_iter(bed.sh(&format!("cd shop; {listed}")).lines()).join(" ")
}

/// All that git and the files of a worktree tell of it.
pub fn state_of(bed: &Bed, folder: &str) -> String {
    bed.sh(&format!(
        "cd {folder}; git status -sb --ignored -uall; git log --format='%H %s'; git diff; git diff --cached; find . -type f ! -path './.git/*' -exec cksum {{}} + | sort"
    ))
}

/// An agent that Beacon has placed, in a new worktree of this name.
pub fn agent_on<'a>(bed: &Bed, tmux: &Tmux<'a>, branch: &str) -> FakeAgent<'a> {
    bed.sh(&format!("git -C shop worktree add -qb {branch} ../{branch} main"));
    let agent = tmux.agent("claude", branch);
    agent.hook("SessionStart", serde_json::json!({"source": "startup"}));
    until(|| agent.session(), |session| session["work"].is_object() && session["pane"].is_object());
    agent
}

/// A turn in which this script runs in the home folder. It returns once the answer is announced.
pub fn turn_with(bed: &Bed, agent: &FakeAgent, script: &str) -> Value {
    let turn = format!("{:x}", fastrand::u64(..));
    agent.prompt(&turn);
    bed.sh(script);
    agent.stop(&turn);
    until(|| agent.session(), |session| session["state"] == "ready" && session["unread"] == true)
}
