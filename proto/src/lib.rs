//! What the daemon and its clients share: the API, where files are, and how to reach each other.

pub mod client;
pub mod duration;
pub mod files;
#[doc(hidden)]
pub mod follow;
pub mod json;
mod mirror;
pub mod origin;
mod paths;
pub mod payload;
pub mod process;
pub mod recognise;
pub mod spool;
pub mod start;
pub mod text;
pub mod time;
mod words;

pub use mirror::{Mirror, inbox_order};
pub use paths::{AgentHomes, Paths, PathsError};

/// The generated `beacon.v1` API.
pub mod v1 {
    tonic::include_proto!("beacon.v1");
}

/// The descriptors that gRPC reflection serves.
pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("beacon");

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Grows when RPCs or fields are added.
pub const PROTOCOL: u32 = 1;
/// Starts the line after which `beacon bridge` carries gRPC. The API's version follows it.
pub const BRIDGE_GREETING: &str = "beacon-bridge";
/// A bridge ends when nothing comes in for this long, so that its host announces its own needs again.
pub const BRIDGE_SILENCE: std::time::Duration = std::time::Duration::from_secs(90);
