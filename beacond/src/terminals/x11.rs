//! Any terminal's windows on X11, by the EWMH properties.
//!
//! The talking is done by a short run of `beacond --x11`. That way it has the client's `DISPLAY` and
//! `XAUTHORITY`, which a service may lack, and a server that hangs costs only a deadline.

use std::error::Error;

use tokio::process::Command;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{AtomEnum, ClientMessageEvent, ConnectionExt, EventMask};

use super::{Attempt, ClientProcess, Surface, Terminal};

/// Window managers let a pager move the focus, where they would stop an application.
const FROM_PAGER: u32 = 2;

/// In place of a window's id, asks for the milliseconds since the last input.
pub const IDLE: &str = "idle";

pub struct X11;

#[tonic::async_trait]
impl Terminal for X11 {
    fn name(&self) -> &'static str {
        "X11"
    }

    async fn surfaces(&self, client: &ClientProcess) -> Attempt<Vec<Surface>> {
        let listed = client.run(Command::new("/proc/self/exe").args(["--x11", "list"])).await?;
        serde_json::from_str(&listed).map_err(|error| error.to_string())
    }

    async fn focus(&self, client: &ClientProcess, id: &str) -> Attempt {
        client.run(Command::new("/proc/self/exe").args(["--x11", id])).await.map(drop)
    }
}

/// Focuses the window with this id, if it is one. Gives the windows as JSON.
pub fn talk(id: &str) -> Result<String, Box<dyn Error>> {
    let (x, screen) = x11rb::connect(None)?;
    let root = x.setup().roots[screen].root;
    if id == IDLE {
        return Ok(x11rb::protocol::screensaver::query_info(&x, root)?
            .reply()?
            .ms_since_user_input
            .to_string());
    }
    let atom =
        |name: &str| Ok::<_, Box<dyn Error>>(x.intern_atom(false, name.as_bytes())?.reply()?.atom);
    let property = |window, name| {
        x.get_property(false, window, atom(name).ok()?, AtomEnum::ANY, 0, 4096).ok()?.reply().ok()
    };
    let numbers = |window, name| {
        property(window, name)
            .and_then(|found| Some(Vec::from_iter(found.value32()?)))
            .unwrap_or_default()
    };
    if let Ok(window) = id.parse() {
        let tell = |about, name, data: [u32; 5]| {
            let mask = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
            Ok::<_, Box<dyn Error>>(
                x.send_event(
                    false,
                    root,
                    mask,
                    ClientMessageEvent::new(32, about, atom(name)?, data),
                )?
                .check()?,
            )
        };
        // The highest number means every desktop.
        if let [desktop] = numbers(window, "_NET_WM_DESKTOP")[..]
            && desktop != u32::MAX
        {
            tell(root, "_NET_CURRENT_DESKTOP", [desktop, 0, 0, 0, 0])?;
        }
        tell(window, "_NET_ACTIVE_WINDOW", [FROM_PAGER, 0, 0, 0, 0])?;
    }
    let active = numbers(root, "_NET_ACTIVE_WINDOW");
    let surface = |window: u32| {
        let mut titles =
            ["_NET_WM_NAME", "WM_NAME"].into_iter().filter_map(|name| property(window, name));
        let title = titles
            .find(|title| !title.value.is_empty())
            .map(|title| title.value)
            .unwrap_or_default();
        Surface {
            id: window.to_string(),
            title: String::from_utf8_lossy(&title).into_owned(),
            tty: None,
            pid: numbers(window, "_NET_WM_PID").first().copied(),
            focused: Some(active.first() == Some(&window)),
        }
    };
    Ok(serde_json::to_string(&Vec::from_iter(
        numbers(root, "_NET_CLIENT_LIST").into_iter().map(surface),
    ))?)
}
