//! Picks a client's surface: by its terminal device, else its process, else a passing title.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use beacon_system::process;

use super::{Attempt, ClientProcess, Surface, Terminal, editor, tty};
use crate::base::lock;

const LOOKS: usize = 10;
const MAX_HELPERS: usize = 3;
const BETWEEN_MARKS: Duration = Duration::from_millis(100);
const BETWEEN_LOOKS: Duration = Duration::from_millis(40);

pub struct Located {
    pub surface: Surface,
    /// Its owner has more terminals than it has surfaces.
    pub may_have_tabs: bool,
}

pub async fn by_any_means(terminal: &dyn Terminal, client: &ClientProcess) -> Attempt<Located> {
    let mut surfaces = terminal.surfaces(client).await?;
    if surfaces.iter().any(|surface| surface.tty.is_some()) {
        surfaces.retain(|surface| surface.tty.as_ref() == Some(&client.tty));
    } else if surfaces.iter().any(|surface| surface.pid.is_some()) {
        // An editor's terminals are provided by a helper, whose parent has the windows.
        let is_in_editor = editor::holds(client);
        let above =
            client.provider().filter(|_| is_in_editor).into_iter().flat_map(process::lineage);
        let mut pids =
            client.pids.iter().copied().chain(above.map(|info| info.pid).take(MAX_HELPERS));
        let nearest = pids.find(|pid| surfaces.iter().any(|surface| surface.pid == Some(*pid)));
        // In a sandbox, or behind a helper, a terminal is none of its client's ancestors.
        if nearest.is_none() {
            let surface = by_title(terminal, client, &surfaces).await?;
            return Ok(Located { surface, may_have_tabs: true });
        }
        surfaces.retain(|surface| surface.pid == nearest);
        if is_in_editor
            && client.tabs().is_none()
            && let Some(surface) = editor::window_of(client, &surfaces)
        {
            return Ok(Located { surface, may_have_tabs: true });
        }
    }
    let children =
        surfaces.first().and_then(|surface| surface.pid).map(process::children).unwrap_or_default();
    let terminals: BTreeSet<_> =
        children.into_iter().filter_map(|pid| process::info(pid)?.tty).collect();
    let surface = match &surfaces[..] {
        [] => return Err(format!("{} has nothing that holds this client", terminal.name())),
        [only] => only.clone(),
        several if several[0].pid.is_none() => {
            by_memory_or_title(terminal, client, several).await?
        }
        several => by_title(terminal, client, several).await?,
    };
    Ok(Located {
        surface,
        may_have_tabs: terminals.len() != surfaces.len() || editor::holds(client),
    })
}

/// A terminal's own ids last as long as their surfaces, so its title need flash only once.
async fn by_memory_or_title(
    terminal: &dyn Terminal,
    client: &ClientProcess,
    surfaces: &[Surface],
) -> Attempt<Surface> {
    static FOUND: Mutex<Vec<(process::Info, String)>> = Mutex::new(Vec::new());
    let own = client.pids.first().and_then(|pid| process::info(*pid));
    let id = {
        let mut found = lock(&FOUND);
        found.retain(|(info, _)| process::is_running(info.pid, info.stamp));
        found
            .iter()
            .rfind(|(info, _)| own.is_some_and(|own| own.pid == info.pid))
            .map(|it| it.1.clone())
    };
    if let Some(surface) = surfaces.iter().find(|surface| Some(&surface.id) == id.as_ref()) {
        return Ok(surface.clone());
    }
    let surface = by_title(terminal, client, surfaces).await?;
    lock(&FOUND).extend(own.map(|own| (own, surface.id.clone())));
    Ok(surface)
}

async fn by_title(
    terminal: &dyn Terminal,
    client: &ClientProcess,
    before: &[Surface],
) -> Attempt<Surface> {
    let mark = tty::new_mark();
    tty::mark(&client.tty, &mark)
        .map_err(|error| format!("cannot write to {}: {error}", client.tty))?;
    let mut found = None;
    for _ in 0..LOOKS {
        tokio::time::sleep(BETWEEN_LOOKS).await;
        // An agent's spinner writes its own title over the mark.
        let keep_marked = async {
            loop {
                let _ = tty::retitle(&client.tty, &mark);
                tokio::time::sleep(BETWEEN_MARKS).await;
            }
        };
        let listed = tokio::select! { listed = terminal.surfaces(client) => listed, () = keep_marked => break };
        let Ok(surfaces) = listed else { break };
        found = surfaces.into_iter().find(|surface| surface.title.contains(&mark));
        if found.is_some() {
            break;
        }
    }
    let old = before.iter().find(|old| found.as_ref().is_some_and(|found| found.id == old.id));
    let _ = tty::unmark(&client.tty, old.map_or(tty::FALLBACK_TITLE, |old| &old.title));
    found.ok_or(format!(
        "{} cannot say where this client is, and its title cannot be set",
        terminal.name()
    ))
}
