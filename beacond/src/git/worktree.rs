//! Finds or makes the worktree of a branch.

use std::path::Path;

use beacon_system::text;
use tokio::sync::Mutex;

use super::command::Git;
use crate::base::blocking;

/// Inside the repository, so that an agent which trusts that trusts its worktrees too.
const FOLDER: &str = ".worktrees";

/// Two at once would contend for git's own locks.
static MAKING: Mutex<()> = Mutex::const_new(());

/// Gives its folder. A branch that does not exist starts from the `HEAD` of `folder`.
pub async fn worktree(folder: &str, branch: &str) -> Result<String, String> {
    let _making = MAKING.lock().await;
    let git = Git::with_filters(folder);
    let listed =
        git.run(&["worktree", "list", "--porcelain"]).await.map_err(|error| error.detail())?;
    let reference = format!("refs/heads/{branch}");
    if branch.starts_with('-') || git.run(&["check-ref-format", &reference]).await.is_err() {
        return Err(format!("git takes no branch called `{}`", text::fit(branch, 80)));
    }
    let path_of = |entry: &str| Some(entry.lines().next()?.strip_prefix("worktree ")?.to_owned());
    let has_branch =
        |entry: &&str| entry.lines().any(|line| line.strip_prefix("branch ") == Some(&reference));
    if let Some(path) = listed.split("\n\n").find(has_branch).and_then(path_of) {
        return Ok(path);
    }
    let parent = Path::new(&path_of(&listed).ok_or("git lists no worktree")?).join(FOLDER);
    let path = parent.join(branch).to_string_lossy().into_owned();
    let remote = format!("refs/remotes/*/{branch}");
    let known =
        git.line(&["for-each-ref", "--count=1", &remote]).await.is_some_and(|it| !it.is_empty())
            || git.run(&["show-ref", "-q", "--verify", &reference]).await.is_ok();
    let words: &[&str] = if known { &[&path, branch] } else { &["-b", branch, &path] };
    git.run(&[&["worktree", "add", "-q"], words].concat()).await.map_err(|error| error.detail())?;
    // The folder hides itself, so that none of the person's own files has to change.
    let ignore = parent.join(".gitignore");
    let hide = move || if ignore.exists() { Ok(()) } else { std::fs::write(&ignore, "*\n") };
    blocking::patiently(&parent, hide).await.map_err(|error| error.to_string())?;
    Ok(path)
}
