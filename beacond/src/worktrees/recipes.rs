//! The one gate for a repository's commands.

use std::path::PathBuf;

use beacon_proto::Reason;
use beacon_proto::v1::Finding;
use beacon_system::files;

use super::{Overview, Worktrees};
use crate::base::api_error::{ApiError, Result};
use crate::base::blocking;
use crate::config::recipe::{self, Recipe};

use crate::git::Repository;

const MAX_BYTES: u64 = 64 << 10;

impl Overview {
    pub fn recipe_file(&self) -> PathBuf {
        self.main_checkout().join(recipe::FILE)
    }

    /// To be shown. Only what [`Worktrees::approved_recipe`] gives may be run.
    pub async fn unapproved_recipe(&self) -> Result<Recipe> {
        let file = self.recipe_file();
        let read = blocking::look(&file, |file| match file.metadata() {
            Ok(it) if !it.is_file() || it.len() > MAX_BYTES => {
                Err(std::io::Error::other("it must be a file of at most 64 KiB"))
            }
            _ => files::read_optional(file),
        });
        let text = read.await.map_err(|error| error.to_string());
        text.and_then(|text| Recipe::parse(&text.unwrap_or_default())).map_err(|error| {
            let message = format!("{}: {error}", file.display());
            ApiError::new(Reason::BadRepositoryFile, message, "mend that file")
        })
    }
}

impl Worktrees {
    /// Commands that have gone are a change too, or work would land unchecked.
    pub fn is_approved(&self, overview: &Overview, recipe: &Recipe) -> bool {
        let approved = self.ledger.borrow().approvals.get(&overview.repository.root).cloned();
        approved.map_or(!recipe.has_commands(), |digest| digest == recipe.digest())
    }

    /// Checks stop when their file changes, which must not go unsaid.
    pub async fn recipe_findings(&self) -> Vec<Finding> {
        let roots = Vec::from_iter(self.ledger.borrow().approvals.keys().cloned());
        let mut findings = Vec::new();
        for root in roots {
            let obstacle = match self.overview_around(&root).await {
                Ok((overview, _)) => self.approved_recipe(&overview).await.err(),
                Err(error) if error.reason == Reason::GitFailed => {
                    Some(error.after(&format!("{} cannot be read: ", root.display())))
                }
                Err(_) => None,
            };
            if let Some(error) = obstacle {
                let message = format!("no check runs, because {}", error.message);
                findings.push(Finding::notice("checks", message).with_fix(error.hint));
            }
        }
        findings
    }

    pub fn has_approval(&self, repository: &Repository) -> bool {
        self.ledger.borrow().approvals.contains_key(&repository.root)
    }

    /// The file is read once, so what is run is the very text that was approved.
    pub async fn approved_recipe(&self, overview: &Overview) -> Result<Recipe> {
        let recipe = overview.unapproved_recipe().await?;
        if self.is_approved(overview, &recipe) {
            return Ok(recipe);
        }
        let (change, hint) = match recipe.has_commands() {
            true => (
                "are new or have changed",
                "read and approve them with `beacon trust` in that folder",
            ),
            false => (
                "have gone",
                "bring them back, or do without them by `beacon trust` in that folder",
            ),
        };
        let message = format!("the commands in {} {change}", overview.recipe_file().display());
        Err(ApiError::new(Reason::Untrusted, message, hint))
    }
}
