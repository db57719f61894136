//! One job at a time that nobody waits for, on a thread of its own.
//! Invariant: a process does not end while the job is inside a driver.

use crate::{Process, lock};
use std::sync::{Mutex, OnceLock};
use std::thread::JoinHandle;

/// The process that has started jobs. A forked child has neither their threads nor their driver.
static OWNER: OnceLock<Process> = OnceLock::new();
static WORKER: Mutex<Worker> = Mutex::new(Worker { job: None, is_exiting: false });

struct Worker {
    job: Option<JoinHandle<()>>,
    is_exiting: bool,
}

fn is_owner() -> bool {
    *OWNER.get_or_init(Process::current) == Process::current()
}

/// Gives whether the job was started. It is not while another runs.
pub fn start(job: impl FnOnce() + Send + 'static) -> bool {
    let Some(mut worker) = is_owner().then(|| lock(&WORKER)) else { return false };
    if worker.is_exiting || worker.job.as_ref().is_some_and(|earlier| !earlier.is_finished()) {
        return false;
    }
    worker.job = std::thread::Builder::new().name("aclspv compiler".into()).spawn(job).ok();
    worker.job.is_some()
}

/// Makes `exit` wait for the job, before it runs any clean-up that has been registered so far.
pub fn finish_at_exit() {
    // Windows stops all threads before it cleans up.
    #[cfg(unix)]
    {
        extern "C" fn finish() {
            if is_owner() {
                let last = std::mem::replace(&mut *lock(&WORKER), Worker { job: None, is_exiting: true });
                _ = last.job.map(JoinHandle::join);
            }
        }
        #[allow(unsafe_code)]
        // SAFETY: the handler takes nothing, and does not unwind.
        let _ = unsafe { libc::atexit(finish) };
    }
}
