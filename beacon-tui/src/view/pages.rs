//! The screens that take the place of the list.

use beacon_proto::time;
use beacon_system::{duration, text};
use ratatui::Frame;
use ratatui::layout::{Margin, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::{agent_style, window};
use crate::model::{Action, Drawn, Effect, Model};

const KEYS: [(&str, &str); 14] = [
    ("↑ ↓  j k", "Choose a session; ← → go through the requests"),
    ("Enter  1-9", "Go to it or resume it; 1-9 also answer"),
    ("r", "Reply, and go on to the next unread"),
    ("a  A  u", "Mark it read; mark all read; mark it unread"),
    ("s  S", "Snooze or wake it; stop its turn"),
    ("v  d  f", "Review its work; show its diff; finish it"),
    ("c  t", "Show its check; tell it of a collision"),
    ("y  n  r  x", "Approve; deny; use your own words; dismiss"),
    ("Tab", "Show its pane, and go back"),
    ("Ctrl-]", "Type in the pane from here, and stop"),
    ("PgUp PgDn", "Scroll; so do Space and the wheel"),
    ("/  h", "Filter by typing; show history too"),
    ("+  o  R", "New task; start or resume an agent; restore all"),
    ("w  q  Esc", "Show Beacon's own warnings; quit"),
];

fn page(frame: &mut Frame, area: Rect, lines: Vec<Line>) {
    frame.render_widget(
        Paragraph::new(lines).wrap(Wrap { trim: false }),
        area.inner(Margin::new(2, 1)),
    );
}

pub fn help(frame: &mut Frame, area: Rect) {
    page(
        frame,
        area,
        KEYS.iter()
            .map(|(keys, what)| Line::from(vec![format!("{keys:<12}").bold(), (*what).into()]))
            .collect(),
    );
}

pub fn offline(frame: &mut Frame, area: Rect, model: &Model) {
    if let Some(why) = model.offline.as_ref().filter(|why| !why.is_empty()) {
        let what = format!("No inbox: {}.", text::line(why));
        page(
            frame,
            area,
            vec![
                what.bold().into(),
                "This reconnects by itself. `beacon daemon start` starts the daemon.".into(),
            ],
        );
    }
}

pub fn empty(frame: &mut Frame, area: Rect, model: &Model) {
    let commands = beacon_agents::list(|profile| profile.name.to_owned(), "or");
    let (what, next) = match model.filter.is_empty() {
        true => (
            "No agents yet.",
            format!("Run {commands} in any pane, or press + to give one a task."),
        ),
        false => ("Nothing matches.", "Esc clears the filter.".to_owned()),
    };
    page(frame, area, vec![what.bold().into(), next.into()]);
}

pub fn warnings(frame: &mut Frame, area: Rect, model: &Model) {
    let mut lines = Vec::new();
    for warning in &model.inbox.warnings {
        lines.push(text::line(&format!("{}: {}", warning.part, warning.message)).bold().into());
        lines.extend([format!("Fix: {}", text::line(warning.fix())).into(), Line::default()]);
    }
    page(frame, area, if lines.is_empty() { vec!["No warnings.".into()] } else { lines });
}

pub fn task(frame: &mut Frame, area: Rect, model: &Model) {
    let Some(task) = &model.task else { return };
    let cursor = |is_here: bool| if is_here { " ".reversed() } else { "".into() };
    let field = |name: &str, value: &str| {
        Line::from(vec![format!("{name:<8}").bold(), text::line(value).into()])
    };
    let mut branch = field("Branch", &task.branch());
    branch.push_span(cursor(task.is_on_branch));
    let mut lines = vec![
        "New task, in a worktree of its own".bold().into(),
        field("Repo", &task.directory),
        field("Agent", &task.agent),
        branch,
        Line::default(),
    ];
    let width = usize::from(area.width).saturating_sub(7);
    let typed =
        task.text.split('\n').flat_map(|line| super::detail::wrap(line, width, Style::new()));
    let mut typed = Vec::from_iter(typed);
    typed.drain(..typed.len().saturating_sub(usize::from(area.height).saturating_sub(7).max(1)));
    if let Some(last) = typed.last_mut() {
        last.push_span(cursor(!task.is_on_branch));
        last.push_span(if task.text.is_empty() { " What should it do?" } else { "" }.dim());
    }
    lines.extend(typed);
    page(frame, area, lines);
}

pub fn open(frame: &mut Frame, area: Rect, model: &Model, selected: usize, drawn: &mut Drawn) {
    let choices = model.choices();
    if model.agents.is_empty() {
        let commands = beacon_agents::list(|profile| profile.name.to_owned(), "nor");
        return page(frame, area, vec![format!("Neither {commands} is on PATH.").bold().into()]);
    }
    let room = usize::from(area.width).saturating_sub(28);
    let first = window(selected, choices.len(), area.height.into());
    for ((index, (past, effect)), row) in choices.iter().enumerate().skip(first).zip(area.rows()) {
        let (verb, agent, about, age) = match (past, effect) {
            (Some(past), _) => {
                let age = past.update_time.map(|at| duration::brief(time::elapsed(at, model.now)));
                (
                    if past.live { "Go to" } else { "Resume" },
                    &past.agent,
                    format!(
                        "{}: {}",
                        if past.label.is_empty() { &past.project } else { &past.label },
                        past.matching_line.as_deref().unwrap_or(past.title())
                    ),
                    age,
                )
            }
            (None, Effect::Launch { agent, directory }) => {
                ("New", agent, format!("in {directory}"), None)
            }
            (None, _) => continue,
        };
        let line = Line::from(vec![
            format!("{} {verb:<7}", if index == selected { "›" } else { " " }).into(),
            Span::styled(text::pad(agent, 8) + " ", agent_style(agent)),
            text::pad(&about, room).into(),
            format!("{:>9} ", age.unwrap_or_default()).dim(),
        ]);
        frame.render_widget(
            if index == selected { Line::from(line.to_string()).reversed() } else { line },
            row,
        );
        drawn.targets.push((row, Action::Choose(index)));
    }
}
