//! What each agent's folder must provide.

mod dialogs;
mod files;
mod history;
mod hooks;
mod installer;
mod orders;
mod profile;
mod prompts;
mod screen;
mod search;
mod starts;

pub use dialogs::{Approval, Dialogs, Menu};
pub use files::{
    Files, FollowedSession, MAX_HOMES, PastLog, Processes, ReadContext, Reader, Stray,
};
pub use history::{History, Meter, Metered, ModelCall};
pub use hooks::{Callback, Hooks, Payload, Stream};
pub use installer::{
    Added, Checked, HomeCheck, Installer, McpFile, PROGRAMS_LINK, Registration, Scope,
    SettingsFile, Setup, Switch,
};
pub use orders::{Channel, Handover, Order, Stopping};
pub use profile::{BuiltIn, Colour, Profile, Version};
pub use prompts::{Composer, Content, Message, Prompts, Reach, is_among, last_answer};
pub use screen::{Advice, Screen, TitleSettings};
pub use search::{MAX_WORD_CHARS, MAX_WORDS, Query, Search};
pub use starts::{Flags, Past, Starts, Takes};
