//! Which branch a folder is on. It reads a few small files, so it can be asked often.

use std::io;
use std::path::Path;

use beacon_core::Checkout;
use beacon_system::text;

use super::command::Git;
use super::locate::{Location, after, locate, rebased_branch};
use crate::base::blocking;

pub const MAIN_BRANCHES: [&str; 3] = ["main", "master", "trunk"];
/// What `HEAD` names in a repository that keeps its references in tables.
const IN_TABLES: &str = ".invalid";

struct Head {
    branch: Option<String>,
    /// The branch that the repository's origin calls its main one.
    main: Option<String>,
    /// The folder's name, if it is not the main worktree.
    worktree: Option<String>,
}

/// It fails only if the folder has gone or does not answer.
pub async fn checkout(folder: &str) -> io::Result<Checkout> {
    let read = |folder: &Path| folder.metadata().and_then(|_| head(folder));
    let Some(mut head) = blocking::look(Path::new(folder), read).await? else {
        return Ok(Checkout::default());
    };
    if head.branch.as_deref() == Some(IN_TABLES) {
        head.branch =
            Git::quiet(folder.as_ref()).run(&["symbolic-ref", "--short", "-q", "HEAD"]).await.ok();
    }
    let branch = head.branch.as_deref().map(text::truncated);
    let is_main = |branch: &String| match &head.main {
        Some(main) => main == branch,
        None => MAIN_BRANCHES.contains(&branch.as_str()),
    };
    let suffix = branch.clone().or(head.worktree.clone()).filter(|name| !is_main(name));
    Ok(Checkout { branch, suffix })
}

fn head(folder: &Path) -> io::Result<Option<Head>> {
    let Some(Location { top, private, common }) = locate(folder)?.filter(Location::is_project)
    else {
        return Ok(None);
    };
    let origin = common.as_ref().unwrap_or(&private).join("refs/remotes/origin/HEAD");
    Ok(Some(Head {
        branch: after(&private.join("HEAD"), "ref: refs/heads/")?.or(rebased_branch(&private)?),
        main: after(&origin, "ref: refs/remotes/origin/")?,
        worktree: common.and(top.file_name()).map(|name| name.to_string_lossy().into_owned()),
    }))
}
