//! Lets in the daemon's own user, and sends a peer in a sandbox to a door that only takes reports.

use std::io;
use std::sync::Arc;

use beacon_proto::Reason;
use beacon_proto::v1::beacon_service_server::BeaconServiceServer;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::server::UdsConnectInfo;

use super::Service;
use crate::base::api_error::ApiError;
use crate::observe::guests;

/// The handlers that a guest may call, besides the one for reports.
const OPEN_TO_GUESTS: [&str; 2] = ["ping", "await_answer"];

pub struct Door {
    pub service: Arc<Service>,
    is_for_guests: bool,
}

impl Door {
    pub fn admit(&self, handler: &str) -> Result<(), ApiError> {
        if !self.is_for_guests || OPEN_TO_GUESTS.contains(&handler) {
            return Ok(());
        }
        let message =
            "a program in a sandbox may only report, since all else would be a way out of it";
        Err(ApiError::new(Reason::NotPermitted, message, "run this outside the sandbox"))
    }

    /// The pid of the sender, if it is a guest. It is 0, which no process has, if it is not known.
    pub fn guest<T>(&self, request: &tonic::Request<T>) -> Option<u32> {
        let peer = request.extensions().get::<UdsConnectInfo>().and_then(|it| it.peer_cred?.pid());
        self.is_for_guests.then(|| peer.unwrap_or_default().unsigned_abs())
    }
}

/// Returns only if serving fails.
pub async fn serve(listener: UnixListener, service: Service) -> io::Error {
    let service = Arc::new(service);
    let (to_own, own) = mpsc::unbounded_channel();
    let (to_guests, guests) = mpsc::unbounded_channel();
    let user = rustix::process::geteuid().as_raw();
    let sorting = async {
        loop {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                // The server decides which errors pass.
                Err(error) => {
                    let _ = to_own.send(Err(error));
                    tokio::task::yield_now().await;
                    continue;
                }
            };
            let Some(peer) = stream.peer_cred().ok().filter(|peer| peer.uid() == user) else {
                continue;
            };
            let pid = peer.pid().unwrap_or_default().unsigned_abs();
            if guests::is_guest(pid) {
                let _ = to_guests.send(Ok(stream));
            } else {
                service.actions.panes.learn_from(pid);
                let _ = to_own.send(Ok(stream));
            }
        }
    };
    let door = |is_for_guests| Door { service: service.clone(), is_for_guests };
    let served = tokio::select! {
        served = open(door(false), own) => served,
        served = open(door(true), guests) => served,
        served = sorting => served,
    };
    served.err().unwrap_or_else(|| io::Error::other("the socket closed"))
}

async fn open(
    door: Door,
    peers: mpsc::UnboundedReceiver<io::Result<UnixStream>>,
) -> io::Result<()> {
    let mut routes = tonic::service::Routes::builder();
    if !door.is_for_guests {
        let reflection = || {
            tonic_reflection::server::Builder::configure()
                .register_encoded_file_descriptor_set(beacon_proto::DESCRIPTORS)
        };
        routes.add_service(reflection().build_v1().map_err(io::Error::other)?);
        routes.add_service(reflection().build_v1alpha().map_err(io::Error::other)?);
    }
    routes.add_service(BeaconServiceServer::new(door));
    let server = tonic::transport::Server::builder().add_routes(routes.routes());
    server.serve_with_incoming(UnboundedReceiverStream::new(peers)).await.map_err(io::Error::other)
}
