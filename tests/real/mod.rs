//! The real Claude Code and the real Codex.

mod answers;
mod claude;
mod codex;
mod codex_inline;
mod codex_threads;
mod codex_title;
mod copilot;
mod declared;
mod dialogs;
mod every_agent;
mod gemini;
mod kinds;
#[cfg(target_os = "linux")]
mod main_job;
mod mixtures;
mod model;
mod opencode;
#[cfg(target_os = "linux")]
mod paused;
mod pi;
mod quiet;
mod rig;
mod script;
mod wire;
