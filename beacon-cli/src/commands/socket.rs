//! Ways in from outside: `beacon socket`, and the bridge that another host runs here over SSH.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;

use beacon_proto::v1::PingRequest;
use beacon_proto::{BRIDGE_GREETING, BRIDGE_SILENCE};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::context::Context;
use crate::error::Result;

pub fn address(context: &Context) -> Result {
    context.paths.check_socket_length()?;
    let path = context.paths.socket.to_string_lossy();
    context.print_result(
        serde_json::json!({"address": format!("unix://{path}"), "path": path}),
        format!("unix://{path}"),
    );
    Ok(())
}

pub async fn bridge(context: &Context) -> Result {
    context.call(async |daemon| daemon.ping(PingRequest {}).await).await?;
    let socket = UnixStream::connect(&context.paths.socket)?;
    // Rust's own standard output holds bytes back until a line ends.
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let to_daemon = socket.try_clone()?;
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
