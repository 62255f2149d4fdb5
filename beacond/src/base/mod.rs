//! What every other module stands on.

pub mod api_error;
pub mod blocking;
pub mod child;
pub mod file_changes;
pub mod hang_up;
pub mod health;
pub mod http;
pub mod shell;
pub mod supervisor;
pub mod terminal_writes;

use beacon_core::Moment;

pub fn now() -> Moment {
    Moment(beacon_proto::time::now_ms())
}

/// Nothing that is kept behind a lock here can be left half changed by a panic.
pub fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
