//! Clockify: its API, its key, and which entries a set of turns comes to.

pub mod api;
pub mod fields;
pub mod journal;
pub mod key;
pub mod plan;
