//! The sidebar. One process for each server follows the inbox, and draws on every sidebar's terminal.
//!
//! Each of those panes runs only `cat` on a pipe of this process, so it closes when this one goes.

mod board;
mod screen;
mod tmux;
mod view;

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use beacon_client::Calls;
use beacon_client::follow::{FollowEvent, Follower, Starter};
use beacon_proto::client::Client;
use beacon_proto::time;
use beacon_system::Paths;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::Instant;

use board::{Board, Press, Want};
use screen::Screen;
pub use tmux::{Server, Switch};
use tmux::{Shown, Windows};

/// The hooks tell of nearly every change. This finds the rest, and puts back hooks that were lost.
const LOOK_INTERVAL: Duration = Duration::from_secs(5);
/// How often the ages are worked out while a sidebar is in view.
const TICK: Duration = Duration::from_secs(1);
/// A server that fails this many looks in a row has gone.
const MAX_FAILURES: u32 = 3;
const RETRY_PAUSE: Duration = Duration::from_millis(200);

enum Message {
    Followed(FollowEvent, Option<Client>),
    Pressed(String, Press),
    JumpFailed(String),
}

struct Sidebars {
    windows: Windows,
    board: Board,
    daemon: Option<Client>,
    /// By pane.
    screens: BTreeMap<String, Screen>,
    /// Those that someone can see.
    shown: Vec<Shown>,
    messages: mpsc::UnboundedSender<Message>,
}

/// Keeps a server's sidebars until they are turned off. Calls `on_ready` once they are there.
pub async fn keep(paths: &Paths, server: Server, on_ready: impl FnOnce()) -> io::Result<()> {
    let mut woken = signal(SignalKind::window_change())?;
    let mut terminated = signal(SignalKind::terminate())?;
    let Some(windows) = Windows::take_over(server)? else { return Ok(()) };
    let (messages, mut received) = mpsc::unbounded_channel();
    tokio::spawn(follow(paths.clone(), messages.clone()));
    let (board, screens, shown) = (Board::default(), BTreeMap::new(), Vec::new());
    let mut sidebars = Sidebars { windows, board, daemon: None, screens, shown, messages };
    let mut on_ready = Some(on_ready);
    let mut look_at = Instant::now();
    let mut failures = 0;
    loop {
        if look_at <= Instant::now() {
            match sidebars.look() {
                Ok(None) => return Ok(()),
                Ok(Some(is_settled)) => {
                    failures = 0;
                    look_at = Instant::now() + if is_settled { LOOK_INTERVAL } else { RETRY_PAUSE };
                    on_ready.take().into_iter().for_each(|tell| tell());
                }
                Err(error) if failures == MAX_FAILURES => return Err(error),
                Err(_) => {
                    failures += 1;
                    look_at = Instant::now() + RETRY_PAUSE;
                }
            }
        }
        if received.is_empty() {
            sidebars.draw();
        }
        tokio::select! {
            biased;
            _ = terminated.recv() => return sidebars.windows.close_all(),
            _ = woken.recv() => look_at = Instant::now(),
            Some(message) = received.recv() => sidebars.take(message),
            () = tokio::time::sleep_until(look_at) => {}
            () = tokio::time::sleep(TICK), if !sidebars.shown.is_empty() => {}
        }
    }
}

async fn follow(paths: Paths, messages: mpsc::UnboundedSender<Message>) {
    let mut follower = Follower::new(paths, Starter::Caller);
    loop {
        let event = follower.next().await;
        let _ = messages.send(Message::Followed(event, follower.client()));
    }
}

impl Sidebars {
    /// Gives whether nothing is left to put right, or `None` once the sidebars are off.
    fn look(&mut self) -> io::Result<Option<bool>> {
        let Some(look) = self.windows.put_right()? else { return Ok(None) };
        self.screens.retain(|pane, _| self.windows.has(pane));
        for shown in &look.shown {
            if !self.screens.contains_key(&shown.pane) {
                let (pane, messages) = (shown.pane.clone(), self.messages.clone());
                let tell = move |press| drop(messages.send(Message::Pressed(pane.clone(), press)));
                // Its pane may have closed since the look.
                let opened = Screen::open(&shown.tty, tell).ok();
                self.screens.extend(opened.map(|screen| (shown.pane.clone(), screen)));
            }
        }
        self.shown = look.shown;
        Ok(Some(look.is_settled))
    }

    fn draw(&mut self) {
        let now = time::now_ms();
        for shown in &self.shown {
            if let Some(screen) = self.screens.get_mut(&shown.pane) {
                let frame = view::draw(&self.board, shown, &mut screen.place, now);
                screen.show(frame, shown.layout_mark);
            }
        }
    }

    fn take(&mut self, message: Message) {
        match message {
            Message::Followed(event, daemon) => {
                self.board.follow(event);
                self.daemon = daemon;
            }
            Message::JumpFailed(why) => self.board.notice = Some((why, time::now_ms())),
            Message::Pressed(pane, press) => {
                let Some(screen) = self.screens.get_mut(&pane) else { return };
                let Some(want) = self.board.press(&mut screen.place, press, time::now_ms()) else {
                    return;
                };
                let caller = self.windows.give_focus_back(&pane);
                if let (Want::GoTo(session), Some(daemon), Ok(caller)) =
                    (want, self.daemon.clone(), caller)
                {
                    tokio::spawn(jump(Calls { daemon, caller }, session, self.messages.clone()));
                }
            }
        }
    }
}

async fn jump(mut calls: Calls, session: String, messages: mpsc::UnboundedSender<Message>) {
    if let Err(status) = calls.jump(session).await {
        let _ = messages.send(Message::JumpFailed(status.message().to_owned()));
    }
}
