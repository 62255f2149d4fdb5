//! The hooks by which tmux wakes the sidebars' process, and starts another if it has gone.

use std::io;

use beacon_system::places::tmux::sidebar::WAKE_LINE;

use super::Server;

const HOOKS: [&str; 6] = [
    // It alone fires for a new session and for `break-pane` too.
    "window-linked",
    "window-layout-changed",
    "window-pane-changed",
    "session-window-changed",
    "client-session-changed",
    "client-attached",
];
/// A slot of each hook's own, far from those that a person's hooks take.
const SLOT: &str = "[4217]";
/// The sidebars exit with their process. Another one ends at once if that still runs.
const REVIVING_SLOT: &str = "pane-exited[4217]";
const REVIVE: &str = "run-shell -b '(sleep 1; #{@beacon_sidebar_command} keep) >/dev/null 2>&1 &'";

pub fn add(server: &Server) -> io::Result<()> {
    // A process that has taken over the pid ignores this signal, or at worst redraws.
    let line = format!("kill -WINCH {} 2>/dev/null; true", std::process::id());
    let wake = format!("run-shell -b '#{{{WAKE_LINE}}}'");
    let slots = HOOKS.map(|hook| format!("{hook}{SLOT}"));
    let hooks = slots.each_ref().map(|slot| ["set-hook", "-g", slot, &wake]);
    let firsts = [["set", "-g", WAKE_LINE, &line], ["set-hook", "-g", REVIVING_SLOT, REVIVE]];
    server.run(&Vec::from_iter(firsts.iter().chain(&hooks).map(|words| &words[..]))).map(drop)
}

pub fn remove(server: &Server) -> io::Result<()> {
    let slots = HOOKS.map(|hook| format!("{hook}{SLOT}"));
    let hooks = slots.each_ref().map(|slot| ["set-hook", "-gu", slot]);
    let lasts = [["set", "-gqu", WAKE_LINE], ["set-hook", "-gu", REVIVING_SLOT]];
    server.run(&Vec::from_iter(hooks.iter().chain(&lasts).map(|words| &words[..]))).map(drop)
}

/// A format that is 1 while all are there. Setting a hook with no slot clears every slot of it.
pub fn are_there() -> String {
    let has = |hook: &&str| format!("#{{m:*{WAKE_LINE}*,#{{{hook}{SLOT}}}}}");
    HOOKS.iter().map(has).fold("1".to_owned(), |all, one| format!("#{{&&:{all},{one}}}"))
}
