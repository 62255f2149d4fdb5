//! A worktree's files as a git tree, with uncommitted work and new files, and without ignored ones.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use beacon_system::digest;

use super::command::{Git, Oid, join_names, name_as_text, split_names};
use super::error::Result;
use super::repository::Worktree;
use super::shadow::Shadow;
use super::status;
use super::submodules::{self, Edited};
use crate::base::blocking;

/// Past any of these, a changed file has a stub in its place.
const MAX_FILE_BYTES: u64 = 5 << 20;
const MAX_TOTAL_BYTES: u64 = 100 << 20;
const MAX_FILES: usize = 5000;
/// More files than this share one stub.
const MAX_STUBS: usize = 200;
/// A change of size or time tells that such a file has changed. Another filter may drop the change.
const FAITHFUL_FILTER: &[u8] = b"lfs";

#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub tree: Oid,
    pub uncommitted: Vec<String>,
    pub unmerged: Vec<String>,
    /// Files that have been written to, and that only their filter could tell to have changed.
    pub in_doubt: Vec<String>,
    pub edited_submodules: Vec<String>,
}

/// One line of git's status.
struct Entry {
    staged: u8,
    unstaged: u8,
    name: Vec<u8>,
    is_filtered: bool,
}

/// What is to be done to the copy of the index.
#[derive(Default)]
struct Edits {
    read: Vec<Vec<u8>>,
    deleted: Vec<Vec<u8>>,
    /// Each with its size and time.
    stubbed: Vec<(Vec<u8>, String)>,
}

impl Shadow {
    pub async fn snapshot(&self, worktree: &Worktree) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        if !worktree.is_missing {
            let (git, has_filters) = Git::quiet(&worktree.folder).without_filters().await?;
            let listed = git.bytes(&status::OWN_FILES, &[]).await?;
            let mut entries = Vec::from_iter(status::work_lines(&listed).filter_map(Entry::parse));
            let edited = submodules::edited(&worktree.folder).await?;
            entries.retain(|entry| edited.iter().all(|it| it.name.as_bytes() != entry.name));
            let git = self
                .writing_here(git)
                .variable("GIT_INDEX_FILE", self.path("index"))
                .setting("core.splitIndex", "false")
                .setting("core.safecrlf", "false");
            if has_filters && !entries.is_empty() {
                snapshot.in_doubt = self.sort_out_filtered(&git, worktree, &mut entries).await?;
            }
            let names = |wanted: fn(&Entry) -> bool| {
                entries.iter().filter(|it| wanted(it)).map(|it| name_as_text(&it.name)).collect()
            };
            snapshot.uncommitted = names(|_| true);
            snapshot.unmerged = names(Entry::is_unmerged);
            snapshot.edited_submodules = edited.iter().map(|it| it.name.clone()).collect();
            snapshot.uncommitted.extend(snapshot.edited_submodules.clone());
            if !snapshot.uncommitted.is_empty() {
                snapshot.tree = self.write_tree(&git, worktree, entries, &edited).await?;
                return Ok(snapshot);
            }
        }
        snapshot.tree = self.tree_or_nothing(worktree.head.as_deref()).await?;
        Ok(snapshot)
    }

    /// The empty tree stands for no commit.
    pub async fn tree_or_nothing(&self, commit: Option<&str>) -> Result<Oid> {
        match commit {
            Some(commit) => self.git().tree_of(commit).await,
            None => self.git().run(&["mktree"]).await,
        }
    }

    /// With no filter run, each filtered file that git looks into seems changed. Those whose size
    /// and time are as in the index are not. It gives the files that stay in doubt.
    async fn sort_out_filtered(
        &self,
        git: &Git,
        worktree: &Worktree,
        entries: &mut Vec<Entry>,
    ) -> Result<Vec<String>> {
        // git looks into no file that is older than its index.
        self.copy_index(worktree, Some(SystemTime::now() + Duration::from_secs(2))).await?;
        let names = join_names(entries.iter().map(|entry| &entry.name));
        // The attributes in the index say how the files there were stored.
        let attributes =
            git.bytes(&["check-attr", "--cached", "--stdin", "-z", "filter"], &names).await?;
        let fields = Vec::from_iter(attributes.split(|byte| *byte == 0));
        let filters = Vec::from_iter(fields.chunks_exact(3).map(|fields| fields[2]));
        let is_filter = |value: &[u8]| !matches!(value, b"unspecified" | b"unset" | b"set");
        if !filters.iter().any(|value| is_filter(value)) {
            return Ok(Vec::new());
        }
        let words = ["diff-files", "--name-only", "-z", "--ignore-submodules"];
        let written = git.bytes(&words, &[]).await?;
        let written = HashSet::<_>::from_iter(split_names(&written));
        let mut in_doubt = Vec::new();
        for (entry, filter) in entries.iter_mut().zip(filters) {
            entry.is_filtered = is_filter(filter);
            if !entry.is_filtered || entry.unstaged != b'M' {
                continue;
            }
            if !written.contains(&entry.name[..]) {
                entry.unstaged = b' ';
            } else if filter != FAITHFUL_FILTER && entry.staged == b' ' {
                in_doubt.push(name_as_text(&entry.name));
            }
        }
        entries.retain(|entry| [entry.staged, entry.unstaged] != [b' '; 2]);
        Ok(in_doubt)
    }

    /// The copy has the index's own time unless one is given, since git goes by that.
    async fn copy_index(&self, worktree: &Worktree, time: Option<SystemTime>) -> Result {
        let (index, copy) = (worktree.private.join("index"), self.path("index"));
        let work = move || {
            let Ok(original) = index.metadata() else { return Ok(()) };
            fs::copy(index, &copy)?;
            File::options()
                .write(true)
                .open(copy)?
                .set_modified(time.unwrap_or(original.modified()?))
        };
        Ok(blocking::patiently(&worktree.private, work).await?)
    }

    async fn write_tree(
        &self,
        git: &Git,
        worktree: &Worktree,
        entries: Vec<Entry>,
        submodules: &[Edited],
    ) -> Result<Oid> {
        self.copy_index(worktree, None).await?;
        let folder = worktree.folder.clone();
        let plan = move || Ok(Edits::plan(&folder, entries));
        let Edits { read, deleted, stubbed } = blocking::patiently(&worktree.folder, plan).await?;
        let no_object = "0".repeat(worktree.head.as_ref().map_or(40, String::len));
        let line = |start: String, name: &[u8]| [start.as_bytes(), name].concat();
        let mut lines =
            Vec::from_iter(deleted.iter().map(|it| line(format!("0 {no_object}\t"), it)));
        for submodule in submodules {
            let id = submodule.stand_in(&worktree.folder, no_object.len()).await?;
            lines.push(line(format!("160000 {id}\t"), submodule.name.as_bytes()));
        }
        let stubs = self.write_stubs(&stubbed).await?;
        let stubs = stubs.iter().chain(stubs.last().into_iter().cycle());
        lines.extend(
            stubbed.iter().zip(stubs).map(|((it, _), id)| line(format!("100644 {id}\t"), it)),
        );
        if !lines.is_empty() {
            git.feed(&["update-index", "-z", "--index-info"], &join_names(lines)).await?;
        }
        if !read.is_empty() {
            let words = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
            git.feed(&words, &join_names(read)).await?;
        }
        // A partial clone lacks some.
        git.run(&["write-tree", "--missing-ok"]).await
    }

    /// A stub is binary, and changes when its file does. The last stands for all that are left.
    async fn write_stubs(&self, stubbed: &[(Vec<u8>, String)]) -> Result<Vec<Oid>> {
        if stubbed.is_empty() {
            return Ok(Vec::new());
        }
        let stamps = Vec::from_iter(stubbed.iter().map(|(_, stamp)| stamp.as_str()));
        let (own, rest) = stamps.split_at(stamps.len().min(MAX_STUBS));
        let texts = own.iter().map(|stamp| digest::of(&[stamp])).chain([digest::of(rest)]);
        let stub = |(index, text)| (self.path(&format!("stub{index}")), format!("\0{text}"));
        let stubs: Vec<(PathBuf, String)> = texts.enumerate().map(stub).collect();
        let paths =
            String::from_iter(stubs.iter().map(|(path, _)| format!("{}\n", path.display())));
        let write = move || stubs.iter().try_for_each(|(path, text)| fs::write(path, text));
        blocking::patiently(&self.path(""), write).await?;
        let words = ["hash-object", "-w", "--no-filters", "--stdin-paths"];
        Ok(self
            .writing_here(self.git())
            .feed(&words, paths.as_bytes())
            .await?
            .lines()
            .map(str::to_owned)
            .collect())
    }
}

impl Entry {
    fn parse(line: &[u8]) -> Option<Entry> {
        let [staged, unstaged, b' ', name @ ..] = line else { return None };
        Some(Entry {
            staged: *staged,
            unstaged: *unstaged,
            name: name.to_vec(),
            is_filtered: false,
        })
    }

    fn is_unmerged(&self) -> bool {
        matches!([self.staged, self.unstaged], [b'U', _] | [_, b'U'] | [b'A', b'A'] | [b'D', b'D'])
    }
}

impl Edits {
    fn plan(folder: &Path, entries: Vec<Entry>) -> Edits {
        let mut edits = Edits::default();
        let mut total = 0;
        // A name that ends in a slash is another repository.
        for entry in
            entries.into_iter().filter(|it| it.unstaged != b' ' && !it.name.ends_with(b"/"))
        {
            let file = match entry.unstaged {
                b'D' if !entry.is_unmerged() => Err(io::ErrorKind::NotFound.into()),
                _ => folder.join(OsStr::from_bytes(&entry.name)).symlink_metadata(),
            };
            let Ok(file) = file else {
                edits.deleted.push(entry.name);
                continue;
            };
            let fits = file.len() <= MAX_FILE_BYTES
                && total + file.len() <= MAX_TOTAL_BYTES
                && edits.read.len() < MAX_FILES;
            if file.is_file() && (entry.is_filtered || !fits) {
                let stamp = format!("{} {}.{}", file.len(), file.mtime(), file.mtime_nsec());
                edits.stubbed.push((entry.name, stamp));
            } else {
                total += file.len();
                edits.read.push(entry.name);
            }
        }
        edits
    }
}
