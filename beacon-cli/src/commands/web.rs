//! `beacon web`

use beacon_proto::v1::{
    Device, GetPageRequest, GetPageResponse, PairDeviceRequest, RevokeDeviceRequest,
};
use beacon_proto::{client, time};
use beacon_system::text;
use serde_json::{Value, json};

use super::config;
use crate::args::WebCommand;
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, say};

const KEYS: [&str; 3] = ["web.on", "web.port", "web.url"];

pub async fn run(context: &Context, command: WebCommand) -> Result {
    match command {
        WebCommand::On { port, url } => return turn_on(context, port, url).await,
        WebCommand::Off => {
            config::change(context, vec![(KEYS[0].to_owned(), None)]).await?;
            page(context).await?;
            context.print_result(json!({"url": null}), "The page is off. Its devices stay paired.");
        }
        WebCommand::Pair => return pair(context).await,
        WebCommand::Devices => {
            let devices = page(context).await?.devices;
            let lines = devices.iter().map(|device| {
                let paired = device.pair_time.map(time::local).unwrap_or_default();
                format!("{}  {}  paired {paired}", device.id, text::pad(&device.name, 12))
            });
            let lines = lines.reduce(|all, line| format!("{all}\n{line}"));
            let json = json!({"devices": Vec::from_iter(devices.iter().map(to_json))});
            context.print_result(json, lines.unwrap_or("No device is paired.".to_owned()));
        }
        WebCommand::Revoke { device } => {
            let request = RevokeDeviceRequest { device };
            let revoked = context.call(async |daemon| daemon.revoke_device(request).await).await?;
            let device = revoked.device.unwrap_or_default();
            let line = format!("{} ({}) is cut off.", text::line(&device.name), device.id);
            context.print_result(json!({"device": to_json(&device)}), line);
        }
    }
    Ok(())
}

async fn page(context: &Context) -> Result<GetPageResponse> {
    context.call(async |daemon| daemon.get_page(GetPageRequest {}).await).await
}

async fn turn_on(context: &Context, port: Option<u16>, url: Option<String>) -> Result {
    let wanted = [Some(true.to_string()), port.map(|port| port.to_string()), url];
    let (mut changes, mut before) = (Vec::new(), Vec::new());
    for (key, value) in KEYS.into_iter().zip(wanted).filter(|(_, value)| value.is_some()) {
        let old = config::read(context, key).await?;
        let old = old.as_str().map(str::to_owned).or((!old.is_null()).then(|| old.to_string()));
        before.push((key.to_owned(), old));
        changes.push((key.to_owned(), value));
    }
    config::change(context, changes).await?;
    let page = page(context).await?;
    if let Some(fault) = page.fault {
        config::change(context, before).await?;
        return Err(Error::new(fault, "choose another with --port"));
    }
    let line = format!("The page is at {}. `beacon web pair` lets a device in.", page.url());
    context.print_result(json!({"url": page.url}), line);
    Ok(())
}

async fn pair(context: &Context) -> Result {
    let request = PairDeviceRequest { caller: Some(client::traced_caller()) };
    let pairing = context.call(async |daemon| daemon.pair_device(request).await).await?;
    if context.json {
        output::json(
            &json!({"url": pairing.url, "expires_at": pairing.expire_time.map(time::iso)}),
        );
        return Ok(());
    }
    output::qr_code(&pairing.url);
    let until = pairing.expire_time.map(time::local).unwrap_or_default();
    say(format!(
        "\nScan this, or open the link on the device. It works once, until {until}.\n\n  {}\n",
        pairing.url
    ));
    say("Whoever opens it first can read and prompt your agents, so show it to nobody else.");
    Ok(())
}

fn to_json(device: &Device) -> Value {
    json!({"id": device.id, "name": device.name, "paired_at": device.pair_time.map(time::iso)})
}
