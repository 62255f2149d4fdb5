//! What Beacon's programs need from the operating system. It knows no gRPC and names no agent.
//!
//! This crate is internal. The items that are promised to outside programs are those that
//! `beacon-proto` re-exports.

#[doc(hidden)]
pub mod ancestry;
#[doc(hidden)]
pub mod clock;
#[doc(hidden)]
pub mod desktop;
#[doc(hidden)]
pub mod digest;
pub mod duration;
pub mod files;
#[doc(hidden)]
pub mod json;
#[doc(hidden)]
pub mod lock_holder;
#[doc(hidden)]
pub mod machine;
#[doc(hidden)]
pub mod markdown;
mod paths;
pub mod places;
pub mod process;
#[doc(hidden)]
#[doc(hidden)]
pub mod quiet;
pub mod ranges;
pub mod recognise;
pub mod start;
pub mod text;
#[doc(hidden)]
pub mod touch;

pub use paths::{Paths, PathsError, path_from_env};
