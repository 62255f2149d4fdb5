//! Searches what was said in past conversations, once the typing has paused.

use beacon_proto::v1::Conversation;

const PAUSE_MS: i64 = 250;

#[derive(Default)]
pub struct Search {
    words: String,
    /// `None` once the words have been asked for.
    typed_at: Option<i64>,
    pub hits: Vec<Conversation>,
}

impl Search {
    /// Gives the words that are to be asked for now.
    pub fn follow(&mut self, words: &str, now: i64) -> Option<String> {
        if self.words != words {
            *self = Search { words: words.to_owned(), typed_at: Some(now), hits: Vec::new() };
        }
        self.typed_at.take_if(|at| now - *at >= PAUSE_MS && !words.is_empty())?;
        Some(words.to_owned())
    }

    pub fn found(&mut self, words: &str, hits: Vec<Conversation>) {
        if self.words == words {
            self.hits = hits;
        }
    }
}
