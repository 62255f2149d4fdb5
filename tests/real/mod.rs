//! The real agents.

mod answers;
#[cfg(target_os = "linux")]
mod blind;
mod channels;
mod checks;
mod claude;
mod codex;
mod codex_inline;
mod codex_threads;
mod codex_title;
mod codex_trust;
mod copilot;
mod declared;
mod dialogs;
mod endurance;
mod every_agent;
mod finish;
mod fleet;
mod gemini;
mod guards;
mod held;
mod history;
mod kinds;
#[cfg(target_os = "linux")]
mod main_job;
mod mixtures;
mod model;
mod opencode;
#[cfg(target_os = "linux")]
mod paused;
#[cfg(target_os = "linux")]
mod phone;
mod pi;
mod questions;
mod quiet;
mod rig;
#[cfg(target_os = "linux")]
mod sandboxes;
mod script;
mod stop;
mod wire;
