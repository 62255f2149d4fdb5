//! Background work, and how long it holds back a turn's outcome.

use std::time::Duration;

use super::{FactMeta, Rules};
use crate::timings::CONFIRMATION_TIMEOUT;
use crate::{Activity, Moment, Phase, Task, TaskKind};

const MAX_TASKS: usize = 256;

impl Rules<'_> {
    pub(super) fn task_started(&mut self, meta: FactMeta, task: &Task) {
        if task.kind == TaskKind::Teammate {
            self.teammate_seen(&task.id);
        }
        let over = self.has_finished_since(&task.id, meta.at);
        let tasks = &mut self.session.tasks;
        if !over && tasks.len() < MAX_TASKS && tasks.iter().all(|known| known.id != task.id) {
            tasks.push(task.clone());
            self.review_hold(meta.at);
        }
    }

    pub(super) fn task_ended(&mut self, meta: FactMeta, id: &str, wakes: bool) {
        self.drop_requests(meta.at, |request| request.subagent.as_deref() == Some(id));
        self.forget_calls_of(Some(id));
        self.expect_next_request(meta);
        let known = self.kind_of(id);
        if known == Some(TaskKind::Teammate) {
            self.evidence.team.report_due = Some(meta.at + CONFIRMATION_TIMEOUT);
        }
        self.session.tasks.retain(|task| task.id != id);
        self.evidence.finished_tasks.push((id.to_owned(), meta.at));
        if known.is_some() {
            self.review_hold(meta.at + if wakes { CONFIRMATION_TIMEOUT } else { Duration::ZERO });
        }
    }

    /// The agent has been prompted by a task.
    pub(super) fn task_reported(&mut self, meta: FactMeta, id: Option<&str>) {
        self.evidence.team.report_due = None;
        // A watch may go on, and then holds this turn too. The next stop tells.
        if let Some(watch) = id.filter(|id| self.kind_of(id) == Some(TaskKind::Watch)) {
            return self.evidence.turn.tasks_at_start.retain(|id| id != watch);
        }
        // A task that was only counted may be this one. The next stop counts again.
        for id in id.into_iter().chain([""]) {
            self.task_ended(meta, id, true);
        }
    }

    pub(super) fn kind_of(&self, id: &str) -> Option<TaskKind> {
        self.session.tasks.iter().find(|task| task.id == id).map(|task| task.kind)
    }

    pub(crate) fn has_task(&self, kind: TaskKind) -> bool {
        self.session.tasks.iter().any(|task| task.kind == kind)
    }

    /// The agent's own list replaces whatever was pieced together.
    pub(super) fn tasks_listed(&mut self, meta: FactMeta, tasks: &[Task]) {
        // A watch that no turn started, such as a plugin's, never ends.
        let is_work =
            |task: &&Task| task.kind != TaskKind::Watch || self.kind_of(&task.id).is_some();
        let tasks = Vec::from_iter(tasks.iter().filter(is_work).take(MAX_TASKS));
        // An inherited shell that was known only to exist is the oldest of those now named.
        let nameless = self.evidence.turn.tasks_at_start.iter_mut().find(|id| id.is_empty());
        if let Some((id, shell)) =
            nameless.zip(tasks.iter().find(|task| task.kind == TaskKind::Shell))
        {
            id.clone_from(&shell.id);
        }
        self.evidence.turn.left_running = Some(tasks.iter().map(|task| task.id.clone()).collect());
        // The list has teammates whether or not they are at work.
        let is_teammate = |task: &&Task| task.kind == TaskKind::Teammate;
        let (team, others): (Vec<_>, Vec<_>) = tasks.into_iter().partition(is_teammate);
        self.evidence.team.exists = !team.is_empty();
        let at_work = self.session.tasks.iter().filter(is_teammate).take(team.len());
        let running = others.into_iter().filter(|task| !self.has_finished_since(&task.id, meta.at));
        self.session.tasks = running.chain(at_work).cloned().collect();
    }

    /// What a reading of rest says of tasks. It counts a command that is watched as a shell.
    pub(super) fn tasks_rested(&mut self, activity: Activity, was: Option<Activity>) {
        self.set_presence(TaskKind::Subagent, false);
        self.set_presence(TaskKind::Teammate, false);
        if activity == Activity::Resting && was == Some(Activity::Shells) {
            self.set_presence(TaskKind::Watch, false);
        }
        if activity == Activity::Resting || !self.has_task(TaskKind::Watch) {
            self.set_presence(TaskKind::Shell, activity == Activity::Shells);
        }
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
        let inherited = &self.evidence.turn.tasks_at_start;
        let holding = self.session.tasks.iter().filter(|task| {
            matches!(task.kind, TaskKind::Subagent | TaskKind::Teammate)
                || !inherited.contains(&task.id)
        });
        holding.map(|task| task.kind).max_by_key(|kind| *kind != TaskKind::Shell)
    }

    /// Works out when a held turn is let go: at `free_at`, if nothing holds it any more.
    pub(crate) fn review_hold(&mut self, free_at: Moment) {
        let Some(&Phase::Held { since }) = self.session.phase() else { return };
        let free_at = free_at.max(self.evidence.team.report_due.unwrap_or_default());
        self.evidence.turn.due = match self.holding_task() {
            _ if self.session.waits_on_plan() => None,
            Some(TaskKind::Shell) => Some((since + self.policy.shell_hold).max(free_at)),
            Some(_) => None,
            None => Some(free_at),
        };
    }
}
