//! Finds or makes a branch's worktree for an agent, and takes a new one away if that does not start.

use std::path::{Path, PathBuf};

use beacon_core::Pane;
use beacon_proto::Reason;
use beacon_proto::v1::{self, LaunchAgentRequest, LaunchAgentResponse};
use beacon_system::text;

use super::Launch;
use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::base::blocking;
use crate::base::hang_up::HangUp;
use crate::base::shell::Shell;
use crate::config::recipe::Recipe;
use crate::git::making::{self, Branch, Origin, Start};
use crate::git::{self, Git, Worktree, include, removal, submodules};
use crate::places::Caller;
use crate::store::ledger::{Entry, Phase, Record};
use crate::worktrees::Overview;

/// Of a folder's name, which is at most 255 bytes on any disk.
const MAX_NAME_BYTES: usize = 120;

/// One launch's way to its worktree.
struct Making<'a> {
    actions: &'a Actions,
    caller: &'a Caller,
    shell: Shell,
    recipe: Recipe,
    branch: Branch,
    start: Option<Start>,
    group: Option<String>,
    notes: Vec<String>,
    /// Its record, if this launch has made it.
    made: Option<Record>,
}

impl Actions {
    pub(super) async fn open_in_worktree(
        &self,
        mut launch: Launch,
        request: LaunchAgentRequest,
        caller: &Caller,
        hang_up: HangUp,
    ) -> Result<(Pane, LaunchAgentResponse)> {
        self.places.server_of(caller).await?;
        let (overview, _) = self.worktrees.overview_around(request.directory.as_ref()).await?;
        let recipe = self.worktrees.approved_recipe(&overview).await?;
        let git = Git::quiet(request.directory.as_ref());
        let name = making::branch_named(&git, &overview.refs, request.worktree()).await?.name;
        let _held = self.worktrees.lock_branch(&overview.repository, &name).await;
        let given = v1::Shell {
            environment: request.environment.clone(),
            umask: request.umask,
            directory: None,
        };
        let shell = self.worktrees.shell(given, caller).await;
        let changing = self.worktrees.change(&overview.repository, &shell).await?;
        // Another launch may have made it meanwhile.
        let overview = self.worktrees.tidied_overview(&overview.repository).await?;
        let branch = making::branch_named(&git, &overview.refs, request.worktree()).await?;
        let needs_start = matches!(branch.origin, Origin::New) || request.base.is_some();
        let start =
            making::start(&git, &overview.refs, request.base.as_deref(), overview.main_branch());
        let start = if needs_start { Some(start.await?) } else { None };
        let group = request.siblings.map(|siblings| siblings.group);
        let (notes, made) = (Vec::new(), None);
        let mut making =
            Making { actions: self, caller, shell, recipe, branch, start, group, notes, made };
        // An agent that asks may have written the hooks, from within its sandbox.
        let git = if caller.is_restricted {
            changing.git.clone().without_hooks()
        } else {
            changing.git.clone()
        };
        let found = making.find_or_make(&git, &overview).await;
        drop((git, changing));
        let opened = match found {
            Ok(mut record) => {
                making.open(&mut launch, &mut record, &hang_up).await.map(|pane| (pane, record))
            }
            Err(error) => Err(error),
        };
        match opened {
            Ok((pane, record)) => Ok((pane, making.response(&record))),
            Err(error) if error.reason == Reason::SetupFailed => Err(error),
            Err(error) => Err(making.take_back(error).await),
        }
    }

    /// Where the repository's new worktrees go. It is made if need be.
    pub(in crate::actions) async fn worktrees_folder(
        &self,
        overview: &Overview,
        shell: &Shell,
    ) -> Result<PathBuf> {
        let chosen = self.config.get().worktrees.folder(&std::env::home_dir().unwrap_or_default());
        let folder = match chosen {
            Some(chosen) => chosen.join(git::plain_name(&overview.repository.root)),
            None => overview.repository.usual_worktrees_folder().await?,
        };
        let umask = shell.umask;
        let make =
            move |it: &Path| removal::create_folder(it, umask).and_then(|()| it.canonicalize());
        blocking::look(&folder, make).await.map_err(|error| {
            let message = format!("cannot make {}: {error}", folder.display());
            let hint = "choose another place with `beacon config set worktrees.folder FOLDER`";
            ApiError::new(Reason::CannotLaunch, message, hint)
        })
    }
}

impl Making<'_> {
    async fn find_or_make(&mut self, git: &Git, overview: &Overview) -> Result<Record> {
        let worktrees = &self.actions.worktrees;
        let name = self.branch.name.clone();
        let found = match overview.on_branch(&name) {
            Some(worktree) => self.keep_or_clear(git, overview, worktree).await?,
            None => None,
        };
        let mut record = match found {
            Some(main) if main.is_main => {
                self.notes.push(format!("The main checkout is on {name}, so it works there."));
                return Ok(worktrees.record_for(overview, main));
            }
            Some(worktree) => {
                self.notes.push(format!("It works in the worktree that {name} has."));
                worktrees.record_for(overview, worktree)
            }
            None => {
                let folder = self.free_folder(overview).await?;
                if let Some(stale) = worktrees.record_of(&folder) {
                    worktrees.engine.enter(Entry::Forgotten(stale.id)).await?;
                }
                Record::new(&overview.repository, folder, Phase::Making)
            }
        };
        record.base = self.start.as_ref().map_or(record.base, |start| start.base.clone());
        record.group = self.group.clone().or(record.group);
        self.made = found.is_none().then(|| record.clone());
        worktrees.save_with_ports(&mut record, &self.recipe.ports).await?;
        if found.is_none() {
            let start = self.start.as_ref().map_or("", |start| &start.commit);
            making::add_worktree(git, &record.folder, &self.branch, start).await?;
            self.notes.push(self.origin_note());
        }
        if record.phase == Phase::Making {
            self.furnish(&git.at(&record.folder), overview.main_checkout()).await?;
            record.phase =
                if self.recipe.setup.is_some() { Phase::SettingUp(None) } else { Phase::Ready };
            worktrees.save(&record).await?;
        }
        Ok(record)
    }

    /// Clears away what is left of a worktree whose folder was deleted, or whose checkout was cut short.
    async fn keep_or_clear<'a>(
        &self,
        git: &Git,
        overview: &Overview,
        worktree: &'a Worktree,
    ) -> Result<Option<&'a Worktree>> {
        let worktrees = &self.actions.worktrees;
        let was_being_made =
            worktrees.record_of(&worktree.folder).is_some_and(|it| it.phase == Phase::Making);
        let is_half = worktree.index.is_none() && (was_being_made || worktree.is_locked);
        if worktree.is_main || !is_half && !worktree.is_missing {
            if was_being_made && worktree.is_locked {
                git.run(&["worktree", "unlock", &worktree.folder.to_string_lossy()]).await?;
            }
            return Ok(Some(worktree));
        }
        let is_there =
            blocking::look(&worktree.folder, Path::try_exists).await.map_err(git::Error::Io)?;
        if !is_half && (worktree.is_locked || is_there) {
            let message = format!("git cannot reach its worktree in {}", worktree.folder.display());
            return Err(ApiError::new(
                Reason::CannotLaunch,
                message,
                "mount that disk, or run `git worktree repair`",
            ));
        }
        worktrees.remove(git, overview, worktree, None, false).await?;
        Ok(None)
    }

    async fn free_folder(&self, overview: &Overview) -> Result<PathBuf> {
        let parent = self.actions.worktrees_folder(overview, &self.shell).await?;
        let name = self.branch.name.replace('/', "-");
        let name = name[..name.floor_char_boundary(MAX_NAME_BYTES)].to_owned();
        let listed = self.actions.worktrees.overview(&overview.repository).await?.worktrees;
        let find = move |parent: &Path| {
            let others = (2..).map(|number| format!("{name}-{number}"));
            let mut folders =
                [name.clone()].into_iter().chain(others).map(|name| parent.join(name));
            let is_free = |it: &PathBuf| {
                it.symlink_metadata().is_err() && listed.iter().all(|own| own.folder != *it)
            };
            Ok(folders.find(is_free).unwrap_or_default())
        };
        Ok(blocking::look(&parent, find).await.map_err(git::Error::Io)?)
    }

    fn origin_note(&self) -> String {
        let name = &self.branch.name;
        match (&self.branch.origin, &self.start) {
            (Origin::New, Some(start)) => {
                format!("The new branch {name} starts from {}.", start.name)
            }
            (Origin::Remote(remote), _) => format!("The branch {name} tracks {remote}."),
            (Origin::Exists(Some(remote)), _) => {
                format!("The local branch {name} is ahead of {remote}.")
            }
            _ => format!("The branch {name} was there already."),
        }
    }

    async fn furnish(&mut self, git: &Git, checkout: &Path) -> Result {
        if let Err(error) = submodules::add(git, checkout).await {
            self.notes.push(format!("A submodule is empty, because {error}"));
        }
        let left_out = include::copy(checkout, git.folder()).await?;
        if !left_out.is_empty() {
            let names = text::some_of(&left_out, 5);
            self.notes.push(format!("Not copied, since this branch does not ignore it: {names}."));
        }
        Ok(())
    }

    async fn open(
        &self,
        launch: &mut Launch,
        record: &mut Record,
        hang_up: &HangUp,
    ) -> Result<Pane> {
        if hang_up.has_happened() {
            return Err(interrupted());
        }
        launch.folder = self.actions.folders.get_soon(&record.folder.to_string_lossy()).await;
        launch.add_ports(record.port_variables().collect());
        match (&record.phase, &self.recipe.setup) {
            (Phase::SettingUp(_), Some(setup)) => {
                let setup = (setup.as_str(), &self.shell);
                return self
                    .actions
                    .open_after_setup(launch, setup, record, self.caller, hang_up)
                    .await;
            }
            (Phase::SettingUp(_), None) => {
                record.phase = Phase::Ready;
                self.actions.worktrees.save(record).await?;
            }
            _ => {}
        }
        Ok(self.actions.open_agent(launch, self.caller).await?)
    }

    fn response(self, record: &Record) -> LaunchAgentResponse {
        let is_new = matches!(self.branch.origin, Origin::New);
        LaunchAgentResponse {
            directory: record.folder.to_string_lossy().into_owned(),
            notes: self.notes,
            start: self.start.filter(|_| is_new).map(|start| start.name),
            ports: record
                .ports
                .iter()
                .map(|(name, port)| (name.clone(), u32::from(*port)))
                .collect(),
            ..LaunchAgentResponse::default()
        }
    }

    /// Gives the error, which names the worktree if that stays.
    async fn take_back(&self, error: ApiError) -> ApiError {
        let Some(made) = &self.made else { return error };
        match self.unmake(made).await {
            Ok(true) => error,
            _ => {
                let hint = format!("{}; the worktree {} stays", error.hint, made.folder.display());
                ApiError { hint, ..error }
            }
        }
    }

    /// One in which something has been written or committed since its checkout is left alone.
    async fn unmake(&self, made: &Record) -> Result<bool> {
        let worktrees = &self.actions.worktrees;
        let record = worktrees.record_of(&made.folder).unwrap_or(made.clone());
        let overview = worktrees.overview(&record.repository()).await?;
        let tip = overview.refs.local.get(&self.branch.name);
        let first_tip = match &self.branch.origin {
            Origin::New => tip.filter(|tip| self.start.iter().any(|start| start.commit == **tip)),
            _ => tip.filter(|tip| {
                overview.refs.on_remotes(&self.branch.name).iter().any(|it| it.1 == **tip)
            }),
        };
        if let Some(worktree) =
            overview.at(&record.folder).filter(|_| record.phase != Phase::Making)
        {
            let (standing, _) = worktrees.read(&overview, worktree).await?;
            if !standing.snapshot.uncommitted.is_empty() {
                return Ok(false);
            }
            self.actions.tear_down(&self.recipe, &record, &self.shell).await?;
        }
        let changing = worktrees.change(&overview.repository, &self.shell).await?;
        worktrees.delete(&record).await?;
        if let Some(tip) = first_tip.filter(|_| !matches!(self.branch.origin, Origin::Exists(_))) {
            removal::delete_branch(&changing.git, &self.branch.name, tip).await?;
        }
        Ok(true)
    }
}

pub(super) fn interrupted() -> ApiError {
    ApiError::new(Reason::Cancelled, "the launch was interrupted", "run it again")
}
