//! The tray. One loop turns events into a [`MenuModel`], and the platform draws it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod menu;
mod native;

use beacon_client::Inbox;
use beacon_system::Paths;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

use crate::Result;
use crate::daemon::{self, DaemonMessage};
use menu::{Action, MenuModel};

#[cfg(target_os = "linux")]
pub use linux::{run, show_note};
#[cfg(target_os = "macos")]
pub use macos::{run, show_note};

enum Event {
    Daemon(DaemonMessage),
    Clicked(Action),
}

type Events = UnboundedSender<Event>;

/// Returns when it is asked to quit. `show` gets the menu after each batch of events.
async fn serve(
    paths: Paths,
    (events, mut received): (Events, UnboundedReceiver<Event>),
    mut show: impl FnMut(MenuModel),
) -> Result {
    // A clean exit, since launchd starts it again after any other.
    let mut terminated = signal(SignalKind::terminate())?;
    let watched = events.clone();
    tokio::spawn(daemon::follow(paths.clone(), move |message| {
        let _ = watched.send(Event::Daemon(message));
    }));
    let mut inbox = Inbox::default();
    let mut offline = None;
    let mut batch = Vec::new();
    loop {
        tokio::select! {
            _ = received.recv_many(&mut batch, 4096) => {}
            _ = terminated.recv() => return Ok(()),
        }
        for event in batch.drain(..) {
            let paths = paths.clone();
            let events = events.clone();
            let answer = move |message| {
                let _ = events.send(Event::Daemon(message));
            };
            match event {
                Event::Daemon(DaemonMessage::Watched(response)) => {
                    inbox.apply(*response);
                    offline = None;
                }
                Event::Daemon(DaemonMessage::Offline(why)) => offline = Some(why),
                // The menu has closed by now, so this is the only place to say it.
                Event::Daemon(DaemonMessage::Note(message) | DaemonMessage::Failed(message)) => {
                    tokio::task::spawn_blocking(move || show_note(&message));
                }
                Event::Daemon(_) => {}
                Event::Clicked(Action::Call(call)) => {
                    tokio::spawn(async move { answer(daemon::perform(&paths, call).await) });
                }
                Event::Clicked(Action::Follow(link)) => {
                    tokio::spawn(async move {
                        answer(match link.follow(&paths).await {
                            Ok(note) => note.map_or(DaemonMessage::Done, DaemonMessage::Note),
                            Err(error) => {
                                DaemonMessage::Failed(daemon::sentence(&error.to_string()))
                            }
                        })
                    });
                }
                Event::Clicked(Action::Quit) => return Ok(()),
            }
        }
        show(offline.as_deref().map_or_else(|| MenuModel::of(&inbox), MenuModel::offline));
    }
}
