//! The page for a phone. Each test has a network of its own, and so the usual port.

mod guards;
mod page;

pub const ADDRESS: &str = "http://127.0.0.1:7433";
