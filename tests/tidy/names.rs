//! Finds a name, such as an agent's, in identifiers and string literals where it does not belong.

use super::source::Crate;

/// A shorter name counts only as a whole word, or `pi` would be found in `api` and `pipe`.
const MIN_DISTINCT_LETTERS: usize = 4;

pub struct Rule<'a> {
    pub name: &'a str,
    /// The files and folders that may use it freely.
    pub paths: &'a [&'a str],
    /// Identifiers that may be anywhere, also as the whole of a string.
    pub identifiers: &'a [&'a str],
    /// Whether a sentence for people may have it anywhere.
    pub free_in_sentences: bool,
}

pub fn faults(code: &Crate, rule: &Rule) -> Vec<String> {
    code.words
        .iter()
        .filter(|word| has_name(&word.text, rule.name))
        .filter(|word| !rule.paths.iter().any(|path| word.at.file.starts_with(path)))
        .filter(|word| !rule.identifiers.contains(&word.text.as_str()))
        .filter(|word| !(rule.free_in_sentences && word.text.split(' ').count() > 2))
        .map(|word| format!("{} names {} in {:?}", word.at, rule.name, word.text))
        .collect()
}

fn has_name(text: &str, name: &str) -> bool {
    if name.len() >= MIN_DISTINCT_LETTERS {
        return text.to_lowercase().contains(&name.to_lowercase());
    }
    let mut spaced = String::new();
    for letter in text.chars() {
        if letter.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(letter);
    }
    spaced.split(|c: char| !c.is_alphabetic()).any(|word| word.eq_ignore_ascii_case(name))
}

mod tests {
    use super::*;

    fn found(name: &str, code: &str) -> Vec<String> {
        let code = Crate::made_up(&[
            ("lib.rs", "mod own; mod owner;"),
            ("own/mod.rs", "struct Tmux;"),
            ("owner.rs", code),
        ]);
        faults(
            &code,
            &Rule {
                name,
                paths: &["own"],
                identifiers: &["tmux_socket"],
                free_in_sentences: false,
            },
        )
    }

    #[test]
    fn a_name_is_found_in_any_identifier_or_string() {
        assert_eq!(found("tmux", "\nstruct InTmux;"), ["owner.rs:2 names tmux in \"InTmux\""]);
        for code in [
            "use other::tmux::Server;",
            "fn f() { var(\"TMUX_PANE\"); }",
            "fn f() { format!(\"run {}\", (b\"tmux\")); }",
            "fn f() { assert!(caller.tmux_socket_path); }",
            "#[error(\"no tmux\")] struct Error;",
            "enum E { #[cfg(test)] Sample, Tmux }",
        ] {
            assert_eq!(found("tmux", code).len(), 1, "{code}");
        }
    }

    #[test]
    fn comments_tests_and_allowed_identifiers_do_not_count() {
        for code in [
            "//! tmux\n/// tmux\nfn f() { /* tmux */ }",
            "m! { /** tmux */ struct S; }",
            "#[cfg(test)] mod tests { struct Tmux; }",
            "fn f() { json!({\"tmux_socket\": caller.tmux_socket}); }",
        ] {
            assert_eq!(found("tmux", code), [""; 0], "{code}");
        }
    }

    #[test]
    fn a_short_name_counts_only_as_a_word() {
        assert_eq!(found("pi", "fn api(pipe: Pid) {}"), [""; 0]);
        assert_eq!(found("pi", "fn is_pi(_: AskPiNow) { \"PI_HOME\"; }").len(), 3);
    }
}
