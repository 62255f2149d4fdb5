//! `beacon notifications`

use beacon_proto::v1::{GetSettingsRequest, Settings, UpdateSettingsRequest};

use crate::args::{NotificationKind as Kind, Switch};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, paint, say, styles};

pub async fn run(context: &Context, kind: Kind, switch: Option<Switch>) -> Result {
    let settings = match (kind, switch) {
        (Kind::Status, None) => {
            context
                .call(async |daemon| daemon.get_settings(GetSettingsRequest {}).await)
                .await?
                .settings
        }
        (Kind::Status, Some(_)) | (_, None) => {
            return Err(Error::usage(
                "give a kind of alert and `on` or `off`",
                "for example, `beacon notifications ready off`",
            ));
        }
        (kind, Some(switch)) => {
            let set = |one| {
                (kind == one
                    || kind == Kind::All && !matches!(one, Kind::Sound | Kind::SkipWatched))
                .then_some(switch == Switch::On)
            };
            let settings = Settings {
                alert_start: set(Kind::Start),
                alert_attention: set(Kind::Attention),
                alert_ready: set(Kind::Ready),
                alert_failed: set(Kind::Failed),
                alert_background: set(Kind::Background),
                sound: set(Kind::Sound),
                skip_watched: set(Kind::SkipWatched),
                ..Settings::default()
            };
            let request = UpdateSettingsRequest { settings: Some(settings) };
            context.call(async |daemon| daemon.update_settings(request).await).await?.settings
        }
    };
    let settings = settings.unwrap_or_default();
    let switches = [
        ("start", settings.alert_start()),
        ("attention", settings.alert_attention()),
        ("ready", settings.alert_ready()),
        ("failed", settings.alert_failed()),
        ("background", settings.alert_background()),
        ("sound", settings.sound()),
        ("skip-watched", settings.skip_watched()),
    ];
    if context.json {
        output::json(&std::collections::BTreeMap::from(
            switches.map(|(name, on)| (name.replace('-', "_"), on)),
        ));
    } else {
        for (name, on) in switches {
            say(format!(
                "{name:<14}{}",
                if on { paint(styles::GOOD, "on") } else { paint(styles::FAINT, "off") }
            ));
        }
    }
    Ok(())
}
