//! Which sessions the words that a person has typed let through.

use beacon_proto::v1::Session;

use crate::words::SessionWords;

pub fn finds(words: &str, session: &Session) -> bool {
    let [location, need] = [session.location(), session.need()].map(Option::unwrap_or_default);
    let state = session.state_word();
    let Session { id, project, label, agent, .. } = session;
    matches(
        words,
        &[
            id,
            project,
            label,
            agent,
            session.branch(),
            session.title(),
            session.cwd(),
            &state,
            &location,
            &need,
        ],
    )
}

/// Whether each word is in one of the fields.
pub fn matches(words: &str, fields: &[&str]) -> bool {
    let text = fields.join(" ").to_lowercase();
    words.to_lowercase().split_whitespace().all(|word| text.contains(word))
}
