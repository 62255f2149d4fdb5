//! Lets in the daemon's own user. A peer in a sandbox and the page each have a narrower door.

use std::any::Any;
use std::io;
use std::sync::Arc;

use beacon_proto::Reason;
use beacon_proto::v1::beacon_service_server::BeaconServiceServer;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::transport::server::UdsConnectInfo;

use super::{Service, device_rights};
use crate::base::api_error::ApiError;
use crate::observe::guests;

const OPEN_TO_GUESTS: [&str; 3] = ["report_event", "ping", "await_answer"];

pub type Peers = mpsc::UnboundedReceiver<io::Result<UnixStream>>;

#[derive(Clone, Copy, PartialEq)]
enum Visitor {
    Owner,
    Guest,
    Device,
}

pub struct Door {
    pub service: Arc<Service>,
    visitor: Visitor,
}

impl Door {
    pub fn admit(&self, handler: &str, request: &dyn Any) -> Result<(), ApiError> {
        let (message, hint) = match self.visitor {
            Visitor::Guest if !OPEN_TO_GUESTS.contains(&handler) => (
                "a program in a sandbox may only report, since all else would be a way out of it",
                "run this outside the sandbox",
            ),
            Visitor::Device if !device_rights::allow(request) => {
                ("a paired device may not do that", "do it at your desk")
            }
            _ => return Ok(()),
        };
        Err(ApiError::new(Reason::NotPermitted, message, hint))
    }

    /// The pid of the sender, if it is a guest. It is 0, which no process has, if it is not known.
    pub fn guest<T>(&self, request: &tonic::Request<T>) -> Option<u32> {
        let peer = request.extensions().get::<UdsConnectInfo>().and_then(|it| it.peer_cred?.pid());
        (self.visitor == Visitor::Guest).then(|| peer.unwrap_or_default().unsigned_abs())
    }
}

/// Returns only if serving fails.
pub async fn serve(listener: UnixListener, devices: Peers, service: Service) -> io::Error {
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
    let door = |visitor| Door { service: service.clone(), visitor };
    let served = tokio::select! {
        served = open(door(Visitor::Owner), own) => served,
        served = open(door(Visitor::Guest), guests) => served,
        served = open(door(Visitor::Device), devices) => served,
        served = sorting => served,
    };
    served.err().unwrap_or_else(|| io::Error::other("the socket closed"))
}

async fn open(door: Door, peers: Peers) -> io::Result<()> {
    let mut routes = tonic::service::Routes::builder();
    if door.visitor == Visitor::Owner {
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
