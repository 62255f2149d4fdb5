//! What a worktree holds that its branch's base does not.

use std::path::PathBuf;

use beacon_agents::kit::folder::read_small;
use beacon_core::DiffSize;

use super::command::Git;
use super::head::MAIN_BRANCHES;
use crate::base::blocking;

/// More new files than this, and larger ones, are counted and not read.
const MAX_NEW_FILES: usize = 2000;
const MAX_NEW_BYTES: u64 = 1 << 20;
const MAX_PATCH_BYTES: usize = 3 << 20;
/// Unlike `git diff`, this never writes the index.
const DIFF: [&str; 5] =
    ["diff-index", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"];

/// `None` outside a repository, or if git fails.
pub async fn size(folder: &str) -> Option<DiffSize> {
    let git = Git::at_top(folder).await?;
    let mut size = DiffSize::default();
    for line in diff(&git, "--numstat").await?.lines() {
        // A binary file has dashes here.
        let mut numbers = line.split('\t').map(|number| number.parse::<u32>().unwrap_or_default());
        size.files += 1;
        size.added = size.added.saturating_add(numbers.next()?);
        size.removed = size.removed.saturating_add(numbers.next()?);
    }
    fold_new_files(&git, size, |size, _, text| {
        size.files += 1;
        size.added = size.added.saturating_add(text.map_or(0, |text| text.lines().count() as u32));
    })
    .await
}

/// The patch, and whether it was cut.
pub async fn patch(folder: &str) -> Option<(String, bool)> {
    let git = Git::at_top(folder).await?;
    let tracked = diff(&git, "--patch").await?;
    let add = |patch: &mut String, name: &str, text: Option<&str>| {
        if patch.len() > MAX_PATCH_BYTES {
            return;
        }
        *patch += &format!("diff --git a/{name} b/{name}\nnew file mode 100644\n");
        let Some(text) = text else { return *patch += "It is binary, or too large to show.\n" };
        if text.is_empty() {
            return;
        }
        *patch += &format!("--- /dev/null\n+++ b/{name}\n@@ -0,0 +1,{} @@\n", text.lines().count());
        patch.extend(text.lines().map(|line| format!("+{line}\n")));
    };
    let mut patch = fold_new_files(&git, tracked, add).await?;
    let is_cut = patch.len() > MAX_PATCH_BYTES;
    patch.truncate(patch.floor_char_boundary(MAX_PATCH_BYTES));
    Some((patch, is_cut))
}

async fn diff(git: &Git, format: &str) -> Option<String> {
    let base = base(git).await?;
    git.run(&[&DIFF[..], &[format, &base, "--"]].concat()).await.ok()
}

/// Where the branch left the main one. On the main one that is what has been pushed, else `HEAD`.
async fn base(git: &Git) -> Option<String> {
    let origin = git.line(&["symbolic-ref", "--short", "-q", "refs/remotes/origin/HEAD"]).await;
    let named = origin.as_deref().and_then(|origin| origin.strip_prefix("origin/"));
    let mains = named.map_or(MAIN_BRANCHES.to_vec(), |main| vec![main]);
    let own = git.line(&["symbolic-ref", "-q", "HEAD"]).await;
    let wanted = mains
        .iter()
        .flat_map(|main| ["heads", "remotes/origin"].map(|at| format!("refs/{at}/{main}")));
    let wanted = Vec::from_iter(wanted.filter(|name| Some(name) != own.as_ref()));
    let list = ["for-each-ref", "--format=%(objectname)"]
        .into_iter()
        .chain(wanted.iter().map(String::as_str));
    let tips = git.run(&Vec::from_iter(list)).await.ok()?;
    let merge_base = Vec::from_iter(["merge-base", "HEAD"].into_iter().chain(tips.lines()));
    // With no other branch it is `HEAD`, and before the first commit the empty tree.
    let attempts: [&[&str]; 3] = [
        &merge_base,
        &["rev-parse", "-q", "--verify", "HEAD"],
        &["hash-object", "-t", "tree", "/dev/null"],
    ];
    for attempt in attempts {
        if let Some(base) = git.line(attempt).await {
            return Some(base);
        }
    }
    None
}

/// `each` gets the name of every file that git does not track or ignore, and its text if it has one.
async fn fold_new_files<T: Send + 'static>(
    git: &Git,
    mut sum: T,
    each: impl Fn(&mut T, &str, Option<&str>) + Send + 'static,
) -> Option<T> {
    let names = git.run(&["ls-files", "-z", "--others", "--exclude-standard"]).await.ok()?;
    let top = git.folder().to_owned();
    let text_of = |path: PathBuf| {
        let plain =
            path.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_NEW_BYTES);
        let bytes = plain.and_then(|_| read_small(&path, MAX_NEW_BYTES))?;
        (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
    };
    let fold = move || {
        // A name that ends in a slash is another repository.
        let files = names.split_terminator('\0').filter(|name| !name.ends_with('/'));
        for (index, name) in files.enumerate() {
            let text = (index < MAX_NEW_FILES).then(|| text_of(top.join(name))).flatten();
            each(&mut sum, name, text.as_deref());
        }
        Ok(sum)
    };
    blocking::patiently(git.folder(), fold).await.ok()
}
