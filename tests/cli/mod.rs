//! The `beacon` command.

mod clockify;
mod dotfiles;
mod fleet;
mod history;
mod install;
mod install_more;
mod jump;
mod launch;
mod messages;
mod mute;
mod other_tools;
mod outputs;
mod restore;
mod silent_folders;
mod status;
mod time;
mod wait;
mod watch;
