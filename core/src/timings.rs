//! The waits that several rules share.

use std::time::Duration;

/// How long after an end a queued prompt may still start the next turn.
pub(crate) const END_DEBOUNCE: Duration = Duration::from_millis(400);
/// How long to wait for a source that should confirm an end, and may have broken.
pub(crate) const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(3);
