//! The link through which hook lines find Beacon's programs, wherever this machine has them.

use std::path::{Path, PathBuf};

use beacon_agents::seam::PROGRAMS_LINK;
use beacon_system::{Paths, files};

use super::plan::{Change, Link, Plan};
use super::program_path;
use crate::error::Result;
use crate::folder;

const HOOK: &str = "beacon-hook";

fn path(paths: &Paths) -> PathBuf {
    paths.home.join(PROGRAMS_LINK)
}

/// Whether a hook line that names no fixed path finds a program.
pub fn hooks_find_program(paths: &Paths) -> bool {
    folder::exists(&path(paths).join(HOOK)) || folder::programs(HOOK).next().is_some()
}

impl Plan<'_> {
    pub fn add_link(&mut self) -> Result {
        let program = program_path(HOOK)?;
        let link = path(self.paths);
        if folder::real(&link.join(HOOK)) != folder::real(&program) {
            self.link = program.parent().map(|programs| Link::To(programs.to_owned()));
            self.announce(link, Change::Write);
        }
        Ok(())
    }

    pub fn remove_link(&mut self) -> Result {
        let link = path(self.paths);
        if folder::read(&link, Path::is_symlink)? {
            self.link = Some(Link::Removed);
            self.announce(link, Change::Remove);
        }
        Ok(())
    }

    pub(super) fn apply_link(&mut self) {
        let Some(wanted) = self.link.take() else { return };
        let link = path(self.paths);
        let change = move |link: &Path| {
            files::remove_optional(link)?;
            let Link::To(programs) = wanted else { return Ok(()) };
            link.parent().map(files::create_private_dir).transpose()?;
            std::os::unix::fs::symlink(programs, link)
        };
        if !self.attempt(|_| folder::write(&link, change)) {
            self.unannounce(&link);
        }
    }
}
