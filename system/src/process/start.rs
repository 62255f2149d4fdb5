//! How a process was started, as macOS's `KERN_PROCARGS2` gives it.

use super::strings;

#[derive(Default)]
pub struct Start {
    pub program: String,
    pub arguments: Vec<String>,
    pub environment: Vec<String>,
}

impl Start {
    /// The kernel gives a count, the program's path, padding, and then both lists.
    pub fn parse(bytes: &[u8]) -> Option<Start> {
        let (count, rest) = bytes.split_first_chunk()?;
        let mut strings = strings(rest);
        let program = strings.next()?;
        let mut strings = strings.skip_while(String::is_empty);
        let arguments = strings.by_ref().take(u32::from_ne_bytes(*count) as usize).collect();
        Some(Start { program, arguments, environment: strings.collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_is_passed_over_and_an_empty_argument_is_kept() {
        let bytes = [&3_u32.to_ne_bytes()[..], b"/bin/tool\0\0\0tool\0\0last\0A=b\0"].concat();
        let start = Start::parse(&bytes).unwrap();
        assert_eq!(start.program, "/bin/tool");
        assert_eq!(start.arguments, ["tool", "", "last"]);
        assert_eq!(start.environment, ["A=b"]);
        assert!(Start::parse(b"\0").is_none());
    }
}
