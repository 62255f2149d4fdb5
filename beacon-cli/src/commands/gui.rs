//! `beacon gui`

use std::process::Stdio;

use serde_json::json;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::install::program_path;

/// `beacon-tray` reads the link, and returns once the window is up or the jump is made.
pub async fn run(context: &Context, url: Option<String>) -> Result {
    let url = url.unwrap_or("beacon://inbox".to_owned());
    let missing = |_| {
        Error::new(
            "Beacon was installed without its desktop part",
            "`beacon tui` shows the inbox in a terminal",
        )
    };
    let mut tray = tokio::process::Command::new(program_path("beacon-tray").map_err(missing)?);
    let output = tray.arg(format!("--follow={url}")).stdin(Stdio::null()).output().await?;
    let words = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if !output.status.success() {
        return Err(Error::new(
            words(&output.stderr).trim_start_matches("error: "),
            "`beacon tui` and `beacon status` show the inbox in a terminal",
        ));
    }
    let note = Some(words(&output.stdout)).filter(|note| !note.is_empty());
    if context.json || note.is_some() {
        context
            .print_result(json!({"url": url, "note": note}), note.as_deref().unwrap_or_default());
    }
    Ok(())
}
