//! Spreads independent jobs over threads. Invariant: results come in the order of the jobs, however long each takes.

use crate::Result;
use aclspv_common::deep_thread;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

/// Does `work` on each job and gives the results to `report`, until that fails. By default each core has a thread.
pub fn in_order<Job: Sync, Done: Send>(
    jobs: &[Job],
    threads: Option<NonZero<usize>>,
    work: impl Fn(&Job) -> Done + Sync,
    mut report: impl FnMut(Done) -> Result,
) -> Result {
    let threads = threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let next = AtomicUsize::new(0);
    let claim = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        Some((index, work(jobs.get(index)?)))
    };
    std::thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, threads.min(jobs.len())) {
            let serve = move || std::iter::from_fn(claim).try_for_each(|result| sender.send(result)).is_ok();
            // Where the system refuses a thread, the others take more jobs. Where it refuses all, this one does.
            _ = deep_thread().spawn_scoped(scope, serve);
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (index, result) in results.into_iter().chain(std::iter::from_fn(claim)) {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                report(result)?;
                due += 1;
            }
        }
        Ok(())
    })
}
