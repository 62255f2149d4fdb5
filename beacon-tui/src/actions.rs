//! What each action does to the model, whether a key or a click has asked for it.

use beacon_client::offers::SessionOffers;
use beacon_client::work::SessionWork;
use beacon_proto::v1::Session;

use crate::model::{Action, Effect, Errand, Mode, Model};
use crate::requests;
use crate::review::{Review, Want};
use crate::task::Task;

pub fn act(model: &mut Model, action: Action) -> Option<Effect> {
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
            let new = || Task {
                directory: model.directory().clone(),
                ..Task::new(&model.inbox, &model.agents)
            };
            let task = model.task.clone().filter(|task| !task.text.is_empty()).unwrap_or_else(new);
            let directory = model.task.insert(task).directory.clone();
            model.mode = Mode::Task;
            return Some(Effect::LoadBranches(directory));
        }
        Action::Choose(index) => {
            let (_, effect) = model.choices().into_iter().nth(index)?;
            return open_once(model, effect);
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

pub fn select(model: &mut Model, id: Option<String>) {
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

pub fn show_request(model: &mut Model, id: Option<String>) {
    if model.request.as_ref().map(|(shown, _)| shown) != id.as_ref() {
        model.request = id.map(|id| (id, model.now));
        model.choosing = Default::default();
        model.scroll = 0;
        model.prefers_pane = false;
    }
}

/// Jumps to a session, or resumes it if it has ended.
fn go(model: &mut Model, id: String) -> Option<Effect> {
    if !model.find(&id).is_some_and(Session::can_resume) {
        return Some(Effect::Jump(id));
    }
    open_once(model, Effect::Resume(id))
}

fn open_once(model: &mut Model, effect: Effect) -> Option<Effect> {
    model.notice = Some("Opening…".to_owned());
    (!std::mem::replace(&mut model.is_opening, true)).then_some(effect)
}

pub fn effect_of(review: &Review, want: Want) -> Effect {
    let (session, comments) = (review.session.clone(), review.comments.clone());
    match want {
        Want::Keep => Effect::KeepComments(session, comments),
        Want::Send => Effect::SendComments(session, comments),
        Want::Page(patch) => Effect::Lend(Errand::Page(patch)),
        Want::Finish => Effect::Lend(Errand::Finish(session)),
    }
}
