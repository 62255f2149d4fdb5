//! The rules, tested with scripts and a clock that the tests own.

mod agent_traits;
mod confirmation;
mod dialogs;
mod holders;
mod loops;
mod panes;
mod properties;
mod requests;
mod retention;
mod screens;
mod script;
mod shared_server;
mod suspension;
mod title_gaps;
mod titles;
mod turns;
mod work;
