//! From a push to an answered request, with a real agent, a real ntfy and a real browser.

use super::claude;
use super::model::{after, say};
use super::rig::{Rig, real};
use crate::bed::{Bed, until};
use crate::daemon::phone;

/// `desk` has the page and the phone. It is the agent's own host, or another that mirrors it.
fn approve_read_and_reply(rig: &Rig, desk: &Bed) {
    let _ntfy = phone::serve(desk);
    let topic = phone::add(desk);
    let mut browser = desk.paired_browser();
    desk.ok(&["away"]);
    let agent = rig.claude("");
    let answer = "## Done\n\nI made **the file**, see [this](javascript:alert(1)) ![x](http://x.test/x.png) <b>\n\n- one\n- `two`";
    agent.prompt("MAKE it", [claude::bash("touch made"), say(answer)]);
    let link = until(|| phone::links(desk, &topic).pop(), Option::is_some).unwrap();
    assert_eq!(
        link.replace("%40", "@"),
        format!("http://127.0.0.1:7433/#agent={}", desk.sessions()[0]["id"].as_str().unwrap())
    );

    browser.open("about:blank");
    browser.open(&link);
    browser.until_shown("touch made");
    browser.shoot("request");
    browser.tap("button", "Approve");
    assert!(browser.until_shown("I made the file").contains("<b>"));
    assert!(rig.bed.path("home/project/made").exists());
    assert_eq!(browser.run("page.locator('.answer :is(a, img, b)').count()"), 0);
    browser.shoot("answer");
    browser.tap("button", "Mark read");
    until(|| agent.session(), |session| session["unread"] == false);

    rig.model.script("AGAIN", [say("Heard from the phone.")]);
    browser.fill("Reply", "AGAIN please");
    browser.tap("button", "Send");
    browser.until_shown("Heard from the phone.");

    agent.prompt("SLOW words", [after("never", say("Late."))]);
    rig.until_held("never");
    browser.tap("button", "Stop");
    browser.until_shown("Stopped.");
    assert_eq!(agent.session()["state"], "interrupted");
}

fn prepare(rig: &Rig) {
    rig.bed.configure("answering = true", "");
    rig.install();
}

real! {
    fn with_tools_a_push_leads_to_a_request_that_is_approved_from_the_page(rig) {
        prepare(rig);
        approve_read_and_reply(rig, rig.bed);
    }
}

real! {
    fn with_tools_the_page_does_the_same_for_an_agent_on_another_host(rig) {
        prepare(rig);
        let desk = Bed::started();
        let _sshd = desk.reach(rig.bed, "dev");
        desk.ok(&["remote", "add", "dev"]);
        approve_read_and_reply(rig, &desk);
    }
}
