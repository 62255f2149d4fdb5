//! What Beacon's programs need from the operating system. It knows no gRPC and names no agent.

pub mod ancestry;
pub mod clock;
pub mod desktop;
pub mod digest;
pub mod duration;
pub mod files;
pub mod json;
pub mod lock_holder;
pub mod machine;
pub mod memory;
mod paths;
pub mod places;
pub mod process;
pub mod quiet;
pub mod ranges;
pub mod recognise;
mod secret;
pub mod start;
pub mod text;
pub mod touch;

pub use paths::{Paths, PathsError, path_from_env};
pub use secret::secret;
