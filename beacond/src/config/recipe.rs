//! A repository's `.beacon.toml`: how its worktrees are set up, checked and finished.

use serde::Deserialize;

use super::parse::from_toml;

pub const FILE: &str = ".beacon.toml";
const MAX_RETRIES: u32 = 20;
const MAX_PORTS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub setup: Option<String>,
    pub check: Option<String>,
    pub retries: u32,
    pub teardown: Option<String>,
    /// The variables that each get a port.
    pub ports: Vec<String>,
    pub finish: Ending,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub enum Ending {
    #[default]
    Rebase,
    Squash,
    Merge,
    PullRequest,
}

impl TryFrom<String> for Ending {
    type Error = &'static str;

    fn try_from(word: String) -> Result<Ending, Self::Error> {
        Ok(match word.trim().to_lowercase().as_str() {
            "rebase" => Ending::Rebase,
            "squash" => Ending::Squash,
            "merge" => Ending::Merge,
            "pr" => Ending::PullRequest,
            _ => return Err("expected rebase, squash, merge or pr"),
        })
    }
}

impl Recipe {
    pub fn parse(text: &str) -> Result<Recipe, String> {
        let mut recipe: Recipe = from_toml(&text.replace("\r\n", "\n"))?;
        for command in [&mut recipe.setup, &mut recipe.check, &mut recipe.teardown] {
            command.take_if(|command| command.trim().is_empty());
        }
        let is_variable = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if let Some(name) = recipe.ports.iter().find(|name| !is_variable(name)) {
            let name = beacon_system::text::fit(name, 40);
            return Err(format!("`ports` takes the names of variables, and `{name}` is none"));
        }
        if recipe.ports.len() > MAX_PORTS || recipe.retries > MAX_RETRIES {
            return Err(format!(
                "there can be at most {MAX_PORTS} `ports` and {MAX_RETRIES} `retries`"
            ));
        }
        Ok(recipe)
    }

    pub fn has_commands(&self) -> bool {
        self.setup.is_some() || self.check.is_some() || self.teardown.is_some()
    }

    /// Of all that an approval covers.
    pub fn digest(&self) -> String {
        let Recipe { setup, check, retries, teardown, ports, finish: _ } = self;
        let covered = self.has_commands().then_some((setup, check, retries, teardown, ports));
        beacon_agents::kit::sha256(&serde_json::json!(covered).to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_means_the_same_however_it_was_saved_and_a_mistake_is_named() {
        let clean = "setup = \"\"\"\na\nb\"\"\"\nfinish = \"squash\"\n";
        let saved = format!("\u{feff}# Mine\n\n{}", clean.replace("squash", "Squash"));
        let recipe = Recipe::parse(clean).unwrap();
        assert_eq!(Recipe::parse(&saved.replacen('\n', "\r\n", 4)).unwrap(), recipe);
        assert_ne!(recipe.digest(), Recipe::parse("check = \"a\\nb\"").unwrap().digest());
        assert!(Recipe::parse("\nchek = 'a'").unwrap_err().starts_with("line 2, at `chek`"));
        assert!(Recipe::parse("ports = ['3000']").unwrap_err().contains("names of variables"));
    }
}
