//! Items of release 0.1.0 that have moved, kept under their old paths for outside programs.

/// Each agent's payloads as neutral events, and the hooks to register for them.
pub mod agents {
    pub use beacon_agents::seam::{Registration, Version};

    /// Claude Code's hooks.
    pub mod claude {
        pub use beacon_agents::claude::hooks::{Payload, decision, event, is_attended, is_service};
        pub use beacon_agents::claude::install::{OLDEST, REGISTRATIONS};
    }

    /// Codex's hooks, and its `notify` callback.
    pub mod codex {
        pub use beacon_agents::codex::hooks::{Notification, Payload, event, notification};
        pub use beacon_agents::codex::install::REGISTRATIONS;
    }
}
