//! Runs what the manual tells people to run.

use crate::bed::{Bed, examples, root, tool};

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn with_tools_the_api_examples_work() {
    let mut bed = Bed::started();
    bed.turn("s", "a");
    bed.env.insert("NODE_PATH", tool("node_modules"));
    std::os::unix::fs::symlink(root("proto"), bed.path("home/proto")).unwrap();
    for program in ["grpcurl", "python"] {
        bed.link(program, tool(&format!("bin/{program}")).as_ref());
    }
    for (language, program, expected) in [
        ("shell", "sh", "\"state\": \"STATE_READY\""),
        ("python", "python", "api needs you"),
        ("js", "node", "1 marked as read"),
    ] {
        bed.write("home/example", &examples("docs/scripting.md", language)[0]);
        let output = bed.sh(&format!("{program} example"));
        assert!(output.contains(expected), "{output}");
    }
}

#[test]
#[ignore = "needs the tools that tests/run installs"]
fn with_tools_the_proto_the_workflows_and_the_scripts_pass_their_linters() {
    let bed = Bed::new();
    for name in ["shellcheck", "ruby"] {
        bed.link(name, &which::which(name).unwrap());
    }
    let lints = [
        format!("cd {:?}", root("")),
        format!("{} lint proto", tool("bin/buf")),
        format!(
            "{} -config-file .github/actionlint.yaml .github/workflows/*",
            tool("bin/actionlint")
        ),
        "shellcheck --severity warning tools/* packaging/install.sh .ci/run tests/run tests/fetch beacon.tmux"
            .to_owned(),
        format!(
            "BEACON_TEST_TOOLS={} BEACON_TEST_JS_LINT={} tools/lint-js",
            tool(""),
            std::env::var("BEACON_TEST_JS_LINT").unwrap()
        ),
        "ruby -wc packaging/beacon.rb".to_owned(),
    ];
    assert_eq!(bed.sh(&lints.join("\n")), "Syntax OK\n");
    for name in ["beacond.plist", "beacond.entitlements"] {
        plist::Value::from_file(root("packaging").join(name)).unwrap();
    }
}

#[test]
fn the_shell_examples_work() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let (_terminal, agent) = (tmux.attach("work"), tmux.agent("claude", "api"));
    for page in ["getting-started", "tmux", "scripting", "time", "alerts"] {
        let blocks = examples(&format!("docs/{page}.md"), "sh");
        assert!(!blocks.is_empty(), "{page}");
        // Each command finds something unread.
        for (line, number) in blocks.concat().lines().zip(0..) {
            agent.turn(&format!("{page}{number}"));
            bed.sh(&format!("export TMUX={} TMUX_PANE=%0; {line}", tmux.variable()));
        }
    }
}

#[test]
fn every_link_in_the_manual_leads_somewhere() {
    let pages = root("docs").read_dir().unwrap().map(|page| page.unwrap().path());
    for page in pages.filter(|page| page.is_file()).chain([root("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let bytes = std::fs::read(target).unwrap_or_else(|_| panic!("{page:?}: {link}"));
            let text =
                String::from_utf8_lossy(&bytes).to_lowercase().replace(' ', "-").replace('\'', "");
            assert!(
                anchor.is_empty() || text.contains(&format!("#-{anchor}\n")),
                "{page:?}: {link}"
            );
        }
    }
}

#[test]
fn the_tmux_example_shows_the_segment_and_lights_a_tab() {
    let bed = Bed::started();
    let tmux = bed.tmux("default");
    let (terminal, agent) = (tmux.attach("work"), tmux.agent("claude", "api"));
    let example = &examples("docs/tmux.md", "tmux")[0];
    bed.write("tmux.conf", format!("run-shell \"beacon tmux init >/dev/null\"\n{example}"));
    tmux.run(&["source-file", &bed.text("tmux.conf")]);
    agent.turn("a");
    terminal.until_shown("● 1:api");
    terminal.until_shown("1 unread");
}
