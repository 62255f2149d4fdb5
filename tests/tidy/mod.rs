//! Rules about the project itself: its layers, its modules and its manual.

mod circles;
mod imports;
mod layout;
mod names;
mod order;
mod source;
mod workspace;

use heck::ToShoutySnakeCase;

use crate::bed::{Bed, examples, root};
use workspace::{members, read, rust_files};

/// Each member of the workspace, and what its manifest may not name.
const STRANGERS: &[(&str, &[&str])] = &[
    ("core", &["tokio", "tonic", "sqlx", "serde", "prost", "beacon-proto"]),
    ("privacy", &["beacon-", "beacond", "serde", "tracing"]),
    ("system", &["beacon-", "beacond", "prost", "sqlx", "tokio", "tonic"]),
    ("agents", &["beacon-cli", "beacon-hook", "beacond", "sqlx", "tokio", "tonic"]),
    ("proto", &["beacon-agents", "beacon-client", "sqlx", "beacon-core", "beacond"]),
    (
        "beacon-hook",
        &["beacon-client", "sqlx", "beacon-core", "beacond", "clap", "ratatui", "notify"],
    ),
    ("beacon-tray", &["sqlx", "beacon-core", "beacond"]),
    ("beacon-tui", &["sqlx", "beacon-core", "beacond"]),
    ("beacon-web", &["sqlx", "beacon-core", "beacond"]),
    ("beacon-cli", &["sqlx", "beacon-core", "beacond"]),
    ("client", &["sqlx", "beacon-core", "beacond", "ratatui", "eframe", "clap"]),
    ("beacond", &["beacon-cli", "beacon-tray", "beacon-tui"]),
];

#[test]
fn each_layer_knows_only_what_it_should() {
    let mut listed: Vec<_> = STRANGERS.iter().map(|(member, _)| *member).collect();
    listed.sort();
    assert_eq!(listed, members(), "STRANGERS needs one row for each member of the workspace");
    for (member, strangers) in STRANGERS {
        for line in read(&root(member).join("Cargo.toml")).lines() {
            let name = line.split([' ', '.']).next().unwrap();
            assert!(!strangers.contains(&name), "{member} has {line}");
        }
    }

    let store = rust_files(&root("beacond/src/store"));
    for (folder, words) in [
        ("core/src", &["std::fs", "std::io", "SystemTime", "Instant"][..]),
        ("beacond/src", &["sqlx"]),
    ] {
        for file in rust_files(&root(folder)).iter().filter(|file| !store.contains(file)) {
            let text = read(file);
            assert!(words.iter().all(|word| !text.contains(word)), "{file:?} has one of {words:?}");
        }
    }
}

/// Folders, and what their code may not have.
const BOUNDARIES: &[(&[&str], &[&str])] = &[
    (&["beacond/src/actions"], &["tonic"]),
    (&["beacond/src/places", "beacond/src/observe"], &["tonic::Status", "tonic::{"]),
    (&["beacond/src/rpc"], &["sleep(", "spawn(", "remote::split"]),
    (
        &["beacon-tui/src", "beacon-tray/src"],
        &["SendPromptRequest", "AcknowledgeRequest", "AnswerRoute::Unspecified"],
    ),
    (&["beacond/src/store"], &["v1::State", "v1::Outcome", "v1::Turn", "v1::Request"]),
    (&["beacond/src/alerts"], &["Outcome", "unread_outcome", ".binding", ".seen"]),
];

#[test]
fn each_part_keeps_to_its_job() {
    for (folders, words) in BOUNDARIES {
        for file in folders.iter().flat_map(|folder| rust_files(&root(folder))) {
            let found = words.iter().find(|word| read(&file).contains(**word));
            assert!(found.is_none(), "{file:?} has {found:?}");
        }
    }
    let all =
        Vec::from_iter(members().iter().flat_map(|member| rust_files(&root(member).join("src"))));
    let having = |words| all.iter().filter(|file| read(file).contains(words)).count();
    assert_eq!(
        [having("doc(hidden)"), having("join(\"commondir\")"), having("with_error_details")],
        [0, 1, 1]
    );
}

#[test]
fn the_manual_has_every_error_reason() {
    const HEAD: &str = "| Reason | Code | Meaning |\n|---|---|---|\n";
    let row = |it: &beacon_proto::Reason| {
        format!(
            "| `{}` | `{}` | {} |\n",
            it.word(),
            format!("{:?}", it.code()).to_shouty_snake_case(),
            it.meaning()
        )
    };
    let page = read(&root("docs/scripting.md"));
    let wanted = page.split(HEAD).next().unwrap().to_owned()
        + HEAD
        + &String::from_iter(beacon_proto::Reason::ALL.iter().map(row));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(root("docs/scripting.md"), &wanted).unwrap();
    }
    assert!(read(&root("docs/scripting.md")) == wanted, "run `UPDATE_DOCS=1 tests/run tidy`");
}

#[test]
fn each_module_says_what_it_is_for() {
    let folders = members().into_iter().chain(["benches", "tests"].map(str::to_owned));
    for file in folders.flat_map(|folder| rust_files(&root(&folder))) {
        assert!(read(&file).starts_with("//! "), "{file:?}");
    }
}

#[test]
fn the_command_reference_is_current() {
    fn describe(command: &mut clap::Command, page: &mut String) {
        let (name, help) = (
            command.get_bin_name().unwrap_or("beacon").to_owned(),
            command.render_help().to_string(),
        );
        let help: Vec<_> = help.lines().map(str::trim_end).collect();
        *page += &format!("\n## `{name}`\n\n```\n{}\n```\n", help.join("\n"));
        command
            .get_subcommands_mut()
            .filter(|sub| sub.get_name() != "help" && !sub.is_hide_set())
            .for_each(|sub| describe(sub, page));
    }
    let mut command = beacon_cli::Cli::grouped(true).term_width(100);
    command.build();
    let mut page = "# Commands\n\nThis page is generated from `beacon help --all`.\n".to_owned();
    describe(&mut command, &mut page);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(root("docs/cli.md"), &page).unwrap();
    }
    assert!(read(&root("docs/cli.md")) == page, "run `UPDATE_DOCS=1 tests/run tidy`");
}

#[test]
fn the_manuals_settings_are_the_defaults() {
    let bed = Bed::started();
    let settings = || {
        bed.rpc(async |mut daemon| {
            daemon.get_settings(beacon_proto::v1::GetSettingsRequest {}).await.unwrap().into_inner()
        })
    };
    bed.write("beacon/config.toml", "");
    let defaults = settings();

    bed.write("beacon/config.toml", &examples("docs/settings.md", "toml")[0]);
    assert!(!bed.ok(&["health"]).contains("line "));
    assert_eq!(settings(), defaults);
}

/// Types that hold private text have no `Display`, so only `Debug` could put one in the log.
#[test]
fn the_log_takes_nothing_in_debug_form() {
    let mut calls = 0;
    for file in rust_files(&root("beacond/src")) {
        for after in read(&file)
            .split("tracing::")
            .skip(1)
            .filter(|after| after.starts_with(char::is_lowercase))
        {
            let mut depth = 0;
            let end = after.find(|letter| {
                depth += i32::from(letter == '(') - i32::from(letter == ')');
                depth == 0 && matches!(letter, ')' | ';')
            });
            let call = &after[..end.unwrap()];
            calls += 1;
            assert!(!call.contains('?'), "{file:?} logs {call}");
        }
    }
    assert!(calls > 10);
}

#[test]
fn the_hook_links_no_reader_and_no_installer() {
    let holds = |program: &str, text: &str| {
        let bytes = std::fs::read(program).unwrap();
        bytes.windows(text.len()).any(|window| window == text.as_bytes())
    };
    let hook = env!("CARGO_BIN_EXE_beacon-hook");
    assert!(holds(hook, "UserPromptSubmit"));
    for (owner, text) in [
        (env!("CARGO_BIN_EXE_beacond"), "update Beacon if the agent has changed its files"),
        (env!("CARGO_BIN_EXE_beacond"), "session_index.jsonl"),
        (env!("CARGO_BIN_EXE_beacon"), "JSON allows no comments"),
        (env!("CARGO_BIN_EXE_beacon"), "trusted_hash"),
    ] {
        assert!(holds(owner, text) && !holds(hook, text), "{text}");
    }
}
