//! The keyboard. Tab, Space and Enter on a focused control are egui's own.

use eframe::egui::{Context, Id, Key, Modifiers, ViewportCommand};

use super::model::{self, Model, Tab};
use crate::daemon::Call;

pub fn search_box() -> Id {
    Id::unique("search")
}

pub fn handle(context: &Context, model: &mut Model) {
    let with = |modifiers, key| context.input_mut(|input| input.consume_key(modifiers, key));
    let command = |key| with(Modifiers::COMMAND, key);
    let plain = |key| with(Modifiers::NONE, key);
    let focus = context.memory(|memory| memory.focused());

    for (key, tab) in [
        (Key::Num1, Tab::Inbox),
        (Key::Num2, Tab::History),
        (Key::Num3, Tab::Settings),
        (Key::Comma, Tab::Settings),
    ] {
        if command(key) {
            model.show(tab);
        }
    }
    if command(Key::W) || command(Key::Q) {
        context.send_viewport_cmd(ViewportCommand::Close);
    }
    if command(Key::R) || plain(Key::F5) {
        model.refresh();
    }
    if context.input(|input| input.key_pressed(Key::Escape)) {
        model.search.clear();
        model.notice = None;
        model.read(None);
    }
    if model.tab == Tab::Settings {
        return;
    }
    if command(Key::F) || focus.is_none() && plain(Key::Slash) {
        context.memory_mut(|memory| memory.request_focus(search_box()));
        // The slash is no part of the search.
        context.input_mut(|input| {
            input.events.retain(|event| !matches!(event, eframe::egui::Event::Text(t) if t == "/"));
        });
        return;
    }
    if focus.is_some_and(|id| id != search_box()) {
        return;
    }
    for (key, by) in
        [(Key::ArrowDown, 1), (Key::ArrowUp, -1), (Key::PageDown, 6), (Key::PageUp, -6)]
    {
        let presses = context.input_mut(|input| input.count_and_consume_key(Modifiers::NONE, key));
        for _ in 0..presses {
            model.step(by);
        }
    }
    if plain(Key::Enter)
        && let Some(id) = model.current().map(|session| session.id.clone())
    {
        model.ask(Call::Jump(id));
    }
    if focus.is_some() {
        return;
    }
    for (key, by) in [(Key::Home, isize::MIN), (Key::End, isize::MAX)] {
        if plain(key) {
            model.step(by);
        }
    }
    if with(Modifiers::SHIFT, Key::A) {
        model.ask(Call::AcknowledgeAll);
    }
    if plain(Key::A)
        && let Some(id) = model.current().map(|session| session.id.clone())
    {
        model.ask(Call::Acknowledge(id));
        // The row is about to move away, and the next one is wanted.
        model.step(1);
    }
    // A capital R restores in the popup, so it must not reply here.
    if !with(Modifiers::SHIFT, Key::R)
        && plain(Key::R)
        && let Some(id) = model.current().map(|session| session.id.clone())
    {
        model.read(Some(id));
        // The letter is no part of the reply.
        context.input_mut(|input| {
            input.events.retain(|event| !matches!(event, eframe::egui::Event::Text(_)))
        });
    }
    if plain(Key::L)
        && let Some(call) = model.current().and_then(model::flip_logged)
    {
        model.ask(call);
    }
}
