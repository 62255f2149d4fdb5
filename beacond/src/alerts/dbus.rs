//! Clickable banners through the desktop's notification server.

use std::collections::HashMap;
use std::time::Duration;

use beacon_proto::v1::{Banner, Finding};
use notify_rust::{Hint, Notification, NotificationHandle, NotificationResponse, Timeout};
use tokio::sync::oneshot;

use super::{Alerts, Click};

const DEADLINE: Duration = Duration::from_secs(3);
/// Each banner on show holds a connection to the bus, which allows a user only so many.
const MAX_SHOWN: usize = 64;

pub struct Banners {
    alerts: Alerts,
    shown: HashMap<String, Shown>,
}

struct Shown {
    id: u32,
    /// Sending closes the banner. Dropping only stops listening to it.
    close: oneshot::Sender<()>,
}

impl Banners {
    pub const CAN_REPLACE: bool = true;

    pub fn new(alerts: Alerts) -> Banners {
        Banners { alerts, shown: HashMap::new() }
    }

    /// Replaces the last banner with that key, if it is still up.
    pub async fn show(&mut self, message: &Banner) -> Result<(), String> {
        let markup =
            blocking(notify_rust::get_capabilities).await?.iter().any(|can| can == "body-markup");
        let body = if markup { escape(&message.body) } else { message.body.clone() };
        let mut banner = Notification::new();
        banner.appname("Beacon").summary(&message.title).body(&body).icon("utilities-terminal");
        banner.action("default", "Open").action("acknowledge", "Acknowledge");
        banner.hint(if message.sound {
            Hint::SoundName("message-new-instant".to_owned())
        } else {
            Hint::SuppressSound(true)
        });
        if message.sticky {
            banner.timeout(Timeout::Never);
        }
        self.shown.retain(|_, shown| !shown.close.is_closed());
        if let Some(last) = self.shown.remove(&message.key) {
            banner.id(last.id);
        }
        let handle = tokio::time::timeout(DEADLINE, banner.show_async()).await;
        let handle = handle.map_err(|_| SILENT.to_owned())?.map_err(|error| error.to_string())?;

        if let Some(oldest) = self
            .shown
            .iter()
            .min_by_key(|(_, shown)| shown.id)
            .filter(|_| self.shown.len() >= MAX_SHOWN)
        {
            self.withdraw(&oldest.0.clone());
        }
        let (close, closing) = oneshot::channel();
        self.shown.insert(message.key.clone(), Shown { id: handle.id(), close });
        tokio::spawn(listen(handle, closing, message.key.clone(), self.alerts.clone()));
        Ok(())
    }

    pub fn withdraw(&mut self, key: &str) {
        if let Some(shown) = self.shown.remove(key) {
            let _ = shown.close.send(());
        }
    }
}

async fn listen(
    handle: NotificationHandle,
    closing: oneshot::Receiver<()>,
    key: String,
    alerts: Alerts,
) {
    let mut click = None;
    let answered = handle.wait_for_action_async(|response| {
        click = match response {
            NotificationResponse::Default => Some(Click::Open),
            NotificationResponse::Action(action) if action == "acknowledge" => {
                Some(Click::Acknowledge)
            }
            _ => None,
        };
    });
    let withdrawn = tokio::select! {
        () = answered => false,
        closing = closing => closing.is_ok(),
    };
    if let Some(click) = click {
        alerts.clicked(key, click);
    }
    // Some servers leave a banner up after a click.
    if withdrawn || click.is_some() {
        let _ = tokio::time::timeout(DEADLINE, handle.close_async()).await;
    }
}

pub async fn probe() -> Finding {
    match blocking(notify_rust::get_server_information).await {
        Ok(server) => Finding::ok("banners", format!("shown by {} {}", server.name, server.version)),
        Err(_) => Finding::notice("banners", "no desktop notification server answers, so there are no banners")
            .with_fix("from a desktop session, run `beacon daemon restart`; elsewhere, alerts go to your terminals"),
    }
}

const SILENT: &str = "the notification server did not answer";

async fn blocking<T: Send + 'static>(
    call: fn() -> notify_rust::error::Result<T>,
) -> Result<T, String> {
    let call = tokio::task::spawn_blocking(move || call().map_err(|error| error.to_string()));
    tokio::time::timeout(DEADLINE, call)
        .await
        .ok()
        .and_then(Result::ok)
        .unwrap_or_else(|| Err(SILENT.to_owned()))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
