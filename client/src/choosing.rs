//! A person's way through the questions of one request.

use beacon_proto::v1::{Answer, Choice, Question};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Choosing {
    pub made: Vec<Choice>,
    /// The options that are ticked in the current question, if it takes several.
    pub ticked: Vec<String>,
}

impl Choosing {
    pub fn current<'a>(&self, questions: &'a [Question]) -> Option<&'a Question> {
        questions.get(self.made.len())
    }

    /// Chooses or ticks an option of the current question.
    pub fn pick(&mut self, questions: &[Question], index: usize) {
        let Some(question) = self.current(questions) else { return };
        let Some(option) = question.options.get(index) else { return };
        if self.ticked.extract_if(.., |label| *label == option.label).count() == 0 {
            self.ticked.push(option.label.clone());
        }
        if !question.multiple {
            self.confirm();
        }
    }

    /// Goes on with the options that are ticked, if any is.
    pub fn confirm(&mut self) {
        if !self.ticked.is_empty() {
            self.made.push(Choice { labels: std::mem::take(&mut self.ticked), text: None });
        }
    }

    pub fn write(&mut self, words: &str) {
        if !words.trim().is_empty() {
            self.ticked.clear();
            self.made.push(Choice { labels: Vec::new(), text: Some(words.trim().to_owned()) });
        }
    }

    pub fn back(&mut self) {
        self.ticked.clear();
        self.made.pop();
    }

    /// The whole answer, once every question has its own. It then starts afresh.
    pub fn take_answer(&mut self, questions: &[Question]) -> Option<Answer> {
        let is_whole = !questions.is_empty() && self.made.len() == questions.len();
        is_whole.then(|| Answer { choices: std::mem::take(&mut self.made), ..Answer::default() })
    }
}
