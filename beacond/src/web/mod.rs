//! Runs the page for a phone while the settings have it on. While it is off, nothing here wakes.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;
use std::time::Duration;

use beacon_proto::client::{Client, MAX_RESPONSE_BYTES};
use beacon_proto::v1::Finding;
use beacon_system::{duration, text};
use beacon_web::{Device, Devices, Page};
use hyper_util::rt::TokioIo;
use reqwest::Url;
use tokio::net::{TcpListener, UnixStream};
use tokio::sync::{mpsc, watch};
use tonic::transport::Endpoint;

use crate::alerts::Alerts;
use crate::base::health::Health;
use crate::base::http;
use crate::config;

const SUBJECT: &str = "web";
const BIND_PAUSE: Duration = Duration::from_secs(5);
const SETTLE_WAIT: Duration = Duration::from_secs(3);

pub struct Web {
    pub devices: Arc<Devices>,
    pub config: config::Current,
    pub alerts: Alerts,
    pub health: Health,
    /// Takes the connections that may do only what a device may.
    pub door: mpsc::UnboundedSender<io::Result<UnixStream>>,
    /// The settings that are in force, and why it does not listen.
    pub applied: watch::Sender<(config::Web, Option<String>)>,
}

impl Web {
    pub async fn follow(self: Arc<Self>) {
        let mut config = self.config.clone();
        loop {
            let settings = config.borrow_and_update().web.clone();
            tokio::select! {
                () = self.serve(&settings) => {}
                is_open = async { config.wait_for(|now| now.web != settings).await.is_ok() } => {
                    if !is_open {
                        return;
                    }
                }
            }
        }
    }

    async fn serve(&self, settings: &config::Web) {
        self.health.clear(SUBJECT);
        if !settings.on {
            self.applied.send_replace((settings.clone(), None));
            return std::future::pending().await;
        }
        let listener = loop {
            let error = match TcpListener::bind((Ipv4Addr::LOCALHOST, settings.port.get())).await {
                Ok(listener) => break listener,
                Err(error) => format!("the page cannot listen on port {}: {error}", settings.port),
            };
            let fix = "choose another with `beacon web on --port N`";
            self.health.set(SUBJECT, Finding::fault(SUBJECT, &error, fix));
            self.applied.send_replace((settings.clone(), Some(error)));
            tokio::time::sleep(BIND_PAUSE).await;
        };
        self.health.clear(SUBJECT);
        self.applied.send_replace((settings.clone(), None));
        let alerts = self.alerts.clone();
        let on_paired = Box::new(move |device: &Device| {
            tracing::info!(device = device.id, "a device was paired");
            let body =
                format!("If {} is not yours, run: beacon web revoke {}", device.name, device.id);
            alerts.announce("A new device was paired".to_owned(), body);
        });
        let (addresses, devices) = (settings.addresses(), self.devices.clone());
        beacon_web::serve(listener, Page { addresses, devices, daemon: self.client(), on_paired })
            .await;
    }

    fn client(&self) -> Client {
        let door = self.door.clone();
        let connect = tower::service_fn(move |_| {
            std::future::ready(UnixStream::pair().map(|(near, far)| {
                let _ = door.send(Ok(far));
                TokioIo::new(near)
            }))
        });
        let channel =
            Endpoint::from_static("http://localhost").connect_with_connector_lazy(connect);
        Client::new(channel).max_decoding_message_size(MAX_RESPONSE_BYTES)
    }

    /// Its address for a phone if it is on, and why it does not listen, under the latest settings.
    pub async fn state(&self) -> (Option<Url>, Option<String>) {
        let settings = self.config.borrow().web.clone();
        let mut applied = self.applied.subscribe();
        let settled = applied.wait_for(|(in_force, _)| *in_force == settings);
        let settled = tokio::time::timeout(duration::patience(SETTLE_WAIT), settled).await;
        let fault = settled.ok().and_then(|state| state.ok()?.1.clone());
        (settings.addresses().into_iter().next(), fault)
    }

    pub async fn findings(&self) -> Vec<Finding> {
        let (Some(address), None) = self.state().await else { return Vec::new() };
        let devices = text::count(self.devices.list().len(), "paired device");
        let fix = "check `tailscale serve status` or the tunnel, or run `beacon web on --url URL`";
        if self.config.borrow().web.url.is_none() {
            let message = format!(
                "the page is at {address}, which a phone reaches only by a tunnel; {devices}"
            );
            return vec![Finding::ok(SUBJECT, message)];
        }
        let is_local =
            ["127.0.0.1", "localhost", "[::1]"].contains(&address.host_str().unwrap_or_default());
        let mut findings = vec![match fetch(&address).await {
            Ok(page) if page == beacon_web::INDEX => {
                Finding::ok(SUBJECT, format!("the page is at {address}; {devices}"))
            }
            // The near end of a phone's tunnel is not on this machine.
            Err(_) if is_local => {
                Finding::notice(SUBJECT, format!("{address} can be tried only through its tunnel"))
            }
            Ok(_) => Finding::fault(SUBJECT, format!("{address} does not lead to the page"), fix),
            Err(why) => Finding::fault(SUBJECT, format!("{address} does not answer: {why}"), fix),
        }];
        findings.extend((address.scheme() == "http" && !is_local).then(|| {
            Finding::notice(
                SUBJECT,
                "its address is not https, so only the network protects the devices' tokens",
            )
        }));
        findings
    }
}

async fn fetch(address: &Url) -> Result<String, String> {
    let response = http::client().await?.get(address.clone()).send().await.map_err(http::cause)?;
    match response.content_length().is_none_or(|length| length == beacon_web::INDEX.len() as u64) {
        true => response.text().await.map_err(http::cause),
        false => Ok(String::new()),
    }
}
