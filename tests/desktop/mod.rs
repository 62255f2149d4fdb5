//! Banners, the watched pane, and raising terminals.

mod banners;
mod compositors;
mod mac_terminals;
mod plain;
mod repeats;
mod sounds;
mod terminals;
