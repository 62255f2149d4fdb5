//! The API key, which is in the environment or the system's keychain and in no file of Beacon's.

use std::process::{Command, Stdio};

use crate::error::{Error, Result};

const VARIABLE: &str = "CLOCKIFY_API_KEY";
/// The command that reads it, and the one with which a person stores it.
const KEYCHAIN: (&[&str], &str) = if cfg!(target_os = "macos") {
    (
        &["security", "find-generic-password", "-s", "beacon-clockify", "-w"],
        "security add-generic-password -U -s beacon-clockify -a beacon -w",
    )
} else {
    (
        &["secret-tool", "lookup", "service", "beacon-clockify"],
        "secret-tool store --label=Clockify service beacon-clockify",
    )
};

pub fn read() -> Result<String> {
    let filled = |key: String| Some(key.trim().to_owned()).filter(|key| !key.is_empty());
    let key =
        std::env::var(VARIABLE).ok().and_then(filled).or_else(|| in_keychain().and_then(filled));
    key.ok_or_else(|| {
        Error::new(
            "there is no API key for Clockify",
            format!("set {VARIABLE}, or store the key with: {}", KEYCHAIN.1),
        )
    })
}

fn in_keychain() -> Option<String> {
    let (program, arguments) = KEYCHAIN.0.split_first()?;
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}
