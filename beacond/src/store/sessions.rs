//! Writes sessions, turns and alerts, many to a statement, as each is a trip to SQLite's thread.

use beacon_core::{Alert, Binding, Phase, ProcessId, Session};
use beacon_privacy::Screened;
use sqlx::query_builder::Separated;
use sqlx::{QueryBuilder, Sqlite, SqliteConnection, query};

use super::Error;
use super::batch::TurnRow;

/// Well within SQLite's limit on a statement's parameters.
const MAX_ROWS: usize = 128;

/// Runs `start VALUES (…), … end`.
async fn insert<T: Copy>(
    db: &mut SqliteConnection,
    [start, end]: [&'static str; 2],
    items: &[T],
    bind: impl Fn(Separated<Sqlite, &'static str>, T),
) -> Result<(), Error> {
    for chunk in items.chunks(MAX_ROWS) {
        let mut statement = QueryBuilder::new(start);
        statement.push_values(chunk.iter().copied(), &bind).push(end);
        // Each length is a statement of its own, and only the usual one is worth keeping.
        statement.build().persistent(chunk.len() == 1).execute(&mut *db).await?;
    }
    Ok(())
}

pub async fn write(
    db: &mut SqliteConnection,
    sessions: &[&Screened<Session>],
) -> Result<(), Error> {
    // An upsert, because replacing the row would take its alerts with it.
    const SQL: [&str; 2] = [
        "INSERT INTO sessions (id, agent, session_id, cwd, project, log_path, hosting, process_pid,
            process_stamp, viewer_pid, viewer_stamp, socket, server_pid, server_stamp, pane, binding,
            latest_turn, unread_outcome, unread_at, created_at, changed_at, cleared_at, ended_at,
            person_title, agent_title, first_prompt, name, parent, first_id, work_folder, branch,
            label_suffix, changed_files, added_lines, removed_lines, snoozed_until,
            context_size, limit_ends_at, limit_is_over, restore,
            start, queued, lost_prompts, prompts_lost_at, blindness, last_turn, checks) ",
        " ON CONFLICT DO UPDATE SET session_id = excluded.session_id, cwd = excluded.cwd,
            project = excluded.project, log_path = excluded.log_path, hosting = excluded.hosting,
            process_pid = excluded.process_pid, process_stamp = excluded.process_stamp,
            viewer_pid = excluded.viewer_pid, viewer_stamp = excluded.viewer_stamp,
            socket = excluded.socket, server_pid = excluded.server_pid,
            server_stamp = excluded.server_stamp, pane = excluded.pane, binding = excluded.binding,
            latest_turn = coalesce(excluded.latest_turn, latest_turn),
            unread_outcome = excluded.unread_outcome,
            unread_at = excluded.unread_at, changed_at = excluded.changed_at,
            cleared_at = excluded.cleared_at, ended_at = excluded.ended_at,
            person_title = excluded.person_title, agent_title = excluded.agent_title,
            first_prompt = excluded.first_prompt, name = excluded.name, parent = excluded.parent,
            first_id = excluded.first_id, work_folder = excluded.work_folder,
            branch = excluded.branch, label_suffix = excluded.label_suffix,
            changed_files = excluded.changed_files, added_lines = excluded.added_lines,
            removed_lines = excluded.removed_lines, snoozed_until = excluded.snoozed_until,
            context_size = excluded.context_size, limit_ends_at = excluded.limit_ends_at,
            limit_is_over = excluded.limit_is_over, restore = excluded.restore,
            start = excluded.start, queued = excluded.queued,
            lost_prompts = excluded.lost_prompts, prompts_lost_at = excluded.prompts_lost_at,
            blindness = excluded.blindness, last_turn = excluded.last_turn, checks = excluded.checks",
    ];
    let pid = |process: Option<ProcessId>| process.map(|process| process.pid);
    let stamp = |process: Option<ProcessId>| process.map(|process| process.stamp as i64);

    insert(db, SQL, sessions, |mut row, session| {
        let pane = session.pane();
        let folder = session.folder.as_ref();
        let details = &session.details;
        let server = pane.map(|pane| pane.server.process);
        let lost_sources = Vec::from_iter(details.blindness.iter().map(|lost| lost.word()));
        let last_turn = session.last_turn().filter(|turn| Some(*turn) != session.turn.as_ref());
        row.push_bind(&session.id.0)
            .push_bind(session.agent.name())
            .push_bind(&session.key)
            .push_bind(folder.map(|folder| &folder.cwd))
            .push_bind(folder.map(|folder| &folder.project))
            .push_bind(session.log.as_ref().and_then(|log| log.to_str()))
            .push_bind(session.hosting.word())
            .push_bind(pid(session.process))
            .push_bind(stamp(session.process))
            .push_bind(pid(session.viewer))
            .push_bind(stamp(session.viewer))
            .push_bind(pane.map(|pane| pane.server.socket.to_string_lossy().into_owned()))
            .push_bind(pid(server))
            .push_bind(stamp(server))
            .push_bind(pane.map(|pane| pane.id.0))
            .push_bind(match &session.binding {
                Binding::In { proof, .. } => proof.word(),
                Binding::None(why) => why.word(),
            })
            .push_bind(session.turn.as_ref().map(|turn| &turn.id.0))
            .push_bind(session.unread.map(|unread| unread.outcome.word()))
            .push_bind(session.unread.map(|unread| unread.at.0))
            .push_bind(session.created_at.0)
            .push_bind(session.changed_at.0)
            .push_bind(session.cleared_at.0)
            .push_bind(session.ended_at.map(|at| at.0))
            .push_bind(&session.titles.person)
            .push_bind(&session.titles.agent)
            .push_bind(&session.titles.first_prompt)
            .push_bind(&details.identity.name)
            .push_bind(details.identity.parent.as_ref().map(|id| &id.0))
            .push_bind(details.identity.first_id.as_ref().map(|id| &id.0))
            .push_bind(&details.work_folder)
            .push_bind(&details.checkout.branch)
            .push_bind(&details.checkout.suffix)
            .push_bind(details.changes.map(|size| size.files))
            .push_bind(details.changes.map(|size| size.added))
            .push_bind(details.changes.map(|size| size.removed))
            .push_bind(details.snoozed_until.map(|at| at.0))
            .push_bind(details.context_size.and_then(|size| i64::try_from(size).ok()))
            .push_bind(details.limit.map(|limit| limit.until.0))
            .push_bind(details.limit.map(|limit| limit.is_over))
            .push_bind(super::restore::encode(details))
            .push_bind(details.start.as_ref().and_then(super::starts::encode))
            .push_bind(Some(details.queued).filter(|count| *count > 0))
            .push_bind(details.lost_prompts.map(|lost| lost.count))
            .push_bind(details.lost_prompts.map(|lost| lost.at.0))
            .push_bind(Some(lost_sources.join(" ")).filter(|words| !words.is_empty()))
            .push_bind(last_turn.map(|turn| &turn.id.0))
            .push_bind(super::checks::encode(&details.checks));
    })
    .await
}

pub async fn write_turns(db: &mut SqliteConnection, turns: &[&TurnRow]) -> Result<(), Error> {
    // A finished turn keeps its date. The rules move theirs with the clock, which may be wrong.
    // It keeps its project too, once it has one, though its session may move to another.
    // Only a prompt that is heard of late changes its kind, and gives its true start.
    const SQL: [&str; 2] = [
        "INSERT INTO turns (id, session, agent, project, scope, kind, agent_ids, started_at, phase,
            phase_at, outcome, presumed, failure_reason, waited_ms, asleep_ms, logged,
            branch, folder, waits, cwd) ",
        " ON CONFLICT DO UPDATE SET scope = excluded.scope,
            project = iif(phase = 'done' AND project != agent, project, excluded.project),
            kind = excluded.kind, agent_ids = excluded.agent_ids,
            started_at = iif(phase = 'done' AND kind = excluded.kind, started_at, excluded.started_at),
            phase_at = excluded.phase_at
                + iif(phase = 'done' AND kind = excluded.kind, started_at - excluded.started_at, 0),
            phase = excluded.phase, outcome = excluded.outcome,
            presumed = excluded.presumed, failure_reason = excluded.failure_reason,
            waited_ms = excluded.waited_ms, asleep_ms = excluded.asleep_ms, waits = excluded.waits,
            branch = coalesce(excluded.branch, branch),
            folder = iif(phase = 'done' AND project != agent,
                coalesce(folder, iif(project = excluded.project, excluded.folder, NULL)),
                coalesce(excluded.folder, folder)),
            cwd = iif(phase = 'done' AND project != agent, cwd, coalesce(excluded.cwd, cwd))",
    ];
    insert(
        db,
        SQL,
        turns,
        |mut row,
         TurnRow { turn, session, agent, project, branch, folder, cwd, scope, backdated: _ }| {
            let waits = turn
                .waits
                .iter()
                .map(|wait| [wait.start, wait.end].map(|at| at.as_millis() as u64).to_vec());
            let waits =
                (!turn.waits.is_empty()).then(|| serde_json::Value::from_iter(waits).to_string());
            let (phase, at, end) = match &turn.phase {
                Phase::Working => ("working", None, None),
                Phase::Closing(end) => ("closing", Some(end.at), Some(end)),
                Phase::Held { since } => ("held", Some(*since), None),
                Phase::Done(end) => ("done", Some(end.at), Some(end)),
            };
            row.push_bind(&turn.id.0)
                .push_bind(&session.0)
                .push_bind(agent.name())
                .push_bind(project)
                .push_bind(*scope)
                .push_bind(turn.kind.word())
                .push_bind(turn.keys.join("\n"))
                .push_bind(turn.started_at.0)
                .push_bind(phase)
                .push_bind(at.map(|at| at.0))
                .push_bind(end.map(|end| end.outcome.word()))
                .push_bind(end.is_some_and(|end| end.presumed))
                .push_bind(end.and_then(|end| end.failure.as_ref()).map(|failure| &failure.reason))
                .push_bind(turn.waited.as_millis() as i64)
                .push_bind(turn.asleep.as_millis() as i64)
                .push_bind(turn.logged)
                .push_bind(branch)
                .push_bind(folder)
                .push_bind(waits)
                .push_bind(cwd);
        },
    )
    .await?;
    let backdated =
        Vec::from_iter(turns.iter().filter_map(|row| Some((&row.turn.id, row.backdated?))));
    let start = "INSERT OR IGNORE INTO backdated_turns (id, stored_at) ";
    insert(db, [start, ""], &backdated, |mut row, (id, at)| {
        row.push_bind(&id.0).push_bind(at.0);
    })
    .await
}

pub async fn write_alerts(db: &mut SqliteConnection, alerts: &[&Alert]) -> Result<(), Error> {
    let start = "INSERT OR IGNORE INTO alerts (id, session, kind, request, raised_at) ";
    insert(db, [start, ""], alerts, |mut row, alert| {
        row.push_bind(&alert.id.0)
            .push_bind(&alert.session.0)
            .push_bind(alert.kind.word())
            .push_bind(alert.request.as_ref().map(|id| &id.0))
            .push_bind(alert.at.0);
    })
    .await
}

pub fn has_children(session: &Session) -> bool {
    !session.requests.is_empty() || !session.tasks.is_empty()
}

/// `unreadable` is a JSON list of the ids of rows that must stay as they are.
pub async fn write_children(
    db: &mut SqliteConnection,
    session: &Screened<Session>,
    unreadable: &str,
) -> Result<(), Error> {
    let id = &session.id.0;
    for sql in [
        "DELETE FROM requests WHERE session = ? AND id NOT IN (SELECT value FROM json_each(?))",
        "DELETE FROM tasks WHERE session = ? AND id NOT IN (SELECT value FROM json_each(?))",
    ] {
        query(sql).bind(id).bind(unreadable).execute(&mut *db).await?;
    }
    for request in &session.requests {
        let insert =
            "INSERT INTO requests (session, position, id, kind, tool, call_id, fingerprint,
            subagent, asked_at, seen, dismissed, summary)
            VALUES (?1, (SELECT coalesce(max(position) + 1, 0) FROM requests WHERE session = ?1),
            ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)";
        query(insert)
            .bind(id)
            .bind(&request.id.0)
            .bind(request.ask.kind.word())
            .bind(&request.ask.tool)
            .bind(&request.call.id)
            // A short command could be guessed from its hash, which only a call with no id needs.
            .bind(
                request
                    .call
                    .fingerprint
                    .filter(|_| request.call.id.is_none())
                    .map(|bits| bits as i64),
            )
            .bind(&request.subagent)
            .bind(request.asked_at.0)
            .bind(request.seen)
            .bind(request.dismissed)
            .bind(request.ask.summary.as_ref())
            .execute(&mut *db)
            .await?;
    }
    for task in &session.tasks {
        let insert = "INSERT INTO tasks (session, position, id, kind)
            VALUES (?1, (SELECT coalesce(max(position) + 1, 0) FROM tasks WHERE session = ?1), ?2, ?3)";
        query(insert).bind(id).bind(&task.id).bind(task.kind.word()).execute(&mut *db).await?;
    }
    Ok(())
}
