//! Writes sessions, turns and alerts, many to a statement, as each is a trip to SQLite's thread.

use beacon_core::{Alert, Binding, Hosting, Phase, ProcessId, Session, Turn};
use beacon_privacy::Screened;
use sqlx::query_builder::Separated;
use sqlx::{QueryBuilder, Sqlite, SqliteConnection, query};

use super::Error;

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
            person_title, agent_title, first_prompt) ",
        " ON CONFLICT DO UPDATE SET session_id = excluded.session_id, cwd = excluded.cwd,
            project = excluded.project, log_path = excluded.log_path, hosting = excluded.hosting,
            process_pid = excluded.process_pid, process_stamp = excluded.process_stamp,
            viewer_pid = excluded.viewer_pid, viewer_stamp = excluded.viewer_stamp,
            socket = excluded.socket, server_pid = excluded.server_pid,
            server_stamp = excluded.server_stamp, pane = excluded.pane, binding = excluded.binding,
            latest_turn = excluded.latest_turn, unread_outcome = excluded.unread_outcome,
            unread_at = excluded.unread_at, changed_at = excluded.changed_at,
            cleared_at = excluded.cleared_at, ended_at = excluded.ended_at,
            person_title = excluded.person_title, agent_title = excluded.agent_title,
            first_prompt = excluded.first_prompt",
    ];
    let pid = |process: Option<ProcessId>| process.map(|process| process.pid);
    let stamp = |process: Option<ProcessId>| process.map(|process| process.stamp as i64);

    insert(db, SQL, sessions, |mut row, session| {
        let pane = session.pane();
        let folder = session.folder.as_ref();
        let server = pane.map(|pane| pane.server.process);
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
            .push_bind(match session.binding() {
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
            .push_bind(&session.titles.first_prompt);
    })
    .await
}

pub async fn write_turns(
    db: &mut SqliteConnection,
    turns: &[(&Screened<Session>, &Turn)],
) -> Result<(), Error> {
    const SQL: [&str; 2] = [
        "INSERT INTO turns (id, session, agent, project, scope, kind, agent_ids, started_at, phase,
            phase_at, outcome, presumed, failure_reason, waited_ms, asleep_ms) ",
        " ON CONFLICT DO UPDATE SET project = excluded.project, scope = excluded.scope,
            kind = excluded.kind, agent_ids = excluded.agent_ids, started_at = excluded.started_at,
            phase = excluded.phase, phase_at = excluded.phase_at, outcome = excluded.outcome,
            presumed = excluded.presumed, failure_reason = excluded.failure_reason,
            waited_ms = excluded.waited_ms, asleep_ms = excluded.asleep_ms",
    ];
    insert(db, SQL, turns, |mut row, (session, turn)| {
        let (phase, at, end) = match &turn.phase {
            Phase::Working => ("working", None, None),
            Phase::Closing(end) => ("closing", Some(end.at), Some(end)),
            Phase::Held { since } => ("held", Some(*since), None),
            Phase::Done(end) => ("done", Some(end.at), Some(end)),
        };
        let scope = match session.hosting {
            _ if session.is_demo() => "demo",
            Hosting::Nested => "nested",
            _ => "own",
        };
        row.push_bind(&turn.id.0)
            .push_bind(&session.id.0)
            .push_bind(session.agent.name())
            .push_bind(session.project())
            .push_bind(scope)
            .push_bind(turn.kind.word())
            .push_bind(turn.keys.join("\n"))
            .push_bind(turn.started_at.0)
            .push_bind(phase)
            .push_bind(at.map(|at| at.0))
            .push_bind(end.map(|end| end.outcome.word()))
            .push_bind(end.is_some_and(|end| end.presumed))
            .push_bind(end.and_then(|end| end.failure.as_ref()).map(|failure| &failure.reason))
            .push_bind(turn.waited.as_millis() as i64)
            .push_bind(turn.asleep.as_millis() as i64);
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

pub async fn write_children(
    db: &mut SqliteConnection,
    session: &Screened<Session>,
) -> Result<(), Error> {
    let id = &session.id.0;
    query("DELETE FROM requests WHERE session = ?").bind(id).execute(&mut *db).await?;
    query("DELETE FROM tasks WHERE session = ?").bind(id).execute(&mut *db).await?;
    for (request, position) in session.requests.iter().zip(0_u32..) {
        let insert =
            "INSERT INTO requests (session, position, id, kind, tool, call_id, fingerprint,
            subagent, asked_at, seen, dismissed, summary)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        query(insert)
            .bind(id)
            .bind(position)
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
    for (task, position) in session.tasks.iter().zip(0_u32..) {
        let insert = query("INSERT INTO tasks (session, position, id, kind) VALUES (?, ?, ?, ?)")
            .bind(id)
            .bind(position);
        insert.bind(&task.id).bind(task.kind.word()).execute(&mut *db).await?;
    }
    Ok(())
}
