//! Runs the macOS terminals' scripts. Values travel as arguments, never inside a script.

use tokio::process::Command;

use super::{Attempt, ClientProcess, Surface};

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
pub async fn surfaces(
    client: &ClientProcess,
    terminal: &str,
    bundle_id: &str,
    body: &str,
) -> Attempt<Vec<Surface>> {
    let script = listing_script(bundle_id, body);
    let surface = |row: &str| match row.splitn(4, '\x1f').collect::<Vec<_>>()[..] {
        [id, tty, focused, title] => Some(Surface {
            id: id.to_owned(),
            title: title.to_owned(),
            tty: tty.starts_with(['/', '%']).then(|| tty.to_owned()),
            pid: None,
            focused: Some(focused == "true"),
        }),
        _ => None,
    };
    let listed = client.ask(terminal, osascript(&script, "")).await.map_err(explain)?;
    Ok(listed.split('\x1e').filter_map(surface).collect())
}

/// `body` runs inside the application, with the surface's id in `wanted`.
pub async fn focus(client: &ClientProcess, bundle_id: &str, body: &str, id: &str) -> Attempt {
    run(client, &focusing_script(bundle_id, body), id).await.map(drop)
}

fn listing_script(bundle_id: &str, body: &str) -> String {
    format!(
        "{ROW}\non run argv\nset found to \"\"\ntell application id \"{bundle_id}\"\n{body}\nend tell\nreturn found\nend run"
    )
}

fn focusing_script(bundle_id: &str, body: &str) -> String {
    format!(
        "on run argv\nset wanted to item 2 of argv\ntell application id \"{bundle_id}\"\n{body}\nend tell\nend run"
    )
}

/// Whether the application is open. Any other script for it would start it.
pub async fn is_running(client: &ClientProcess, bundle_id: &str) -> bool {
    let script = "on run argv\nreturn application id (item 2 of argv) is running\nend run";
    run(client, script, bundle_id).await.is_ok_and(|answer| answer.trim() == "true")
}

async fn run(client: &ClientProcess, script: &str, value: &str) -> Attempt<String> {
    client.run(&mut osascript(script, value)).await.map_err(explain)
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

#[cfg(all(test, target_os = "macos"))]
mod tests {
    use super::*;
    use crate::terminals::{apple_terminal, ghostty, iterm};

    /// The compiler reads each application's dictionary.
    #[test]
    #[ignore = "needs iTerm2 and Ghostty"]
    fn with_tools_every_script_compiles() {
        let folder = tempfile::tempdir().unwrap();
        for (id, list, focus) in [
            (apple_terminal::ID, apple_terminal::LIST, apple_terminal::FOCUS),
            (ghostty::ID, ghostty::LIST, ghostty::FOCUS),
            (iterm::ID, iterm::LIST, iterm::FOCUS),
        ] {
            for script in [listing_script(id, list), focusing_script(id, focus)] {
                let mut compiler = std::process::Command::new("osacompile");
                compiler.args(["-o", "out.scpt", "-e", &script]).current_dir(folder.path());
                assert!(compiler.status().unwrap().success(), "{script}");
            }
        }
    }
}
