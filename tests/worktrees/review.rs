//! The popup's review screen.

use super::{agent_on, shop, trust, turn_with};
use crate::bed::until;

#[test]
fn comments_outlast_the_popup_and_follow_their_lines() {
    let bed = shop();
    trust(&bed, "check = 'echo all is well'");
    bed.script("pager", "cat > ~/paged");
    bed.sh("git config --global core.pager pager");
    let tmux = bed.tmux("default");
    let agent = agent_on(&bed, &tmux, "fix");
    turn_with(&bed, &agent, r"cd fix; printf '1\n\033[2Jtwo\n3\n' > b");
    let open = || {
        let popup = tmux.window("work", "popup", "beacon tui");
        tmux.until_shown(&popup, "check passed");
        tmux.keys(&popup, &["v"]);
        tmux.until_shown(&popup, "Last turn");
        popup
    };
    let popup = open();
    tmux.until_shown(&popup, "2 + \u{fffd}[2Jtwo");
    tmux.keys(
        &popup,
        &["j", "j", "j", "Enter", "Use a digit", "Enter", "k", "Enter", "Why?", "C-c"],
    );
    until(|| tmux.run(&["list-panes", "-a"]), |panes| panes.lines().count() == 2);

    turn_with(&bed, &agent, "cd fix; (echo 0; cat b) > ~/b; cat ~/b > b; touch later");
    let popup = open();
    tmux.until_shown(&popup, "2 comments");
    let screen = tmux.until_shown(&popup, "┃ Use a digit");
    assert!(screen.contains("All 2  Last turn 2  New 2"), "{screen}");
    let lines = Vec::from_iter(
        screen.lines().map(str::trim).skip_while(|line| !line.contains("- 2")).take(4),
    );
    assert_eq!(lines, ["2 - 2", "┃ Why?", "3 + \u{fffd}[2Jtwo", "┃ Use a digit"]);
    tmux.keys(&popup, &["d"]);
    until(|| bed.read("home/paged"), |paged| paged.contains("+++ b/b"));
    tmux.until_shown(&popup, "2 comments");
    tmux.keys(&popup, &["q", "c"]);
    until(|| bed.read("home/paged"), |paged| paged == "The check passed.\n\nall is well\n");
}
