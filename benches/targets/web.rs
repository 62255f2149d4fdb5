//! The page's size, how soon it shows a change, and how 200 agents scroll.

use std::time::{Duration, Instant};

use crate::bed::Bed;
use crate::measure::{plain_bed, wake_ups};

const AGENTS: usize = 200;
const CHANGES: usize = 20;
const SIZE: &str = "page.evaluate(() => performance.getEntries().reduce((sum, it) => sum + (it.name.includes('/api/') ? 0 : it.decodedBodySize ?? 0), 0))";
const FRAMES: &str = "page.evaluate(async () => {
    const gaps = [];
    for (let last = await new Promise(requestAnimationFrame); gaps.length < 240; scrollBy(0, 60)) {
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
    }
    return gaps.sort((a, b) => a - b).filter((_, at) => [120, 237].includes(at)).map(Math.round);
})";

pub fn with_many_agents() {
    wake_ups_while_off();
    let bed = Bed::started();
    (0..AGENTS).for_each(|number| bed.report(&format!("k{number}"), "working"));
    bed.ok(&["web", "on", "--port", &fastrand::u16(20000..30000).to_string()]);
    let mut phone = bed.paired_browser();
    phone.until_shown("200 working");
    println!("  the page's files: {} bytes (target 100,000)", phone.run(SIZE));
    let delay = |number: usize| {
        let sent = Instant::now();
        bed.report(&format!("k{number}"), "ready");
        let wanted = format!("{} working", AGENTS - number - 1);
        phone.run(&format!("page.waitForFunction(() => document.querySelector('main p').textContent.includes('{wanted}')).then(() => null)"));
        sent.elapsed()
    };
    let mut delays = Vec::from_iter((0..CHANGES).map(delay));
    delays.sort();
    println!(
        "  from starting a report to the page: median {:?}, slowest {:?} (target 200 ms)",
        delays[CHANGES / 2],
        delays[CHANGES - 1]
    );
    println!(
        "  ms between frames while scrolling, median and 99th percentile: {}",
        phone.run(FRAMES)
    );
}

fn wake_ups_while_off() {
    let beds = [plain_bed(), plain_bed()];
    beds[1].ok(&["web", "on", "--port", &fastrand::u16(20000..30000).to_string()]);
    beds[1].paired_browser().until_shown("No agents");
    beds[1].ok(&["web", "off"]);
    // The threads that served it end by themselves.
    std::thread::sleep(Duration::from_secs(15));
    let pids = beds.each_ref().map(Bed::daemon_pid);
    let counting = pids.map(|pid| std::thread::spawn(move || wake_ups(pid, 60)));
    let [never, again] = counting.map(|thread| thread.join().unwrap());
    println!(
        "  wake-ups a second: {again:.1} with the page off again, {never:.1} if it was never on"
    );
}
