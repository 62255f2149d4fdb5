//! `beacon diff`

use std::io::{IsTerminal, Write};

use beacon_proto::client;
use beacon_proto::v1::{Caller, ChangedFile, DiffScope, GetDiffRequest, GetDiffResponse, Target};
use beacon_system::text;
use serde_json::{Value, json};

use crate::args::DiffArgs;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, say};

pub async fn run(context: &Context, args: DiffArgs) -> Result {
    let diff = get(context, &args, client::caller()).await?;
    if context.json {
        output::json(&to_json(&diff, args.stat));
    } else if args.stat {
        say(stat(&diff.files));
    } else if !std::io::stdout().is_terminal() {
        // It is passed on as it is, so that git can apply it. The reader may have had enough.
        let _ = std::io::stdout().write_all(diff.patch.as_bytes());
    } else if diff.files.is_empty() {
        say("Nothing has changed.");
    } else {
        beacon_tui::page_if_long(&diff.patch)?;
    }
    match diff.cut && !args.stat {
        true => Err(Error::new("the diff was cut at 3 MiB", "--stat lists every file")),
        false => Ok(()),
    }
}

pub async fn get(context: &Context, args: &DiffArgs, caller: Caller) -> Result<GetDiffResponse> {
    let scope = match (args.turn, args.new) {
        (true, _) => DiffScope::Turn,
        (_, true) => DiffScope::New,
        _ => DiffScope::Unspecified,
    };
    let request = GetDiffRequest {
        scope: scope.into(),
        unseen: args.stat,
        target: Some(Target { name: args.target.clone() }),
        caller: Some(caller),
        other: args.other.clone().map(|name| Target { name }),
        directory: client::shell().directory,
    };
    context.call_at_length(async |daemon| daemon.get_diff(request).await).await
}

fn to_json(diff: &GetDiffResponse, is_stat: bool) -> Value {
    let file = |it: &ChangedFile| json!({"path": it.path, "old_path": it.old_path, "added": it.added, "removed": it.removed, "opaque": it.opaque});
    let patch = (!is_stat).then_some(&diff.patch);
    json!({"files": Vec::from_iter(diff.files.iter().map(file)), "patch": patch, "cut": diff.cut && !is_stat})
}

pub fn stat(files: &[ChangedFile]) -> String {
    let line = |file: &ChangedFile| {
        let size = if file.opaque {
            "binary".to_owned()
        } else {
            format!("+{} −{}", file.added, file.removed)
        };
        let from = file.old_path.as_ref().map(|old| format!("{old} → ")).unwrap_or_default();
        format!("{size:>13}  {}\n", text::line(&format!("{from}{}", file.path)))
    };
    let sum =
        |lines: fn(&ChangedFile) -> u32| files.iter().map(|it| u64::from(lines(it))).sum::<u64>();
    let total = format!(
        "{}, +{} −{}",
        text::count(files.len(), "file"),
        sum(|it| it.added),
        sum(|it| it.removed)
    );
    String::from_iter(files.iter().map(line)) + &total
}
