//! Works out what a branch's name means, and makes its worktree.

use std::path::Path;

use beacon_system::text;

use super::command::{Git, Oid};
use super::error::{Error, Result};
use super::refs::{Base, Refs};
use super::spellings;

/// The local branch that a name stands for.
pub struct Branch {
    pub name: String,
    pub origin: Origin,
}

pub enum Origin {
    /// With the remote branch that was asked for, if the local one is not that very commit.
    Exists(Option<String>),
    /// Such as `origin/fix`, which it will track.
    Remote(String),
    New,
}

/// Where a new branch begins.
pub struct Start {
    /// For people.
    pub name: String,
    pub commit: Oid,
    /// The branch that it is to land on, if that is not the main one.
    pub base: Option<String>,
}

pub async fn branch_named(git: &Git, refs: &Refs, typed: &str) -> Result<Branch> {
    let branch = meaning_of(git, refs, typed).await?;
    if !matches!(branch.origin, Origin::Exists(_)) {
        spellings::check_new_branch(git, refs, &branch.name).await?;
    }
    Ok(branch)
}

async fn meaning_of(git: &Git, refs: &Refs, typed: &str) -> Result<Branch> {
    let shown = text::fit(typed, 80);
    let is_valid = !typed.starts_with('-')
        && typed != "HEAD"
        && git.holds(&["check-ref-format", &format!("refs/heads/{typed}")]).await?;
    if !is_valid {
        return Err(Error::Refused(
            format!("git takes no branch called `{shown}`"),
            "choose another name",
        ));
    }
    let branch = |name: &str, origin| Ok(Branch { name: name.to_owned(), origin });
    if refs.local.contains_key(typed) {
        return branch(typed, Origin::Exists(None));
    }
    if let Some((remote, name)) = typed.split_once('/')
        && refs.on_remotes(typed).is_empty()
        && git.run(&["remote"]).await?.lines().any(|known| known == remote)
    {
        let Some((_, commit)) = refs.on_remotes(name).iter().find(|(it, _)| it == remote) else {
            return Err(Error::Refused(
                format!("there is no branch `{shown}`"),
                "run `git fetch` first",
            ));
        };
        return match refs.local.get(name) {
            None => branch(name, Origin::Remote(typed.to_owned())),
            Some(local) if git.is_ancestor(commit, local).await? => {
                branch(name, Origin::Exists((local != commit).then(|| typed.to_owned())))
            }
            Some(_) => Err(Error::Refused(
                format!("the local branch `{}` lacks commits of `{shown}`", text::fit(name, 80)),
                "update it first, or give its name alone to take it as it is",
            )),
        };
    }
    let copies = refs.on_remotes(typed);
    let Some((first, commit)) = copies.first() else { return branch(typed, Origin::New) };
    let preferred = git.run(&["config", "checkout.defaultRemote"]).await.unwrap_or_default();
    let remote = match copies.iter().find(|(remote, _)| *remote == preferred) {
        Some((remote, _)) => remote,
        None if copies.iter().all(|(_, other)| other == commit) => first,
        None => {
            let names =
                Vec::from_iter(copies.iter().map(|(remote, _)| format!("{remote}/{typed}")));
            let message =
                format!("`{shown}` is ambiguous, since these differ: {}", text::some_of(&names, 5));
            return Err(Error::Refused(message, "name one of them"));
        }
    };
    branch(typed, Origin::Remote(format!("{remote}/{typed}")))
}

/// `git` is at the caller's folder, where `HEAD` means what they have checked out.
pub async fn start(
    git: &Git,
    refs: &Refs,
    typed: Option<&str>,
    main: Option<Base>,
) -> Result<Start> {
    let Some(typed) = typed else {
        let none = || {
            Error::Refused(
                "the repository has no main branch yet".to_owned(),
                "commit first, or give --base",
            )
        };
        let main = main.ok_or_else(none)?;
        let remote = main.remotes.first().filter(|_| main.local.is_none());
        let name =
            remote.map_or(main.name.clone(), |(remote, _)| format!("{remote}/{}", main.name));
        return Ok(Start { name, commit: main.tip().ok_or_else(none)?.clone(), base: None });
    };
    let name = typed.to_owned();
    if let Some(base) = refs.base(typed) {
        return Ok(Start {
            name,
            commit: base.tip().cloned().unwrap_or_default(),
            base: Some(base.name),
        });
    }
    let resolve = async |form: &str, revision: &str| {
        git.run(&["rev-parse", "-q", "--verify", form, "--end-of-options", revision]).await
    };
    let unknown = || {
        let message = format!("`{}` is no branch, tag or commit", text::fit(typed, 80));
        Error::Refused(message, "check --base, or run `git fetch` first")
    };
    let commit = resolve("-q", &format!("{typed}^{{commit}}")).await.map_err(|_| unknown())?;
    let full_name = resolve("--symbolic-full-name", typed).await.unwrap_or_default();
    let on_remote = || Some(full_name.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    let base = full_name.strip_prefix("refs/heads/").or_else(on_remote);
    // On a disk that ignores case, git also finds a branch by a name that it does not have.
    let base = base.map(|name| refs.base(name).ok_or_else(unknown)).transpose()?;
    Ok(Start { name, commit, base: base.map(|base| base.name) })
}

/// `start` is the commit of a new branch.
pub async fn add_worktree(git: &Git, folder: &Path, branch: &Branch, start: &str) -> Result {
    let (folder, name) = (&*folder.to_string_lossy(), branch.name.as_str());
    let tracked;
    let words: &[&str] = match &branch.origin {
        Origin::Exists(_) => &[folder, name],
        Origin::New => &["--no-track", "-b", name, folder, start],
        Origin::Remote(remote) => {
            tracked = format!("refs/remotes/{remote}");
            &["--track", "-b", name, folder, &tracked]
        }
    };
    git.run(&[&["worktree", "add", "-q"], words].concat()).await.map(drop)
}
