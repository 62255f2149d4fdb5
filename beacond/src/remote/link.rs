//! One host's link: gRPC over the standard streams of `ssh`, made again whenever it is lost.

use std::fs;
use std::sync::Arc;
use std::time::Duration;

use beacon_proto::client::Client;
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{LinkFault, PingRequest, Snapshot, WatchRequest, WatchResponse};
use beacon_proto::{BRIDGE_GREETING, BRIDGE_SILENCE, Reason};
use beacon_system::text;
use futures_util::FutureExt;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::UnixStream;
use tokio::process::ChildStderr;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};
use tonic::Streaming;
use tonic::transport::Endpoint;

use super::Remotes;
use super::pace::{Backoff, Progress};
use super::route::{self, Login, Route};
use super::ssh::{self, Failure};
use crate::base::child::Group;
use crate::config::Remote;
use crate::engine::INSTANCE;

const CONNECT: Duration = Duration::from_secs(25);
/// A link is pinged when it has been quiet this long, and lost if no answer comes in the same time.
const QUIET: Duration = Duration::from_secs(10);
const ON_WAKE: Duration = Duration::from_secs(3);
/// After the loss of a link that had stayed up for [`STEADY`].
const FIRST_RETRY: Duration = Duration::from_millis(500);
const STEADY: Duration = Duration::from_secs(30);
/// Changes are taken in at most this often, and this many at a time.
const PACE: (Duration, usize) = (Duration::from_millis(20), 200);
const MAX_GREETING_BYTES: u64 = 256 << 10;
const MAX_ERROR_BYTES: u64 = 16 << 10;
const MAX_MESSAGE_BYTES: usize = 16 << 20;

pub struct Link {
    pub client: Client,
    pub version: String,
    pub instance: String,
    pub snapshot: Snapshot,
    changes: Streaming<WatchResponse>,
    login: Login,
    _ssh: Group,
}

impl Remotes {
    pub(super) async fn keep_linked(self: Arc<Self>, remote: Remote, mut link: Option<Link>) {
        let host = &remote.host;
        let mut backoff = Backoff::default();
        let mut login = Login::Own;
        loop {
            let linked = match link.take() {
                Some(link) => Ok(link),
                None => self
                    .connect_in_turn(&remote, login)
                    .await
                    .inspect(|link| self.mirrors.connected(host, link)),
            };
            let since = Instant::now();
            let Failure { fault, progress } = match linked {
                Ok(link) => {
                    tracing::info!(host, "linked");
                    login = link.login;
                    Failure { fault: self.mirror(host, link).await, progress: Progress::LoggedIn }
                }
                Err(failure) => failure,
            };
            let pause = if since.elapsed() > STEADY {
                backoff = Backoff::default();
                FIRST_RETRY
            } else {
                backoff.pause_after(progress)
            };
            self.mirrors.lost(host, fault);
            let _ = self.publish().await;
            let pause = pause.mul_f32(1.0 + fastrand::f32() / 10.0);
            // Sleep changes the network, but not a key.
            if progress == Progress::Refused {
                sleep(pause).await;
            } else if timeout(pause, self.mirrors.waking()).await.is_ok() {
                backoff = Backoff::default();
            }
        }
    }

    /// Returns when the link is lost.
    async fn mirror(&self, host: &str, mut link: Link) -> LinkFault {
        link.snapshot = Snapshot::default();
        let mut daemon = link.client.clone();
        let mut heartbeat = std::pin::pin!(async move {
            sleep(BRIDGE_SILENCE / 3).await;
            while daemon.ping(PingRequest {}).await.is_ok() {
                sleep(BRIDGE_SILENCE / 3).await;
            }
        });
        loop {
            let _ = self.publish().await;
            sleep(PACE.0).await;
            let first = tokio::select! {
                change = link.changes.message() => change,
                () = &mut heartbeat => Ok(None),
                () = self.mirrors.waking() => {
                    match timeout(ON_WAKE, link.client.ping(PingRequest {})).await {
                        Ok(Ok(_)) => continue,
                        _ => return ssh::unreachable(host, "the link did not survive sleep"),
                    }
                }
            };
            let waiting = std::iter::from_fn(|| link.changes.message().now_or_never());
            for change in [first].into_iter().chain(waiting).take(PACE.1) {
                match change {
                    Ok(Some(change)) => self.mirrors.apply(host, change.update),
                    _ => return ssh::unreachable(host, "the link was lost"),
                }
            }
        }
    }

    async fn connect_in_turn(&self, remote: &Remote, login: Login) -> Result<Link, Failure> {
        let route = route::to(&remote.host, login).await;
        let turn = self.servers.turn_at(&route.first_server).await;
        let linked = self.connect(remote, &route, None).await;
        if let Err(Failure { progress: Progress::Refused | Progress::Dropped, .. }) = linked {
            turn.failed_to_log_in(route.first_server).await;
        }
        linked
    }

    pub(super) async fn connect(
        &self,
        remote: &Remote,
        route: &Route,
        agent: Option<String>,
    ) -> Result<Link, Failure> {
        let host = &remote.host;
        let agent = match agent {
            None => self.remembered_agent().await,
            given => given,
        };
        let link = match open(remote, route, agent.as_deref()).await {
            // A host that wants a password or a second factor can be reached in no other way.
            Err(refused) if refused.fault.reason == "SSH_KEY" && !route.borrows => {
                let shared = route::to(host, Login::Borrowed).await;
                if !shared.borrows {
                    return Err(refused);
                }
                open(remote, &shared, agent.as_deref()).await?
            }
            opened => opened?,
        };
        let twin = if link.instance == *INSTANCE {
            Some("this machine".to_owned())
        } else {
            self.mirrors.twin(host, &link.instance)
        };
        let Some(twin) = twin else { return Ok(link) };
        let fault = ssh::fault(
            Reason::SameHost,
            format!("{host} leads to the same daemon as {twin}"),
            "its sessions are in the inbox already",
        );
        Err(Failure { fault, progress: Progress::Unusable })
    }

    /// `None` once it has gone: one from an earlier login must not hide the daemon's own.
    async fn remembered_agent(&self) -> Option<String> {
        let file = self.ssh_agent.clone();
        let socket = spawn_blocking(move || fs::read_to_string(file)).await.ok()?.ok()?;
        UnixStream::connect(&socket).await.is_ok().then_some(socket)
    }
}

async fn open(remote: &Remote, route: &Route, agent: Option<&str>) -> Result<Link, Failure> {
    let silent = |_| Failure {
        fault: ssh::unreachable(&remote.host, "it does not answer"),
        progress: Progress::Dropped,
    };
    timeout(CONNECT, log_in(remote, route, agent)).await.map_err(silent)?
}

async fn log_in(remote: &Remote, route: &Route, agent: Option<&str>) -> Result<Link, Failure> {
    let host = &remote.host;
    let unusable = |fault| Failure { fault, progress: Progress::Unusable };
    let lost =
        |why: &str| Failure { fault: ssh::unreachable(host, why), progress: Progress::LoggedIn };
    let mut group =
        Group::spawn(&mut ssh::bridge(remote, &route.options, agent)).await.map_err(|error| {
            Failure {
                fault: ssh::unreachable(host, &format!("cannot run ssh: {error}")),
                progress: Progress::Unheard,
            }
        })?;
    let ssh = &mut group.0;
    let (Some(input), Some(output), Some(errors)) =
        (ssh.stdin.take(), ssh.stdout.take(), ssh.stderr.take())
    else {
        unreachable!("all three are piped")
    };
    let errors = tokio::spawn(first_errors(errors));

    // The login shell may print a greeting before the bridge speaks.
    let mut output = BufReader::new(output).take(MAX_GREETING_BYTES);
    let mut line = Vec::new();
    while !line.starts_with(BRIDGE_GREETING.as_bytes()) {
        line.clear();
        if output.read_until(b'\n', &mut line).await.unwrap_or(0) > 0 {
            continue;
        }
        if output.limit() == 0 {
            return Err(unusable(ssh::unreachable(host, "its shell prints more than 256 KiB")));
        }
        drop(input);
        let code = ssh.wait().await.ok().and_then(|status| status.code());
        let errors = timeout(Duration::from_secs(1), errors)
            .await
            .ok()
            .and_then(Result::ok)
            .unwrap_or_default();
        return Err(ssh::diagnose(host, code, &errors));
    }
    if line.trim_ascii_end() != format!("{BRIDGE_GREETING} v1").as_bytes() {
        return Err(unusable(ssh::version_gap(host)));
    }

    let mut pipe = Some(TokioIo::new(tokio::io::join(output.into_inner(), input)));
    let once = tower::service_fn(move |_| {
        std::future::ready(pipe.take().ok_or(std::io::Error::from(std::io::ErrorKind::BrokenPipe)))
    });
    let endpoint = Endpoint::from_static("http://localhost")
        .http2_keep_alive_interval(QUIET)
        .keep_alive_timeout(QUIET)
        .keep_alive_while_idle(true);
    let silent = || lost("its daemon does not answer");
    let channel = endpoint.connect_with_connector(once).await.map_err(|_| silent())?;
    let mut client = Client::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let refused = |status: tonic::Status| match status.code() {
        tonic::Code::Unimplemented => unusable(ssh::version_gap(host)),
        _ => lost(status.message()),
    };
    let version =
        text::fit(&client.ping(PingRequest {}).await.map_err(refused)?.get_ref().version, 40);
    let mut changes =
        client.watch(WatchRequest { mirror: true }).await.map_err(refused)?.into_inner();
    match changes.message().await.map_err(refused)? {
        Some(WatchResponse { instance, update: Some(Update::Snapshot(snapshot)), .. }) => {
            Ok(Link {
                client,
                version,
                instance: text::fit(&instance, 64),
                snapshot,
                changes,
                login: if route.borrows { Login::Borrowed } else { Login::Own },
                _ssh: group,
            })
        }
        _ => Err(silent()),
    }
}

/// Reads all of them, so that `ssh` never blocks, and keeps the start.
async fn first_errors(mut pipe: ChildStderr) -> String {
    let mut start = Vec::new();
    let _ = (&mut pipe).take(MAX_ERROR_BYTES).read_to_end(&mut start).await;
    let _ = tokio::io::copy(&mut pipe, &mut tokio::io::sink()).await;
    String::from_utf8_lossy(&start).into_owned()
}
