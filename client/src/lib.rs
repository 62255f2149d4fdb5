//! What every frontend shares, so that a new one only draws.

mod calls;
mod choosing;
mod counts;
pub mod follow;
mod inbox;
pub mod markdown;
pub mod names;
pub mod offers;
pub mod restore;
pub mod search;
pub mod words;
pub mod work;
mod workers;

pub use calls::Calls;
pub use choosing::Choosing;
pub use counts::Counts;
pub use inbox::{Inbox, inbox_order};
pub use workers::{family_order, under_parents};
