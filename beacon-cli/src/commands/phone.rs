//! `beacon phone` and `beacon away`

use std::path::PathBuf;

use beacon_proto::v1::{AlertKind, SendTestAlertRequest, SetAwayRequest};
use beacon_system::text;
use reqwest::Url;
use serde_json::json;

use super::config;
use crate::args::{PhoneCommand, Switch};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::folder;
use crate::output::{self, say};

const USUAL_SERVER: &str = "https://ntfy.sh";
const KEYS: [&str; 2] = ["phone.ntfy", "phone.token_file"];

pub async fn run(context: &Context, command: PhoneCommand) -> Result {
    match command {
        PhoneCommand::Add { url, token_file } => add(context, url, token_file).await,
        PhoneCommand::Remove => {
            set(context, [None, None]).await?;
            context.print_result(json!({"ntfy": null}), "Alerts no longer go to a phone.");
            Ok(())
        }
    }
}

async fn set(context: &Context, values: [Option<String>; 2]) -> Result {
    config::change(context, KEYS.map(str::to_owned).into_iter().zip(values).collect()).await
}

async fn add(context: &Context, url: Option<String>, token_file: Option<PathBuf>) -> Result {
    let mut before = [None, None];
    for (key, value) in KEYS.iter().zip(&mut before) {
        *value = config::read(context, key).await?.as_str().map(str::to_owned);
    }
    let mut token_file = token_file
        .map(std::path::absolute)
        .transpose()?
        .map(|file| file.to_string_lossy().into_owned());
    let known = before[0].as_deref().and_then(|known| address(known).ok());
    let given = url.as_deref().map(address).transpose()?.or(known.clone());
    let given = given.map_or_else(|| address(USUAL_SERVER), Ok)?;
    // Run again for the same server, it keeps the token, and the topic that the phone has.
    let known = known.filter(|known| known.origin() == given.origin());
    if known.is_some() {
        token_file = token_file.or(before[1].clone());
    }
    if let Some(file) = token_file.as_ref().filter(|file| file.starts_with('/')) {
        folder::read(file.as_ref(), |file| std::fs::File::open(file))?
            .map_err(|error| Error::file(file.as_ref(), error))?;
    }
    let topic = with_topic(given, known)?;
    set(context, [Some(topic.to_string()), token_file]).await?;
    let request = SendTestAlertRequest {
        kind: AlertKind::Ready.into(),
        agent: String::new(),
        only_phone: true,
    };
    let sent = context.call(async |daemon| daemon.send_test_alert(request).await).await?;
    if let Some(error) = sent.deliveries.iter().find_map(|delivery| delivery.error.as_ref()) {
        set(context, before).await?;
        return Err(Error::new(
            format!("the test was not sent, so nothing was changed: {error}"),
            "check the address, and give any token with --token-file",
        ));
    }
    if before[0].as_deref().is_some_and(|known| address(known).is_ok_and(|it| it != topic)) {
        output::warn("the topic that was set before gets no more alerts");
    }
    if context.json {
        output::json(&json!({"ntfy": topic.as_str()}));
        return Ok(());
    }
    let mut shown = topic.clone();
    let _ = (shown.set_username(""), shown.set_password(None));
    shown.set_query(None);
    output::qr_code(shown.as_str());
    let after = config::read(context, "phone.away_after").await?;
    say(format!(
        "\nInstall the ntfy app, and subscribe to this topic. A test is waiting there.\n\n  {shown}\n"
    ));
    say("Unless the server asks for a login, anyone who knows that address can read your alerts.");
    if topic.origin() != address(USUAL_SERVER)?.origin() {
        say(format!(
            "An iPhone gets alerts at once only if the server has `base-url` and `upstream-base-url: {USUAL_SERVER}` in its server.yml."
        ));
    }
    say(format!(
        "Alerts go to the phone after {} with no input from you, or after `beacon away`.",
        text::line(after.as_str().unwrap_or_default())
    ));
    Ok(())
}

fn address(given: &str) -> Result<Url> {
    let whole = if given.contains("://") { given.to_owned() } else { format!("https://{given}") };
    Url::parse(whole.trim().trim_end_matches('/')).map_err(|error| {
        Error::usage(
            format!("`{}` is no address: {error}", text::fit(given, 80)),
            "write it like https://ntfy.example.com",
        )
    })
}

/// An address with no topic gets the known one, or else one that cannot be guessed.
fn with_topic(mut url: Url, known: Option<Url>) -> Result<Url> {
    if let Some(known) = known.filter(|_| url.path() == "/") {
        let has_login = !url.username().is_empty() || url.query().is_some();
        if !has_login {
            return Ok(known);
        }
        url.set_path(known.path());
    }
    if url.path() == "/" {
        url.set_path(&format!("beacon-{}", beacon_system::secret()));
    }
    Ok(url)
}

pub async fn away(context: &Context, switch: Switch) -> Result {
    let request = SetAwayRequest { away: Some(switch == Switch::On) };
    let now = context.call(async |daemon| daemon.set_away(request).await).await?;
    let line = match switch {
        Switch::On => "You are away. Alerts go to the phone until your next input.",
        Switch::Off => "You are back. The phone is quiet.",
    };
    if !now.has_phone && switch == Switch::On {
        return Err(Error::new("no phone is set up", "run `beacon phone add`"));
    }
    context.print_result(json!({"away": now.away}), line);
    Ok(())
}
