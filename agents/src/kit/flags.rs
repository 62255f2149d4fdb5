//! Sorts a command line into the flags that can be kept, and a list of what cannot.

use std::path::Path;

use beacon_core::{Flag, Omission};

use super::{folder, rules};
use crate::seam::{Flags, Takes};

const MAX_FLAGS: usize = 64;
const MAX_VALUES: usize = 256;
const MAX_VALUE_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 60;

impl Flags {
    /// `arguments` are those after the program. Prompts are passed over, and paths made absolute.
    pub fn parse(
        table: &[(&str, Takes)],
        arguments: &[String],
        cwd: &Path,
    ) -> (Flags, Vec<Omission>) {
        let mut flags = Vec::new();
        let mut omissions = Vec::new();
        let mut words = arguments.iter().take_while(|word| *word != "--").peekable();
        while let Some(word) = words.next() {
            let (name, attached) = word.split_once('=').unzip();
            let name = name.unwrap_or(word);
            let known = table.iter().find(|(spellings, _)| is_among(spellings, name));
            let Some((_, takes)) = known else {
                omissions.extend(name.starts_with('-').then(|| Omission::Flag(public_name(name))));
                continue;
            };
            // Some parsers take these two words as the value of a switch.
            let follows = |word: &&String| match takes {
                Takes::Nothing => ["true", "false"].contains(&word.as_str()),
                _ => !word.starts_with('-'),
            };
            let following = std::iter::from_fn(|| words.next_if(follows).map(String::as_str));
            let values = Vec::from_iter(attached.into_iter().chain(following).take(most(*takes)));
            match takes {
                Takes::Once(_) => {}
                Takes::Elsewhere => omissions.push(Omission::Flag(name.to_owned())),
                _ => match public_values(*takes, &values, cwd) {
                    Some(values) => flags.push(Flag { name: name.to_owned(), values }),
                    None => omissions.push(Omission::Value(name.to_owned())),
                },
            }
        }
        if flags.len() + omissions.len() > MAX_FLAGS {
            return (Flags::default(), vec![Omission::Arguments]);
        }
        omissions.dedup();
        (Flags(flags), omissions)
    }

    pub fn has(&self, spellings: &str) -> bool {
        self.0.iter().any(|flag| is_among(spellings, &flag.name))
    }

    /// That of the last flag with one of these spellings.
    pub fn value(&self, spellings: &str) -> Option<&str> {
        Some(self.0.iter().rfind(|flag| is_among(spellings, &flag.name))?.values.first()?)
    }

    /// Gives whether there was one.
    pub fn remove(&mut self, spellings: &str) -> bool {
        self.0.extract_if(.., |flag| is_among(spellings, &flag.name)).count() > 0
    }

    pub(crate) fn add_switch(&mut self, name: &str) {
        self.0.push(Flag { name: name.to_owned(), values: Vec::new() });
    }

    /// Puts the first spelling in the place of them all. The value comes from a file or a screen.
    pub fn set(&mut self, spellings: &str, value: &str) -> Result<(), Omission> {
        let name = spellings.split(' ').next().unwrap_or_default().to_owned();
        self.remove(spellings);
        if !is_word(value) {
            return Err(Omission::Value(name));
        }
        self.0.push(Flag { name, values: vec![value.to_owned()] });
        Ok(())
    }

    /// The files and folders that they name.
    pub fn paths(&self, table: &[(&str, Takes)]) -> impl Iterator<Item = &String> {
        let names_paths = |flag: &&Flag| {
            let known = table.iter().find(|(spellings, _)| is_among(spellings, &flag.name));
            matches!(known, Some((_, Takes::Path | Takes::Paths)))
        };
        self.0.iter().filter(names_paths).flat_map(|flag| &flag.values)
    }

    pub fn into_words(self) -> impl Iterator<Item = String> {
        self.0.into_iter().flat_map(|flag| [flag.name].into_iter().chain(flag.values))
    }
}

fn is_among(spellings: &str, name: &str) -> bool {
    spellings.split_whitespace().any(|spelling| spelling == name)
}

fn most(takes: Takes) -> usize {
    match takes {
        Takes::Elsewhere => 0,
        Takes::Nothing | Takes::Word | Takes::Path | Takes::Rule | Takes::Setting(_) => 1,
        Takes::Words | Takes::Paths | Takes::Rules => usize::MAX,
        Takes::Once(count) => count,
    }
}

/// `None` unless every one can be stored.
fn public_values(takes: Takes, values: &[&str], cwd: &Path) -> Option<Vec<String>> {
    let public = |value: &&str| {
        let is_public = match takes {
            _ if value.len() > MAX_VALUE_BYTES || value.contains(char::is_control) => false,
            Takes::Path | Takes::Paths => return existing_path(value, cwd),
            Takes::Word | Takes::Words => is_word(value),
            Takes::Rule | Takes::Rules => rules::are_public(value) && !value.starts_with('-'),
            Takes::Setting(keys) => is_public_setting(value, keys),
            Takes::Nothing | Takes::Once(_) | Takes::Elsewhere => false,
        };
        is_public.then(|| (*value).to_owned())
    };
    let lacks_value = values.is_empty() && !matches!(takes, Takes::Nothing);
    (!lacks_value && values.len() <= MAX_VALUES).then(|| values.iter().map(public).collect())?
}

fn is_word(value: &str) -> bool {
    let is_of_names = |c: char| c.is_ascii_alphanumeric() || "._:/@,+*[]-".contains(c);
    value.chars().all(is_of_names) && !value.contains("://") && !value.starts_with('-')
}

fn is_public_setting(setting: &str, keys: &[&str]) -> bool {
    let Some((key, value)) = setting.split_once('=') else { return false };
    let value = value.trim_matches(['"', '\'']);
    is_word(key) && (["true", "false"].contains(&value) || keys.contains(&key) && is_word(value))
}

/// Those under `/dev` and `/proc` are gone with the process.
fn existing_path(value: &str, cwd: &Path) -> Option<String> {
    let path = std::path::absolute(cwd.join(value)).ok().filter(|_| !value.is_empty())?;
    let lasts = !path.starts_with("/dev") && !path.starts_with("/proc");
    let path = Some(path).filter(|path| lasts && folder::metadata(path).is_ok())?;
    path.into_os_string().into_string().ok()
}

/// A value may be joined to a short flag, and a prompt may start with dashes.
fn public_name(word: &str) -> String {
    let is_long_flag = word.starts_with("--")
        && word.len() <= MAX_NAME_BYTES
        && word.chars().all(|c| c.is_ascii_alphabetic() || c == '-');
    if is_long_flag { word.to_owned() } else { word.chars().take(2).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TABLE: &[(&str, Takes)] = &[
        ("--yolo", Takes::Nothing),
        ("--model -m", Takes::Word),
        ("--settings", Takes::Path),
        ("--deny", Takes::Rules),
        ("-c", Takes::Setting(&["effort"])),
        ("--prompt", Takes::Once(1)),
        ("attach", Takes::Elsewhere),
    ];

    #[test]
    fn each_word_is_kept_or_is_a_prompt_or_is_named_as_left_out() {
        let flag = |name: &str| Omission::Flag(name.to_owned());
        let value = |name: &str| Omission::Value(name.to_owned());
        for (line, kept, omissions) in [
            ("'fix it' --yolo now -m=big --prompt 'and more'", "--yolo -m big", vec![]),
            ("--settings bin --deny a 'B(rm:*)'", "--settings /usr/bin --deny a B(rm:*)", vec![]),
            ("-c a.on=false -c effort=high", "-c a.on=false -c effort=high", vec![]),
            ("-- --yolo", "", vec![]),
            ("--new-guard on --yolo", "--yolo", vec![flag("--new-guard")]),
            ("--api-key=sk-1 -psecret", "", vec![flag("--api-key"), flag("-p")]),
            ("attach host", "", vec![flag("attach")]),
            ("--deny a 'B(curl https://host)' -m big", "-m big", vec![value("--deny")]),
            (r#"--settings '{"key": "sk-1"}'"#, "", vec![value("--settings")]),
            ("--settings /dev/stdin", "", vec![value("--settings")]),
            ("-c token=abc", "", vec![value("-c")]),
            ("--yolo false", "", vec![value("--yolo")]),
            ("--yolo=false -m", "", vec![value("--yolo"), value("-m")]),
        ] {
            let (flags, found) = Flags::parse(TABLE, &shlex::split(line).unwrap(), "/usr".as_ref());
            let words = Vec::from_iter(flags.into_words()).join(" ");
            assert_eq!((words.as_str(), found), (kept, omissions), "{line}");
        }
    }
}
