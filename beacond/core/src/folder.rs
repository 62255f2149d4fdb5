//! The folder that an agent works in.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folder {
    pub cwd: String,
    pub project: String,
}
