//! The tray.

pub fn main() {}
