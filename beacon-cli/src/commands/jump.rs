//! `beacon jump`, `jump-last`, `next` and `back`

use beacon_client::words::SessionWords;
use beacon_proto::v1::jump_request::Destination;
use beacon_proto::v1::{Caller, JumpRequest};
use beacon_proto::{client, json};
use beacon_system::text;

use crate::args::ClientArg;
use crate::context::Context;
use crate::error::Result;
use crate::output;

pub async fn run(context: &Context, destination: Destination, asker: ClientArg) -> Result {
    let caller = Caller { tmux_client: asker.client, ..client::caller() };
    let request = JumpRequest { destination: Some(destination), caller: Some(caller) };
    let jumped = context.call(async |daemon| daemon.jump(request).await).await?;
    let session = jumped.session.as_ref();
    if context.json {
        output::json(&serde_json::json!({
            "session": session.map(json::Session::from),
            "client": jumped.client,
            "raised": jumped.raised,
            "note": jumped.note,
        }));
    } else if let Some(session) =
        session.filter(|_| std::io::IsTerminal::is_terminal(&std::io::stdout()))
    {
        // From a tmux key binding, any output would cover the pane that was just reached.
        output::say(format!(
            "Jumped to {} in {}.",
            text::line(&session.project),
            session.location().unwrap_or_default()
        ));
        if let Some(note) = &jumped.note {
            output::say(format!("But {}.", text::line(note)));
        }
    }
    Ok(())
}
