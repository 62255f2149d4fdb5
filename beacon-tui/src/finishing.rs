//! Runs `beacon finish` in the popup's terminal, so that it has the same plan and questions.

use std::io;
use std::process::Command;

/// Returns once the person has read what came of it.
pub fn run(session: &str) -> io::Result<()> {
    println!("\x1b[2J\x1b[H");
    Command::new(std::env::current_exe()?).args(["finish", "--", session]).status()?;
    println!("\nPress Enter to go back.");
    io::stdin().read_line(&mut String::new()).map(drop)
}
