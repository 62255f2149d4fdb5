//! Beacon inside tmux, through real attached clients.

mod options;
mod popup;
