//! The steps that take a worktree's work onto its base. Each is done with the person's git.

use std::collections::BTreeSet;
use std::path::Path;

use beacon_system::{files, text};

use super::command::{Git, Oid, name_as_text, split_names};
use super::error::{Error, Result};
use super::repository::Worktree;
use super::status::{BUT_FINDERS, work_lines};
use super::{spellings, submodules};
use crate::base::blocking;

/// For the index, the logs, and blocks that are only partly used.
const SPARE_BYTES: u64 = 1 << 20;
const BLOCK_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Rebase,
    Squash,
    Merge,
}

/// A worktree's work, with what was uncommitted in a commit of its own.
pub struct Committed {
    pub commit: Oid,
    pub tree: Oid,
    /// The commit and the index from before, if a commit was made.
    before: Option<(Oid, Oid)>,
}

/// As the person's own git sees it.
pub async fn uncommitted(git: &Git) -> Result<Vec<String>> {
    let words =
        ["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=untracked"];
    let status = git.bytes(&words, &[]).await?;
    let lines = work_lines(&status);
    let mut names = BTreeSet::from_iter(lines.filter_map(|line| line.get(3..)).map(name_as_text));
    names.extend(submodules::uncommitted(git).await?);
    Ok(Vec::from_iter(names))
}

/// The files that are there, and that git is told to take as unchanged.
pub async fn overlooked(folder: &Path) -> Result<Vec<String>> {
    let listed = Git::quiet(folder).bytes(&["ls-files", "-v", "-z"], &[]).await?;
    let is_overlooked = |line: &&[u8]| line[0] == b'S' || line[0].is_ascii_lowercase();
    let mut names = Vec::from_iter(
        split_names(&listed).filter(is_overlooked).map(|line| name_as_text(&line[2..])),
    );
    let top = folder.to_owned();
    let present = move || {
        names.retain(|name| top.join(name).is_file());
        Ok(names)
    };
    Ok(blocking::patiently(folder, present).await?)
}

/// The person has not seen what is in a commit of Beacon's, as they would with one of their own.
async fn check_markers(git: &Git) -> Result {
    let words =
        ["diff-index", "--cached", "--name-only", "-z", "--diff-filter=d", "-G^<<<<<<< ", "HEAD"];
    let mut marked = Vec::new();
    for name in split_names(&git.bytes(&words, &[]).await?).map(name_as_text) {
        let text = git.run(&["cat-file", "blob", &format!(":0:{name}")]).await?;
        let has = |marker: &str| text.lines().any(|line| line.starts_with(marker));
        marked.extend((has("<<<<<<< ") && has(">>>>>>> ")).then_some(name));
    }
    let message = format!("there are conflict markers in {}", text::some_of(&marked, 5));
    marked
        .is_empty()
        .then_some(())
        .ok_or(Error::Refused(message, "resolve them, or commit them yourself"))
}

async fn commit(git: &Git, message: &str) -> Result {
    let refused = |error: Error| {
        Error::Refused(error.to_string(), "deal with that, or give another message with -m")
    };
    git.run(&["commit", "-q", "-m", message]).await.map(drop).map_err(refused)
}

pub async fn commit_all(git: &Git, tip: &str, message: &str) -> Result<Committed> {
    let index = git.run(&["write-tree"]).await?;
    let undone = Committed {
        commit: tip.to_owned(),
        tree: git.tree_of(tip).await?,
        before: Some((tip.to_owned(), index)),
    };
    let committing = async {
        git.run(&["add", "--update", "--sparse"]).await?;
        git.with_patterns().run(&["add", "-A", "--sparse", "--", BUT_FINDERS]).await?;
        if git.run(&["write-tree"]).await? == undone.tree {
            return Ok(None);
        }
        check_markers(git).await?;
        commit(git, message).await?;
        git.run(&["rev-parse", "HEAD"]).await.map(Some)
    };
    match committing.await {
        Ok(Some(commit)) => Ok(Committed { tree: git.tree_of(&commit).await?, commit, ..undone }),
        Ok(None) => Ok(undone),
        Err(error) => {
            let _ = undone.take_back(git).await;
            Err(error)
        }
    }
}

impl Committed {
    /// For a worktree that has gone, and so has nothing uncommitted.
    pub async fn as_it_is(git: &Git, tip: &str) -> Result<Committed> {
        Ok(Committed { commit: tip.to_owned(), tree: git.tree_of(tip).await?, before: None })
    }

    /// Leaves the work uncommitted again, unless the branch has moved on. No file is touched.
    pub async fn take_back(&self, git: &Git) -> Result {
        let Some((tip, index)) = &self.before else { return Ok(()) };
        git.run(&["update-ref", "-m", "beacon finish: not landed", "HEAD", tip, &self.commit])
            .await?;
        git.run(&["read-tree", "--reset", index]).await.map(drop)
    }
}

/// How the work and the commit that it goes onto are combined.
pub struct Combination<'a> {
    pub onto: &'a str,
    pub work: &'a str,
    /// `None` if the work follows on from that commit as it is.
    method: Option<Method>,
}

impl<'a> Combination<'a> {
    pub async fn of(git: &Git, onto: &'a str, work: &'a str, wanted: Method) -> Result<Self> {
        let merges = ["rev-list", "-n", "1", "--merges", work, "--not", onto];
        let method = match wanted {
            Method::Rebase if git.is_ancestor(onto, work).await? => None,
            // A rebase would drop the merges, and what was resolved in them.
            Method::Rebase if !git.run(&merges).await?.is_empty() => Some(Method::Merge),
            other => Some(other),
        };
        Ok(Combination { onto, work, method })
    }

    pub fn is_fast_forward(&self) -> bool {
        self.method.is_none()
    }

    /// Such a commit runs the hooks, which may need the worktree to be set up.
    pub fn needs_commit(&self) -> bool {
        matches!(self.method, Some(Method::Squash | Method::Merge))
    }

    /// Makes a worktree that holds the result, and gives the files that conflict, if any do.
    pub async fn check_out(&self, git: &Git, folder: &Path) -> Result<Vec<String>> {
        let first = if self.needs_commit() { self.onto } else { self.work };
        git.run(&["worktree", "add", "-q", "--detach", &folder.to_string_lossy(), first]).await?;
        let git = git.at(folder).setting("rebase.updateRefs", "false");
        let words: &[&str] = match self.method {
            None => return Ok(Vec::new()),
            Some(Method::Rebase) => &["rebase", "-q", "--autostash", self.onto],
            Some(Method::Squash) => &["merge", "-q", "--ff", "--squash", self.work],
            Some(Method::Merge) => &["merge", "-q", "--no-ff", "--no-commit", self.work],
        };
        let Err(error) = git.run(words).await else { return Ok(Vec::new()) };
        let unmerged = git.bytes(&["diff", "--name-only", "-z", "--diff-filter=U"], &[]).await?;
        let files = Vec::from_iter(split_names(&unmerged).map(name_as_text));
        if files.is_empty() { Err(error) } else { Ok(files) }
    }

    /// Gives the commit that the base is to move to. `git` is at the folder that holds the result.
    pub async fn conclude(&self, git: &Git, name: &str, message: Option<&str>) -> Result<Oid> {
        if self.needs_commit() && !git.holds(&["diff", "--cached", "--quiet"]).await? {
            let message = match (message, self.method) {
                (Some(message), _) => message.to_owned(),
                (None, Some(Method::Merge)) => format!("Merge branch '{name}'"),
                (None, _) => self.squash_message(git, name).await?,
            };
            commit(git, &message).await?;
        }
        git.run(&["rev-parse", "HEAD"]).await
    }

    /// That of the first commit, and then the subjects of the others.
    async fn squash_message(&self, git: &Git, name: &str) -> Result<String> {
        let log = ["log", "-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%B"];
        let log = git.run(&[&log[..], &[self.work, "--not", self.onto, "--"]].concat()).await?;
        let mut messages = log.split_terminator('\0');
        let first = messages.next().unwrap_or(name).trim().to_owned();
        let subjects = messages.filter_map(|message| message.lines().next());
        Ok(first + "\n" + &String::from_iter(subjects.take(200).map(|it| format!("\n* {it}"))))
    }
}

/// Moves a branch forward. Where it is checked out its files follow, and git refuses if that would
/// touch uncommitted or ignored ones. `from` is `None` for a branch that is only on a remote.
pub async fn move_base(
    git: &Git,
    name: &str,
    checkout: Option<&Worktree>,
    from: Option<&str>,
    to: &str,
) -> Result {
    spellings::check_new_files(git, from.unwrap_or(to), to).await?;
    let Some(checkout) = checkout.filter(|checkout| !checkout.is_missing) else {
        let reference = format!("refs/heads/{name}");
        let words = ["update-ref", "-m", "beacon finish", &reference, to, from.unwrap_or_default()];
        return git.run(&words).await.map(drop);
    };
    if let Some(operation) = checkout.operation {
        let message =
            format!("{} is in the middle of a {}", checkout.folder.display(), operation.0);
        return Err(Error::Refused(message, "complete or abort that first"));
    }
    check_room(checkout, from.unwrap_or(to), to).await?;
    let git = git.at(&checkout.folder).setting(&format!("branch.{name}.mergeOptions"), "");
    let words = ["merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", to];
    git.run(&words).await.map(drop)
}

/// A disk that filled up halfway would leave some of the files changed.
async fn check_room(checkout: &Worktree, from: &str, to: &str) -> Result {
    let git = Git::quiet(&checkout.folder);
    let changes = git.run(&["diff-tree", "-r", "--diff-filter=d", from, to]).await?;
    let blobs = changes.lines().filter_map(|line| line.split(' ').nth(3));
    let blobs = String::from_iter(blobs.map(|id| format!("{id}\n")));
    let sizes = git.feed(&["cat-file", "--batch-check=%(objectsize)"], blobs.as_bytes()).await;
    let sizes = sizes.unwrap_or_default();
    let sizes = sizes.lines().map(|size| size.parse::<u64>().unwrap_or_default() + BLOCK_BYTES);
    let needed = sizes.sum::<u64>() + checkout.index.map_or(0, |(_, size)| size) + SPARE_BYTES;
    if blocking::look(&checkout.folder, move |it| Ok(files::lacks_room(it, needed))).await? {
        let message = format!("the disk of {} is too full", checkout.folder.display());
        return Err(Error::Refused(message, "free some space, and run the same command again"));
    }
    Ok(())
}
