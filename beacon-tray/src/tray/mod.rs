//! The tray. One loop turns news and clicks into a [`MenuModel`], and the platform draws it.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod menu;
mod native;

use beacon_proto::{Mirror, Paths};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

#[cfg(target_os = "linux")]
pub use linux::{run, tell};
#[cfg(target_os = "macos")]
pub use macos::{run, tell};

use crate::Result;
use crate::daemon::{self, News};
use menu::{Action, MenuModel};

enum Event {
    News(News),
    Clicked(Action),
}

type Events = UnboundedSender<Event>;

/// Returns when it is told to quit. `show` gets the menu after each batch of events.
async fn serve(
    paths: Paths,
    (events, mut inbox): (Events, UnboundedReceiver<Event>),
    mut show: impl FnMut(MenuModel),
) -> Result {
    // A clean exit, since launchd starts it again after any other.
    let mut terminated = signal(SignalKind::terminate())?;
    let watched = events.clone();
    tokio::spawn(daemon::follow(paths.clone(), move |news| drop(watched.send(Event::News(news)))));
    let (mut mirror, mut offline, mut batch) = (Mirror::default(), None, Vec::new());
    loop {
        tokio::select! {
            _ = inbox.recv_many(&mut batch, 4096) => {}
            _ = terminated.recv() => return Ok(()),
        }
        for event in batch.drain(..) {
            let (paths, events) = (paths.clone(), events.clone());
            let answer = move |news| drop(events.send(Event::News(news)));
            match event {
                Event::News(News::Watched(response)) => {
                    mirror.apply(*response);
                    offline = None;
                }
                Event::News(News::Offline(why)) => offline = Some(why),
                // The menu has closed by now, so this is the only place to say it.
                Event::News(News::Note(message) | News::Failed(message)) => {
                    tokio::task::spawn_blocking(move || tell(&message));
                }
                Event::News(_) => {}
                Event::Clicked(Action::Call(call)) => {
                    tokio::spawn(async move { answer(daemon::perform(&paths, call).await) });
                }
                Event::Clicked(Action::Follow(link)) => {
                    tokio::spawn(async move {
                        answer(match link.follow(&paths).await {
                            Ok(note) => note.map_or(News::Done, News::Note),
                            Err(error) => News::Failed(daemon::sentence(&error.to_string())),
                        })
                    });
                }
                Event::Clicked(Action::Quit) => return Ok(()),
            }
        }
        show(offline.as_deref().map_or_else(|| MenuModel::of(&mirror), MenuModel::offline));
    }
}
