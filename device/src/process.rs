//! Tells a forked child from its parent, whose threads and devices it does not have.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// This process, as opposed to its forked children. Each launch asks, so it costs no system call, as an id would.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process {
    forks: u32,
}

impl Process {
    pub fn current() -> Process {
        #[cfg(unix)]
        {
            extern "C" fn count_fork() {
                FORKS.fetch_add(1, Relaxed);
            }
            static WATCH: std::sync::Once = std::sync::Once::new();
            #[allow(unsafe_code)]
            // SAFETY: the handler only adds to an atomic, which a new child may do.
            WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(count_fork)) });
        }
        Process { forks: FORKS.load(Relaxed) }
    }
}
