//! Gives each worktree ports that no other has, and that nothing listens on.

use std::collections::HashSet;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::ops::Range;
use std::path::Path;

use beacon_proto::Reason;
use tokio::net::TcpSocket;

use super::Worktrees;
use crate::base::api_error::{ApiError, Result};
use crate::store::ledger::Record;

/// Below those that Linux and macOS hand out for outgoing connections.
const PORTS: Range<u16> = 20_000..30_000;

impl Worktrees {
    /// Gives it a port for each of these variables that has none, and saves it.
    pub async fn save_with_ports(&self, record: &mut Record, variables: &[String]) -> Result {
        let _held = self.lock_ports().await;
        let leased = self.records(|_| true).into_iter().flat_map(|it| it.ports.into_values());
        let leased = HashSet::<u16>::from_iter(leased);
        // Another user's daemon does not begin at the same one.
        let first = fastrand::u16(PORTS);
        let all = (first..PORTS.end).chain(PORTS.start..first);
        let mut free = all.filter(|port| !leased.contains(port) && is_free(*port));
        record.ports.retain(|variable, _| variables.contains(variable));
        for variable in variables {
            if !record.ports.contains_key(variable) {
                let none = || {
                    ApiError::new(Reason::CannotLaunch, "no port is free", "finish some worktrees")
                };
                record.ports.insert(variable.clone(), free.next().ok_or_else(none)?);
            }
        }
        self.save(record).await
    }

    /// Those of the worktree that holds this folder.
    pub fn port_variables(&self, folder: &Path) -> Vec<(String, String)> {
        let record = folder.ancestors().find_map(|top| self.record_of(top));
        record.map(|record| record.port_variables().collect()).unwrap_or_default()
    }
}

/// It binds for a moment, and never listens.
fn is_free(port: u16) -> bool {
    let bind = |address: SocketAddr| {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() };
        socket?.bind(address)
    };
    let addresses = [(Ipv4Addr::UNSPECIFIED, port).into(), (Ipv6Addr::UNSPECIFIED, port).into()];
    !addresses
        .into_iter()
        .any(|it| bind(it).is_err_and(|error| error.kind() == io::ErrorKind::AddrInUse))
}
