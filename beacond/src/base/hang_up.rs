//! Work that must not stop halfway when its caller hangs up.

use tokio::sync::watch;

use super::api_error::Result;

/// Tells the work that nobody waits for it any more, so that it can stop at a safe point.
#[derive(Clone)]
pub struct HangUp(watch::Receiver<()>);

impl HangUp {
    pub fn has_happened(&self) -> bool {
        self.0.has_changed().is_err()
    }

    pub async fn happens(&self) {
        let _ = self.0.clone().changed().await;
    }
}

pub async fn outlast_caller<T, F>(work: impl FnOnce(HangUp) -> F) -> Result<T>
where
    T: Send + 'static,
    F: Future<Output = Result<T>> + Send + 'static,
{
    let (_caller, hang_up) = watch::channel(());
    tokio::spawn(work(HangUp(hang_up))).await?
}
