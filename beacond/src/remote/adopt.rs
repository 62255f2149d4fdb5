//! Takes in what another host sends. It is less trusted, so all of it is bounded and named as its.

use beacon_proto::v1::{Place, Session, TimeEntry, Work, Worktree};
use beacon_system::text::truncated;

const MAX_REQUESTS: usize = 64;
/// For the bodies of one session's requests together.
const MAX_BODY_BYTES: usize = 512 << 10;
const MAX_SLEEPS: usize = 1000;
/// And as many files in each.
const MAX_COLLISIONS: usize = 100;
const MAX_QUOTAS: usize = 4;

/// An id as it is known here.
pub fn qualify(id: &str, host: &str) -> String {
    format!("{id}@{host}")
}

/// The owner's id and the host. `None` for one of this machine's.
pub fn split(id: &str) -> Option<(&str, &str)> {
    id.split_once('@')
}

/// An id as its owner knows it.
pub fn own_id(id: &str) -> &str {
    split(id).map_or(id, |(own, _)| own)
}

/// An id goes into commands, and must not pass for another host's.
fn is_plain(id: &str) -> bool {
    (1..=64).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// `None` if it is not that host's own, or is malformed.
pub fn adopt(mut session: Session, host: &str) -> Option<Session> {
    // Release 0.1.0 gives neither.
    if session.label.is_empty() {
        session.label.clone_from(&session.project);
    }
    session.place = session.pane.as_ref().map(Place::of_pane).or(session.place);
    session.requests.truncate(MAX_REQUESTS);
    let mut ids = vec![&mut session.id];
    let mut texts = vec![&mut session.agent, &mut session.project, &mut session.label];
    ids.extend(session.parent.iter_mut().chain(&mut session.first_id));
    texts.extend(session.branch.iter_mut().chain(&mut session.model));
    texts.extend(session.place.iter_mut().map(|place| &mut place.description));
    texts.extend(session.work.iter_mut().flat_map(texts_of));
    session.collisions.truncate(MAX_COLLISIONS);
    for collision in &mut session.collisions {
        collision.files.truncate(MAX_COLLISIONS);
        ids.push(&mut collision.session);
        texts.extend(collision.files.iter_mut().chain([&mut collision.label]));
    }
    session.quotas.truncate(MAX_QUOTAS);
    let mut room = MAX_BODY_BYTES;
    texts.extend(
        [&mut session.session_id, &mut session.cwd, &mut session.title].into_iter().flatten(),
    );
    texts.extend(
        session
            .pane
            .iter_mut()
            .flat_map(|pane| [&mut pane.socket, &mut pane.id, &mut pane.session, &mut pane.window]),
    );
    texts.extend(
        session
            .binding
            .iter_mut()
            .flat_map(|binding| [&mut binding.code, &mut binding.description]),
    );
    if let Some(turn) = &mut session.turn {
        ids.push(&mut turn.id);
        texts.extend(
            turn.failure
                .iter_mut()
                .flat_map(|failure| failure.message.iter_mut().chain([&mut failure.reason])),
        );
    }
    let size = |body: &beacon_proto::v1::Body| {
        body.text.len() + body.terms.iter().map(|term| term.len() + 1).sum::<usize>()
    };
    for request in &mut session.requests {
        ids.push(&mut request.id);
        let Some(ask) = &mut request.ask else { continue };
        texts.extend(ask.tool.iter_mut().chain(&mut ask.summary));
        if ask.body.take_if(|body| size(body) > room).is_some() {
            request.answer_route = 0;
        }
        // The body holds the same words, so its bound is theirs too.
        let words: usize = ask.questions.iter().map(prost::Message::encoded_len).sum();
        if ask.body.as_ref().is_none_or(|body| words > 2 * size(body) + 1024) {
            ask.questions.clear();
        }
        room -= ask.body.as_ref().map_or(0, size);
    }
    for text in texts {
        *text = beacon_system::text::printable(&truncated(text));
    }
    for id in ids {
        *id = is_plain(id).then(|| qualify(id, host))?;
    }
    session.host.is_none().then(|| Session {
        host: Some(host.to_owned()),
        unreachable_time: None,
        ..session
    })
}

fn texts_of(work: &mut Work) -> impl Iterator<Item = &mut String> {
    let url = work.pull_request.iter_mut().map(|request| &mut request.url);
    url.chain([&mut work.base]).chain(&mut work.group)
}

pub fn adopt_worktree(worktree: &mut Worktree, host: &str) {
    let names =
        [&mut worktree.project, &mut worktree.folder].into_iter().chain(&mut worktree.branch);
    for text in names.chain(worktree.work.iter_mut().flat_map(texts_of)) {
        *text = beacon_system::text::printable(&truncated(text));
    }
    worktree.sessions.retain(|id| is_plain(id));
    worktree.sessions.iter_mut().for_each(|id| *id = qualify(id, host));
    worktree.host = Some(host.to_owned());
}

pub fn adopt_entry(mut entry: TimeEntry, host: &str) -> Option<TimeEntry> {
    entry.sleeps.truncate(MAX_SLEEPS);
    entry.waits.truncate(MAX_SLEEPS);
    (is_plain(&entry.id) && is_plain(&entry.session)).then(|| TimeEntry {
        id: qualify(&entry.id, host),
        session: qualify(&entry.session, host),
        host: Some(host.to_owned()),
        project: truncated(&entry.project),
        description: truncated(&entry.description),
        // Release 0.1.0 gives no label.
        project_label: truncated(if entry.project_label.is_empty() {
            &entry.project
        } else {
            &entry.project_label
        }),
        branch: entry.branch.as_deref().map(truncated),
        folder: entry.folder.as_deref().map(truncated),
        agent: truncated(&entry.agent),
        ..entry
    })
}

#[cfg(test)]
mod tests {
    use beacon_proto::v1::{AnswerRoute, Ask, Body, Pane, Request};

    use super::*;

    #[test]
    fn ids_that_could_be_commands_or_another_hosts_are_refused() {
        for id in ["", "a;id", "-o", "k3f9@other", "%1", &"a".repeat(65)] {
            assert_eq!(
                adopt(Session { id: id.to_owned(), ..Session::default() }, "dev"),
                None,
                "{id}"
            );
        }
        assert_eq!(
            adopt(
                Session { id: "a".into(), host: Some("third".into()), ..Session::default() },
                "dev"
            ),
            None
        );
    }

    #[test]
    fn text_is_cut_and_a_request_that_does_not_fit_cannot_be_answered() {
        let body = Some(Body { text: "x".repeat(200 << 10), ..Body::default() });
        let request = Request {
            id: "r1".into(),
            answer_route: AnswerRoute::Hook.into(),
            ask: Some(Ask { body, ..Ask::default() }),
            ..Request::default()
        };
        let pane = Some(Pane { id: "\x1b[2J".into(), ..Pane::default() });
        let sent = Session {
            id: "a".into(),
            project: "p".repeat(1 << 20),
            pane,
            requests: vec![request; 70],
            ..Session::default()
        };
        let taken = adopt(sent, "me@dev").unwrap();
        assert_eq!(
            (split(&taken.id), taken.project.len(), taken.requests.len()),
            (Some(("a", "me@dev")), 600, MAX_REQUESTS)
        );
        assert_eq!(taken.pane.unwrap().id, "�[2J");
        assert_eq!(
            taken
                .requests
                .iter()
                .filter(|request| request.answer_route() == AnswerRoute::Hook)
                .count(),
            2
        );
    }
}
