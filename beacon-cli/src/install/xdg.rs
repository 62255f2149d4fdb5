//! A Linux desktop's part: a launcher entry that also takes `beacon://` links, and autostart.

use std::path::{Path, PathBuf};

use beacon_proto::v1::Finding;
use beacon_system::{Paths, files};

use super::plan::Change;
use super::{APP_ID, Plan, tray};
use crate::error::Result;
use crate::folder;
use crate::program;

pub fn config_home(paths: &Paths) -> PathBuf {
    base("XDG_CONFIG_HOME").unwrap_or(paths.home.join(".config"))
}

pub fn data_home(paths: &Paths) -> PathBuf {
    base("XDG_DATA_HOME").unwrap_or(paths.home.join(".local/share"))
}

fn base(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).map(PathBuf::from).filter(|dir| dir.is_absolute())
}

pub fn autostart(paths: &Paths) -> PathBuf {
    config_home(paths).join(format!("autostart/{APP_ID}.desktop"))
}

fn launcher(paths: &Paths) -> PathBuf {
    data_home(paths).join(format!("applications/{APP_ID}.desktop"))
}

fn icon(paths: &Paths) -> PathBuf {
    data_home(paths).join(format!("icons/hicolor/256x256/apps/{APP_ID}.png"))
}

pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    // Under `ssh -X` there is a display, and no panel.
    (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) && !is_set("SSH_CONNECTION")
}

pub fn plan_app(plan: &mut Plan) -> Result {
    let more = format!(
        "Categories=Development;\nMimeType=x-scheme-handler/beacon;\nStartupWMClass={APP_ID}\n"
    );
    let command = command(&tray::program()?, &super::path_variables()) + " --open %u";
    if !folder::exists(&icon(plan.paths)) {
        plan.announce(icon(plan.paths), Change::Write);
    }
    plan.write_own(launcher(plan.paths), Some(entry(&command, &more)))
}

pub fn plan_login(plan: &mut Plan) -> Result {
    let command = command(&tray::program()?, &super::path_variables());
    plan.write_own(autostart(plan.paths), Some(entry(&command, "")))
}

pub fn plan_removal(plan: &mut Plan) -> Result {
    if folder::exists(&icon(plan.paths)) {
        plan.announce(icon(plan.paths), Change::Remove);
    }
    plan.write_own(launcher(plan.paths), None)?;
    plan.write_own(autostart(plan.paths), None)
}

pub async fn install_app(plan: &mut Plan<'_>) {
    let icon = icon(plan.paths);
    if plan.changes(&icon) {
        let _ = icon.parent().map(files::create_private_dir);
        if let Err(error) = tray::write("--write-icon", &icon).await {
            plan.retract(&icon, error);
        }
    }
    if let Err(error) = index_links(plan).await
        && has_display()
    {
        plan.warn(format!(
            "beacon:// links may not work until desktop-file-utils is installed: {error}"
        ));
    }
}

pub async fn remove_app(plan: &mut Plan<'_>) {
    let icon = icon(plan.paths);
    if let Err(error) = files::remove_optional(&icon) {
        plan.retract(&icon, format!("{}: {error}", icon.display()));
    }
    let _ = index_links(plan).await;
}

/// Desktops look a scheme up in this index. The user's own list of defaults is left alone.
async fn index_links(plan: &Plan<'_>) -> std::result::Result<(), String> {
    if plan.changes(&launcher(plan.paths)) {
        program::run("update-desktop-database", &[data_home(plan.paths).join("applications")])
            .await?;
    }
    Ok(())
}

/// Gives whether there is a desktop to run it on.
pub async fn start_tray() -> std::result::Result<bool, String> {
    // After an upgrade, the old process's link leads nowhere.
    let is_current = |pid| {
        let running = Path::new(&format!("/proc/{pid}/exe")).canonicalize().ok();
        running.is_some() && running == tray::program().ok().and_then(|new| new.canonicalize().ok())
    };
    if !has_display() {
        return Ok(false);
    }
    if !tray::pid().await.is_some_and(is_current) {
        tray::quit().await?;
        tray::spawn().await?;
    }
    Ok(true)
}

pub fn check_app(paths: &Paths) -> Option<Finding> {
    if folder::exists(&launcher(paths)) {
        return Some(Finding::ok("app", launcher(paths).display().to_string()));
    }
    has_display().then(|| {
        Finding::notice("app", "nothing handles beacon:// links")
            .with_fix("run `beacon install --apply`")
    })
}

/// A tray with no panel runs, and cannot be seen.
pub async fn check_panel() -> Option<Finding> {
    let bus = ["org.freedesktop.DBus", "/", "org.freedesktop.DBus", "NameHasOwner", "s"];
    let call = [&["--user", "call"], &bus[..], &["org.kde.StatusNotifierWatcher"]].concat();
    (program::run("busctl", &call).await.ok()?.trim() == "b false").then(|| {
        Finding::notice("tray", "no panel here shows tray icons")
            .with_fix("add a status tray to your panel; on GNOME, the AppIndicator extension")
    })
}

fn entry(command: &str, more: &str) -> String {
    format!(
        "[Desktop Entry]\nType=Application\nName=Beacon\nComment=See which coding agent needs you\n\
         Icon={APP_ID}\nExec={command}\nTerminal=false\n{more}"
    )
}

fn command(program: &Path, variables: &[(&str, String)]) -> String {
    let mut words: Vec<_> =
        variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
    if !words.is_empty() {
        words.insert(0, "env".to_owned());
    }
    words.push(program.to_string_lossy().into_owned());
    words.iter().map(|word| argument(word)).collect::<Vec<_>>().join(" ")
}

/// Quoted only if it must be, since `xdg-open` on its own does not undo quotes.
fn argument(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "/._-=+@:".contains(c)) {
        return word.to_owned();
    }
    // A backslash is escaped once for the quotes, and each of those again for the file.
    let escaped = word.chars().map(|c| match c {
        '\\' => r"\\\\".to_owned(),
        '"' | '`' | '$' => format!(r"\\{c}"),
        '%' => "%%".to_owned(),
        '\n' => r"\n".to_owned(),
        '\r' => r"\r".to_owned(),
        '\t' => r"\t".to_owned(),
        other => other.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_quoted_as_the_specification_asks() {
        assert_eq!(command("/bin/beacon-tray".as_ref(), &[]), "/bin/beacon-tray");
        assert_eq!(
            command("/a b/tray".as_ref(), &[("BEACON_HOME", "/100%\\$\"\n".to_owned())]),
            r#"env "BEACON_HOME=/100%%\\\\\\$\\"\n" "/a b/tray""#
        );
    }
}
