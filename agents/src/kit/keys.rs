//! Keys as agents' settings write them, such as `ctrl+s` or `alt-enter`.

use serde_json::Value;

/// The first of these that can be sent through any terminal, as the API's `SendInput` names it.
pub(crate) fn first_sendable<'a>(keys: impl IntoIterator<Item = &'a str>) -> Option<String> {
    keys.into_iter().find_map(sendable)
}

/// A setting that is one key or a list of them. `None` if it is not set.
pub fn listed(setting: &Value) -> Option<Vec<&str>> {
    let list = setting.as_array().map(|keys| keys.iter().filter_map(Value::as_str).collect());
    list.or_else(|| Some(vec![setting.as_str()?]))
}

/// A plain terminal cannot tell Ctrl+Enter or Shift+Enter from Enter, so those are left out.
fn sendable(key: &str) -> Option<String> {
    let key = key.trim().to_lowercase();
    let is_letter = |name: &str| name.len() == 1 && name.chars().all(|c| c.is_ascii_lowercase());
    let is_function = |name: &str| {
        name.strip_prefix('f')
            .and_then(|it| it.parse().ok())
            .is_some_and(|it| (1..=12).contains(&it))
    };
    Some(match Vec::from_iter(key.split(['+', '-']))[..] {
        ["enter" | "return"] => "Enter".to_owned(),
        ["tab"] => "Tab".to_owned(),
        ["alt" | "meta" | "opt" | "option", "enter" | "return"] => "M-Enter".to_owned(),
        ["alt" | "meta" | "opt" | "option", name] if is_letter(name) => format!("M-{name}"),
        ["ctrl" | "control", name] if is_letter(name) => format!("C-{name}"),
        [name] if is_function(name) => name.to_uppercase(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_that_a_terminal_would_garble_is_passed_over() {
        assert_eq!(first_sendable(["ctrl+enter", "ctrl+x ctrl+s", "Ctrl-S"]).unwrap(), "C-s");
        assert_eq!(first_sendable(["shift+enter", "x"]), None);
    }
}
