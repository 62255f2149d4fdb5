//! Banners, the watched pane, and raising terminals.

mod banners;
mod mac_terminals;
mod repeats;
mod terminals;
