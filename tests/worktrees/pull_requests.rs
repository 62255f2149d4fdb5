//! The real `gh`, against a mock of GitHub on a Unix socket.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{leftovers, listed, shop, task};
use crate::bed::{Bed, until};

#[derive(Default)]
struct GitHub {
    pull_requests: Vec<Value>,
    listings: u32,
    is_down: bool,
}

/// `shop` has a remote that `gh` takes for GitHub's, and that git pushes to a folder.
fn with_github() -> (Bed, Arc<Mutex<GitHub>>) {
    let mut bed = shop();
    let tools = std::env::var("BEACON_TEST_GIT_TOOLS").unwrap();
    bed.link("gh", format!("{tools}/gh").as_ref());
    bed.env.extend([("GH_TOKEN", "dummy".to_owned()), ("GH_TELEMETRY", "false".to_owned())]);
    bed.script("to-folder", r#"for last; do :; done; exec ${last%% *} ~/far.git"#);
    bed.sh(&format!(
        "gh config set http_unix_socket {}; git clone -q --bare shop far.git; cd shop
        git config core.sshCommand to-folder; git remote add -f origin git@github.com:acme/shop.git",
        bed.text("tmp/github")
    ));
    let server = tiny_http::Server::http_unix(&bed.path("tmp/github")).unwrap();
    let github = Arc::new(Mutex::new(GitHub::default()));
    let (state, far) = (github.clone(), bed.path("home/far.git"));
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let asked: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
            let mut github = state.lock().unwrap();
            let data = github.answer(&asked, &far);
            let status = if github.is_down { 502 } else { 200 };
            let _ = request.respond(
                tiny_http::Response::from_string(json!({"data": data}).to_string())
                    .with_status_code(status),
            );
        }
    });
    (bed, github)
}

impl GitHub {
    fn answer(&mut self, asked: &Value, far: &std::path::Path) -> Value {
        let (query, variables) = (asked["query"].as_str().unwrap_or_default(), &asked["variables"]);
        if query.contains("createPullRequest") {
            let input = &variables["input"];
            let tip = std::fs::read_to_string(
                far.join("refs/heads").join(input["headRefName"].as_str().unwrap()),
            );
            let made = json!({
                "id": "a", "number": 7, "url": "https://github.com/acme/shop/pull/7", "state": "OPEN", "title": input["title"],
                "baseRefName": input["baseRefName"], "headRefName": input["headRefName"], "headRefOid": tip.unwrap().trim(),
            });
            self.pull_requests.push(made.clone());
            return json!({"createPullRequest": {"pullRequest": made}});
        }
        if query.contains("pullRequests(") {
            self.listings += 1;
            let nodes = &self.pull_requests;
            return json!({"repository": {"pullRequests": {"totalCount": nodes.len(), "nodes": nodes, "pageInfo": {}}}});
        }
        json!({"repository": {"id": "r", "name": "shop", "owner": {"login": "acme"}, "viewerPermission": "WRITE", "defaultBranchRef": {"name": "main"}}})
    }

    fn set_checks(&mut self, checks: &Value) {
        let rollup =
            json!({"nodes": [{"commit": {"statusCheckRollup": {"contexts": {"nodes": checks}}}}]});
        self.pull_requests[0]["statusCheckRollup"] = rollup;
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn with_tools_a_pull_request_is_opened_followed_and_swept() {
    let (bed, github) = with_github();
    task(&bed, "fix", "touch new");
    (0..5).for_each(|number| task(&bed, &format!("other{number}"), ":"));
    github.lock().unwrap().is_down = true;
    assert!(bed.fails(&["finish", "fix", "--pr", "--yes"]).contains("`gh pr list` failed"));
    assert_eq!(listed(&bed, "fix")["uncommitted"], 1);
    github.lock().unwrap().is_down = false;
    for _ in 0..2 {
        assert!(bed.ok(&["finish", "fix", "--pr", "-m", "Add it", "--yes"]).contains("/pull/7"));
    }
    let made = github.lock().unwrap().pull_requests.clone();
    assert_eq!(
        json!([made.len(), made[0]["title"], made[0]["baseRefName"]]),
        json!([1, "Add it", "main"])
    );

    let run = |status: &str, conclusion: &str| json!({"__typename": "CheckRun", "status": status, "conclusion": conclusion});
    let (passed, status) =
        (run("COMPLETED", "SUCCESS"), json!({"__typename": "StatusContext", "state": "SUCCESS"}));
    let asked_afresh = || {
        bed.ok(&["daemon", "restart"]);
        until(|| listed(&bed, "fix"), |it| it["pull_request"].is_object())
    };
    for (checks, ci) in [
        (json!([]), Value::Null),
        (json!([passed, run("IN_PROGRESS", "")]), json!("pending")),
        (json!([passed, run("COMPLETED", "TIMED_OUT")]), json!("failed")),
        (json!([passed, run("COMPLETED", "NEW_KIND")]), Value::Null),
        (json!([passed, status, run("COMPLETED", "SKIPPED")]), json!("passed")),
    ] {
        github.lock().unwrap().set_checks(&checks);
        let before = github.lock().unwrap().listings;
        assert_eq!(asked_afresh()["pull_request"]["ci"], ci, "{checks}");
        assert!(github.lock().unwrap().listings - before <= 2);
    }
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "fix");
    agent.turn("a");
    until(|| bed.ok(&["status"]), |status| status.contains("#7 CI passed"));
    bed.sh("git -C fix commit -qm later --allow-empty");
    assert_eq!(
        listed(&bed, "fix")["pull_request"],
        json!({"number": 7, "url": made[0]["url"], "state": "open", "ci": null})
    );

    github.lock().unwrap().pull_requests[0]["state"] = json!("MERGED");
    bed.ok(&["daemon", "restart"]);
    assert_eq!(listed(&bed, "fix")["state"], "open");
    bed.sh("git -C fix reset -q --hard HEAD~");
    for (base, state) in [("staging", "open"), ("main", "merged")] {
        github.lock().unwrap().pull_requests[0]["baseRefName"] = json!(base);
        assert_eq!(asked_afresh()["state"], state);
    }
    bed.ok(&["finish", "--merged", "--yes"]);
    assert!(!leftovers(&bed).contains("fix") && leftovers(&bed).contains("wt:other4"));
}

#[test]
fn without_gh_a_pull_request_is_refused_before_anything_changes() {
    let bed = shop();
    task(&bed, "fix", "touch new");
    assert!(bed.sh("! PATH=$HOME/../bin beacon finish fix --pr --yes 2>&1").contains("needs `gh`"));
    assert_eq!(listed(&bed, "fix")["uncommitted"], 1);
}
