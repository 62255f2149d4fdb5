//! Picks from a command line the flags that are safe to store and to repeat.

const MAX_WORDS: usize = 64;
const MAX_VALUE_BYTES: usize = 1024;

/// Each is a list of names with spaces between them.
pub struct Flags {
    pub without_value: &'static str,
    pub with_value: &'static str,
    /// These take every word up to the next flag.
    pub with_values: &'static str,
}

impl Flags {
    pub fn among(&self, arguments: &[String]) -> Vec<String> {
        let mut kept = Vec::new();
        let mut words = arguments.iter().take_while(|word| *word != "--").peekable();
        while let Some(word) = words.next() {
            let (name, attached) = word.split_once('=').unzip();
            let is_in = |list: &str| list.split_whitespace().any(|it| it == name.unwrap_or(word));
            let most = match () {
                () if is_in(self.without_value) => 0,
                () if is_in(self.with_value) => 1,
                () if is_in(self.with_values) => MAX_WORDS,
                () => continue,
            };
            let most = if attached.is_some() { 0 } else { most };
            let values = std::iter::from_fn(|| words.next_if(|word| !word.starts_with('-')));
            let flag = Vec::from_iter([word].into_iter().chain(values.take(most)).cloned());
            let lacks_value = most > 0 && flag.len() == 1;
            if !lacks_value && flag.iter().all(|word| is_plain(word)) && kept.len() < MAX_WORDS {
                kept.extend(flag);
            }
        }
        kept
    }
}

/// Settings that are given whole, and addresses, may hold a key.
fn is_plain(word: &str) -> bool {
    word.len() <= MAX_VALUE_BYTES && !word.contains(['{', '\n']) && !word.contains("://")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_prompt_and_no_secret_is_kept() {
        let flags =
            Flags { without_value: "--yolo", with_value: "-m --settings", with_values: "--dirs" };
        for (line, kept) in [
            ("tool 'fix it' --yolo secret -m big 'and more'", "--yolo -m big"),
            ("tool --api-key sk-1 --dirs a b -m=small words", "--dirs a b -m=small"),
            (r#"tool --settings '{"key":"sk-1"}' --settings=https://u:p@host -m"#, ""),
            ("tool -- --yolo", ""),
        ] {
            assert_eq!(flags.among(&shlex::split(line).unwrap()).join(" "), kept);
        }
    }
}
