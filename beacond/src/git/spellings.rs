//! Names that differ to git, and are one to a disk that ignores case, as a Mac's does.

use std::collections::{BTreeMap, BTreeSet};

use beacon_system::text::{self, folded};

use super::command::{Git, name_as_text, split_names};
use super::error::{Error, Result};
use super::refs::Refs;

/// git keeps a branch in a file of its name, so the new one would move or delete the other.
pub async fn check_new_branch(git: &Git, refs: &Refs, name: &str) -> Result {
    let own = BTreeMap::from_iter(leading_parts(name).map(|part| (folded(part), part)));
    let mut others = refs.local.keys().flat_map(|other| leading_parts(other));
    let twin = others.find(|part| own.get(&folded(part)).is_some_and(|own| own != part));
    match twin {
        Some(twin) if ignores_case(git).await => {
            let (name, twin) = (text::fit(name, 80), text::fit(twin, 80));
            let message = format!("`{twin}` is in use, and this disk cannot tell `{name}` from it");
            Err(Error::Refused(message, "spell it the same way, or choose another name"))
        }
        _ => Ok(()),
    }
}

/// Two such files would leave every checkout of `to` changed for good.
pub async fn check_new_files(git: &Git, from: &str, to: &str) -> Result {
    if !ignores_case(git).await {
        return Ok(());
    }
    let added = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", from, to];
    let added = git.bytes(&added, &[]).await?;
    let added = BTreeSet::from_iter(split_names(&added).map(name_as_text));
    if added.is_empty() {
        return Ok(());
    }
    let all = git.bytes(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", to], &[]).await?;
    let all = Vec::from_iter(split_names(&all).map(name_as_text));
    let files = BTreeMap::from_iter(all.iter().map(|name| (folded(name), name)));
    for name in &all {
        // A file may also stand where another's folder must.
        let twin = leading_parts(name).find_map(|part| files.get(&folded(part)));
        let Some(twin) = twin.filter(|twin| **twin != name) else { continue };
        if added.contains(name) || added.contains(*twin) {
            let names = text::some_of(&[name.clone(), (*twin).clone()], 2);
            let message = format!("the result has two files that this disk cannot hold: {names}");
            return Err(Error::Refused(message, "rename the new one"));
        }
    }
    Ok(())
}

/// git tries the disk when it makes a repository.
async fn ignores_case(git: &Git) -> bool {
    git.run(&["config", "--bool", "core.ignoreCase"]).await.is_ok_and(|value| value == "true")
}

/// Each of its folders, and then all of it.
fn leading_parts(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('/').map(|(end, _)| &name[..end]).chain([name])
}
