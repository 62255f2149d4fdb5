//! The desktop clients. One program is the tray, the inbox window and the handler of links, each
//! in a process of its own.

pub mod banners;
mod bundle;
mod daemon;
mod icons;
mod instance;
mod link;
mod page;
mod programs;
#[cfg(test)]
mod samples;
mod switch;
mod tray;
mod window;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use beacon_system::{Paths, text};
use clap::Parser;

use instance::Role;
use link::Link;
use page::Page;

/// Every error here ends up in front of a person.
type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Names the app to macOS and to Linux desktops. The installer uses the same name.
const APP_ID: &str = "dev.beacon.Beacon";

/// Beacon's tray icon. Given a link, it follows the link instead.
#[derive(Parser)]
#[command(name = "beacon-tray", version)]
#[group(multiple = false)]
struct Args {
    /// beacon://inbox, beacon://settings or beacon://event/ID
    link: Option<String>,
    /// Print the running tray's pid, if there is one
    #[arg(long)]
    pid: bool,
    /// Stop the tray and close the window
    #[arg(long)]
    quit: bool,
    /// Write and sign the macOS app at this path, which must not exist
    #[arg(long, value_name = "Beacon.app")]
    write_app: Option<PathBuf>,
    /// Write the app's icon as a PNG file
    #[arg(long, value_name = "FILE", hide = true)]
    write_icon: Option<PathBuf>,
    /// Follow a link for another program, which shows what is printed
    #[arg(long, value_name = "LINK", hide = true)]
    follow: Option<String>,
    /// For the desktop entry, which is run with a link, or with none from a launcher
    #[arg(long, hide = true, num_args = 0..=1, default_missing_value = "beacon://inbox")]
    open: Option<String>,
    /// Be the window's process
    #[arg(long, value_name = "PAGE", hide = true)]
    window: Option<Page>,
}

pub fn main() -> ExitCode {
    match run(Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {}", text::line(&error.to_string()));
            ExitCode::FAILURE
        }
    }
}

fn run(args: Args) -> Result {
    if let Some(path) = args.write_app {
        return bundle::write(&path);
    }
    if let Some(path) = args.write_icon {
        return Ok(icons::app(256).save_png(path)?);
    }
    let paths = Paths::from_env()?;
    let follow = |link: &str| runtime()?.block_on(Link::parse(link)?.follow(&paths));
    if let Some(link) = args.link.or(args.open) {
        // The desktop started this, so nobody reads its output.
        let note = follow(&link).inspect_err(|error| tray::show_note(&error.to_string()))?;
        if let Some(note) = note {
            tray::show_note(&note);
        }
    } else if let Some(link) = args.follow {
        if let Some(note) = follow(&link)? {
            say(&note);
        }
    } else if let Some(page) = args.window {
        window::run(paths, page)?;
    } else if args.pid {
        if let Some(pid) = Role::Tray.holder(&paths) {
            say(&pid.as_raw_nonzero().to_string());
        }
    } else if args.quit {
        let tray_stopped = Role::Tray.stop(&paths);
        let window_stopped = Role::Window.stop(&paths);
        tray_stopped.and(window_stopped)?;
    } else if let Some(_lock) = Role::Tray.claim(&paths)? {
        tray::run(paths)?;
    } else {
        // No failure, or launchd would start it again and again.
        say("The tray is already running.");
    }
    Ok(())
}

/// Whoever reads this may have gone.
fn say(line: &str) {
    let _ = writeln!(std::io::stdout(), "{}", text::line(line));
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
