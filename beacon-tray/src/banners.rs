//! Shows banners in the daemon's place, as the tray does on macOS. The system's part is behind
//! [`Center`], so the rest runs in tests everywhere.

use beacon_proto::client;
use beacon_proto::v1::present_banners_response::Order;
use beacon_proto::v1::{
    Banner, BannerEvent, PresentBannersRequest, PresentBannersResponse, ReportBannerRequest,
};
use beacon_system::Paths;
use tokio::sync::mpsc::UnboundedReceiver;
use tonic::{Status, Streaming};

use crate::daemon;

/// The system's notifications.
pub trait Center: Clone + Send + 'static {
    fn is_permitted(&self) -> impl Future<Output = bool>;
    /// Replaces any banner with the same key. Gives whether the system took it.
    fn show(&self, banner: &Banner) -> impl Future<Output = bool>;
    fn withdraw(&self, key: &str);
    /// Says why a click came to nothing.
    fn complain(&self, message: &str);
}

/// What the tray passes to [`present`].
#[derive(Debug)]
pub enum Trigger {
    /// The daemon may be back, or the permission may have changed. Nothing announces the second,
    /// so this comes with each change to the inbox, and no timer is needed.
    Look,
    Clicked(String, BannerEvent),
}

/// The name that programs outside this crate use.
#[doc(inline)]
pub use self::Trigger as Cue;

struct Offer {
    permitted: bool,
    orders: Streaming<PresentBannersResponse>,
}

/// Runs until the triggers end.
pub async fn present(paths: Paths, center: impl Center, mut triggers: UnboundedReceiver<Trigger>) {
    let mut offer: Option<Offer> = None;
    loop {
        tokio::select! {
            trigger = triggers.recv() => match trigger {
                Some(Trigger::Look) => {
                    let permitted = center.is_permitted().await;
                    if offer.as_ref().is_none_or(|offer| offer.permitted != permitted) {
                        offer = make_offer(&paths, permitted).await;
                    }
                }
                Some(Trigger::Clicked(key, event)) => {
                    // A jump can be slow, and the next banner must be confirmed in time.
                    let paths = paths.clone();
                    let center = center.clone();
                    tokio::spawn(async move {
                        if let Err(status) = report(&paths, key, event).await {
                            center.complain(&daemon::explain(&status));
                        }
                    });
                }
                None => return,
            },
            response = next_order(&mut offer) => match response.map(|response| response.order) {
                Some(Some(Order::Show(banner))) => {
                    let shown = center.is_permitted().await && center.show(&banner).await;
                    let event = if shown { BannerEvent::Shown } else { BannerEvent::NotShown };
                    let _ = report(&paths, banner.key, event).await;
                }
                Some(Some(Order::Withdraw(key))) => center.withdraw(&key),
                Some(None) => {}
                None => offer = None,
            },
        }
    }
}

async fn make_offer(paths: &Paths, permitted: bool) -> Option<Offer> {
    let mut daemon = client::connect(paths).await.ok()?;
    let orders = daemon.present_banners(PresentBannersRequest { permitted }).await.ok()?;
    Some(Offer { permitted, orders: orders.into_inner() })
}

/// `None` when the stream ends.
async fn next_order(offer: &mut Option<Offer>) -> Option<PresentBannersResponse> {
    match offer {
        Some(offer) => offer.orders.message().await.ok()?,
        None => std::future::pending().await,
    }
}

async fn report(paths: &Paths, key: String, event: BannerEvent) -> tonic::Result<()> {
    let mut daemon =
        client::connect(paths).await.map_err(|e| Status::unavailable(e.to_string()))?;
    daemon.report_banner(ReportBannerRequest { key, event: event.into() }).await?;
    Ok(())
}
