//! What changes cost while the popup is open on a crowded inbox.

use std::time::Duration;

use beacon_proto::v1::State;

use crate::bed::{Bed, Tmux, declaration};
use crate::measure::{cpu_ms, interleaved, megabytes, plain_bed, ratio, timed, under};

const CHANGES: usize = 100;
/// Long enough for each change to get a commit and a frame of its own.
const PAUSE: Duration = Duration::from_millis(50);

struct Popup<'a> {
    tmux: Tmux<'a>,
    pane: String,
    /// The daemon's and the popup's.
    pids: [u32; 2],
}

impl Popup<'_> {
    fn open(bed: &Bed, sessions: usize) -> Popup<'_> {
        let turn = |key: usize| {
            [State::Working, State::Ready].map(|state| declaration(&key.to_string(), state))
        };
        bed.send((0..sessions).flat_map(turn));
        let tmux = bed.tmux("default");
        bed.ok(&["tmux", "init"]);
        let pane = tmux.window("work", "popup", "exec beacon tui");
        tmux.until_shown(&pane, &format!("{sessions} unread"));
        let pids = [bed.daemon_pid(), tmux.show(&pane, "#{pane_pid}").parse().unwrap()];
        Popup { tmux, pane, pids }
    }

    /// In milliseconds of processor time.
    fn cost_of_a_change(&self) -> f64 {
        let used = || self.pids.into_iter().map(cpu_ms).sum::<f64>();
        let before = used();
        for index in 0..CHANGES {
            self.tmux.bed.send([declaration("0", [State::Working, State::Ready][index % 2])]);
            std::thread::sleep(PAUSE);
        }
        (used() - before) / CHANGES as f64
    }

    /// The milliseconds until its header counts nothing unread.
    fn mark_all_read(&self) -> f64 {
        let is_done = |screen: String| screen.contains(" agents") && !screen.contains(" unread");
        timed(|| {
            self.tmux.keys(&self.pane, &["A"]);
            crate::bed::until(|| is_done(self.tmux.screen(&self.pane)), |done| *done);
        })
    }
}

pub fn crowded() {
    let beds = [plain_bed(), plain_bed()];
    let popups = [Popup::open(&beds[0], 200), Popup::open(&beds[1], 2000)];
    let [few, many] = interleaved(3, || popups.each_ref().map(Popup::cost_of_a_change));
    ratio("processor time for a change with 2,000 sessions, ms", many, ("with 200", few), 3.0);
    under("marking all 2,000 read, ms", popups[1].mark_all_read(), 1000.0);
    let [daemon, popup] = popups[1].pids.map(|pid| megabytes(pid, "VmHWM:"));
    under("the daemon's peak MB", daemon, 40.0);
    under("the popup's peak MB", popup, 40.0);
}
