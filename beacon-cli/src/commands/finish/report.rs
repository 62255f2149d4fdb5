//! What `beacon finish` says of its plans and their results, to a person or as JSON.

use beacon_proto::v1::{FinishResult, FinishWorktreeResponse, Worktree};
use beacon_proto::{Reason, json, time};
use beacon_system::text;
use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::output::{self, paint, say, styles};

pub struct Report {
    /// `None` if it is for a person.
    json: Option<Vec<Value>>,
    has_failed: bool,
}

impl Report {
    pub fn new(is_json: bool) -> Report {
        Report { json: is_json.then(Vec::new), has_failed: false }
    }

    /// As JSON, plans that will be carried out give way to their results.
    pub fn plans(&self, plans: &[FinishWorktreeResponse], is_agreed: bool) {
        if self.json.is_some() {
            if !is_agreed {
                output::json(&json!({"results": Vec::from_iter(plans.iter().map(to_json))}));
            }
            return;
        }
        for plan in plans {
            say(paint(
                styles::STRONG,
                &text::line(&plan.worktree.clone().unwrap_or_default().label()),
            ));
            for (step, number) in plan.steps.iter().zip(1..) {
                say(format!("  {number}. {}.", text::line(step)));
            }
            for warning in &plan.warnings {
                say(paint(styles::NOTICE, &format!("  {}.", text::line(warning))));
            }
        }
    }

    pub fn result(&mut self, finished: &FinishWorktreeResponse) {
        self.has_failed |=
            matches!(finished.result(), FinishResult::Conflict | FinishResult::CheckFailed);
        if let Some(all) = &mut self.json {
            return all.push(to_json(finished));
        }
        let worktree = finished.worktree.clone().unwrap_or_default();
        let (label, base) = (worktree.label(), &finished.base);
        let (style, line) = match finished.result() {
            FinishResult::Landed => (styles::GOOD, format!("Landed {label} on {base}.")),
            FinishResult::Discarded => (styles::GOOD, format!("Discarded {label}.")),
            FinishResult::PullRequest => {
                (styles::GOOD, format!("{label} has the pull request {}", finished.url()))
            }
            FinishResult::Conflict => {
                let files = text::some_of(&finished.files, 20);
                (
                    styles::FAULT,
                    format!("{label} conflicts with {base} in {files}. Nothing has changed."),
                )
            }
            FinishResult::CheckFailed => (
                styles::FAULT,
                format!("{label} fails the check together with {base}. Nothing has changed."),
            ),
            _ => (styles::GOOD, format!("Removed {label}.")),
        };
        say(paint(style, &text::line(&line)));
        finished.output().lines().for_each(|line| say(format!("  {}", text::printable(line))));
        if let Some(end) = finished.keep_end_time {
            self.note(&format!(
                "`beacon finish --undo {}` brings it back until {}.",
                typed(&worktree),
                time::local(end)
            ));
        }
        if finished.result() == FinishResult::PullRequest {
            self.note("Once that is merged, `beacon finish --merged` removes the worktree.");
        }
    }

    pub fn failure(&mut self, name: &str, error: &Error) {
        self.has_failed = true;
        let Some(all) = &mut self.json else {
            let opening = if name.is_empty() { String::new() } else { format!("{name}: ") };
            Error::new(opening + &error.message, error.hint.clone().unwrap_or_default())
                .report(false);
            return;
        };
        let reason = error.reason().map(Reason::word);
        all.push(
            json!({"result": "error", "target": name, "error": error.message, "reason": reason}),
        );
    }

    pub fn spared(&mut self, name: &str, why: &Error) {
        match &mut self.json {
            Some(all) => {
                all.push(json!({"result": "spared", "target": name, "error": why.message}))
            }
            None => say(text::line(&format!("Spared {name}: {}.", why.message))),
        }
    }

    pub fn handed_back(&mut self, worktree: &Worktree, author: &str) {
        self.note(&format!(
            "{author} has been told. Finish {} again when it is ready.",
            worktree.label()
        ));
        let is_its = |it: &&mut Value| it["worktree"]["folder"] == worktree.folder;
        self.json
            .iter_mut()
            .flatten()
            .filter(is_its)
            .for_each(|it| it["handed_back"] = true.into());
    }

    pub fn note(&self, line: &str) {
        if self.json.is_none() {
            say(text::line(line));
        }
    }

    pub fn end(self) -> Result {
        if let Some(all) = self.json {
            output::json(&json!({"results": all}));
        }
        if self.has_failed { Err(Error::silent(1)) } else { Ok(()) }
    }
}

/// Its label as a word of a command.
pub fn typed(worktree: &Worktree) -> String {
    shlex::try_quote(&worktree.label()).unwrap_or_default().into_owned()
}

fn to_json(it: &FinishWorktreeResponse) -> Value {
    json!({
        "result": it.result().word(), "worktree": it.worktree.as_ref().map(json::Worktree::from),
        "steps": it.steps, "warnings": it.warnings, "files": it.files, "output": it.output, "url": it.url,
        "siblings": Vec::from_iter(it.siblings.iter().map(Worktree::label)),
        "kept_until": it.keep_end_time.map(time::iso), "handed_back": false,
    })
}
