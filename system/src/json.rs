//! Reads JSON whose shape another program may change at any time.

use std::fmt;

use serde::de::{DeserializeOwned, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::text;

/// A field that counts as absent if its shape has changed, so that the rest is still read.
#[derive(Debug)]
pub struct Lenient<T>(pub Option<T>);

impl<T> Default for Lenient<T> {
    fn default() -> Self {
        Lenient(None)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        Ok(Lenient(serde_json::from_str(raw.get()).ok()))
    }
}

/// A lenient string. JavaScript leaves half an emoji behind when it cuts one, and that is no error.
pub type Text = Lenient<Lossy>;

#[derive(Debug)]
pub struct Lossy(String);

impl<'de> Deserialize<'de> for Lossy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Bytes;
        impl Visitor<'_> for Bytes {
            type Value = Lossy;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a string")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Lossy, E> {
                Ok(Lossy(String::from_utf8_lossy(bytes).into_owned()))
            }
        }
        deserializer.deserialize_bytes(Bytes)
    }
}

impl Text {
    /// `None` if it is absent or empty.
    pub fn get(&self) -> Option<&str> {
        self.0.as_ref().map(|text| text.0.as_str()).filter(|text| !text.is_empty())
    }

    /// For matching on: absent is empty.
    pub fn or_empty(&self) -> &str {
        self.get().unwrap_or_default()
    }

    /// Cut to a length that suits an id, a name or a summary.
    pub fn truncated(&self) -> Option<String> {
        self.get().map(text::truncated)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Lenient(Some(Lossy(text.to_owned())))
    }
}

/// A value kept as it came, to be read once its shape is known.
#[derive(Debug, Default, Deserialize)]
pub struct Raw(Option<Box<RawValue>>);

impl Raw {
    pub fn json(&self) -> &str {
        self.0.as_ref().map_or("", |raw| raw.get())
    }

    pub fn read<T: DeserializeOwned + Default>(&self) -> T {
        serde_json::from_str(self.json()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_or_a_changed_shape_is_no_error() {
        let texts: Vec<Text> = serde_json::from_str(r#"["a\ud83d", 7, {"a":1}, null]"#).unwrap();
        assert!(texts[0].or_empty().starts_with('a'));
        assert!(texts[1..].iter().all(|text| text.get().is_none()));
    }
}
