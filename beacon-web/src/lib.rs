//! The page for a phone: an HTTP server on loopback, which is one more client of the daemon.

mod api;
mod devices;
mod files;
mod guard;
mod live;
mod once;
mod rows;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::middleware::from_fn_with_state;
use axum::routing::post;
use beacon_client::Calls;
use beacon_proto::client::Client;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use url::Url;

pub use devices::{CODE_LIFE, Device, Devices};
pub use files::INDEX;

const MAX_CONNECTIONS: usize = 256;
const MAX_STREAMS: usize = 16;
const MAX_BODY_BYTES: usize = 256 << 10;
const HEADER_DEADLINE: Duration = Duration::from_secs(10);
const ACCEPT_PAUSE: Duration = Duration::from_millis(200);

pub struct Page {
    /// The addresses by which it may be asked for.
    pub addresses: Vec<Url>,
    pub devices: Arc<Devices>,
    /// The daemon lets this connection do only what a device may.
    pub daemon: Client,
    pub on_paired: Box<dyn Fn(&Device) + Send + Sync>,
}

struct Site {
    page: Page,
    rates: guard::Rates,
    done: once::Done,
    streams: Arc<Semaphore>,
}

impl Site {
    fn calls(&self) -> Calls {
        Calls { daemon: self.page.daemon.clone(), caller: Default::default() }
    }
}

/// The address that opens a session on the page. It holds no secret.
pub fn link_to(address: &Url, session: &str) -> Url {
    with_fragment(address, "agent", session)
}

/// A browser sends no fragment, so no proxy or log sees the code.
pub fn pairing_link(address: &Url, code: &str) -> Url {
    with_fragment(address, "pair", code)
}

fn with_fragment(address: &Url, name: &str, value: &str) -> Url {
    let mut link = address.clone();
    let fragment =
        url::form_urlencoded::Serializer::new(String::new()).append_pair(name, value).finish();
    link.set_fragment(Some(&fragment));
    link
}

/// It never returns. Dropping it closes every connection.
pub async fn serve(listener: TcpListener, page: Page) {
    let streams = Arc::new(Semaphore::new(MAX_STREAMS));
    let site = Arc::new(Site { page, rates: Default::default(), done: once::Done::new(), streams });
    let for_devices = Router::new()
        .route("/api/live", post(live::stream))
        .route("/api/look", post(api::look))
        .route("/api/act", post(api::act))
        .layer(from_fn_with_state(site.clone(), guard::require_device));
    let router = Router::new()
        .route("/api/pair", post(api::pair))
        .merge(for_devices)
        .fallback(files::get)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(from_fn_with_state(site.clone(), guard::check_address))
        .with_state(site);
    let mut connections = JoinSet::new();
    loop {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        if connections.len() < MAX_CONNECTIONS && stream.set_nodelay(true).is_ok() {
            let mut http = hyper::server::conn::http1::Builder::new();
            http.timer(TokioTimer::new()).header_read_timeout(HEADER_DEADLINE);
            let service = TowerToHyperService::new(router.clone());
            connections.spawn(http.serve_connection(TokioIo::new(stream), service));
        }
    }
}
