//! The inbox window: a process of its own, which ends when the window is closed.

#[cfg(target_os = "linux")]
mod appearance;
mod bars;
mod fonts;
mod keys;
mod list;
mod model;
mod row;
mod settings;
mod theme;
mod widgets;

use std::sync::mpsc;
use std::time::{Duration, Instant};

use beacon_proto::Paths;
use eframe::egui::{self, Context, Ui, ViewportCommand};
use rustix::process::{Signal, kill_process};
use tokio::runtime::{Handle, Runtime};
use tokio::signal::unix::{self, SignalKind};

use crate::daemon::{self, Call, News};
use crate::instance::Role;
use crate::link::Page;
use crate::{APP_ID, Result, icons};
use model::{Model, Tab};

/// The first line of output once there is a window. Any other line says why there is none.
pub const OPENED: &str = "opened";

/// How a second process asks the first for a page.
const SUMMONS: [(Page, Signal); 2] = [(Page::Inbox, Signal::USR1), (Page::Settings, Signal::USR2)];

enum Event {
    News(News),
    Answer(Call, News),
    Summoned(Page),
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
    let mut summons = Vec::new();
    for (page, signal) in SUMMONS {
        let _inside = runtime.enter();
        summons.push((page, unix::signal(SignalKind::from_raw(signal.as_raw()))?));
    }
    if on_wayland {
        // There a window cannot raise itself, but a new one comes up in front.
        Role::Window.stop(&paths)?;
    }
    let Some(_lock) = Role::Window.claim(&paths)? else {
        let holder = Role::Window.holder(&paths).ok_or("the window was closing; try again")?;
        for (_, signal) in SUMMONS.into_iter().filter(|(other, _)| *other == page) {
            kill_process(holder, signal)?;
        }
        crate::say(OPENED);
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
        Ok(Box::new(Window::new(&creation.egui_ctx, paths, page, runtime, summons)))
    };
    eframe::run_native("Beacon", options, Box::new(create))
        .map_err(|error| format!("cannot open the window: {error}").into())
}

struct Window {
    model: Model,
    paths: Paths,
    runtime: Handle,
    post: Post,
    events: mpsc::Receiver<Event>,
}

/// Hands an event to the window, and wakes it.
#[derive(Clone)]
struct Post(mpsc::Sender<Event>, Context);

impl Post {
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
        summons: Vec<(Page, unix::Signal)>,
    ) -> Window {
        fonts::install(context);
        theme::install(context);
        #[cfg(target_os = "linux")]
        appearance::follow(context);
        let (sender, events) = mpsc::channel();
        let post = Post(sender, context.clone());
        for (page, mut signal) in summons {
            let post = post.clone();
            runtime.spawn(async move {
                while signal.recv().await.is_some() {
                    post.send(Event::Summoned(page));
                }
            });
        }
        let (handle, watched) = (runtime.handle().clone(), post.clone());
        let follow = daemon::follow(paths.clone(), move |news| watched.send(Event::News(news)));
        std::thread::spawn(move || runtime.block_on(follow));
        let mut model = Model::default();
        model.show(page.into());
        context.send_viewport_cmd(ViewportCommand::Focus);
        crate::say(OPENED);
        Window { model, paths, runtime: handle, post, events }
    }

    fn make_calls(&mut self) {
        for call in self.model.take_calls(Instant::now()) {
            let (paths, post) = (self.paths.clone(), self.post.clone());
            self.runtime.spawn(async move {
                post.send(Event::Answer(call.clone(), daemon::perform(&paths, call).await));
            });
        }
    }
}

impl eframe::App for Window {
    /// Runs while the window is minimised too.
    fn logic(&mut self, context: &Context, _: &mut eframe::Frame) {
        for event in self.events.try_iter() {
            match event {
                Event::News(news) => self.model.hear(news),
                Event::Answer(call, news) => self.model.answered(&call, news),
                Event::Summoned(page) => {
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
