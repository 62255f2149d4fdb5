//! What frames every page: the tabs and search, a notice, and today's figures.

use beacon_client::words::{MuteWords, StatsWords};
use beacon_proto::v1::Group;
use beacon_system::text;
use eframe::egui::{
    Align, Button, Frame, Label, Layout, Margin, Panel, RichText, Stroke, TextEdit, Ui,
};

use super::model::{Model, Tab};
use super::theme::{self, MARGIN, palette};
use super::{fonts, keys, widgets};
use crate::daemon::Call;
use crate::icons::Glyph;

pub fn header(ui: &mut Ui, model: &mut Model) {
    Panel::top("header").frame(bar(ui, 10)).show(ui, |ui| {
        ui.horizontal(|ui| {
            tabs(ui, model);
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let refresh = ui.add_enabled(model.is_live(), Button::new("Refresh"));
                if refresh.on_hover_text("Check the panes again").clicked() {
                    model.refresh();
                }
                if model.tab != Tab::Settings {
                    search(ui, model);
                }
                if model.is_checking {
                    ui.add(eframe::egui::Spinner::new().size(14.0));
                }
            });
        });
    });
}

fn tabs(ui: &mut Ui, model: &mut Model) {
    let sessions = model.inbox.sessions();
    let waiting =
        sessions.iter().filter(|s| matches!(s.group(), Group::NeedsAttention | Group::Ready));
    for (tab, name, count, glyph) in [
        (Tab::Inbox, "Inbox", waiting.count(), Glyph::Working),
        (Tab::History, "History", 0, Glyph::Quiet),
        (Tab::Settings, "Settings", model.inbox.warnings.len(), Glyph::Failed),
    ] {
        let palette = palette(ui);
        let is_shown = model.tab == tab;
        let colour = if is_shown { palette.text } else { palette.faint };
        let mut button = Button::new(RichText::new(name).font(fonts::strong(13.5)).color(colour));
        if count > 0 {
            let count = RichText::new(count.to_string()).font(fonts::strong(13.5));
            button = button.right_text(count.color(theme::ink(ui, glyph)));
        }
        if ui.add(button.frame_when_inactive(is_shown)).clicked() {
            model.show(tab);
        }
    }
}

fn search(ui: &mut Ui, model: &mut Model) {
    let palette = palette(ui);
    let id = keys::search_box();
    let edge = if ui.memory(|memory| memory.has_focus(id)) { palette.accent } else { palette.line };
    let frame = Frame::new().fill(palette.page).stroke(Stroke::new(1.0, edge)).corner_radius(6);
    let field = TextEdit::singleline(&mut model.search)
        .id(id)
        .hint_text("Search")
        .desired_width(220.0)
        .frame(frame.inner_margin(Margin::symmetric(9, 5)));
    if ui.add(field).changed() {
        model.selected = None;
        model.must_reveal = true;
    }
}

/// What became of the last click, until the next.
pub fn notice(ui: &mut Ui, model: &mut Model) {
    let Some(notice) = &model.notice else { return };
    let glyph = widgets::severity_glyph(notice.severity);
    let frame = bar(ui, 8).fill(palette(ui).card.lerp_to_gamma(theme::ink(ui, glyph), 0.12));
    let mut is_dismissed = false;
    // At the bottom, so that no row moves from under the pointer.
    Panel::bottom("notice").frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| {
            widgets::glyph(ui, glyph, 18.0);
            ui.scope(|ui| {
                ui.set_width(ui.available_width() - 84.0);
                ui.add(Label::new(&notice.text).wrap());
            });
            is_dismissed = ui.button("Dismiss").clicked();
        });
    });
    if is_dismissed {
        model.notice = None;
    }
}

pub fn footer(ui: &mut Ui, model: &mut Model) {
    Panel::bottom("footer").exact_size(35.0).frame(bar(ui, 3)).show(ui, |ui| {
        ui.horizontal(|ui| {
            if let Some(today) = &model.today {
                let today =
                    today.with_open_waits(model.inbox.unordered(), beacon_proto::time::now_ms());
                ui.label(widgets::faint(ui, format!("Today: {}", today.summary())));
            }
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let muted = match &model.inbox.mutes[..] {
                    [] => None,
                    [mute] => Some(format!("Muted: {}", mute.describe())),
                    mutes => Some(text::count(mutes.len(), "mute")),
                };
                if let Some(muted) = muted {
                    if ui.add(Button::new(RichText::new("Unmute").size(12.0)).small()).clicked() {
                        model.ask(Call::Unmute);
                    }
                    ui.add(Label::new(widgets::faint(ui, muted)).truncate());
                } else if model.current().is_some() && ui.available_width() > 330.0 {
                    ui.label(widgets::faint(
                        ui,
                        "Enter goes to it · r replies · a marks read · / searches",
                    ));
                }
            });
        });
    });
}

fn bar(ui: &Ui, padding: i8) -> Frame {
    Frame::new().fill(palette(ui).card).inner_margin(Margin::symmetric(MARGIN, padding))
}
