//! Any terminal's windows on KDE or GNOME under Wayland, where only the compositor knows them.

use std::time::Duration;

use beacon_system::duration;
use zbus::Connection;

use super::x11::X11;
use super::{Attempt, ClientProcess, Surface, Terminal, gnome, kwin};

const BUS_DEADLINE: Duration = Duration::from_secs(3);

pub struct Wayland;

#[tonic::async_trait]
impl Terminal for Wayland {
    fn name(&self) -> &'static str {
        "the compositor"
    }

    async fn surfaces(&self, client: &ClientProcess) -> Attempt<Vec<Surface>> {
        let why = match talk(client, "").await {
            Ok(listed) => return serde_json::from_str(&listed).map_err(|error| error.to_string()),
            Err(why) => why,
        };
        // Xwayland knows some of the windows.
        let known = X11.surfaces(client).await.unwrap_or_default();
        let is_among =
            known.iter().any(|window| window.pid.is_some_and(|pid| client.pids.contains(&pid)));
        if is_among { Ok(known) } else { Err(why) }
    }

    async fn focus(&self, client: &ClientProcess, id: &str) -> Attempt {
        match talk(client, id).await {
            Ok(_) => Ok(()),
            Err(why) => X11.focus(client, id).await.map_err(|_| why),
        }
    }
}

/// Focuses the window with this id, if it is one. Gives the windows as JSON.
async fn talk(client: &ClientProcess, id: &str) -> Attempt<String> {
    let talking = async {
        let bus = bus(client).await.map_err(|_| "its desktop's session bus does not answer")?;
        match (has(&bus, kwin::SERVICE).await, has(&bus, gnome::SERVICE).await) {
            (true, _) => kwin::talk(&bus, id)
                .await
                .map_err(|error| format!("KWin's scripting failed: {error}")),
            (_, true) => gnome::talk(&bus, id).await,
            _ => Err("Beacon can raise windows on KDE, GNOME and sway, and on no other compositor"
                .to_owned()),
        }
    };
    let talked = tokio::time::timeout(duration::patience(BUS_DEADLINE), talking).await;
    talked.unwrap_or_else(|_| Err("the compositor does not answer".to_owned()))
}

pub async fn bus(client: &ClientProcess) -> zbus::Result<Connection> {
    match client.variable("DBUS_SESSION_BUS_ADDRESS") {
        Some(address) => zbus::connection::Builder::address(address)?.build().await,
        None => Connection::session().await,
    }
}

/// A call to one that is absent could start it.
pub async fn has(bus: &Connection, service: &str) -> bool {
    let name = Some("org.freedesktop.DBus");
    let answer =
        bus.call_method(name, "/org/freedesktop/DBus", name, "NameHasOwner", &service).await;
    answer.is_ok_and(|answer| answer.body().deserialize().unwrap_or(false))
}
