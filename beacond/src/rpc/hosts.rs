//! Remote hosts, from either end.

use beacon_core::SessionId;
use beacon_proto::v1::*;

use super::{Reply, Service};

impl Service {
    pub(super) async fn add_host(&self, request: AddHostRequest) -> Reply<AddHostResponse> {
        self.config.reload().await;
        Ok(AddHostResponse { host: Some(self.remotes.add(request).await?) })
    }

    pub(super) async fn list_hosts(&self, _: ListHostsRequest) -> Reply<ListHostsResponse> {
        Ok(ListHostsResponse { hosts: self.remotes.mirrors.hosts() })
    }

    pub(super) async fn remove_host(
        &self,
        request: RemoveHostRequest,
    ) -> Reply<RemoveHostResponse> {
        self.remotes.remove(&request.name).await.map(|()| RemoveHostResponse {})
    }

    pub(super) async fn mark_clients(
        &self,
        request: MarkClientsRequest,
    ) -> Reply<MarkClientsResponse> {
        Ok(MarkClientsResponse {
            clients: self.actions.mark_clients(&SessionId(request.session), &request.mark).await?,
        })
    }
}
