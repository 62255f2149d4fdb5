//! The settings, and the daemon's findings on its own health.

use std::time::Duration;

use beacon_proto::time;
use beacon_proto::v1::{Finding, Settings, Severity};
use beacon_system::{duration, text};
use eframe::egui::{Align, ComboBox, Frame, Label, Layout, Margin, RichText, ScrollArea, Ui, vec2};

use super::model::Model;
use super::theme::MARGIN;
use super::{fonts, widgets};
use crate::daemon::{Call, sentence};
use crate::switch::{self, Switch};

const DAY: u64 = 86_400;

pub fn show(ui: &mut Ui, model: &mut Model) {
    ScrollArea::vertical().id_salt("settings").auto_shrink(false).show(ui, |ui| {
        Frame::new().inner_margin(Margin::symmetric(MARGIN, 12)).show(ui, |ui| {
            // A fault is what brings most people here, so then it goes first.
            let has_fault = model.findings.iter().any(|one| one.severity() == Severity::Fault);
            if has_fault {
                health(ui, &model.findings);
            }
            ui.spacing_mut().item_spacing.x = 16.0;
            ui.columns_const(|[left, right]| {
                section(left, "Alert me when", |ui| switches(ui, model, &switch::KINDS));
                section(right, "Banners", |ui| switches(ui, model, &switch::BANNER_OPTIONS));
                section(right, "Privacy", |ui| {
                    switches(ui, model, &[switch::PREVIEWS]);
                    retention(ui, model);
                });
            });
            if !has_fault {
                health(ui, &model.findings);
            }
        });
        widgets::reveal_focus(ui);
    });
}

fn section(ui: &mut Ui, name: &str, rows: impl FnOnce(&mut Ui)) {
    ui.vertical(|ui| {
        widgets::heading(ui, name);
        widgets::card(ui).inner_margin(Margin::symmetric(14, 12)).show(ui, |ui| {
            ui.set_width(ui.available_width());
            ui.spacing_mut().item_spacing = vec2(8.0, 12.0);
            rows(ui);
        });
        ui.add_space(8.0);
    });
}

/// Words on the left, and a control on the right.
fn setting(ui: &mut Ui, label: &str, about: &str, control: impl FnOnce(&mut Ui)) {
    ui.horizontal_top(|ui| {
        ui.with_layout(Layout::right_to_left(Align::Min), |ui| {
            control(ui);
            ui.with_layout(Layout::top_down(Align::Min), |ui| {
                ui.spacing_mut().item_spacing.y = 2.0;
                ui.label(label);
                ui.add(Label::new(widgets::faint(ui, about)).wrap());
            });
        });
    });
}

fn switches(ui: &mut Ui, model: &mut Model, switches: &[Switch]) {
    let settings = model.inbox.settings;
    for switch in switches {
        setting(ui, switch.label, switch.about, |ui| {
            if widgets::toggle(ui, switch.label, switch.is_on(settings)).clicked() {
                model.ask(switch.flip(settings));
            }
        });
    }
}

fn retention(ui: &mut Ui, model: &mut Model) {
    let settings = model.inbox.settings;
    let none = Settings::default();
    setting(ui, "Keep history", "Ended sessions that you have seen.", |ui| {
        let now = time::duration(settings.history_retention);
        if let Some(days) =
            choose_days(ui, "history", now, &[1, 3, 7, 14, 30, 90].map(Some)).flatten()
        {
            model.ask(Call::Change(Settings { history_retention: time::span(days), ..none }));
        }
    });
    setting(ui, "Keep time records", "When turns ran, with no text.", |ui| {
        let now = time::duration(settings.time_retention);
        if let Some(days) = choose_days(ui, "time", now, &[Some(90), Some(400), Some(800), None]) {
            let time_retention = days.and_then(time::span);
            let keeps_time_forever = days.is_none();
            model.ask(Call::Change(Settings { time_retention, keeps_time_forever, ..none }));
        }
    });
}

/// `None` stands for ever, in what is on offer and in what is chosen.
fn choose_days(
    ui: &mut Ui,
    id: &str,
    now: Option<Duration>,
    days: &[Option<u64>],
) -> Option<Option<Duration>> {
    let words = |length: Option<Duration>| match length.map(|length| (length, length.as_secs())) {
        Some((_, seconds)) if seconds.is_multiple_of(DAY) => text::count(seconds / DAY, "day"),
        Some((length, _)) => duration::exact(length),
        None => "For ever".to_owned(),
    };
    let mut chosen = None;
    let menu = ComboBox::from_id_salt(id).width(104.0);
    menu.selected_text(words(now)).show_ui(ui, |ui| {
        for length in days.iter().map(|days| days.map(|days| Duration::from_secs(days * DAY))) {
            if ui.selectable_label(now == length, words(length)).clicked() {
                chosen = Some(length);
            }
        }
    });
    chosen
}

fn health(ui: &mut Ui, findings: &[Finding]) {
    section(ui, "Health", |ui| {
        ui.spacing_mut().item_spacing.y = 8.0;
        ui.spacing_mut().interact_size.y = 16.0;
        for finding in findings {
            ui.horizontal_top(|ui| {
                widgets::glyph(ui, widgets::severity_glyph(finding.severity()), 16.0);
                ui.vertical(|ui| {
                    ui.set_width(84.0);
                    ui.label(RichText::new(text::line(&finding.part)).font(fonts::strong(13.0)));
                });
                ui.vertical(|ui| {
                    ui.spacing_mut().item_spacing.y = 2.0;
                    ui.label(RichText::new(text::line(&finding.message)).size(13.0));
                    if let Some(fix) = &finding.fix {
                        ui.label(widgets::faint(ui, sentence(fix)));
                    }
                });
            });
        }
        ui.label(widgets::faint(
            ui,
            "In a terminal, “beacon doctor” also checks the agents' hooks.",
        ));
    });
}
