//! The inbox and history: rows under their headings, or a word on why there are none.

use beacon_client::words::GroupWords;
use beacon_proto::time;
use beacon_proto::v1::{Group, Session};
use beacon_system::{duration, text};
use eframe::egui::{Align, Button, Frame, Layout, Margin, RichText, ScrollArea, Ui, vec2};

use super::model::{Connection, Model, Tab};
use super::theme::{MARGIN, palette};
use super::{fonts, row, widgets};
use crate::daemon::Call;
use crate::icons::Glyph;

pub fn show(ui: &mut Ui, model: &mut Model) {
    let must_reveal = std::mem::take(&mut model.must_reveal);
    let rows = model.rows();
    let Some(current) = rows.get(model.position(&rows)) else { return empty(ui, model) };
    let mut asked = None;
    let mut chosen = None;
    ScrollArea::vertical().id_salt(model.tab as u8).auto_shrink(false).show(ui, |ui| {
        let margin = Margin { top: 6, bottom: 16, ..Margin::symmetric(MARGIN, 0) };
        Frame::new().inner_margin(margin).show(ui, |ui| {
            for (index, members) in rows.chunk_by(|a, b| a.group == b.group).enumerate() {
                let offers_all = index == 0 && rows.iter().any(|session| session.unread);
                asked = heading(ui, model, members, offers_all).or(asked.take());
                for session in members {
                    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), row::HEIGHT));
                    let is_current = session.id == current.id;
                    if is_current && must_reveal {
                        ui.scroll_to_rect(rect.expand2(vec2(0.0, 40.0)), None);
                    }
                    // History can hold thousands. The rows just out of sight are there for Tab.
                    if ui.clip_rect().expand(2.0 * row::HEIGHT).intersects(rect)
                        && let Some(call) = row::show(ui, rect, model, session, is_current)
                    {
                        asked = Some(call);
                        chosen = Some(session.id.clone());
                    }
                }
            }
        });
        // The reader's field lies over the hidden part of the list.
        if model.reader.is_none() {
            widgets::reveal_focus(ui);
        }
    });
    if chosen.is_some() {
        model.selected = chosen;
    }
    if let Some(call) = asked {
        model.ask(call);
    }
}

fn heading(ui: &mut Ui, model: &Model, members: &[&Session], offers_all: bool) -> Option<Call> {
    let kept = time::duration(model.inbox.settings.history_retention).map(duration::exact);
    let name = match (model.tab, kept) {
        (Tab::History, Some(kept)) => format!("The last {kept}"),
        _ => members.first().map_or(Group::Recent, |first| first.group()).heading().to_owned(),
    };
    let mut asked = None;
    ui.horizontal(|ui| {
        widgets::heading(ui, &name);
        ui.label(widgets::faint(ui, members.len().to_string()));
        // With a search, "all" would reach rows that are not on the screen.
        if offers_all && model.search.is_empty() {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let all = Button::new(widgets::faint(ui, "Mark all read"));
                asked = ui
                    .add(all.frame_when_inactive(false))
                    .clicked()
                    .then_some(Call::AcknowledgeAll);
            });
        }
    });
    asked
}

fn empty(ui: &mut Ui, model: &Model) {
    let products = beacon_agents::list(|profile| profile.product.to_owned(), "or");
    let how_to_start = format!(
        "Start {products} in tmux, and it shows up here.\nTo see some samples, run “beacon demo”."
    );
    let (title, detail) = match model.tab {
        _ if !model.search.trim().is_empty() => (
            format!("Nothing matches “{}”", text::fit(&model.search, 40)),
            "Search looks at projects, titles, agents, states and tmux names.",
        ),
        Tab::History => {
            ("No history yet".to_owned(), "Sessions come here once you have seen them.")
        }
        _ => ("All quiet".to_owned(), how_to_start.as_str()),
    };
    centred_message(ui, Glyph::Quiet, &title, detail, |_| {});
}

pub fn offline(ui: &mut Ui, model: &mut Model) {
    let Connection::Lost(why) = &model.connection else {
        return centred_message(ui, Glyph::Working, "Connecting…", "", |_| {});
    };
    let detail = "The inbox comes back as soon as the daemon does.";
    centred_message(ui, Glyph::Offline, &why.clone(), detail, |ui| {
        if widgets::primary_button(ui, "Start the daemon").clicked() {
            model.ask(Call::StartDaemon);
        }
    });
}

fn centred_message(
    ui: &mut Ui,
    glyph: Glyph,
    title: &str,
    detail: &str,
    more: impl FnOnce(&mut Ui),
) {
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() / 2.0 - 100.0).max(16.0));
        widgets::glyph(ui, glyph, 56.0);
        ui.add_space(8.0);
        ui.label(RichText::new(title).font(fonts::strong(18.0)));
        ui.label(RichText::new(detail).color(palette(ui).faint).line_height(Some(21.0)));
        ui.add_space(10.0);
        more(ui);
    });
}
