//! One session in a list. A click anywhere but on its buttons jumps.

use beacon_client::words::{ChangesWords, SessionWords};
use beacon_proto::time;
use beacon_proto::v1::{Group, Session, State};
use beacon_system::{duration, text};
use eframe::egui::text::{LayoutJob, TextFormat, TextWrapping};
use eframe::egui::{
    Align, Button, Color32, CursorIcon, FontId, Id, Layout, Pos2, Rect, RichText, Sense, Stroke,
    StrokeKind, Ui, UiBuilder, Vec2, pos2, vec2,
};

use super::model::{self, Model};
use super::theme::{self, palette};
use super::{fonts, widgets};
use crate::daemon::{Call, sentence};
use crate::icons::Glyph;

pub const HEIGHT: f32 = 74.0;
const INDENT: f32 = 50.0;

pub fn show(
    ui: &mut Ui,
    rect: Rect,
    model: &Model,
    session: &Session,
    is_current: bool,
) -> Option<Call> {
    let palette = palette(ui);
    let id = Id::unique(&session.id);
    let glyph = glyph(session);
    let whole = ui.interact(rect, id, Sense::CLICK).on_hover_cursor(CursorIcon::PointingHand);
    let fill = if whole.contains_pointer() { palette.hover } else { palette.card };
    let edge = Stroke::new(1.0, if is_current { palette.accent } else { palette.line });
    ui.painter().rect(rect, 9, fill, edge, StrokeKind::Inside);
    widgets::paint_glyph(
        ui,
        glyph,
        Rect::from_min_size(rect.min + vec2(15.0, 11.0), Vec2::splat(22.0)),
    );

    let corner = Rect::from_min_size(rect.min + vec2(0.0, 10.0), vec2(rect.width() - 12.0, 28.0));
    let layout = Layout::right_to_left(Align::Center);
    let mut corner =
        ui.new_child(UiBuilder::new().id_salt(&session.id).max_rect(corner).layout(layout));
    let asked = buttons(&mut corner, session);
    let left = rect.left() + INDENT;
    let short = corner.min_rect().left() - left - 12.0;
    let long = rect.right() - left - 14.0;

    let mut name = Line::default();
    name.add(&text::fit(session.label.as_str(), 40), fonts::strong(14.5), palette.text);
    name.add(&beacon_agents::label(&session.agent), fonts::regular(13.0), palette.faint);
    if let Some(changes) = session.changes.and_then(|changes| changes.brief()) {
        name.add(&changes, fonts::regular(12.0), palette.faint);
    }
    let is_muted = model.inbox.mutes.iter().any(|mute| mute.covers(session));
    for (applies, mark) in [(session.demo, "DEMO"), (session.nested, "NESTED"), (is_muted, "MUTED")]
    {
        if applies {
            name.add(mark, fonts::strong(10.0), theme::ink(ui, Glyph::Working));
        }
    }
    name.paint(ui, pos2(left, rect.top() + 19.0), short);

    let mut about = Line::default();
    let need = session.need().or(session.doing());
    let title = session.title.as_deref();
    match (&need, title) {
        (None, None) => about.add(
            session.cwd.as_deref().unwrap_or_default(),
            fonts::regular(13.0),
            palette.faint,
        ),
        // It may be the first prompt, which does not say what the agent does now.
        (None, Some(title)) if session.state() == State::Working => {
            about.add(title, fonts::regular(13.0), palette.faint);
        }
        (None, Some(title)) => about.add(title, fonts::regular(13.0), palette.text),
        (Some(need), title) => {
            about.add(&text::fit(need, 70), fonts::regular(13.0), palette.text);
            about.add(title.unwrap_or_default(), fonts::regular(13.0), palette.faint);
        }
    }
    about.paint(ui, pos2(left, rect.top() + 38.5), short);

    let mut facts = Line::default();
    facts.add(&sentence(&session.state_word()), fonts::strong(12.0), theme::ink(ui, glyph));
    let parent = session
        .parent
        .as_ref()
        .and_then(|_| model.inbox.unordered().find(|it| session.is_worker_of(it)));
    let mut details = details(session, time::now_ms());
    details.splice(..0, session.blind_mark());
    details.extend(
        Some(session.context_in_use())
            .filter(|it| !it.is_empty())
            .map(|used| format!("context {used}")),
    );
    details.extend(parent.map(|parent| format!("works for {}", parent.label.as_str())));
    facts.add(&details.join("  ·  "), fonts::regular(12.0), palette.faint);
    facts.paint(ui, pos2(left, rect.top() + 57.0), long);

    asked.or(whole.clicked().then(|| Call::Jump(session.id.clone())))
}

/// From the right.
fn buttons(ui: &mut Ui, session: &Session) -> Option<Call> {
    let mut asked = None;
    ui.spacing_mut().item_spacing.x = 6.0;
    let open =
        if session.unread { widgets::primary_button(ui, "Go to") } else { ui.button("Go to") };
    if open.clicked() {
        asked = Some(Call::Jump(session.id.clone()));
    }
    if session.unread && ui.button("Mark read").clicked() {
        asked = Some(Call::Acknowledge(session.id.clone()));
    }
    if !session.demo && ui.button("Reply").clicked() {
        asked = Some(Call::Read(session.id.clone()));
    }
    if let Some(call) = model::flip_logged(session) {
        let button = if matches!(call, Call::MarkLogged { undo: true, .. }) {
            let logged = RichText::new("Time logged").color(theme::ink(ui, Glyph::Unread));
            ui.add(Button::new(logged).frame_when_inactive(false)).on_hover_text("Click to undo")
        } else {
            let mark = RichText::new("Mark time logged").color(palette(ui).faint);
            ui.add(Button::new(mark).frame_when_inactive(false))
        };
        asked = asked.or(button.clicked().then_some(call));
    }
    asked
}

fn glyph(session: &Session) -> Glyph {
    match session.shown_state() {
        State::Attention => Glyph::Attention,
        State::Failed => Glyph::Failed,
        State::Ready if session.unread => Glyph::Unread,
        State::Working | State::Background => Glyph::Working,
        State::Unreachable => Glyph::Offline,
        _ => Glyph::Quiet,
    }
}

/// Its times and its location.
fn details(session: &Session, now_ms: i64) -> Vec<String> {
    let mut details = Vec::from_iter(session.snooze());
    if matches!(session.group(), Group::NeedsAttention | Group::Ready) {
        let word = if session.requests.is_empty() { "unread for" } else { "waiting" };
        details.push(format!("{word} {}", duration::brief(session.clock(now_ms))));
    }
    let turn = session.turn.as_ref().map(|turn| (turn.start_time, turn.end_time));
    let length = session.turn_duration(now_ms).map(duration::brief).unwrap_or_default();
    match turn.unwrap_or_default() {
        (Some(start), Some(end)) => {
            details.push(format!("{} – {}, took {length}", time::local(start), time::local(end)));
        }
        // Nothing says that it still runs.
        (Some(start), None) if session.state() == State::Unreachable => {
            details.push(format!("started {}", time::local(start)));
        }
        (Some(start), None) => {
            details.push(format!("started {}, {length} so far", time::local(start)))
        }
        (None, _) => {
            details.extend(session.change_time.map(|at| format!("since {}", time::local(at))))
        }
    }
    if session.background_tasks > 0 {
        details.push(text::count(session.background_tasks, "background task"));
    }
    details.push(session.location().unwrap_or("no pane".to_owned()));
    details
}

/// Runs of text on one line, which ends in an ellipsis if it is too long.
#[derive(Default)]
struct Line(LayoutJob);

impl Line {
    fn add(&mut self, words: &str, font: FontId, colour: Color32) {
        let gap = if self.0.is_empty() { 0.0 } else { 9.0 };
        let format = TextFormat { valign: Align::Center, ..TextFormat::simple(font, colour) };
        self.0.append(&text::fit(words, 240), gap, format);
    }

    fn paint(mut self, ui: &Ui, left_centre: Pos2, width: f32) {
        self.0.wrap = TextWrapping::truncate_at_width(width);
        let galley = ui.painter().layout_job(self.0);
        let top = left_centre - vec2(0.0, galley.size().y / 2.0);
        ui.painter().galley(top, galley, palette(ui).text);
    }
}
