//! A real headless Chromium, as a phone.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{Bed, root, until};

pub struct Browser {
    driver: Child,
    answers: BufReader<ChildStdout>,
}

impl Bed {
    pub fn browser(&self) -> Browser {
        let variable = |name| std::env::var(name).expect("run these tests with tests/run");
        let mut node = self.command(&format!("{}/bin/node", variable("BEACON_TEST_TOOLS")));
        node.arg(root("tests/bed/browser.mjs")).arg(variable("BEACON_TEST_CHROMIUM"));
        node.env("BEACON_TEST_BROWSER", variable("BEACON_TEST_BROWSER"));
        let mut driver = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Browser { answers: BufReader::new(driver.stdout.take().unwrap()), driver }
    }

    /// It turns the page on.
    pub fn paired_browser(&self) -> Browser {
        let mut browser = self.browser();
        self.ok(&["web", "on"]);
        browser.open(self.json(&["web", "pair"])["url"].as_str().unwrap());
        browser.run("page.locator('h1', {hasText: /^Beacon$/}).waitFor()");
        browser
    }
}

impl Browser {
    /// An expression of Playwright's, which has `page`, `context`, `requested` and `errors`.
    #[track_caller]
    pub fn run(&mut self, expression: &str) -> Value {
        writeln!(self.driver.stdin.as_ref().unwrap(), "{}", json!(expression)).unwrap();
        let mut line = String::new();
        self.answers.read_line(&mut line).unwrap();
        let mut outcome: Value = serde_json::from_str(&line).unwrap();
        assert!(outcome["error"].is_null(), "{expression}: {}", outcome["error"].as_str().unwrap());
        outcome["value"].take()
    }

    pub fn open(&mut self, url: &str) {
        self.run(&format!("page.goto({}).then(() => null)", json!(url)));
    }

    #[track_caller]
    pub fn until_shown(&mut self, text: &str) -> String {
        let shown = || self.run("page.innerText('body')").as_str().unwrap().to_owned();
        until(shown, |shown| shown.contains(text))
    }

    /// By what a screen reader would say of it.
    #[track_caller]
    pub fn tap(&mut self, role: &str, name: &str) {
        self.run(&format!("page.getByRole('{role}', {{name: {}}}).tap()", json!(name)));
    }

    #[track_caller]
    pub fn fill(&mut self, label: &str, text: &str) {
        self.run(&format!("page.getByLabel({}).fill({})", json!(label), json!(text)));
    }

    /// With `BEACON_TEST_SHOTS`, it saves the screen in that folder: light, dark and wide.
    pub fn shoot(&mut self, name: &str) {
        let Ok(folder) = std::env::var("BEACON_TEST_SHOTS") else { return };
        for (scheme, width) in [("dark", 360), ("light", 1000), ("light", 360)] {
            self.run(&format!("page.emulateMedia({{colorScheme: '{scheme}'}})"));
            self.run(&format!("page.setViewportSize({{width: {width}, height: 740}})"));
            let path = json!(format!("{folder}/{name}-{scheme}-{width}.png"));
            self.run(&format!("page.screenshot({{path: {path}}}).then(() => null)"));
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        drop(self.driver.stdin.take());
        let _ = self.driver.wait();
    }
}
