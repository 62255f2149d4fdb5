//! Banners through UNUserNotificationCenter, which may be called from any thread.

use std::ptr::NonNull;
use std::time::Duration;

use beacon_proto::v1::{Banner, BannerEvent};
use block2::{DynBlock, RcBlock};
use dispatch2::DispatchQueue;
use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::{Bool, ProtocolObject};
use objc2::{AnyThread, DefinedClass, MainThreadMarker, define_class, msg_send};
use objc2_foundation::{NSArray, NSBundle, NSError, NSObject, NSObjectProtocol, NSSet, NSString};
use objc2_user_notifications::*;
use tokio::sync::mpsc::{self, UnboundedSender};

use crate::APP_ID;
use crate::banners::{Center, Trigger};

const CATEGORY: &str = "alert";
const OPEN: &str = "open";
const ACKNOWLEDGE: &str = "acknowledge";
/// The key of the tray's own notes, which the daemon knows nothing of.
const NOTE: &str = "beacon-tray-note";
/// Two of these fit in the 3 s after which the daemon shows a banner itself.
const HANDLER_DEADLINE: Duration = Duration::from_millis(1200);

/// Proof that this process runs from the app. Anywhere else, asking for the center aborts it.
#[derive(Clone, Copy)]
pub struct Notifications(());

impl Notifications {
    pub fn of_this_app() -> Option<Notifications> {
        let id = NSBundle::mainBundle().bundleIdentifier()?;
        (id.to_string() == APP_ID).then_some(Notifications(()))
    }

    /// Asks for permission, and passes clicks on for as long as the result is kept.
    pub fn listen(self, triggers: UnboundedSender<Trigger>) -> Retained<Listener> {
        let listener = Listener::new(triggers.clone());
        let action = |id, title| {
            UNNotificationAction::actionWithIdentifier_title_options(
                &NSString::from_str(id),
                &NSString::from_str(title),
                UNNotificationActionOptions::empty(),
            )
        };
        let actions = [action(OPEN, "Go to"), action(ACKNOWLEDGE, "Mark read")];
        let category =
            UNNotificationCategory::categoryWithIdentifier_actions_intentIdentifiers_options(
                &NSString::from_str(CATEGORY),
                &NSArray::from_retained_slice(&actions),
                &NSArray::new(),
                UNNotificationCategoryOptions::empty(),
            );
        self.with(|center| {
            center.setDelegate(Some(ProtocolObject::from_ref(&*listener)));
            center.setNotificationCategories(&NSSet::from_retained_slice(&[category]));
            center.requestAuthorizationWithOptions_completionHandler(
                UNAuthorizationOptions::Alert | UNAuthorizationOptions::Sound,
                &RcBlock::new(move |_: Bool, error: *mut NSError| {
                    log("macOS refuses the app's notifications", error);
                    let _ = triggers.send(Trigger::Look);
                }),
            );
        });
        listener
    }

    /// The tray's own thread has no pool that would ever drain.
    fn with(self, calls: impl FnOnce(&UNUserNotificationCenter)) {
        autoreleasepool(|_| calls(&UNUserNotificationCenter::currentNotificationCenter()));
    }

    /// Waits for a handler's answer. None in time counts as no.
    async fn ask(
        self,
        call: impl FnOnce(&UNUserNotificationCenter, UnboundedSender<bool>),
    ) -> bool {
        let (answer, mut answers) = mpsc::unbounded_channel();
        self.with(|center| call(center, answer));
        tokio::time::timeout(HANDLER_DEADLINE, answers.recv()).await == Ok(Some(true))
    }
}

impl Center for Notifications {
    async fn is_permitted(&self) -> bool {
        self.ask(|center, answer| {
            let handler = RcBlock::new(move |settings: NonNull<UNNotificationSettings>| {
                // SAFETY: the settings live for as long as the handler runs.
                let settings = unsafe { settings.as_ref() };
                let is_allowed =
                    settings.authorizationStatus() == UNAuthorizationStatus::Authorized;
                // With the style None, a banner is taken and never shown.
                let _ = answer.send(is_allowed && settings.alertStyle() != UNAlertStyle::None);
            });
            center.getNotificationSettingsWithCompletionHandler(&handler);
        })
        .await
    }

    async fn show(&self, banner: &Banner) -> bool {
        self.ask(|center, answer| {
            let handler = RcBlock::new(move |error: *mut NSError| {
                log("a banner was not shown", error);
                let _ = answer.send(error.is_null());
            });
            center.addNotificationRequest_withCompletionHandler(&request(banner), Some(&handler));
        })
        .await
    }

    fn withdraw(&self, key: &str) {
        self.with(|center| {
            let keys = NSArray::from_retained_slice(&[NSString::from_str(key)]);
            center.removePendingNotificationRequestsWithIdentifiers(&keys);
            center.removeDeliveredNotificationsWithIdentifiers(&keys);
        });
    }

    fn complain(&self, message: &str) {
        let key = NOTE.to_owned();
        let title = "Beacon".to_owned();
        let note = Banner { key, title, body: message.to_owned(), ..Banner::default() };
        self.with(|c| c.addNotificationRequest_withCompletionHandler(&request(&note), None));
    }
}

/// launchd keeps this in `tray.log`, whose last line `doctor` shows.
fn log(what: &str, error: *mut NSError) {
    // SAFETY: a handler's error is null, or lives for as long as the handler runs.
    if let Some(error) = unsafe { error.as_ref() } {
        eprintln!("{what}: {}", error.localizedDescription());
    }
}

/// Whether it stays up is the person's choice on macOS, so `sticky` has no part here.
fn request(banner: &Banner) -> Retained<UNNotificationRequest> {
    let content = UNMutableNotificationContent::new();
    content.setTitle(&NSString::from_str(&banner.title));
    content.setBody(&NSString::from_str(&banner.body));
    let sound = || match banner.sound_name.as_str() {
        "" => UNNotificationSound::defaultSound(),
        name => UNNotificationSound::soundNamed(&NSString::from_str(name)),
    };
    content.setSound(banner.sound.then(sound).as_deref());
    if banner.key != NOTE {
        content.setCategoryIdentifier(&NSString::from_str(CATEGORY));
    }
    let key = NSString::from_str(&banner.key);
    UNNotificationRequest::requestWithIdentifier_content_trigger(&key, &content, None)
}

define_class!(
    // SAFETY: NSObject asks nothing of a subclass, and this one has no `Drop`.
    #[unsafe(super(NSObject))]
    #[name = "BeaconNotificationListener"]
    #[ivars = UnboundedSender<Trigger>]
    pub struct Listener;

    // SAFETY: the protocol has no requirements.
    unsafe impl NSObjectProtocol for Listener {}

    // SAFETY: each method has the signature that the protocol gives its selector.
    unsafe impl UNUserNotificationCenterDelegate for Listener {
        /// Without this, macOS shows nothing while the app is the active one.
        #[unsafe(method(userNotificationCenter:willPresentNotification:withCompletionHandler:))]
        fn will_present(
            &self,
            _: &UNUserNotificationCenter,
            _: &UNNotification,
            done: &DynBlock<dyn Fn(UNNotificationPresentationOptions)>,
        ) {
            type Options = UNNotificationPresentationOptions;
            done.call((Options::Banner | Options::List | Options::Sound,));
        }

        #[unsafe(method(userNotificationCenter:didReceiveNotificationResponse:withCompletionHandler:))]
        fn clicked(
            &self,
            _: &UNUserNotificationCenter,
            response: &UNNotificationResponse,
            done: &DynBlock<dyn Fn()>,
        ) {
            let key = response.notification().request().identifier().to_string();
            // The category asks for no word of a dismissal, so the rest are Open and a plain click.
            let acknowledged = response.actionIdentifier().to_string() == ACKNOWLEDGE;
            let event = if acknowledged { BannerEvent::Acknowledged } else { BannerEvent::Opened };
            let triggers = self.ivars().clone();
            done.call(());
            // The activation goes first, so that the terminal is the last to be raised.
            DispatchQueue::main().exec_async(move || {
                if let Some(main) = MainThreadMarker::new() {
                    super::yield_activation(main);
                }
                if key != NOTE {
                    let _ = triggers.send(Trigger::Clicked(key, event));
                }
            });
        }
    }
);

impl Listener {
    fn new(triggers: UnboundedSender<Trigger>) -> Retained<Listener> {
        let this = Listener::alloc().set_ivars(triggers);
        // SAFETY: this is NSObject's `init`, on an object whose variables are set.
        unsafe { msg_send![super(this), init] }
    }
}
