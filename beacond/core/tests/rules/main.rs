//! The rules, tested with scripts and a clock that the tests own.

mod agent_traits;
mod confirmation;
mod holders;
mod loops;
mod panes;
mod properties;
mod requests;
mod retention;
mod script;
mod title_gaps;
mod shared_server;
mod titles;
mod turns;
mod work;
