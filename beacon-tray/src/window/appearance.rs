//! Light or dark on Linux, where winit does not say. The desktop portal does.

use eframe::egui::{Context, Theme};
use zbus::blocking::{Connection, Proxy};
use zbus::zvariant::{OwnedValue, Value};

const SETTING: (&str, &str) = ("org.freedesktop.appearance", "color-scheme");
const PREFERS_DARK: u32 = 1;

/// `GTK_THEME` wins, as it does for GTK's programs.
pub fn follow(context: &Context) {
    let forced = std::env::var("GTK_THEME").ok().filter(|name| !name.is_empty());
    let is_dark = forced.as_ref().is_some_and(|name| name.to_lowercase().contains("dark"));
    context.set_theme(Theme::from_dark_mode(is_dark));
    if forced.is_none() {
        let context = context.clone();
        std::thread::spawn(move || follow_portal(&context));
    }
}

fn follow_portal(context: &Context) -> zbus::Result<()> {
    let portal = Proxy::new(
        &Connection::session()?,
        "org.freedesktop.portal.Desktop",
        "/org/freedesktop/portal/desktop",
        "org.freedesktop.portal.Settings",
    )?;
    let adopt = |value: &Value| {
        context.set_theme(Theme::from_dark_mode(number(value) == Some(PREFERS_DARK)));
        context.request_repaint();
    };
    let changes =
        portal.receive_signal_with_args("SettingChanged", &[(0, SETTING.0), (1, SETTING.1)])?;
    // Older portals have no `ReadOne`.
    if let Ok(value) = portal.call::<_, _, OwnedValue>("Read", &SETTING) {
        adopt(&value);
    }
    for change in changes {
        let (_, _, value): (String, String, OwnedValue) = change.body().deserialize()?;
        adopt(&value);
    }
    Ok(())
}

/// `Read` wraps its answer in a second variant.
fn number(value: &Value) -> Option<u32> {
    match value {
        Value::Value(inner) => number(inner),
        Value::U32(number) => Some(*number),
        _ => None,
    }
}
