//! The folder that an agent works in.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    pub cwd: String,
    pub project: String,
}

impl Folder {
    /// Whether this names a repository for a folder that `other` calls only by its own name.
    pub(crate) fn improves_on(&self, other: &Folder) -> bool {
        let is_own_name = std::path::Path::new(&other.cwd).ends_with(&other.project);
        self.cwd == other.cwd && self.project != other.project && is_own_name
    }
}
