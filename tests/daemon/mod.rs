//! The daemon and the hook, over the real socket, database and bus.

mod alerts;
mod api;
mod commands;
mod escalation;
mod follow;
mod hook;
mod lifecycle;
#[cfg(target_os = "linux")]
pub mod phone;
mod rollouts;
mod settings;
mod sources;
