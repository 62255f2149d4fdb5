//! Reads a tmux pane's screen, and types into it.

use std::collections::BTreeMap;

use beacon_core::{NoPane, Pane, PaneId, Server};
use beacon_proto::v1::CapturePaneResponse;
use beacon_proto::v1::send_input_request::Input;
use beacon_system::text;

use super::command::{self, Rows};
use super::{Tmux, layout};
use crate::places::place::{Console, InputTarget, PaneScreen, Result};
use crate::places::refusal::Refusal;
use crate::terminals::tty;

const SCROLLBACK: &str = "-300";
const MAX_SCREENS: usize = 150;
/// The bytes of `ESC [ 200 ~` and `ESC [ 201 ~`.
const PASTE_START: [&str; 6] = ["1b", "5b", "32", "30", "30", "7e"];
const PASTE_END: [&str; 6] = ["1b", "5b", "32", "30", "31", "7e"];
const WHEEL_UP: &str = "\x1b[<64;5;5M";
const WHEEL_DOWN: &str = "\x1b[<65;5;5M";

/// Ends the reports of the mouse, the focus and modified keys, leaves the other screen, and shows the cursor.
const ORDINARY_MODES: &str =
    "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[>4m\x1b[?1049l\x1b[?25h";

#[tonic::async_trait]
impl Console for Tmux {
    async fn capture(&self, pane: &Pane) -> Result<CapturePaneResponse> {
        let target = pane.id.to_string();
        let commands: [&[&str]; 2] = [
            &["display-message", "-p", "-t", &target, "#{mouse_sgr_flag}"],
            &["capture-pane", "-p", "-e", "-S", SCROLLBACK, "-t", &target],
        ];
        let output = command::capture(&pane.server, &commands).await?;
        let (mouse, text) = output.split_once('\n').unwrap_or_default();
        Ok(CapturePaneResponse { text: text.to_owned(), takes_mouse: mouse == "1" })
    }

    async fn text(&self, pane: &Pane) -> Result<String> {
        let words = ["capture-pane", "-p", "-J", "-t", &pane.id.to_string()];
        Ok(command::capture(&pane.server, &[&words]).await?)
    }

    async fn capture_screen(&self, pane: &Pane) -> Result<String> {
        let words = ["capture-pane", "-p", "-e", "-t", &pane.id.to_string()];
        Ok(command::capture(&pane.server, &[&words]).await?)
    }

    async fn leave_full_screen(&self, pane: &Pane) -> Result {
        let target = pane.id.to_string();
        let words = ["display-message", "-p", "-t", &target, "#{?alternate_on,#{pane_tty},}"];
        let device = command::capture(&pane.server, &[&words]).await?;
        // With no device, the pane is on its ordinary screen already.
        let _ = tty::write(device.trim(), ORDINARY_MODES);
        Ok(())
    }

    async fn screens(
        &self,
        server: &Server,
        panes: &[PaneId],
    ) -> Result<BTreeMap<PaneId, PaneScreen>> {
        // tmux keeps the time of output for a window, and none for a pane.
        let rows = Rows::new([
            "pane_id",
            "window_activity",
            "pane_title",
            "host",
            "allow-set-title",
            "version",
        ]);
        let mark = format!("<{:x}>", fastrand::u64(..));
        let targets = Vec::from_iter(panes.iter().take(MAX_SCREENS).map(PaneId::to_string));
        let mut commands = vec![vec!["list-panes", "-a", "-F", &rows.format]];
        for target in &targets {
            commands.push(vec!["display-message", "-p", &mark]);
            commands.push(vec!["capture-pane", "-p", "-J", "-t", target]);
        }
        let output =
            command::capture(server, &Vec::from_iter(commands.iter().map(Vec::as_slice))).await?;
        let mut parts = output.split(&mark);
        let listed = rows.read(parts.next().unwrap_or_default());
        let mut texts = BTreeMap::from_iter(panes.iter().zip(parts));
        let screen = |[id, activity, title @ ..]: [&str; 6]| {
            let id = PaneId::parse(id)?;
            let text = texts.remove(&id).map(str::to_owned);
            Some((
                id,
                PaneScreen {
                    output_second: activity.parse().ok()?,
                    title: layout::own_title(title),
                    text,
                },
            ))
        };
        Ok(listed.into_iter().filter_map(screen).collect())
    }

    async fn check_input(&self, pane: &Pane) -> Result<InputTarget> {
        let target = pane.id.to_string();
        let rows = Rows::new([
            "pane_id",
            "pane_pid",
            "pane_in_mode",
            "pane_synchronized",
            "pane_input_off",
            "pane_title",
        ]);
        let output = run(pane, &["display-message", "-p", "-t", &target, &rows.format]).await?;
        let gone = Refusal::NoPane(NoPane::Gone);
        let [[id, root, mode, synchronized, input_off, title]] = rows.read(&output)[..] else {
            return Err(gone);
        };
        if mode != "0" {
            Err(Refusal::Unsafe("the pane is in copy mode, where keys vanish"))
        } else if synchronized == "1" {
            Err(Refusal::Unsafe("`synchronize-panes` would send it to other panes too"))
        } else if input_off == "1" {
            Err(Refusal::Unsafe("the pane's input is switched off"))
        } else if id != target {
            Err(gone)
        } else {
            Ok(InputTarget { root: root.parse().unwrap_or(0), title: title.to_owned() })
        }
    }

    async fn paste_marked(&self, pane: &Pane, text: &str) -> Result {
        let (target, buffer) = (pane.id.to_string(), fill_buffer(pane, text).await?);
        let mark =
            |bytes: [&'static str; 6]| [&["send-keys", "-H", "-t", &target][..], &bytes].concat();
        let paste = ["paste-buffer", "-d", "-b", &buffer, "-t", &target];
        command::run(&pane.server, &[&mark(PASTE_START), &paste, &mark(PASTE_END)]).await?;
        Ok(())
    }

    async fn send(&self, pane: &Pane, input: Input) -> Result {
        let target = pane.id.to_string();
        match input {
            Input::Key(key) => run(pane, &["send-keys", "-t", &target, "--", &key]).await?,
            Input::Text(text) => {
                run(pane, &["send-keys", "-l", "-t", &target, "--", &text]).await?
            }
            Input::WheelUp(up) => {
                let notch = if up { WHEEL_UP } else { WHEEL_DOWN };
                run(pane, &["send-keys", "-l", "-t", &target, notch]).await?
            }
            Input::Paste(pasted) if pasted.is_empty() => String::new(),
            Input::Paste(pasted) => {
                let buffer = fill_buffer(pane, &pasted).await?;
                run(pane, &["paste-buffer", "-d", "-p", "-b", &buffer, "-t", &target]).await?
            }
        };
        Ok(())
    }
}

/// Gives the name of a new paste buffer that holds the text.
async fn fill_buffer(pane: &Pane, pasted: &str) -> Result<String> {
    // An escape in it could end the paste early, and make the rest keys.
    let plain = text::printable(&pasted.replace("\r\n", "\n").replace('\r', "\n"));
    let buffer = format!("beacon-{:x}", fastrand::u64(..));
    command::feed(&pane.server, &["load-buffer", "-b", &buffer, "-"], &plain).await?;
    Ok(buffer)
}

async fn run(pane: &Pane, words: &[&str]) -> Result<String> {
    Ok(command::run(&pane.server, &[words]).await?)
}
