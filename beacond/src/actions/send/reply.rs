//! What became of one prompt, by its session and the messages since it was sent.

use std::time::Duration;

use beacon_agents::kit::dialog::squeezed;
use beacon_agents::seam::{Content, Message, Reach, last_answer};
use beacon_core::{Input, Moment, Remark, Session, SessionId, Tracker, Turn, TurnId, TurnKind};
use beacon_proto::v1::{Receipt, State};
use beacon_proto::{Reason, time};
use tokio::time::{Instant, timeout_at};

use crate::actions::Actions;
use crate::actions::messages::LOG_LAG;
use crate::base::api_error::{ApiError, Result};
use crate::base::now;
use crate::convert::{blindness, view};
use crate::places::{Caller, Refusal};

/// An agent that has rested for this long will not start on a prompt any more.
const MAX_QUEUE_GAP: Duration = Duration::from_secs(4);

/// Nothing tells when a log is written after its turn has ended.
const LOG_POLL: Duration = Duration::from_millis(250);
const REPLY_WAIT: Duration = Duration::from_secs(5);
/// Longer than a caller waits between two calls.
const SUPERVISION: Duration = Duration::from_secs(7);

#[derive(Debug, PartialEq)]
pub struct Reply {
    pub result: State,
    pub answer: Option<String>,
}

impl Actions {
    /// Waits a few seconds for what became of a prompt.
    pub async fn await_reply(
        &self,
        receipt: &Receipt,
        caller: &Caller,
    ) -> Result<(Session, Option<Reply>)> {
        let is_supervised = self.is_agent(caller).await;
        let id = SessionId(receipt.session.clone());
        let deadline = Instant::now() + REPLY_WAIT;
        loop {
            let (first_id, turn) = (id.clone(), receipt.turn.clone().map(TurnId));
            let look = move |tracker: &Tracker| {
                let session = tracker.latest_of(&first_id)?;
                Some((
                    session.clone(),
                    turn.and_then(|it| tracker.recent_turn(&session.id, &it).cloned()),
                ))
            };
            let (session, own_turn) = self.engine.read(look).await?.ok_or(Refusal::Unknown)?;
            if is_supervised && session.open_turn().is_some() {
                self.supervise(&session.id).await;
            }
            let is_its_turn_open = own_turn.as_ref().is_some_and(|turn| turn.is_open());
            let is_quiet = is_its_turn_open && session.state() == beacon_core::State::Working;
            if !is_quiet {
                let messages = self.messages(&session, Reach::Since(sent_at(receipt))).await?;
                let reply = judge(receipt, &session, own_turn.as_ref(), &messages, now());
                let is_answer = |it: &Message| {
                    it.at >= sent_at(receipt) && !matches!(it.content, Content::Prompt(_))
                };
                // The turn is not found if the pane has gone to another conversation meanwhile.
                let is_prompted = own_turn.as_ref().is_none_or(|it| it.kind == TurnKind::Prompted);
                let is_mute =
                    receipt.turn.is_some() && is_prompted && !messages.iter().any(is_answer);
                if is_mute && reply == Some(Reply { result: State::Ready, answer: None }) {
                    return Err(unreadable(
                        "the turn is over, and its answer cannot be read",
                        &session,
                    ));
                }
                if reply.is_some() {
                    return Ok((session, reply));
                }
            }
            let wake = if is_quiet { deadline } else { deadline.min(Instant::now() + LOG_POLL) };
            let last = session.clone();
            let first_id = id.clone();
            let changed =
                move |it: &Tracker| (it.latest_of(&first_id) != Some(&last)).then_some(());
            let _ = timeout_at(wake, self.engine.until(changed)).await;
            if Instant::now() >= deadline {
                return Ok((session, None));
            }
        }
    }

    /// Keeps the answer that another agent waits for from being announced.
    pub async fn supervise(&self, id: &SessionId) {
        let remark = Remark::SupervisedUntil(now() + SUPERVISION);
        self.engine.send(vec![Input::Remarked(id.clone(), remark)]).await;
    }
}

/// `what` says what has come of the prompt.
pub fn unreadable(what: &str, session: &Session) -> ApiError {
    let cause = blindness::cause(session).unwrap_or("the agent's files hold none".to_owned());
    let hint =
        "send without --wait, use `beacon wait`, and read the pane; `beacon doctor` has the cure";
    ApiError::new(Reason::Blind, format!("{what}: {cause}"), hint)
}

pub fn sent_at(receipt: &Receipt) -> Moment {
    Moment(receipt.send_time.map_or(0, time::ms))
}

/// `None` while its turn is yet to end. `own_turn` is the one that the receipt names.
fn judge(
    receipt: &Receipt,
    session: &Session,
    own_turn: Option<&Turn>,
    messages: &[Message],
    now: Moment,
) -> Option<Reply> {
    let sent_at = sent_at(receipt);
    let since = &messages[messages.iter().rposition(|it| it.at < sent_at).map_or(0, |at| at + 1)..];
    let own = own_messages(receipt, since);
    let shown = view::session(session);
    let bare = |result| Some(Reply { result, answer: None });
    // A turn that has just ended may have its answer in the log only a moment later.
    let reply = |result, turn: &Turn, answer: Option<String>| {
        let may_lag = answer.is_none() && turn.end().is_some_and(|end| now.since(end.at) < LOG_LAG);
        if result == State::Ready {
            (!may_lag).then_some(Reply { result, answer })
        } else {
            bare(result)
        }
    };
    let is_past = |turn: &&Turn| session.turn.as_ref().is_some_and(|latest| latest.id != turn.id);
    if let Some(turn) = own_turn.filter(is_past) {
        let ended_at = turn.end()?.at;
        let next = since
            .iter()
            .position(|it| matches!(it.content, Content::Prompt(_)) && it.at > ended_at);
        return reply(
            view::turn(turn).result()?,
            turn,
            last_answer(&since[..next.unwrap_or(since.len())]),
        );
    }
    if let Some((own, true)) = own {
        return Some(Reply { result: State::Ready, answer: last_answer(own) });
    }
    let has_rested =
        now.since(session.changed_at.max(sent_at)) > MAX_QUEUE_GAP && session.open_turn().is_none();
    // The prompt is still held, or was lost, so the latest turn is another's.
    if receipt.queued && own.is_none() {
        return match shown.state() {
            State::Attention | State::Ended => bare(shown.state()),
            _ if shown.queued() > 0 => None,
            _ if shown.has_lost_last_prompt() => bare(State::Failed),
            State::Failed if has_rested => bare(State::Failed),
            _ => bare(State::Interrupted).filter(|_| has_rested),
        };
    }
    let began = own.map_or(sent_at, |(own, _)| own[0].at);
    let turn = session.turn.as_ref().filter(|turn| turn.end().is_some_and(|end| end.at >= began));
    let answer = last_answer(own.map_or(since, |(own, _)| own));
    match (shown.result(turn.map(view::turn).as_ref()), turn) {
        _ if shown.state() == State::Working => None,
        // A command that is housekeeping leaves no outcome on the screen.
        (Some(result), _) if result != State::Ready && shown.state() == State::Idle => {
            bare(State::Ready)
        }
        (Some(result), Some(turn)) => reply(result, turn, answer),
        (Some(result), None) => bare(result),
        (None, _) => has_rested.then_some(Reply { result: State::Ready, answer }),
    }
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
