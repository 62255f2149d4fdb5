//! Tests of the real programs, in one binary.

mod bed;
mod cli;
mod daemon;
mod real;
mod replay;
mod tidy;
#[cfg(target_os = "linux")]
mod tray;
