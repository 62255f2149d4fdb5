//! Puts back the comments that went with a key, a table or a list when it was changed.

use std::collections::HashSet;

use similar::TextDiff;
use toml_parser::Source;
use toml_parser::lexer::TokenKind;

/// `after`, with each comment that only `before` has, on a line of its own where it stood.
pub fn restore(before: &str, after: &str) -> String {
    let mut lost = comments(before);
    let diff = TextDiff::from_lines(before, after);
    let changes = || diff.ops().iter().filter(|op| op.tag() != similar::DiffTag::Equal);
    let removed: HashSet<_> = changes().flat_map(|op| op.old_range()).collect();
    let added: HashSet<_> = changes().flat_map(|op| op.new_range()).collect();
    lost.retain(|(line, _)| removed.contains(line));
    for (_, kept) in comments(after).into_iter().filter(|(line, _)| added.contains(line)) {
        if let Some(index) = lost.iter().position(|(_, comment)| *comment == kept) {
            lost.remove(index);
        }
    }
    let mut restored = String::new();
    for op in diff.ops() {
        for (line, comment) in lost.iter().filter(|(line, _)| op.old_range().contains(line)) {
            if !restored.is_empty() && !restored.ends_with('\n') {
                restored.push('\n');
            }
            let has_gap =
                diff.old_slices().get(line + 1) == Some(&"\n") && removed.contains(&(line + 1));
            restored.extend([*comment, if has_gap { "\n\n" } else { "\n" }]);
        }
        restored.extend(diff.new_slices()[op.new_range()].iter().copied());
    }
    restored
}

/// Each with the index of its line.
fn comments(text: &str) -> Vec<(usize, &str)> {
    let mut line = 0;
    let mut all = Vec::new();
    for token in Source::new(text).lex() {
        let piece = &text[token.span().start()..token.span().end()];
        if token.kind() == TokenKind::Comment {
            all.push((line, piece));
        }
        line += piece.matches('\n').count();
    }
    all
}
