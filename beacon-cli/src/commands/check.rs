//! `beacon check`

use beacon_client::work::CheckWords;
use beacon_proto::v1::{CheckState, RunCheckRequest, Target};
use beacon_proto::{client, json};
use beacon_system::text;

use crate::args::CheckArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, paint, say, styles};

pub async fn run(context: &Context, args: CheckArgs) -> Result {
    let target = Some(Target { name: args.target });
    let request = RunCheckRequest {
        target,
        caller: Some(client::caller()),
        shell: Some(client::shell()),
        last: args.last,
    };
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
