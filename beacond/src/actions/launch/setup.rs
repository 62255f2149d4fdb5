//! Runs a repository's `setup` in the agent's own pane, and then the agent in its place.

use std::time::Duration;

use beacon_core::Pane;
use beacon_proto::Reason;
use beacon_system::{process, text};

use super::Launch;
use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::base::hang_up::HangUp;
use crate::base::shell::Shell;
use crate::places::{Caller, Program};
use crate::store::ledger::{Phase, Record};

/// It writes its own verdict, because a server may show a pane as dead before it knows the status.
const SHOW_AND_RUN: &str = r#"printf '$ %s\n' "$1"; /bin/sh -c "$1"; printf '\n%s%s\n' "$0" $?"#;
const VERDICT: &str = "setup exited with ";
const POLL: Duration = Duration::from_millis(25);
const MAX_LINES: usize = 40;

impl Actions {
    pub(super) async fn open_after_setup(
        &self,
        launch: &Launch,
        (setup, shell): (&str, &Shell),
        record: &mut Record,
        caller: &Caller,
        hang_up: &HangUp,
    ) -> Result<Pane> {
        // A daemon that was killed has left its set-up running.
        if let Phase::SettingUp(Some(left)) = &record.phase {
            self.close_pane(&left.into()).await;
        }
        let server = self.places.server_of(caller).await?;
        let words = ["/bin/sh", "-c", SHOW_AND_RUN, VERDICT, setup].map(str::to_owned);
        let command = launch.running(&server, shell.umask_words().into_iter().chain(words));
        let held = self.open_pane(launch, &command, server, caller).await?;
        let pane = &held.pane;
        record.phase = Phase::SettingUp(Some(pane.into()));
        let setting_up = async {
            self.worktrees.save(record).await?;
            self.until_ended(pane).await
        };
        let ended = tokio::select! {
            ended = setting_up => ended,
            () = hang_up.happens() => Err(super::worktree::interrupted()),
        };
        let (has_passed, words) = match ended {
            Ok(ended) => ended,
            Err(error) => {
                self.close_pane(pane).await;
                return Err(error);
            }
        };
        record.phase = if has_passed { Phase::Ready } else { Phase::SettingUp(None) };
        self.worktrees.save(record).await?;
        if !has_passed {
            let folder = record.folder.display();
            let message =
                format!("`setup` failed in {folder}:\n{}", text::last_lines(&words, MAX_LINES));
            let hint = "the same command runs it again, and `beacon finish --discard` removes the worktree";
            return Err(ApiError::new(Reason::SetupFailed, message, hint));
        }
        let (command, environment) = (&launch.command(&pane.server), &launch.passed_on());
        let program = Program { folder: Some(&launch.folder.cwd), command, environment };
        self.places.windows(&pane.server)?.start_in(pane, program).await?;
        Ok(self.until_started(held, launch).await?)
    }

    /// Whether its program succeeded, and what it left on the screen.
    async fn until_ended(&self, pane: &Pane) -> Result<(bool, String)> {
        let rows = self.places.layout(&pane.server).await?.panes;
        let root =
            rows.iter().find(|row| row.id == pane.id).and_then(|row| process::info(row.root));
        loop {
            if root.as_ref().is_none_or(|root| !process::is_running(root.pid, root.stamp)) {
                match self.places.windows(&pane.server)?.last_words(pane).await {
                    Ok(Some((_, words))) => {
                        let status =
                            words.lines().rev().find_map(|line| line.strip_prefix(VERDICT));
                        return Ok((status == Some("0"), words));
                    }
                    Ok(None) => {}
                    Err(_) => return Ok((false, "Its pane was closed.".to_owned())),
                }
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// A later server on the same socket may have another pane of that id.
    pub(in crate::actions) async fn close_pane(&self, pane: &Pane) {
        let server = pane.server.process;
        if process::is_running(server.pid, server.stamp)
            && let Ok(windows) = self.places.windows(&pane.server)
        {
            let _ = windows.close(pane).await;
        }
    }
}
