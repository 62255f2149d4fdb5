//! `[[custom_agents]]`: programs that Beacon follows by their title and screen.

use beacon_system::text;
use regex::{Regex, RegexBuilder};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// Room for any pattern that a person writes, and no more.
const MAX_COMPILED_BYTES: usize = 1 << 20;
const MAX_NAME_CHARS: usize = 64;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Declared {
    #[serde(deserialize_with = "name")]
    name: String,
    #[serde(deserialize_with = "programs")]
    programs: Vec<String>,
    #[serde(default)]
    pub working: Vec<Pattern<true>>,
    /// Here `$` is the end of the last line, so a question that has been answered matches no more.
    #[serde(default)]
    pub attention: Vec<Pattern<false>>,
    #[serde(default)]
    pub failed: Vec<Pattern<true>>,
    #[serde(default)]
    pub resume: Vec<String>,
}

impl Declared {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The one that `launch` starts.
    pub fn program(&self) -> &str {
        &self.programs[0]
    }

    pub fn runs_as(&self, file_name: &str) -> bool {
        self.programs.iter().any(|program| program == file_name)
    }
}

/// With `BY_LINE`, `^` and `$` are the ends of any line.
#[derive(Clone, Debug)]
pub struct Pattern<const BY_LINE: bool>(pub Regex);

impl<const BY_LINE: bool> PartialEq for Pattern<BY_LINE> {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl<'de, const BY_LINE: bool> Deserialize<'de> for Pattern<BY_LINE> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(Compiler)
    }
}

/// An error that arises in here is given the pattern's own line, and not its list's.
struct Compiler<const BY_LINE: bool>;

impl<const BY_LINE: bool> serde::de::Visitor<'_> for Compiler<BY_LINE> {
    type Value = Pattern<BY_LINE>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a regular expression")
    }

    fn visit_str<E: Error>(self, pattern: &str) -> Result<Self::Value, E> {
        let refuse = |why: &str| {
            E::custom(format!("the pattern '{}' is bad: {why}", text::fit(pattern, 60)))
        };
        match RegexBuilder::new(pattern).multi_line(BY_LINE).size_limit(MAX_COMPILED_BYTES).build()
        {
            Ok(regex) if regex.is_match("") => Err(refuse("it matches an empty screen")),
            Ok(regex) => Ok(Pattern(regex)),
            // Its first lines draw the pattern.
            Err(error) => Err(refuse(
                error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "),
            )),
        }
    }
}

fn name<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let name = String::deserialize(deserializer)?.trim().to_owned();
    if beacon_agents::profile(&name.to_lowercase()).is_some() {
        Err(D::Error::custom(format!("`{name}` is built in, and needs no declaration")))
    } else if !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
        Err(D::Error::custom(format!("a name has 1 to {MAX_NAME_CHARS} characters")))
    } else {
        Ok(name)
    }
}

/// A path stands for its file's name.
fn programs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let paths = Vec::<String>::deserialize(deserializer)?;
    let names = Vec::from_iter(paths.iter().filter_map(|path| path.trim().rsplit('/').next()));
    if names.is_empty() || names.contains(&"") {
        return Err(D::Error::custom("give the name of its executable or script"));
    }
    Ok(names.into_iter().map(str::to_owned).collect())
}
