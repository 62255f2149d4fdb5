//! Rules about the project itself: its layers, its modules and its manual.

use std::path::{Path, PathBuf};

use clap::CommandFactory;

use crate::bed::{Bed, examples, root};

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap_or_default()
}

fn sources(dir: &Path) -> Vec<PathBuf> {
    let paths = dir.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let is_rust = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "rs");
    paths.flat_map(|path| [sources(&path), vec![path]].concat()).filter(is_rust).collect()
}

#[test]
fn each_layer_knows_only_what_it_should() {
    for (manifest, strangers) in [
        ("beacond/core", &["tokio", "tonic", "sqlx", "serde", "prost", "beacon-proto"][..]),
        ("proto", &["sqlx", "beacon-core", "beacond"]),
        ("beacon-hook", &["sqlx", "beacon-core", "beacond", "clap", "ratatui", "notify"]),
        ("beacon-tray", &["sqlx", "beacon-core", "beacond"]),
        ("beacon-tui", &["sqlx", "beacon-core", "beacond"]),
        ("beacon-cli", &["sqlx", "beacon-core", "beacond"]),
    ] {
        let text = read(&root(manifest).join("Cargo.toml"));
        assert!(
            !text.lines().any(|line| strangers.iter().any(|name| line.starts_with(name))),
            "{manifest}"
        );
    }
    for (folder, words) in [
        ("beacond/core/src", &["std::fs", "std::io", "SystemTime", "Instant"][..]),
        ("beacond/src", &["sqlx"]),
    ] {
        for file in sources(&root(folder))
            .iter()
            .filter(|file| !file.starts_with(root("beacond/src/store")))
        {
            assert!(words.iter().all(|word| !read(file).contains(word)), "{file:?}");
        }
    }
}

#[test]
fn each_module_says_what_it_is_for() {
    for file in
        ["beacond", "beacon-cli", "beacon-hook", "beacon-tray", "beacon-tui", "proto", "tests"]
            .iter()
            .flat_map(|folder| sources(&root(folder)))
    {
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
    let mut command = beacon_cli::Cli::command().term_width(100);
    command.build();
    let mut page = "# Commands\n\nThis page is generated from `beacon --help`.\n".to_owned();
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
