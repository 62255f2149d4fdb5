//! Remote hosts, from either end.

use beacon_core::SessionId;
use beacon_proto::v1::*;

use super::{Reply, Service};

impl Service {
    pub async fn add_host(&self, request: AddHostRequest) -> Reply<AddHostResponse> {
        self.config.reload().await;
        Ok(AddHostResponse { host: Some(self.remotes.add(request).await?) })
    }

    pub async fn list_hosts(&self, _: ListHostsRequest) -> Reply<ListHostsResponse> {
        Ok(ListHostsResponse { hosts: self.remotes.mirrors.hosts() })
    }

    pub async fn remove_host(&self, request: RemoveHostRequest) -> Reply<RemoveHostResponse> {
        self.remotes.remove(&request.name).await.map(|()| RemoveHostResponse {})
    }

    pub async fn mark_clients(&self, request: MarkClientsRequest) -> Reply<MarkClientsResponse> {
        Ok(MarkClientsResponse {
            clients: self.actions.mark_clients(&SessionId(request.session), &request.mark).await?,
        })
    }
}
