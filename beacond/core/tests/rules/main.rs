//! The rules, tested with scripts and a clock that the tests own.

mod panes;
mod properties;
mod requests;
mod retention;
mod script;
mod turns;
