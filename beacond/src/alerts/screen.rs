//! Puts alerts in front of the person: as a banner, or else in their terminals.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use beacon_core::SessionId;
use beacon_proto::v1::{Banner, State};
use beacon_system::{Paths, text};
use tokio::sync::{mpsc, oneshot};

use super::banners::Banners;
use super::bursts::Bursts;
use super::player::Sound;
use super::shown::Shown;
use super::sounds::Sounds;
use super::{Alerts, Click, MAX_JOBS, Message, Parts, Sent, escapes};
use crate::config::Escape;
use crate::places::Caller;

/// Where a banner cannot be replaced, a burst is gathered for this long before it is shown.
const GATHER: Duration = Duration::from_millis(400);
const REMARK: &str = "remark";

type Done = oneshot::Sender<Vec<Sent>>;

enum Job {
    Show(Box<Message>, Done),
    Withdraw(SessionId, State),
    Clicked(String, Click),
    Refused(String),
    /// A click reached its pane, but no window was raised.
    Hidden(String),
    Close(oneshot::Sender<()>),
}

#[derive(PartialEq)]
enum Showing {
    First,
    /// The last daemon showed these, on this banner, and was killed before it had recorded that.
    Again {
        banner: Option<String>,
    },
}

#[derive(Clone)]
pub struct Screen(mpsc::Sender<Job>);

impl Screen {
    pub fn spawn(parts: Parts, alerts: Alerts, paths: Paths) -> Screen {
        let (jobs, mut queue) = mpsc::channel(MAX_JOBS);
        let screen = Screen(jobs.clone());
        tokio::spawn(async move {
            let mut restarts =
                crate::base::supervisor::Restarts::new("shows banners", &parts.health);
            loop {
                let worker = Worker {
                    parts: parts.clone(),
                    banners: Banners::new(alerts.clone()),
                    bursts: Bursts::default(),
                    shown: Shown::load(paths.shown_alerts()).await,
                    paths: paths.clone(),
                    sounds: Sounds::default(),
                    bells: (Escape::Off, Sounds::default()),
                    screen: screen.clone(),
                    explained: None,
                };
                if !restarts.fell(worker.run(&mut queue)).await {
                    return;
                }
            }
        });
        Screen(jobs)
    }

    /// Queues it at once. The future tells what became of it.
    pub fn show(&self, message: Message) -> impl Future<Output = Vec<Sent>> + use<> {
        let (done, result) = oneshot::channel();
        let _ = self.0.try_send(Job::Show(Box::new(message), done));
        async { result.await.unwrap_or_default() }
    }

    pub fn withdraw(&self, session: SessionId, state: State) {
        let _ = self.0.try_send(Job::Withdraw(session, state));
    }

    /// Takes down the banners whose clicks nobody will hear once the daemon has gone.
    pub async fn close(&self) {
        let (done, closed) = oneshot::channel();
        let _ = self.0.send(Job::Close(done)).await;
        let _ = closed.await;
    }

    pub fn clicked(&self, banner: String, click: Click) {
        let _ = self.0.try_send(Job::Clicked(banner, click));
    }
}

struct Worker {
    parts: Parts,
    banners: Banners,
    bursts: Bursts,
    shown: Shown,
    paths: Paths,
    sounds: Sounds,
    /// With the setting that they were rung under. A new one is heard at once.
    bells: (Escape, Sounds),
    screen: Screen,
    /// The last reason given for a window that was not raised. Once is enough.
    explained: Option<String>,
}

impl Worker {
    async fn run(mut self, queue: &mut mpsc::Receiver<Job>) {
        while let Some(first) = queue.recv().await {
            if matches!(first, Job::Show(..)) && !self.can_replace() {
                tokio::time::sleep(GATHER).await;
            }
            let mut batch: Vec<(Message, Done)> = Vec::new();
            let mut thinned = BTreeSet::new();
            let mut closing = None;
            for job in [first]
                .into_iter()
                .chain(std::iter::from_fn(|| queue.try_recv().ok()))
                .collect::<Vec<_>>()
            {
                match job {
                    Job::Show(message, done) => batch.push((*message, done)),
                    Job::Withdraw(SessionId(id), state) => {
                        for (_, done) in batch.extract_if(.., |(message, _)| {
                            message.session.id == id && message.session.unread
                        }) {
                            let _ = done
                                .send(vec![Sent::Skipped("it was dealt with first".to_owned())]);
                        }
                        thinned.extend(self.bursts.withdraw(&id, state));
                    }
                    Job::Clicked(key, click) => self.act(&key, click),
                    Job::Refused(why) => self.remark("Beacon could not take you there", &why).await,
                    Job::Hidden(why)
                        if self.explained.replace(why.clone()).as_ref() != Some(&why) =>
                    {
                        self.remark("Look for the agent in your terminal", &why).await;
                    }
                    Job::Hidden(_) => {}
                    Job::Close(done) => closing = Some(done),
                }
            }
            for key in thinned {
                self.renew(&key).await;
            }
            self.show(batch).await;
            if let Some(done) = closing {
                self.banners.close().await;
                return done.send(()).unwrap_or_default();
            }
        }
    }

    /// Brings a banner that has lost a session up to date. One that has left the screen stays away.
    async fn renew(&mut self, key: &str) {
        match self.bursts.banner(key) {
            Some(rest) if self.banners.is_up(key) => {
                let _ = self.banners.show(&rest).await;
            }
            Some(_) => {}
            None => self.take_down(key),
        }
    }

    async fn remark(&mut self, title: &str, body: &str) {
        let key = REMARK.to_owned();
        let title = title.to_owned();
        let body = text::fit(body, 200);
        let _ = self.put_up(&Banner { key, title, body, ..Banner::default() }).await;
    }

    async fn show(&mut self, mut batch: Vec<(Message, Done)>) {
        let config = self.parts.config.borrow().clone();
        let settings = &config.alerts;
        if settings.skip_watched && (settings.banners || settings.terminal != Escape::Off) {
            let ids: Vec<_> =
                batch.iter().map(|(message, _)| SessionId(message.session.id.clone())).collect();
            let mut verdicts = self.parts.focus.watched(&ids).await.into_iter();
            for (_, done) in
                batch.extract_if(.., |_| verdicts.next().is_some_and(|verdict| verdict.watched))
            {
                let _ = done.send(vec![Sent::Skipped("you were looking at its pane".to_owned())]);
            }
        }
        let mut repeats: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut fresh = Vec::new();
        for (message, done) in batch {
            match self.shown.find(&message.id) {
                Some(twin) => repeats.entry(twin.banner.clone()).or_default().push((message, done)),
                None => fresh.push((message, done)),
            }
        }
        for (banner, batch) in repeats {
            self.show_together(batch, Showing::Again { banner }).await;
        }
        self.show_together(fresh, Showing::First).await;
    }

    async fn show_together(&mut self, batch: Vec<(Message, Done)>, showing: Showing) {
        let config = self.parts.config.borrow().clone();
        let settings = &config.alerts;
        let (messages, waiting): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
        let Some(first) = messages.first() else { return };
        let is_news = showing == Showing::First;
        let ids = messages.iter().map(|message| message.id.as_str());
        let mut results = Vec::new();
        let mut is_shown = false;
        if settings.banners {
            let (banner, emptied) = match &showing {
                Showing::Again { banner: Some(key) } => {
                    let twin = self.shown.find(&first.id).and_then(|twin| twin.handle.clone());
                    self.banners.inherit(key, twin);
                    self.bursts.add_again(&messages, key, Instant::now())
                }
                _ => self.bursts.add(&messages, self.can_replace(), Instant::now()),
            };
            for key in &emptied {
                self.take_down(key);
            }
            self.shown.add(ids, Some(&banner.key)).await;
            let most_urgent = messages
                .iter()
                .min_by_key(|it| beacon_client::inbox_order(&it.session))
                .unwrap_or(first);
            let sound = Sound::of(most_urgent.kind, &config).filter(|_| {
                is_news && banner.sound && settings.sound && self.sounds.take_for(&messages)
            });
            let sound_name = sound.as_ref().filter(|it| !it.is_file()).map(|it| it.name.clone());
            let shown = self
                .put_up(&Banner {
                    sound: sound_name.is_some(),
                    sound_name: sound_name.unwrap_or_default(),
                    ..banner.clone()
                })
                .await;
            is_shown = shown == Ok(true);
            let shown = shown.map(drop);
            if let Some(sound) = sound.filter(|_| shown.is_ok()) {
                let state = self.paths.state.clone();
                tokio::spawn(async move {
                    if sound.is_file() || !super::banners::server_plays_sounds().await {
                        sound.play(state).await;
                    }
                });
            }
            if shown.is_err() {
                self.bursts.take(&banner.key);
            }
            self.shown.set_handle(&banner.key, self.banners.handle(&banner.key)).await;
            self.parts.health.count(
                "banners",
                "banners that could not be shown",
                u64::from(shown.is_err()),
            );
            results.push(("banner", shown));
        } else if settings.terminal != Escape::Off {
            self.shown.add(ids, None).await;
        }
        if self.bells.0 != settings.terminal {
            self.bells = (settings.terminal, Sounds::default());
        }

        if let Some(sent) =
            escapes::send(&self.parts, settings.terminal, is_shown, &messages, || {
                is_news && self.bells.1.take_for(&messages)
            })
            .await
        {
            results.push(("terminal", sent));
        }
        for done in waiting {
            let sent = |(route, result): &(&'static str, Result<(), String>)| {
                result.clone().map_or_else(|error| Sent::Failed(route, error), |()| Sent::By(route))
            };
            let _ = done.send(results.iter().map(sent).collect());
        }
        // Nor can an escape sequence be replaced, so the rest of a burst is left to gather.
        if results.contains(&("terminal", Ok(()))) {
            tokio::time::sleep(GATHER).await;
        }
    }

    fn can_replace(&self) -> bool {
        self.parts.presenter.is_ready() || Banners::CAN_REPLACE
    }

    /// Gives whether it is sure to be on the screen.
    async fn put_up(&mut self, banner: &Banner) -> Result<bool, String> {
        if self.parts.presenter.show(banner).await {
            Ok(true)
        } else {
            self.banners.show(banner).await.map(|()| Banners::IS_SURE)
        }
    }

    fn take_down(&mut self, key: &str) {
        self.parts.presenter.withdraw(key);
        self.banners.withdraw(key);
    }

    fn act(&mut self, key: &str, click: Click) {
        let sessions: Vec<_> = self.bursts.take(key).into_iter().map(SessionId).collect();
        let actions = self.parts.actions.clone();
        let screen = self.screen.clone();
        tokio::spawn(async move {
            match (click, sessions.first()) {
                (Click::Open, Some(first)) => {
                    let caller = Caller { desktop: true, ..Caller::default() };
                    let remark = match actions.jump(first, &caller, "banner").await {
                        Ok(jumped) => jumped.note.filter(|_| !jumped.raised).map(Job::Hidden),
                        Err(refusal) => Some(Job::Refused(refusal.message.to_owned())),
                    };
                    if let Some(remark) = remark {
                        let _ = screen.0.try_send(remark);
                    }
                }
                _ => {
                    let _ = actions.acknowledge_each(&sessions).await;
                }
            }
        });
    }
}
