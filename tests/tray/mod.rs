//! The tray and the inbox window, on a real session bus and X server.

mod banners;
mod install;
mod links;
mod menu;
mod rig;
mod window;
