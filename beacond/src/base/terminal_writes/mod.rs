//! Tells when something is written to a terminal, at no cost while nothing is.
//!
//! A path that has been armed is reported once. A folder is reported when it gains a terminal.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod platform;

pub use platform::{FOLDER, TerminalWrites};
