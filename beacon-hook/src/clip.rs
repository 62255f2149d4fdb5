//! Cuts JSON's long strings as they stream past, so that a huge prompt or file is never held.

use std::io::{self, Read};

/// Even if it is all six-byte escapes, what is kept is more than a request shows, so that one that
/// was cut here is marked as cut there.
const MAX_STRING_BYTES: usize = 2 << 20;

pub struct Clipped<R> {
    input: R,
    /// How much of the string has passed. `None` outside one.
    length: Option<usize>,
    escaped: bool,
    hex_digits_left: u8,
    is_cut: bool,
}

impl<R> Clipped<R> {
    pub fn new(input: R) -> Clipped<R> {
        Clipped { input, length: None, escaped: false, hex_digits_left: 0, is_cut: false }
    }

    fn keeps(&mut self, byte: u8) -> bool {
        let Some(length) = self.length.filter(|_| byte != b'"' || self.escaped) else {
            self.length = (byte == b'"' && self.length.is_none()).then_some(0);
            self.is_cut = false;
            return true;
        };
        let starts_character = !self.escaped && self.hex_digits_left == 0 && byte & 0xc0 != 0x80;
        self.is_cut |= starts_character && length >= MAX_STRING_BYTES;
        self.length = Some(length + 1);
        self.hex_digits_left =
            if self.escaped && byte == b'u' { 4 } else { self.hex_digits_left.saturating_sub(1) };
        self.escaped = !self.escaped && byte == b'\\';
        !self.is_cut
    }
}

impl<R: Read> Read for Clipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.input.read(buffer)?;
            let mut kept = 0;
            for index in 0..read {
                buffer[kept] = buffer[index];
                kept += usize::from(self.keeps(buffer[index]));
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_string_is_cut_between_characters_and_the_rest_is_whole() {
        let tail = r#"日\u00e9\"\\"#;
        for kept in 1..=tail.len() {
            let json =
                format!(r#"["{}{tail}{tail}", "\"next"]"#, "x".repeat(MAX_STRING_BYTES - kept));
            let [long, next]: [String; 2] =
                serde_json::from_reader(io::BufReader::new(Clipped::new(json.as_bytes()))).unwrap();
            assert!(
                "日é\"\\".starts_with(long.trim_start_matches('x')) && next == "\"next",
                "{kept}"
            );
        }
    }
}
