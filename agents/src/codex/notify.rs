//! Codex's one `notify` slot, in its `config.toml`.

use std::io::Read;

use toml_edit::{Array, Document, Item, Table};

use super::NOTIFY_WORD;
use crate::kit::hook_file::is_hook;
use crate::seam::{Added, SettingsFile, Setup};

const MAX_WRAPPER_BYTES: u64 = 64 << 10;

pub struct NotifySlot;

impl SettingsFile for NotifySlot {
    fn name(&self) -> &'static str {
        "config.toml"
    }

    fn add(&self, text: &str, setup: &Setup) -> Result<Added, String> {
        Ok(match add(text, setup.program)? {
            Some(text) => Added { text, warning: None },
            None => {
                let path = setup.path.display();
                let warning = format!(
                    "`notify` in {path} is taken, so it is left as it is. Beacon works without it"
                );
                Added { text: text.to_owned(), warning: Some(warning) }
            }
        })
    }

    fn remove(&self, text: &str) -> Result<String, String> {
        remove(text)
    }
}

/// `None` if the slot is someone else's.
fn add(text: &str, program: &str) -> Result<Option<String>, String> {
    let mut document = parse(text)?.into_mut();
    let words = words(&document);
    let ours = [program, NOTIFY_WORD];
    if words == ours || !is_ours(&words) && words.iter().any(|word| forwards(word)) {
        return Ok(Some(text.to_owned()));
    }
    let is_free =
        document.get("notify").is_none_or(|slot| slot.as_array().is_some_and(Array::is_empty));
    if !is_free && !is_ours(&words) {
        return Ok(None);
    }
    // A top-level key is written above every table, where TOML needs it.
    document["notify"] = toml_edit::value(Array::from_iter(ours));
    Ok(Some(document.to_string()))
}

/// Cuts out the key's lines, since removing it from the document would take the comments above it.
fn remove(text: &str) -> Result<String, String> {
    let document = parse(text)?;
    let is_set = is_ours(&words(&document));
    let Some(value) = document.get("notify").and_then(Item::span).filter(|_| is_set) else {
        return Ok(text.to_owned());
    };
    let start = text[..value.start].rfind('\n').map_or(0, |newline| newline + 1);
    let rest = text[value.end..].split_once('\n').map_or("", |(_, rest)| rest);
    Ok([&text[..start], rest].concat())
}

pub fn parse(text: &str) -> Result<Document<String>, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = &text[..text.floor_char_boundary(error.span().map_or(0, |span| span.start))];
        format!("{} at line {}", error.message().trim(), before.matches('\n').count() + 1)
    })
}

fn words(document: &Table) -> Vec<&str> {
    let slot = document.get("notify").and_then(|slot| slot.as_array());
    slot.into_iter().flatten().filter_map(|word| word.as_str()).collect()
}

fn is_ours(words: &[&str]) -> bool {
    matches!(words, [program, NOTIFY_WORD] if is_hook(program))
}

/// Whether this word of a command, or the script that it names, passes the news on to Beacon.
fn forwards(word: &str) -> bool {
    let mut script = String::new();
    if std::path::Path::new(word).is_file() {
        let _ = std::fs::File::open(word)
            .and_then(|file| file.take(MAX_WRAPPER_BYTES).read_to_string(&mut script));
    }
    word.contains("beacon-hook") || script.contains("beacon-hook")
}
