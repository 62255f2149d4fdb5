//! Tries to break each promise in `docs/quality.md`. `BEACON_TEST_LONG=1` tries for longer.

mod fuzz;
#[cfg(target_os = "linux")]
mod guests;
mod installer;
mod kills;
#[cfg(target_os = "linux")]
mod limits;
#[cfg(target_os = "linux")]
mod machine;
#[cfg(target_os = "linux")]
mod records;
#[cfg(target_os = "linux")]
mod shared_home;
#[cfg(target_os = "linux")]
mod stalls;

pub use fuzz::{garble, twist};
