//! Takes a worktree and its branch out of a repository so that they can be put back.
//!
//! Each step may be repeated, so a removal or a return that was cut short can be run again.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use beacon_system::files;

use super::command::{Git, join_names, name_as_text, split_names};
use super::error::{Error, Result};
use super::repository::Worktree;
use super::shadow::quoted;
use crate::base::blocking;

/// What is kept of one worktree.
#[derive(Clone)]
pub struct Remains {
    /// In Beacon's own folder.
    home: PathBuf,
    /// For the files, if the worktree is on another disk than that.
    beside: PathBuf,
    folder: PathBuf,
    /// Where git kept its `HEAD`, its index and its submodules.
    private: PathBuf,
}

impl Remains {
    pub fn new(parent: &Path, id: &str, folder: &Path, private: &Path) -> Remains {
        Remains {
            home: parent.join(id),
            beside: folder.with_file_name(".beacon-removed").join(id),
            folder: folder.to_owned(),
            private: private.to_owned(),
        }
    }

    /// Saves what only the branch and the index keep from `git gc`, and the branch's settings.
    pub async fn save(
        &self,
        git: &Git,
        worktree: &Worktree,
        tips: &[&str],
        landed: &[&str],
    ) -> Result {
        let home = self.home.clone();
        blocking::at_length(move || files::create_private_dir(&home)).await?;
        let mut wanted = String::from_iter(tips.iter().map(|id| format!("{id}\n")));
        // An index with a conflict has no tree, and then holds nothing new.
        if !worktree.is_missing
            && let Ok(index) = git.at(&worktree.folder).run(&["write-tree"]).await
        {
            wanted += &format!("{index}\n");
        }
        wanted
            .extend(landed.iter().flat_map(|id| [format!("^{id}\n"), format!("^{id}^{{tree}}\n")]));
        let pack = self.home.join("objects").to_string_lossy().into_owned();
        // git writes a pack among the objects first, and they may be on another disk.
        let quiet = Git::quiet(git.folder());
        let objects =
            quiet.run(&["rev-parse", "--path-format=absolute", "--git-path", "objects"]).await?;
        let packing = quiet.clone().variable("GIT_OBJECT_DIRECTORY", &self.home);
        let packing =
            packing.variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", quoted(objects.as_ref()));
        packing
            .feed(
                &["pack-objects", "-q", "--revs", "--missing=allow-any", &pack],
                wanted.as_bytes(),
            )
            .await?;

        let start = format!("branch.{}.", worktree.branch.as_deref().unwrap_or_default());
        let settings = quiet.bytes(&["config", "--local", "--list", "-z"], &[]).await?;
        let is_its = |entry: &&[u8]| {
            let rest = entry.strip_prefix(start.as_bytes()).unwrap_or(b".");
            !rest.split(|byte| *byte == b'\n').next().unwrap_or_default().contains(&b'.')
        };
        let settings = join_names(split_names(&settings).filter(is_its));
        let file = self.home.join("branch");
        Ok(blocking::at_length(move || files::replace(&file, &settings)).await?)
    }

    pub async fn take_out(&self) -> Result {
        let remains = self.clone();
        let take_out = move || {
            let Remains { home, beside, folder, private } = &remains;
            files::create_private_dir(home)?;
            if remains.kept_files().is_none() && folder.exists() {
                match fs::rename(folder, home.join("files")) {
                    Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {
                        files::create_private_dir(beside)?;
                        fs::write(beside.with_file_name(".gitignore"), "*\n")?;
                        fs::rename(folder, beside.join("files"))?;
                    }
                    other => other?,
                }
            }
            remains.is_its_own().then(|| move_folder(private, &home.join("private"))).transpose()
        };
        Ok(blocking::at_length(take_out).await.map(drop)?)
    }

    /// Another worktree may have been given the name since.
    fn is_its_own(&self) -> bool {
        let link = fs::read_to_string(self.private.join("gitdir")).unwrap_or_default();
        self.private.exists() && (link.is_empty() || !self.private.join(link.trim()).exists())
    }

    fn kept_files(&self) -> Option<PathBuf> {
        [&self.home, &self.beside].map(|it| it.join("files")).into_iter().find(|it| it.exists())
    }

    /// Gives the repository whatever it has dropped since.
    pub async fn return_objects(&self, git: &Git) -> Result {
        let is_pack = |file: &PathBuf| file.extension().is_some_and(|it| it == "pack");
        let open = move |home: &Path| {
            let files = home.read_dir()?.flatten().map(|entry| entry.path());
            files.filter(is_pack).map(File::open).collect::<io::Result<Vec<_>>>()
        };
        for pack in blocking::look(&self.home, open).await? {
            git.clone().reading(pack).run(&["unpack-objects", "-q"]).await?;
        }
        Ok(())
    }

    pub async fn return_settings(&self, git: &Git) -> Result {
        let settings = blocking::look(&self.home.join("branch"), |file| fs::read(file)).await?;
        for entry in split_names(&settings).map(name_as_text) {
            let (name, value) = entry.split_once('\n').unwrap_or((&entry, "true"));
            git.run(&["config", "--local", "--replace-all", name, value]).await?;
        }
        Ok(())
    }

    /// Refuses if something else has taken its place.
    pub async fn check_place(&self) -> Result {
        let remains = self.clone();
        let taken = blocking::at_length(move || {
            let Remains { home, folder, private, .. } = &remains;
            let folder = Some(folder).filter(|it| it.exists() && remains.kept_files().is_some());
            let is_taken =
                home.join("private").exists() && private.exists() && !remains.is_its_own();
            Ok(folder.or(is_taken.then_some(private)).cloned())
        });
        taken.await?.map_or(Ok(()), |taken| {
            let message = format!("{} is in use again", taken.display());
            Err(Error::Refused(message, "finish or move that worktree first"))
        })
    }

    pub async fn put_back(&self, umask: u32) -> Result {
        let remains = self.clone();
        let put_back = move || {
            let Remains { home, folder, private, .. } = &remains;
            if home.join("private").exists() {
                create_folder(private.parent().unwrap_or(private), umask)?;
                move_folder(&home.join("private"), private)?;
            }
            if let Some(files) = remains.kept_files() {
                create_folder(folder.parent().unwrap_or(folder), umask)?;
                fs::rename(files, folder)?;
            }
            Ok(())
        };
        Ok(blocking::at_length(put_back).await?)
    }

    /// For good.
    pub async fn delete(&self) -> Result {
        let Remains { home, beside, .. } = self.clone();
        let delete = move || {
            delete_folder(&beside)?;
            let _ = files::remove_if_empty(beside.parent().unwrap_or(&beside), &[".gitignore"]);
            delete_folder(&home)
        };
        Ok(blocking::at_length(delete).await?)
    }
}

/// Only if it is still at this commit.
pub async fn delete_branch(git: &Git, branch: &str, tip: &str) -> Result {
    let reference = format!("refs/heads/{branch}");
    if git.run(&["rev-parse", "-q", "--verify", &reference]).await.is_ok_and(|now| now == tip) {
        git.run(&["branch", "-q", "-D", "--", branch]).await?;
    }
    Ok(())
}

/// Also one that holds read-only folders, as some package caches do.
pub fn delete_folder(folder: &Path) -> io::Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            Command::new("/bin/chmod").args(["-R", "u+rwX"]).arg(folder).output()?;
            fs::remove_dir_all(folder)
        }
        other => other,
    }
}

/// With its parents, and with the modes that the person's shell would give them.
pub fn create_folder(folder: &Path, umask: u32) -> io::Result<()> {
    let missing = Vec::from_iter(folder.ancestors().take_while(|it| !it.exists()));
    fs::create_dir_all(folder)?;
    let mode = fs::Permissions::from_mode(0o777 & !umask);
    missing.into_iter().try_for_each(|it| fs::set_permissions(it, mode.clone()))
}

/// `to` appears whole or not at all, and if it is there already it counts.
fn move_folder(from: &Path, to: &Path) -> io::Result<()> {
    if !to.exists() {
        match fs::rename(from, to) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
            other => return other,
        }
        let draft = to.with_added_extension("beacon-draft");
        delete_folder(&draft)?;
        let copied = Command::new("/bin/cp").arg("-RPp").args([from, &draft]).output()?;
        if !copied.status.success() {
            delete_folder(&draft)?;
            return Err(io::Error::other(String::from_utf8_lossy(&copied.stderr).into_owned()));
        }
        fs::rename(draft, to)?;
    }
    delete_folder(from)
}
