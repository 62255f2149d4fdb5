//! `beacon status` and the popup, beside tmux's own listing.

use std::io::Read;
use std::time::Duration;

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{Winsize, tcsetwinsize};

use crate::bed::{Bed, Running};
use crate::measure::{interleaved, plain_bed, ratio, run_time, timed};

/// Until its terminal has been sent a row of the inbox.
fn first_frame(bed: &Bed) -> f64 {
    let master = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
    tcsetwinsize(&master, Winsize { ws_row: 40, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 }).unwrap();
    let name = ptsname(&master, Vec::new()).unwrap().into_string().unwrap();
    let terminal = || std::fs::File::options().read(true).write(true).open(&name).unwrap();
    let (mut command, mut screen, mut running) =
        (bed.command("beacon"), std::fs::File::from(master), None);
    command.arg("tui").stdin(terminal()).stdout(terminal());
    timed(|| {
        running = Some(Running(command.spawn().unwrap()));
        let (mut drawn, mut buffer) = (String::new(), [0; 1 << 16]);
        while !drawn.contains("project-") {
            let length = screen.read(&mut buffer).unwrap();
            drawn += &String::from_utf8_lossy(&buffer[..length]);
        }
    })
}

pub fn status_and_popup() {
    let bed = plain_bed();
    let tmux = bed.tmux("default");
    (0..50).for_each(|index| tmux.agent("claude", &format!("project-{index}")).turn("a"));
    let listing = || run_time(bed.command("tmux").args(["list-panes", "-a"]));
    for (pace, pause, rounds) in [("in a loop", 0, 300), ("after a pause", 400, 25)] {
        let paused = |work: &dyn Fn() -> f64| {
            std::thread::sleep(Duration::from_millis(pause));
            work()
        };
        let [baseline, status] = interleaved(rounds, || {
            [paused(&listing), paused(&|| run_time(bed.command("beacon").arg("status")))]
        });
        ratio(&format!("status {pace}, ms"), status, ("list-panes", baseline), 1.5);
    }
    let [baseline, popup] = interleaved(40, || {
        std::thread::sleep(Duration::from_millis(100));
        let baseline = listing();
        std::thread::sleep(Duration::from_millis(100));
        [baseline, first_frame(&bed)]
    });
    ratio("the popup's first full frame, ms", popup, ("list-panes", baseline), 3.0);
}
