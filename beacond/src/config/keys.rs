//! Any setting by its key, such as `alerts.ready`.

use beacon_proto::v1::SettingChange;
use beacon_system::files::Style;
use beacon_system::text;
use toml_edit::{DocumentMut, Item, Key, Table, Value};

use super::{Config, edit};

const DEFAULTS: &str = include_str!("defaults.toml");
/// Tables whose keys are the person's own words, which may hold dots.
const FREE_TABLES: [&str; 3] = ["projects.", "clockify.projects.", "clockify.tasks."];

fn path(key: &str) -> Result<Vec<String>, String> {
    let free = FREE_TABLES.iter().find_map(|table| Some((table, key.strip_prefix(table)?)));
    match free.filter(|(_, name)| !name.starts_with(['"', '\''])) {
        Some((table, name)) => {
            Ok(table.split_terminator('.').chain([name]).map(str::to_owned).collect())
        }
        None => match Key::parse(key) {
            Ok(keys) => Ok(keys.iter().map(|key| key.get().to_owned()).collect()),
            Err(_) => {
                Err(format!("`{}` is no key; write one like alerts.ready", text::fit(key, 60)))
            }
        },
    }
}

/// As JSON. An empty key gives every setting.
pub fn read(file: &str, key: &str) -> Result<String, String> {
    let parse = |text: &str| {
        toml_edit::de::from_str(&Style::split(text).1).map_err(|error| error.to_string())
    };
    Config::parse(file)?;
    let mut all = parse(DEFAULTS)?;
    overlay(&mut all, parse(file)?);
    if key.is_empty() {
        return Ok(all.to_string());
    }
    let value = path(key)?.iter().fold(&all, |value, name| &value[name]);
    if value.is_null() {
        // Only a key that does not exist is refused for its name.
        let tried = with("", key, Some("".into())).and_then(|text| Config::parse(&text));
        if let Some(error) = tried.err().filter(|error| error.contains("unknown field")) {
            return Err(about(key, &error));
        }
    }
    Ok(value.to_string())
}

fn overlay(all: &mut serde_json::Value, own: serde_json::Value) {
    match (all, own) {
        (serde_json::Value::Object(all), serde_json::Value::Object(own)) => {
            for (key, value) in own {
                overlay(all.entry(key).or_insert(serde_json::Value::Null), value);
            }
        }
        (all, own) => *all = own,
    }
}

/// The file's new text. Each value is read as TOML if the setting takes that, and else as a string.
pub fn change(file: &str, changes: &[SettingChange]) -> Result<String, String> {
    let mut file = file.to_owned();
    for SettingChange { key, value } in changes {
        let Some(typed) = value else {
            file = with(&file, key, None)?;
            continue;
        };
        let check = |value: Value| {
            let alone = with("", key, Some(value.clone()))?;
            toml_edit::de::from_str::<Config>(&alone)
                .map(|_| value)
                .map_err(|error| about(key, error.message()))
        };
        let as_toml = match typed.to_lowercase().as_str() {
            "on" | "yes" | "true" => Some(true.into()),
            "off" | "no" | "false" => Some(false.into()),
            _ => typed.parse().ok(),
        };
        let value =
            as_toml.and_then(|value| check(value).ok()).map_or_else(|| check(typed.into()), Ok)?;
        file = with(&file, key, Some(value))?;
    }
    Ok(file)
}

fn about(key: &str, error: &str) -> String {
    let cause = error.find("unknown field").map_or(error, |start| &error[start..]);
    text::line(&format!("`{key}`: {cause}"))
}

fn with(file: &str, key: &str, value: Option<Value>) -> Result<String, String> {
    let path = path(key)?;
    edit::apply(file, |document| put(document, &path, value).unwrap_or_default())
}

fn put(document: &mut DocumentMut, path: &[String], value: Option<Value>) -> Option<()> {
    let (last, tables) = path.split_last()?;
    let mut item = document.as_item_mut();
    for name in tables {
        let mut table = Table::new();
        table.set_implicit(true);
        item = item.as_table_like_mut()?.entry(name).or_insert(Item::Table(table));
    }
    let table = item.as_table_like_mut()?;
    match value {
        Some(value) => edit::replace(table.entry(last).or_insert(Item::None), value),
        None => drop(table.remove(last)),
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(file: &str, key: &str, value: &str) -> Result<String, String> {
        change(file, &[SettingChange { key: key.to_owned(), value: Some(value.to_owned()) }])
    }

    #[test]
    fn the_listed_defaults_are_the_real_ones() {
        assert_eq!(Config::parse(DEFAULTS).unwrap(), Config::default());
    }

    #[test]
    fn every_comment_outlives_the_key_that_it_stood_by() {
        let file = "# top\n\n# above\nanswering = true # beside\n\n[alerts] # table\n# old\nready = false\ncommand = [\n  'a#b', # inside\n]\n";
        let unset = |keys: &[&str]| {
            let removal = |key: &&str| SettingChange { key: key.to_string(), value: None };
            change(file, &Vec::from_iter(keys.iter().map(removal))).unwrap()
        };
        assert_eq!(
            unset(&["answering", "alerts.ready", "alerts.command"]),
            "# top\n\n# above\n# beside\n\n[alerts] # table\n# old\n# inside\n"
        );
        for after in [unset(&["alerts"]), set(file, "alerts.command", "['c']").unwrap()] {
            let comments =
                |text: &str| Vec::from_iter(text.split("# ").skip(1).map(|it| it[..3].to_owned()));
            assert_eq!(comments(&after), comments(file), "{after}");
            Config::parse(&after).unwrap();
        }
    }

    #[test]
    fn a_value_is_checked_and_the_rest_of_the_file_stays() {
        let file = "# mine\r\n[alerts]\r\nready = true # loud\r\n";
        assert_eq!(set(file, "alerts.ready", "OFF").unwrap(), file.replace("true", "false"));
        for (key, value, json) in [
            ("alerts.terminal", "off", r#""off""#),
            ("alerts.command", "['a', 'b']", r#"["a","b"]"#),
            ("projects.~/a.b/c", "2024", r#""2024""#),
            ("alerts.sounds.ready", "Glass", r#""Glass""#),
        ] {
            assert_eq!(read(&set(file, key, value).unwrap(), key).unwrap(), json);
        }
        for (key, value) in [
            ("alerts.redy", "true"),
            ("alerts.ready", "7"),
            ("retention.time", "6m"),
            ("previews.a", "b"),
            ("a b", "c"),
        ] {
            assert!(set(file, key, value).unwrap_err().contains(key), "{key}");
        }
        assert_eq!(
            (read("", "phone.away_after").unwrap(), read("", "phone.ntfy").unwrap()),
            (r#""5m""#.into(), "null".into())
        );
        assert!(read("", "phone.nfty").is_err());
    }
}
