//! Beacon's API, `beacon.v1`, and its client.

pub mod asks;
pub mod billing;
mod choosing;
pub mod client;
pub mod follow;
pub mod json;
mod mirror;
mod place;
mod private;
mod reason;
pub mod restore;
mod result;
pub mod sender;
pub mod spool;
pub mod time;
mod usage;
mod words;
mod workers;

pub use choosing::Choosing;
pub use mirror::{Mirror, inbox_order};
pub use reason::Reason;
pub use usage::quota_lines;
pub use workers::{family_order, under_parents};

/// The generated `beacon.v1` API.
pub mod v1 {
    tonic::include_proto!("beacon.v1");
}

/// The descriptors that gRPC reflection serves.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("beacon");

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Grows when RPCs or fields are added.
pub const PROTOCOL: u32 = 5;
/// Starts the line after which `beacon bridge` carries gRPC. The API's version follows it.
pub const BRIDGE_GREETING: &str = "beacon-bridge";
/// A bridge ends when nothing comes in for this long, so that its host announces its own needs again.
pub const BRIDGE_SILENCE: std::time::Duration = std::time::Duration::from_secs(90);
