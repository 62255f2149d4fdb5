//! The `beacon` command.

pub mod clockify;
mod dotfiles;
mod fleet;
mod history;
mod install;
mod install_more;
mod jump;
mod launch;
#[cfg(target_os = "linux")]
mod launchd;
mod messages;
mod mute;
mod other_tools;
mod outputs;
mod release;
mod restore;
mod setup;
mod silent_folders;
mod status;
mod time;
mod wait;
mod watch;
