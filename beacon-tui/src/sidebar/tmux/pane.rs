//! One window's sidebar: adding it, keeping its width, and giving the layout back.

use std::io;
use std::path::Path;

use super::Server;
use super::cells::Cell;
use super::listing::{Listing, PROGRAM, Pane, Window};

const COLUMNS: u32 = 30;
/// A narrower window has no sidebar until it grows.
const LEAST_WINDOW_COLUMNS: u32 = 60;
/// The person's own settings would keep it open, or copy their keys into it.
const OPTIONS: [[&str; 2]; 3] =
    [["@beacon_sidebar", "1"], ["remain-on-exit", "off"], ["synchronize-panes", "off"]];

pub struct Sidebar {
    pub pane: String,
    pid: String,
    /// The layout that the person has made, as it would be with no sidebar.
    own_layout: Option<Cell>,
    /// The last layout that was right, with the sidebar.
    settled: Option<Cell>,
    /// The window's panes and the active one, at the last look.
    seen: (usize, Option<String>),
    /// How many times its layout has been put right.
    pub mends: u64,
}

pub fn has_room(window: &Window) -> bool {
    let fits = Cell::parse(&window.layout).is_none_or(|cell| cell.beside(0, COLUMNS).is_some());
    window.columns >= LEAST_WINDOW_COLUMNS && fits
}

impl Sidebar {
    pub fn add(server: &Server, pipe: &Path, id: &str, window: &Window) -> io::Result<Sidebar> {
        let folder = server.folder.to_string_lossy().replace('#', "##");
        let program = ["-c", &folder, PROGRAM, &pipe.to_string_lossy()].map(str::to_owned);
        let program = program.each_ref().map(String::as_str);
        let (columns, ids) = (COLUMNS.to_string(), "#{pane_id} #{pane_pid}");
        let mut own_layout = Cell::parse(&window.layout);
        let left_over = window.panes.last().filter(|it| it.is_left_over && window.panes.len() > 1);
        let said = match left_over {
            Some(pane) => {
                own_layout = own_layout.and_then(|cell| cell.without(number(&pane.id)));
                let respawn = [&["respawn-pane", "-k", "-t", &pane.id][..], &program].concat();
                server.run(&[&respawn, &["display-message", "-p", "-t", &pane.id, ids]])?
            }
            None => {
                let split = ["split-window", "-dfhP", "-F", ids, "-l", &columns, "-t", id];
                keeping_zoom(server, window, &[&[&split[..], &program].concat()])?
            }
        };
        let (pane, pid) = said.trim().split_once(' ').ok_or(io::ErrorKind::InvalidData)?;
        let options = OPTIONS.map(|[name, value]| ["set", "-p", "-t", pane, name, value]);
        server.run(&options.each_ref().map(|words| &words[..]))?;
        let (pane, pid) = (pane.to_owned(), pid.to_owned());
        let seen = (window.panes.len() + 1, window.active().map(|it| it.id.clone()));
        Ok(Sidebar { pane, pid, own_layout, settled: None, seen, mends: 0 })
    }

    pub fn is_in(&self, window: &Window) -> bool {
        window.pane(&self.pane).is_some_and(|pane| pane.pid == self.pid)
    }

    pub fn can_stay(&self, window: &Window) -> bool {
        let is_last = window.panes.last().is_some_and(|last| last.id == self.pane);
        let alone = Cell::parse(&window.layout).map(|cell| cell.without(number(&self.pane)));
        let fits = alone.is_none_or(|alone| alone.and_then(|it| it.beside(0, COLUMNS)).is_some());
        is_last && window.panes.len() > 1 && window.columns >= LEAST_WINDOW_COLUMNS && fits
    }

    /// It has the cell of one of the person's panes, which closing it would take from them.
    pub fn was_swapped(&self, window: &Window) -> bool {
        let is_last = window.panes.last().is_some_and(|last| last.id == self.pane);
        !is_last && window.panes.len() == self.seen.0
    }

    /// The person has split it, and so got a pane that is too narrow to work in.
    pub fn was_split(&self, window: &Window) -> bool {
        let [_, .., own, new] = &window.panes[..] else { return false };
        let [own_columns, new_columns] = [own, new].map(|pane| u32::from(pane.size[0]));
        let is_beside = own_columns + 1 + new_columns == COLUMNS;
        let is_below = [own_columns, new_columns] == [COLUMNS; 2];
        own.id == self.pane && (is_beside || is_below) && window.panes.len() == self.seen.0 + 1
    }

    /// Makes that a split of their largest pane, in the same direction.
    pub fn pass_split_on(&self, server: &Server, window: &Window) -> io::Result<()> {
        let [others @ .., _, new] = &window.panes[..] else { return Ok(()) };
        let area = |pane: &&Pane| u32::from(pane.size[0]) * u32::from(pane.size[1]);
        let largest = others.iter().max_by_key(area).ok_or(io::ErrorKind::NotFound)?;
        let direction = if u32::from(new.size[0]) < COLUMNS { "-h" } else { "-v" };
        let mut join = vec!["join-pane", direction, "-s", &new.id, "-t", &largest.id];
        join.extend((!new.is_active).then_some("-d"));
        server.run(&[&join]).map(drop)
    }

    /// Moves it to the last cell, and leaves the others in their new order.
    pub fn swap_back(&self, server: &Server, window: &Window) -> io::Result<()> {
        let later = Vec::from_iter(window.panes.iter().skip_while(|it| it.id != self.pane).skip(1));
        let swaps = Vec::from_iter(
            later.iter().map(|it| ["swap-pane", "-d", "-s", &self.pane, "-t", &it.id]),
        );
        let active = window.active().filter(|it| it.id != self.pane).or(later.first().copied());
        let select = active.map(|active| ["select-pane", "-t", &active.id]);
        let commands =
            swaps.iter().map(|words| &words[..]).chain(select.as_ref().map(|words| &words[..]));
        keeping_zoom(server, window, &Vec::from_iter(commands)).map(drop)
    }

    /// The pane that the person is on, or was on before the sidebar.
    pub fn neighbour<'a>(&self, window: &'a Window) -> Option<&'a str> {
        let others = window.panes.iter().rev().filter(|pane| pane.id != self.pane);
        Some(&others.max_by_key(|pane| (pane.is_active, pane.was_active))?.id)
    }

    /// Gives whether it had to change anything.
    pub fn mend(&mut self, server: &Server, id: &str, window: &Window) -> bool {
        let active = window.active().map(|pane| pane.id.clone());
        let (panes, was_active) = std::mem::replace(&mut self.seen, (window.panes.len(), active));
        let has_inherited_focus = self.seen.1.as_ref() == Some(&self.pane)
            && was_active.is_some_and(|before| window.pane(&before).is_none())
            && window.panes.len() < panes;
        if let Some(neighbour) = self.neighbour(window).filter(|_| has_inherited_focus) {
            return server.run(&[&["select-pane", "-t", neighbour]]).is_ok();
        }
        let Some(now) = Cell::parse(&window.layout) else { return false };
        self.learn(&now);
        let own = self.own_layout.as_ref().and_then(|own| own.scaled(now.size));
        let own = own.or_else(|| now.without(number(&self.pane)));
        let right = own.and_then(|own| own.beside(number(&self.pane), COLUMNS));
        let is_in_place = now.has_at_right(number(&self.pane), COLUMNS)
            && self.settled.as_ref().is_some_and(|settled| settled.size == now.size);
        let Some(right) = right.filter(|right| *right != now && !is_in_place) else {
            self.settled = Some(now);
            return false;
        };
        // A new layout would end the zoom, so it waits for that.
        if window.is_zoomed {
            return false;
        }
        // The person may have changed the window since the look.
        let is_unchanged = format!(
            "#{{==:#{{=4:window_layout}}#{{window_zoomed_flag}},{}0}}",
            &window.layout[..4]
        );
        let select = format!("select-layout -t {id} '{}'", right.layout());
        self.settled = Some(right);
        self.mends += 1;
        server.run(&[&["if-shell", "-F", "-t", id, &is_unchanged, &select]]).is_ok()
    }

    /// Takes over a change that the person has made, which a new size of the window is not.
    fn learn(&mut self, now: &Cell) {
        let alone = now.without(number(&self.pane));
        let is_theirs = match &self.settled {
            Some(settled) if settled.size == now.size => settled != now,
            _ => !alone.iter().zip(&self.own_layout).any(|(now, own)| now.has_shape_of(own)),
        };
        if is_theirs {
            self.own_layout = alone;
        }
    }

    pub fn close(&mut self, server: &Server, id: &str, window: &Window) -> io::Result<()> {
        let now = Cell::parse(&window.layout);
        now.iter().for_each(|now| self.learn(now));
        let own = self.own_layout.as_ref().zip(now).and_then(|(own, now)| own.scaled(now.size));
        // tmux gives out the cells in its own order of the panes, which a swap or a join may upset.
        let others = window.panes.iter().filter(|pane| pane.id != self.pane);
        let others = Vec::from_iter(others.map(|pane| number(&pane.id)));
        let layout = own.filter(|own| own.panes() == others && others.len() > 1);
        let layout = layout.map(|own| own.layout());
        let select = layout.as_ref().map(|layout| ["select-layout", "-t", id, layout]);
        let kill = ["kill-pane", "-t", &self.pane];
        let commands = [&kill[..]].into_iter().chain(select.as_ref().map(|words| &words[..]));
        match window.active().is_some_and(|active| active.id == self.pane) {
            true => server.run(&Vec::from_iter(commands)),
            false => keeping_zoom(server, window, &Vec::from_iter(commands)),
        }
        .map(drop)
    }

    /// For one that has left its window. Gives whether there was anything to do.
    pub fn abandon(&self, server: &Server, listing: &Listing) -> bool {
        let found = listing.windows.values().find_map(|window| window.pane(&self.pane));
        let unset = OPTIONS.map(|[name, _]| ["set", "-pu", "-t", &self.pane, name]);
        match found.map(|pane| pane.pid == self.pid) {
            Some(true) => server.run(&[&["kill-pane", "-t", &self.pane]]).is_ok(),
            Some(false) => server.run(&unset.each_ref().map(|words| &words[..])).is_ok(),
            None => false,
        }
    }
}

/// Adding or closing a pane ends a zoom.
fn keeping_zoom(server: &Server, window: &Window, commands: &[&[&str]]) -> io::Result<String> {
    let zoomed = window.active().filter(|_| window.is_zoomed);
    let zoom = zoomed.map(|pane| ["resize-pane", "-Z", "-t", &pane.id]);
    let zoom = zoom.as_ref().map(|words| &words[..]);
    server.run(&Vec::from_iter(commands.iter().copied().chain(zoom)))
}

/// A layout has a pane's id without its `%`.
fn number(pane: &str) -> u32 {
    pane.trim_start_matches('%').parse().unwrap_or(u32::MAX)
}
