//! Has the allocator give large blocks back.
#![allow(unsafe_code)]

/// Left alone, glibc raises both thresholds to the largest block that it has freed. One large request would then leave
/// its copies in each thread's heap for good.
pub fn return_large_blocks() {
    #[cfg(target_env = "gnu")]
    for (threshold, bytes) in [(libc::M_MMAP_THRESHOLD, 512 << 10), (libc::M_TRIM_THRESHOLD, 2 << 20)] {
        // SAFETY: it takes two integers, and is called before the process has a second thread.
        unsafe { libc::mallopt(threshold, bytes) };
    }
}
