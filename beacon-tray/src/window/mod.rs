//! The inbox window: a process of its own, which ends when the window is closed.

#[cfg(target_os = "linux")]
mod appearance;
mod bars;
mod fonts;
mod keys;
mod list;
mod model;
mod reader;
mod reading;
mod row;
mod settings;
mod theme;
mod widgets;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use beacon_system::Paths;
use eframe::egui::{self, Context, Ui, ViewportCommand};
use rustix::process::{Signal, kill_process};
use tokio::runtime::{Handle, Runtime};
use tokio::signal::unix::{self, SignalKind};

use crate::daemon::{self, Call, DaemonMessage};
use crate::instance::Role;
use crate::page::Page;
use crate::programs::WINDOW_OPENED;
use crate::{APP_ID, Result, icons};
use model::{Model, Tab};

/// How a second process asks the first for a page.
const PAGE_SIGNALS: [(Page, Signal); 2] =
    [(Page::Inbox, Signal::USR1), (Page::Settings, Signal::USR2)];

enum Event {
    Daemon(DaemonMessage),
    Answer(Call, DaemonMessage),
    PageRequested(Page),
}

pub fn run(paths: Paths, page: Page) -> Result {
    open(paths, page).inspect_err(|error| crate::say(&error.to_string()))
}

fn open(paths: Paths, page: Page) -> Result {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let on_wayland = cfg!(target_os = "linux") && is_set("WAYLAND_DISPLAY");
    if cfg!(target_os = "linux") && !on_wayland && !is_set("DISPLAY") {
        return Err("there is no display to open the window on".into());
    }
    // The handlers come before the lock, since these signals end a process that has none.
    let runtime = crate::runtime()?;
    let mut page_requests = Vec::new();
    for (page, signal) in PAGE_SIGNALS {
        let _inside = runtime.enter();
        page_requests.push((page, unix::signal(SignalKind::from_raw(signal.as_raw()))?));
    }
    if on_wayland {
        // There a window cannot raise itself, but a new one comes up in front.
        Role::Window.stop(&paths)?;
    }
    let Some(_lock) = Role::Window.claim(&paths)? else {
        let holder = Role::Window.holder(&paths).ok_or("the window was closing; try again")?;
        for (_, signal) in PAGE_SIGNALS.into_iter().filter(|(other, _)| *other == page) {
            kill_process(holder, signal)?;
        }
        crate::say(WINDOW_OPENED);
        return Ok(());
    };

    let icon = egui::IconData { rgba: icons::rgba(&icons::app(256)), width: 256, height: 256 };
    let viewport = egui::ViewportBuilder::default()
        .with_app_id(APP_ID)
        .with_icon(icon)
        .with_inner_size([880.0, 660.0])
        .with_min_inner_size([680.0, 380.0]);
    let options = eframe::NativeOptions { viewport, ..eframe::NativeOptions::default() };
    let create = |creation: &eframe::CreationContext| -> Result<Box<dyn eframe::App>> {
        Ok(Box::new(Window::new(&creation.egui_ctx, paths, page, runtime, page_requests)))
    };
    eframe::run_native("Beacon", options, Box::new(create))
        .map_err(|error| format!("cannot open the window: {error}").into())
}

struct Window {
    model: Model,
    paths: Paths,
    runtime: Handle,
    sender: EventSender,
    events: mpsc::Receiver<Event>,
}

/// Hands an event to the window, and wakes it.
#[derive(Clone)]
struct EventSender(mpsc::Sender<Event>, Context);

impl EventSender {
    fn send(&self, event: Event) {
        let _ = self.0.send(event);
        self.1.request_repaint();
    }
}

impl Window {
    fn new(
        context: &Context,
        paths: Paths,
        page: Page,
        runtime: Runtime,
        page_requests: Vec<(Page, unix::Signal)>,
    ) -> Window {
        fonts::install(context);
        theme::install(context);
        #[cfg(target_os = "linux")]
        appearance::follow(context);
        let (channel, events) = mpsc::channel();
        let sender = EventSender(channel, context.clone());
        for (page, mut signal) in page_requests {
            let sender = sender.clone();
            runtime.spawn(async move {
                while signal.recv().await.is_some() {
                    sender.send(Event::PageRequested(page));
                }
            });
        }
        let handle = runtime.handle().clone();
        let watched = sender.clone();
        let follow =
            daemon::follow(paths.clone(), move |message| watched.send(Event::Daemon(message)));
        std::thread::spawn(move || runtime.block_on(follow));
        let mut model = Model::default();
        model.show(page.into());
        context.send_viewport_cmd(ViewportCommand::Focus);
        crate::say(WINDOW_OPENED);
        Window { model, paths, runtime: handle, sender, events }
    }

    fn make_calls(&mut self) {
        for call in self.model.take_calls(Instant::now()) {
            let paths = self.paths.clone();
            let sender = self.sender.clone();
            self.runtime.spawn(async move {
                sender.send(Event::Answer(call.clone(), daemon::perform(&paths, call).await));
            });
        }
    }
}

impl eframe::App for Window {
    /// Runs while the window is minimised too.
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        for event in self.events.try_iter() {
            match event {
                Event::Daemon(message) => self.model.receive(message),
                Event::Answer(call, message) => self.model.answered(&call, message),
                Event::PageRequested(page) => {
                    self.model.show(page.into());
                    context.send_viewport_cmd(ViewportCommand::Minimized(false));
                    context.send_viewport_cmd(ViewportCommand::Focus);
                }
            }
        }
    }

    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let model = &mut self.model;
        keys::handle(ui.ctx(), model);
        bars::header(ui, model);
        bars::footer(ui, model);
        bars::notice(ui, model);
        if model.tab != Tab::Settings {
            reader::show(ui, model);
        }
        let page = egui::Frame::new().fill(theme::palette(ui).page);
        egui::CentralPanel::default().frame(page).show(ui, |ui| match model.tab {
            _ if !model.is_live() => list::offline(ui, model),
            Tab::Inbox | Tab::History => list::show(ui, model),
            Tab::Settings => settings::show(ui, model),
        });
        self.make_calls();
        if self.model.is_changing() {
            ui.ctx().request_repaint_after(Duration::from_secs(1));
        }
    }
}
