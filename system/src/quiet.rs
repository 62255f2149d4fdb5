//! `BEACON_QUIET`, which keeps an agent from being announced.

use crate::places::Environment;

pub fn is_set(environment: Environment) -> bool {
    let is_off = |value: &str| {
        ["", "0", "false", "no", "off"].iter().any(|off| value.trim().eq_ignore_ascii_case(off))
    };
    environment("BEACON_QUIET").is_some_and(|value| !is_off(&value))
}

/// Whether a running process started with it.
pub fn is_set_for(pid: u32) -> bool {
    is_set(&|name| crate::process::variable(pid, name))
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_value_but_a_word_for_off_sets_it() {
        for (value, is_set) in
            [("1", true), ("true", true), ("0", false), ("False", false), ("", false)]
        {
            assert_eq!(super::is_set(&|_| Some(value.to_owned())), is_set, "{value}");
        }
        assert!(!super::is_set(&|_| None));
    }
}
