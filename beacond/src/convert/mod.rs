//! Translates between the API's types and the core's. It does no I/O.

pub mod blindness;
pub mod events;
pub mod needs;
pub mod view;
pub mod work;
