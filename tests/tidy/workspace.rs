//! The project's crates and files. A path that is missing fails the test that names it.

use std::path::{Path, PathBuf};

use crate::bed::root;

#[track_caller]
pub fn read(file: &Path) -> String {
    std::fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

/// What is directly in a folder, in order.
#[track_caller]
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = listing.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Those at any depth. There must be one.
#[track_caller]
pub fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = entries(folder);
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    assert!(!files.is_empty(), "{} has no Rust file", folder.display());
    files
}

/// The folders of the workspace's members, in order.
pub fn members() -> Vec<String> {
    let manifest: toml_edit::DocumentMut = read(&root("Cargo.toml")).parse().unwrap();
    let listed = manifest["workspace"]["members"].as_array().unwrap();
    let mut members: Vec<_> =
        listed.iter().map(|member| member.as_str().unwrap().to_owned()).collect();
    members.sort();
    members
}

#[test]
#[should_panic(expected = "moved/Cargo.toml")]
fn a_missing_manifest_fails() {
    read(&root("moved/Cargo.toml"));
}

#[test]
#[should_panic(expected = "moved/src")]
fn a_missing_folder_fails() {
    rust_files(&root("moved/src"));
}

#[test]
#[should_panic(expected = "has no Rust file")]
fn a_folder_that_has_lost_its_code_fails() {
    rust_files(&root("docs"));
}
