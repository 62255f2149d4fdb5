//! A plain macOS banner. It needs no bundle, and cannot be clicked through to a pane.

use std::time::Duration;

use beacon_proto::v1::{Banner, Finding};
use tokio::process::Command;

use super::Alerts;
use super::shown::Handle;
use crate::base::child;

const SCRIPT_DEADLINE: Duration = Duration::from_secs(5);

pub struct Banners;

impl Banners {
    pub const CAN_REPLACE: bool = false;
    /// The script succeeds and shows nothing, unless Script Editor is allowed to notify.
    pub const IS_SURE: bool = false;

    pub fn new(_: Alerts) -> Banners {
        Banners
    }

    pub async fn show(&mut self, banner: &Banner) -> Result<(), String> {
        let mut osascript = Command::new("osascript");
        osascript.args(arguments(
            &banner.title,
            &banner.body,
            banner.sound.then_some(&banner.sound_name),
        ));
        child::output(&mut osascript, SCRIPT_DEADLINE)
            .await
            .map(drop)
            .map_err(|error| error.detail())
    }

    /// Notification Centre gives a script no way to take a banner back.
    pub fn withdraw(&mut self, _key: &str) {}

    pub fn handle(&self, _key: &str) -> Option<Handle> {
        None
    }

    pub fn inherit(&mut self, _key: &str, _twin: Option<Handle>) {}

    pub fn is_up(&self, _key: &str) -> bool {
        false
    }

    pub async fn close(&mut self) {}
}

pub async fn server_plays_sounds() -> bool {
    true
}

pub async fn probe() -> Finding {
    Finding::notice("banners", "the tray is not running, so banners come from Script Editor, which may hide them and cannot be clicked").with_fix("open Beacon.app")
}

/// The text travels as arguments. A fixed one comes first, so that none is taken for an option.
fn arguments(title: &str, body: &str, sound_name: Option<&str>) -> Vec<String> {
    let sound = if sound_name.is_some() { " sound name (item 5 of argv)" } else { "" };
    let show = format!(
        "display notification (item 4 of argv) with title (item 2 of argv) subtitle (item 3 of argv){sound}"
    );
    let (subtitle, rest) = body.split_once('\n').unwrap_or((body, ""));
    [
        "-e",
        "on run argv",
        "-e",
        &show,
        "-e",
        "end run",
        "beacon",
        title,
        subtitle,
        rest,
        sound_name.unwrap_or_default(),
    ]
    .map(str::to_owned)
    .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_never_enters_the_script() {
        let hostile = "-e \" & (do shell script \"id\") & \"";
        let arguments = arguments(hostile, &format!("Claude · 4s\n{hostile}"), Some(hostile));
        assert!(arguments[..6].iter().all(|word| !word.contains("shell script")));
        assert!(arguments[3].ends_with("sound name (item 5 of argv)"));
        assert_eq!(arguments[6..], ["beacon", hostile, "Claude · 4s", hostile, hostile]);
    }
}
