//! What a conversation is called.

const MAX_TITLE_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TitleRank {
    FirstPrompt,
    Agent,
    Person,
}

/// All of it is the user's private text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Titles {
    pub person: Option<String>,
    pub agent: Option<String>,
    pub first_prompt: Option<String>,
}

impl Titles {
    pub fn best(&self) -> Option<&str> {
        self.person.as_deref().or(self.agent.as_deref()).or(self.first_prompt.as_deref())
    }

    pub fn set(&mut self, rank: TitleRank, text: &str) {
        let title = Some(one_line(text)).filter(|title| !title.is_empty());
        match rank {
            _ if title.is_none() => {}
            TitleRank::Person => self.person = title,
            TitleRank::Agent => self.agent = title,
            TitleRank::FirstPrompt => self.first_prompt = self.first_prompt.take().or(title),
        }
    }
}

pub(crate) fn one_line(text: &str) -> String {
    let words = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    words.skip(1).take(MAX_TITLE_CHARS).collect()
}
