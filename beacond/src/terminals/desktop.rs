//! Finds the person's desktop. A service often starts before it, with none of its variables.

use std::collections::BTreeMap;
use std::time::Duration;

use beacon_system::{desktop, duration};
use tokio::process::Command;

use crate::base::child;

const MANAGER_DEADLINE: Duration = Duration::from_secs(2);

pub type Variables = BTreeMap<&'static str, String>;

/// The one that a caller has `stated`, else the daemon's own, else the one that has made itself
/// known to systemd since.
pub async fn find(stated: &[String]) -> Variables {
    let known = [stated, &desktop::own_variables()]
        .map(|entries| read(entries.iter().map(String::as_str)))
        .into_iter()
        .find(|variables| {
            ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| variables.contains_key(name))
        });
    match known {
        None if cfg!(target_os = "linux") => {
            let mut systemctl = Command::new("systemctl");
            systemctl.args(["--user", "show-environment"]);
            let listed = child::output(&mut systemctl, duration::patience(MANAGER_DEADLINE)).await;
            read(listed.unwrap_or_default().lines())
        }
        known => known.unwrap_or_default(),
    }
}

/// Takes a desktop's variables, and no others, from entries such as `NAME=value`.
fn read<'a>(entries: impl Iterator<Item = &'a str>) -> Variables {
    let variable = |entry: &str| {
        let (name, value) = entry.split_once('=').filter(|(_, value)| !value.is_empty())?;
        Some((desktop::VARIABLES.into_iter().find(|known| *known == name)?, value.to_owned()))
    };
    entries.filter_map(variable).collect()
}
