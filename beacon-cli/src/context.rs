//! What every command works with.

use std::time::Duration;

use beacon_client::follow;
use beacon_proto::client::{self, Client, ConnectError};
use beacon_system::Paths;

use crate::error::Result;
use crate::output;

/// Longer than anything that the daemon itself waits for.
const CALL_DEADLINE: Duration = Duration::from_secs(30);

pub struct Context {
    pub paths: Paths,
    pub json: bool,
}

impl Context {
    /// Makes one call, and starts the daemon first if that is allowed.
    pub async fn call<T>(
        &self,
        call: impl AsyncFnOnce(&mut Client) -> tonic::Result<tonic::Response<T>>,
    ) -> Result<T> {
        tokio::time::timeout(CALL_DEADLINE, self.call_at_length(call))
            .await
            .map_err(|_| ConnectError::Silent)?
    }

    /// As [`Context::call`], for work that grows with history. A frozen daemon still ends it.
    pub async fn call_at_length<T>(
        &self,
        call: impl AsyncFnOnce(&mut Client) -> tonic::Result<tonic::Response<T>>,
    ) -> Result<T> {
        let mut client = client::connect_or_start(&self.paths).await?;
        tokio::select! {
            answer = call(&mut client) => Ok(answer?.into_inner()),
            () = follow::until_frozen(&self.paths) => Err(ConnectError::Silent.into()),
        }
    }

    /// Prints a one-line result in the form that was asked for.
    pub fn print_result(&self, json: serde_json::Value, line: impl AsRef<str>) {
        if self.json { output::json(&json) } else { output::say(line) }
    }
}
