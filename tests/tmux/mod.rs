//! Beacon inside tmux, through real attached clients.

mod declared;
mod dotfiles;
mod hung;
mod options;
mod popup;
mod setups;
mod sidebar;
