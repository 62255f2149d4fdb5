//! The answer of a session's latest turn, and never an earlier or an undone one.

use std::time::Duration;

use beacon_agents::seam::{Composer, Content, Message, Reach, last_answer};
use beacon_agents::{PROMPTS, find};
use beacon_core::{LostSource, Outcome, Session, SessionId, Turn};

use crate::actions::Actions;
use crate::actions::messages::LOG_LAG;
use crate::base::api_error::Result;
use crate::base::now;

const LOG_POLL: Duration = Duration::from_millis(100);
/// A message may be dated a little before its turn is heard of.
const MAX_SKEW: Duration = Duration::from_secs(2);
/// Enough of a line to know it by on a screen.
const SAMPLE_LETTERS: usize = 20;
const SAMPLE_LINES: usize = 8;

/// Each completes "there is no answer to read:".
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Absence {
    #[error("it waits for you")]
    Asking,
    #[error("its turn is not over")]
    Open,
    #[error("a prompt is yet to be sent to it")]
    Queued,
    #[error("its last turn failed")]
    Failed,
    #[error("its last turn was cut short")]
    CutShort,
    #[error("its last turn was undone")]
    Undone,
    #[error("its files hold none for its last turn")]
    NotLogged,
    #[error("its turns leave nothing in the files that Beacon reads, as `beacon doctor` explains")]
    Blind,
}

impl Actions {
    pub async fn read(&self, id: &SessionId) -> Result<(Session, Result<String, Absence>)> {
        let session = self.session(id).await?;
        let answer = self.present_answer(&session).await?;
        Ok((session, answer))
    }

    async fn present_answer(&self, session: &Session) -> Result<Result<String, Absence>> {
        // Housekeeping gives no answer, and leaves the last one standing.
        let turn = session.last_turn();
        if let Some(absence) = absence(session, turn) {
            return Ok(Err(absence));
        }
        loop {
            let messages = self.messages(session, Reach::LastAnswer).await?;
            let Some(last) = messages.last() else { return Ok(Err(Absence::NotLogged)) };
            let is_of_turn = turn.is_none_or(|turn| last.at + MAX_SKEW >= turn.started_at);
            let may_lag = turn.and_then(Turn::end).is_some_and(|end| now().since(end.at) < LOG_LAG);
            return Ok(match last_answer(&messages).filter(|_| is_of_turn) {
                Some(answer) if self.is_undone(session, &answer, &messages).await => {
                    Err(Absence::Undone)
                }
                Some(answer) => Ok(answer),
                None if last.content == Content::Undo => Err(Absence::Undone),
                None if may_lag => {
                    tokio::time::sleep(LOG_POLL).await;
                    continue;
                }
                None => Err(Absence::NotLogged),
            });
        }
    }

    /// For an agent whose files do not tell.
    async fn is_undone(&self, session: &Session, answer: &str, messages: &[Message]) -> bool {
        let agent = find(PROMPTS, session.agent.name()).filter(|agent| agent.undoes_unseen());
        let Some((agent, pane)) = agent.zip(session.pane()).filter(|_| session.is_live()) else {
            return false;
        };
        let Ok(screen) = self.places.screen_text(pane).await else { return false };
        agent
            .composer(&screen)
            .is_some_and(|composer| shows_undo(&screen, composer, answer, messages))
    }
}

fn absence(session: &Session, turn: Option<&Turn>) -> Option<Absence> {
    if session.is_live() && !session.requests.is_empty() {
        return Some(Absence::Asking);
    }
    match turn.map(|turn| turn.end().map(|end| end.outcome)) {
        Some(None) => Some(Absence::Open),
        _ if session.details.queued > 0 => Some(Absence::Queued),
        Some(Some(Outcome::Failed)) => Some(Absence::Failed),
        Some(Some(Outcome::Interrupted | Outcome::Ended)) => Some(Absence::CutShort),
        _ if session.details.blindness.contains(&LostSource::Log) => Some(Absence::Blind),
        Some(Some(Outcome::Ready)) | None => None,
    }
}

/// The answer has left the screen, which ends in an earlier one or has a prompt back in the box.
fn shows_undo(screen: &str, composer: Composer, answer: &str, messages: &[Message]) -> bool {
    let letters = |text: &str| String::from_iter(text.chars().filter(|c| c.is_alphanumeric()));
    let screen = letters(screen);
    let samples = |text: &str| {
        let lines = text.lines().rev().map(letters).filter(|line| !line.is_empty());
        let sample = |line: String| String::from_iter(line.chars().take(SAMPLE_LETTERS));
        Vec::from_iter(lines.take(SAMPLE_LINES).map(sample))
    };
    let is_shown = |text: &str| samples(text).iter().any(|sample| screen.contains(sample));
    let is_earlier_and_shown = |message: &Message| match &message.content {
        Content::Answer(text) | Content::Part { text, .. } if !answer.contains(text) => {
            samples(text).first().is_some_and(|last| screen.contains(last))
        }
        Content::Prompt(Some(text)) => composer == Composer::Draft && is_shown(text),
        _ => false,
    };
    let last_prompt = messages.iter().rposition(|it| matches!(it.content, Content::Prompt(_)));
    let up_to_it = &messages[..last_prompt.map_or(0, |index| index + 1)];
    !samples(answer).is_empty() && !is_shown(answer) && up_to_it.iter().any(is_earlier_and_shown)
}

#[cfg(test)]
mod tests {
    use beacon_core::Moment;

    use super::*;

    #[test]
    fn an_answer_is_undone_only_if_the_screen_shows_what_came_before_it() {
        let message = |content| Message { at: Moment(1), content };
        let answer = "**Safe** to deploy.";
        let messages = [
            message(Content::Prompt(Some("run the tests".into()))),
            message(Content::Answer("Two tests fail.".into())),
            message(Content::Prompt(Some("mend them".into()))),
            message(Content::Answer(answer.into())),
        ];
        for (screen, composer, is_undone) in [
            ("Two tests fail.\n> mend them\nSafe to\n deploy.", Composer::Empty, false),
            ("Safe to deploy.\n> mend them", Composer::Draft, false),
            ("Context: 12% used", Composer::Empty, false),
            ("Two tests fail.", Composer::Empty, true),
            ("> run the tests", Composer::Draft, true),
        ] {
            assert_eq!(shows_undo(screen, composer, answer, &messages), is_undone, "{screen}");
        }
    }
}
