//! `beacon trust`

use beacon_proto::client;
use beacon_proto::v1::{TrustRepositoryRequest, TrustRepositoryResponse};
use beacon_system::text;
use serde_json::json;

use crate::args::TrustArgs;
use crate::ask::agrees;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::folder;
use crate::output::{self, paint, say, styles};

const RISK: &str = "These commands run as you, outside any sandbox. So does the code that agents write for them to run, such as tests.";

pub async fn run(context: &Context, args: TrustArgs) -> Result {
    ask(context, folder::for_daemon(&args.dir, args.host.as_ref())?, args.host, args.yes).await
}

/// Shows the commands, and fails unless they are approved in the end.
pub async fn ask(
    context: &Context,
    directory: String,
    host: Option<String>,
    is_agreed: bool,
) -> Result {
    let call = async |approve: Option<String>| {
        let (directory, host, caller) =
            (directory.clone(), host.clone(), Some(client::traced_caller()));
        let request = TrustRepositoryRequest { directory, host, caller, approve };
        context.call(async |daemon| daemon.trust_repository(request).await).await
    };
    let mut shown = call(None).await?;
    if !context.json {
        show(&shown);
    }
    if !shown.trusted && (is_agreed || context.can_ask() && agrees("Approve this?")?) {
        shown = call(Some(shown.digest)).await?;
        if !context.json {
            say("Approved. Beacon asks again if they change.");
        }
    }
    if context.json {
        output::json(&json!({
            "file": shown.file, "setup": shown.setup, "check": shown.check, "retries": shown.retries,
            "teardown": shown.teardown, "ports": shown.ports, "trusted": shown.trusted,
        }));
    }
    let refusal =
        || Error::new("the commands are not approved", "`beacon trust --yes` approves them");
    shown.trusted.then_some(()).ok_or_else(refusal)
}

fn show(file: &TrustRepositoryResponse) {
    let commands = [("setup", &file.setup), ("check", &file.check), ("teardown", &file.teardown)];
    if commands.iter().all(|(_, command)| command.is_none()) {
        let rest = match file.trusted {
            true => "has no commands to approve.",
            false => {
                "has lost the commands that you approved. Without them, nothing is set up or checked."
            }
        };
        return say(format!("{} {rest}", text::line(&file.file)));
    }
    say(paint(styles::STRONG, &text::line(&file.file)));
    let retries =
        (file.retries > 0).then(|| format!("{}, each a prompt with the failure", file.retries));
    let ports = Some(file.ports.join(", ")).filter(|ports| !ports.is_empty());
    for (key, value) in commands.into_iter().chain([("retries", &retries), ("ports", &ports)]) {
        // Blank lines could push a command off the screen.
        let lines =
            value.iter().flat_map(|value| value.lines()).filter(|line| !line.trim().is_empty());
        for (index, line) in lines.enumerate() {
            say(format!("  {:9} {}", if index == 0 { key } else { "" }, text::printable(line)));
        }
    }
    say(if file.trusted { "They are approved." } else { RISK });
}
