//! Beacon inside tmux, through real attached clients.

mod dotfiles;
mod options;
mod popup;
