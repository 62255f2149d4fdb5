//! Shares a row's width among its columns. The name is the last to give any up.

use crate::rows::Widths;

/// The cursor, the number and the unread mark.
const MARGIN: usize = 6;
const CLOCK: usize = 8;

/// Each has room for a gap after it, or is 0 if it is left out.
#[derive(Default)]
pub struct Columns {
    pub state: usize,
    pub agent: usize,
    pub label: usize,
    pub changes: usize,
    pub about: usize,
    pub location: usize,
    pub context: usize,
    pub clock: usize,
}

impl Columns {
    pub fn share(width: usize, widest: Widths) -> Columns {
        let with_gap = |text: usize, most: usize| if text == 0 { 0 } else { text.min(most) + 1 };
        let mut room = width.saturating_sub(MARGIN);
        let mut grow = |column: &mut usize, to: usize, may_be_part: bool| {
            let wanted = to.saturating_sub(*column);
            let given = if may_be_part || wanted <= room { wanted.min(room) } else { 0 };
            *column += given;
            room -= given;
        };
        let mut own = Columns::default();
        grow(&mut own.label, with_gap(widest.label, 14), true);
        grow(&mut own.state, with_gap(widest.state.max(7), 11), false);
        grow(&mut own.label, with_gap(widest.label, 24), true);
        grow(&mut own.about, 14, false);
        grow(&mut own.clock, CLOCK, false);
        grow(&mut own.agent, with_gap(widest.agent, 8), false);
        let has_about = own.about > 0;
        grow(&mut own.about, if has_about { 20 } else { 0 }, true);
        grow(&mut own.context, with_gap(widest.context, 6), false);
        grow(&mut own.changes, with_gap(widest.changes, 13), false);
        grow(&mut own.label, with_gap(widest.label, 44), true);
        grow(&mut own.about, if has_about { 48 } else { 0 }, true);
        grow(&mut own.location, with_gap(widest.location, 28), false);
        grow(if has_about { &mut own.about } else { &mut own.label }, width, true);
        own
    }
}
