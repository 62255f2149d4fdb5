//! The `beacon` command.

mod install;
mod jump;
mod launch;
mod mute;
mod other_tools;
mod outputs;
mod status;
mod time;
mod wait;
mod watch;
