//! Undoes the backslashes that some versions of tmux add to text.

/// tmux 3.4 prints this with a backslash.
pub const PROBE: &str = "$a";

/// Takes away the backslash that tmux 3.4 prints before each `$` that could start a variable.
pub fn without_dollar_escapes(output: &str) -> String {
    let mut parts = output.split("\\$");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_variable = part.starts_with(|c: char| c.is_ascii_alphabetic() || "_{".contains(c));
        plain.push_str(if is_variable { "$" } else { "\\$" });
        plain.push_str(part);
    }
    plain
}

/// A title as its program set it. From 3.7, tmux stores each backslash twice.
pub fn title(stored: &str, version: &str) -> String {
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse::<u32>);
    match (numbers.next(), numbers.next()) >= (Some(3), Some(7)) {
        true => stored.replace("\\\\", "\\"),
        false => stored.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_backslashes_that_tmux_added_go() {
        let printed = r"a\$b \\$c \${e} $1 \$1 \$_ x\y \$";
        assert_eq!(without_dollar_escapes(printed), r"a$b \$c ${e} $1 \$1 $_ x\y \$");
        for (version, expected) in
            [("3.6a", r"a\\b"), ("3.7c", r"a\b"), ("next-3.10", r"a\b"), ("4.0", r"a\b")]
        {
            assert_eq!(title(r"a\\b", version), expected, "{version}");
        }
    }
}
