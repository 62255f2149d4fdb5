//! Codex's one `notify` slot, in its `config.toml`.

use std::io::Read;

use toml_edit::{Array, Document, Item, Table};

use super::NOTIFY_WORD;
use crate::kit::hook_line;
use crate::seam::Setup;

const MAX_WRAPPER_BYTES: u64 = 64 << 10;

/// Sets the slot. `None` if it is someone else's.
pub fn add(text: &str, setup: &Setup) -> Result<Option<String>, String> {
    let mut document = parse(text)?.into_mut();
    let words = words(&document);
    let is_in_place = match fixed_path(&words) {
        Some(path) => !hook_line::is_to_be_replaced(path, setup),
        None => words.iter().any(|word| forwards(word)),
    };
    if is_in_place {
        return Ok(Some(text.to_owned()));
    }
    let is_free =
        document.get("notify").is_none_or(|slot| slot.as_array().is_some_and(Array::is_empty));
    if !is_free && !is_ours(&words) {
        return Ok(None);
    }
    // A top-level key is written above every table, where TOML needs it.
    document["notify"] = toml_edit::value(Array::from_iter(portable()));
    Ok(Some(document.to_string()))
}

/// Cuts out the key's lines, since removing it from the document would take the comments above it.
pub fn remove(text: &str) -> Result<String, String> {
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
    fixed_path(words).is_some() || words == portable()
}

/// Codex adds its payload as the last argument.
fn portable() -> [String; 4] {
    let script = hook_line::exec_if_present(&format!("{NOTIFY_WORD} \"$@\"")) + "; exit 0";
    ["/bin/sh", "-c", &script, "beacon"].map(str::to_owned)
}

fn fixed_path<'a>(words: &[&'a str]) -> Option<&'a str> {
    let [program, NOTIFY_WORD] = *words else { return None };
    hook_line::is_hook(program).then_some(program)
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
