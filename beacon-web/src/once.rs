//! Does each deed once, however often a tap or a retry asks for it.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use axum::http::StatusCode;
use beacon_system::secret;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};

use crate::guard::Refusal;

const REMEMBERED: usize = 512;
const MAX_KEY_BYTES: usize = 128;

/// A sentence for the person.
type Outcome = Result<&'static str, Refusal>;

pub struct Done {
    /// Every key starts with this, so that one from before a restart is known as such.
    pub run: String,
    deeds: Mutex<VecDeque<(String, Shared<BoxFuture<'static, Outcome>>)>>,
}

impl Done {
    pub fn new() -> Done {
        Done { run: secret(), deeds: Mutex::default() }
    }

    /// The deed goes on if the phone hangs up.
    pub async fn once(
        &self,
        key: String,
        deed: impl Future<Output = Outcome> + Send + 'static,
    ) -> Outcome {
        let unknown = || {
            let why = "Beacon has restarted, so this may or may not have been done; look, and then try again";
            Refusal::new(StatusCode::CONFLICT, why)
        };
        if !key.starts_with(&self.run) || key.len() > MAX_KEY_BYTES {
            return Err(unknown());
        }
        let outcome = {
            let mut deeds = self.deeds.lock().unwrap_or_else(PoisonError::into_inner);
            let known =
                deeds.iter().find(|(own, _)| *own == key).map(|(_, outcome)| outcome.clone());
            known.unwrap_or_else(|| {
                let outcome =
                    tokio::spawn(deed).map(move |done| done.unwrap_or_else(|_| Err(unknown())));
                let outcome = outcome.boxed().shared();
                deeds.push_front((key, outcome.clone()));
                deeds.truncate(REMEMBERED);
                outcome
            })
        };
        outcome.await
    }
}
