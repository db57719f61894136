//! Spreads the batches of a launch over threads.
//! Invariant: batches are claimed in order, so the fault that is reported is the first, however many threads run.
//! Without a limit on steps, the machine's cores decide how wide a batch is, and so which of several faults that is.

use crate::bind::Plan;
use crate::code::{Function, Program};
use crate::machine::batch::Batches;
use crate::machine::{Job, Machine};
use crate::watch::{self, Difference, Watchers};
use crate::{Outcome, Progress, Settings, pool};
use aclspv_common::Instant;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_device::{Grid, lock};
use aclspv_ir::eval::CHUNK;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

/// The most batches that a thread claims at once. Neighbours tend to share cache lines and pages.
const MAX_CLAIM: u64 = 64;
/// The most local memory that the groups of one batch may have together.
const MAX_SHARED_BYTES: u64 = 1 << 20;
/// What the registers and the private memory of a widened batch may take. It is the size of a usual level 2 cache.
const MAX_REGISTER_BYTES: u64 = 512 << 10;
/// Batches are widened only as far as this many remain, for the threads to share.
const MIN_WIDE_BATCHES: u64 = 64;
/// A machine with few cores needs only this many for each.
const BATCHES_PER_CORE: u64 = 8;
/// Without a loop, this many instructions take less time than a helper needs to wake. Such code needs no sharing.
const BRIEF_CODE: usize = 256;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// A launch that takes less than this is over before a helper would have woken.
const HELP_THRESHOLD: Duration = Duration::from_micros(60);

/// How long one thread took for a batch when the kernel last ran, in nanoseconds. It is 0 before the first run.
#[derive(Default)]
pub struct Pace(AtomicU64);

/// What one thread has found. A fault and a stray access each come with the number of their batch.
#[derive(Default)]
struct Share {
    fault: Option<(u64, Diagnostic)>,
    stray: Option<(u64, Loc)>,
    results: Vec<u64>,
    batches: u32,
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
    // Each group in a batch has its own local memory, so no access to that is the same in all lanes, which is slower.
    // That pays only for groups that would otherwise leave most of a chunk of lanes empty.
    let keeps_to_itself = plan.cooperates && (grid.group_size() > CHUNK as u64 || settings.is_watched());
    let is_followed = settings.profile || settings.debugger.is_some();
    if keeps_to_itself || program.has_collectives || program.waits || plan.printf.is_some() || is_followed {
        return 1;
    }
    let words = program.functions.iter().map(Function::private_words).sum::<u64>() + plan.private_words.len() as u64;
    let by_private = plan.lanes_that_fit(words) / grid.group_size();
    if plan.cooperates { by_private.min(MAX_SHARED_BYTES / plan.owned_bytes.max(1)) } else { by_private }
}

/// How many work-groups a batch should be widened to, so that more lanes share the cost of each instruction.
/// It is 1 where a kernel or a watcher could tell the difference.
pub fn groups_worth_joining(program: &Program, plan: &Plan, batches: Batches, settings: &Settings) -> u64 {
    if plan.cooperates || program.may_poll || settings.is_watched() {
        return 1;
    }
    let words = |function: &Function| function.slots.len() as u64 + function.private_words();
    let group_bytes = 4 * batches.group_size as u64 * program.functions.iter().map(words).sum::<u64>().max(1);
    let is_brief = !program.has_loops && program.code.len() <= BRIEF_CODE;
    let remaining = match settings.max_steps {
        _ if is_brief => 1,
        0 => MIN_WIDE_BATCHES.min(BATCHES_PER_CORE * *pool::CORES as u64),
        // A limit blames whichever lane of a batch passes it first, and that must not depend on the machine.
        _ => MIN_WIDE_BATCHES,
    };
    (MAX_REGISTER_BYTES / group_bytes).min(batches.groups / remaining)
}

/// `differences` are results whose last writes are to be found.
pub fn run(job: Job, pace: &Pace, differences: &[Difference]) -> Result<Outcome> {
    let Job { settings, batches, plan, .. } = job;
    // What is watched or printed comes in the order of the groups.
    let threads = match settings.threads {
        _ if settings.is_watched() || plan.printf.is_some() || batches.count() == 1 => 1,
        0 => *pool::CORES,
        threads => threads,
    };
    let (threads, end) = (batches.count().min(threads as u64), AtomicU64::new(batches.count()));
    let schedule = Schedule { job, threads, next: AtomicU64::new(0), end };
    let machine = Machine::new(job, threads > 1);
    let mut watchers = watch::all(&machine, differences)?;
    let expected = Duration::from_nanos(pace.0.load(Relaxed).saturating_mul(batches.count()));
    let is_short = !job.program.waits && !expected.is_zero() && expected < HELP_THRESHOLD;
    let shares = Mutex::new(Vec::new());
    let help = || {
        let share = schedule.work(Machine::new(job, true), &mut Vec::new(), None, &mut || {});
        lock(&shares).push(share);
    };
    let own = pool::with_helpers(threads as usize - 1, &help, |invite| {
        let start = Instant::now();
        if !is_short {
            invite();
        }
        // The same kernel may take far longer on other data.
        let mut is_alone = is_short;
        let share = schedule.work(machine, &mut watchers, settings.progress, &mut || {
            if is_alone && start.elapsed() > HELP_THRESHOLD {
                is_alone = false;
                invite();
            }
        });
        pace.0.store((start.elapsed() / share.batches.max(1)).as_nanos().max(1) as u64, Relaxed);
        share
    });
    let mut shares = std::mem::take(&mut *lock(&shares));
    shares.push(own);

    Ok(gather(shares, watchers, settings))
}

/// Of the threads' faults and stray accesses, only those of the earliest batch are reported.
fn gather(shares: Vec<Share>, watchers: Watchers, settings: &Settings) -> Outcome {
    let mut outcome = Outcome::default();
    watchers.into_iter().for_each(|watcher| watcher.finish(&mut outcome));
    if let Some((_, loc)) = shares.iter().filter_map(|share| share.stray).min()
        && !settings.check
    {
        let message = "an access was out of bounds: it read zeros, or wrote nothing";
        let warning = Diagnostic::warning("out-of-bounds", loc, message).help("run with --check to see them all");
        outcome.diagnostics.push(warning);
    }
    if let Some((_, fault)) = shares.iter().filter_map(|share| share.fault.as_ref()).min_by_key(|fault| fault.0) {
        outcome.diagnostics.push(fault.clone());
    }
    outcome.results.extend(shares.into_iter().flat_map(|share| share.results));
    outcome
}

impl Schedule<'_> {
    fn work(
        &self,
        mut machine: Machine,
        watchers: &mut Watchers,
        progress: Option<Progress>,
        after_batch: &mut dyn FnMut(),
    ) -> Share {
        let Job { program, batches, settings, .. } = self.job;
        let (mut share, mut reported) = (Share::default(), Instant::now());
        // A group that waits for the one before must not be queued in front of it.
        let claim = if program.waits { 1 } else { (batches.count() / (16 * self.threads)).clamp(1, MAX_CLAIM) };
        let claims = std::iter::repeat_with(|| self.next.fetch_add(claim, Relaxed));
        for batch in claims.flat_map(|first| first..first + claim).take_while(|&batch| batch < self.end.load(Relaxed)) {
            let go_on = settings.check_cancellation(Loc::UNKNOWN);
            if let Err(fault) = go_on.and_then(|()| machine.run(batches.at_turn(batch), watchers)) {
                self.end.fetch_min(batch, Relaxed);
                share.fault = Some((batch, fault));
                break;
            }
            share.batches = share.batches.saturating_add(1);
            after_batch();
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
