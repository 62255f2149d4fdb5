//! The tray on macOS: AppKit has the main thread, and the tray's loop runs beside it.

#![allow(unsafe_code)]

mod center;

use std::cell::{Cell, RefCell};

use beacon_system::Paths;
use block2::RcBlock;
use dispatch2::DispatchQueue;
use objc2::rc::Retained;
use objc2::runtime::ProtocolObject;
use objc2::{DefinedClass, MainThreadMarker, MainThreadOnly, define_class, msg_send};
use objc2_app_kit::{NSApplication, NSApplicationActivationPolicy, NSApplicationDelegate};
use objc2_foundation::{NSArray, NSNotification, NSObject, NSObjectProtocol, NSRunLoop, NSURL};
use tokio::sync::mpsc;

use super::menu::{Action, MenuModel};
use super::native::Native;
use super::{Event, Events};
use crate::Result;
use crate::banners::{self, Center, Trigger};
use crate::daemon::DaemonMessage;
use crate::link::Link;
use center::Notifications;

thread_local! {
    // Both are used only on the main thread.
    static NATIVE: RefCell<Option<Native>> = const { RefCell::new(None) };
    static NEXT_MENU: Cell<Option<MenuModel>> = const { Cell::new(None) };
}

pub fn run(paths: Paths) -> Result {
    let main = MainThreadMarker::new().ok_or("the tray must start on the main thread")?;
    let app = NSApplication::sharedApplication(main);
    app.setActivationPolicy(NSApplicationActivationPolicy::Accessory);
    let (events, received) = mpsc::unbounded_channel();
    let (triggers, received_triggers) = mpsc::unbounded_channel();
    // Delegates are held weakly, and must be set before the launch ends to get what caused it.
    let delegate = Delegate::new(main, events.clone());
    app.setDelegate(Some(ProtocolObject::from_ref(&*delegate)));
    let center = Notifications::of_this_app();
    let _listener = center.map(|center| center.listen(triggers.clone()));

    let runtime = crate::runtime()?;
    std::thread::spawn(move || {
        let serve = super::serve(paths.clone(), (events, received), |model| {
            let _ = triggers.send(Trigger::Look);
            DispatchQueue::main().exec_async(|| show_when_closed(model));
        });
        let present = async {
            if let Some(center) = center {
                banners::present(paths, center, received_triggers).await;
            } else {
                drop(received_triggers);
            }
            std::future::pending().await
        };
        exit(runtime.block_on(async {
            tokio::select! {
                served = serve => served,
                never = present => never,
            }
        }))
    });
    app.run();
    Ok(())
}

/// Says something that has no window to be said in.
pub fn show_note(message: &str) {
    match Notifications::of_this_app() {
        Some(center) => center.complain(message),
        None => crate::say(message),
    }
}

/// Replacing an open menu would close it. The run loop's default mode rests while one is open.
fn show_when_closed(model: MenuModel) {
    if NEXT_MENU.replace(Some(model)).is_none() {
        let block = RcBlock::new(show_next_menu);
        // SAFETY: the block captures nothing, so it can be sent anywhere.
        unsafe { NSRunLoop::mainRunLoop().performBlock(&block) };
    }
}

fn show_next_menu() {
    NATIVE.with_borrow_mut(|native| {
        // Before the launch has ended the menu waits, and that end comes back here.
        if let Some(native) = native
            && let Some(Err(error)) = NEXT_MENU.take().map(|model| native.show(model))
        {
            crate::say(&format!("cannot draw the tray: {error}"));
        }
    });
}

/// A click on a banner or a link activates this app, which has no window, and would leave the
/// keyboard with it. Hiding hands the activation on, where `deactivate` does not.
fn yield_activation(main: MainThreadMarker) {
    let app = NSApplication::sharedApplication(main);
    if app.isActive() {
        app.hide(None);
    }
}

fn exit(result: Result) -> ! {
    if let Err(error) = &result {
        eprintln!("error: {error}");
    }
    std::process::exit(result.is_err().into())
}

define_class!(
    // SAFETY: NSObject asks nothing of a subclass, and this one has no `Drop`.
    #[unsafe(super(NSObject))]
    #[thread_kind = MainThreadOnly]
    #[name = "BeaconAppDelegate"]
    #[ivars = Events]
    struct Delegate;

    // SAFETY: the protocol has no requirements.
    unsafe impl NSObjectProtocol for Delegate {}

    // SAFETY: each method has the signature that the protocol gives its selector.
    unsafe impl NSApplicationDelegate for Delegate {
        #[unsafe(method(applicationDidFinishLaunching:))]
        fn launched(&self, _: &NSNotification) {
            match Native::new(self.ivars().clone()) {
                Ok(native) => NATIVE.set(Some(native)),
                Err(error) => exit(Err(error)),
            }
            show_next_menu();
        }

        #[unsafe(method(applicationDidBecomeActive:))]
        fn activated(&self, _: &NSNotification) {
            yield_activation(self.mtm());
        }

        // It takes no "reopen" event, which macOS also sends for a click on a banner and on waking.

        #[unsafe(method(applicationDidHide:))]
        fn hidden(&self, _: &NSNotification) {
            NSApplication::sharedApplication(self.mtm()).unhideWithoutActivation();
        }

        #[unsafe(method(application:openURLs:))]
        fn open(&self, _: &NSApplication, urls: &NSArray<NSURL>) {
            for url in urls.to_vec().iter().filter_map(|url| url.absoluteString()) {
                let _ = self.ivars().send(match Link::parse(&url.to_string()) {
                    Ok(link) => Event::Clicked(Action::Follow(link)),
                    Err(error) => Event::Daemon(DaemonMessage::Failed(error.to_string())),
                });
            }
        }
    }
);

impl Delegate {
    fn new(main: MainThreadMarker, events: Events) -> Retained<Delegate> {
        let this = Delegate::alloc(main).set_ivars(events);
        // SAFETY: this is NSObject's `init`, on an object whose variables are set.
        unsafe { msg_send![super(this), init] }
    }
}
