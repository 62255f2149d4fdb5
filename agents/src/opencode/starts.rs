//! OpenCode's flags and variables. Its mode is one of its agents, such as `plan`.

use beacon_core::{Footer, Omission};

use super::{OpenCode, database};
use crate::kit::composer;
use crate::seam::{Flags, Past, Prompts, Starts, Takes};

/// After the agent's name, it shows that requests are approved unasked.
const AUTO: &str = " auto";

impl Starts for OpenCode {
    fn flags(&self) -> &'static [(&'static str, Takes)] {
        &[
            ("--auto --mini --no-replay --print-logs --pure", Takes::Nothing),
            ("--agent --hostname --log-level --model --port --replay-limit -m", Takes::Word),
            ("--continue --fork -c", Takes::Once(0)),
            ("--format --prompt --session --title -s", Takes::Once(1)),
            ("attach", Takes::Elsewhere),
        ]
    }

    /// It offers each provider whose key it finds.
    fn variables(&self) -> &'static [&'static str] {
        &["ANTHROPIC_*", "OPENAI_*", "OPENCODE_*", "*_API_KEY"]
    }

    fn update(&self, flags: &mut Flags, past: &Past) -> Result<(), Omission> {
        let (agent, model) = database::read(past.log, |it| it.last_choice(past.key)).unzip();
        // With no flags, it goes back to the agent and the model of its last prompt by itself.
        if let Some(model) = model.filter(|_| flags.has("--model -m")) {
            flags.set("--model -m", &model)?;
        }
        let Some(shown) = past.footer.mode.as_deref() else {
            let agent = agent.filter(|_| flags.has("--agent"));
            return agent.map_or(Ok(()), |agent| flags.set("--agent", &agent));
        };
        let name = shown.strip_suffix(AUTO).unwrap_or(shown);
        flags.remove("--auto");
        if name != shown {
            flags.add_switch("--auto");
        }
        // The screen changes a name's letter case, and a name that is wrong gives the usual agent.
        let known = [agent.as_deref(), flags.value("--agent"), Some("build"), Some("plan")];
        let agent = known.into_iter().flatten().find(|known| known.eq_ignore_ascii_case(name));
        let agent = agent.ok_or(Omission::Mode(format!("its agent {name}")))?.to_owned();
        flags.set("--agent", &agent)
    }

    fn footer_reader(&self) -> Option<fn(&str) -> Option<Footer>> {
        Some(footer)
    }
}

/// The box's last row reads such as `Plan auto · MODEL`.
fn footer(screen: &str) -> Option<Footer> {
    OpenCode.composer(screen)?;
    let rows = composer::rows(screen);
    let bottom = rows.iter().rposition(|row| row.text.trim_start().starts_with('╹'))?;
    let last = rows[..bottom].last()?.text.trim_start().strip_prefix('┃')?;
    let (mode, _) = last.split_once(" · ")?;
    Some(Footer { mode: Some(mode.trim().to_owned()), model: None })
}
