//! What became of one prompt, by its session and the messages since it was sent.

use std::time::Duration;

use beacon_agents::kit::dialog::squeezed;
use beacon_agents::seam::{Content, Message, last_answer};
use beacon_core::{Moment, Outcome, Session, State, Turn};
use beacon_proto::time;
use beacon_proto::v1::Receipt;

/// A log's last line may be written this long after the end of its turn.
pub const LOG_LAG: Duration = Duration::from_secs(2);
/// An agent that has rested for this long will not start on a prompt any more.
const MAX_QUEUE_GAP: Duration = Duration::from_secs(4);

#[derive(Debug, PartialEq)]
pub struct Reply {
    pub result: State,
    pub answer: Option<String>,
}

pub fn sent_at(receipt: &Receipt) -> Moment {
    Moment(receipt.send_time.map_or(0, time::ms))
}

/// `None` while its turn is yet to end. `own_turn` is the one that the receipt names.
pub fn judge(
    receipt: &Receipt,
    session: &Session,
    own_turn: Option<&Turn>,
    messages: &[Message],
    now: Moment,
) -> Option<Reply> {
    let sent_at = sent_at(receipt);
    let since = &messages[messages.iter().rposition(|it| it.at < sent_at).map_or(0, |at| at + 1)..];
    let own = own_messages(receipt, since);
    let reply = |result, answer| Some(Reply { result, answer });
    let is_past = |turn: &&Turn| session.turn.as_ref().is_some_and(|latest| latest.id != turn.id);
    if let Some(turn) = own_turn.filter(is_past) {
        return past_reply(turn, since, now);
    }
    if let Some((own, true)) = own {
        return reply(State::Ready, last_answer(own));
    }
    let end = session.turn.as_ref().and_then(|turn| turn.end());
    let end = end.filter(|end| end.at >= own.map_or(sent_at, |(own, _)| own[0].at));
    let answer = own
        .map_or(Some(since).filter(|_| !receipt.queued), |(own, _)| Some(own))
        .and_then(last_answer);
    let has_rested = now.since(session.changed_at.max(sent_at)) > MAX_QUEUE_GAP;
    match (session.state(), end) {
        (State::Attention, _) => reply(State::Attention, None),
        (State::Working, _) => None,
        _ if receipt.queued && own.is_none() && session.details.queued > 0 => None,
        // That end may be the earlier turn's.
        (state, _) if receipt.queued && own.is_none() => match state {
            State::Ended => reply(State::Ended, None),
            State::Failed if has_rested => reply(State::Failed, None),
            _ if session.details.lost_prompts.is_some() => reply(State::Failed, None),
            _ => has_rested.then_some(Reply { result: State::Interrupted, answer: None }),
        },
        (state, Some(end)) => match end.outcome {
            Outcome::Ready if answer.is_none() && now.since(end.at) < LOG_LAG => None,
            Outcome::Ready => reply(State::Ready, answer),
            // A command that is housekeeping leaves no outcome on the screen.
            _ if state == State::Idle => reply(State::Ready, None),
            Outcome::Failed => reply(State::Failed, None),
            Outcome::Interrupted => reply(State::Interrupted, None),
            Outcome::Ended => reply(State::Ended, None),
        },
        (State::Ended, None) => reply(State::Ended, None),
        (_, None) => (has_rested && session.open_turn().is_none())
            .then_some(Reply { result: State::Ready, answer }),
    }
}

/// For a turn that another has followed, whose answer must not be taken for its own.
fn past_reply(turn: &Turn, since: &[Message], now: Moment) -> Option<Reply> {
    let end = turn.end()?;
    let is_next_prompt = |it: &Message| matches!(it.content, Content::Prompt(_)) && it.at > end.at;
    let next = since.iter().position(is_next_prompt);
    let answer = last_answer(&since[..next.unwrap_or(since.len())]);
    let result = match end.outcome {
        Outcome::Ready if answer.is_none() && now.since(end.at) < LOG_LAG => return None,
        Outcome::Ready => State::Ready,
        Outcome::Failed => State::Failed,
        Outcome::Interrupted => State::Interrupted,
        Outcome::Ended => State::Ended,
    };
    Some(Reply { result, answer: answer.filter(|_| result == State::Ready) })
}

/// From the prompt to its answer, and whether another prompt has followed that.
fn own_messages<'a>(receipt: &Receipt, since: &'a [Message]) -> Option<(&'a [Message], bool)> {
    let is_own = |message: &Message| match &message.content {
        Content::Prompt(Some(text)) => squeezed(text).contains(&receipt.start),
        Content::Prompt(None) => true,
        _ => false,
    };
    let is_prompt = |message: &Message| matches!(message.content, Content::Prompt(_));
    // An agent at rest may have rewritten it, as it does a command.
    let first = || since.iter().position(is_prompt).filter(|_| !receipt.queued);
    let own = &since[since.iter().position(is_own).or_else(first)?..];
    let is_answered = |pair: &[Message]| {
        matches!(pair[0].content, Content::Answer(_) | Content::Part { .. }) && is_prompt(&pair[1])
    };
    Some(own.windows(2).position(is_answered).map_or((own, false), |at| (&own[..=at], true)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_queued_prompt_gets_neither_the_answer_before_it_nor_the_one_after() {
        let message = |text: &str| Message {
            at: Moment(1),
            content: match text.strip_prefix("> ") {
                Some(prompt) => Content::Prompt(Some(prompt.to_owned())),
                None => Content::Answer(text.to_owned()),
            },
        };
        let all =
            ["earlier", "> my\n  words", "> steering", "mine", "> theirs", "later"].map(message);
        let receipt = Receipt { start: "mywords".to_owned(), queued: true, ..Receipt::default() };
        let found = |length| {
            own_messages(&receipt, &all[..length]).map(|(own, is_over)| (last_answer(own), is_over))
        };
        assert_eq!([1, 3].map(found), [None, Some((None, false))]);
        assert_eq!(found(6), Some((Some("mine".to_owned()), true)));
    }
}
