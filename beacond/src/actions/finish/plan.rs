//! Says what finishing a worktree would do.

use beacon_core::Collision;
use beacon_proto::v1::{FinishResult, FinishWorktreeResponse};
use beacon_system::{duration, text};

use super::{Aim, Finish};
use crate::base::api_error::Result;
use crate::git::landing::{self, Method};
use crate::git::submodules;

const MAX_NAMES: usize = 8;

impl Finish<'_> {
    pub(super) async fn plan(&self) -> Result<FinishWorktreeResponse> {
        let mut steps = match self.aim {
            Aim::Land(_) | Aim::PullRequest => self.steps_to_land(),
            Aim::Discard => vec![self.what_is_dropped()],
            Aim::Remove => {
                vec![format!(
                    "Land nothing, since all of its work is on {}, here or on a remote",
                    self.base.name
                )]
            }
        };
        if self.aim != Aim::PullRequest {
            steps.extend(self.steps_to_remove().await?);
        }
        let (result, warnings) = (FinishResult::Planned.into(), self.warnings().await?);
        Ok(FinishWorktreeResponse { result, steps, warnings, ..self.response().await? })
    }

    async fn warnings(&self) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        let mut warn = |opening: &str, names: &[String]| {
            let warning = format!("{opening} {}", text::some_of(names, MAX_NAMES));
            if !names.is_empty() && !warnings.contains(&warning) {
                warnings.push(warning);
            }
        };
        if matches!(self.aim, Aim::Land(_) | Aim::PullRequest) {
            let conflicts = self.standing.conflicts.as_deref().unwrap_or_default();
            warn(&format!("It conflicts with {} in", self.base.name), conflicts);
            for session in self.sessions().await? {
                for Collision { label, files, .. } in &session.details.surroundings.collisions {
                    warn(&format!("It collides with {label} in"), files);
                }
            }
        }
        if matches!(self.aim, Aim::Land(_)) && !self.worktree.is_missing {
            let mut moved = submodules::declared(&self.worktree.folder).await?;
            moved.retain(|name| self.standing.touched.contains(name));
            warn("Afterwards your checkout needs `git submodule update` for", &moved);
        }
        if self.aim == Aim::Land(Method::Squash) {
            let (base, tip) = (&self.base.name, self.standing.tip.as_deref().unwrap_or_default());
            let opening = format!(
                "Afterwards run `git rebase --onto {base} {tip:.12}` in what was started on it:"
            );
            warn(&opening, &self.stacked());
        }
        if self.aim == Aim::Discard {
            warn("Its commits are also in what was started on it:", &self.stacked());
        }
        if self.worktree.is_missing {
            let folder = [self.worktree.folder.display().to_string()];
            warn(
                "If you have moved it, run `git worktree repair` there first, since nothing is left in",
                &folder,
            );
        } else if self.aim != Aim::Discard {
            let overlooked = landing::overlooked(&self.worktree.folder).await?;
            warn("No edit will land that git is told to overlook, as in", &overlooked);
        }
        Ok(warnings)
    }

    fn steps_to_land(&self) -> Vec<String> {
        let (base, files) = (&self.base.name, &self.standing.snapshot.uncommitted);
        let commits = text::count(self.standing.ahead + u32::from(!files.is_empty()), "commit");
        let commit = format!(
            "Commit {} as `{}`: {}",
            text::count(files.len(), "file"),
            text::fit(&self.commit_message(), 60),
            text::some_of(files, MAX_NAMES)
        );
        let combine = match self.aim {
            Aim::Land(Method::Rebase) => format!("Rebase {commits} onto {base}"),
            Aim::Land(Method::Squash) => format!("Squash {commits} onto {base}"),
            Aim::Land(Method::Merge) => format!("Merge {commits} into {base}"),
            _ => format!("Try {commits} together with {base}"),
        };
        let check = |check: &String| {
            let setup = self.recipe.setup.as_deref().map(|setup| format!("{} and ", quoted(setup)));
            format!(
                "Run {}{} on the result, in a scratch worktree",
                setup.unwrap_or_default(),
                quoted(check)
            )
        };
        let last = match self.aim {
            Aim::PullRequest => format!("Push {}, and open a pull request for {base}", self.name()),
            _ => format!("Move {base} to the result"),
        };
        let steps = [
            (!files.is_empty()).then_some(commit),
            Some(combine),
            self.recipe.check.as_ref().map(check),
            Some(last),
        ];
        steps.into_iter().flatten().collect()
    }

    fn what_is_dropped(&self) -> String {
        let files = self.standing.snapshot.uncommitted.len();
        format!(
            "Drop {} and {}",
            text::count(self.standing.ahead, "commit"),
            text::count(files, "uncommitted file")
        )
    }

    async fn steps_to_remove(&self) -> Result<Vec<String>> {
        let mut steps = Vec::new();
        for session in
            self.sessions().await?.iter().filter(|it| it.is_live() && !it.is_only_reported())
        {
            let pane = session.pane().map(|pane| format!(", and close pane {}", pane.id));
            steps.push(format!(
                "End {}{}",
                beacon_agents::label(session.agent.name()),
                pane.unwrap_or_default()
            ));
        }
        let teardown = self.recipe.teardown.as_ref().filter(|_| !self.request.skip_teardown);
        steps.extend(teardown.map(|teardown| format!("Run {}", quoted(teardown))));
        let branch =
            self.worktree.branch.as_ref().map(|branch| format!(" and the branch {branch}"));
        let kept = duration::exact(self.actions.config.get().worktrees.keep_removed);
        let folder = self.worktree.folder.display();
        steps.push(format!(
            "Remove {folder}{}, with {kept} to undo that",
            branch.unwrap_or_default()
        ));
        Ok(steps)
    }
}

fn quoted(command: &str) -> String {
    format!("`{}`", text::line(&command.trim().replace('\n', " ⏎ ")))
}
