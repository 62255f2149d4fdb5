//! Runs the macOS terminals' scripts. Values travel as arguments, never inside a script.

use tokio::process::Command;

use super::{Attempt, Host, Surface, Terminal, apple_terminal, ghostty, iterm};

pub const REFUSED: &str = "macOS does not let Beacon control that terminal";
pub const GRANT: &str =
    "in System Settings › Privacy & Security › Automation, switch on the terminal under beacond";
/// errAEEventNotPermitted.
const NOT_PERMITTED: &str = "-1743";

/// Adds a surface to `rows`. No title can hold these separators.
const ROW: &str = "on row(theId, theTty, hasFocus, theTitle)
set unit to character id 31
return (theId as text) & unit & (theTty as text) & unit & (hasFocus as text) & unit & (theTitle as text) & (character id 30)
end row";

/// `body` runs inside the application, and adds to `found` with `my row(…)`.
pub async fn surfaces(host: &Host, bundle_id: &str, body: &str) -> Attempt<Vec<Surface>> {
    let script = format!(
        "{ROW}\non run argv\nset found to \"\"\ntell application id \"{bundle_id}\"\n{body}\nend tell\nreturn found\nend run"
    );
    let surface = |row: &str| match row.splitn(4, '\x1f').collect::<Vec<_>>()[..] {
        [id, tty, focused, title] => Some(Surface {
            id: id.to_owned(),
            title: title.to_owned(),
            tty: tty.starts_with('/').then(|| tty.to_owned()),
            pid: None,
            focused: Some(focused == "true"),
        }),
        _ => None,
    };
    let listed = host.ask(osascript(&script, "")).await.map_err(explain)?;
    Ok(listed.split('\x1e').filter_map(surface).collect())
}

/// `body` runs inside the application, with the surface's id in `wanted`.
pub async fn focus(host: &Host, bundle_id: &str, body: &str, id: &str) -> Attempt {
    let script = format!(
        "on run argv\nset wanted to item 2 of argv\ntell application id \"{bundle_id}\"\n{body}\nend tell\nend run"
    );
    run(host, &script, id).await.map(drop)
}

/// The terminals that are open. A script for any other would start it.
pub async fn running(host: &Host) -> Vec<&'static dyn Terminal> {
    let all: [(&str, &'static dyn Terminal); 3] = [
        (ghostty::ID, &ghostty::Ghostty),
        (iterm::ID, &iterm::Iterm),
        (apple_terminal::ID, &apple_terminal::AppleTerminal),
    ];
    let mut running = Vec::new();
    for (id, terminal) in all {
        let answer = run(
            host,
            "on run argv\nreturn application id (item 2 of argv) is running\nend run",
            id,
        )
        .await;
        running.extend(answer.is_ok_and(|answer| answer.trim() == "true").then_some(terminal));
    }
    running
}

async fn run(host: &Host, script: &str, value: &str) -> Attempt<String> {
    host.run(&mut osascript(script, value)).await.map_err(explain)
}

/// A fixed argument comes first, so that the value is never taken for an option.
fn osascript(script: &str, value: &str) -> Command {
    let mut command = Command::new("osascript");
    command.args(["-e", script, "beacon", value]);
    command
}

fn explain(why: String) -> String {
    if why.contains(NOT_PERMITTED) { REFUSED.to_owned() } else { why }
}
