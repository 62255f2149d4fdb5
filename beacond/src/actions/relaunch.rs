//! Works out how to start an agent again as it last was, and what it would lack.

use std::path::{Path, PathBuf};

use beacon_agents::kit::folder::is_missing;
use beacon_agents::seam::{Flags, Past, Profile};
use beacon_agents::{STARTS, find};
use beacon_core::{Agent, Folder, Omission, Session, Start};
use beacon_proto::Reason;

use crate::actions::Actions;
use crate::actions::launch::{Destination, Launch};
use crate::base::api_error::{ApiError, Result};
use crate::base::blocking;
use crate::observe::starts::{self, Variables};
use crate::places::Environment;

/// A conversation that is to be opened again.
pub struct Conversation {
    pub agent: Agent,
    pub key: String,
    pub folder: Option<Folder>,
    pub log: Option<PathBuf>,
    /// The configuration folder that holds it, if that is known apart from its start.
    pub home: Option<PathBuf>,
    /// `None` if Beacon never saw its agent start.
    pub start: Option<Start>,
    pub window_name: Option<String>,
}

/// The shell that asks for it.
pub struct Requester {
    pub search_path: String,
    pub environment: Environment,
    /// Its client stays where it is.
    pub is_detached: bool,
}

pub struct Relaunch {
    pub launch: Launch,
    /// For people. With any, the launch only offers its command.
    pub missing: Vec<String>,
    /// The main checkout, if the conversation's worktree has been removed.
    pub substitute_folder: Option<String>,
}

impl Relaunch {
    /// Why the agent is not started, if it is not.
    pub fn refusal(&self) -> Option<String> {
        self.missing.first()?;
        Some(format!("not started, since it would lack {}", self.missing.join("; ")))
    }
}

impl Actions {
    pub(super) async fn conversation_of(&self, session: &Session) -> Conversation {
        let details = &session.details;
        // It ran in a pane, so it had a start.
        let unread = details
            .cut_off
            .map(|_| Start { omissions: vec![Omission::Arguments], ..Start::default() });
        Conversation {
            agent: session.agent.clone(),
            key: session.key.clone().unwrap_or_default(),
            folder: session.folder.clone(),
            log: self.log_of(session).await.ok().flatten(),
            home: None,
            start: details.start.clone().or(unread),
            window_name: details.restore_point.as_ref().and_then(|it| it.window_name.clone()),
        }
    }

    pub(super) async fn plan_relaunch(
        &self,
        conversation: Conversation,
        requester: &Requester,
        destination: &Destination,
    ) -> Result<Relaunch> {
        let name = conversation.agent.name();
        let mut folder = conversation.folder.clone();
        let substitute_folder = match &mut folder {
            Some(folder) => self.replace_lost_folder(folder).await,
            None => None,
        };
        let is_tied = beacon_agents::profile(name).is_some_and(|it| it.resume_elsewhere.is_empty());
        if let Some(gone) =
            conversation.folder.as_ref().filter(|_| is_tied && substitute_folder.is_some())
        {
            let message = format!(
                "{} resumes a conversation only in its own folder, and {} has gone",
                beacon_agents::label(name),
                gone.cwd
            );
            let hint = "bring it back with `beacon finish --undo`, or make it again with `git worktree add`";
            return Err(ApiError::new(Reason::NoResume, message, hint));
        }
        let mut line =
            self.resume_line(&conversation, substitute_folder.as_deref()).await.into_iter();
        let Some((program, folder)) = line.next().zip(folder) else {
            let message = format!("`{name}` has no command that resumes it");
            let hint = "add `resume` to its declaration";
            return Err(ApiError::new(Reason::NoResume, message, hint));
        };
        let (flags, mut omissions) = last_flags(&conversation).await;
        let start = conversation.start.unwrap_or_default();
        let variables =
            Variables::repeating(name, &start, &requester.environment, &destination.environment);
        omissions.extend(variables.omissions);
        if start.has_confined_server && destination.is_confined == Some(false) {
            omissions.push(Omission::Sandbox);
        }
        let missing = Vec::from_iter(omissions.iter().map(starts::describe));
        let home = |profile: &'static Profile| {
            let usual = profile.usual_home(&std::env::home_dir().unwrap_or_default());
            (profile, conversation.home.or(start.home).unwrap_or(usual))
        };
        let ports = self.worktrees.port_variables(folder.cwd.as_ref());
        let mut launch = Launch {
            program,
            folder,
            home: beacon_agents::profile(name).map(home),
            arguments: line.chain(flags.into_words()).collect(),
            search_path: requester.search_path.clone(),
            environment: variables.set,
            unset: variables.unset,
            notice: (!missing.is_empty()).then(|| notice(name, &missing)),
            name: conversation.window_name,
            is_detached: requester.is_detached,
        };
        launch.add_ports(ports);
        Ok(Relaunch { launch, missing, substitute_folder })
    }

    /// Empty if there is none.
    async fn resume_line(
        &self,
        conversation: &Conversation,
        substitute_folder: Option<&str>,
    ) -> Vec<String> {
        let Conversation { agent, key, log, .. } = conversation;
        let words = match beacon_agents::profile(agent.name()) {
            // It was never prompted, so the agent has saved nothing to resume.
            Some(profile) if is_gone(log.clone()).await => vec![profile.name],
            Some(profile) if let Some(folder) = substitute_folder => {
                let log = log.as_deref().and_then(Path::to_str).unwrap_or_default();
                let filled = profile.resume_elsewhere.iter().map(|word| match *word {
                    "{id}" => key,
                    "{log}" => log,
                    "{folder}" => folder,
                    word => word,
                });
                [profile.name].into_iter().chain(filled).collect()
            }
            Some(profile) => [&[profile.name], profile.resume_arguments, &[key]].concat(),
            None => {
                let config = self.config.get();
                let declared = config.declared(agent).into_iter().flat_map(|it| &it.resume);
                return declared.map(|word| word.replace("{id}", key)).collect();
            }
        };
        words.into_iter().map(str::to_owned).collect()
    }

    /// Moves from a worktree that has been removed to the main checkout, and gives that.
    async fn replace_lost_folder(&self, folder: &mut Folder) -> Option<String> {
        let cwd = &mut folder.cwd;
        is_gone(Some(cwd.as_str().into())).await.then_some(())?;
        self.folders.get_soon(cwd).await;
        let root = self.folders.root_of(cwd)?.into_os_string().into_string().ok();
        *cwd = root.filter(|root| root != cwd)?;
        Some(cwd.clone())
    }
}

/// The flags of its start, with its last mode and model, and all that they leave out.
async fn last_flags(conversation: &Conversation) -> (Flags, Vec<Omission>) {
    let Some(start) = conversation.start.clone() else { return Default::default() };
    let Some(agent) = find(STARTS, conversation.agent.name()) else {
        return (Flags::default(), start.omissions);
    };
    let log = conversation.log.clone().unwrap_or_default();
    let (key, path) = (conversation.key.clone(), log.clone());
    let update = move || {
        let mut flags = Flags(start.flags);
        let mut omissions = start.omissions;
        let past = Past { log: &log, key: &key, footer: &start.footer };
        omissions.extend(agent.update(&mut flags, &past).err());
        let gone = flags.paths(agent.flags()).filter(|path| is_missing(path.as_ref()));
        omissions.extend(gone.cloned().map(Omission::Path));
        Ok((flags, omissions))
    };
    let unread = || (Flags::default(), vec![Omission::Arguments]);
    blocking::patiently(&path, update).await.unwrap_or_else(|_| unread())
}

fn notice(agent: &str, missing: &[String]) -> String {
    let list = String::from_iter(missing.iter().map(|part| format!("  - {part}\n")));
    format!(
        "Beacon has not started {} again, since it would lack:\n{list}Add that to the command below, and press Enter.",
        beacon_agents::label(agent)
    )
}

async fn is_gone(path: Option<PathBuf>) -> bool {
    let Some(path) = path else { return false };
    blocking::look(&path, |path| Ok(is_missing(path))).await.unwrap_or(false)
}
