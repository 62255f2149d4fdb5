//! Beacon's own identifiers: short, opaque and easy to type.

use std::fmt;

/// Leaves out the characters that are read as each other.
const ALPHABET: &[u8] = b"23456789abcdefghjkmnpqrstuvwxyz";

macro_rules! id {
    ($name:ident, $prefix:literal, $length:literal) => {
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub String);

        impl $name {
            pub(crate) fn random(rng: &mut fastrand::Rng) -> Self {
                let letters =
                    (0..$length).map(|_| char::from(ALPHABET[rng.usize(..ALPHABET.len())]));
                Self($prefix.chars().chain(letters).collect())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

// A session id is checked against the others; the rest are long enough not to need that.
id!(SessionId, "", 5);
id!(TurnId, "t", 12);
id!(RequestId, "r", 8);
id!(AlertId, "a", 12);
