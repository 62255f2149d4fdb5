//! Prompts and stops a thread through the shared server, which speaks JSON-RPC over a WebSocket.
//!
//! It connects only for a thread that a terminal has started, and never resumes that thread, so the
//! server sends it no request to answer.

use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

use beacon_system::duration;
use serde_json::{Value, json};
use tungstenite::{Message, WebSocket};

use crate::seam::{Handover, Order};

const SOCKET: &str = "app-server-control/app-server-control.sock";
const DEADLINE: Duration = Duration::from_secs(5);
/// How many notices may come before an answer.
const MAX_NOTICES: usize = 1000;

pub fn give(log: &Path, thread: &str, order: &Order) -> Handover {
    let (method, params) = match order {
        Order::Prompt(text) => {
            ("turn/start", json!({"threadId": thread, "input": [{"type": "text", "text": text}]}))
        }
        Order::Stop(turn) => ("turn/interrupt", json!({"threadId": thread, "turnId": turn})),
    };
    let Some(mut server) = connect(log) else { return Handover::Refused };
    match call(&mut server, method, params) {
        Some(answer) if answer["error"].is_object() => Handover::Refused,
        _ => Handover::Given,
    }
}

fn connect(log: &Path) -> Option<WebSocket<UnixStream>> {
    let home = log.ancestors().find(|folder| folder.ends_with("sessions"))?.parent()?;
    // Where the path is too long for a socket, this is a link to a shorter one.
    let stream = UnixStream::connect(home.join(SOCKET).canonicalize().ok()?).ok()?;
    stream.set_read_timeout(Some(duration::patience(DEADLINE))).ok()?;
    stream.set_write_timeout(Some(duration::patience(DEADLINE))).ok()?;
    let (mut server, _) = tungstenite::client("ws://localhost/", stream).ok()?;
    let client = json!({"clientInfo": {"name": "beacon", "version": beacon_proto::VERSION}});
    call(&mut server, "initialize", client)?.get("result")?;
    server.send(Message::text(json!({"method": "initialized"}).to_string())).ok()?;
    Some(server)
}

fn call(server: &mut WebSocket<UnixStream>, method: &str, params: Value) -> Option<Value> {
    let request = json!({"id": method, "method": method, "params": params});
    server.send(Message::text(request.to_string())).ok()?;
    let messages = std::iter::from_fn(|| server.read().ok()).take(MAX_NOTICES);
    let mut values =
        messages.filter_map(|it| serde_json::from_slice::<Value>(&it.into_data()).ok());
    values.find(|value| value["id"] == method && value.get("method").is_none())
}
