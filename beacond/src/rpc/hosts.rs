//! Remote hosts, from either end.

use beacon_core::SessionId;
use beacon_proto::v1::*;

use super::errors::invalid;
use super::{Reply, Service};

impl Service {
    pub(super) async fn link(&self, request: AddHostRequest) -> Reply<AddHostResponse> {
        self.reload_settings().await;
        Ok(AddHostResponse { host: Some(self.remotes.add(request).await?) })
    }

    pub(super) async fn hosts(&self, _: ListHostsRequest) -> Reply<ListHostsResponse> {
        Ok(ListHostsResponse { hosts: self.remotes.mirrors.hosts() })
    }

    pub(super) async fn unlink(&self, request: RemoveHostRequest) -> Reply<RemoveHostResponse> {
        self.remotes.remove(&request.name).await.map(|()| RemoveHostResponse {})
    }

    pub(super) async fn mark(&self, request: MarkClientsRequest) -> Reply<MarkClientsResponse> {
        if request.mark.len() > 64 || !request.mark.bytes().all(|byte| byte.is_ascii_alphanumeric())
        {
            return Err(invalid("a mark is at most 64 letters and digits"));
        }
        Ok(MarkClientsResponse {
            clients: self.tmux.mark_clients(&SessionId(request.session), &request.mark).await?,
        })
    }
}
