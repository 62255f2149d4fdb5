//! The popup, and in `sidebar` the sidebar. `update` does no I/O and `view` only draws; `daemon` does the talking.

mod actions;
mod daemon;
mod finishing;
mod input;
mod model;
mod pager;
mod reading;
mod requests;
mod review;
mod rows;
mod search;
pub mod sidebar;
mod task;
#[cfg(test)]
mod tests;
mod today;
mod typing;
mod update;
mod view;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use beacon_proto::time;
use beacon_proto::v1::Caller;
use beacon_system::Paths;
use ratatui::crossterm::event::{
    self, DisableBracketedPaste, DisableFocusChange, DisableMouseCapture, EnableBracketedPaste,
    EnableFocusChange, EnableMouseCapture,
};
use ratatui::crossterm::execute;
use ratatui::crossterm::terminal::{Clear, ClearType};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::{Mutex, mpsc};

use model::{Effect, Errand, Message, Model};
pub use pager::page_if_long;

/// How often the preview is read and the clocks are drawn.
const TICK: Duration = Duration::from_millis(200);

/// `agents` are those that are installed.
pub async fn run(paths: &Paths, caller: Caller, agents: Vec<String>) -> io::Result<()> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminal = ratatui::try_init()?;
    let mut restore = Some(Restore::new()?);

    let (messages, mut received) = mpsc::unbounded_channel();
    let mut daemon = daemon::Daemon::start(paths, caller, messages.clone());
    // Whoever holds it may read the terminal, and its turns are fair.
    let keyboard = Arc::new(Mutex::new(()));
    let own_keyboard = keyboard.clone();
    std::thread::spawn(move || {
        while !messages.is_closed() && pass_on_event(&own_keyboard, &messages).is_ok() {}
        let _ = messages.send(Message::Leave);
    });
    let mut model = Model::new(
        agents,
        std::env::current_dir().unwrap_or_default().to_string_lossy().into_owned(),
    );
    model.colour = pager::has_colour();
    let mut ticks = tokio::time::interval(TICK);
    ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Skip);
    loop {
        let message = tokio::select! {
            Some(message) = received.recv() => message,
            _ = ticks.tick() => Message::Tick,
            _ = terminate.recv() => Message::Leave,
            _ = hangup.recv() => Message::Leave,
            _ = interrupt.recv() => Message::Leave,
        };
        for effect in update::update(&mut model, message, time::now_ms()) {
            match effect {
                Effect::Quit => {
                    daemon.close().await;
                    return Ok(());
                }
                Effect::Lend(errand) => {
                    let _keyboard = keyboard.lock().await;
                    drop(restore.take());
                    let run = move || match errand {
                        Errand::Page(patch) => pager::show(&patch),
                        Errand::PagePlain(text) => pager::show_plain(&text),
                        Errand::Finish(session) => finishing::run(&session),
                    };
                    let ran = tokio::task::spawn_blocking(run).await?;
                    model.notice = ran.err().map(|error| error.to_string());
                    // A Ctrl+C there reached this process too.
                    interrupt = signal(SignalKind::interrupt())?;
                    terminal = ratatui::try_init()?;
                    restore = Some(Restore::new()?);
                    // ratatui's own way waits for the terminal's answer, and fails if that is slow.
                    execute!(io::stdout(), Clear(ClearType::All))?;
                }
                effect => daemon.perform(effect),
            }
        }
        if received.is_empty() {
            let mut drawn = model::Drawn::default();
            terminal.draw(|frame| drawn = view::draw(frame, &model))?;
            model.drawn = drawn;
        }
    }
}

fn pass_on_event(
    keyboard: &Mutex<()>,
    messages: &mpsc::UnboundedSender<Message>,
) -> io::Result<()> {
    let _keyboard = keyboard.blocking_lock();
    if event::poll(TICK)? {
        let _ = messages.send(Message::Terminal(event::read()?));
    }
    Ok(())
}

/// Puts the terminal back on every way out, a panic included.
struct Restore;

impl Restore {
    fn new() -> io::Result<Restore> {
        let restore = Restore;
        execute!(io::stdout(), EnableMouseCapture, EnableBracketedPaste, EnableFocusChange)?;
        Ok(restore)
    }
}

impl Drop for Restore {
    fn drop(&mut self) {
        let _ =
            execute!(io::stdout(), DisableMouseCapture, DisableBracketedPaste, DisableFocusChange);
        let _ = ratatui::try_restore();
    }
}
