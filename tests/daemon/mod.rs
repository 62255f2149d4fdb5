//! The daemon and the hook, over the real socket, database and bus.

mod alerts;
mod api;
mod hook;
mod lifecycle;
mod settings;
mod sources;
