//! Finds, raises and checks the terminal window or tab that shows a place's client.
//!
//! Each terminal only lists its surfaces and focuses one. Choosing among them is shared, and never
//! guesses. All but Linux's desktops are built on every system, so that tests on one cover the other.

mod apple_terminal;
mod applescript;
mod client;
mod desktop;
mod editor;
mod ghostty;
#[cfg(target_os = "linux")]
mod gnome;
pub mod idle;
mod iterm;
mod kitty;
#[cfg(target_os = "linux")]
mod kwin;
mod locate;
mod opening;
mod registry;
mod sway;
pub mod tty;
#[cfg(target_os = "linux")]
mod wayland;
mod wezterm;
#[cfg(target_os = "linux")]
pub mod x11;

use std::time::Duration;

use beacon_proto::v1::Finding;

pub use client::ClientProcess;
use locate::Located;
pub use opening::{can_open, open, open_application};

/// A click on a banner activates the program that showed it, and on macOS that can come late.
const FOCUS_DELAY: Duration =
    Duration::from_millis(if cfg!(target_os = "macos") { 250 } else { 40 });
const TRIES: usize = 4;

/// Something that can be focused: a window, a tab or a split.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Surface {
    id: String,
    title: String,
    tty: Option<String>,
    /// The process that owns it, or the one that runs in it.
    pid: Option<u32>,
    /// Whether it has the desktop's keyboard. `None` if the terminal cannot tell.
    focused: Option<bool>,
}

/// The error says why, for people.
type Attempt<T = ()> = Result<T, String>;

#[tonic::async_trait]
trait Terminal: Sync {
    fn name(&self) -> &'static str;
    async fn surfaces(&self, client: &ClientProcess) -> Attempt<Vec<Surface>>;
    async fn focus(&self, client: &ClientProcess, id: &str) -> Attempt;

    /// Whether opening the application is sure to bring the focused surface forward.
    async fn opens_on_focus(&self, _client: &ClientProcess) -> bool {
        true
    }
}

#[derive(Debug, Default)]
pub struct Raised {
    /// Its window, at least, is in front.
    pub in_front: bool,
    /// Its application has come forward, perhaps with another of its windows.
    pub only_application: bool,
    /// What was not done.
    pub note: Option<String>,
}

pub async fn raise(client: &ClientProcess) -> Raised {
    let mut in_front = false;
    let mut only_application = false;
    let mut misses = Vec::new();
    if let Some(tabs) = client.tabs() {
        let tty = client.drawn_pane.clone().unwrap_or(client.tty.clone());
        match raise_in(tabs, &client.with_tty(tty)).await {
            Ok(confirmed) => in_front = confirmed,
            Err(why) => misses.push(format!("no tab was selected: {why}")),
        }
    }
    if !in_front {
        let tab_comes_too = match client.tabs() {
            Some(tabs) if misses.is_empty() && client.windows().is_none() => {
                tabs.opens_on_focus(client).await
            }
            _ => false,
        };
        let folder = editor::open_folder(client).await;
        let raised = match (client.windows(), client.opener(folder.as_deref())) {
            (Some(windows), _) => raise_in(windows, client).await,
            (None, Some(mut open)) => client.run(&mut open).await.and_then(|_| {
                only_application = !tab_comes_too && folder.is_none();
                (!only_application)
                    .then_some(true)
                    .ok_or(format!("only the application {} was brought forward", client.name()))
            }),
            (None, None) => Err(client.why_out_of_reach()),
        };
        match raised {
            Ok(confirmed) => in_front = confirmed,
            // That is all that can be done for this terminal, so it is no news.
            Err(_) if only_application && client.tabs().is_none() => {}
            Err(why) => misses.push(format!("no window was raised: {why}")),
        }
    }
    Raised { in_front, only_application, note: (!misses.is_empty()).then(|| misses.join("; ")) }
}

async fn raise_in(terminal: &dyn Terminal, client: &ClientProcess) -> Attempt<bool> {
    focus_until_in_front(terminal, client, &locate::by_any_means(terminal, client).await?.surface)
        .await
}

/// Focuses it until it stays in front. Returns false if the terminal cannot tell whether it is.
async fn focus_until_in_front(
    terminal: &dyn Terminal,
    client: &ClientProcess,
    surface: &Surface,
) -> Attempt<bool> {
    for _ in 0..TRIES {
        terminal.focus(client, &surface.id).await?;
        if surface.focused.is_none() {
            return Ok(false);
        }
        tokio::time::sleep(FOCUS_DELAY).await;
        if terminal
            .surfaces(client)
            .await?
            .iter()
            .any(|now| now.id == surface.id && now.focused == Some(true))
        {
            return Ok(true);
        }
    }
    Err(format!("{} did not bring it to the front", terminal.name()))
}

/// Raises the one surface whose title `matches`, and gives that title. It looks on the desktop of the
/// first of `clients`, and then in the terminals of the others.
pub async fn raise_titled(
    clients: &[ClientProcess],
    matches: impl Fn(&str) -> bool,
) -> Option<String> {
    let (terminal, client, surface) = titled(clients, matches).await?;
    let is_confirmed = focus_until_in_front(terminal, client, &surface).await.unwrap_or(false);
    if let Some(mut open) = client.opener(None).filter(|_| !is_confirmed) {
        let _ = client.run(&mut open).await;
    }
    Some(surface.title)
}

/// Whether the one surface whose title `matches` has the keyboard.
pub async fn is_titled_in_front(clients: &[ClientProcess], matches: impl Fn(&str) -> bool) -> bool {
    titled(clients, matches).await.is_some_and(|(.., surface)| surface.focused == Some(true))
}

async fn titled(
    clients: &[ClientProcess],
    matches: impl Fn(&str) -> bool,
) -> Option<(&'static dyn Terminal, &ClientProcess, Surface)> {
    let (desktop, others) = clients.split_first()?;
    let mut terminals = Vec::from_iter(desktop.windows().map(|windows| (windows, desktop)));
    if cfg!(target_os = "macos") {
        let running = registry::running_on_macos(desktop).await;
        terminals.extend(running.into_iter().map(|terminal| (terminal, desktop)));
    }
    // These are reached only through a socket that a client's variables name.
    let with_socket = others.iter().filter(|client| client.has_control_socket());
    terminals.extend(with_socket.filter_map(|client| Some((client.tabs()?, client))));
    for (terminal, client) in terminals {
        let mut surfaces = terminal.surfaces(client).await.unwrap_or_default();
        surfaces.retain(|surface| matches(&surface.title));
        if let [surface] = &surfaces[..] {
            return Some((terminal, client, surface.clone()));
        }
    }
    None
}

pub enum Focus {
    Here(String),
    Elsewhere(String),
    Unknown(String),
}

/// Whether the keyboard is in this client's terminal, and how that is known.
pub async fn focus(client: &ClientProcess) -> Focus {
    if let Some(pane) = &client.drawn_pane {
        return focus_of_drawn(client, pane).await;
    }
    let mut why_unknown = client.why_out_of_reach();
    if let Some(tabs) = client.tabs() {
        let found = locate::by_any_means(tabs, client).await;
        match found.map(|found| focus_of_tab(tabs, &found.surface)) {
            Ok(Focus::Unknown(why)) | Err(why) => why_unknown = why,
            Ok(known) => return known,
        }
    }
    let Some(windows) = client.windows() else { return Focus::Unknown(why_unknown) };
    match locate::by_any_means(windows, client).await {
        Ok(Located { surface, .. }) if surface.focused != Some(true) => {
            Focus::Elsewhere("another window has the focus".to_owned())
        }
        Ok(Located { may_have_tabs: true, .. }) => {
            Focus::Unknown("its window has the focus, but may show another tab".to_owned())
        }
        Ok(_) => Focus::Here(format!("{} says that its window has the focus", windows.name())),
        Err(why) => Focus::Unknown(why),
    }
}

/// Any program may attach as such a client, so only a terminal that lists the pane proves anything.
async fn focus_of_drawn(client: &ClientProcess, pane: &str) -> Focus {
    let unknown = || Focus::Unknown("no terminal says that it draws that pane".to_owned());
    let Some(tabs) = client.tabs() else { return unknown() };
    let mut surfaces = tabs.surfaces(client).await.unwrap_or_default();
    surfaces.retain(|surface| surface.tty.as_deref() == Some(pane));
    match &surfaces[..] {
        [only] => focus_of_tab(tabs, only),
        _ => unknown(),
    }
}

fn focus_of_tab(tabs: &dyn Terminal, surface: &Surface) -> Focus {
    let name = tabs.name();
    match surface.focused {
        Some(true) => Focus::Here(format!("{name} has that tab in front")),
        Some(false) => Focus::Elsewhere(format!("{name} does not have that tab in front")),
        None => Focus::Unknown(format!("{name} does not say which tab is in front")),
    }
}

/// How exactly a jump can raise this client's terminal.
pub async fn probe(client: &ClientProcess) -> Finding {
    let say = |what: &str| format!("{} is in {}: {what}", client.tty, client.name());
    let mut no_tabs = None;
    if let Some(tabs) = client.tabs() {
        match locate::by_any_means(tabs, client).await {
            Ok(_) => return Finding::ok("terminal", say("a jump raises its tab or split")),
            Err(why) if why == applescript::REFUSED => {
                return Finding::fault("terminal", say(&why), applescript::GRANT);
            }
            Err(why) => no_tabs = Some(why),
        }
    }
    let finding = match (client.windows(), client.opener(None)) {
        (Some(windows), _) => match locate::by_any_means(windows, client).await {
            Ok(_) => Finding::ok("terminal", say("a jump raises its window")),
            Err(why) => {
                Finding::notice("terminal", say(&format!("a jump raises nothing, as {why}")))
            }
        },
        (None, Some(_)) => Finding::notice("terminal", say("a jump raises only the application")),
        (None, None) => Finding::notice(
            "terminal",
            say(&format!("a jump raises nothing, as {}", client.why_out_of_reach())),
        ),
    };
    Finding { fix: no_tabs, ..finding }
}
