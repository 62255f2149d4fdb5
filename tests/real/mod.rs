//! The real Claude Code and the real Codex.

mod answers;
mod claude;
mod codex;
#[cfg(target_os = "linux")]
mod main_job;
mod mixtures;
mod model;
mod rig;
mod script;
