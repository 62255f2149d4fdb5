//! What each key and click means in each mode, and where typed text goes.

use beacon_proto::v1::send_input_request::Input;
use beacon_system::duration;
use ratatui::crossterm::event::{
    KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};

use crate::actions::{act, select};
use crate::model::{Action, Effect, Mode, Model};
use crate::task::Task;
use crate::{requests, review, typing};

const USUAL_SNOOZE: &str = "1h";

pub fn on_key(model: &mut Model, key: KeyEvent) -> Option<Effect> {
    let page = (model.drawn.detail.height as isize - 4).max(1);
    let follows_prefix = std::mem::take(&mut model.follows_prefix);
    let takes_text = match &model.mode {
        Mode::Review(review) => review.draft.is_some(),
        mode => !matches!(mode, Mode::Browse),
    };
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
        _ if key.modifiers.intersects(KeyModifiers::CONTROL | KeyModifiers::ALT) => {
            model.follows_prefix = true;
            return None;
        }
        (_, KeyCode::Char(_)) if follows_prefix && !takes_text => return None,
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

pub fn on_mouse(model: &mut Model, mouse: MouseEvent) -> Option<Effect> {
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

pub fn takes_lines(model: &Model) -> bool {
    match model.mode {
        Mode::Task => model.task.as_ref().is_some_and(|task| !task.is_on_branch),
        _ => matches!(model.mode, Mode::Reply { .. } | Mode::Review(_)),
    }
}

pub fn typed_text(model: &mut Model) -> Option<&mut String> {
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

fn on_task_key(model: &mut Model, code: KeyCode) -> Option<Effect> {
    let directories = model.task_directories();
    let task = model.task.as_mut()?;
    match code {
        KeyCode::Tab | KeyCode::BackTab => task.is_on_branch = !task.is_on_branch,
        KeyCode::Left => task.step_agent(&model.agents, -1),
        KeyCode::Right => task.step_agent(&model.agents, 1),
        KeyCode::Up | KeyCode::Down => {
            task.step_directory(&directories, if code == KeyCode::Up { -1 } else { 1 });
            return Some(Effect::LoadBranches(task.directory.clone()));
        }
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

pub fn send(model: &mut Model, input: Input) -> Option<Effect> {
    model.scroll = 0;
    Some(Effect::Send(model.selected.clone()?, input))
}
