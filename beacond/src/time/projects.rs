//! What a time record's project is called today, and what tells it from another of that name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::folders::{Folders, plain_name};

/// By the stored name and folder.
pub struct Projects(BTreeMap<(String, String), Names>);

#[derive(Clone)]
pub struct Names {
    pub project: String,
    pub label: String,
}

impl Projects {
    pub fn new(stored: Vec<(String, String)>, folders: &Folders) -> Projects {
        // Folders that the settings give one name are one project.
        let given =
            |(project, folder): &(String, String)| match *project == plain_name(folder.as_ref()) {
                true => folders.given_name(folder.as_ref()),
                false => Some(project.clone()),
            };
        let mut namesakes = BTreeMap::<String, BTreeSet<PathBuf>>::new();
        for (project, folder) in stored.iter().filter(|pair| given(pair).is_none()) {
            namesakes.entry(project.clone()).or_default().insert(folder.into());
        }
        let named = |pair: (String, String)| {
            let names = match (given(&pair), namesakes.get(&pair.0)) {
                (Some(name), _) => Names::plain(name),
                (None, Some(all)) if all.len() > 1 => {
                    Names { project: pair.0.clone(), label: own_end(pair.1.as_ref(), all) }
                }
                (None, _) => Names::plain(pair.0.clone()),
            };
            (pair, names)
        };
        Projects(stored.into_iter().map(named).collect())
    }

    pub fn of(&self, project: &str, folder: Option<&str>) -> Names {
        let known = folder.and_then(|folder| self.0.get(&(project.to_owned(), folder.to_owned())));
        known.cloned().unwrap_or_else(|| Names::plain(project.to_owned()))
    }

    pub fn into_names(self) -> impl Iterator<Item = String> {
        self.0.into_values().flat_map(|names| [names.project, names.label])
    }
}

impl Names {
    fn plain(project: String) -> Names {
        Names { label: project.clone(), project }
    }
}

/// The shortest end of a path that none of the others has.
fn own_end(folder: &Path, all: &BTreeSet<PathBuf>) -> String {
    let mut ends = folder.ancestors().skip(2).filter_map(|above| folder.strip_prefix(above).ok());
    let end = ends.find(|end| all.iter().filter(|other| other.ends_with(end)).count() == 1);
    end.unwrap_or(folder).to_string_lossy().into_owned()
}
