//! One look at a server's windows. No field of it is text that a program or a person has chosen.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use beacon_system::places::tmux::sidebar;
use beacon_system::process;

use super::server::{IS_IN_FOLDER, ON};
use super::{Server, hooks};

/// What a sidebar's pane runs.
pub const PROGRAM: &str = "/bin/cat";

pub struct Listing {
    pub is_on: bool,
    pub has_hooks: bool,
    /// By id.
    pub windows: BTreeMap<String, Window>,
}

#[derive(Default)]
pub struct Window {
    pub layout: String,
    pub columns: u32,
    pub is_zoomed: bool,
    /// A client shows it.
    pub is_current: bool,
    /// In tmux's order.
    pub panes: Vec<Pane>,
}

pub struct Pane {
    pub id: String,
    pub pid: String,
    pub tty: PathBuf,
    pub size: [u16; 2],
    pub is_active: bool,
    pub was_active: bool,
    /// Of full height in the sidebars' folder, and idle: a shell that tmux-resurrect has put there,
    /// or a sidebar that has outlived its process, since macOS tells only one reader of a pipe's end.
    pub is_left_over: bool,
}

impl Window {
    pub fn pane(&self, id: &str) -> Option<&Pane> {
        self.panes.iter().find(|pane| pane.id == id)
    }

    pub fn active(&self) -> Option<&Pane> {
        self.panes.iter().find(|pane| pane.is_active)
    }
}

pub fn read(server: &Server, seeks_left_overs: bool) -> io::Result<Listing> {
    let state = format!("#{{pid}} #{{==:#{{{}}},{ON}}} {}", sidebar::STATE, hooks::are_there());
    let is_placed = "#{&&:#{pane_at_right},#{&&:#{pane_at_top},#{pane_at_bottom}}}";
    let is_left_over = match seeks_left_overs {
        true => format!("#{{&&:{is_placed},{IS_IN_FOLDER}}}"),
        false => "0".to_owned(),
    };
    let row = format!(
        "#{{window_id}} #{{window_layout}} #{{window_width}} #{{window_zoomed_flag}} #{{window_active_clients}} \
        #{{pane_id}} #{{pane_pid}} #{{pane_tty}} #{{pane_width}} #{{pane_height}} #{{pane_active}} #{{pane_last}} {is_left_over}"
    );
    let output =
        server.run(&[&["display-message", "-p", &state], &["list-panes", "-a", "-F", &row]]);
    let output = match output {
        // As while tmux.conf is read, before the first session.
        Err(error) if error.to_string().contains("no current target") => {
            server.run(&[&["display-message", "-p", &state]])?
        }
        other => other?,
    };
    let mut lines = output.lines();
    // Another server may have taken over the socket.
    let state = lines.next().and_then(|line| line.strip_prefix(&format!("{} ", server.pid)));
    let state = state.ok_or(io::ErrorKind::NotFound)?;
    let mut windows = BTreeMap::new();
    for line in lines {
        add_row(&mut windows, line, server.is_restored);
    }
    Ok(Listing { is_on: state.starts_with('1'), has_hooks: state.ends_with('1'), windows })
}

fn add_row(windows: &mut BTreeMap<String, Window>, line: &str, is_restored: bool) -> Option<()> {
    let fields: [&str; 13] = Vec::from_iter(line.split(' ')).try_into().ok()?;
    let [window, layout, columns, is_zoomed, clients, id, pid, tty, rest @ ..] = fields;
    let [width, height, is_active, was_active, is_left_over] = rest;
    let window = windows.entry(window.to_owned()).or_default();
    window.layout = layout.to_owned();
    window.columns = columns.parse().ok()?;
    window.is_zoomed = is_zoomed == "1";
    window.is_current = clients != "0";
    let is_spare = |pid| is_sidebar(pid) || is_restored && is_idle_shell(pid);
    // A window is listed once for each session that has it.
    if window.pane(id).is_none() {
        window.panes.push(Pane {
            id: id.to_owned(),
            pid: pid.to_owned(),
            tty: tty.into(),
            size: [width.parse().ok()?, height.parse().ok()?],
            is_active: is_active == "1",
            was_active: was_active == "1",
            is_left_over: is_left_over == "1" && is_spare(pid.parse().ok()?),
        });
    }
    Some(())
}

fn is_sidebar(pid: u32) -> bool {
    matches!(&process::arguments(pid)[..], [program, _] if program == PROGRAM)
}

fn is_idle_shell(pid: u32) -> bool {
    process::is_shell(pid) && process::children(pid).into_iter().all(is_idle_shell)
}
