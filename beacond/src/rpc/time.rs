//! Turns as history and as time records.

use beacon_core::Moment;
use beacon_proto::v1::*;
use beacon_system::text;
use futures_util::{StreamExt, stream};
use jiff::tz::TimeZone;

use super::{Reply, Service, Stream};
use crate::base::api_error::invalid;
use crate::convert::view;
use crate::store::{TurnQuery, TurnReader};
use crate::time::{self, Tally};

impl Service {
    pub async fn list_turns(&self, request: ListTurnsRequest) -> Reply<ListTurnsResponse> {
        forward!(self, request);
        let ListTurnsRequest { page_size, page_token, session } = request;
        let limit = if page_size == 0 { 100 } else { page_size.min(1000) };
        let before = page_token
            .split_once('.')
            .and_then(|(at, id)| Some((Moment(at.parse().ok()?), id.to_owned())));
        if before.is_none() && !page_token.is_empty() {
            return Err(invalid("the page token is not one that ListTurns gave"));
        }
        let failed = |error| self.engine.query_failed(error);
        let mut reader = TurnReader::open(&self.actions.database).await.map_err(failed)?;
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
            project: time::present_name(&record.site(), &self.actions.folders),
            session: record.session,
            agent: record.agent,
        };
        let turns = records.into_iter().map(record).collect();
        Ok(ListTurnsResponse { turns, next_page_token: next.unwrap_or_default() })
    }

    pub async fn export_time(
        &self,
        request: ExportTimeRequest,
    ) -> Reply<Stream<ExportTimeResponse>> {
        let entries = self.actions.time_entries(request).await?;
        let pages = stream::try_unfold(entries, async |mut source| {
            let entries = source.page().await?;
            Ok((!entries.is_empty()).then_some((ExportTimeResponse { entries }, source)))
        });
        Ok(pages.boxed())
    }

    pub async fn list_projects(&self, _: ListProjectsRequest) -> Reply<ListProjectsResponse> {
        let failed = |error| self.engine.query_failed(error);
        let mut reader = TurnReader::open(&self.actions.database).await.map_err(failed)?;
        Ok(time::catalogue(&mut reader, &self.engine, &self.actions.folders).await?.list())
    }

    pub async fn get_stats(&self, request: GetStatsRequest) -> Reply<GetStatsResponse> {
        let zone = match request.time_zone.as_str() {
            "" => TimeZone::system(),
            name => TimeZone::get(name)
                .or_else(|_| TimeZone::posix(name))
                .map_err(|_| invalid(format!("`{}` is no time zone", text::fit(name, 60))))?,
        };
        let mut tally =
            Tally::new(&request.filter.clone().unwrap_or_default(), request.grouping(), zone);
        let mut entries = self
            .actions
            .time_entries(ExportTimeRequest { filter: request.filter, overlapping: true })
            .await?;
        while let page @ [_, ..] = &entries.page().await?[..] {
            for entry in page {
                tally.add(entry);
            }
        }
        Ok(tally.finish())
    }

    pub async fn mark_logged(&self, request: MarkLoggedRequest) -> Reply<MarkLoggedResponse> {
        let changed = match request.filter {
            _ if !request.turns.is_empty() => {
                self.actions.mark_logged(&request.turns, request.undo).await?
            }
            Some(filter) => self.actions.mark_logged_by(filter, request.undo).await?,
            None => return Err(invalid("turns or a filter are needed")),
        };
        Ok(MarkLoggedResponse { changed })
    }
}
