//! Spreads independent jobs over threads. Invariant: results come in the order of the jobs, however long each takes.

use crate::Result;
use aclspv_common::deep_thread;
use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

/// Reading or writing this many bytes takes longer than starting a thread.
const LARGE_FILE: u64 = 512 << 10;

/// Whether files of these sizes are read or written sooner side by side.
pub fn are_worth_threads(sizes: impl Iterator<Item = u64>) -> bool {
    sizes.filter(|&size| size >= LARGE_FILE).count() > 1
}

/// The result of each job, or the first failure. Unless `is_parallel`, no thread is started.
pub fn try_map<Job: Sync, Done: Send>(
    jobs: &[Job],
    is_parallel: bool,
    work: impl Fn(&Job) -> Result<Done> + Sync,
) -> Result<Vec<Done>> {
    if !is_parallel {
        return jobs.iter().map(work).collect();
    }
    let mut all = Vec::new();
    in_order(jobs, None, work, |outcome| outcome.map(|done| all.push(done)))?;
    Ok(all)
}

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
