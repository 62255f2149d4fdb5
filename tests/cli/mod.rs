//! The `beacon` command.

mod install;
mod jump;
mod status;
