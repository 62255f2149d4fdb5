//! What each message does to the model.

use beacon_proto::v1::send_input_request::Input;
use beacon_proto::v1::{Answer, AnswerRoute};
use ratatui::crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

use crate::model::{Action, Effect, Message, Mode, Model};
use crate::typing;

/// A request that has been on show for less than this cannot take a key meant for the last one.
/// It is longer than the usual delay before a held key repeats, which is up to 660 ms.
pub const ARMING_MS: i64 = 800;

pub fn update(model: &mut Model, message: Message, now: i64) -> Vec<Effect> {
    model.now = now;
    let selected = model.selected.clone();
    let mut is_due = false;
    let mut effect = None;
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
            if let Some(typed) = typed_text(model) {
                typed.push_str(&beacon_system::text::line(&text));
            }
        }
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
        Message::History(sessions) => {
            model.history =
                Some(sessions.into_iter().map(|past| (past.id.clone(), past)).collect());
            model.rebuild_rows();
        }
        Message::Conversations(loaded) => {
            if let Mode::Open { conversations, .. } = &mut model.mode {
                *conversations = loaded;
            }
        }
        Message::Today(stats) => model.today.loaded(stats),
        Message::Failed(why) => {
            model.notice = Some(why);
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
    effect.into_iter().chain(today).chain(capture).collect()
}

/// The selection stays on its session. Only a request that has been dealt with moves it on.
fn keep_selection(model: &mut Model) {
    // Keys that were meant for the pane must not turn into commands when its session goes.
    if matches!(model.mode, Mode::TypingInPane) {
        if model.session().is_none_or(|session| session.pane.is_none()) {
            model.notice = Some("Its pane has gone. Ctrl-] stops typing.".to_owned());
        }
    } else {
        let dealt_with = model.request.is_some()
            && model.shown_request().is_none_or(|request| request.dismissed);
        let queue = if dealt_with { model.queue() } else { Vec::new() };
        let mut candidates = queue.into_iter().map(|(session, _)| session).chain(model.session());
        let kept = candidates.find(|session| model.rows.shows(session)).map(|session| &session.id);
        let id = kept.or_else(|| model.rows.shown().next().map(|row| &row.id)).cloned();
        select(model, id);
    }
    if model.shown_request().is_none_or(|request| request.dismissed) {
        let first = model
            .session()
            .and_then(|session| session.requests.iter().find(|request| !request.dismissed));
        show_request(model, first.map(|request| request.id.clone()));
    }
}

fn select(model: &mut Model, id: Option<String>) {
    if model.selected != id {
        model.selected = id;
        model.request = None;
        model.scroll = 0;
        model.prefers_pane = false;
    }
}

fn show_request(model: &mut Model, id: Option<String>) {
    if model.request.as_ref().map(|(shown, _)| shown) != id.as_ref() {
        model.request = id.map(|id| (id, model.now));
        model.scroll = 0;
        model.prefers_pane = false;
    }
}

fn typed_text(model: &mut Model) -> Option<&mut String> {
    match &mut model.mode {
        Mode::Filter => Some(&mut model.filter),
        Mode::Reason { text, .. } => Some(text),
        Mode::Open { filter, index, .. } => {
            *index = 0;
            Some(filter)
        }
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
        _ if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => return None,
        (Mode::Help | Mode::Warnings, _) | (_, KeyCode::Esc) => Action::Close,
        (_, KeyCode::Up) | (Mode::Browse, KeyCode::Char('k')) => Action::Move(-1),
        (_, KeyCode::Down) | (Mode::Browse, KeyCode::Char('j')) => Action::Move(1),
        (_, KeyCode::PageUp) => Action::Scroll(-page),
        (_, KeyCode::PageDown) => Action::Scroll(page),
        (Mode::Open { index, .. }, KeyCode::Enter) => Action::Choose(*index),
        (Mode::Reason { request, text }, KeyCode::Enter) => {
            let reason = Some(text.trim().to_owned()).filter(|reason| !reason.is_empty());
            let denial = Effect::Answer(request.clone(), Answer { approve: false, reason });
            model.mode = Mode::Browse;
            return Some(denial);
        }
        (Mode::Filter, KeyCode::Tab) => Action::Filter,
        (_, KeyCode::Enter) => Action::Jump,
        (Mode::Browse, KeyCode::Tab) => Action::TogglePane,
        (Mode::Browse, KeyCode::Left) => Action::OtherRequest(-1),
        (Mode::Browse, KeyCode::Right) => Action::OtherRequest(1),
        (Mode::Browse, KeyCode::Char(c)) => match c {
            '1'..='9' => Action::JumpToRow(c as usize - '1' as usize),
            'a' => Action::Acknowledge,
            'A' => Action::AcknowledgeAll,
            'y' => Action::Approve,
            'n' => Action::Deny,
            'r' => Action::DenyWithReason,
            'x' => Action::Dismiss,
            '/' => Action::Filter,
            'h' => Action::History,
            'o' => Action::Open,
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

fn act(model: &mut Model, action: Action) -> Option<Effect> {
    let step = |index: usize, by: isize, length: usize| {
        index.saturating_add_signed(by).min(length.saturating_sub(1))
    };
    match action {
        Action::Select(id) => {
            model.mode = Mode::Browse;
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
                Mode::Reason { .. } => {}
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
        Action::Jump => return model.selected.clone().map(Effect::Jump),
        Action::JumpToRow(index) => {
            return model.rows.shown().nth(index).map(|row| Effect::Jump(row.id.clone()));
        }
        Action::Acknowledge => {
            return model.selected.clone().map(|id| Effect::Acknowledge(Some(id)));
        }
        Action::AcknowledgeAll => return Some(Effect::Acknowledge(None)),
        Action::Approve | Action::Deny | Action::DenyWithReason | Action::Dismiss => {
            return on_request(model, &action);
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
            _ => {}
        },
    }
    None
}

fn on_request(model: &mut Model, action: &Action) -> Option<Effect> {
    let method = model.answer_method();
    let now = model.now;
    let (request, since) = model.request.as_mut()?;
    if now - *since < ARMING_MS {
        // A key that is held down, or hammered, must not answer once the time is up.
        *since = now;
        model.notice =
            Some("This request has only just appeared. Read it, then press again.".to_owned());
        return None;
    }
    let request = request.clone();
    match (action, method) {
        (Action::Dismiss, _) => return Some(Effect::Dismiss(request)),
        (_, None) if !model.inbox.settings.answering() && model.session()?.host.is_none() => {
            model.notice =
                Some("To answer from here, set `answering = true` in config.toml.".to_owned())
        }
        (_, None) => {
            model.notice = Some("Answer this one in its pane: Ctrl-] types there.".to_owned())
        }
        (Action::DenyWithReason, Some(AnswerRoute::Hook)) => {
            model.mode = Mode::Reason { request, text: String::new() }
        }
        (Action::DenyWithReason, _) => {
            model.notice =
                Some("This dialog takes no reason. Deny it, then type with Ctrl-].".to_owned())
        }
        _ => {
            return Some(Effect::Answer(
                request,
                Answer { approve: *action == Action::Approve, reason: None },
            ));
        }
    }
    None
}
