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
use crate::time::{Entries, Hosts, Projects, Tally};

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
            session: record.session,
            agent: record.agent,
            project: record.project,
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
        let mut names = BTreeSet::from_iter(reader.projects().await.map_err(failed)?);
        names.extend(
            Projects::new(reader.folders().await.map_err(failed)?, &self.intake.folders)
                .into_names(),
        );
        Ok(ListProjectsResponse { names: names.into_iter().collect() })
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
        let mut own = BTreeSet::new();
        let mut far = BTreeMap::<String, MarkLoggedRequest>::new();
        for turn in &turns {
            match remote::split(turn.trim()) {
                Some((id, host)) => {
                    far.entry(host.to_owned()).or_default().turns.push(id.to_owned())
                }
                None => {
                    own.insert(TurnId(turn.trim().to_lowercase()));
                }
            }
        }
        let hosts = filter
            .as_ref()
            .filter(|_| turns.is_empty())
            .map(|filter| Hosts::of(filter, &self.remotes));
        // A host that cannot be reached is found before anything is marked.
        for host in far.keys().chain(hosts.iter().flat_map(|hosts| &hosts.remote)) {
            self.remotes.call(host, async |daemon| daemon.ping(PingRequest {}).await).await?;
        }
        let mut changed = 0;
        if turns.is_empty() {
            let (filter, hosts) =
                filter.zip(hosts).ok_or_else(|| invalid("turns or a filter are needed"))?;
            let filter = Some(TimeFilter { hosts: Vec::new(), ..filter });
            far.extend(hosts.remote.into_iter().map(|host| {
                (host, MarkLoggedRequest { filter: filter.clone(), ..Default::default() })
            }));
            let mut entries = Entries::open(
                ExportTimeRequest { filter, overlapping: false },
                &self.database,
                &self.engine,
                &self.remotes,
                &self.intake.folders,
            )
            .await?;
            while hosts.local
                && let page @ [_, ..] = &entries.page().await?[..]
            {
                changed += self
                    .engine
                    .mark_logged(page.iter().map(|entry| TurnId(entry.id.clone())).collect(), !undo)
                    .await?;
            }
        } else {
            let failed = |error| self.engine.query_failed(error);
            let mut reader = TurnReader::open(&self.database).await.map_err(failed)?;
            for id in &own {
                if !reader.is_finished(id).await.map_err(failed)? {
                    let message = format!("no finished turn has the id `{}`", text::fit(&id.0, 60));
                    return Err(status(
                        Code::NotFound,
                        "TURN_NOT_FOUND",
                        message,
                        "`beacon export` gives the ids",
                    ));
                }
            }
            changed += self.engine.mark_logged(own, !undo).await?;
        }
        for (host, request) in far {
            let marked = self
                .remotes
                .call(&host, async |daemon| {
                    daemon.mark_logged(MarkLoggedRequest { undo, ..request }).await
                })
                .await?;
            changed = changed.saturating_add(marked.changed);
        }
        Ok(MarkLoggedResponse { changed })
    }
}
