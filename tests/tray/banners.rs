//! What the tray does with banners on macOS, against the real daemon, with a recorder in the
//! system's place.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use beacon_proto::v1::{Banner, BannerEvent};
use beacon_tray::banners::{Center, Cue, present};
use tokio::sync::mpsc;

use crate::bed::{Bed, block_on, until};

#[derive(Clone, Default)]
struct Recorder {
    is_refused: Arc<AtomicBool>,
    keys: Arc<Mutex<Vec<String>>>,
    complaints: Arc<Mutex<Vec<String>>>,
}

impl Center for Recorder {
    async fn is_permitted(&self) -> bool {
        !self.is_refused.load(Ordering::SeqCst)
    }

    async fn show(&self, banner: &Banner) -> bool {
        self.withdraw(&banner.key);
        self.keys.lock().unwrap().push(banner.key.clone());
        true
    }

    fn withdraw(&self, key: &str) {
        self.keys.lock().unwrap().retain(|other| other != key);
    }

    fn complain(&self, message: &str) {
        self.complaints.lock().unwrap().push(message.to_owned());
    }
}

#[test]
fn a_banner_is_shown_once_acknowledged_and_left_to_the_daemon_when_refused() {
    let bed = Bed::started();
    let (desktop, center, (cues, cued)) =
        (bed.desktop(), Recorder::default(), mpsc::unbounded_channel());
    let presenter = (bed.paths(), center.clone());
    std::thread::spawn(move || block_on(present(presenter.0, presenter.1, cued)));
    let keys = || center.keys.lock().unwrap().clone();
    let until_presenting = || {
        cues.send(Cue::Look).unwrap();
        until(|| bed.beacon(&["health"]).out, |health| health.contains("shown by the tray"));
    };

    until_presenting();
    bed.turn("s", "a");
    let key = until(keys, |keys| keys.len() == 1).remove(0);
    // The system takes down a banner that is clicked.
    center.withdraw(&key);
    cues.send(Cue::Clicked(key, BannerEvent::Acknowledged)).unwrap();
    until(|| bed.session("s"), |session| session["unread"] == false);
    assert_eq!(desktop.banners().len(), 0);

    bed.ok(&["daemon", "restart"]);
    until_presenting();
    bed.turn("s", "b");
    until(keys, |keys| keys.len() == 1);
    bed.ok(&["ack", "--all"]);
    until(keys, Vec::is_empty);

    center.is_refused.store(true, Ordering::SeqCst);
    bed.turn("s", "c");
    until(|| desktop.banners(), |banners| banners.len() == 1);
    assert_eq!((keys().len(), center.complaints.lock().unwrap().len()), (0, 0));
}
