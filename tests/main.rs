//! Tests of the real programs, in one binary.

mod bed;
mod cli;
mod daemon;
#[cfg(target_os = "linux")]
mod desktop;
mod faults;
mod manual;
mod process;
mod real;
mod released;
#[cfg(target_os = "linux")]
mod remote;
mod replay;
mod tidy;
mod tmux;
#[cfg(target_os = "linux")]
mod tray;
#[cfg(target_os = "linux")]
mod web;
mod worktrees;
