//! The panel below the list, in which one session is read and answered.

use std::time::Instant;

use beacon_client::offers::{ARMING, RequestOffers, SessionOffers};
use beacon_client::words::SessionWords;
use beacon_client::{Choosing, markdown};
use beacon_proto::v1::{Answer, Request, RequestKind, Session};
use beacon_system::text;
use eframe::egui::text::{LayoutJob, TextFormat};
use eframe::egui::{
    Align, Button, FontId, Frame, Id, Key, KeyboardShortcut, Layout, Margin, Modifiers, Panel,
    RichText, ScrollArea, TextEdit, Ui,
};

use super::model::Model;
use super::reading::Reader;
use super::theme::{MARGIN, palette};
use super::{fonts, widgets};
use crate::daemon::Call;

pub fn show(ui: &mut Ui, model: &mut Model) {
    let session = model.reader.as_ref().and_then(|reader| model.find(&reader.session)).cloned();
    let settings = model.inbox.settings;
    let Some((session, reader)) = session.zip(model.reader.as_mut()) else { return };
    let request = session.open_request();
    if reader.request.as_ref().map(|(id, _)| id) != request.map(|request| &request.id) {
        reader.request = request.map(|request| (request.id.clone(), Instant::now()));
        reader.choosing = Choosing::default();
    }
    let can_answer = |it: &Request| session.can_answer(it, &settings);
    let (mut asked, mut is_closed) = (None, false);
    let frame = Frame::new().fill(palette(ui).card).inner_margin(Margin::symmetric(MARGIN, 10));
    Panel::bottom("reader").frame(frame).exact_size(ui.available_height() * 0.62).show(ui, |ui| {
        ui.horizontal(|ui| {
            ui.label(
                RichText::new(text::fit(session.label.as_str(), 60)).font(fonts::strong(14.5)),
            );
            ui.label(widgets::faint(ui, beacon_agents::label(&session.agent)));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                is_closed = ui.button("Close").clicked()
            });
        });
        Panel::bottom("reply")
            .frame(Frame::new().inner_margin(Margin { top: 8, ..Margin::ZERO }))
            .show_separator_line(false)
            .show(ui, |ui| {
                asked = match request {
                    Some(request) if can_answer(request) => reader.answer_field(ui, request),
                    Some(_) => {
                        let why = if session.is_answering_on(&settings) {
                            "This one is answered in its pane."
                        } else {
                            "To answer from here, run “beacon config set answering true”."
                        };
                        ui.label(widgets::faint(ui, why));
                        None
                    }
                    None if !session.can_reply() => {
                        ui.label(widgets::faint(ui, "Replying needs tmux."));
                        None
                    }
                    None => reader
                        .field(ui, "Reply", "Send")
                        .map(|text| Call::Reply { session: session.id.clone(), text }),
                };
            });
        ScrollArea::vertical().id_salt(&session.id).auto_shrink(false).show(
            ui,
            |ui| match request {
                Some(request) => {
                    asked = asked.take().or(reader.show_request(ui, request, can_answer(request)))
                }
                None => reader.show_answer(ui, &session),
            },
        );
    });
    let is_armed = reader.request.as_ref().is_none_or(|(_, since)| since.elapsed() > ARMING);
    if let Some(call) = asked.filter(|_| is_armed && !reader.is_sending) {
        reader.is_sending = true;
        model.ask(call);
    }
    if is_closed {
        model.read(None);
    }
}

impl Reader {
    /// Gives the text once it is sent. Shift+Enter makes a new line.
    fn field(&mut self, ui: &mut Ui, hint: &str, button: &str) -> Option<String> {
        let id = Id::unique("reply text");
        let is_entered = ui.memory(|memory| memory.has_focus(id))
            && ui.input(|it| it.key_pressed(Key::Enter) && !it.modifiers.shift);
        let mut is_clicked = false;
        ui.horizontal(|ui| {
            let field = TextEdit::multiline(&mut self.draft).id(id).hint_text(hint).desired_rows(2);
            let field = field.return_key(KeyboardShortcut::new(Modifiers::SHIFT, Key::Enter));
            let field = field.desired_width(ui.available_width() - 110.0);
            let shown = ui.vertical(|ui| {
                ui.set_max_width(ui.available_width() - 100.0);
                ScrollArea::vertical()
                    .id_salt("draft")
                    .max_height(110.0)
                    .show(ui, |ui| ui.add(field))
                    .inner
            });
            if std::mem::take(&mut self.wants_focus) {
                shown.inner.request_focus();
            }
            is_clicked =
                widgets::primary_button(ui, if self.is_sending { "Sending…" } else { button })
                    .clicked();
        });
        ((is_entered || is_clicked) && !self.draft.trim().is_empty()).then(|| self.draft.clone())
    }

    fn answer_field(&mut self, ui: &mut Ui, request: &Request) -> Option<Call> {
        let answer = if request.kind() == RequestKind::Question {
            let words = self.field(ui, "Or answer in your own words", "Answer")?;
            self.choosing.write(&words);
            self.draft.clear();
            self.choosing.take_answer(request.questions())?
        } else {
            let clicked = |ui: &mut Ui| {
                [(true, "Approve"), (false, "Deny")]
                    .map(|(approve, label)| ui.button(label).clicked().then_some(approve))
            };
            let approve = ui.horizontal(clicked).inner.into_iter().flatten().next();
            let reason = request
                .takes_words()
                .then(|| self.field(ui, "Or say what to change", "Send"))
                .flatten();
            match approve {
                Some(approve) => Answer { approve, ..Answer::default() },
                None => Answer { reason: Some(reason?), ..Answer::default() },
            }
        };
        Some(Call::Answer { request: request.id.clone(), answer })
    }

    fn show_request(&mut self, ui: &mut Ui, request: &Request, can_answer: bool) -> Option<Call> {
        let questions = request.questions();
        let Some(question) = self.choosing.current(questions).filter(|_| can_answer) else {
            let body = request.ask.as_ref().and_then(|ask| ask.body.clone()).unwrap_or_default();
            for term in &body.terms {
                ui.label(RichText::new(text::line(term)).font(fonts::strong(13.0)));
            }
            let words =
                if body.text.is_empty() { "Beacon does not have its text." } else { &body.text };
            ui.label(RichText::new(text::printable(words)).monospace());
            return None;
        };
        if questions.len() > 1 {
            ui.label(widgets::faint(
                ui,
                format!("Question {} of {}", self.choosing.made.len() + 1, questions.len()),
            ));
        }
        ui.label(RichText::new(text::printable(&question.text)).font(fonts::strong(14.0)));
        for (index, option) in question.options.iter().enumerate() {
            ui.horizontal_wrapped(|ui| {
                let button = Button::new(text::line(&option.label))
                    .selected(self.choosing.ticked.contains(&option.label));
                if ui.add(button).clicked() {
                    self.choosing.pick(questions, index);
                }
                ui.label(widgets::faint(ui, text::line(&option.description)));
            });
        }
        if question.multiple && widgets::primary_button(ui, "Done").clicked() {
            self.choosing.confirm();
        }
        Some(Call::Answer {
            request: request.id.clone(),
            answer: self.choosing.take_answer(questions)?,
        })
    }

    fn show_answer(&self, ui: &mut Ui, session: &Session) {
        if let Some(failure) = session.need() {
            ui.label(RichText::new(failure).font(fonts::strong(13.0)));
            return;
        }
        let Some(lines) = &self.answer else { return };
        if lines.is_empty() {
            ui.label(widgets::faint(ui, "It has no answer yet."));
        }
        let palette = palette(ui);
        let mut job = LayoutJob::default();
        for line in lines {
            let margin = (line.margin.replace(' ', "  "), markdown::Look::default());
            for (words, look) in [margin].iter().chain(&line.runs) {
                let font = match look {
                    _ if look.is_code || line.is_row => FontId::monospace(12.5),
                    _ if look.is_strong => fonts::strong(13.5),
                    _ => fonts::regular(13.5),
                };
                let colour =
                    if look.is_faint || look.is_struck { palette.faint } else { palette.text };
                job.append(
                    words,
                    0.0,
                    TextFormat {
                        italics: look.is_italic,
                        valign: Align::Center,
                        ..TextFormat::simple(font, colour)
                    },
                );
            }
            job.append("\n", 0.0, TextFormat::simple(fonts::regular(13.5), palette.text));
        }
        ui.label(job);
    }
}
