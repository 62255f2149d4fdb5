//! Which sessions each banner stands for: one banner to a session, and one to a burst.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use beacon_core::AlertKind;
use beacon_proto::v1::{Banner, State};
use beacon_system::text;

use super::Message;

/// Alerts this soon after a banner went up join it.
const BURST: Duration = Duration::from_secs(2);
const MAX_LINES: usize = 5;
const MAX_BANNERS: usize = 100;

#[derive(Default)]
pub struct Bursts {
    up: BTreeMap<String, Vec<Message>>,
    /// The keys in `up`, the oldest first.
    order: VecDeque<String>,
    latest: Option<(String, Instant)>,
}

impl Bursts {
    /// The banner to show, and the keys of any that it leaves with nothing to say.
    pub fn add(
        &mut self,
        messages: &[Message],
        can_replace: bool,
        now: Instant,
    ) -> (Banner, Vec<String>) {
        let open = self.latest.take().filter(|(key, since)| {
            can_replace && now - *since < BURST && self.up.contains_key(key)
        });
        let mut emptied: Vec<_> =
            messages.iter().filter_map(|message| self.remove(&message.session.id)).collect();
        let is_first = open.is_none();
        // The key starts with a session's id, which a click can still use after a restart.
        let fresh = || {
            format!(
                "{}#{:x}",
                messages.first().map_or("", |first| &first.session.id),
                fastrand::u32(..)
            )
        };
        let (key, since) = open.unwrap_or_else(|| (emptied.pop().unwrap_or_else(fresh), now));
        emptied.retain(|other| *other != key);
        let members = self.up.entry(key.clone()).or_default();
        let sound = is_first || members.is_empty();
        for message in messages {
            members.retain(|other| other.session.id != message.session.id);
            members.push(message.clone());
        }
        members.sort_by_key(|message| beacon_client::inbox_order(&message.session));
        let banner = Banner { key: key.clone(), sound, ..merged(members) };
        emptied.extend(self.make_room_for(&key));
        self.latest = Some((key, since));
        (banner, emptied)
    }

    /// As [`Bursts::add`], for alerts that the last daemon put on the banner `key`.
    pub fn add_again(
        &mut self,
        messages: &[Message],
        key: &str,
        now: Instant,
    ) -> (Banner, Vec<String>) {
        self.up.entry(key.to_owned()).or_default();
        self.latest = Some((key.to_owned(), now));
        self.add(messages, true, now)
    }

    /// Gives the oldest banner, if there are too many.
    fn make_room_for(&mut self, newest: &str) -> Option<String> {
        self.order.retain(|key| key != newest && self.up.contains_key(key));
        self.order.push_back(newest.to_owned());
        let oldest = (self.order.len() > MAX_BANNERS).then(|| self.order.pop_front())??;
        self.up.remove(&oldest);
        Some(oldest)
    }

    /// Takes a session that needs nobody off its banner, and gives that banner's key. News that was
    /// never a need, such as a start, stays for as long as it is true.
    pub fn withdraw(&mut self, session: &str, state: State) -> Option<String> {
        let is_over = |Message { session: then, .. }: &Message| {
            then.id == session && (then.unread || then.state() != state)
        };
        let key = self.up.iter().find(|(_, members)| members.iter().any(is_over))?.0.clone();
        self.remove(session);
        Some(key)
    }

    /// As it would be now, with no sound.
    pub fn banner(&self, key: &str) -> Option<Banner> {
        Some(Banner { key: key.to_owned(), ..merged(self.up.get(key)?) })
    }

    /// Gives the key of the banner, if this was the last session that it stood for.
    fn remove(&mut self, session: &str) -> Option<String> {
        let emptied = self.up.extract_if(.., |_, members| {
            members.retain(|message| message.session.id != session);
            members.is_empty()
        });
        emptied.last().map(|(key, _)| key)
    }

    /// Forgets a banner that has gone, and gives its sessions, the most urgent first.
    pub fn take(&mut self, key: &str) -> Vec<String> {
        match self.up.remove(key) {
            Some(members) => {
                members.into_iter().map(|message| message.session.id.clone()).collect()
            }
            None => key.rsplit_once('#').map(|(id, _)| id.to_owned()).into_iter().collect(),
        }
    }
}

pub fn merged(messages: &[Message]) -> Banner {
    let sticky = messages.iter().any(|message| message.kind == AlertKind::Attention);
    if let [only] = messages {
        return Banner {
            title: only.title.clone(),
            body: only.body.clone(),
            sticky,
            ..Banner::default()
        };
    }
    let mut lines: Vec<_> =
        messages.iter().take(MAX_LINES).map(|message| message.title.clone()).collect();
    lines.extend(
        (messages.len() > MAX_LINES).then(|| format!("and {} more", messages.len() - MAX_LINES)),
    );
    let needs = messages
        .iter()
        .all(|message| !matches!(message.kind, AlertKind::Start | AlertKind::Background));
    let title = format!(
        "{} {}",
        text::count(messages.len(), "agent"),
        if needs { "need you" } else { "have news" }
    );
    Banner { title, body: lines.join("\n"), sticky, ..Banner::default() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::follow_up::Stage;
    use beacon_privacy::Previews;

    fn ready(id: &str) -> Message {
        let session = beacon_proto::v1::Session { id: id.to_owned(), ..Default::default() };
        Message {
            id: id.to_owned(),
            kind: AlertKind::Ready,
            stage: Stage::First,
            title: format!("{id} · ready"),
            body: String::new(),
            session: Previews::Off.screen(session),
        }
    }

    #[test]
    fn a_burst_is_one_banner_with_one_sound_and_goes_with_its_last_session() {
        let mut bursts = Bursts::default();
        let start = Instant::now();
        let (first, _) = bursts.add(&[ready("a")], true, start);
        let (merged, _) = bursts.add(&[ready("b"), ready("c")], true, start + BURST / 2);
        assert_eq!(
            (&merged.key, merged.title.as_str(), first.sound, merged.sound),
            (&first.key, "3 agents need you", true, false)
        );
        let (later, _) = bursts.add(&[ready("b")], true, start + BURST);
        assert_eq!((later.key == first.key, later.title.as_str()), (false, "b · ready"));
        assert_eq!([bursts.remove("a"), bursts.remove("c")], [None, Some(first.key)]);
        assert_eq!(bursts.add(&[ready("b")], true, start + BURST * 9).0.key, later.key);
    }

    #[test]
    fn past_the_limit_the_oldest_banner_goes() {
        let mut bursts = Bursts::default();
        let mut add =
            |number: usize| bursts.add(&[ready(&number.to_string())], false, Instant::now());
        let (oldest, _) = add(0);
        assert!((1..MAX_BANNERS).all(|number| add(number).1.is_empty()));
        assert_eq!(add(MAX_BANNERS).1, [oldest.key]);
    }

    #[test]
    fn a_start_stays_until_the_state_changes() {
        let mut bursts = Bursts::default();
        let mut working = ready("a").session.into_inner();
        working.set_state(State::Working);
        let start = Message { session: Previews::Off.screen(working), ..ready("a") };
        let (banner, _) = bursts.add(&[start], true, Instant::now());
        assert_eq!(bursts.withdraw("a", State::Working), None);
        assert_eq!(bursts.withdraw("a", State::Interrupted).as_ref(), Some(&banner.key));
        assert_eq!(bursts.banner(&banner.key), None);
    }

    #[test]
    fn a_banner_that_cannot_be_replaced_is_not_repeated() {
        let mut bursts = Bursts::default();
        let now = Instant::now();
        bursts.add(&[ready("a")], false, now);
        let (second, _) = bursts.add(&[ready("b@dev#1")], false, now);
        assert_eq!(second.title, "b@dev#1 · ready");
        assert_eq!(Bursts::default().take(&second.key), ["b@dev#1"]);
    }
}
