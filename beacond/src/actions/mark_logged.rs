//! Marking turns as logged, on any host.

use std::collections::{BTreeMap, BTreeSet};

use beacon_core::TurnId;
use beacon_proto::Reason;
use beacon_proto::v1::{ExportTimeRequest, MarkLoggedRequest, PingRequest, TimeFilter};
use beacon_system::text;

use crate::actions::Actions;
use crate::base::api_error::{ApiError, Result};
use crate::remote;
use crate::store::TurnReader;
use crate::time::Entries;

impl Actions {
    /// Gives how many were not so already.
    pub async fn mark_logged(&self, turns: &[String], undo: bool) -> Result<u64> {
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
            return Err(ApiError::new(
                Reason::TurnNotFound,
                message,
                "`beacon export` gives the ids",
            ));
        }
        let mut changed = self.engine.mark_logged(own, !undo).await?;
        for (host, turns) in far {
            let request = MarkLoggedRequest { turns, filter: None, undo };
            let marked =
                self.remotes.call(host, async |daemon| daemon.mark_logged(request).await).await;
            let opening =
                format!("{} changed, and then {host} failed: ", text::count(changed, "turn"));
            changed =
                changed.saturating_add(marked.map_err(|error| error.after(&opening))?.changed);
        }
        Ok(changed)
    }

    pub async fn mark_logged_by(&self, filter: TimeFilter, undo: bool) -> Result<u64> {
        let mut entries = self
            .time_entries(ExportTimeRequest { filter: Some(filter), overlapping: false })
            .await?;
        let mut changed = 0_u64;
        while let page @ [_, ..] = &entries.page().await?[..] {
            let ids =
                page.iter().filter(|entry| entry.logged == undo).map(|entry| entry.id.clone());
            changed = changed.saturating_add(self.mark_logged(&Vec::from_iter(ids), undo).await?);
        }
        Ok(changed)
    }

    pub async fn time_entries(&self, request: ExportTimeRequest) -> Result<Entries> {
        Entries::open(request, &self.database, &self.engine, &self.remotes, &self.folders).await
    }
}
