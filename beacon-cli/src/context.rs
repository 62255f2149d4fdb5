//! What every command works with.

use std::time::Duration;

use beacon_proto::Paths;
use beacon_proto::client::{self, Client, ConnectError};

use crate::error::Result;
use crate::output;

/// Longer than anything that the daemon itself waits for.
const DEADLINE: Duration = Duration::from_secs(30);

const PULSE: Duration = Duration::from_secs(2);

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
        tokio::time::timeout(DEADLINE, self.call_at_length(call))
            .await
            .map_err(|_| ConnectError::Silent)?
    }

    /// As [`Context::call`], for work that grows with history. A daemon that has frozen still ends it.
    pub async fn call_at_length<T>(
        &self,
        call: impl AsyncFnOnce(&mut Client) -> tonic::Result<tonic::Response<T>>,
    ) -> Result<T> {
        let mut client = client::connect_or_start(&self.paths).await?;
        tokio::select! {
        answer = call(&mut client) => Ok(answer?.into_inner()),
        () = self.frozen() => Err(ConnectError::Silent.into()),
        }
    }

    /// Returns once the daemon has stopped answering.
    pub async fn frozen(&self) {
        loop {
            tokio::time::sleep(PULSE).await;
            if matches!(client::ping(&self.paths).await, Err(ConnectError::Silent)) {
                return;
            }
        }
    }

    /// Prints a one-line result in the form that was asked for.
    pub fn tell(&self, json: serde_json::Value, line: impl AsRef<str>) {
        if self.json { output::json(&json) } else { output::say(line) }
    }
}
