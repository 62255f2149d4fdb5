//! Shows a diff in the pager that the person has chosen for git.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use beacon_system::text;

const PAGE: &str = r#"pager=$(git config --get pager.diff)
case $pager in '' | true | false) pager=$(git var GIT_PAGER) ;; esac
case $pager in '' | cat) pager=less ;; esac
export LESS="${LESS-R} $0"
eval "$pager""#;

/// Returns once the person has closed it. git's own default would close a short diff at once.
pub fn show(patch: &str) -> io::Result<()> {
    page(patch, "-+F", has_colour())
}

/// A diff that fits on the screen is only printed.
pub fn page_if_long(patch: &str) -> io::Result<()> {
    page(patch, "-FX", has_colour())
}

/// For a command's output, whose end matters most.
pub fn show_plain(text: &str) -> io::Result<()> {
    page(text, "-+F +G", false)
}

pub fn has_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

fn page(patch: &str, less_flags: &str, has_colour: bool) -> io::Result<()> {
    let mut pager =
        Command::new("/bin/sh").args(["-c", PAGE, less_flags]).stdin(Stdio::piped()).spawn()?;
    let paint = |line: &str| {
        let colour = match line.as_bytes() {
            _ if !has_colour => "",
            [b'd', ..] | [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => "1",
            [b'@', ..] => "36",
            [b'+', ..] => "32",
            [b'-', ..] => "31",
            _ => "",
        };
        let line = text::printable(line);
        if colour.is_empty() { line + "\n" } else { format!("\x1b[{colour}m{line}\x1b[m\n") }
    };
    if let Some(mut input) = pager.stdin.take() {
        // It may be closed before it has read everything.
        let _ = input.write_all(String::from_iter(patch.lines().map(paint)).as_bytes());
    }
    let status = pager.wait()?;
    if status.success() {
        Ok(())
    } else {
        Err(io::Error::other(format!("the pager failed with {status}")))
    }
}
