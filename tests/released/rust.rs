//! Names every public Rust item of 0.1.0 with its type. Nothing here runs: it only has to compile.
//!
//! A later release may add items, fields and variants. It may not change or remove one.

#![allow(dead_code, clippy::type_complexity)]

/// The type has these traits.
macro_rules! implements {
    ($type:ty: $($bound:path),+) => {{
        fn check<T>() where $(T: $bound),+ {}
        check::<$type>();
    }};
}

/// The struct has these public fields, of exactly these types.
macro_rules! fields {
    ($type:ty { $($field:ident: $field_type:ty),+ $(,)? }) => {
        $(let _: fn(&mut $type) -> *mut $field_type = |value| &raw mut value.$field;)+
    };
}

mod clients;
mod core;
mod daemon;
mod hook;
mod proto;
