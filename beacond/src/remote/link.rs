//! One host's link: gRPC over the standard streams of `ssh`, made again whenever it is lost.

use std::fs;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use beacon_proto::client::Client;
use beacon_proto::v1::watch_response::Update;
use beacon_proto::v1::{LinkFault, PingRequest, Snapshot, WatchRequest, WatchResponse};
use beacon_proto::{BRIDGE_GREETING, BRIDGE_SILENCE};
use beacon_system::text;
use futures_util::FutureExt;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStderr};
use tokio::time::{Instant, sleep, timeout};
use tonic::Streaming;
use tonic::transport::Endpoint;

use super::{Remotes, ssh};
use crate::config::Remote;
use crate::engine::INSTANCE;

const CONNECT: Duration = Duration::from_secs(25);
/// A link is pinged when it has been quiet this long, and lost if no answer comes in the same time.
const QUIET: Duration = Duration::from_secs(10);
const ON_WAKE: Duration = Duration::from_secs(3);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LAST_RETRY: Duration = Duration::from_secs(30);
/// Servers ban a client that keeps failing to log in.
const REFUSED_RETRY: Duration = Duration::from_secs(300);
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
    _ssh: Child,
}

impl Remotes {
    pub(super) async fn keep_linked(self: Arc<Self>, remote: Remote, mut link: Option<Link>) {
        let host = &remote.host;
        let mut retry = FIRST_RETRY;
        loop {
            let linked = match link.take() {
                Some(link) => Ok(link),
                None => self
                    .connect(&remote, None)
                    .await
                    .inspect(|link| self.mirrors.connected(host, link)),
            };
            let since = Instant::now();
            let fault = match linked {
                Ok(link) => {
                    tracing::info!(host, "linked");
                    self.mirror(host, link).await
                }
                Err(fault) => fault,
            };
            if since.elapsed() > QUIET {
                retry = FIRST_RETRY;
            }
            let most = if matches!(&*fault.reason, "SSH_KEY" | "HOST_KEY") {
                REFUSED_RETRY
            } else {
                LAST_RETRY
            };
            self.mirrors.lost(host, fault);
            let _ = self.publish().await;
            if timeout(retry.mul_f32(0.75 + fastrand::f32() / 4.0), self.mirrors.waking())
                .await
                .is_ok()
            {
                retry = FIRST_RETRY;
            } else {
                retry = (retry * 2).min(most);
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

    pub(super) async fn connect(
        &self,
        remote: &Remote,
        agent: Option<String>,
    ) -> Result<Link, LinkFault> {
        // One from an earlier login must not hide the daemon's own.
        let remembered = || {
            fs::read_to_string(&self.ssh_agent)
                .ok()
                .filter(|socket| UnixStream::connect(socket).is_ok())
        };
        let host = &remote.host;
        let agent = agent.or_else(remembered);
        let link = timeout(CONNECT, open(remote, agent))
            .await
            .map_err(|_| ssh::unreachable(host, "it does not answer"))??;
        let twin = if link.instance == *INSTANCE {
            Some("this machine".to_owned())
        } else {
            self.mirrors.twin(host, &link.instance)
        };
        match twin {
            Some(twin) => Err(ssh::fault(
                "SAME_HOST",
                format!("{host} leads to the same daemon as {twin}"),
                "its sessions are in the inbox already",
            )),
            None => Ok(link),
        }
    }
}

async fn open(remote: &Remote, agent: Option<String>) -> Result<Link, LinkFault> {
    let host = &remote.host;
    let mut ssh = ssh::bridge(remote, agent)
        .spawn()
        .map_err(|error| ssh::unreachable(host, &format!("cannot run ssh: {error}")))?;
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
            return Err(ssh::unreachable(host, "its shell prints more than 256 KiB"));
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
        return Err(ssh::version_gap(host));
    }

    let mut pipe = Some(TokioIo::new(tokio::io::join(output.into_inner(), input)));
    let once = tower::service_fn(move |_| {
        std::future::ready(pipe.take().ok_or(std::io::Error::from(std::io::ErrorKind::BrokenPipe)))
    });
    let endpoint = Endpoint::from_static("http://localhost")
        .http2_keep_alive_interval(QUIET)
        .keep_alive_timeout(QUIET)
        .keep_alive_while_idle(true);
    let silent = || ssh::unreachable(host, "its daemon does not answer");
    let channel = endpoint.connect_with_connector(once).await.map_err(|_| silent())?;
    let mut client = Client::new(channel).max_decoding_message_size(MAX_MESSAGE_BYTES);
    let refused = |status: tonic::Status| match status.code() {
        tonic::Code::Unimplemented => ssh::version_gap(host),
        _ => ssh::unreachable(host, status.message()),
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
                _ssh: ssh,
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
