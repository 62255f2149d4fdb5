//! The tray on Linux, where D-Bus has its own threads and the daemon shows the banners.

use beacon_system::{Paths, text};
use notify_rust::{Hint, Notification};
use tokio::sync::mpsc;

use super::native::Native;
use crate::{APP_ID, Result};

pub fn run(paths: Paths) -> Result {
    let (events, received) = mpsc::unbounded_channel();
    let mut native = Native::new(events.clone())?;
    let runtime = crate::runtime()?;
    // It ends with its desktop. Left behind, it would keep the lock from the next login's tray.
    let bus = zbus::blocking::Connection::session()?;
    let logout = events.clone();
    std::thread::spawn(move || {
        for message in zbus::blocking::MessageIterator::from(bus) {
            if message.is_err() {
                break;
            }
        }
        let _ = logout.send(super::Event::Clicked(super::Action::Quit));
    });
    // The installer waits for this line.
    crate::say("The tray is running.");
    let served = runtime.block_on(super::serve(paths, (events, received), |model| {
        if let Err(error) = native.show(model) {
            crate::say(&format!("cannot draw the tray: {error}"));
        }
    }));
    runtime.shutdown_background();
    served
}

/// Says something that has no window to be said in.
pub fn show_note(message: &str) {
    let body = text::for_markup(&text::line(message));
    let mut note = Notification::new();
    note.appname("Beacon").summary("Beacon").body(&body).icon(APP_ID).hint(Hint::Transient(true));
    let _ = note.show();
}
