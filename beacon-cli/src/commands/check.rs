//! `beacon check`

use beacon_client::work::CheckWords;
use beacon_proto::v1::{Check, CheckState, RunCheckRequest, Target};
use beacon_proto::{Reason, client, json};
use beacon_system::text;

use crate::args::CheckArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, paint, say, styles};

pub async fn run(context: &Context, args: CheckArgs) -> Result {
    let request = request(args.target, args.last);
    let ran = context.call_at_length(async |daemon| daemon.run_check(request).await).await?;
    // A run that has just ended may have written files of its own.
    let has_passed =
        ran.check.is_some_and(|it| it.passed && !(args.last && it.state() == CheckState::Stale));
    if context.json {
        output::json(
            &serde_json::json!({"check": ran.check.map(json::Check::from), "passed": has_passed, "output": ran.output}),
        );
    } else {
        ran.output().lines().for_each(|line| say(text::printable(line)));
        let result = ran.check.map(|check| check.in_full()).unwrap_or_default();
        say(paint(if has_passed { styles::GOOD } else { styles::FAULT }, &format!("{result}.")));
    }
    if has_passed { Ok(()) } else { Err(Error::silent(1)) }
}

/// The result for a session's files as they are now. With none, or a stale pass, the check runs.
pub async fn current(context: &Context, session: &str) -> Result<Check> {
    let ask = async |last| -> Result<Check> {
        let request = request(session.to_owned(), last);
        let ran = context.call_at_length(async |daemon| daemon.run_check(request).await).await?;
        Ok(ran.check.unwrap_or_default())
    };
    let last = match ask(true).await {
        Err(error) if error.reason() == Some(Reason::NoCheck) => return ask(false).await,
        last => last?,
    };
    let is_outdated = last.passed && last.state() == CheckState::Stale;
    if is_outdated || last.state() == CheckState::Running { ask(false).await } else { Ok(last) }
}

fn request(name: String, last: bool) -> RunCheckRequest {
    let (caller, shell) = (Some(client::caller()), Some(client::shell()));
    RunCheckRequest { target: Some(Target { name }), caller, shell, last }
}
