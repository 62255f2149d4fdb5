//! What each message does to the model.

use beacon_client::markdown;
use beacon_client::offers::SessionOffers;
use beacon_proto::v1::Session;
use beacon_proto::v1::send_input_request::Input;
use beacon_system::text;
use ratatui::crossterm::event::{Event, KeyEventKind};

use crate::actions::{effect_of, select, show_request};
use crate::input::{on_key, on_mouse, send, takes_lines, typed_text};
use crate::model::{Effect, Errand, Message, Mode, Model};
use crate::reading;
use crate::review::Review;

pub fn update(model: &mut Model, message: Message, now: i64) -> Vec<Effect> {
    model.now = now;
    let selected = model.selected.clone();
    let mut is_due = false;
    let mut effect = None;
    let is_input =
        matches!(message, Message::Terminal(Event::Key(_) | Event::Mouse(_) | Event::FocusGained));
    if is_input || model.used_at.is_none() {
        model.used_at = Some(now);
        model.is_unfocused = false;
    }
    match message {
        Message::Terminal(Event::Key(key)) if key.kind != KeyEventKind::Release => {
            model.notice = None;
            effect = on_key(model, key);
        }
        Message::Terminal(Event::Mouse(mouse)) => effect = on_mouse(model, mouse),
        Message::Terminal(Event::Paste(text)) if matches!(model.mode, Mode::TypingInPane) => {
            effect = send(model, Input::Paste(text));
        }
        Message::Terminal(Event::Paste(text)) => {
            let is_reply = takes_lines(model);
            let lines = text.replace("\r\n", "\n").replace('\r', "\n");
            if let Some(typed) = typed_text(model) {
                typed.push_str(&if is_reply { lines } else { text::line(&text) });
            }
        }
        Message::Terminal(Event::FocusLost) => model.is_unfocused = true,
        Message::Terminal(_) => {}
        Message::Tick => is_due = true,
        Message::Watched(response) => {
            model.offline = None;
            model.apply(*response);
        }
        Message::Offline(why) => {
            model.offline = Some(why);
            model.inbox = Default::default();
            model.rebuild_rows();
        }
        Message::Captured(id, capture) => {
            model.is_capturing = false;
            is_due = model.selected.as_ref() != Some(&id);
            model.preview = capture.map(|capture| (id, capture));
        }
        Message::Answer(turn_end, answer) if model.reading.of.as_ref() == Some(&turn_end) => {
            model.reading.is_loaded = true;
            model.reading.lines = markdown::lines(&answer.unwrap_or_default());
            model.scroll = if model.shows_answer() { 0 } else { model.scroll };
        }
        Message::Unseen(turn_end) if model.reading.of.as_ref() == Some(&turn_end) => {
            model.reading.is_settled = false;
            model.reading.shown_since = None;
        }
        Message::Answer(..) | Message::Unseen(_) => {}
        Message::ReplyQueued(session) => {
            let label = model.find(&session).map_or("", |session| session.label.as_str());
            model.notice = Some(format!("{label} gets your reply once it is at rest."));
        }
        Message::ReplyRefused(session, text, why) => {
            let label = model.find(&session).map_or("", |session| session.label.as_str());
            model.notice = Some(format!("{label}: {why}. Press r on it to get your text back."));
            model.drafts.insert(session, text);
        }
        Message::Patch(patch) if patch.is_empty() => {
            model.notice = Some("It has changed nothing.".to_owned())
        }
        Message::Patch(patch) => effect = Some(Effect::Lend(Errand::Page(patch))),
        Message::Diffs(session, diffs) => {
            model.notice = diffs[0].as_ref().err().cloned();
            if model.notice.is_none() && matches!(model.mode, Mode::Browse) {
                model.drawn.review_top = 0;
                model.mode = Mode::Review(Box::new(Review::new(session, *diffs)));
            }
        }
        Message::CommentsSent(number) => {
            model.notice = Some(format!("Sent {}.", text::count(number, "comment")));
            if matches!(model.mode, Mode::Review(_)) {
                model.mode = Mode::Browse;
            }
        }
        Message::CheckOutput(output) => effect = Some(Effect::Lend(Errand::PagePlain(output))),
        Message::History(sessions) => {
            model.history =
                Some(sessions.into_iter().map(|past| (past.id.clone(), past)).collect());
            model.rebuild_rows();
        }
        Message::Branches(taken) => {
            if let Some(task) = &mut model.task {
                task.taken = taken;
                effect = (!task.is_agent_settled).then_some(Effect::LoadConversations);
            }
        }
        Message::TaskEnded(task, Ok(())) => {
            model.notice = Some(format!("Started {}.", task.branch()));
        }
        Message::TaskEnded(task, Err(why)) => {
            model.notice = Some(format!("+ brings the task back: {why}"));
            model.task.get_or_insert(task);
        }
        Message::Conversations(loaded) => {
            let last = loaded.iter().find(|past| model.agents.contains(&past.agent));
            if let Some((task, last)) =
                model.task.as_mut().filter(|it| !it.is_agent_settled).zip(last)
            {
                task.agent.clone_from(&last.agent);
            }
            if let Mode::Open { conversations, .. } = &mut model.mode {
                *conversations = loaded;
            }
        }
        Message::Found(words, hits) => model.search.found(&words, hits),
        Message::Restored(summary) => model.notice = Some(summary),
        Message::Today(stats) => model.today.loaded(stats),
        Message::Failed(why) => {
            model.notice = Some(why);
            if let Mode::Review(review) = &mut model.mode {
                review.is_sending = false;
            }
            model.is_opening = false;
        }
        Message::Opened => {
            model.mode = Mode::Browse;
            model.notice = None;
            model.is_opening = false;
        }
        Message::Leave => effect = Some(Effect::Quit),
    }
    if model.rows.filter() != model.filter {
        model.rebuild_rows();
    }
    keep_selection(model);
    is_due |= model.selected != selected;
    let visible =
        model.session().filter(|session| session.pane.is_some() && is_due && !model.is_capturing);
    let capture = visible.map(|session| Effect::Capture(session.id.clone()));
    model.is_capturing |= capture.is_some();
    let today = model.today.take_turn(now).then_some(Effect::LoadToday);
    let words = match &model.mode {
        Mode::Open { filter, .. } => filter.trim(),
        _ => "",
    };
    let search = model.search.follow(words, now).map(Effect::Search);
    // A comment that is being typed is kept if the popup closes.
    let unsent = match (&mut model.mode, &effect) {
        (Mode::Review(review), Some(Effect::Quit)) => {
            review.end_comment().map(|want| effect_of(review, want))
        }
        _ => None,
    };
    unsent
        .into_iter()
        .chain(effect)
        .chain(search)
        .chain(today)
        .chain(capture)
        .chain(reading::follow(model))
        .collect()
}

/// The selection stays on its session. Only a request that has been dealt with moves it on.
fn keep_selection(model: &mut Model) {
    // Keys that were meant for the pane must not turn into commands when its session goes.
    if matches!(model.mode, Mode::TypingInPane) {
        if model.session().is_none_or(|session| session.pane.is_none()) {
            model.notice = Some("Its pane has gone. Ctrl-] stops typing.".to_owned());
        }
    } else if !matches!(model.mode, Mode::Reply { .. }) {
        let dealt_with = model.request.is_some()
            && model.shown_request().is_none_or(|request| request.dismissed);
        let queue = if dealt_with { model.queue() } else { Vec::new() };
        let mut candidates = queue.into_iter().map(|(session, _)| session).chain(model.session());
        let kept = candidates.find(|session| model.rows.shows(session)).map(|session| &session.id);
        let id = kept.or_else(|| model.rows.shown().next().map(|row| &row.id)).cloned();
        select(model, id);
    }
    if model.shown_request().is_none_or(|request| request.dismissed) {
        let first = model.session().and_then(Session::open_request);
        show_request(model, first.map(|request| request.id.clone()));
    }
}
