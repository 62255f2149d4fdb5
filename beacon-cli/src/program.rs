//! Runs other programs, with a deadline.

use std::ffi::OsStr;
use std::process::Stdio;
use std::time::Duration;

use beacon_agents::seam::Version;
use beacon_system::text;

use crate::folder;

const PROGRAM_DEADLINE: Duration = Duration::from_secs(15);

/// Its output, or why it failed.
pub async fn run(program: &str, arguments: &[impl AsRef<OsStr>]) -> Result<String, String> {
    let found = match program.contains('/') {
        true => program.into(),
        false => folder::programs(program).next().ok_or(format!("{program} is not on PATH"))?,
    };
    let mut command = tokio::process::Command::new(found);
    command.env("PATH", folder::search_path());
    let running = command.args(arguments).stdin(Stdio::null()).kill_on_drop(true).output();
    match tokio::time::timeout(PROGRAM_DEADLINE, running).await {
        Ok(Ok(output)) if output.status.success() => {
            Ok(String::from_utf8_lossy(&output.stdout).into_owned())
        }
        Ok(Ok(output)) => Err(format!(
            "{program} failed: {}",
            text::fit(&String::from_utf8_lossy(&output.stderr), 200)
        )),
        Ok(Err(error)) => Err(format!("cannot run {program}: {error}")),
        Err(_) => Err(format!("{program} did not finish in time")),
    }
}

/// The first version number in a program's answer to `flag`.
pub async fn version(program: &str, flag: &str) -> Option<Version> {
    parse_version(&run(program, &[flag]).await.ok()?)
}

fn parse_version(text: &str) -> Option<Version> {
    let word = text
        .split(|c: char| !c.is_ascii_digit() && c != '.')
        .find(|word| word.trim_matches('.').contains('.'))?;
    let mut numbers = word.split('.').map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next().flatten().unwrap_or(0)])
}

pub fn show_version([major, minor, patch]: Version) -> String {
    format!("{major}.{minor}.{patch}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_found_in_each_programs_wording() {
        assert_eq!(parse_version("2.1.358 (Claude Code)\n"), Some([2, 1, 358]));
        assert_eq!(parse_version("codex-cli 0.177.3-alpha.1"), Some([0, 177, 3]));
        assert_eq!(parse_version("tmux next-3.6a"), Some([3, 6, 0]));
        assert_eq!(parse_version("tmux master."), None);
    }
}
