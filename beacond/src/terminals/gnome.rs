//! GNOME Shell, through the extension that `beacon install` adds. Nothing else may raise a window.

use zbus::Connection;

use super::Attempt;

pub const SERVICE: &str = "org.gnome.Shell";
const MISSING: &str = "Beacon's GNOME Shell extension is not running; run `beacon install --apply` on that desktop, then log out and in";

pub async fn talk(bus: &Connection, id: &str) -> Attempt<String> {
    let answer = bus
        .call_method(Some(SERVICE), "/dev/beacon/Windows", Some("dev.beacon.Windows"), "Focus", &id)
        .await;
    answer.map_err(|_| MISSING)?.body().deserialize().map_err(|error| error.to_string())
}
