//! Remote hosts, from either end.

use beacon_core::SessionId;
use beacon_proto::v1::*;

use super::{Reply, Service};
use crate::api_error::invalid;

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
        if request.mark.len() > 64 || !request.mark.bytes().all(|byte| byte.is_ascii_alphanumeric())
        {
            return Err(invalid("a mark is at most 64 letters and digits"));
        }
        Ok(MarkClientsResponse {
            clients: self.places.mark_clients(&SessionId(request.session), &request.mark).await?,
        })
    }
}
