//! Alerts for a host with no desktop: an escape sequence, the bell or a tmux message, to each client.

use beacon_core::SessionId;
use beacon_proto::v1::Finding;
use beacon_system::text;

use super::{Message, Parts, bursts};
use crate::config::Escape;
use crate::observe::whereabouts;
use crate::terminals::{ClientProcess, tty};

/// By a word in the client's `TERM`, or in its terminal's answer to tmux's question for its version.
const UNDERSTOOD: [(&str, Escape); 7] = [
    ("kitty", Escape::Osc99),
    ("iterm2", Escape::Osc9),
    ("ghostty", Escape::Osc777),
    ("wezterm", Escape::Osc777),
    ("foot", Escape::Osc777),
    ("contour", Escape::Osc777),
    ("rxvt", Escape::Osc777),
];

/// `None` if this route is not to be taken. A terminal may make a sound for any sequence, so
/// unless it `may_sound`, it gets only a message.
pub async fn send(
    parts: &Parts,
    setting: Escape,
    has_desktop: bool,
    messages: &[Message],
    may_sound: impl FnOnce() -> bool,
) -> Option<Result<(), String>> {
    why_not(parts, setting, has_desktop).is_none().then_some(())?;
    let setting = if may_sound() { setting } else { Escape::Message };
    let banner = bursts::merged(messages);
    let title = text::fit(&banner.title, 100);
    let body = text::fit(&banner.body.replace('\n', " · "), 300);
    let mut result =
        Err("no tmux client is attached, and no agent runs in a plain terminal".to_owned());
    let clients = parts.places.outermost_clients().await;
    if let Some(terminal) = plain_terminal(parts, messages, clients.is_empty()).await {
        let kind = terminal.kind();
        let style = style(setting, &kind);
        if style != Escape::Message {
            result = tty::write(&terminal.tty, &sequence(style, &kind, &title, &body))
                .map_err(|error| error.to_string());
        }
        // A notification shows from any tab, and a bell may go unheard.
        if result.is_ok() && !matches!(style, Escape::Auto | Escape::Bell) {
            return Some(result);
        }
    }
    for (server, client) in clients {
        let style = style(setting, &client.terminal);
        let mut sent = tty::write(&client.tty, &sequence(style, &client.terminal, &title, &body))
            .map_err(|error| error.to_string());
        if matches!(style, Escape::Message | Escape::Auto) {
            sent = parts
                .places
                .place_of(&server)
                .show_message(&server, &client, &format!("Beacon: {title} · {body}"))
                .await
                .map_err(|refusal| refusal.to_string());
        }
        result = result.or(sent);
    }
    Some(result)
}

/// That of an agent that alerts. With `any_will_do`, else the one that was used last.
async fn plain_terminal(
    parts: &Parts,
    messages: &[Message],
    any_will_do: bool,
) -> Option<ClientProcess> {
    for message in messages.iter().filter(|message| message.session.pane.is_none()) {
        if let Some(own) =
            whereabouts::plain_terminal(&parts.engine, &SessionId(message.session.id.clone())).await
        {
            return Some(own);
        }
    }
    any_will_do.then_some(())?;
    whereabouts::plain_terminals(&parts.engine)
        .await
        .into_iter()
        .max_by_key(|it| tty::last_input(&it.tty))
}

pub async fn probe(parts: &Parts, setting: Escape, has_desktop: bool) -> Vec<Finding> {
    if let Some(why) = why_not(parts, setting, has_desktop) {
        return vec![Finding::ok("alerts", format!("none go to terminals, as {why}"))];
    }
    let route = |(_, client): (_, crate::places::Client)| {
        let way = match style(setting, &client.terminal) {
            Escape::Osc9 => "OSC 9",
            Escape::Osc777 => "OSC 777",
            Escape::Osc99 => "OSC 99",
            Escape::Bell => "the bell",
            Escape::Message => "a tmux message",
            Escape::Auto | Escape::Off => "the bell and a tmux message",
        };
        Finding::ok("alerts", format!("they go to the terminal on {} as {way}", client.tty))
    };
    let routes: Vec<_> = parts.places.outermost_clients().await.into_iter().map(route).collect();
    if routes.is_empty() {
        vec![Finding::ok(
            "alerts",
            "they go to the terminals of agents outside tmux; no tmux client is attached",
        )]
    } else {
        routes
    }
}

fn why_not(parts: &Parts, setting: Escape, has_desktop: bool) -> Option<&'static str> {
    match setting {
        Escape::Off => Some("that is switched off"),
        _ if parts.mirrors.is_mirrored() => {
            Some("another host mirrors this one and announces them")
        }
        Escape::Auto if has_desktop => Some("there are banners"),
        _ => None,
    }
}

/// Stays `Auto` for a terminal that is not known.
fn style(setting: Escape, terminal: &str) -> Escape {
    let known =
        UNDERSTOOD.iter().find(|(name, _)| setting == Escape::Auto && terminal.contains(name));
    known.map_or(setting, |(_, style)| *style)
}

/// `title` and `body` hold no control characters.
fn sequence(style: Escape, terminal: &str, title: &str, body: &str) -> String {
    let id = fastrand::u32(..);
    let escape = match style {
        // A number at the start would be taken for another of OSC 9's commands.
        Escape::Osc9 => format!("\x1b]9;Beacon: {title} · {body}\x07"),
        Escape::Osc777 => {
            format!("\x1b]777;notify;{};{}\x07", title.replace(';', ","), body.replace(';', ","))
        }
        Escape::Osc99 => {
            format!("\x1b]99;i={id}:d=0;{title}\x1b\\\x1b]99;i={id}:p=body;{body}\x1b\\")
        }
        Escape::Bell | Escape::Auto => return "\x07".to_owned(),
        Escape::Message | Escape::Off => return String::new(),
    };
    beacon_system::places::passed_through(escape, terminal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_terminal_gets_what_it_understands() {
        let sent = |setting, terminal| sequence(style(setting, terminal), terminal, "4;x", "b");
        assert_eq!(sent(Escape::Auto, "xterm-256color iterm2 3.5.0"), "\x1b]9;Beacon: 4;x · b\x07");
        assert_eq!(sent(Escape::Auto, "xterm-ghostty "), "\x1b]777;notify;4,x;b\x07");
        assert!(sent(Escape::Auto, "xterm-kitty kitty(0.40)").ends_with(":p=body;b\x1b\\"));
        assert_eq!(sent(Escape::Auto, "vt100 "), "\x07");
        assert_eq!(
            sent(Escape::Osc777, "screen tmux 3.4"),
            "\x1bPtmux;\x1b\x1b]777;notify;4,x;b\x07\x1b\\"
        );
    }
}
