//! A window's layout as a tree of cells, which is how tmux prints and takes one.

/// tmux gives panes to the cells in order, so a cell's pane only says which it has now.
#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    /// Its columns and its rows.
    pub size: [u32; 2],
    content: Content,
}

#[derive(Clone, Debug, PartialEq)]
enum Content {
    Pane(u32),
    /// Along this index of `size`, with a border between each two.
    Split(usize, Vec<Cell>),
}

const ACROSS: usize = 0;
const BRACKETS: [(char, char); 2] = [('{', '}'), ('[', ']')];

impl Cell {
    pub fn parse(layout: &str) -> Option<Cell> {
        let (_checksum, mut rest) = layout.split_once(',')?;
        take_cell(&mut rest).filter(|_| rest.is_empty())
    }

    pub fn panes(&self) -> Vec<u32> {
        match &self.content {
            Content::Pane(pane) => vec![*pane],
            Content::Split(_, cells) => cells.iter().flat_map(Cell::panes).collect(),
        }
    }

    /// The same size, with a pane's room shared among its neighbours.
    pub fn without(&self, pane: u32) -> Option<Cell> {
        let Content::Split(axis, cells) = &self.content else {
            return (self.content != Content::Pane(pane)).then(|| self.clone());
        };
        let left = Vec::from_iter(cells.iter().filter_map(|cell| cell.without(pane)));
        match &left[..] {
            [only] => only.scaled(self.size),
            _ => Cell::split(self.size, *axis, left).scaled(self.size),
        }
    }

    /// The same size, with a pane of full height at the right.
    pub fn beside(&self, pane: u32, columns: u32) -> Option<Cell> {
        let [width, height] = self.size;
        let own = self.scaled([width.checked_sub(columns + 1)?, height])?;
        let added = Cell { size: [columns, height], content: Content::Pane(pane) };
        Some(Cell::split(self.size, ACROSS, vec![own, added]))
    }

    /// Each cell keeps its share. `None` if they do not fit.
    pub fn scaled(&self, size: [u32; 2]) -> Option<Cell> {
        if (0..2).any(|axis| size[axis] < self.least(axis)) {
            return None;
        }
        let Content::Split(axis, cells) = &self.content else {
            return Some(Cell { size, content: self.content.clone() });
        };
        let mut room = size[*axis] + 1 - cells.len() as u32;
        let mut weight: u32 = cells.iter().map(|cell| cell.size[*axis]).sum();
        let mut scaled = Vec::new();
        for (index, cell) in cells.iter().enumerate() {
            let reserved: u32 = cells[index + 1..].iter().map(|later| later.least(*axis)).sum();
            let share = (cell.size[*axis] * room + weight / 2).checked_div(weight)?;
            let mut own = size;
            own[*axis] = share.max(cell.least(*axis)).min(room - reserved);
            room -= own[*axis];
            weight -= cell.size[*axis];
            scaled.push(cell.scaled(own)?);
        }
        Some(Cell { size, content: Content::Split(*axis, scaled) })
    }

    pub fn has_at_right(&self, pane: u32, columns: u32) -> bool {
        let wanted = Cell { size: [columns, self.size[1]], content: Content::Pane(pane) };
        matches!(&self.content, Content::Split(ACROSS, cells) if cells.last() == Some(&wanted))
    }

    /// Whether the panes are arranged alike, whatever their sizes.
    pub fn has_shape_of(&self, other: &Cell) -> bool {
        match (&self.content, &other.content) {
            (Content::Split(axis, own), Content::Split(other_axis, others)) => {
                (axis, own.len()) == (other_axis, others.len())
                    && own.iter().zip(others).all(|(cell, other)| cell.has_shape_of(other))
            }
            (own, others) => own == others,
        }
    }

    /// As `select-layout` takes it.
    pub fn layout(&self) -> String {
        let text = self.text([0, 0]);
        let checksum =
            text.bytes().fold(0u16, |sum, byte| sum.rotate_right(1).wrapping_add(byte.into()));
        format!("{checksum:04x},{text}")
    }

    /// A split within one of the same direction becomes part of it.
    fn split(size: [u32; 2], axis: usize, cells: Vec<Cell>) -> Cell {
        let parts = |cell: Cell| match cell.content {
            Content::Split(inner, cells) if inner == axis => cells,
            _ => vec![cell],
        };
        Cell { size, content: Content::Split(axis, cells.into_iter().flat_map(parts).collect()) }
    }

    /// A pane's border may take one of its rows.
    fn least(&self, axis: usize) -> u32 {
        let Content::Split(own_axis, cells) = &self.content else { return 2 };
        let each = cells.iter().map(|cell| cell.least(axis));
        match *own_axis == axis {
            true => each.map(|least| least + 1).sum::<u32>() - 1,
            false => each.max().unwrap_or_default(),
        }
    }

    fn text(&self, mut at: [u32; 2]) -> String {
        let start = format!("{}x{},{},{}", self.size[0], self.size[1], at[0], at[1]);
        match &self.content {
            Content::Pane(pane) => format!("{start},{pane}"),
            Content::Split(axis, cells) => {
                let parts = cells.iter().map(|cell| {
                    let text = cell.text(at);
                    at[*axis] += cell.size[*axis] + 1;
                    text
                });
                let (open, close) = BRACKETS[*axis];
                format!("{start}{open}{}{close}", Vec::from_iter(parts).join(","))
            }
        }
    }
}

fn take_cell(rest: &mut &str) -> Option<Cell> {
    let size = [take_number(rest, "")?, take_number(rest, "x")?];
    let _position = [take_number(rest, ",")?, take_number(rest, ",")?];
    let Some(axis) = BRACKETS.iter().position(|(open, _)| rest.starts_with(*open)) else {
        return Some(Cell { size, content: Content::Pane(take_number(rest, ",")?) });
    };
    let mut cells = Vec::new();
    while !rest.starts_with(BRACKETS[axis].1) {
        *rest = rest.get(1..)?;
        cells.push(take_cell(rest)?);
    }
    *rest = &rest[1..];
    Some(Cell { size, content: Content::Split(axis, cells) })
}

fn take_number(rest: &mut &str, before: &str) -> Option<u32> {
    let digits = rest.strip_prefix(before)?;
    *rest = digits.trim_start_matches(|letter: char| letter.is_ascii_digit());
    digits[..digits.len() - rest.len()].parse().ok()
}
