//! Pushes each need once to the phone, while the person is away.
//!
//! Every try starts from the inbox as it is then, so what has been dealt with drops out by itself.

mod ntfy;
mod presence;
mod reserve;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use beacon_client::Inbox;
use beacon_core::{Alert, AlertId, AlertKind, Moment, RequestId, SessionId};
use beacon_proto::v1::{Delivery, Finding, Session};
use beacon_system::{Paths, digest, duration, text};
use reqwest::Url;
use tokio::time::{Instant, sleep_until};

use super::{Message, Parts};
use crate::alerts::inbox::InboxCopy;
use crate::base::{lock, now};
use crate::config::Config;
use crate::convert::needs::{Need, needs};
use crate::remote;
use crate::store::follow_up::{FollowUp, Stage};
use ntfy::Push;
use presence::Presence;

/// Alerts this close together are one push.
const GATHER: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(300);
/// Bounds a wait, since timers stand still while the machine sleeps and a mute ends with no event.
const RECHECK: Duration = Duration::from_secs(30);
const MAX_LINES: usize = 20;
const SUBJECT: &str = "phone";
const FIX: &str = "check the server, or run `beacon phone add` again";

pub struct Phone {
    pub presence: Presence,
    /// The keys of the standing needs that have been pushed.
    pushed: Mutex<BTreeSet<String>>,
}

impl Phone {
    pub fn load(paths: &Paths) -> Phone {
        Phone {
            presence: Presence::load(paths.state.join("presence.json")),
            pushed: Mutex::default(),
        }
    }

    pub fn remember(&self, stored: Vec<(FollowUp, Moment)>) {
        lock(&self.pushed).extend(stored.into_iter().map(|(follow_up, _)| follow_up.need));
    }
}

#[derive(Default)]
struct Pace {
    /// When to look whether the person is away, and then push. `None` while nothing waits.
    due: Option<Instant>,
    failures: u32,
    reserve: reserve::Reserve,
}

pub async fn run(mut parts: Parts) {
    loop {
        let config = parts.config.borrow_and_update().clone();
        let mut settings = parts.config.clone();
        let following = async {
            match &config.phone.ntfy {
                Some(topic) => follow(&parts, &config, topic).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
        () = following => {}
        changed = settings.changed() => if changed.is_err() { return },
        }
        parts.health.clear(SUBJECT);
    }
}

async fn follow(parts: &Parts, config: &Config, topic: &Url) {
    let mut pace = Pace::default();
    let mut inbox = InboxCopy::open(&parts.engine).await;
    loop {
        inbox.catch_up().await;
        forget_what_is_over(parts, &inbox.mirror).await;
        if unpushed(parts, config, &inbox.mirror).is_empty() {
            pace = Pace::default();
            parts.health.clear(SUBJECT);
        } else if *pace.due.get_or_insert(Instant::now() + GATHER) <= Instant::now() {
            let away_from =
                parts.phone.presence.away_from(&parts.focus, config.phone.away_after).await;
            inbox.catch_up().await;
            let pause = match away_from.since(now()) {
                Duration::ZERO => {
                    push(parts, config, topic, &inbox.mirror, away_from, &mut pace).await
                }
                longer => Some(longer.min(RECHECK)),
            };
            pace.due = pause.map(|pause| Instant::now() + pause);
            continue;
        }
        tokio::select! {
            () = inbox.changed() => {}
            () = parts.phone.presence.declared.notified() => pace.due = None,
            () = sleep_until(pace.due.unwrap_or_else(Instant::now)), if pace.due.is_some() => {}
        }
    }
}

fn unpushed<'a>(parts: &Parts, config: &Config, inbox: &'a Inbox) -> Vec<(&'a Session, Need<'a>)> {
    let kinds = config.policy().alerts;
    let pushed = lock(&parts.phone.pushed);
    let sessions =
        inbox.unordered().filter(|session| !session.demo && session.unreachable_time.is_none());
    let all =
        sessions.flat_map(|session| needs(session).into_iter().map(move |need| (session, need)));
    all.filter(|(_, need)| kinds.contains(&need.kind) && !pushed.contains(&need.key)).collect()
}

/// Gives how long to wait before the next try, if one is needed.
async fn push(
    parts: &Parts,
    config: &Config,
    topic: &Url,
    inbox: &Inbox,
    away_from: Moment,
    Pace { failures, reserve, .. }: &mut Pace,
) -> Option<Duration> {
    let mut due = unpushed(parts, config, inbox);
    let is_news_only = |need: &Need| matches!(need.kind, AlertKind::Start | AlertKind::Background);
    due.retain(|(session, need)| {
        !parts.mutes.cover(session) && (!is_news_only(need) || need.since >= away_from)
    });
    // The host that mirrors this one pushes its needs.
    if due.is_empty() || parts.mirrors.is_mirrored() {
        return Some(GATHER * 2);
    }
    let has_request = due.iter().any(|(_, need)| need.kind == AlertKind::Attention);
    // What is kept back goes out with the next request.
    if !has_request && reserve.is_reached(ntfy::quota(topic, &config.phone)).await {
        return Some(GATHER * 2);
    }
    due.sort_by_key(|(session, _)| beacon_client::inbox_order(session));
    let keys = Vec::from_iter(due.iter().map(|(_, need)| need.key.as_str()));
    let messages = Vec::from_iter(
        due.iter().map(|(session, need)| message(parts, config, session, need.kind, need.request)),
    );
    if let Err(failure) =
        ntfy::publish(topic, &config.phone, &merged(config, digest::of(&keys), &messages)).await
    {
        tracing::warn!("cannot push to the phone: {}", failure.why);
        parts
            .health
            .set(SUBJECT, Finding::fault(SUBJECT, format!("a push failed: {}", failure.why), FIX));
        *failures = failures.saturating_add(1);
        let pause = Duration::from_secs(2_u64.saturating_pow(*failures))
            .max(failure.retry_after.unwrap_or_default());
        return Some(pause.min(LONGEST_PAUSE));
    }
    *failures = 0;
    tracing::info!(needs = keys.len(), "pushed to the phone");
    lock(&parts.phone.pushed).extend(keys.iter().map(|key| (*key).to_owned()));
    for (session, need) in &due {
        record(parts, need.key.clone(), Some(now())).await;
        parts.engine.pushed(SessionId(session.id.clone()), need.kind).await;
    }
    None
}

async fn forget_what_is_over(parts: &Parts, inbox: &Inbox) {
    if lock(&parts.phone.pushed).is_empty() {
        return;
    }
    let standing = BTreeSet::from_iter(inbox.unordered().flat_map(needs).map(|need| need.key));
    // What a lost host showed may well still be true.
    let lost = parts.mirrors.unsettled(inbox);
    let is_over = |key: &String| {
        !standing.contains(key) && remote::split(key).is_none_or(|(_, host)| !lost.contains(host))
    };
    let over = Vec::from_iter(lock(&parts.phone.pushed).extract_if(.., is_over));
    for key in over {
        record(parts, key, None).await;
    }
}

async fn record(parts: &Parts, need: String, at: Option<Moment>) {
    parts.engine.record_follow_up(FollowUp { need, stage: Stage::Phone }, at).await;
}

/// Its body is one line, and leaves out where the agent runs.
fn message(
    parts: &Parts,
    config: &Config,
    session: &Session,
    kind: AlertKind,
    request: Option<&str>,
) -> Message {
    let alert = Alert {
        id: AlertId(String::new()),
        session: SessionId(session.id.clone()),
        kind,
        request: request.map(|id| RequestId(id.to_owned())),
        at: now(),
    };
    let unplaced = Session { pane: None, place: None, ..session.clone() };
    let message =
        Message::new(&alert, parts.mirrors.screen(unplaced, config.previews()), Stage::First);
    Message { body: message.body.replace('\n', " · "), ..message }
}

fn merged(config: &Config, id: String, messages: &[Message]) -> Push {
    let is_urgent =
        messages.iter().any(|it| matches!(it.kind, AlertKind::Attention | AlertKind::Failed));
    let page = config.web.addresses().into_iter().next();
    if let [only] = messages {
        let link = page.map(|page| beacon_web::link_to(&page, &only.session.id));
        return Push { id, title: only.title.clone(), body: only.body.clone(), is_urgent, link };
    }
    let mut lines = Vec::from_iter(
        messages
            .iter()
            .take(MAX_LINES)
            .map(|it| text::fit(&format!("{} · {}", it.title, it.body), 160)),
    );
    lines.extend(
        (messages.len() > MAX_LINES).then(|| format!("and {} more", messages.len() - MAX_LINES)),
    );
    Push {
        id,
        title: super::bursts::merged(messages).title,
        body: lines.join("\n"),
        is_urgent,
        link: page,
    }
}

/// Pushes a sample, also while the person is at the desk. `None` if there is no phone.
pub async fn try_out(parts: &Parts, kind: AlertKind, session: &Session) -> Option<Delivery> {
    let config = parts.config.borrow().clone();
    let push = merged(
        &config,
        format!("{:016x}", fastrand::u64(..)),
        &[message(parts, &config, session, kind, None)],
    );
    let sent = ntfy::publish(config.phone.ntfy.as_ref()?, &config.phone, &push).await;
    Some(Delivery { route: SUBJECT.to_owned(), error: sent.err().map(|failure| failure.why) })
}

pub async fn probe(parts: &Parts, config: &Config) -> Vec<Finding> {
    let Some(topic) = &config.phone.ntfy else {
        return vec![Finding::ok(SUBJECT, "none; `beacon phone add` sets one up")];
    };
    let host = topic.host_str().unwrap_or_default();
    let (checked, quota, (_, desktop_tells)) = tokio::join!(
        ntfy::check(topic, &config.phone),
        ntfy::quota(topic, &config.phone),
        parts.focus.last_input()
    );
    let inputs = if desktop_tells {
        "the desktop or a terminal"
    } else {
        "a terminal that Beacon knows; no desktop here tells of its own input"
    };
    let mut findings = vec![match checked {
        Ok(()) => Finding::ok(
            SUBJECT,
            format!(
                "alerts go to {host} after {} with no input to {inputs}",
                duration::exact(config.phone.away_after)
            ),
        ),
        Err(failure) => Finding::fault(SUBJECT, format!("{host}: {}", failure.why), FIX),
    }];
    findings.extend(quota.as_ref().and_then(reserve::finding));
    let away_from = parts.phone.presence.away_from(&parts.focus, config.phone.away_after);
    if away_from.await <= now() {
        findings.push(Finding::ok(SUBJECT, "you count as away now"));
    }
    if parts.mirrors.is_mirrored() {
        findings.push(
            Finding::notice(SUBJECT, "this host pushes nothing while another mirrors it")
                .with_fix("run `beacon phone add` on that one"),
        );
    }
    findings
}
