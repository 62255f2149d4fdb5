//! Clickable banners through the desktop's notification server.
//!
//! It calls the server itself. notify-rust can miss a click that comes straight after another
//! signal, which is how GNOME sends one.

use std::collections::HashMap;
use std::time::Duration;

use beacon_proto::v1::{Banner, Finding};
use beacon_system::text;
use futures_util::StreamExt;
use tokio::sync::oneshot;
use zbus::message::Type;
use zbus::zvariant::Value;
use zbus::{Connection, MatchRule, MessageStream, Proxy};

use super::shown::Handle;
use super::{Alerts, Click};

const SERVER: &str = "org.freedesktop.Notifications";
const SERVER_DEADLINE: Duration = Duration::from_secs(3);
const ACTIONS: &[&str] = &["default", "Go to", "acknowledge", "Mark read"];

pub struct Banners {
    alerts: Alerts,
    server: Option<Proxy<'static>>,
    shown: HashMap<String, Shown>,
    /// A banner of the last daemon's that the next one with this key is to replace.
    twin: Option<(String, Handle)>,
}

struct Shown {
    handle: Handle,
    /// Sending closes the banner. Dropping only stops listening to it.
    close: oneshot::Sender<()>,
}

impl Banners {
    pub const CAN_REPLACE: bool = true;
    /// Whether a banner that was taken is sure to show.
    pub const IS_SURE: bool = true;

    pub fn new(alerts: Alerts) -> Banners {
        Banners { alerts, server: None, shown: HashMap::new(), twin: None }
    }

    /// Replaces the last banner with that key, if it is still up.
    pub async fn show(&mut self, banner: &Banner) -> Result<(), String> {
        match tokio::time::timeout(SERVER_DEADLINE, self.notify(banner)).await {
            Ok(result) => result.map_err(|error| error.to_string()),
            Err(_) => Err("the notification server did not answer".to_owned()),
        }
    }

    async fn notify(&mut self, banner: &Banner) -> zbus::Result<()> {
        let (server, answer) = self.reach().await?;
        let capabilities: Vec<String> = answer.body().deserialize()?;
        let owner = answer.header().sender().map(ToString::to_string).unwrap_or_default();
        let run = format!("{}{owner}", server.connection().server_guid().as_str());
        let markup = capabilities.iter().any(|can| can == "body-markup");
        let body = if markup { text::for_markup(&banner.body) } else { banner.body.clone() };
        let sound = match banner.sound {
            true => ("sound-name", Value::from(banner.sound_name.as_str())),
            false => ("suppress-sound", Value::from(true)),
        };
        // dunst, mako and swaync replace by this tag too, which covers a kill before the id came back.
        let hints = HashMap::from([sound, ("x-dunst-stack-tag", Value::from(banner.key.as_str()))]);
        // Never, or when the server likes.
        let expiry: i32 = if banner.sticky { 0 } else { -1 };
        self.shown.retain(|_, shown| !shown.close.is_closed());
        let twin = self.twin.take().filter(|(key, _)| *key == banner.key).map(|(_, twin)| twin);
        let last = self.shown.remove(&banner.key).map(|last| last.handle).or(twin);
        let last = last.filter(|last| last.server == run).map_or(0, |last| last.id);

        let rule = MatchRule::builder().msg_type(Type::Signal).interface(SERVER)?.build();
        let signals = MessageStream::for_match_rule(rule, server.connection(), None).await?;
        let words =
            ("Beacon", last, "utilities-terminal", &banner.title, body, ACTIONS, hints, expiry);
        let id: u32 = server.call("Notify", &words).await?;

        // A server that has restarted gives out its ids again.
        self.shown.retain(|_, shown| shown.handle.id != id);
        let (close, closing) = oneshot::channel();
        self.shown.insert(banner.key.clone(), Shown { handle: Handle { server: run, id }, close });
        let key = banner.key.clone();
        let alerts = self.alerts.clone();
        tokio::spawn(async move {
            let take_down = tokio::select! {
                click = click_on(id, signals) => click.map(|click| alerts.clicked(key, click)).is_some(),
                closing = closing => closing.is_ok(),
            };
            // Some servers leave a banner up after a click.
            if take_down {
                let _ = tokio::time::timeout(
                    SERVER_DEADLINE,
                    server.call_method("CloseNotification", &id),
                )
                .await;
            }
        });
        Ok(())
    }

    /// The server and its word on what it can do. A connection that has broken is made again.
    async fn reach(&mut self) -> zbus::Result<(Proxy<'static>, zbus::Message)> {
        if let Some(server) = &self.server
            && let Ok(capabilities) = server.call_method("GetCapabilities", &()).await
        {
            return Ok((server.clone(), capabilities));
        }
        let server = self.server.insert(connect().await?);
        Ok((server.clone(), server.call_method("GetCapabilities", &()).await?))
    }

    pub fn handle(&self, key: &str) -> Option<Handle> {
        self.shown.get(key).map(|shown| shown.handle.clone())
    }

    pub fn inherit(&mut self, key: &str, twin: Option<Handle>) {
        self.twin = twin.map(|twin| (key.to_owned(), twin));
    }

    pub fn is_up(&self, key: &str) -> bool {
        self.shown.get(key).is_some_and(|shown| !shown.close.is_closed())
    }

    pub async fn close(&mut self) {
        let Some(server) = &self.server else { return };
        for (_, shown) in self.shown.drain().filter(|(_, shown)| !shown.close.is_closed()) {
            let _ = server.call_method("CloseNotification", &shown.handle.id).await;
        }
    }

    pub fn withdraw(&mut self, key: &str) {
        if let Some(shown) = self.shown.remove(key) {
            let _ = shown.close.send(());
        }
    }
}

async fn connect() -> zbus::Result<Proxy<'static>> {
    Proxy::new(&Connection::session().await?, SERVER, "/org/freedesktop/Notifications", SERVER)
        .await
}

/// `None` if the banner goes without one.
async fn click_on(id: u32, mut signals: MessageStream) -> Option<Click> {
    loop {
        let signal = signals.next().await?.ok()?;
        let body = signal.body();
        match signal.header().member()?.as_str() {
            "ActionInvoked" => match body.deserialize::<(u32, &str)>() {
                Ok((of, "default")) if of == id => return Some(Click::Open),
                Ok((of, "acknowledge")) if of == id => return Some(Click::Acknowledge),
                _ => {}
            },
            "NotificationClosed"
                if body.deserialize::<(u32, u32)>().is_ok_and(|(of, _)| of == id) =>
            {
                return None;
            }
            _ => {}
        }
    }
}

pub async fn server_plays_sounds() -> bool {
    let ask = async { connect().await?.call::<_, _, Vec<String>>("GetCapabilities", &()).await };
    matches!(tokio::time::timeout(SERVER_DEADLINE, ask).await, Ok(Ok(all)) if all.iter().any(|it| it == "sound"))
}

pub async fn probe() -> Finding {
    let ask = async {
        connect()
            .await?
            .call::<_, _, (String, String, String, String)>("GetServerInformation", &())
            .await
    };
    match tokio::time::timeout(SERVER_DEADLINE, ask).await {
        Ok(Ok((name, _, version, _))) => Finding::ok("banners", format!("shown by {name} {version}")),
        _ => Finding::notice("banners", "no desktop notification server answers, so there are no banners")
            .with_fix("from a desktop session, run `beacon daemon restart`; elsewhere, alerts go to your terminals"),
    }
}
