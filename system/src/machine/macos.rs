//! What tells one Mac from another.
#![allow(unsafe_code)]

use std::path::Path;

pub fn id() -> String {
    let mut uuid = [0_u8; 16];
    let wait = libc::timespec { tv_sec: 0, tv_nsec: 50_000_000 };
    // SAFETY: a UUID is 16 bytes, and both pointers outlive the call.
    unsafe { libc::gethostuuid(uuid.as_mut_ptr(), &wait) };
    format!("{:032x}", u128::from_be_bytes(uuid))
}

/// A Mac's name changes with its network, so it says nothing.
pub fn host() -> String {
    String::new()
}

pub fn pid_namespace() -> String {
    String::new()
}

pub(crate) fn is_on_network(folder: &Path) -> bool {
    rustix::fs::statfs(folder).is_ok_and(|found| found.f_flags & libc::MNT_LOCAL as u32 == 0)
}
