//! `beacon://` links. Any web page can send one, so none carries more than an opaque id.

use beacon_system::{Paths, text};
use percent_encoding::percent_decode_str;

use crate::daemon::{self, Call, DaemonMessage};
use crate::page::Page;
use crate::{Result, programs};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Link {
    Window(Page),
    /// A session's id.
    Event(String),
}

impl Link {
    pub fn parse(url: &str) -> Result<Link> {
        Link::read(url).ok_or_else(|| {
            let known = "beacon://inbox, beacon://settings or beacon://event/ID";
            format!("`{}` is not one of {known}", text::fit(url, 60)).into()
        })
    }

    fn read(url: &str) -> Option<Link> {
        let (_, rest) = url.split_once("://").filter(|(s, _)| s.eq_ignore_ascii_case("beacon"))?;
        let rest = rest.strip_suffix('/').unwrap_or(rest);
        let (place, id) = rest.split_once('/').unwrap_or((rest, ""));
        match (&*place.to_ascii_lowercase(), id) {
            ("inbox", "") => Some(Link::Window(Page::Inbox)),
            ("settings", "") => Some(Link::Window(Page::Settings)),
            ("event", id) => {
                let id = percent_decode_str(id).decode_utf8().ok()?;
                is_id(&id).then(|| Link::Event(id.into_owned()))
            }
            _ => None,
        }
    }

    /// Gives a note for the person, if there is one.
    pub async fn follow(self, paths: &Paths) -> Result<Option<String>> {
        match self {
            Link::Window(page) => programs::open_window(paths, page).await.map(|()| None),
            Link::Event(id) => {
                daemon::start_if_allowed(paths).await;
                match daemon::perform(paths, Call::JumpExactly(id)).await {
                    DaemonMessage::Failed(error) => Err(error.into()),
                    DaemonMessage::Note(note) => Ok(Some(note)),
                    _ => Ok(None),
                }
            }
        }
    }
}

fn is_id(text: &str) -> bool {
    let (id, host) = text.split_once('@').map_or((text, None), |(id, host)| (id, Some(host)));
    let is_word = |word: &str, others: &str| {
        (1..=255).contains(&word.len())
            && word.chars().all(|c| c.is_alphanumeric() || others.contains(c))
    };
    is_word(id, "-_") && host.is_none_or(|host| is_word(host, "-_.@:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_three_links_are_read() {
        for (url, link) in [
            ("beacon://inbox", Link::Window(Page::Inbox)),
            ("BEACON://Settings/", Link::Window(Page::Settings)),
            ("beacon://event/k3f9", Link::Event("k3f9".into())),
            ("beacon://event/k3f9%40me@dev.box", Link::Event("k3f9@me@dev.box".into())),
        ] {
            assert_eq!(Link::parse(url).unwrap(), link);
        }
    }

    #[test]
    fn anything_else_is_refused_and_nothing_is_decoded_twice() {
        for rest in [
            "",
            "inbox/x",
            "inbox?x=1",
            "event",
            "event/",
            "event/a/b",
            "event/a%2540b",
            "event/%253",
            "event/a%0Ab",
            "event/%FF",
            "event/a@",
            "event/a?run=x",
            "approve/r2d7",
        ] {
            assert!(Link::parse(&format!("beacon://{rest}")).is_err(), "{rest}");
        }
        assert!(Link::parse("https://inbox").is_err());
    }
}
