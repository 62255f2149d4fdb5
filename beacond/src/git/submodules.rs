//! Repositories within a worktree, whose work the worktree's own commits do not hold.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use beacon_system::{digest, text};

use super::command::{Git, name_as_text, split_names};
use super::error::{Error, Result};
use super::status::{self, BUT_FINDERS};
use crate::base::blocking;

const LIST: &str = ".gitmodules";
/// A pathspec for the files that git can compare with no filter.
const UNFILTERED: &str = ":(attr:!filter)";
/// Each is true in a submodule that holds what no other repository has.
const HAS_UNCOMMITTED: &str =
    r#"[ -n "$(git status --porcelain -uall --ignore-submodules=untracked -- "$BEACON_PATHS")" ]"#;
const HAS_UNSHARED_COMMIT: &str = r#"git rev-parse HEAD --branches --glob='refs/stas[h]' |
    while read -r tip; do
        [ -z "$(git rev-list -n 1 "$tip" --not --remotes --tags)" ] ||
            git -C "$BEACON_CHECKOUT/$displaypath" cat-file -e "$tip" 2>/dev/null || echo "$tip"
    done | grep -q ."#;

/// True in one whose commit does not follow on from the one that is staged for it.
const IS_BEHIND: &str = r#"! git merge-base --is-ancestor "$sha1" HEAD 2>/dev/null"#;

/// A submodule with uncommitted edits.
pub struct Edited {
    pub name: String,
    /// Each by its whole path.
    pub files: Vec<PathBuf>,
}

impl Edited {
    /// No commit holds its edits, so this stands for one. It changes when they do.
    pub async fn stand_in(&self, worktree: &Path, digits: usize) -> Result<String> {
        let stamp = stamp(&worktree.join(&self.name), self.files.clone()).await?;
        Ok(stamp.chars().cycle().take(digits).collect())
    }
}

/// Says so in words where a patch has the id of a stand-in.
pub fn name_stand_ins(patch: &str) -> String {
    let rewrite = |line: &str| {
        let (sign, id) = line.trim_end().split_once("Subproject commit ")?;
        let is_stand_in = sign.len() == 1 && id.get(..16)? == id.get(16..32)?;
        is_stand_in.then(|| format!("{sign}Subproject with uncommitted edits\n"))
    };
    patch.split_inclusive('\n').map(|line| rewrite(line).map_or(line.into(), Cow::Owned)).collect()
}

/// Those that are checked out in `checkout` are checked out in the worktree that `git` is at.
pub async fn add(git: &Git, checkout: &Path) -> Result {
    let mut names = declared(git.folder()).await?;
    let in_use = move |checkout: &Path| {
        names.retain(|it| checkout.join(it).join(".git").exists() || !checkout.join(it).exists());
        Ok(names)
    };
    let names = blocking::look(checkout, in_use).await?;
    if update(git, &[], &names).await.is_ok() {
        return Ok(());
    }
    // A commit that was never pushed is only in the checkout's own copy.
    for name in populated(git.folder(), names.clone()).await? {
        let own = git.folder().join(&name);
        let is_empty = blocking::look(&own, |it| Ok(it.read_dir()?.count() == 1)).await?;
        let from = checkout.join(&name);
        let fetch = ["fetch", "-q", &from.to_string_lossy(), "HEAD"];
        if is_empty && git.at(&own).run(&fetch).await.is_ok() {
            update(git, &["--force"], &[name]).await?;
        }
    }
    update(git, &[], &names).await
}

async fn update(git: &Git, flags: &[&str], names: &[String]) -> Result {
    if names.is_empty() {
        return Ok(());
    }
    let names = Vec::from_iter(names.iter().map(String::as_str));
    let words = [&["submodule", "update", "-q", "--init", "--recursive"], flags, &["--"], &names];
    git.run(&words.concat()).await.map(drop)
}

/// Refuses work that a commit would not hold, since that would go with the worktree.
pub async fn check(git: &Git, uncommitted: &[String], checkout: &Path) -> Result {
    let mut nested = Vec::from_iter(uncommitted.iter().filter(|it| it.ends_with('/')).cloned());
    nested.extend(undeclared(git.folder()).await?);
    if nested.is_empty() {
        check_none_is_behind(git).await?;
        let git = git.clone().variable("BEACON_CHECKOUT", checkout);
        let condition = format!("{HAS_UNCOMMITTED} || {HAS_UNSHARED_COMMIT}");
        nested = those_where(&git, &condition).await?;
    }
    if nested.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{} is a repository of its own, with work that is nowhere else",
        text::some_of(&nested, 3)
    );
    Err(Error::Refused(message, "commit and push its edits, branches and stash, or move them out"))
}

/// A rebase or a merge leaves submodules where they were, and a commit of that would undo their update.
async fn check_none_is_behind(git: &Git) -> Result {
    let behind = those_where(git, IS_BEHIND).await?;
    if behind.is_empty() {
        return Ok(());
    }
    let message = format!("a commit would move the submodule {} back", text::some_of(&behind, 3));
    let hint = "run `git submodule update --recursive` there, or `git add` it if you mean that";
    Err(Error::Refused(message, hint))
}

/// As the person's own git sees them.
pub async fn uncommitted(git: &Git) -> Result<Vec<String>> {
    those_where(git, HAS_UNCOMMITTED).await
}

/// It runs no filter, and so passes over the files that have one. One that git cannot read has none.
pub async fn edited(folder: &Path) -> Result<Vec<Edited>> {
    let mut all = Vec::new();
    for name in populated(folder, declared(folder).await?).await? {
        let files = Box::pin(edited_files(&folder.join(&name))).await.unwrap_or_default();
        if !files.is_empty() {
            all.push(Edited { name, files });
        }
    }
    Ok(all)
}

async fn edited_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let (git, _) = Git::quiet(folder).without_filters().await?;
    let words = [&status::OWN_FILES[..], &["--", UNFILTERED]].concat();
    let listed = git.with_patterns().bytes(&words, &[]).await?;
    let own = status::work_lines(&listed).map(|line| folder.join(OsStr::from_bytes(&line[3..])));
    let mut files = Vec::from_iter(own);
    files.extend(edited(folder).await?.into_iter().flat_map(|inner| inner.files));
    Ok(files)
}

async fn stamp(folder: &Path, files: Vec<PathBuf>) -> Result<String> {
    let head = Git::quiet(folder).run(&["rev-parse", "HEAD"]).await.unwrap_or_default();
    let describe = |file: PathBuf| {
        let about = file.symlink_metadata().ok().map(|it| (it.len(), it.mtime(), it.mtime_nsec()));
        format!("{file:?} {about:?}")
    };
    let look = move || Ok(String::from_iter(files.into_iter().map(describe)));
    Ok(digest::of(&[&head, &blocking::patiently(folder, look).await?]))
}

/// Those that were added with `git add`, so that nothing says where to get them.
async fn undeclared(folder: &Path) -> Result<Vec<String>> {
    let index = Git::quiet(folder).bytes(&["ls-files", "--stage", "-z"], &[]).await?;
    let links = split_names(&index).filter(|line| line.starts_with(b"160000 ")).map(name_as_text);
    let names = links.filter_map(|line| Some(line.split_once('\t')?.1.to_owned()));
    let declared = declared(folder).await?;
    populated(folder, names.filter(|name| !declared.contains(name)).collect()).await
}

/// Their folders.
pub async fn declared(folder: &Path) -> Result<Vec<String>> {
    if !has_list(folder).await? {
        return Ok(Vec::new());
    }
    let words = ["config", "--file", LIST, "-z", "--get-regexp", r"^submodule\..*\.path$"];
    // A list with a conflict in it cannot be read.
    let settings = Git::quiet(folder).bytes(&words, &[]).await.unwrap_or_default();
    let path = |setting| Some(name_as_text(setting).split_once('\n')?.1.to_owned());
    Ok(split_names(&settings).filter_map(path).collect())
}

/// Of these folders, the ones that are a repository within this one.
async fn populated(folder: &Path, mut names: Vec<String>) -> Result<Vec<String>> {
    if names.is_empty() {
        return Ok(names);
    }
    let top = folder.to_owned();
    let find = move || {
        let top = top.canonicalize()?;
        let is_within = |own: &Path| own != top && own.starts_with(&top);
        let real = |name: &String| top.join(name).canonicalize();
        names.retain(|name| real(name).is_ok_and(|it| is_within(&it) && it.join(".git").exists()));
        Ok(names)
    };
    Ok(blocking::patiently(folder, find).await?)
}

/// `condition` is for the shell.
async fn those_where(git: &Git, condition: &str) -> Result<Vec<String>> {
    if !has_list(git.folder()).await? {
        return Ok(Vec::new());
    }
    let script = format!(r#"if {condition}; then echo "$displaypath"; fi"#);
    let git = git.with_patterns().variable("BEACON_PATHS", BUT_FINDERS);
    let found = git.run(&["submodule", "foreach", "-q", "--recursive", &script]).await?;
    Ok(found.lines().map(str::to_owned).collect())
}

async fn has_list(folder: &Path) -> Result<bool> {
    Ok(blocking::look(&folder.join(LIST), |list| Ok(list.is_file())).await?)
}
