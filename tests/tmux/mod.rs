//! Beacon inside tmux, through real attached clients.

mod hung;
mod options;
mod popup;
