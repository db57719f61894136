//! Spreads the batches of a launch over threads.
//! Invariant: batches are claimed in order, so the fault that is reported is the first, however many threads run.

use crate::bind::Plan;
use crate::code::{Function, Program};
use crate::machine::{Job, Machine};
use crate::watch::{self, Watchers};
use crate::{Outcome, Progress, Settings};
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::Grid;
use aclspv_common::{Diagnostic, Loc};
use aclspv_ir::eval::CHUNK;
use std::panic::resume_unwind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// The most batches that a thread claims at once. Neighbours tend to share cache lines and pages.
const MAX_CLAIM: u64 = 64;
/// The most local memory that the groups of one batch may have together.
const MAX_SHARED_BYTES: u64 = 1 << 20;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// What one thread has found. Faults come with their batch.
#[derive(Default)]
struct Share {
    fault: Option<(u64, Diagnostic)>,
    stray: Option<(u64, Loc)>,
    results: Vec<u64>,
}

struct Schedule<'a> {
    job: Job<'a>,
    threads: u64,
    next: AtomicU64,
    /// The batches before this are to be run. A fault lowers it.
    end: AtomicU64,
}

/// The most work-groups that may share a batch.
pub fn groups_at_once(program: &Program, plan: &Plan, grid: Grid, settings: &Settings) -> u64 {
    // With several groups no address in local memory is the same in all lanes, which only tiny groups make up for.
    let keeps_to_itself = program.cooperates && (grid.group_size() > CHUNK as u64 || settings.is_watched());
    if keeps_to_itself || program.has_collectives || program.waits || plan.printf.is_some() {
        return 1;
    }
    let words = program.functions.iter().map(Function::private_words).sum::<u64>() + plan.private_words.len() as u64;
    let by_private = plan.lanes_that_fit(words) / grid.group_size();
    if program.cooperates { by_private.min(MAX_SHARED_BYTES / plan.owned_bytes.max(1)) } else { by_private }
}

pub fn run(job: Job) -> Result<Outcome> {
    let Job { settings, batches, plan, .. } = job;
    // What is watched or printed comes in the order of the groups.
    let threads = match settings.threads {
        _ if settings.is_watched() || plan.printf.is_some() || batches.count() == 1 => 1,
        0 => std::thread::available_parallelism().map_or(1, usize::from),
        threads => threads,
    };
    let (threads, end) = (batches.count().min(threads as u64), AtomicU64::new(batches.count()));
    let schedule = Schedule { job, threads, next: AtomicU64::new(0), end };
    let machine = Machine::new(job, threads > 1);
    let mut watchers = watch::all(&machine)?;
    let shares = std::thread::scope(|scope| {
        let help = || schedule.work(Machine::new(job, true), &mut Vec::new(), None);
        // A thread that cannot be started leaves its work to the others.
        let helpers: Vec<_> =
            (1..threads).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, help).ok()).collect();
        let mut shares = vec![schedule.work(machine, &mut watchers, settings.progress)];
        shares.extend(helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic))));
        shares
    });

    let mut outcome = Outcome::default();
    watchers.into_iter().for_each(|watcher| watcher.finish(&mut outcome));
    let stray = shares.iter().filter_map(|share| share.stray).min().filter(|_| !settings.check);
    outcome.diagnostics.extend(stray.map(|(_, loc)| {
        let message = "an access was out of bounds: it read zeros, or wrote nothing";
        Diagnostic::warning("out-of-bounds", loc, message).help("run with --check to see them all")
    }));
    let fault = shares.iter().filter_map(|share| share.fault.as_ref()).min_by_key(|fault| fault.0);
    outcome.diagnostics.extend(fault.map(|fault| fault.1.clone()));
    outcome.results.extend(shares.into_iter().flat_map(|share| share.results));
    Ok(outcome)
}

impl Schedule<'_> {
    fn work(&self, mut machine: Machine, watchers: &mut Watchers, progress: Option<Progress>) -> Share {
        let Job { program, batches, .. } = self.job;
        let (mut share, mut reported) = (Share::default(), Instant::now());
        // A group that waits for the one before must not be queued in front of it.
        let claim = if program.waits { 1 } else { (batches.count() / (16 * self.threads)).clamp(1, MAX_CLAIM) };
        let claims = std::iter::repeat_with(|| self.next.fetch_add(claim, Relaxed));
        for batch in claims.flat_map(|first| first..first + claim).take_while(|&batch| batch < self.end.load(Relaxed)) {
            if let Err(fault) = machine.run(batch, watchers) {
                self.end.fetch_min(batch, Relaxed);
                share.fault = Some((batch, fault));
                break;
            }
            if batch == 0 && machine.alive.contains(0) {
                share.results = machine.results();
            }
            if let Some(progress) = progress.filter(|_| reported.elapsed() >= PROGRESS_INTERVAL) {
                reported = Instant::now();
                progress(((batch + 1) * batches.groups_each as u64).min(batches.groups), batches.groups);
            }
        }
        Share { stray: machine.stray, ..share }
    }
}
