//! The page itself, in a real browser.

use serde_json::json;

use super::ADDRESS;
use crate::bed::{Bed, isolated, until};
use crate::worktrees::{agent_on, shop, trust, turn_with};

const MARKUP: &str = "<img src=x onerror=alert(1)><b>";

#[test]
#[ignore = "needs Chromium, which tests/run installs"]
fn with_tools_markup_stays_text_in_every_field_and_nothing_loads_from_elsewhere() {
    if !isolated("--net") {
        return;
    }
    let bed = &shop();
    bed.ok(&["config", "set", "answering", "true"]);
    trust(bed, &format!("check = \"echo 'check{MARKUP}'; false\""));
    let tmux = bed.tmux("default");
    let agent = agent_on(bed, &tmux, "fix");
    turn_with(bed, &agent, &format!("echo 'line{MARKUP}' > 'fix/file{MARKUP}'"));
    bed.ok(&["name", "fix", &format!("name{MARKUP}")]);
    bed.ok(&["demo"]);
    let mut phone = bed.paired_browser();
    phone.until_shown("check failed");
    phone.shoot("inbox");
    phone.tap("link", "name<img");
    for (fold, content) in [("Check output", "check"), ("Diff", "file"), ("file<img", "+line")] {
        phone.run(&format!("page.locator('summary', {{hasText: '{fold}'}}).tap()"));
        phone.until_shown(&format!("{content}{MARKUP}"));
    }
    phone.shoot("work");

    agent.prompt("b");
    let option = |label: &str| json!({"label": format!("{label}{MARKUP}"), "description": MARKUP});
    let question = json!({"question": format!("Which{MARKUP}"), "header": MARKUP, "options": [option("one"), option("two")]});
    agent.ask_and_hold_for(
        json!({"tool_name": "AskUserQuestion", "tool_input": {"questions": [question]}}),
    );
    phone.until_shown(&format!("Which{MARKUP}"));
    phone.tap("radio", "two");
    phone.shoot("question");
    assert_eq!(
        phone.run("page.locator('main :is(img, b, script, a:not([href=\"#\"]))').count()"),
        0
    );
    phone.tap("button", "Answer");
    until(|| bed.read("home/fix-1.answer"), |answer| answer.contains(&format!("\":\"two{MARKUP}")));
    let elsewhere =
        format!("requested.filter((url) => !url.startsWith('{ADDRESS}/') || url.endsWith('/x'))");
    assert_eq!(phone.run(&format!("[...errors, ...{elsewhere}]")), json!([]));
}

#[test]
#[ignore = "needs Chromium, which tests/run installs"]
fn with_tools_it_says_when_it_is_cut_off_keeps_a_reply_and_sends_a_retry_once() {
    if !isolated("--net") {
        return;
    }
    let bed = &Bed::started();
    let tmux = bed.tmux("default");
    let agent = tmux.agent("claude", "api");
    agent.prompt("a");
    let mut phone = bed.paired_browser();
    phone.tap("link", "api");
    phone.fill("Reply", "Then add a test");
    bed.ok(&["daemon", "stop"]);
    phone.until_shown("Cut off");
    phone.shoot("cut-off");
    bed.ok(&["daemon", "start"]);
    phone.run("page.getByText('Cut off').waitFor({state: 'detached'})");
    phone.run("page.reload().then(() => null)");
    assert_eq!(phone.run("page.getByLabel('Reply').inputValue()"), "Then add a test");

    phone.run("page.route('**/act', (route) => route.fetch().then(() => route.abort()), {times: 1}).then(() => null)");
    phone.tap("button", "Send");
    phone.until_shown("did not answer");
    phone.tap("button", "Send");
    phone.until_shown("once it is at rest");
    assert_eq!(agent.session()["queued"], 1);
    assert_eq!(phone.run("page.getByLabel('Reply').inputValue()"), "");
    phone.tap("button", "Last reply");
    assert_eq!(phone.run("page.getByLabel('Reply').inputValue()"), "Then add a test");

    phone.tap("button", "Snooze");
    phone.tap("button", "Wake");
    phone.until_shown("The snooze has ended");
    let id = bed.json(&["web", "devices"])["devices"][0]["id"].as_str().unwrap().to_owned();
    bed.ok(&["web", "revoke", &id]);
    assert!(!phone.until_shown("This device is not paired").contains("api"));
    phone.shoot("unpaired");
    phone.fill("The link", bed.json(&["web", "pair"])["url"].as_str().unwrap());
    phone.tap("button", "Pair");
    phone.until_shown("1 queued");
}

#[test]
#[ignore = "needs Chromium, which tests/run installs"]
fn with_tools_it_shows_a_collision_and_a_whole_plan_and_sends_a_denials_reason() {
    if !isolated("--net") {
        return;
    }
    let bed = &shop();
    bed.ok(&["config", "set", "answering", "true"]);
    let tmux = bed.tmux("default");
    let [one, two] = ["one", "two"].map(|name| agent_on(bed, &tmux, name));
    turn_with(bed, &one, "echo one > one/b");
    turn_with(bed, &two, "echo two > two/b");
    let mut phone = bed.paired_browser();
    phone.tap("link", "collides with shop/one");
    phone.until_shown("collides with shop/one in b");

    two.prompt("b");
    let plan = format!("# Plan\n{}\nThe last step", "- a step\n".repeat(200));
    two.ask_and_hold_for(json!({"tool_name": "ExitPlanMode", "tool_input": {"plan": plan}}));
    phone.until_shown("The last step");
    phone.shoot("plan");
    phone.fill("deny", "Fewer steps");
    phone.tap("button", "Deny");
    until(|| bed.read("home/two-1.answer"), |it| it.contains("deny") && it.contains("Fewer steps"));
}
