//! Background work, and how long it holds back a turn's outcome.

use std::time::Duration;

use super::{FactMeta, Rules};
use crate::timings::CONFIRMATION_TIMEOUT;
use crate::{Moment, Phase, Task, TaskKind};

const MAX_TASKS: usize = 256;

impl Rules<'_> {
    pub(super) fn task_started(&mut self, meta: FactMeta, task: &Task) {
        let over = self.has_finished_since(&task.id, meta.at);
        let tasks = &mut self.session.tasks;
        if !over && tasks.len() < MAX_TASKS && tasks.iter().all(|known| known.id != task.id) {
            tasks.push(task.clone());
            self.review_hold(meta.at);
        }
    }

    pub(super) fn task_ended(&mut self, meta: FactMeta, id: &str, wakes: bool) {
        self.drop_requests(meta.at, |request| request.subagent.as_deref() == Some(id));
        let known = self.session.tasks.iter().any(|task| task.id == id);
        self.session.tasks.retain(|task| task.id != id);
        self.evidence.finished_tasks.push((id.to_owned(), meta.at));
        if known {
            self.review_hold(meta.at + if wakes { CONFIRMATION_TIMEOUT } else { Duration::ZERO });
        }
    }

    /// The agent's own list replaces whatever was pieced together.
    pub(super) fn tasks_listed(&mut self, meta: FactMeta, tasks: &[Task]) {
        let tasks = &tasks[..tasks.len().min(MAX_TASKS)];
        // An inherited shell that was known only to exist is the oldest of those now named.
        let nameless = self.evidence.turn.tasks_at_start.iter_mut().find(|id| id.is_empty());
        if let Some((id, shell)) =
            nameless.zip(tasks.iter().find(|task| task.kind == TaskKind::Shell))
        {
            id.clone_from(&shell.id);
        }
        self.evidence.turn.left_running = Some(tasks.iter().map(|task| task.id.clone()).collect());
        let running = tasks.iter().filter(|task| !self.has_finished_since(&task.id, meta.at));
        self.session.tasks = running.cloned().collect();
    }

    pub(super) fn subagents_counted(&mut self, count: u32) {
        // A count says less than a list does.
        if self.evidence.turn.left_running.is_none() {
            self.set_presence(TaskKind::Subagent, count > 0);
        }
    }

    /// Records that tasks of one kind are, or are not, running.
    pub(super) fn set_presence(&mut self, kind: TaskKind, present: bool) {
        let tasks = &mut self.session.tasks;
        if !present {
            tasks.retain(|task| task.kind != kind);
        } else if tasks.iter().all(|task| task.kind != kind) {
            tasks.push(Task { id: String::new(), kind });
        }
    }

    fn has_finished_since(&self, id: &str, at: Moment) -> bool {
        self.evidence.finished_tasks.0.iter().any(|(done, when)| done == id && *when >= at)
    }

    /// The kind of task that keeps the outcome back longest.
    pub(super) fn holding_task(&self) -> Option<TaskKind> {
        let tasks = &self.session.tasks;
        if tasks.iter().any(|task| task.kind == TaskKind::Subagent) {
            return Some(TaskKind::Subagent);
        }
        let inherited = &self.evidence.turn.tasks_at_start;
        tasks.iter().any(|task| !inherited.contains(&task.id)).then_some(TaskKind::Shell)
    }

    /// Works out when a held turn is let go: at `free_at`, if nothing holds it any more.
    pub fn review_hold(&mut self, free_at: Moment) {
        let Some(&Phase::Held { since }) = self.session.phase() else { return };
        self.evidence.turn.due = match self.holding_task() {
            _ if self.session.waits_on_plan() => None,
            Some(TaskKind::Subagent) => None,
            Some(TaskKind::Shell) => Some((since + self.policy.shell_hold).max(free_at)),
            None => Some(free_at),
        };
    }
}
