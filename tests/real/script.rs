//! The script and the everyday tasks in the manual.

use super::model::{after, say};
use super::rig::real;
use crate::bed::{examples, until};

real! {
    fn the_manuals_script_waits_for_any_then_for_all_and_exports(rig) {
        rig.install();
        // The user has trusted Beacon's hooks in Codex.
        rig.codex("").is_idle();
        rig.model.script("Fix the tests", [after("first", say("Done."))]);
        rig.model.script("Write the docs", [after("rest", say("Done."))]);
        rig.model.script("Review the diff", [after("rest", say("Done."))]);
        rig.bed.write("home/three.sh", &examples("docs/scripting.md", "bash")[0]);
        let shell = rig.shell();
        shell.keys(&["bash ~/three.sh > ~/said 2>&1; echo status $? >> ~/said", "Enter"]);

        let working = || rig.bed.json(&["status", "--summary", "--state", "working"])["total"].clone();
        until(|| (working(), rig.bed.read("home/said")), |(working, _)| *working == 3);
        assert_eq!(rig.bed.read("home/said"), "");
        rig.open("first");
        let said = until(|| rig.bed.read("home/said"), |said| !said.is_empty());
        assert!(said.lines().count() == 1 && said.contains("  ready  "), "{said}");
        rig.open("rest");
        let said = until(|| rig.bed.read("home/said"), |said| said.contains("status"));
        assert!(said.ends_with("Wrote 3 turns to time.csv.\nstatus 0\n"), "{said}");
        let time = rig.bed.read("home/project/time.csv");
        assert_eq!([",claude,", ",codex,"].map(|agent| time.matches(agent).count()), [2, 1]);
    }
}

real! {
    fn the_manuals_everyday_tasks_work_in_their_order(rig) {
        rig.install();
        rig.bed.sh("mkdir -p project; cd project; git init -qb main; git -c user.name=a -c user.email=a@b commit -qm a --allow-empty");
        rig.model.script("Fix the login", [say("Fixed.")]);
        rig.model.script("Add a search", [say("Added.")]);
        rig.model.script("Now add a test", [after("slow", say("Tested."))]);
        let (url, clockify) = crate::cli::clockify::serve();
        let ntfy = tiny_http::Server::http("127.0.0.1:0").unwrap();
        let topic = format!("http://{}/topic", ntfy.server_addr());
        std::thread::spawn(move || {
            for request in ntfy.incoming_requests() {
                let _ = request.respond(tiny_http::Response::from_string(r#"{"id":"a","event":"message"}"#));
            }
        });
        let project = "projects.\"~/project\"";
        rig.bed.ok(&["config", "set", "phone.ntfy", &topic, "clockify.url", &url, project, "api"]);

        let blocks = examples("docs/getting-started.md", "bash").concat();
        rig.bed.write("home/tasks.sh", blocks);
        let shell = rig.shell();
        shell.keys(&["CLOCKIFY_API_KEY=s3cret sh -e ~/tasks.sh > ~/said 2>&1; echo status $? >> ~/said", "Enter"]);
        rig.until_held("slow");
        // A turn must last a second to be billed.
        let began = std::time::Instant::now();
        until(|| began.elapsed().as_secs(), |seconds| *seconds >= 2);
        rig.open("slow");
        let said = until(|| rig.bed.read("home/said"), |said| said.lines().any(|line| line.starts_with("status ")));
        for part in ["Fixed.\n", "Tested.\n", &topic, "You are away", "Wrote 3 turns", "status 0\n"] {
            assert!(said.contains(part), "{part}: {said}");
        }
        assert!(!clockify.lock().unwrap().entries.is_empty(), "{said}");
    }
}
