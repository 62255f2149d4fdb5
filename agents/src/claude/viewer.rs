//! `claude attach` and `claude agents`, which show a conversation of the background service.

use beacon_core::{Activity, ParsedTitle};

/// The length of a background session's id, with which its conversation's id starts.
const JOB_ID_LENGTH: usize = 8;
/// What may stand before the name in a title.
const MARKS: [char; 4] = ['✳', '◐', '◑', ' '];

/// `attach` becomes `agents`, in the same process, when the person leaves for the list.
pub fn title(arguments: &[String], title: &str) -> Option<ParsedTitle> {
    let target = match arguments.get(1)?.as_str() {
        "attach" => arguments.get(2),
        "agents" => None,
        _ => return None,
    };
    let is_id = |word: &&String| {
        word.len() >= JOB_ID_LENGTH && word.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
    };
    Some(ParsedTitle {
        activity: Activity::Resting,
        key_prefix: target.filter(is_id).map(|id| id.to_lowercase()),
        name: Some(title.trim_start_matches(MARKS).to_owned()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str, shown: &str) -> Option<(Option<String>, Option<String>)> {
        let arguments = Vec::from_iter(line.split(' ').map(str::to_owned));
        title(&arguments, shown).map(|title| (title.key_prefix, title.name))
    }

    #[test]
    fn a_viewer_names_its_conversation_by_id_or_by_title() {
        let name = Some("Fix the build".to_owned());
        let id = Some("0b2c3cdd".to_owned());
        assert_eq!(read("claude attach 0B2C3CDD", "✳ Fix the build"), Some((id, name.clone())));
        assert_eq!(read("claude attach build", "✳ Fix the build"), Some((None, name.clone())));
        assert_eq!(read("claude agents", "Fix the build"), Some((None, name)));
        assert_eq!(read("claude --resume 0b2c3cdd", "✳ Fix the build"), None);
    }
}
