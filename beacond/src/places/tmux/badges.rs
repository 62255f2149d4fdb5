//! Badges in the pane borders. `@beacon_saved_border` is set for as long as they are wanted.

use beacon_core::Server;

use super::command;
use super::options::{Done, option, set};

const BADGE: &str = "#{@beacon_badge}";

/// Whether a border with these options has a badge to be seen.
pub fn are_shown(format: &str, position: &str) -> bool {
    format.contains(BADGE) && position != "off"
}

pub async fn are_on(server: &Server) -> Done<bool> {
    let format = option(server, "pane-border-format").await?;
    Ok(are_shown(&format, &option(server, "pane-border-status").await?))
}

/// Brings them back if they are wanted, after a reload of the user's own border settings.
pub async fn restore(server: &Server) -> Done {
    if option(server, "@beacon_saved_border").await?.is_empty() {
        return Ok(());
    }
    enable(server).await
}

pub async fn enable(server: &Server) -> Done {
    let format = option(server, "pane-border-format").await?;
    let position = option(server, "pane-border-status").await?;
    if are_shown(&format, &position) {
        return Ok(());
    }
    // If only the format was changed since, the position that was saved is still the user's.
    let saved = option(server, "@beacon_saved_border").await?;
    let position = if saved.is_empty() || position != "top" { position } else { saved };
    let format = if format.contains(BADGE) { format } else { format!("{BADGE}{format}") };
    set(
        server,
        &[
            ("@beacon_saved_border", &position),
            ("pane-border-format", &format),
            ("pane-border-status", "top"),
        ],
    )
    .await
}

/// Whatever the user has changed in the meantime stays as they have it.
pub async fn disable(server: &Server) -> Done {
    if let Some(format) = option(server, "pane-border-format").await?.strip_prefix(BADGE) {
        command::run(server, &[&["set", "-g", "pane-border-format", format]]).await?;
    }
    let saved = option(server, "@beacon_saved_border").await?;
    if !saved.is_empty() && option(server, "pane-border-status").await? == "top" {
        set(server, &[("pane-border-status", &saved)]).await?;
    }
    set(server, &[("@beacon_saved_border", "")]).await
}
