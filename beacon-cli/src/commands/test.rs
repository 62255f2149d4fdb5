//! `beacon test`

use beacon_proto::v1::{AlertKind, Delivery, SendTestAlertRequest};
use beacon_system::{desktop, text};

use crate::args::TestKind;
use crate::context::Context;
use crate::error::{Error, Result};

pub async fn run(context: &Context, kind: TestKind, agent: String) -> Result {
    let kind = match kind {
        TestKind::Start => AlertKind::Start,
        TestKind::Ready => AlertKind::Ready,
        TestKind::Attention => AlertKind::Attention,
        TestKind::Failed => AlertKind::Failed,
        TestKind::Background => AlertKind::Background,
    };
    let request = SendTestAlertRequest { kind: kind.into(), agent, only_phone: false };
    let answer = context.call(async |daemon| daemon.send_test_alert(request).await).await?;
    let line = |delivery: &Delivery| match &delivery.error {
        None => format!("Sent by {}.", delivery.route),
        Some(error) => format!("Not sent by {}: {}", delivery.route, text::line(error)),
    };
    let mut lines: Vec<_> = answer.deliveries.iter().map(line).collect();
    if answer.switched_off {
        lines.push(format!(
            "Real {0} alerts are switched off; `beacon notifications {0} on` turns them on.",
            kind.word()
        ));
    }
    let json =
        |delivery: &Delivery| serde_json::json!({"route": delivery.route, "error": delivery.error});
    let deliveries: Vec<_> = answer.deliveries.iter().map(json).collect();
    context.print_result(
        serde_json::json!({"deliveries": deliveries, "switched_off": answer.switched_off}),
        lines.join("\n"),
    );
    if answer.deliveries.iter().all(|delivery| delivery.error.is_some()) {
        return Err(Error::new("the alert had no way out", "`beacon doctor` says what is missing"));
    }
    // Banners are on by default, also on a machine that has no desktop to show them.
    let has_desktop = desktop::is_present();
    let is_set_up = |route: &str| has_desktop || !matches!(route, "banner" | "terminal");
    let failed = answer.deliveries.iter().filter(|it| it.error.is_some() && is_set_up(&it.route));
    match Vec::from_iter(failed.map(|delivery| delivery.route.as_str()))[..] {
        [] => Ok(()),
        ref routes => Err(Error::new(
            format!("the alert was not sent by {}", routes.join(" or ")),
            "`beacon doctor` says what is missing",
        )),
    }
}
