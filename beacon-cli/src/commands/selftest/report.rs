//! The steps' results, and the block for a bug report.

use beacon_proto::v1::{Finding, Severity};
use beacon_system::text;
use serde_json::json;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::output::{self, paint, say, styles};

pub enum Miss {
    Failed(String),
    Skipped(String),
}

/// What was proved, or why not.
pub type Outcome = std::result::Result<String, Miss>;

impl From<Error> for Miss {
    fn from(error: Error) -> Miss {
        Miss::Failed(error.message)
    }
}

impl From<std::io::Error> for Miss {
    fn from(error: std::io::Error) -> Miss {
        Miss::Failed(error.to_string())
    }
}

pub struct Report<'a> {
    context: &'a Context,
    steps: Vec<Step>,
}

#[derive(serde::Serialize)]
struct Step {
    name: String,
    result: &'static str,
    detail: String,
}

impl Report<'_> {
    pub fn new(context: &Context) -> Report<'_> {
        Report { context, steps: Vec::new() }
    }

    /// Gives whether it went well.
    pub fn add(&mut self, name: &str, outcome: Outcome) -> bool {
        let (result, style, detail) = match outcome {
            Ok(detail) => ("ok", styles::GOOD, detail),
            Err(Miss::Failed(detail)) => ("FAIL", styles::FAULT, detail),
            Err(Miss::Skipped(detail)) => ("skip", styles::FAINT, detail),
        };
        let detail = text::line(&detail.replace(&*self.context.paths.home.to_string_lossy(), "~"));
        if !self.context.json {
            say(format!("{}  {name:<12}{detail}", paint(style, &text::pad(result, 4))));
        }
        self.steps.push(Step { name: name.to_owned(), result, detail });
        result == "ok"
    }

    pub fn add_finding(&mut self, finding: Finding) {
        let detail = match &finding.fix {
            Some(fix) => format!("{}; {fix}", finding.message),
            None => finding.message.clone(),
        };
        self.add(
            &finding.part,
            match finding.severity() {
                Severity::Fault => Err(Miss::Failed(detail)),
                Severity::Notice => Err(Miss::Skipped(detail)),
                Severity::Ok | Severity::Unspecified => Ok(detail),
            },
        );
    }

    pub fn finish(self) -> Result {
        let is_ok = self.steps.iter().all(|step| step.result != "FAIL");
        if self.context.json {
            output::json(&json!({"ok": is_ok, "steps": self.steps}));
        } else {
            say("\nFor a bug report, paste this. It holds no prompt and no title.\n\n```");
            for Step { name, result, detail } in &self.steps {
                say(format!("{result:<4}  {name:<12}{detail}"));
            }
            say("```");
        }
        if is_ok { Ok(()) } else { Err(Error::silent(1)) }
    }
}
