//! Delivers alerts. The screen and the commands each have a queue, so neither holds up the other.

mod bursts;
mod command;
#[cfg(target_os = "linux")]
mod dbus;
mod dispatch;
mod escapes;
pub mod follow_ups;
mod inbox;
mod message;
#[cfg(any(target_os = "macos", test))]
#[cfg_attr(not(target_os = "macos"), allow(dead_code))]
mod osascript;
pub mod phone;
mod player;
mod presenter;
mod screen;
mod shown;
mod sounds;

use std::sync::Arc;

use beacon_client::words::MuteWords;
use beacon_core::{Alert, SessionId};
use beacon_proto::v1::{self, Delivery, Finding};
use beacon_system::Paths;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::actions::Actions;
use crate::base::health::Health;
use crate::base::supervisor::Restarts;
use crate::config::{self, Config};
use crate::engine::{Handle, Mutes};
use crate::observe::FocusJudge;
use crate::places::Places;
use crate::remote::Mirrors;
use crate::store::follow_up::FollowUp;
use message::Message;

#[cfg(target_os = "linux")]
use dbus as banners;
#[cfg(target_os = "macos")]
use osascript as banners;
pub use presenter::Presenter;

/// Bounds what a command that hangs can hold up.
const MAX_WAITING: usize = beacon_core::MAX_LIVE_SESSIONS;
/// Room for those, and for a withdrawal for each session.
const MAX_JOBS: usize = 3 * MAX_WAITING;

#[derive(Clone, Copy, Debug)]
pub enum Click {
    Open,
    Acknowledge,
}

/// Who is told once every route has been tried.
enum Receipt {
    Engine,
    /// With a sender, a failure goes there to be tried again, and is not recorded.
    FollowUp(FollowUp, Option<mpsc::Sender<FollowUp>>),
    Test(oneshot::Sender<Vec<Delivery>>),
}

enum Job {
    Raise(Alert, Box<v1::Session>, Receipt),
    Withdraw(SessionId, v1::State),
    /// A title and a body, about no session.
    Announce(String, String),
    Clicked(String, Click),
    Finish,
}

/// What became of an alert on one route.
enum Sent {
    By(&'static str),
    Failed(&'static str, String),
    Skipped(String),
}

#[derive(Clone)]
pub struct Alerts {
    jobs: mpsc::Sender<Job>,
    health: Health,
    follow_ups: follow_ups::Progress,
}

impl Alerts {
    pub fn raise(&self, alert: Alert, session: v1::Session) {
        self.queue(alert, session, Receipt::Engine);
    }

    /// As [`Alerts::raise`], and waits for what became of it.
    pub async fn try_out(&self, alert: Alert, session: v1::Session) -> Vec<Delivery> {
        let (reply, answer) = oneshot::channel();
        self.queue(alert, session, Receipt::Test(reply));
        answer.await.unwrap_or_default()
    }

    /// Tells of a session that needs nobody, and the state that it is in.
    pub fn withdraw(&self, session: &SessionId, state: v1::State) {
        let _ = self.jobs.try_send(Job::Withdraw(session.clone(), state));
    }

    /// Shows news of Beacon's own at the desk, whatever is muted.
    pub fn announce(&self, title: String, body: String) {
        let _ = self.jobs.try_send(Job::Announce(title, body));
    }

    pub fn clicked(&self, banner: String, click: Click) {
        let _ = self.jobs.try_send(Job::Clicked(banner, click));
    }

    /// Ends the task once what is on its way has been delivered.
    pub fn finish(&self) {
        let _ = self.jobs.try_send(Job::Finish);
    }

    fn queue(&self, alert: Alert, session: v1::Session, receipt: Receipt) {
        let queued = self.jobs.try_send(Job::Raise(alert, Box::new(session), receipt));
        if matches!(queued, Err(mpsc::error::TrySendError::Full(_))) {
            count_dropped(&self.health);
        }
    }
}

#[derive(Clone)]
pub struct Parts {
    /// For a click on a banner.
    pub actions: Arc<Actions>,
    pub engine: Handle,
    pub places: Arc<Places>,
    pub focus: Arc<FocusJudge>,
    pub mirrors: Mirrors,
    pub config: config::Current,
    pub mutes: Mutes,
    pub presenter: Presenter,
    pub phone: Arc<phone::Phone>,
    pub health: Health,
}

pub fn spawn(parts: Parts, paths: &Paths) -> (Alerts, JoinHandle<()>) {
    let (jobs, mut queue) = mpsc::channel(MAX_JOBS);
    let alerts = Alerts { jobs, health: parts.health.clone(), follow_ups: Default::default() };
    let screen = screen::Screen::spawn(parts.clone(), alerts.clone(), paths.clone());
    let dispatching = async move {
        let mut restarts = Restarts::new("sends alerts", &parts.health);
        while restarts.fell(dispatch::run(parts.clone(), screen.clone(), &mut queue)).await {}
    };
    (alerts, tokio::spawn(dispatching))
}

fn count_dropped(health: &Health) {
    health.count("limits", "alerts dropped because 10,000 were waiting", 1);
}

/// Which way an alert would go.
pub async fn probe(parts: &Parts, config: &Config) -> Vec<Finding> {
    let mut findings = command::probe(config, &parts.health).await;
    let banners = match parts.presenter.probe() {
        _ if !config.alerts.banners => Finding::ok("banners", "switched off"),
        Some(finding) => finding,
        None => banners::probe().await,
    };
    let has_desktop = config.alerts.banners && banners.fix.is_none();
    // A Mac has a desktop, so there the lack of sure banners is a fault unless a command makes up for it.
    let is_needed =
        cfg!(target_os = "macos") && banners.fix.is_some() && config.alerts.command.is_empty();
    let has_terminal = config.alerts.terminal != config::Escape::Off
        && !parts.places.outermost_clients().await.is_empty();
    let severity =
        if is_needed && !has_terminal { v1::Severity::Fault.into() } else { banners.severity };
    findings.push(Finding { severity, ..banners });
    if has_desktop && config.alerts.sound {
        findings.extend(player::probe(config, banners::server_plays_sounds().await).await);
    }
    findings.extend(phone::probe(parts, config).await);
    findings.extend(escapes::probe(parts, config.alerts.terminal, has_desktop).await);
    let muted = |mute: v1::Mute| {
        Finding::notice("alerts", format!("muted: {}", mute.describe()))
            .with_fix("run `beacon unmute`")
    };
    findings.extend(parts.mutes.current().into_iter().map(muted));
    findings
}
