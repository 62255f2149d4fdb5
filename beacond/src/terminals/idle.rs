//! How long the desktop has had no input.

use std::time::Duration;

use tokio::process::Command;

use super::ClientProcess;

/// `None` where the desktop does not tell, or there is none.
pub async fn of_desktop(client: &ClientProcess) -> Option<Duration> {
    #[cfg(target_os = "linux")]
    if client.variable("WAYLAND_DISPLAY").is_some() {
        // Xwayland sees only the input to its own windows.
        return tokio::time::timeout(Duration::from_secs(3), of_gnome(client)).await.ok()?;
    } else if client.variable("DISPLAY").is_some() {
        let told =
            client.run(Command::new("/proc/self/exe").args(["--x11", super::x11::IDLE])).await;
        return told.ok()?.trim().parse().ok().map(Duration::from_millis);
    }
    cfg!(target_os = "macos").then_some(())?;
    in_registry(
        &client
            .run(Command::new("/usr/sbin/ioreg").args(["-rd1", "-c", "IOHIDSystem"]))
            .await
            .ok()?,
    )
}

#[cfg(target_os = "linux")]
async fn of_gnome(client: &ClientProcess) -> Option<Duration> {
    const MONITOR: &str = "org.gnome.Mutter.IdleMonitor";
    let bus = super::wayland::bus(client).await.ok()?;
    super::wayland::has(&bus, MONITOR).await.then_some(())?;
    let answer = bus
        .call_method(
            Some(MONITOR),
            "/org/gnome/Mutter/IdleMonitor/Core",
            Some(MONITOR),
            "GetIdletime",
            &(),
        )
        .await;
    answer.ok()?.body().deserialize().ok().map(Duration::from_millis)
}

fn in_registry(listing: &str) -> Option<Duration> {
    let (_, rest) = listing.split_once("\"HIDIdleTime\" = ")?;
    rest.lines().next()?.trim().parse().ok().map(Duration::from_nanos)
}

#[cfg(test)]
mod tests {
    #[test]
    fn macos_gives_nanoseconds() {
        let listing = "+-o IOHIDSystem\n    {\n      \"HIDIdleTime\" = 4200000000\n    }\n";
        assert_eq!(super::in_registry(listing).unwrap().as_millis(), 4200);
    }
}
