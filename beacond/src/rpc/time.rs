//! Turns as history and as time records.

use std::collections::{BTreeMap, BTreeSet};

use beacon_core::{Moment, TurnId};
use beacon_proto::v1::*;
use beacon_system::text;
use futures_util::{StreamExt, stream};
use jiff::tz::TimeZone;
use tonic::Code;

use super::{Reply, Service, Stream};
use crate::api_error::{invalid, status};
use crate::convert::view;
use crate::remote;
use crate::store::{TurnQuery, TurnReader};
use crate::time::{self, Entries, Tally};

impl Service {
    pub(super) async fn list_turns(&self, request: ListTurnsRequest) -> Reply<ListTurnsResponse> {
        if let Some((own, host)) = remote::split(request.session()) {
            let far = ListTurnsRequest { session: Some(own.to_owned()), ..request.clone() };
            let mut page =
                self.remotes.call(host, async |daemon| daemon.list_turns(far).await).await?;
            for record in &mut page.turns {
                record.session = request.session().to_owned();
                if let Some(turn) = &mut record.turn {
                    turn.id = remote::qualify(&turn.id, host);
                }
            }
            return Ok(page);
        }
        let ListTurnsRequest { page_size, page_token, session } = request;
        let limit = if page_size == 0 { 100 } else { page_size.min(1000) };
        let before = page_token
            .split_once('.')
            .and_then(|(at, id)| Some((Moment(at.parse().ok()?), id.to_owned())));
        if before.is_none() && !page_token.is_empty() {
            return Err(invalid("the page token is not one that ListTurns gave"));
        }
        let failed = |error| self.engine.query_failed(error);
        let mut reader = TurnReader::open(&self.database).await.map_err(failed)?;
        let query = TurnQuery { session, before, limit: limit + 1 };
        let mut records = reader.turns(&query).await.map_err(failed)?;
        let more = records.len() > limit as usize;
        records.truncate(limit as usize);
        let next = records
            .last()
            .filter(|_| more)
            .map(|last| format!("{}.{}", last.turn.started_at.0, last.turn.id));
        let record = |record: crate::store::TurnRecord| TurnRecord {
            turn: Some(view::turn(&record.turn)),
            project: time::present_name(&record.site(), &self.intake.folders),
            session: record.session,
            agent: record.agent,
        };
        let turns = records.into_iter().map(record).collect();
        Ok(ListTurnsResponse { turns, next_page_token: next.unwrap_or_default() })
    }

    pub(super) async fn export_time(
        &self,
        request: ExportTimeRequest,
    ) -> Reply<Stream<ExportTimeResponse>> {
        let entries = Entries::open(
            request,
            &self.database,
            &self.engine,
            &self.remotes,
            &self.intake.folders,
        )
        .await?;
        let pages = stream::try_unfold(entries, async |mut source| {
            let entries = source.page().await?;
            Ok((!entries.is_empty()).then_some((ExportTimeResponse { entries }, source)))
        });
        Ok(pages.boxed())
    }

    pub(super) async fn list_projects(
        &self,
        _: ListProjectsRequest,
    ) -> Reply<ListProjectsResponse> {
        let failed = |error| self.engine.query_failed(error);
        let mut reader = TurnReader::open(&self.database).await.map_err(failed)?;
        Ok(time::catalogue(&mut reader, &self.engine, &self.intake.folders).await?.list())
    }

    pub(super) async fn get_stats(&self, request: GetStatsRequest) -> Reply<GetStatsResponse> {
        let zone = match request.time_zone.as_str() {
            "" => TimeZone::system(),
            name => TimeZone::get(name)
                .or_else(|_| TimeZone::posix(name))
                .map_err(|_| invalid(format!("`{}` is no time zone", text::fit(name, 60))))?,
        };
        let mut tally =
            Tally::new(&request.filter.clone().unwrap_or_default(), request.grouping(), zone);
        let mut entries = Entries::open(
            ExportTimeRequest { filter: request.filter, overlapping: true },
            &self.database,
            &self.engine,
            &self.remotes,
            &self.intake.folders,
        )
        .await?;
        while let page @ [_, ..] = &entries.page().await?[..] {
            for entry in page {
                tally.add(entry);
            }
        }
        Ok(tally.finish())
    }

    pub(super) async fn mark_logged(
        &self,
        request: MarkLoggedRequest,
    ) -> Reply<MarkLoggedResponse> {
        let MarkLoggedRequest { turns, filter, undo } = request;
        if !turns.is_empty() {
            return Ok(MarkLoggedResponse { changed: self.mark_turns(&turns, undo).await? });
        }
        let filter = Some(filter.ok_or_else(|| invalid("turns or a filter are needed"))?);
        let request = ExportTimeRequest { filter, overlapping: false };
        let mut entries = Entries::open(
            request,
            &self.database,
            &self.engine,
            &self.remotes,
            &self.intake.folders,
        )
        .await?;
        let mut changed = 0_u64;
        while let page @ [_, ..] = &entries.page().await?[..] {
            let ids =
                page.iter().filter(|entry| entry.logged == undo).map(|entry| entry.id.clone());
            changed = changed.saturating_add(self.mark_turns(&Vec::from_iter(ids), undo).await?);
        }
        Ok(MarkLoggedResponse { changed })
    }

    /// Gives how many were not so already.
    async fn mark_turns(&self, turns: &[String], undo: bool) -> Reply<u64> {
        let mut own = BTreeSet::new();
        let mut far = BTreeMap::<&str, Vec<String>>::new();
        for turn in turns {
            match remote::split(turn.trim()) {
                Some((id, host)) => far.entry(host).or_default().push(id.to_owned()),
                None => drop(own.insert(TurnId(turn.trim().to_lowercase()))),
            }
        }
        // A host that cannot be reached is found before anything is marked.
        for host in far.keys() {
            self.remotes.call(host, async |daemon| daemon.ping(PingRequest {}).await).await?;
        }
        let failed = |error| self.engine.query_failed(error);
        let mut reader = TurnReader::open(&self.database).await.map_err(failed)?;
        if let Some(id) = reader.first_unfinished(&own).await.map_err(failed)? {
            let message = format!("no finished turn has the id `{}`", text::fit(&id, 60));
            return Err(status(
                Code::NotFound,
                "TURN_NOT_FOUND",
                message,
                "`beacon export` gives the ids",
            ));
        }
        let mut changed = self.engine.mark_logged(own, !undo).await?;
        for (host, turns) in far {
            let request = MarkLoggedRequest { turns, filter: None, undo };
            let marked =
                self.remotes.call(host, async |daemon| daemon.mark_logged(request).await).await;
            let in_part = |error: tonic::Status| {
                let message = format!(
                    "{} changed, and then {host} failed: {}",
                    text::count(changed, "turn"),
                    error.message()
                );
                tonic::Status::with_details(error.code(), message, error.details().to_vec().into())
            };
            changed = changed.saturating_add(marked.map_err(in_part)?.changed);
        }
        Ok(changed)
    }
}
