//! Beacon's API, `beacon.v1`, and its client.

pub mod asks;
pub mod billing;
pub mod client;
pub mod guest;
pub mod json;
mod place;
mod private;
mod reason;
mod result;
pub mod sender;
pub mod spool;
pub mod time;
mod usage;
mod words;

pub use reason::Reason;

/// The generated `beacon.v1` API.
pub mod v1 {
    tonic::include_proto!("beacon.v1");
}

/// The descriptors that gRPC reflection serves.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("beacon");

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Grows when RPCs or fields are added.
pub const PROTOCOL: u32 = 6;
/// Starts the line after which `beacon bridge` carries gRPC. The API's version follows it.
pub const BRIDGE_GREETING: &str = "beacon-bridge";
/// A bridge ends when nothing comes in for this long, so that its host announces its own needs again.
pub const BRIDGE_SILENCE: std::time::Duration = std::time::Duration::from_secs(90);
