//! Picks a client's surface: by its terminal device, else its process, else a passing title.

use std::collections::BTreeSet;
use std::time::Duration;

use beacon_system::process;

use super::{Attempt, ClientProcess, Surface, Terminal, tty};

const LOOKS: usize = 10;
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
        let nearest = client
            .pids
            .iter()
            .find(|pid| surfaces.iter().any(|surface| surface.pid == Some(**pid)));
        // In a sandbox, or behind a helper, a terminal is none of its client's ancestors.
        if nearest.is_none() {
            let surface = by_title(terminal, client, &surfaces).await?;
            return Ok(Located { surface, may_have_tabs: true });
        }
        surfaces.retain(|surface| surface.pid.as_ref() == nearest);
    }
    let children =
        surfaces.first().and_then(|surface| surface.pid).map(process::children).unwrap_or_default();
    let terminals: BTreeSet<_> =
        children.into_iter().filter_map(|pid| process::info(pid)?.tty).collect();
    let surface = match &surfaces[..] {
        [] => return Err(format!("{} has nothing that holds this client", terminal.name())),
        [only] if only.tty.is_some() || only.pid.is_some() => only.clone(),
        several => by_title(terminal, client, several).await?,
    };
    Ok(Located { surface, may_have_tabs: terminals.len() != surfaces.len() })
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
        let Ok(surfaces) = terminal.surfaces(client).await else { break };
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
