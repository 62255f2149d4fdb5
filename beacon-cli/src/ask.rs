//! Asks the person at the terminal.

use std::io::{IsTerminal, Write};

use crate::context::Context;
use crate::error::Result;

impl Context {
    pub fn can_ask(&self) -> bool {
        !self.json && std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }
}

/// Anything but a yes is a no.
pub fn agrees(question: &str) -> Result<bool> {
    // What was typed while the person waited is no answer.
    let _ = rustix::termios::tcflush(std::io::stdin(), rustix::termios::QueueSelector::IFlush);
    write!(std::io::stderr(), "{} [y/N] ", beacon_system::text::line(question))?;
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
