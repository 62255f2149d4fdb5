//! KDE's compositor, through a script that is loaded for one run and calls back with its result.

use std::io::Write;

use futures_util::StreamExt;
use zbus::{Connection, MessageStream, Proxy};

pub const SERVICE: &str = "org.kde.KWin";
const SCRIPT: &str = include_str!("kwin.js");

pub async fn talk(bus: &Connection, id: &str) -> zbus::Result<String> {
    let mut messages = MessageStream::from(bus);
    let values =
        serde_json::json!({"wanted": id, "caller": bus.unique_name().map(|name| name.as_str())});
    let mut file = tempfile::Builder::new().suffix(".js").tempfile()?;
    write!(file, "const given = {values};\n{SCRIPT}")?;
    let name = format!("beacon{:x}", fastrand::u64(..));
    let scripting = Proxy::new(bus, SERVICE, "/Scripting", "org.kde.kwin.Scripting").await?;
    scripting.call_method("loadScript", &(file.path().to_string_lossy().as_ref(), &name)).await?;
    let ran = async {
        // A script's own path changes between versions, and its number may be another's.
        scripting.call_method("start", &()).await?;
        while let Some(message) = messages.next().await.transpose()? {
            let header = message.header();
            if header.member().is_some_and(|member| member == "Listed") {
                bus.reply(&header, &()).await?;
                return message.body().deserialize();
            }
        }
        Err(zbus::Error::InvalidReply)
    };
    let listed = ran.await;
    let _ = scripting.call_method("unloadScript", &name).await;
    listed
}
