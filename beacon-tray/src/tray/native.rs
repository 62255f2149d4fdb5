//! Puts a [`MenuModel`] on the screen, through tray-icon.

use std::collections::HashMap;
use std::mem::discriminant;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tray_icon::menu::{
    CheckMenuItem, IsMenuItem, Menu, MenuEvent, MenuId, MenuItem, PredefinedMenuItem, Submenu,
};
use tray_icon::{Icon, MouseButton, TrayIcon, TrayIconBuilder, TrayIconEvent};

use super::menu::{Action, Entry, MenuModel};
use super::{Event, Events};
use crate::link::Link;
use crate::page::Page;
use crate::{Result, icons};

/// The menu bar's 22 points, at twice the density.
const ICON_SIDE: u32 = 44;

type Actions = HashMap<MenuId, Action>;

pub struct Native {
    tray: TrayIcon,
    shown: Option<MenuModel>,
    clicks: Arc<Mutex<Clicks>>,
}

#[derive(Default)]
struct Clicks {
    /// Of this menu and of the one before, on which a click may still be on its way.
    actions: [Actions; 2],
    /// A tick flips itself when it is clicked, whether or not the daemon takes the change.
    has_drifted: bool,
}

impl Native {
    pub fn new(events: Events) -> Result<Native> {
        let clicks = Arc::new(Mutex::new(Clicks::default()));
        let known = clicks.clone();
        let menu_events = events.clone();
        MenuEvent::set_event_handler(Some(Arc::new(move |event: MenuEvent| {
            let mut clicks = lock(&known);
            clicks.has_drifted = true;
            if let Some(action) = clicks.actions.iter().find_map(|all| all.get(&event.id)) {
                let _ = menu_events.send(Event::Clicked(action.clone()));
            }
        })));
        // On macOS any click opens the menu. Linux panels keep that for the right button.
        TrayIconEvent::set_event_handler(Some(move |event| {
            if cfg!(target_os = "linux")
                && matches!(event, TrayIconEvent::Click { button: MouseButton::Left, .. })
            {
                let _ = events.send(Event::Clicked(Action::Follow(Link::Window(Page::Inbox))));
            }
        }));
        // A Linux panel takes the title for the item's name, and macOS draws it.
        let title = if cfg!(target_os = "linux") { "Beacon" } else { "" };
        let tray = TrayIconBuilder::new().with_id("beacon").with_title(title).build();
        let tray = tray.map_err(|error| format!("cannot show a tray icon here: {error}"))?;
        let mut native = Native { tray, shown: None, clicks };
        native.show(MenuModel::offline("Connecting to the daemon…"))?;
        Ok(native)
    }

    /// Touches only what has changed.
    pub fn show(&mut self, model: MenuModel) -> Result {
        let shown = self.shown.take();
        if shown.as_ref().is_none_or(|shown| shown.glyph != model.glyph) {
            let pixels = icons::rgba(&model.glyph.draw(ICON_SIDE));
            let icon = Some(Icon::from_rgba(pixels, ICON_SIDE, ICON_SIDE)?);
            #[cfg(target_os = "macos")]
            self.tray.set_icon_templated(icon)?;
            #[cfg(target_os = "linux")]
            self.tray.set_icon(icon)?;
        }
        if shown.as_ref().is_none_or(|shown| shown.tooltip != model.tooltip) {
            self.tray.set_tooltip(Some(&model.tooltip))?;
        }
        if cfg!(target_os = "macos") && shown.as_ref().is_none_or(|s| s.count != model.count) {
            let count = if model.count > 0 { model.count.to_string() } else { String::new() };
            self.tray.set_title(Some(count));
        }
        let has_drifted = std::mem::take(&mut lock(&self.clicks).has_drifted);
        if has_drifted || shown.as_ref().is_none_or(|shown| shown.entries != model.entries) {
            // A menu of the same length is patched in place, and GTK panels cannot turn a separator
            // into a row. An empty one in between makes them start afresh.
            if cfg!(target_os = "linux")
                && shown.is_some_and(|shown| !same_kinds(&shown.entries, &model.entries))
            {
                self.tray.set_menu(None);
            }

            let menu = Menu::new();
            let mut actions = Actions::new();
            for entry in &model.entries {
                menu.append(&*item(entry, &mut actions)?)?;
            }
            lock(&self.clicks).replace(actions);
            self.tray.set_menu(Some(Box::new(menu)));
        }
        self.shown = Some(model);
        Ok(())
    }
}

impl Clicks {
    fn replace(&mut self, actions: Actions) {
        self.actions.swap(0, 1);
        self.actions[0] = actions;
    }
}

fn same_kinds(old: &[Entry], new: &[Entry]) -> bool {
    old.iter().map(discriminant).eq(new.iter().map(discriminant))
}

fn item(entry: &Entry, actions: &mut Actions) -> Result<Box<dyn IsMenuItem>> {
    // A single `&` would mark a mnemonic.
    let plain = |label: &str| label.replace('&', "&&");
    let item: Box<dyn IsMenuItem> = match entry {
        Entry::Text(label) => Box::new(MenuItem::new(plain(label), false, None)),
        Entry::Button(label, _) => Box::new(MenuItem::new(plain(label), true, None)),
        Entry::Check(label, on, _) => Box::new(CheckMenuItem::new(plain(label), true, *on, None)),
        Entry::Separator => Box::new(PredefinedMenuItem::separator()),
        Entry::Submenu(label, entries) => {
            let submenu = Submenu::new(plain(label), true);
            for entry in entries {
                submenu.append(&*item(entry, actions)?)?;
            }
            Box::new(submenu)
        }
    };
    if let Entry::Button(_, action) | Entry::Check(_, _, action) = entry {
        actions.insert(item.id().clone(), action.clone());
    }
    Ok(item)
}

fn lock(clicks: &Mutex<Clicks>) -> MutexGuard<'_, Clicks> {
    clicks.lock().unwrap_or_else(PoisonError::into_inner)
}
