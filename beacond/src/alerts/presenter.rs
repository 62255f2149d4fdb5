//! A program that shows banners in the daemon's place, as the tray does on macOS.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_proto::v1::present_banners_response::Order;
use beacon_proto::v1::{Banner, Finding};
use tokio::sync::{mpsc, oneshot};

use crate::base::lock;

const CONFIRM: Duration = Duration::from_secs(3);
const BACKLOG: usize = 256;

#[derive(Clone, Default)]
pub struct Presenter(Arc<Mutex<Option<Link>>>);

struct Link {
    orders: mpsc::Sender<Order>,
    permitted: bool,
    awaited: Option<(String, oneshot::Sender<bool>)>,
}

impl Presenter {
    pub fn attach(&self, permitted: bool) -> mpsc::Receiver<Order> {
        let (orders, receiver) = mpsc::channel(BACKLOG);
        *lock(&self.0) = Some(Link { orders, permitted, awaited: None });
        receiver
    }

    pub fn confirm(&self, key: &str, shown: bool) {
        if let Some((_, done)) = lock(&self.0)
            .as_mut()
            .and_then(|link| link.awaited.take_if(|(awaited, _)| awaited == key))
        {
            let _ = done.send(shown);
        }
    }

    pub(super) fn is_ready(&self) -> bool {
        self.permitted() == Some(true)
    }

    /// Returns whether it was shown.
    pub(super) async fn show(&self, banner: &Banner) -> bool {
        let (done, confirmed) = oneshot::channel();
        match lock(&self.0).as_mut().filter(|link| link.permitted) {
            Some(link) if link.orders.try_send(Order::Show(banner.clone())).is_ok() => {
                link.awaited = Some((banner.key.clone(), done))
            }
            _ => return false,
        }
        let shown = matches!(tokio::time::timeout(CONFIRM, confirmed).await, Ok(Ok(true)));
        if !shown {
            // If it was only slow, it must not leave a second banner up.
            self.withdraw(&banner.key);
        }
        shown
    }

    pub(super) fn withdraw(&self, key: &str) {
        if let Some(link) = lock(&self.0).as_ref().filter(|link| link.permitted) {
            let _ = link.orders.try_send(Order::Withdraw(key.to_owned()));
        }
    }

    pub(super) fn probe(&self) -> Option<Finding> {
        Some(match self.permitted()? {
            true => Finding::ok("banners", "shown by the tray"),
            false => Finding::notice(
                "banners",
                "the tray may not show notifications, so banners are plain and cannot be clicked",
            )
            .with_fix("in System Settings › Notifications › Beacon, switch on Allow Notifications, with any style but None"),
        })
    }

    fn permitted(&self) -> Option<bool> {
        lock(&self.0).as_ref().filter(|link| !link.orders.is_closed()).map(|link| link.permitted)
    }
}
