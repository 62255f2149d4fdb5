//! Ways in from outside: `beacon socket`, and what another host runs here over SSH.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;

use beacon_proto::v1::{GetSessionRequest, PingRequest, Target};
use beacon_proto::{BRIDGE_GREETING, BRIDGE_SILENCE, process};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::context::Context;
use crate::error::{Error, Result};

pub fn address(context: &Context) -> Result {
    context.paths.check_socket_length()?;
    let path = context.paths.socket.to_string_lossy();
    context.tell(
        serde_json::json!({"address": format!("unix://{path}"), "path": path}),
        format!("unix://{path}"),
    );
    Ok(())
}

pub async fn bridge(context: &Context) -> Result {
    context.call(async |daemon| daemon.ping(PingRequest {}).await).await?;
    let socket = UnixStream::connect(&context.paths.socket)?;
    // Rust's own standard output holds bytes back until a line ends.
    let (mut output, to_daemon) =
        (File::from(io::stdout().as_fd().try_clone_to_owned()?), socket.try_clone()?);
    writeln!(output, "\n{BRIDGE_GREETING} v1")?;
    let (heard, mut hearing) = watch::channel(());
    std::thread::spawn(move || relay(io::stdin(), &to_daemon, || heard.send_replace(())));
    std::thread::spawn(move || {
        relay(&socket, output, || ());
        std::process::exit(0)
    });
    while let Ok(Ok(())) = timeout(BRIDGE_SILENCE, hearing.changed()).await {}
    Ok(())
}

/// `io::copy` would splice, and a splice that waits for input keeps the far end from reading the pipe.
fn relay(mut from: impl Read, mut to: impl Write, passed: impl Fn()) {
    let mut buffer = [0; 32 << 10];
    while let Ok(length @ 1..) = from.read(&mut buffer)
        && to.write_all(&buffer[..length]).is_ok()
    {
        passed();
    }
}

pub async fn attach(context: &Context, name: String) -> Result {
    let request = GetSessionRequest { target: Some(Target { name }), caller: None };
    let session = context
        .call(async |daemon| daemon.get_session(request).await)
        .await?
        .session
        .unwrap_or_default();
    let pane = session
        .pane
        .filter(|_| session.host.is_none())
        .ok_or(Error::new("it has no pane here", "`beacon explain` says why"))?;
    // The server's own program, since this shell's PATH may have none.
    let tmux =
        process::executable(pane.server_pid).filter(|path| path.exists()).unwrap_or("tmux".into());
    Err(std::process::Command::new(tmux)
        .args(["-u", "-S", &pane.socket, "attach", "-t", &pane.id])
        .exec()
        .into())
}
