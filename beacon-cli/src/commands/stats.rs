//! `beacon stats`

use beacon_proto::time;
use beacon_proto::v1::{GetStatsRequest, Grouping, Stats, TimeFilter};
use beacon_system::{duration, text};
use jiff::tz::TimeZone;
use serde_json::json;

use crate::args::By;
use crate::context::Context;
use crate::error::Result;
use crate::output::{self, paint, say, styles};

const HEADINGS: [&str; 7] = ["Turns", "Failed", "Working", "Waited", "Wall", "Tokens", "Cost"];
const MAX_BAR: usize = 30;

pub async fn run(context: &Context, by: By, filter: TimeFilter) -> Result {
    let (grouping, heading) = match by {
        By::Project => (Grouping::Project, "Project"),
        By::Agent => (Grouping::Agent, "Agent"),
        By::Branch => (Grouping::Branch, "Branch"),
        By::Day => (Grouping::Day, "Day"),
    };
    let rule = std::env::var("TZ").ok().filter(|rule| TimeZone::posix(rule).is_ok());
    let time_zone = TimeZone::system().iana_name().map(str::to_owned).or(rule).unwrap_or_default();
    let request = GetStatsRequest { filter: Some(filter), grouping: grouping.into(), time_zone };
    let answer = context.call_at_length(async |daemon| daemon.get_stats(request).await).await?;
    let total = answer.total.unwrap_or_default();
    if context.json {
        let rows: Vec<_> = answer.rows.iter().map(row_json).collect();
        let by = heading.to_lowercase();
        output::json(&json!({"by": by, "rows": rows, "total": row_json(&total)}));
    } else if answer.rows.is_empty() {
        say("No finished turn matches.");
    } else {
        table(heading, &answer.rows, &total);
    }
    Ok(())
}

fn row_json(row: &Stats) -> serde_json::Value {
    json!({
        "name": row.name,
        "turns": row.turns,
        "failures": row.failures,
        "agent_seconds": seconds(row.agent_duration),
        "wall_seconds": seconds(row.wall_duration),
        "waited_seconds": seconds(row.waited),
        "working_seconds": seconds(row.working_duration),
        "billable_seconds": seconds(row.billable_duration),
        "input_tokens": row.usage.map(|usage| usage.input_tokens),
        "output_tokens": row.usage.map(|usage| usage.output_tokens),
        "cost_usd": row.usage.and_then(|usage| usage.cost_usd()),
        "turns_without_cost": row.turns_without_cost,
    })
}

fn seconds(span: Option<beacon_proto::time::Span>) -> f64 {
    time::duration(span).unwrap_or_default().as_millis() as f64 / 1000.0
}

fn figures(row: &Stats) -> [String; 7] {
    let [working, waited, wall] = [row.working_duration, row.waited, row.wall_duration]
        .map(|span| duration::hours(time::duration(span).unwrap_or_default()));
    let tokens =
        row.usage.map(|it| text::magnitude(it.input_tokens.saturating_add(it.output_tokens)));
    let cost = row.usage.and_then(|usage| usage.cost_usd()).map(|cost| match cost {
        ..0.005 => "<$0.01".to_owned(),
        _ => format!("${cost:.2}"),
    });
    let cost = cost.map(|cost| if row.turns_without_cost > 0 { cost + "+" } else { cost });
    let [tokens, cost] = [tokens, cost].map(|known| known.unwrap_or("unknown".to_owned()));
    [row.turns.to_string(), row.failures.to_string(), working, waited, wall, tokens, cost]
}

fn table(heading: &str, rows: &[Stats], total: &Stats) {
    let all = Vec::from_iter(rows.iter().chain([total]).map(figures));
    let widths: [usize; 7] = std::array::from_fn(|column| {
        all.iter().map(|cells| cells[column].len()).fold(HEADINGS[column].len(), usize::max) + 2
    });
    let room = output::columns().saturating_sub(widths.iter().sum());
    let width = rows
        .iter()
        .map(|row| text::width(&row.name))
        .fold(heading.len().max(5), usize::max)
        .min(room.max(16));
    let room = room.saturating_sub(width + 2).min(MAX_BAR) as f64;
    let length = |row: &Stats| seconds(row.working_duration) + seconds(row.waited);
    let most = rows.iter().map(length).fold(0.001, f64::max);
    let line = |name: &str, cells: &[String; 7]| {
        let cells = cells.iter().zip(widths).map(|(cell, width)| format!("{cell:>width$}"));
        text::pad(name, width) + &String::from_iter(cells)
    };
    say(paint(styles::STRONG, &line(heading, &HEADINGS.map(str::to_owned))));
    for (row, figures) in rows.iter().zip(&all) {
        let cells = |seconds: f64| (seconds / most * room).round() as usize;
        let whole = cells(length(row));
        let waited = cells(seconds(row.waited)).min(whole);
        let gap = if whole > 0 { "  " } else { "" };
        say(format!(
            "{}{gap}{}{}",
            line(&row.name, figures),
            paint(styles::BUSY, &"█".repeat(whole - waited)),
            paint(styles::NOTICE, &"░".repeat(waited))
        ));
    }
    say(paint(styles::STRONG, &line("Total", &figures(total))));
    if total.billable_duration.is_some_and(|billable| Some(billable) != total.working_duration) {
        let billable = duration::hours(time::duration(total.billable_duration).unwrap_or_default());
        say(format!("\nBillable: {billable}, with overlaps within a project counted once."));
    }
    if total.turns_without_cost > 0 && total.turns_without_cost < total.turns {
        let (missing, turns) = (total.turns_without_cost, total.turns);
        say(format!("\n+ The cost leaves out {missing} of {turns} turns, whose agents gave none."));
    }
    say(paint(
        styles::FAINT,
        "\n█ is working, and ░ is waiting for you. Wall time counts overlaps once.\nTokens and cost cover only the turns whose agents report them.",
    ));
}
