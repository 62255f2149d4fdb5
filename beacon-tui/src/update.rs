//! What each message does to the model.

use beacon_client::markdown;
use beacon_client::offers::SessionOffers;
use beacon_client::work::SessionWork;
use beacon_proto::v1::Session;
use beacon_proto::v1::send_input_request::Input;
use beacon_system::{duration, text};
use ratatui::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

use crate::model::{Action, Effect, Errand, Message, Mode, Model};
use crate::review::{self, Review, Want};
use crate::task::Task;
use crate::{reading, requests, typing};

const USUAL_SNOOZE: &str = "1h";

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

fn select(model: &mut Model, id: Option<String>) {
    if model.selected != id {
        model.selected = id;
        if model.rows.unpin() {
            model.rebuild_rows();
        }
        model.request = None;
        model.scroll = 0;
        model.prefers_pane = false;
    }
}

fn show_request(model: &mut Model, id: Option<String>) {
    if model.request.as_ref().map(|(shown, _)| shown) != id.as_ref() {
        model.request = id.map(|id| (id, model.now));
        model.choosing = Default::default();
        model.scroll = 0;
        model.prefers_pane = false;
    }
}

fn takes_lines(model: &Model) -> bool {
    match model.mode {
        Mode::Task => model.task.as_ref().is_some_and(|task| !task.is_on_branch),
        _ => matches!(model.mode, Mode::Reply { .. } | Mode::Review(_)),
    }
}

fn typed_text(model: &mut Model) -> Option<&mut String> {
    match &mut model.mode {
        Mode::Task => model.task.as_mut().map(Task::typed),
        Mode::Filter => Some(&mut model.filter),
        Mode::Reason { text, .. } | Mode::Reply { text, .. } | Mode::Snooze { text, .. } => {
            Some(text)
        }
        Mode::Open { filter, index, .. } => {
            *index = 0;
            Some(filter)
        }
        Mode::Review(review) => review.draft.as_mut().map(|(draft, _)| &mut draft.text),
        _ => None,
    }
}

fn on_key(model: &mut Model, key: KeyEvent) -> Option<Effect> {
    let page = (model.drawn.detail.height as isize - 4).max(1);
    let action = match (&model.mode, key.code) {
        (Mode::Browse | Mode::TypingInPane, _) if typing::is_toggle_key(key) => {
            Action::ToggleTyping
        }
        (Mode::TypingInPane, _) => return send(model, typing::input(key)?),
        (_, KeyCode::Char('c')) if key.modifiers == KeyModifiers::CONTROL => {
            return Some(Effect::Quit);
        }
        (_, KeyCode::Enter | KeyCode::Char('j'))
            if takes_lines(model)
                && key.modifiers.intersects(KeyModifiers::ALT | KeyModifiers::CONTROL) =>
        {
            typed_text(model)?.push('\n');
            return None;
        }
        (_, KeyCode::Char('u')) if key.modifiers == KeyModifiers::CONTROL => {
            typed_text(model)?.clear();
            return None;
        }
        _ if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => return None,
        (Mode::Review(review), KeyCode::Enter | KeyCode::Esc) if review.draft.is_some() => {
            Action::InReview(review::Action::Comment)
        }
        (Mode::Review(review), KeyCode::Esc | KeyCode::Char('q')) if review.draft.is_none() => {
            Action::Close
        }
        (Mode::Review(review), code) if review.draft.is_none() => {
            Action::InReview(review.action_of(code, page)?)
        }
        (Mode::Review(_), code) if !matches!(code, KeyCode::Char(_) | KeyCode::Backspace) => {
            return None;
        }
        (Mode::Help | Mode::Warnings, _) | (_, KeyCode::Esc) => Action::Close,
        (Mode::Task, code) if !matches!(code, KeyCode::Char(_) | KeyCode::Backspace) => {
            return on_task_key(model, code);
        }
        (_, KeyCode::Up) | (Mode::Browse, KeyCode::Char('k')) => Action::Move(-1),
        (_, KeyCode::Down) | (Mode::Browse, KeyCode::Char('j')) => Action::Move(1),
        (_, KeyCode::PageUp) => Action::Scroll(-page),
        (_, KeyCode::PageDown) => Action::Scroll(page),
        (Mode::Open { index, .. }, KeyCode::Enter) => Action::Choose(*index),
        (Mode::Reason { .. } | Mode::Reply { .. } | Mode::Snooze { .. }, KeyCode::Enter) => {
            return enter(model);
        }
        (Mode::Browse, KeyCode::Enter) if !model.choosing.ticked.is_empty() => Action::ConfirmTicks,
        (Mode::Browse, KeyCode::Backspace) => {
            model.choosing.back();
            return None;
        }
        (Mode::Filter, KeyCode::Tab) => Action::Filter,
        (_, KeyCode::Enter) => Action::Jump,
        (Mode::Browse, KeyCode::Tab) => Action::TogglePane,
        (Mode::Browse, KeyCode::Left) => Action::OtherRequest(-1),
        (Mode::Browse, KeyCode::Right) => Action::OtherRequest(1),
        (Mode::Browse, KeyCode::Char(c)) => match c {
            '1'..='9' if model.shows_question() => Action::Pick(c as usize - '1' as usize),
            '1'..='9' => Action::JumpToRow(c as usize - '1' as usize),
            'a' => Action::Acknowledge,
            'A' => Action::AcknowledgeAll,
            'y' => Action::Approve,
            'n' => Action::Deny,
            'r' => Action::Write,
            'u' => Action::MarkUnread,
            's' => Action::Snooze,
            'S' => Action::Stop,
            'd' => Action::Diff,
            'f' => Action::Finish,
            'v' => Action::Review,
            'c' => Action::CheckOutput,
            't' => Action::TellOfCollisions,
            ' ' => Action::Scroll(page),
            'x' => Action::Dismiss,
            '/' => Action::Filter,
            'h' => Action::History,
            'o' => Action::Open,
            '+' => Action::NewTask,
            'R' => Action::Restore,
            '?' => Action::Help,
            'w' => Action::Warnings,
            'q' => return Some(Effect::Quit),
            _ => return None,
        },
        (_, KeyCode::Char(c)) => {
            typed_text(model)?.push(c);
            return None;
        }
        (_, KeyCode::Backspace) => {
            typed_text(model)?.pop();
            return None;
        }
        _ => return None,
    };
    act(model, action)
}

fn on_task_key(model: &mut Model, code: KeyCode) -> Option<Effect> {
    let task = model.task.as_mut()?;
    match code {
        KeyCode::Tab | KeyCode::BackTab => task.is_on_branch = !task.is_on_branch,
        KeyCode::Left => task.step_agent(&model.agents, -1),
        KeyCode::Right => task.step_agent(&model.agents, 1),
        KeyCode::Enter if !task.text.trim().is_empty() => {
            model.notice = Some(format!("Starting {}…", task.branch()));
            model.mode = Mode::Browse;
            return model.task.take().map(Effect::StartTask);
        }
        _ => {}
    }
    None
}

/// Sends what has been typed in the footer.
fn enter(model: &mut Model) -> Option<Effect> {
    match std::mem::take(&mut model.mode) {
        Mode::Reason { request, text } => requests::written(model, request, &text),
        Mode::Reply { session, text } if !text.trim().is_empty() => {
            select_next_unread(model);
            Some(Effect::Reply(session, text))
        }
        Mode::Snooze { session, text } => {
            let typed = Some(text.trim()).filter(|typed| !typed.is_empty()).unwrap_or(USUAL_SNOOZE);
            let length = duration::parse(typed)
                .map_err(|error| model.notice = Some(error.to_string()))
                .ok()?;
            select_next_unread(model);
            Some(Effect::Snooze(session, Some(length)))
        }
        _ => None,
    }
}

fn select_next_unread(model: &mut Model) {
    let rows = Vec::from_iter(model.rows.shown());
    let here = rows.iter().position(|row| Some(&row.id) == model.selected.as_ref()).unwrap_or(0);
    let mut others = rows.iter().skip(here + 1).chain(&rows[..here]);
    if let Some(next) = others.find(|row| row.counts.unread > 0).map(|row| row.id.clone()) {
        select(model, Some(next));
    }
}

fn on_mouse(model: &mut Model, mouse: MouseEvent) -> Option<Effect> {
    let at = (mouse.column, mouse.row).into();
    let step = match mouse.kind {
        MouseEventKind::ScrollUp => -1,
        MouseEventKind::ScrollDown => 1,
        MouseEventKind::Down(MouseButton::Left) => {
            model.notice = None;
            let (_, action) = model.drawn.targets.iter().find(|(area, _)| area.contains(at))?;
            let again = *action == Action::Select(model.selected.clone().unwrap_or_default());
            return act(model, if again { Action::Jump } else { action.clone() });
        }
        _ => return None,
    };
    if matches!(model.mode, Mode::Review(_)) {
        return act(model, Action::InReview(review::Action::Move(step * 3)));
    }
    let is_typing = matches!(model.mode, Mode::TypingInPane);
    if is_typing && model.preview.as_ref().is_some_and(|(_, capture)| capture.takes_mouse) {
        return send(model, Input::WheelUp(step < 0));
    }
    act(
        model,
        if is_typing || model.drawn.detail.contains(at) {
            Action::Scroll(step * 3)
        } else {
            Action::Move(step)
        },
    )
}

fn send(model: &mut Model, input: Input) -> Option<Effect> {
    model.scroll = 0;
    Some(Effect::Send(model.selected.clone()?, input))
}

/// Jumps to a session, or resumes it if it has ended.
fn go(model: &mut Model, id: String) -> Option<Effect> {
    if !model.find(&id).is_some_and(Session::can_resume) {
        return Some(Effect::Jump(id));
    }
    model.notice = Some("Opening…".to_owned());
    (!std::mem::replace(&mut model.is_opening, true)).then_some(Effect::Resume(id))
}

fn effect_of(review: &Review, want: Want) -> Effect {
    let (session, comments) = (review.session.clone(), review.comments.clone());
    match want {
        Want::Keep => Effect::KeepComments(session, comments),
        Want::Send => Effect::SendComments(session, comments),
        Want::Page(patch) => Effect::Lend(Errand::Page(patch)),
        Want::Finish => Effect::Lend(Errand::Finish(session)),
    }
}

fn act(model: &mut Model, action: Action) -> Option<Effect> {
    let step = |index: usize, by: isize, length: usize| {
        index.saturating_add_signed(by).min(length.saturating_sub(1))
    };
    match action {
        Action::Select(id) => {
            if let Mode::Reply { session, text } = std::mem::take(&mut model.mode) {
                model.drafts.insert(session, text);
            }
            select(model, Some(id));
        }
        Action::Move(by) => {
            let choices = model.choices().len();
            let rows = Vec::from_iter(model.rows.shown());
            let index =
                rows.iter().position(|row| Some(&row.id) == model.selected.as_ref()).unwrap_or(0);
            let id = rows.get(step(index, by, rows.len())).map(|row| row.id.clone());
            match &mut model.mode {
                Mode::Open { index, .. } => *index = step(*index, by, choices),
                Mode::Reason { .. } | Mode::Reply { .. } | Mode::Snooze { .. } | Mode::Task => {}
                _ => select(model, id),
            }
        }
        Action::Scroll(by) => {
            model.scroll = step(
                model.scroll,
                if model.shows_pane() { -by } else { by },
                model.drawn.max_scroll + 1,
            )
        }
        Action::Jump => return go(model, model.selected.clone()?),
        Action::Restore => {
            model.notice = Some("Restoring…".to_owned());
            return Some(Effect::Restore);
        }
        Action::JumpToRow(index) => {
            let id = model.rows.shown().nth(index)?.id.clone();
            return go(model, id);
        }
        Action::Acknowledge => {
            return model.selected.clone().map(|id| Effect::Acknowledge(Some(id)));
        }
        Action::AcknowledgeAll => return Some(Effect::Acknowledge(None)),
        Action::Write
            if model.shown_request().is_none()
                && model.session().is_some_and(|it| !it.can_reply()) =>
        {
            model.notice = Some("Replying needs tmux. Enter goes to its terminal.".to_owned());
        }
        Action::Write if model.shown_request().is_none() => {
            let session = model.selected.clone()?;
            model.mode =
                Mode::Reply { text: model.drafts.remove(&session).unwrap_or_default(), session };
        }
        Action::Approve
        | Action::Deny
        | Action::Write
        | Action::Dismiss
        | Action::Pick(_)
        | Action::ConfirmTicks => {
            return requests::act(model, &action);
        }
        Action::Stop => return model.selected.clone().map(Effect::Stop),
        Action::MarkUnread => {
            model.reading.is_settled = true;
            return model.selected.clone().map(Effect::MarkUnread);
        }
        Action::Snooze if model.session()?.snooze_end_time.is_some() => {
            return Some(Effect::Snooze(model.selected.clone()?, None));
        }
        Action::Snooze => {
            model.mode = Mode::Snooze { session: model.selected.clone()?, text: String::new() }
        }
        Action::Diff => return model.selected.clone().map(Effect::LoadDiff),
        Action::Finish => return Some(Effect::Lend(Errand::Finish(model.selected.clone()?))),
        Action::Review => {
            model.notice = Some("Reading its work…".to_owned());
            return model.selected.clone().map(Effect::LoadReview);
        }
        Action::InReview(action) => {
            let Mode::Review(review) = &mut model.mode else { return None };
            let effect = review.act(action).map(|want| effect_of(review, want));
            if matches!(effect, Some(Effect::Lend(Errand::Finish(_)))) {
                model.mode = Mode::Browse;
            }
            return effect;
        }
        Action::CheckOutput => return model.selected.clone().map(Effect::LoadCheckOutput),
        Action::TellOfCollisions => {
            let prompt = model.session()?.collision_prompt();
            model.notice = Some(
                if prompt.is_some() { "Telling it…" } else { "It has no collision." }.to_owned(),
            );
            return Some(Effect::Reply(model.selected.clone()?, prompt?));
        }
        Action::OtherRequest(by) => {
            let queue = model.queue();
            let index =
                queue.iter().position(|(_, request)| Some(*request) == model.shown_request());
            let index = index
                .map_or(0, |index| (index + queue.len()).saturating_add_signed(by) % queue.len());
            let (session, request) = queue
                .get(index)
                .map(|(session, request)| (session.id.clone(), request.id.clone()))?;
            model.filter.clear();
            select(model, Some(session));
            show_request(model, Some(request));
        }
        Action::TogglePane => {
            model.prefers_pane = !model.prefers_pane;
            model.scroll = 0;
        }
        Action::ToggleTyping if matches!(model.mode, Mode::TypingInPane) => {
            model.mode = Mode::Browse;
            model.scroll = 0;
            model.notice = None;
        }
        Action::ToggleTyping if model.session()?.pane.is_some() => {
            model.mode = Mode::TypingInPane;
            model.scroll = 0;
        }
        Action::ToggleTyping => model.notice = Some("It has no pane to type into.".to_owned()),
        Action::Filter => {
            model.mode =
                if matches!(model.mode, Mode::Filter) { Mode::Browse } else { Mode::Filter }
        }
        Action::History if model.history.is_none() => return Some(Effect::LoadHistory),
        Action::History => {
            model.history = None;
            model.rebuild_rows();
        }
        Action::Open => {
            model.mode = Mode::Open { conversations: Vec::new(), filter: String::new(), index: 0 };
            return Some(Effect::LoadConversations);
        }
        Action::NewTask if model.agents.is_empty() => {
            model.notice = Some("No agent that Beacon knows is on PATH.".to_owned());
        }
        Action::NewTask => {
            let directory = model.directory().clone();
            let task = model
                .task
                .take()
                .unwrap_or_else(|| Task::new(&model.inbox, &model.agents, String::new()));
            model.task = Some(Task { directory: directory.clone(), ..task });
            model.mode = Mode::Task;
            return Some(Effect::LoadBranches(directory));
        }
        Action::Choose(index) => {
            let (_, effect) = model.choices().into_iter().nth(index)?;
            model.notice = Some("Opening…".to_owned());
            if !model.is_opening {
                model.is_opening = true;
                return Some(effect);
            }
        }
        Action::Help => model.mode = Mode::Help,
        Action::Warnings => model.mode = Mode::Warnings,
        Action::Close => match std::mem::take(&mut model.mode) {
            Mode::Browse if model.filter.is_empty() => return Some(Effect::Quit),
            Mode::Browse | Mode::Filter => model.filter.clear(),
            Mode::Reply { session, text } => drop(model.drafts.insert(session, text)),
            _ => {}
        },
    }
    None
}
