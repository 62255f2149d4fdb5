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

/// The five figures, with their gaps.
const FIGURES: usize = 7 + 8 + 3 * 10 + 2;
const MAX_BAR: usize = 30;

pub async fn run(context: &Context, by: By, filter: TimeFilter) -> Result {
    let (grouping, heading) = match by {
        By::Project => (Grouping::Project, "Project"),
        By::Agent => (Grouping::Agent, "Agent"),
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
    })
}

fn seconds(span: Option<beacon_proto::time::Span>) -> f64 {
    time::duration(span).unwrap_or_default().as_millis() as f64 / 1000.0
}

fn table(heading: &str, rows: &[Stats], total: &Stats) {
    let width = rows
        .iter()
        .map(|row| text::width(&row.name))
        .fold(heading.len().max(5), usize::max)
        .min(24);
    let room = output::columns().saturating_sub(width + FIGURES).min(MAX_BAR) as f64;
    let most = rows.iter().map(|row| seconds(row.agent_duration)).fold(0.001, f64::max);
    let line = |name: &str, row: &Stats| {
        let [agent, wall, waited] = [row.agent_duration, row.wall_duration, row.waited]
            .map(|span| duration::hours(time::duration(span).unwrap_or_default()));
        format!(
            "{}{:>7}{:>8}{agent:>10}{wall:>10}{waited:>10}",
            text::pad(name, width),
            row.turns,
            row.failures
        )
    };
    say(paint(
        styles::STRONG,
        &format!(
            "{}{:>7}{:>8}{:>10}{:>10}{:>10}",
            text::pad(heading, width),
            "Turns",
            "Failed",
            "Agent",
            "Wall",
            "Waited"
        ),
    ));
    for row in rows {
        let cells = |span| (seconds(span) / most * room).round() as usize;
        let all = cells(row.agent_duration);
        let waited = cells(row.waited).min(cells(row.agent_duration));
        say(format!(
            "{}  {}{}",
            line(&row.name, row),
            paint(styles::BUSY, &"█".repeat(all - waited)),
            paint(styles::NOTICE, &"░".repeat(waited))
        ));
    }
    say(paint(styles::STRONG, &line("Total", total)));
    say(paint(
        styles::FAINT,
        "\nWall time counts overlaps once. ░ is the part that agents waited for you.",
    ));
}
