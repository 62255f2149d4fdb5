//! Reads a session's screen, and types into it only when that is sure to reach the agent alone.

use beacon_core::{Agent, Pane, SessionId};
use beacon_proto::v1::CapturePaneResponse;
use beacon_proto::v1::send_input_request::Input;
use beacon_system::text;

use super::command::{self, Rows};
use super::{Refusal, Tmux, occupant};
use crate::agents;

const SCROLLBACK: &str = "-300";
/// tmux takes about 16 KiB to a call.
const CHUNK_CHARS: usize = 2000;

impl Tmux {
    pub async fn capture(&self, id: &SessionId) -> Result<CapturePaneResponse, Refusal> {
        let pane = self.pane_of(id).await?;
        let target = pane.id.to_string();
        let commands: [&[&str]; 2] = [
            &["display-message", "-p", "-t", &target, "#{mouse_sgr_flag}"],
            &["capture-pane", "-p", "-e", "-S", SCROLLBACK, "-t", &target],
        ];
        let output = command::run(&pane.server, &commands).await?;
        let (mouse, text) = output.split_once('\n').unwrap_or_default();
        Ok(CapturePaneResponse { text: text.to_owned(), takes_mouse: mouse == "1" })
    }

    pub async fn send(&self, id: &SessionId, input: Input) -> Result<(), Refusal> {
        let (pane, _) = self.safe_pane(id).await?;
        let target = pane.id.to_string();
        let run = async |words: &[&str]| command::run(&pane.server, &[words]).await;
        match input {
            Input::Key(key) => drop(run(&["send-keys", "-t", &target, "--", &key]).await?),
            Input::Text(text) => drop(run(&["send-keys", "-l", "-t", &target, "--", &text]).await?),
            Input::WheelUp(up) => drop(
                run(&[
                    "send-keys",
                    "-l",
                    "-t",
                    &target,
                    if up { "\x1b[<64;5;5M" } else { "\x1b[<65;5;5M" },
                ])
                .await?,
            ),
            Input::Paste(pasted) => {
                // An escape in it could end the paste early, and make the rest keys.
                let pasted: Vec<char> =
                    text::printable(&pasted.replace("\r\n", "\n").replace('\r', "\n"))
                        .chars()
                        .collect();
                let buffer = format!("beacon-{:x}", fastrand::u64(..));
                for chunk in pasted.chunks(CHUNK_CHARS) {
                    run(&["set-buffer", "-a", "-b", &buffer, "--", &String::from_iter(chunk)])
                        .await?;
                }
                run(&["paste-buffer", "-d", "-p", "-b", &buffer, "-t", &target]).await?;
            }
        }
        Ok(())
    }

    /// Presses one key in an agent's approval dialog, if that shows this very command.
    pub async fn answer_dialog(
        &self,
        id: &SessionId,
        agent: &Agent,
        asked: &str,
        approve: bool,
    ) -> Result<(), Refusal> {
        let (pane, waiting) = self.safe_pane(id).await?;
        let target = pane.id.to_string();
        let screen =
            command::run(&pane.server, &[&["capture-pane", "-p", "-J", "-t", &target]]).await?;
        let key = agents::screen(agent).and_then(|rules| rules.answer_key(&screen, asked, approve));
        let key = key
            .filter(|_| waiting)
            .ok_or(Refusal::Unsafe("the pane does not show that request whole"))?;
        command::run(&pane.server, &[&["send-keys", "-t", &target, key]]).await?;
        self.hasten();
        Ok(())
    }

    /// The pane, and whether its title says that a dialog is open.
    async fn safe_pane(&self, id: &SessionId) -> Result<(Pane, bool), Refusal> {
        let pane = self.pane_of(id).await?;
        let rows = Rows::new([
            "pane_id",
            "pane_pid",
            "pane_in_mode",
            "pane_synchronized",
            "pane_input_off",
            "pane_title",
        ]);
        let output = command::run(
            &pane.server,
            &[&["display-message", "-p", "-t", &pane.id.to_string(), &rows.format]],
        )
        .await?;
        let (root, title) = match rows.read(&output)[..] {
            [[_, _, mode, ..]] if mode != "0" => {
                return Err(Refusal::Unsafe("the pane is in copy mode, where keys vanish"));
            }
            [[_, _, _, "1", ..]] => {
                return Err(Refusal::Unsafe(
                    "`synchronize-panes` would send it to other panes too",
                ));
            }
            [[.., "1", _]] => return Err(Refusal::Unsafe("the pane's input is switched off")),
            [[listed, root, .., title]] if listed == pane.id.to_string() => {
                (root.parse().unwrap_or(0), title.to_owned())
            }
            _ => return Err(Refusal::NoPane(beacon_core::NoPane::Gone)),
        };
        let (folders, id) = (self.folders.clone(), id.clone());
        let front = tokio::task::spawn_blocking(move || {
            occupant::find(root, &title, &folders, None).map(|found| found.occupant)
        })
        .await
        .ok()
        .flatten();
        let processes = self
            .engine
            .read(move |tracker| {
                Vec::from_iter(tracker.get(&id).into_iter().flat_map(|session| session.processes()))
            })
            .await?;
        let agent = front
            .filter(|front| processes.contains(&front.process.id))
            .ok_or(Refusal::Unsafe("the agent is no longer in front in its pane"))?;
        Ok((
            pane,
            agent.caption.is_some_and(|caption| caption.activity == beacon_core::Activity::Waiting),
        ))
    }
}
