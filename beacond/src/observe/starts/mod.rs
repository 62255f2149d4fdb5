//! How an agent was started: reading that from its process, and saying what cannot be repeated.

mod read;
mod variables;

use beacon_core::Omission;
use beacon_system::text;

pub use read::{is_confined, read};
pub use variables::Variables;

/// Each completes "it would lack …".
pub fn describe(omission: &Omission) -> String {
    text::line(&match omission {
        Omission::Flag(name) => format!("`{name}`, which Beacon does not know how to repeat"),
        Omission::Value(name) => format!("the value of `{name}`, which Beacon does not store"),
        Omission::Arguments => "its flags, which Beacon could not read".to_owned(),
        Omission::Environment => "its variables, which Beacon could not read".to_owned(),
        Omission::Wrapper(name) => format!("`{name}`, which it ran under"),
        Omission::Sandbox => "the sandbox that it ran in".to_owned(),
        Omission::Unrecorded => {
            "any flags and variables that you gave it, of which Beacon 0.2.0 kept too few"
                .to_owned()
        }
        Omission::Variable(name) => format!("the value that {name} had"),
        Omission::Path(path) => format!("{path}, which has gone"),
        Omission::Mode(mode) => format!("{mode}, which no flag gives"),
    })
}
