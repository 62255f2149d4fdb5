//! Keeps a long-lived program small under glibc, whose allocator holds on to what has been freed.
#![allow(unsafe_code)]

/// Otherwise each thread that ever ran leaves a heap of its own. Call it before any is started.
pub fn share_one_heap() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, and only sets a limit.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}

/// Gives the free pages of the heap back to the system.
pub fn give_back() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, and holds the allocator's own lock.
    unsafe {
        libc::malloc_trim(0);
    }
}
