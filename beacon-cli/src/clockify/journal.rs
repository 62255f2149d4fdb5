//! Which work each entry stands for. Its bounds do not tell, since it is rounded and may span gaps.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use beacon_system::{Paths, files, ranges};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

const KEPT: usize = 10_000;

#[derive(Clone, Deserialize, Serialize)]
pub struct Posting {
    /// Clockify's id.
    pub project: String,
    pub seconds: Range<i64>,
    /// In milliseconds.
    pub work: Vec<Range<i64>>,
}

impl Posting {
    /// What rounding has left unbilled.
    pub fn left_over_ms(&self) -> i64 {
        ranges::length(&self.work) as i64 - (self.seconds.end - self.seconds.start) * 1000
    }
}

/// It is written before anything is sent, so a posting counts only if Clockify has its entry.
pub struct Journal {
    path: PathBuf,
    postings: HashMap<(String, Range<i64>), Vec<Range<i64>>>,
}

impl Journal {
    pub fn read(paths: &Paths) -> Result<Journal> {
        let path = paths.state.join("clockify.json");
        let text = files::read_optional(&path).map_err(|error| Error::file(&path, error))?;
        let all: Vec<Posting> = serde_json::from_str(text.as_deref().unwrap_or("[]"))
            .map_err(|error| Error::file(&path, error))?;
        Ok(Journal {
            path,
            postings: all.into_iter().map(|it| ((it.project, it.seconds), it.work)).collect(),
        })
    }

    /// `None` for an entry that the person, or another machine, has made or changed.
    pub fn find(&self, project: &str, seconds: &Range<i64>) -> Option<Posting> {
        let work = self.postings.get(&(project.to_owned(), seconds.clone()))?.clone();
        Some(Posting { project: project.to_owned(), seconds: seconds.clone(), work })
    }

    /// Those whose work was too short for an entry. They count with none.
    pub fn rounded_away(&self, project: &str) -> impl Iterator<Item = Posting> {
        let keys =
            self.postings.keys().filter(move |(own, seconds)| own == project && seconds.is_empty());
        keys.filter_map(|(project, seconds)| self.find(project, seconds))
    }

    pub fn add(mut self, planned: Vec<Posting>) -> Result {
        let kept = KEPT + planned.len();
        for Posting { project, seconds, work } in planned {
            let is_empty = seconds.is_empty();
            let known = self.postings.entry((project, seconds)).or_default();
            known.retain(|_| is_empty);
            known.extend(work);
        }
        let posting = |((project, seconds), work)| Posting { project, seconds, work };
        let mut all = Vec::from_iter(self.postings.into_iter().map(posting));
        all.sort_by_key(|it| std::cmp::Reverse(it.seconds.start));
        all.truncate(kept);
        let write = || files::replace(&self.path, &serde_json::to_vec(&all)?);
        write().map_err(|error| Error::file(&self.path, error))
    }
}
