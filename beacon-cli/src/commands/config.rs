//! `beacon config`

use std::process::Command;

use beacon_proto::v1::{EditSettingsRequest, ReadSettingRequest, SettingChange};
use beacon_system::{files, text};
use serde_json::{Value, json};

use crate::args::ConfigCommand;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::folder;
use crate::output::{self, say};

pub async fn run(context: &Context, command: ConfigCommand) -> Result {
    let path = context.paths.config.to_string_lossy();
    let changes = match command {
        ConfigCommand::Path => {
            context.print_result(json!({"path": path}), &path);
            return Ok(());
        }
        ConfigCommand::Get { key } => return get(context, &key.unwrap_or_default()).await,
        ConfigCommand::Edit => return edit(context).await,
        ConfigCommand::Set { pairs } => match pairs.as_chunks() {
            (pairs, []) => {
                pairs.iter().map(|[key, value]| (key.clone(), Some(value.clone()))).collect()
            }
            _ => {
                return Err(Error::usage(
                    "each key needs a value",
                    "write it like `beacon config set answering true`",
                ));
            }
        },
        ConfigCommand::Unset { keys } => {
            // A file with a mistake cannot be read, and removing a key may mend it.
            if read(context, "").await.is_ok() {
                for key in &keys {
                    read(context, key).await?;
                }
            }
            Vec::from_iter(keys.into_iter().map(|key| (key, None)))
        }
    };
    change(context, changes).await?;
    context.print_result(json!({"path": path}), format!("Saved in {path}, and in force now."));
    Ok(())
}

/// `None` removes a key.
pub async fn change(context: &Context, changes: Vec<(String, Option<String>)>) -> Result {
    let changes = changes.into_iter().map(|(key, value)| SettingChange { key, value }).collect();
    context
        .call(async |daemon| daemon.edit_settings(EditSettingsRequest { changes }).await)
        .await
        .map(drop)
}

pub async fn read(context: &Context, key: &str) -> Result<Value> {
    let request = ReadSettingRequest { key: key.to_owned() };
    let read = context.call(async |daemon| daemon.read_setting(request).await).await?;
    Ok(serde_json::from_str(&read.json).unwrap_or_default())
}

async fn get(context: &Context, key: &str) -> Result {
    match read(context, key).await? {
        value if context.json => output::json(&value),
        Value::Null => {}
        Value::String(value) => say(text::printable(&value)),
        table @ Value::Object(_) => list(key, &table),
        value => say(output::to_json(&value)),
    }
    Ok(())
}

fn list(key: &str, value: &Value) {
    let Value::Object(table) = value else {
        return say(format!("{} = {}", text::line(key), output::to_json(value)));
    };
    for (name, value) in table {
        list(format!("{key}.{name}").trim_start_matches('.'), value);
    }
}

async fn edit(context: &Context) -> Result {
    let path = &context.paths.config;
    if let Some(parent) = path.parent() {
        folder::write(parent, files::create_private_dir)?;
    }
    // The variables may hold arguments, as in `code --wait`.
    let edited = Command::new("/bin/sh")
        .args(["-c", r#"eval "exec ${VISUAL:-${EDITOR:-vi}} \"\$0\"""#])
        .arg(path)
        .status()?;
    if !edited.success() {
        return Err(Error::new(
            format!("the editor failed with {edited}"),
            "set EDITOR to your editor's command",
        ));
    }
    change(context, Vec::new()).await
}
