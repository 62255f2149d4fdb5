//! A repository's branches, and which of them a branch is to land on.

use std::collections::BTreeMap;

use super::command::{Git, Oid};
use super::error::Result;
use super::head::MAIN_BRANCHES;

/// Any other remote may be a place to deploy to, where a push lands nothing.
const USUAL_REMOTES: [&str; 2] = ["origin", "upstream"];

#[derive(Clone, Debug, Default)]
pub struct Refs {
    pub local: BTreeMap<String, Oid>,
    /// By the branch's name, each remote that has it, with `origin` first.
    remote: BTreeMap<String, Vec<(String, Oid)>>,
    /// The remote that each local branch tracks, or nothing.
    tracked: BTreeMap<String, String>,
    /// What the remotes call their main branches, with `origin`'s first.
    remote_mains: Vec<String>,
}

/// A branch that work lands on, here and on the remotes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Base {
    pub name: String,
    pub local: Option<Oid>,
    pub remotes: Vec<(String, Oid)>,
}

impl Refs {
    pub async fn read(git: &Git) -> Result<Refs> {
        let format = "--format=%(objectname) %(refname) %(symref) %(upstream:remotename)";
        let listed = git.run(&["for-each-ref", format, "refs/heads", "refs/remotes"]).await?;
        let mut refs = Refs::default();
        let mut lines = Vec::from_iter(listed.lines());
        lines.sort_by_key(|line| !line.contains(" refs/remotes/origin/"));
        for line in lines {
            let [id, name, target, tracked] = Vec::from_iter(line.splitn(4, ' '))[..] else {
                continue;
            };
            match (name.strip_prefix("refs/heads/"), on_remote(name)) {
                (Some(branch), _) => {
                    refs.local.insert(branch.to_owned(), id.to_owned());
                    refs.tracked.insert(branch.to_owned(), tracked.to_owned());
                }
                (_, Some((_, "HEAD"))) => {
                    refs.remote_mains.extend(on_remote(target).map(|(_, main)| main.to_owned()));
                }
                (_, Some((remote, branch))) => {
                    let copies = refs.remote.entry(branch.to_owned()).or_default();
                    copies.push((remote.to_owned(), id.to_owned()));
                }
                _ => {}
            }
        }
        Ok(refs)
    }

    pub fn on_remotes(&self, branch: &str) -> &[(String, Oid)] {
        self.remote.get(branch).map_or(&[], Vec::as_slice)
    }

    /// `None` if neither this repository nor a remote has it.
    pub fn base(&self, name: &str) -> Option<Base> {
        let (local, copies) = (self.local.get(name).cloned(), self.on_remotes(name));
        let counts = |(remote, _): &&(String, Oid)| {
            USUAL_REMOTES.contains(&remote.as_str()) || self.tracked.get(name) == Some(remote)
        };
        let mut remotes = Vec::from_iter(copies.iter().filter(counts).cloned());
        if local.is_none() && remotes.is_empty() {
            remotes.extend(copies.first().cloned());
        }
        Some(Base { name: name.to_owned(), local, remotes }).filter(|base| base.tip().is_some())
    }

    /// The main branch is the one that a remote or the bare repository names, else one of a usual
    /// name, else the one that is checked out.
    pub fn main(&self, of_bare: Option<&str>, checked_out: Option<&str>) -> Option<Base> {
        let named = self.remote_mains.iter().map(String::as_str).chain(of_bare);
        let usual = MAIN_BRANCHES.into_iter().filter(|name| self.local.contains_key(*name));
        named
            .chain(usual)
            .chain(MAIN_BRANCHES)
            .chain(["develop"])
            .chain(checked_out)
            .find_map(|name| self.base(name))
    }
}

impl Base {
    pub fn tip(&self) -> Option<&Oid> {
        self.local.as_ref().or(self.remotes.first().map(|(_, id)| id))
    }

    /// The local one first, and each only once.
    pub fn tips(&self) -> Vec<&str> {
        let mut tips = Vec::new();
        for id in self.local.iter().chain(self.remotes.iter().map(|(_, id)| id)) {
            if !tips.contains(&id.as_str()) {
                tips.push(id.as_str());
            }
        }
        tips
    }
}

/// The remote and the branch.
fn on_remote(reference: &str) -> Option<(&str, &str)> {
    reference.strip_prefix("refs/remotes/")?.split_once('/')
}
