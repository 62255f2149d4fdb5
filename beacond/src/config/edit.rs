//! Changes settings in the file's text, and leaves the user's comments and layout alone.

use beacon_proto::{time, v1};
use beacon_system::duration;
use beacon_system::files::Style;
use toml_edit::{DocumentMut, Item, Table, Value};

use super::parse::FOREVER;
use super::{Remote, comments};

pub fn apply(text: &str, change: impl FnOnce(&mut DocumentMut)) -> Result<String, String> {
    let (style, text) = Style::split(text);
    let mut document: DocumentMut = text.parse().map_err(|error| format!("{error}"))?;
    change(&mut document);
    Ok(style.apply(&comments::restore(&text, &document.to_string())))
}

pub fn remote(document: &mut DocumentMut, host: &str, remote: Option<&Remote>) {
    let slot = &mut document["remotes"];
    let mut remotes = std::mem::take(slot).into_array_of_tables().unwrap_or_default();
    let is_it = |table: &Table| table.get("host").and_then(Item::as_str) == Some(host);
    if remote.is_none() {
        remotes.retain(|table| !is_it(table));
    } else if !remotes.iter().any(is_it) {
        remotes.push(Table::from_iter([("host", host)]));
    }
    if let Some(program) = remote.and_then(|remote| remote.program.as_deref()) {
        for table in remotes.iter_mut().filter(|table| is_it(table)) {
            replace(&mut table["program"], program.into());
        }
    }
    *slot = Item::ArrayOfTables(remotes);
}

pub fn settings(document: &mut DocumentMut, settings: &v1::Settings) {
    let flag = |flag: Option<bool>| flag.map(Value::from);
    let length = |span| time::duration(span).map(|length| Value::from(duration::exact(length)));
    let age = |span| {
        time::duration(span).map(|age| Value::from(duration::exact(age).replace('m', "min")))
    };
    let changes = [
        (None, "previews", flag(settings.previews)),
        (None, "answering", flag(settings.answering)),
        (Some("alerts"), "start", flag(settings.alert_start)),
        (Some("alerts"), "attention", flag(settings.alert_attention)),
        (Some("alerts"), "ready", flag(settings.alert_ready)),
        (Some("alerts"), "failed", flag(settings.alert_failed)),
        (Some("alerts"), "background", flag(settings.alert_background)),
        (Some("alerts"), "sound", flag(settings.sound)),
        (Some("alerts"), "skip_watched", flag(settings.skip_watched)),
        (Some("alerts"), "background_hold", length(settings.background_hold)),
        (Some("retention"), "history", age(settings.history_retention)),
        (Some("retention"), "time", age(settings.time_retention)),
        (Some("retention"), "time", settings.keeps_time_forever.then(|| FOREVER.into())),
    ];
    for (table, key, value) in changes {
        let Some(value) = value else { continue };
        let slot = match table {
            Some(table) => &mut document.entry(table).or_insert(toml_edit::table())[key],
            None => &mut document[key],
        };
        replace(slot, value);
    }
}

/// Keeps the comment after the old value.
pub fn replace(slot: &mut Item, mut value: Value) {
    if let Some(old) = slot.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *slot = Item::Value(value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_and_line_ends_survive_a_change() {
        let before = "\u{feff}# mine\r\n[alerts]\r\n# loud\r\nready = true # for now\r\n";
        let settings =
            v1::Settings { alert_ready: Some(false), sound: Some(false), ..Default::default() };
        let after =
            "\u{feff}# mine\r\n[alerts]\r\n# loud\r\nready = false # for now\r\nsound = false\r\n";
        assert_eq!(apply(before, |document| super::settings(document, &settings)).unwrap(), after);
    }
}
