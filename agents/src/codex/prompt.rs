//! A prompt, as both a hook and the rollout give it.

use beacon_proto::v1::Prompt;

use crate::kit::events::typed_prompt;

/// How the context begins that Codex logs as if the person had typed it.
const CONTEXT_STARTS: [&str; 3] = ["<permissions ", "<permissions>", "# AGENTS.md"];

pub fn parse(text: &str) -> Prompt {
    let mut prompt = typed_prompt(text);
    prompt.text.take_if(|text| CONTEXT_STARTS.iter().any(|start| text.starts_with(start)));
    prompt
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn injected_context_makes_no_title() {
        for text in
            ["<environment_context>x", "<permissions instructions>", "# AGENTS.md instructions"]
        {
            assert_eq!(parse(text).text, None);
        }
        assert_eq!(parse("<div> is off centre").text.as_deref(), Some("<div> is off centre"));
    }
}
