//! The real Claude Code and the real Codex.

mod answers;
mod claude;
mod codex;
mod codex_inline;
mod codex_threads;
mod codex_title;
mod dialogs;
#[cfg(target_os = "linux")]
mod main_job;
mod mixtures;
mod model;
#[cfg(target_os = "linux")]
mod paused;
mod quiet;
mod rig;
mod script;
