//! Works the real tray as a panel does, and the real window as a person does.

use serde_json::Value;

use crate::bed::{Bed, Desktop, Output, Running, Tmux, run, until};

const MENU: [&str; 2] = ["/MenuBar", "com.canonical.dbusmenu"];

pub struct Tray<'a> {
    desktop: &'a Desktop<'a>,
    pub process: Running,
}

#[derive(Debug)]
pub struct Item {
    pub id: i64,
    /// As the bus carries it, with `_` doubled.
    pub label: String,
    pub is_ticked: bool,
}

impl<'a> Tray<'a> {
    pub fn start(desktop: &'a Desktop) -> Tray<'a> {
        let tray = Tray { desktop, process: desktop.start("beacon-tray", &[]) };
        tray.until("Quit");
        tray
    }

    fn ask(&self, verb: &str, arguments: &[&str]) -> Output {
        let name = format!("org.kde.StatusNotifierItem-{}-1", self.process.0.id());
        run(
            self.desktop
                .bed
                .command("busctl")
                .args(["--user", "--json=short", verb, "--", &name])
                .args(arguments),
            b"",
        )
    }

    pub fn busctl(&self, verb: &str, arguments: &[&str]) -> Value {
        let answer: Value =
            serde_json::from_str(&self.ask(verb, arguments).out).unwrap_or_default();
        answer["data"].clone()
    }

    pub fn property(&self, name: &str) -> Value {
        self.busctl("get-property", &["/StatusNotifierItem", "org.kde.StatusNotifierItem", name])
    }

    /// Those of submenus too.
    pub fn items(&self) -> Vec<Item> {
        fn gather(node: &Value, items: &mut Vec<Item>) {
            if let Some((id, label)) = node[0].as_i64().zip(node[1]["label"]["data"].as_str()) {
                let is_ticked = node[1]["toggle-state"]["data"] == 1;
                items.push(Item { id, label: label.to_owned(), is_ticked });
            }
            node[2]
                .as_array()
                .into_iter()
                .flatten()
                .for_each(|child| gather(&child["data"], items));
        }
        let layout =
            self.busctl("call", &[&MENU[..], &["GetLayout", "iias", "0", "-1", "0"]].concat());
        let mut items = Vec::new();
        gather(&layout[1], &mut items);
        items
    }

    /// The first item with this in its label.
    #[track_caller]
    pub fn until(&self, text: &str) -> Item {
        let is_it = |item: &Item| item.label.contains(text);
        until(|| self.items(), |items| items.iter().any(is_it)).into_iter().find(is_it).unwrap()
    }

    #[track_caller]
    pub fn click(&self, text: &str) {
        // An id is refused if the menu has been drawn again since it was read.
        let click = || {
            let id = self.until(text).id.to_string();
            self.ask(
                "call",
                &[&MENU[..], &["Event", "isvu", &id, "clicked", "s", "", "0"]].concat(),
            )
        };
        // A tray that is told to quit may go before it replies.
        until(click, |output| output.code == 0 || self.items().is_empty());
    }
}

/// Closes the window, and stops a tray that the test did not start itself.
pub struct Closer<'a>(pub &'a Bed);

impl Drop for Closer<'_> {
    fn drop(&mut self) {
        run(self.0.command("beacon-tray").arg("--quit"), b"");
    }
}

/// The ids of the inbox windows.
pub fn windows(desktop: &Desktop) -> Vec<String> {
    let found = desktop.run("xdotool", &["search", "--class", "dev.beacon.Beacon"]);
    found.lines().map(str::to_owned).collect()
}

#[track_caller]
pub fn until_front(desktop: &Desktop, title: &str) {
    until(|| desktop.front(), |front| front == title);
}

/// A terminal window with a client on this session.
pub fn terminal(desktop: &Desktop, tmux: &Tmux, session: &str) -> Running {
    let xterm = desktop
        .xterm(session, &format!("tmux -u -S {} attach -t {session}", tmux.socket.display()));
    until(|| shown(tmux, session), |pane| !pane.is_empty());
    xterm
}

/// The pane that the session's client shows.
pub fn shown(tmux: &Tmux, session: &str) -> String {
    tmux.run(&["list-clients", "-t", session, "-F", "#{pane_id}"])
}
