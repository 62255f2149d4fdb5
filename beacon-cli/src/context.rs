//! What every command works with.

use std::time::Duration;

use beacon_proto::Paths;
use beacon_proto::client::{self, Client, ConnectError};

use crate::error::Result;
use crate::output;

/// Longer than anything that the daemon itself waits for.
const DEADLINE: Duration = Duration::from_secs(15);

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
        let mut client = client::connect_or_start(&self.paths).await?;
        let answer = tokio::time::timeout(DEADLINE, call(&mut client)).await;
        Ok(answer.map_err(|_| ConnectError::Silent)??.into_inner())
    }

    /// Prints a one-line result in the form that was asked for.
    pub fn tell(&self, json: serde_json::Value, line: impl AsRef<str>) {
        if self.json { output::json(&json) } else { output::say(line) }
    }
}
