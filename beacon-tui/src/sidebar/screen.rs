//! One sidebar's terminal: its keys and clicks, and what has been drawn on it.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use ratatui::backend::{Backend, CrosstermBackend};
use ratatui::buffer::Buffer;
use rustix::fs::{Mode, OFlags};
use rustix::termios::{self, OptionalActions};
use termina::Event;
use termina::event::{KeyCode, MouseButton, MouseEventKind};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;

use super::board::{Place, Press};

const WRITE_DEADLINE: Duration = Duration::from_millis(200);
const WRITE_PAUSE: Duration = Duration::from_millis(1);
/// Takes the second screen, hides the cursor, stops wrapping, asks for clicks, and clears.
const FRESH_START: &[u8] = b"\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?1000h\x1b[?1006h\x1b[m\x1b[2J";

pub struct Screen {
    tty: File,
    reader: tokio::task::JoinHandle<io::Result<()>>,
    /// The last frame, and the mark of the layout that it was drawn in.
    drawn: Option<(Buffer, u64)>,
    pub place: Place,
}

impl Screen {
    pub fn open(path: &Path, tell: impl Fn(Press) + Send + 'static) -> io::Result<Screen> {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
        let tty = File::from(rustix::fs::open(path, flags, Mode::empty())?);
        let mut modes = termios::tcgetattr(&tty)?;
        modes.make_raw();
        termios::tcsetattr(&tty, OptionalActions::Now, &modes)?;
        let reader = tokio::spawn(read(Receiver::from_file_unchecked(tty.try_clone()?)?, tell));
        Ok(Screen { tty, reader, drawn: None, place: Place::default() })
    }

    /// Writes only what differs. A pane that was resized since, even there and back, has lost cells.
    pub fn show(&mut self, frame: Buffer, layout_mark: u64) {
        let mut bytes = Vec::new();
        let kept =
            self.drawn.take().filter(|(it, mark)| it.area == frame.area && *mark == layout_mark);
        let (before, _) = kept.unwrap_or_else(|| {
            bytes.extend(FRESH_START);
            (Buffer::empty(frame.area), layout_mark)
        });
        let changes = before.diff(&frame);
        let is_written = bytes.is_empty() && changes.is_empty()
            || CrosstermBackend::new(&mut bytes).draw(changes.into_iter()).is_ok()
                && self.write(&bytes).is_ok();
        self.drawn = is_written.then_some((frame, layout_mark));
    }

    /// macOS takes about a kilobyte at a time, and cannot poll a terminal, so this pauses for room.
    fn write(&self, mut bytes: &[u8]) -> io::Result<()> {
        let deadline = Instant::now() + WRITE_DEADLINE;
        while !bytes.is_empty() {
            match (&self.tty).write(bytes) {
                Err(error)
                    if error.kind() == io::ErrorKind::WouldBlock && Instant::now() < deadline =>
                {
                    std::thread::sleep(WRITE_PAUSE)
                }
                written => bytes = &bytes[written?..],
            }
        }
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        self.reader.abort();
    }
}

async fn read(mut tty: Receiver, tell: impl Fn(Press)) -> io::Result<()> {
    let mut parser = termina::Parser::default();
    let mut bytes = [0; 256];
    loop {
        let length = tty.read(&mut bytes).await?;
        if length == 0 {
            return Ok(());
        }
        parser.parse(&bytes[..length], length == bytes.len());
        std::iter::from_fn(|| parser.pop()).filter_map(press).for_each(&tell);
    }
}

fn press(event: Event) -> Option<Press> {
    match event {
        Event::Key(key) => match key.code {
            KeyCode::Up | KeyCode::Char('k') => Some(Press::Step(-1)),
            KeyCode::Down | KeyCode::Char('j') => Some(Press::Step(1)),
            KeyCode::Enter => Some(Press::Enter),
            KeyCode::Escape | KeyCode::Char('q') => Some(Press::Leave),
            _ => None,
        },
        Event::Mouse(mouse) => match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => Some(Press::Click(mouse.row.into())),
            MouseEventKind::ScrollUp => Some(Press::Wheel(-1)),
            MouseEventKind::ScrollDown => Some(Press::Wheel(1)),
            _ => None,
        },
        _ => None,
    }
}
