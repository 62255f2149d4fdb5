//! The tray and the inbox window.
