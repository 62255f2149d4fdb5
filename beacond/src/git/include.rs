//! Copies the ignored files that `.worktreeinclude` names into a new worktree.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::command::{Git, join_names, name_as_text, split_names};
use super::error::Result;
use crate::base::blocking;

const FILE: &str = ".worktreeinclude";

/// Gives the files that it left out because the new worktree does not ignore them, and so would
/// commit them.
pub async fn copy(checkout: &Path, worktree: &Path) -> Result<Vec<String>> {
    if !blocking::look(&checkout.join(FILE), |file| Ok(file.is_file())).await? {
        return Ok(Vec::new());
    }
    let words = ["ls-files", "-z", "--others", "--ignored", &format!("--exclude-from={FILE}")];
    let named = Git::quiet(checkout).bytes(&words, &[]).await?;
    // A name that ends in a slash is another repository.
    let named = Vec::from_iter(split_names(&named).filter(|name| !name.ends_with(b"/")));
    let wanted = ignored_in(checkout, &named).await?;
    let (from, to) = (checkout.to_owned(), worktree.to_owned());
    let free = blocking::at_length(move || {
        Ok(Vec::from_iter(wanted.into_iter().filter(|name| is_free(&to, as_path(name)))))
    });
    let free = free.await?;
    let safe = ignored_in(worktree, &Vec::from_iter(free.iter().map(Vec::as_slice))).await?;
    let kept = HashSet::<_>::from_iter(&safe);
    let left_out =
        free.iter().filter(|name| !kept.contains(name)).map(|it| name_as_text(it)).collect();
    let to = worktree.to_owned();
    blocking::at_length(move || {
        safe.iter().try_for_each(|name| copy_one(&from, &to, as_path(name)))
    })
    .await?;
    Ok(left_out)
}

async fn ignored_in(folder: &Path, names: &[&[u8]]) -> Result<Vec<Vec<u8>>> {
    // A name that begins with a colon would be taken for more than a name.
    let plain = join_names(names.iter().map(|name| [b"./", *name].concat()));
    let words = ["check-ignore", "--no-index", "--stdin", "-z"];
    let ignored = Git::quiet(folder).answer(&words, &plain).await?;
    Ok(split_names(&ignored).map(|name| name[2..].to_vec()).collect())
}

fn as_path(name: &[u8]) -> &Path {
    OsStr::from_bytes(name).as_ref()
}

/// Nothing is overwritten, and no link leads the copy out of the worktree.
fn is_free(worktree: &Path, name: &Path) -> bool {
    let is_no_folder =
        |part: &Path| worktree.join(part).symlink_metadata().is_ok_and(|it| !it.is_dir());
    worktree.join(name).symlink_metadata().is_err() && !name.ancestors().any(is_no_folder)
}

fn copy_one(from: &Path, to: &Path, name: &Path) -> io::Result<()> {
    let copy = || {
        let missing = name.ancestors().skip(1).take_while(|folder| !to.join(folder).exists());
        for folder in Vec::from_iter(missing).into_iter().rev() {
            fs::create_dir(to.join(folder))?;
            fs::set_permissions(to.join(folder), from.join(folder).metadata()?.permissions())?;
        }
        if let Ok(target) = fs::read_link(from.join(name)) {
            return std::os::unix::fs::symlink(target, to.join(name));
        }
        // A copy that is cut short must not pass for the file. It is a clone where the disk has those.
        let draft: PathBuf = to.join(name).with_added_extension("beacon-draft");
        fs::copy(from.join(name), &draft).and_then(|_| fs::rename(draft, to.join(name)))
    };
    copy().map_err(|error| {
        io::Error::new(error.kind(), format!("cannot copy {}: {error}", name.display()))
    })
}
