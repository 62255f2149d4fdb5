//! The one check that private text passes: prompts, commands, answers and titles made from them.
//!
//! The store, the spool, alerts and the status line take only a [`Screened`] value, and only
//! [`Previews::screen`] makes one. This crate is internal, and promises nothing to outside programs.

use std::ops::Deref;

/// A type that may hold private text.
pub trait Private {
    /// It must take `self` apart with no `..`, so that a new field does not compile until someone
    /// has decided whether it is private.
    fn remove_private_text(&mut self);
}

/// The setting that lets private text be kept and announced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Previews {
    Off,
    On,
}

impl Previews {
    pub fn screen<T: Private>(self, mut value: T) -> Screened<T> {
        if self == Previews::Off {
            value.remove_private_text();
        }
        Screened(value)
    }
}

impl From<bool> for Previews {
    fn from(on: bool) -> Previews {
        if on { Previews::On } else { Previews::Off }
    }
}

/// A value that has passed the check. It cannot be changed, so no text can be put back.
#[derive(Clone, Debug, PartialEq)]
pub struct Screened<T>(T);

impl<T> Screened<T> {
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> Deref for Screened<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Private> Private for Option<T> {
    fn remove_private_text(&mut self) {
        if let Some(value) = self {
            value.remove_private_text();
        }
    }
}

impl<T: Private> Private for Vec<T> {
    fn remove_private_text(&mut self) {
        for value in self {
            value.remove_private_text();
        }
    }
}
