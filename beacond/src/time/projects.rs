//! What a time record's project is called today, and what tells it from another of that name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::git::{Folders, plain_name};
use crate::store::Site;

pub struct Projects(BTreeMap<Site, Names>);

#[derive(Clone)]
pub struct Names {
    pub project: String,
    pub label: String,
}

impl Projects {
    pub fn new(sites: BTreeSet<Site>, folders: &Folders) -> Projects {
        // Folders that the settings give one name are one project.
        let mut namesakes = BTreeMap::<String, BTreeSet<PathBuf>>::new();
        let mut names = BTreeMap::new();
        let mut unnamed = Vec::new();
        for site in sites {
            match (given_name(&site, folders), site.folder.clone().map(PathBuf::from)) {
                (None, Some(root)) => {
                    namesakes
                        .entry(plain_name(&root).to_lowercase())
                        .or_default()
                        .insert(root.clone());
                    unnamed.push((site, root));
                }
                (given, _) => {
                    let name = given.unwrap_or_else(|| site.project.clone());
                    names.insert(site, Names::plain(name));
                }
            }
        }
        for (site, root) in unnamed {
            let project = plain_name(&root);
            let all = &namesakes[&project.to_lowercase()];
            let label = if all.len() > 1 { own_end(&root, all) } else { project.clone() };
            names.insert(site, Names { project, label });
        }
        Projects(names)
    }

    pub fn of(&self, site: &Site) -> Names {
        self.0.get(site).cloned().unwrap_or_else(|| Names::plain(site.project.clone()))
    }
}

impl Names {
    fn plain(project: String) -> Names {
        Names { label: project.clone(), project }
    }
}

/// What it is called today, with no regard to others of that name.
pub fn present_name(site: &Site, folders: &Folders) -> String {
    let plain = || site.folder.as_ref().map(|root| plain_name(root.as_ref()));
    given_name(site, folders).or_else(plain).unwrap_or_else(|| site.project.clone())
}

/// What the settings call it.
fn given_name(site: &Site, folders: &Folders) -> Option<String> {
    let root = Path::new(site.folder.as_ref().or(site.cwd.as_ref())?);
    if let Some(cwd) = &site.cwd {
        return folders.given_name(cwd.as_ref(), root);
    }
    // Only its stored name tells which part or worktree of the repository it ran in.
    let of_root = folders.given_name(root, root);
    let may_be_its_own = |(folder, name): &(PathBuf, String)| {
        folder.starts_with(root) && folder != root || of_root.is_none() && *name == site.project
    };
    let keeps_name =
        site.project != plain_name(root) && folders.given_names().iter().any(may_be_its_own);
    if keeps_name { Some(site.project.clone()) } else { of_root }
}

/// The shortest end of a path that none of the others has, in any letter case.
fn own_end(folder: &Path, all: &BTreeSet<PathBuf>) -> String {
    let lower = |path: &Path| PathBuf::from(path.to_string_lossy().to_lowercase());
    let mut ends = folder.ancestors().skip(2).filter_map(|above| folder.strip_prefix(above).ok());
    let end =
        ends.find(|end| all.iter().filter(|other| lower(other).ends_with(lower(end))).count() == 1);
    end.unwrap_or(folder).to_string_lossy().into_owned()
}
