//! Parts that several agents are built from. Nothing here names one.

pub(crate) mod boxed_dialog;
pub(crate) mod composer;
pub(crate) mod conversations;
pub mod dialog;
pub(crate) mod events;
pub mod facts;
pub mod flags;
pub mod folder;
pub(crate) mod hook_file;
pub(crate) mod hook_line;
pub(crate) mod keys;
pub mod limits;
pub mod log;
pub mod mcp;
pub mod menu;
pub(crate) mod messages;
pub(crate) mod meter;
pub(crate) mod own_file;
pub(crate) mod plugin;
mod rules;
pub(crate) mod search;
pub(crate) mod sighting;
pub(crate) mod strays;
pub(crate) mod tail;
pub(crate) mod tool_call;

use sha2::{Digest, Sha256};

/// In hexadecimal.
pub fn sha256(text: &(impl AsRef<[u8]> + ?Sized)) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
