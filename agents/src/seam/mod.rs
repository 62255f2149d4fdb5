//! What each agent's folder must provide.

mod dialogs;
mod files;
mod hooks;
mod installer;
mod profile;
mod screen;

pub use dialogs::{Approval, Dialogs};
pub use files::{
    Files, FollowedSession, MAX_HOMES, PastLog, Processes, ReadContext, Reader, Stray,
};
pub use hooks::{Callback, Hooks, Payload, Stream};
pub use installer::{
    Added, HomeCheck, Installer, PROGRAMS_LINK, Registration, Scope, SettingsFile, Setup, Switch,
};
pub use profile::{BuiltIn, Colour, Profile, Version};
pub use screen::{Advice, Screen, TitleSettings};
