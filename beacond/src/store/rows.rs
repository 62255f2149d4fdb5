//! Reads rows into the core's types.

use std::time::Duration;

use beacon_core::{
    Agent, Alert, AlertId, AlertKind, Ask, Binding, Call, Checkout, Details, DiffSize, End,
    Failure, Folder, Hosting, Identity, Limit, LostPrompts, LostSource, Moment, NoPane, Outcome,
    Pane, PaneId, PaneNames, Phase, ProcessId, Proof, Request, RequestId, RequestKind, Server,
    Session, SessionId, Task, TaskKind, Titles, Turn, TurnId, TurnKind, Unread,
};
use beacon_proto::v1::mute::Scope;
use beacon_proto::{time, v1};
use sqlx::sqlite::SqliteRow;
use sqlx::{Decode, Row, Sqlite, Type};

use super::{Error, TurnRecord, starts};
use crate::store::follow_up::{FollowUp, Stage};

fn word<T>(
    row: &SqliteRow,
    column: &'static str,
    parse: fn(&str) -> Option<T>,
) -> Result<T, Error> {
    parse(row.try_get(column)?).ok_or(Error::Unknown(column))
}

fn moment(row: &SqliteRow, column: &str) -> Result<Moment, Error> {
    Ok(Moment(row.try_get(column)?))
}

fn process(row: &SqliteRow, pid: &str, stamp: &str) -> Result<Option<ProcessId>, Error> {
    let parts = row.try_get::<Option<u32>, _>(pid)?.zip(row.try_get::<Option<i64>, _>(stamp)?);
    Ok(parts.map(|(pid, stamp)| ProcessId { pid, stamp: stamp as u64 }))
}

pub fn session(row: &SqliteRow) -> Result<Session, Error> {
    let binding = match process(row, "server_pid", "server_stamp")? {
        Some(process) => {
            let server = Server { socket: row.try_get::<String, _>("socket")?.into(), process };
            let pane = Pane { server, id: PaneId(row.try_get("pane")?) };
            // A window's name may be made from a title, so names are looked up and never stored.
            Binding::In {
                pane,
                proof: word(row, "binding", Proof::from_word)?,
                names: PaneNames::default(),
            }
        }
        None => Binding::None(word(row, "binding", NoPane::from_word)?),
    };
    let unread = match row.try_get::<Option<i64>, _>("unread_at")? {
        Some(at) => Some(Unread {
            outcome: word(row, "unread_outcome", Outcome::from_word)?,
            at: Moment(at),
        }),
        None => None,
    };
    let folder = row.try_get::<Option<String>, _>("cwd")?.zip(row.try_get("project")?);
    Ok(Session {
        id: SessionId(row.try_get("id")?),
        agent: Agent::named(row.try_get("agent")?),
        key: row.try_get("session_id")?,
        folder: folder.map(|(cwd, project)| Folder { cwd, project }),
        log: row.try_get::<Option<String>, _>("log_path")?.map(Into::into),
        titles: Titles {
            person: row.try_get("person_title")?,
            agent: row.try_get("agent_title")?,
            first_prompt: row.try_get("first_prompt")?,
        },
        hosting: word(row, "hosting", Hosting::from_word)?,
        process: process(row, "process_pid", "process_stamp")?,
        viewer: process(row, "viewer_pid", "viewer_stamp")?,
        binding,
        turn: None,
        turn_before_housekeeping: None,
        requests: Vec::new(),
        tasks: Vec::new(),
        unread,
        created_at: moment(row, "created_at")?,
        changed_at: moment(row, "changed_at")?,
        cleared_at: moment(row, "cleared_at")?,
        ended_at: row.try_get::<Option<i64>, _>("ended_at")?.map(Moment),
        details: Details::default(),
    })
}

pub fn details(row: &SqliteRow) -> Result<(String, Details), Error> {
    let id = |column: &str| row.try_get::<Option<String>, _>(column).map(|id| id.map(SessionId));
    let size = |files| -> Result<_, Error> {
        Ok(DiffSize {
            files,
            added: row.try_get("added_lines")?,
            removed: row.try_get("removed_lines")?,
        })
    };
    let details = Details {
        identity: Identity {
            name: row.try_get("name")?,
            parent: id("parent")?,
            first_id: id("first_id")?,
        },
        work_folder: row.try_get("work_folder")?,
        checkout: Checkout { branch: row.try_get("branch")?, suffix: row.try_get("label_suffix")? },
        changes: row.try_get::<Option<u32>, _>("changed_files")?.map(size).transpose()?,
        snoozed_until: row.try_get::<Option<i64>, _>("snoozed_until")?.map(Moment),
        ..Details::default()
    };
    Ok((row.try_get("id")?, details))
}

/// The rest of a session's details: those that migration 4 added.
pub fn later_details(row: &SqliteRow) -> Result<(String, Details), Error> {
    let limit = row.try_get::<Option<i64>, _>("limit_ends_at")?.zip(row.try_get("limit_is_over")?);
    let (restore_point, cut_off) =
        row.try_get::<Option<&str>, _>("restore")?.and_then(super::restore::decode).unzip();
    let details = Details {
        context_size: row.try_get("context_size")?,
        limit: limit.map(|(until, is_over)| Limit { until: Moment(until), is_over }),
        start: (row.try_get::<Option<&str>, _>("restore")?.zip(row.try_get("agent").ok()))
            .and_then(|(point, agent)| starts::from_restore_point(agent, point)),
        restore_point,
        cut_off: cut_off.flatten(),
        ..Details::default()
    };
    Ok((row.try_get("id")?, details))
}

/// Those that migration 5 added.
pub fn start_and_prompts(row: &SqliteRow) -> Result<(String, Details), Error> {
    let lost = row.try_get::<Option<u32>, _>("lost_prompts")?.zip(row.try_get("prompts_lost_at")?);
    let lost_sources = row.try_get::<Option<&str>, _>("blindness")?.unwrap_or_default();
    let details = Details {
        blindness: lost_sources.split(' ').filter_map(LostSource::from_word).collect(),
        start: row.try_get::<Option<&str>, _>("start")?.map(starts::decode),
        queued: row.try_get::<Option<u32>, _>("queued")?.unwrap_or_default(),
        lost_prompts: lost.map(|(count, at)| LostPrompts { count, at: Moment(at) }),
        ..Details::default()
    };
    Ok((row.try_get("id")?, details))
}

/// A database that a full disk keeps from being migrated has no such column.
fn added<T: for<'r> Decode<'r, Sqlite> + Type<Sqlite>>(row: &SqliteRow, column: &str) -> Option<T> {
    row.try_get::<Option<T>, _>(column).ok().flatten()
}

pub fn turn_record(row: &SqliteRow) -> Result<TurnRecord, Error> {
    turn_with(row, TurnKind::from_word, Outcome::from_word)
}

/// For a report, which writes nothing back: an unknown kind or outcome does not cost a turn its time.
pub fn reported_turn(row: &SqliteRow) -> Result<TurnRecord, Error> {
    turn_with(
        row,
        |kind| TurnKind::from_word(kind).or(Some(TurnKind::Prompted)),
        |outcome| Outcome::from_word(outcome).or(Some(Outcome::Ended)),
    )
}

fn turn_with(
    row: &SqliteRow,
    kind: fn(&str) -> Option<TurnKind>,
    outcome: fn(&str) -> Option<Outcome>,
) -> Result<TurnRecord, Error> {
    let end = || -> Result<End, Error> {
        let reason = row.try_get::<Option<String>, _>("failure_reason")?;
        Ok(End {
            outcome: word(row, "outcome", outcome)?,
            at: moment(row, "phase_at")?,
            failure: reason.map(|reason| Failure { reason, message: None }),
            presumed: row.try_get("presumed")?,
        })
    };
    let phase = match row.try_get("phase")? {
        "working" => Phase::Working,
        "closing" => Phase::Closing(end()?),
        "held" => Phase::Held { since: moment(row, "phase_at")? },
        "done" => Phase::Done(end()?),
        _ => return Err(Error::Unknown("phase")),
    };
    let waits = added::<String>(row, "waits").and_then(|json| serde_json::from_str(&json).ok());
    let waits: Vec<(u64, u64)> = waits.unwrap_or_default();
    let usage = |(input_tokens, output_tokens)| v1::Usage {
        input_tokens,
        output_tokens,
        cost_micro_usd: added(row, "cost_micro_usd"),
    };
    let turn = Turn {
        id: TurnId(row.try_get("id")?),
        kind: word(row, "kind", kind)?,
        keys: row.try_get::<&str, _>("agent_ids")?.lines().map(str::to_owned).collect(),
        started_at: moment(row, "started_at")?,
        phase,
        waited: Duration::from_millis(row.try_get("waited_ms")?),
        waits: waits
            .into_iter()
            .map(|(from, to)| Duration::from_millis(from)..Duration::from_millis(to))
            .collect(),
        asleep: Duration::from_millis(row.try_get("asleep_ms")?),
        logged: row.try_get("logged")?,
    };
    Ok(TurnRecord {
        turn,
        session: row.try_get("session")?,
        agent: row.try_get("agent")?,
        project: row.try_get("project")?,
        branch: added(row, "branch"),
        folder: added(row, "folder"),
        cwd: added(row, "cwd"),
        usage: added(row, "input_tokens").zip(added(row, "output_tokens")).map(usage),
    })
}

pub fn request(row: &SqliteRow) -> Result<Request, Error> {
    let fingerprint = row.try_get::<Option<i64>, _>("fingerprint")?.map(|bits| bits as u64);
    Ok(Request {
        id: RequestId(row.try_get("id")?),
        ask: Ask {
            kind: word(row, "kind", RequestKind::from_word)?,
            tool: row.try_get("tool")?,
            summary: row.try_get("summary")?,
            body: None,
            held_hook_id: None,
            questions: Vec::new(),
        },
        call: Call { id: row.try_get("call_id")?, fingerprint },
        subagent: row.try_get("subagent")?,
        asked_at: moment(row, "asked_at")?,
        seen: row.try_get("seen")?,
        dismissed: row.try_get("dismissed")?,
        // A request is committed together with its alert.
        announced: true,
    })
}

pub fn task(row: &SqliteRow) -> Result<Task, Error> {
    Ok(Task { id: row.try_get("id")?, kind: word(row, "kind", TaskKind::from_word)? })
}

pub fn alert(row: &SqliteRow) -> Result<Alert, Error> {
    Ok(Alert {
        id: AlertId(row.try_get("id")?),
        session: SessionId(row.try_get("session")?),
        kind: word(row, "kind", AlertKind::from_word)?,
        request: row.try_get::<Option<String>, _>("request")?.map(RequestId),
        at: moment(row, "raised_at")?,
    })
}

pub fn mute(row: &SqliteRow) -> Result<v1::Mute, Error> {
    let scope = match row.try_get("scope")? {
        "everything" => Scope::Everything(true),
        "project" => Scope::Project(row.try_get("name")?),
        "session" => Scope::Session(row.try_get("name")?),
        _ => return Err(Error::Unknown("scope")),
    };
    Ok(v1::Mute {
        scope: Some(scope),
        end_time: row.try_get::<Option<i64>, _>("ends_at")?.map(time::timestamp),
    })
}

pub fn mirrored(row: &SqliteRow) -> Result<v1::Session, Error> {
    prost::Message::decode(row.try_get::<&[u8], _>("session")?)
        .map_err(|_| Error::Unknown("remote session"))
}

pub fn follow_up(row: &SqliteRow) -> Result<(FollowUp, Moment), Error> {
    Ok((
        FollowUp { need: row.try_get("need")?, stage: word(row, "stage", Stage::from_word)? },
        moment(row, "told_at")?,
    ))
}
