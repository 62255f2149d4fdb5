//! Searches a log of JSON lines.

use std::path::Path;

use beacon_system::json::Text;

use super::tail::Tail;
use crate::seam::{Content, Search};

/// `parse` gives what a line says, if it is a message, and `labels` any title or branch in it.
pub(crate) fn search_log(
    log: &Path,
    search: &mut Search,
    parse: impl Fn(&[u8]) -> Option<Content>,
    labels: impl Fn(&[u8]) -> Option<Vec<Text>>,
) {
    let Some(opened) = Tail::new(log.to_owned()).open() else { return };
    opened.blocks(|block| {
        search.in_lines(block, &parse, &labels);
        !search.is_over()
    });
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;
    use crate::seam::Query;

    fn found(log: &str, words: &str) -> Option<String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, log).unwrap();
        let query = Query::new(&shlex::split(words).unwrap()).unwrap();
        let is_cancelled = AtomicBool::new(false);
        let mut search = Search::new(&query, &is_cancelled);
        let answer = |line: &[u8]| serde_json::from_slice(line).ok().map(Content::Answer);
        search_log(file.path(), &mut search, answer, |_| None);
        search.finish()
    }

    #[test]
    fn a_word_matches_in_any_case_and_however_it_is_escaped() {
        for (line, words) in [
            (r#""Fix the LOGIN""#, "login fix"),
            (r#""\u041F\u0440\u0438\u0432\u0435\u0442""#, "пРИВЕТ"),
            (r#""ΟΔΟΣ \ud83d\ude80 日本語""#, "οδος 🚀 本語"),
            (r#""say \"a\/b\\c\" \u003cdiv""#, r#"'"a/b\c"' <DIV"#),
            (r#""I can\u2019t “reach” İzmir""#, r#""can't" '"reach"' izmir"#),
            (r#""U\u0308berweisung café""#, "überweisung cafe\u{301}"),
            (r#""a.*b (x""#, ".* (x"),
        ] {
            let expected: String = serde_json::from_str(line).unwrap();
            assert_eq!(found(&format!("\u{feff}{line}"), words), Some(expected), "{words}");
        }
    }

    #[test]
    fn every_word_must_have_been_said_in_one_message_or_another() {
        let filler = "x".repeat(600_000);
        let log = format!("\"one\"\r\n{{\"tool\": \"four\"}}\n\"{filler}\\ntwo three\\nend\"\n");
        assert_eq!(found(&log, "three one two").as_deref(), Some("two three"));
        assert_eq!(found(&log, "one four"), None);
    }
}
