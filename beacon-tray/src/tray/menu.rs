//! What the tray shows, as plain data. Nothing in it depends on the time, so it needs no timer.

use std::time::Duration;

use beacon_client::words::{GroupWords, MuteWords, SessionWords};
use beacon_client::{Counts, Inbox};
use beacon_proto::v1::mute::Scope;
use beacon_proto::v1::{Group, Session};
use beacon_system::text;

use crate::daemon::Call;
use crate::icons::Glyph;
use crate::link::Link;
use crate::page::Page;
use crate::switch::{self, Switch};

/// Each group, and how many of its rows show before the rest go into a submenu.
const GROUPS: [(Group, usize); 4] =
    [(Group::NeedsAttention, 6), (Group::Ready, 5), (Group::Running, 4), (Group::Recent, 2)];
const SUBMENU_ROWS: usize = 20;
const MOST_SUBMENUS: usize = 10;

#[derive(Clone, Debug, PartialEq)]
pub struct MenuModel {
    pub glyph: Glyph,
    /// How many sessions need attention or are ready.
    pub count: usize,
    pub tooltip: String,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    /// Greyed out.
    Text(String),
    Button(String, Action),
    Check(String, bool, Action),
    Submenu(String, Vec<Entry>),
    Separator,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Call(Call),
    Follow(Link),
    Quit,
}

impl MenuModel {
    pub fn of(inbox: &Inbox) -> MenuModel {
        let sessions = inbox.sessions();
        let groups = GROUPS.map(|(group, _)| -> Vec<_> {
            sessions.iter().copied().filter(|session| session.group() == group).collect()
        });
        let [attention, ready, running, _] = groups.each_ref().map(Vec::len);

        let mut entries = Vec::new();
        if let Some(fault) = inbox.warnings.first() {
            let label = format!("Fault: {}", text::fit(&fault.message, 50));
            entries.extend([open(&label, Page::Settings), Entry::Separator]);
        }
        for ((group, room), members) in GROUPS.into_iter().zip(&groups) {
            if !members.is_empty() {
                entries.push(Entry::Text(format!("{} ({})", group.heading(), members.len())));
                entries.extend(rows(members, room));
                entries.push(Entry::Separator);
            }
        }
        if sessions.is_empty() {
            entries.extend([Entry::Text("No agents are running".to_owned()), Entry::Separator]);
        }
        entries.push(if sessions.iter().any(|session| session.unread) {
            call("Mark all read", Call::AcknowledgeAll)
        } else {
            Entry::Text("Mark all read".to_owned())
        });
        entries.extend([mutes(inbox), switches(inbox)]);
        entries.extend(last_entries());

        let mut facts = sessions.iter().map(|it| Counts::of(it)).sum::<Counts>().words();
        facts.extend(facts.is_empty().then(|| "All quiet".to_owned()));
        facts.extend(is_all_muted(inbox).then(|| "muted".to_owned()));
        let glyph = match (attention, ready, running) {
            (1.., _, _) => Glyph::Attention,
            (_, 1.., _) => Glyph::Unread,
            (_, _, 1..) => Glyph::Working,
            _ => Glyph::Quiet,
        };
        MenuModel { glyph, count: attention + ready, tooltip: facts.join(", "), entries }
    }

    /// It lists no sessions, since what was last known of them may no longer be true.
    pub fn offline(why: &str) -> MenuModel {
        let mut entries =
            vec![Entry::Text(text::fit(why, 60)), call("Start the daemon", Call::StartDaemon)];
        entries.extend(last_entries());
        let tooltip = "Not connected to the daemon".to_owned();
        MenuModel { glyph: Glyph::Offline, count: 0, tooltip, entries }
    }
}

fn rows(sessions: &[&Session], room: usize) -> Vec<Entry> {
    let all = |sessions: &[&Session]| sessions.iter().copied().map(row).collect::<Vec<_>>();
    // A submenu for one row would save nothing.
    if sessions.len() <= room + 1 {
        return all(sessions);
    }
    let (first, rest) = sessions.split_at(room);
    let more = if rest.len() <= SUBMENU_ROWS {
        all(rest)
    } else {
        let pages = rest.chunks(SUBMENU_ROWS).zip((room..).step_by(SUBMENU_ROWS));
        let pages = pages.take(MOST_SUBMENUS).map(|(page, before)| {
            Entry::Submenu(format!("{} to {}", before + 1, before + page.len()), all(page))
        });
        let is_cut = rest.len() > SUBMENU_ROWS * MOST_SUBMENUS;
        pages.chain(is_cut.then(|| open("See the rest in the window", Page::Inbox))).collect()
    };
    [all(first), vec![Entry::Submenu(format!("{} more", rest.len()), more)]].concat()
}

/// It has no title or command, since other programs can read a menu.
fn row(session: &Session) -> Entry {
    let mut parts = vec![
        text::fit(session.label.as_str(), 36),
        text::fit(&beacon_agents::label(&session.agent), 16),
        session.state_word(),
    ];
    parts.extend(session.blind_mark());
    parts.extend(session.location().map(|location| text::fit(&location, 32)));
    parts.extend(session.demo.then(|| "demo".to_owned()));
    let mark = if session.unread { '●' } else { '○' };
    call(&format!("{mark} {}", parts.join(" · ")), Call::Jump(session.id.clone()))
}

fn mutes(inbox: &Inbox) -> Entry {
    let minutes = |minutes: u64| Call::Mute(Some(Duration::from_secs(60 * minutes)));
    let mut entries = vec![
        call("For 15 minutes", minutes(15)),
        call("For 1 hour", minutes(60)),
        call("For 8 hours", minutes(8 * 60)),
        call("Until I unmute", Call::Mute(None)),
    ];
    if !inbox.mutes.is_empty() {
        entries.push(Entry::Separator);
        let muted = inbox.mutes.iter().take(SUBMENU_ROWS);
        entries
            .extend(muted.map(|m| Entry::Text(format!("Muted: {}", text::fit(&m.describe(), 60)))));
        entries.push(call("Unmute all", Call::Unmute));
    }
    Entry::Submenu(if is_all_muted(inbox) { "Muted" } else { "Mute" }.to_owned(), entries)
}

fn is_all_muted(inbox: &Inbox) -> bool {
    inbox.mutes.iter().any(|mute| mute.scope == Some(Scope::Everything(true)))
}

fn switches(inbox: &Inbox) -> Entry {
    let check = |switch: &Switch| {
        let flip = Action::Call(switch.flip(inbox.settings));
        Entry::Check(switch.label.to_owned(), switch.is_on(inbox.settings), flip)
    };
    let kinds = switch::KINDS.iter().map(check).chain([Entry::Separator]);
    Entry::Submenu(
        "Alerts".to_owned(),
        kinds.chain(switch::BANNER_OPTIONS.iter().map(check)).collect(),
    )
}

fn last_entries() -> [Entry; 4] {
    [
        Entry::Separator,
        open("Show the window", Page::Inbox),
        open("Settings…", Page::Settings),
        Entry::Button("Quit".to_owned(), Action::Quit),
    ]
}

fn call(label: &str, call: Call) -> Entry {
    Entry::Button(label.to_owned(), Action::Call(call))
}

fn open(label: &str, page: Page) -> Entry {
    Entry::Button(label.to_owned(), Action::Follow(Link::Window(page)))
}

#[cfg(test)]
mod tests {
    use beacon_proto::v1::{Place, State};

    use super::*;
    use crate::samples::{session, snapshot};

    fn menu(sessions: Vec<Session>) -> MenuModel {
        let mut inbox = Inbox::default();
        inbox.apply(snapshot(sessions));
        MenuModel::of(&inbox)
    }

    /// How many rows jump, and the length of the longest menu.
    fn measure(entries: &[Entry]) -> (usize, usize) {
        let parts = entries.iter().map(|entry| match entry {
            Entry::Button(_, Action::Call(Call::Jump(_))) => (1, 0),
            Entry::Submenu(_, inner) => measure(inner),
            _ => (0, 0),
        });
        parts.fold((0, entries.len()), |sum, part| (sum.0 + part.0, sum.1.max(part.1)))
    }

    #[test]
    fn the_icon_shows_the_most_pressing_group() {
        let mut sessions = Vec::new();
        for (state, glyph, count, tooltip) in [
            (State::Idle, Glyph::Quiet, 0, "All quiet"),
            (State::Working, Glyph::Working, 0, "1 working"),
            (State::Ready, Glyph::Unread, 1, "1 unread, 1 working"),
            (State::Failed, Glyph::Attention, 2, "2 unread, 1 working"),
        ] {
            sessions.push(session(&state.word(), state));
            let menu = menu(sessions.clone());
            assert_eq!((menu.glyph, menu.count, &*menu.tooltip), (glyph, count, tooltip));
        }
    }

    #[test]
    fn a_row_names_its_session_with_no_private_text() {
        let place = Place { description: "work › a\x1b\nb".into(), ..Place::default() };
        let remote = Session {
            id: "k3f9@dev".into(),
            host: Some("dev".into()),
            place: Some(place),
            title: Some("A secret".into()),
            ..session("api", State::Unreachable)
        };
        let label = "○ api · Claude · unreachable · dev: work › a� b";
        assert_eq!(
            menu(vec![remote]).entries[..2],
            [Entry::Text("Recent (1)".into()), call(label, Call::Jump("k3f9@dev".into()))]
        );
    }

    #[test]
    fn every_one_of_200_sessions_is_in_reach_and_no_menu_is_long() {
        let mixed = [State::Attention, State::Ready, State::Working, State::Idle];
        for (states, total, reached) in
            [(&mixed[..], 200, 200), (&mixed[3..], 200, 200), (&mixed[..1], 10_000, 206)]
        {
            let sessions = (0..total).map(|n| session(&format!("p{n}"), states[n % states.len()]));
            let (jumps, longest) = measure(&menu(sessions.collect()).entries);
            assert!(jumps == reached && longest <= 36, "{jumps} rows, {longest} in one menu");
        }
    }
}
