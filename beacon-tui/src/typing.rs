//! Keys that are typed in a pane from the popup.

use beacon_proto::v1::send_input_request::Input;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

/// `Ctrl-]`, which terminals also send for `Ctrl-5`. Neither agent needs it.
pub fn is_toggle_key(key: KeyEvent) -> bool {
    key.modifiers.contains(KeyModifiers::CONTROL) && matches!(key.code, KeyCode::Char(']' | '5'))
}

/// The key as tmux names it.
pub fn input(key: KeyEvent) -> Option<Input> {
    let name = match key.code {
        KeyCode::Char(c) if (key.modifiers - KeyModifiers::SHIFT).is_empty() => {
            return Some(Input::Text(c.to_string()));
        }
        KeyCode::BackTab => return Some(Input::Key("BTab".to_owned())),
        KeyCode::Char(' ') => "Space".to_owned(),
        KeyCode::Char(c) => c.to_string(),
        KeyCode::F(number) => format!("F{number}"),
        KeyCode::Esc => "Escape".to_owned(),
        KeyCode::Backspace => "BSpace".to_owned(),
        KeyCode::Delete => "DC".to_owned(),
        KeyCode::Enter
        | KeyCode::Tab
        | KeyCode::Up
        | KeyCode::Down
        | KeyCode::Left
        | KeyCode::Right
        | KeyCode::Home
        | KeyCode::End
        | KeyCode::PageUp
        | KeyCode::PageDown => format!("{:?}", key.code),
        _ => return None,
    };
    let prefixes =
        [(KeyModifiers::CONTROL, "C-"), (KeyModifiers::ALT, "M-"), (KeyModifiers::SHIFT, "S-")];
    let held = prefixes.into_iter().filter(|(modifier, _)| key.modifiers.contains(*modifier));
    Some(Input::Key(held.map(|(_, prefix)| prefix).chain([name.as_str()]).collect()))
}
