//! Other hosts, mirrored over SSH. Each owns its sessions; this daemon shows them and passes calls on.

mod adopt;
mod forward;
mod link;
mod mirrors;
mod pace;
mod route;
pub mod ssh;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use beacon_proto::Reason;
use beacon_proto::client::{self, Client};
use beacon_proto::v1::{AddHostRequest, Host};
use beacon_system::{Paths, files, text};
use tokio::task::{AbortHandle, spawn_blocking};
use tonic::Code;

use crate::base::api_error::{ApiError, invalid};
use crate::base::lock;
use crate::base::supervisor::Restarts;
use crate::config::{ConfigFile, Remote};
use crate::engine::Handle;

pub use adopt::{adopt, adopt_entry, own_id, qualify, split};
pub use mirrors::Mirrors;

/// Longer than anything that the far daemon waits for, and shorter than a client's patience.
const CALL_DEADLINE: Duration = Duration::from_secs(8);
/// Enough for the output of a command that failed there.
const MAX_MESSAGE_LINES: usize = 50;
const MAX_HOSTS: usize = 100;

pub struct Remotes {
    pub mirrors: Mirrors,
    engine: Handle,
    config: Arc<ConfigFile>,
    links: Mutex<BTreeMap<String, (Remote, AbortHandle)>>,
    /// The file that names the last `SSH_AUTH_SOCK` with which a host was added.
    ssh_agent: PathBuf,
    servers: pace::Servers,
}

impl Remotes {
    pub fn new(
        mirrors: Mirrors,
        engine: Handle,
        config: Arc<ConfigFile>,
        paths: &Paths,
    ) -> Remotes {
        Remotes {
            mirrors,
            engine,
            config,
            links: Mutex::default(),
            ssh_agent: paths.ssh_agent(),
            servers: pace::Servers::new(paths.ssh_refusal()),
        }
    }

    /// Keeps a link to each host in `config.toml`.
    pub async fn follow(self: Arc<Self>) {
        let mut config = self.config.subscribe();
        loop {
            self.reconcile().await;
            if config.changed().await.is_err() {
                return;
            }
        }
    }

    pub async fn add(self: &Arc<Self>, request: AddHostRequest) -> Result<Host, ApiError> {
        Remote::check_host(&request.name).map_err(invalid)?;
        if self.config.get().remotes.len() >= MAX_HOSTS {
            return Err(ApiError::new(
                Reason::TooManyHosts,
                format!("the limit of {MAX_HOSTS} hosts is reached"),
                "remove one",
            ));
        }
        let known =
            self.config.get().remotes.iter().find(|known| known.host == request.name).cloned();
        let remote = Remote {
            host: request.name,
            program: request.program.or(known.and_then(|known| known.program)),
        };
        let route = route::to(&remote.host, route::Login::Own).await;
        let link = self.connect(&remote, &route, request.ssh_agent.clone()).await;
        let link = link.map_err(|ssh::Failure { fault, .. }| {
            let reason = Reason::from_word(&fault.reason).unwrap_or(Reason::HostUnreachable);
            ApiError::new(reason, fault.message, &fault.fix)
        })?;
        if let Some(agent) = request.ssh_agent {
            let file = self.ssh_agent.clone();
            let saved = spawn_blocking(move || files::replace(&file, agent.as_bytes())).await;
            if let Ok(Err(error)) = saved {
                tracing::warn!("cannot remember the SSH agent: {error}");
            }
        }
        self.save(&remote.host, Some(remote.clone())).await?;
        self.mirrors.keep_only(&self.config.get().remotes);
        self.mirrors.connected(&remote.host, &link);
        self.start(&remote, Some(link));
        self.publish().await?;
        Ok(self
            .mirrors
            .hosts()
            .into_iter()
            .find(|host| host.name == remote.host)
            .unwrap_or_default())
    }

    pub async fn remove(self: &Arc<Self>, host: &str) -> Result<(), ApiError> {
        if !self.mirrors.has(host) {
            return Err(unknown(host));
        }
        self.save(host, None).await?;
        self.reconcile().await;
        Ok(())
    }

    async fn save(&self, host: &str, remote: Option<Remote>) -> Result<(), ApiError> {
        Ok(self.config.replace_remote(host, remote.as_ref()).await?)
    }

    /// Has the engine commit and publish what has changed in the mirrors.
    async fn publish(&self) -> Result<(), crate::engine::Error> {
        self.engine.mirror(|| self.mirrors.take_changes()).await
    }

    /// Makes a call on a host. What its errors say is cut short, and stays text.
    pub async fn call<T>(
        &self,
        host: &str,
        call: impl AsyncFnOnce(&mut Client) -> tonic::Result<tonic::Response<T>>,
    ) -> Result<T, ApiError> {
        let mut daemon = self.mirrors.client(host)?;
        within(host, call(&mut daemon)).await.map(tonic::Response::into_inner)
    }

    async fn reconcile(self: &Arc<Self>) {
        let config = self.config.get();
        self.mirrors.keep_only(&config.remotes);
        lock(&self.links)
            .extract_if(.., |_, (remote, _)| !config.remotes.contains(remote))
            .for_each(|(_, (_, task))| task.abort());
        for remote in config.remotes.iter().take(MAX_HOSTS) {
            if !lock(&self.links).contains_key(&remote.host) {
                self.start(remote, None);
            }
        }
        let _ = self.publish().await;
    }

    fn start(self: &Arc<Self>, remote: &Remote, mut link: Option<link::Link>) {
        let remotes = self.clone();
        let host = remote.clone();
        let task = tokio::spawn(async move {
            let mut restarts = Restarts::new("follows a host", remotes.mirrors.health());
            while restarts.fell(remotes.clone().keep_linked(host.clone(), link.take())).await {}
        });
        let task = task.abort_handle();
        if let Some((_, last)) =
            lock(&self.links).insert(remote.host.clone(), (remote.clone(), task))
        {
            last.abort();
        }
    }
}

/// Waits for one answer from a host.
pub async fn within<T>(
    host: &str,
    answer: impl Future<Output = tonic::Result<T>>,
) -> Result<T, ApiError> {
    let lost = |what| {
        ApiError::new(
            Reason::HostUnreachable,
            format!("{host} {what}"),
            "`beacon remote list` shows its link",
        )
    };
    tokio::time::timeout(CALL_DEADLINE, answer).await.map_err(|_| lost("does not answer"))?.map_err(
        |error| match client::reason(&error) {
            Some(reason) => {
                let hint = format!(
                    "on {host}: {}",
                    text::fit(&client::hint(&error).unwrap_or_default(), 200)
                );
                let message = text::last_lines(error.message(), MAX_MESSAGE_LINES);
                ApiError::new(reason, format!("{host}: {message}"), &hint)
            }
            None if error.code() == Code::Unimplemented => ApiError::new(
                Reason::VersionGap,
                format!("Beacon on {host} is too old for that"),
                "upgrade it",
            ),
            // It has a reason that only a later release knows.
            None if let Some(hint) = client::hint(&error) => ApiError::new(
                Reason::VersionGap,
                format!("{host}: {}", text::fit(error.message(), 300)),
                &text::fit(&hint, 200),
            ),
            None => lost("was lost during the call"),
        },
    )
}

fn unknown(host: &str) -> ApiError {
    ApiError::new(
        Reason::HostNotFound,
        format!("no host is called `{}`", text::fit(host, 80)),
        "list them with `beacon remote list`",
    )
}
