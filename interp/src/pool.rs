//! The threads that help with launches. They are started once, and shared by all launches of the process.
//! Invariant: a launch never waits for a helper that has not started on it, so one endless kernel holds up no other.

use aclspv_device::{Process, lock};
use std::any::Any;
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Condvar, LazyLock, Mutex, PoisonError, RwLock};

pub static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// The pool, and the process that started it. A forked child has none of its threads, and starts its own.
static POOL: Mutex<Option<(Process, Arc<Pool>)>> = Mutex::new(None);

#[derive(Default)]
struct Pool {
    invitations: Mutex<VecDeque<Arc<Invitation>>>,
    has_invitations: Condvar,
}

struct Invitation {
    /// A helper holds the lock while it works. The launch takes the work away when it is done.
    work: RwLock<Option<&'static (dyn Fn() + Sync)>>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// Helpers that have been asked for. Dropping this waits for those that came, and sends the others away.
struct Invited(Arc<Pool>, Arc<Invitation>);

impl Pool {
    fn current() -> Arc<Pool> {
        let (mut current, process) = (lock(&POOL), Process::current());
        if let Some((_, pool)) = current.as_ref().filter(|(owner, _)| *owner == process) {
            return pool.clone();
        }
        let pool = Arc::<Pool>::default();
        for _ in 1..*CORES {
            let pool = pool.clone();
            // A thread that cannot be started leaves its work to the others.
            _ = std::thread::Builder::new().name("aclspv interpreter".into()).spawn(move || pool.serve());
        }
        current.insert((process, pool)).1.clone()
    }

    fn serve(&self) {
        loop {
            let waiting = self.has_invitations.wait_while(lock(&self.invitations), |all| all.is_empty());
            let Some(invitation) = waiting.unwrap_or_else(PoisonError::into_inner).pop_front() else { continue };
            let work = invitation.work.read().unwrap_or_else(PoisonError::into_inner);
            if let Some(Err(panic)) = work.map(|work| catch_unwind(AssertUnwindSafe(work))) {
                *lock(&invitation.panic) = Some(panic);
            }
        }
    }
}

impl Drop for Invited {
    fn drop(&mut self) {
        lock(&self.0.invitations).retain(|other| !Arc::ptr_eq(other, &self.1));
        *self.1.work.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

/// Runs `own` on this thread. It is handed a function that asks up to `helpers` other threads to run `help` meanwhile.
#[allow(unsafe_code)]
pub fn with_helpers<T>(helpers: usize, help: &(dyn Fn() + Sync), own: impl FnOnce(&mut dyn FnMut()) -> T) -> T {
    // SAFETY: helpers reach it only through the invitation, which `Invited` empties before this returns or unwinds.
    let help = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), &'static (dyn Fn() + Sync)>(help) };
    let mut invited = None;
    let outcome = own(&mut || {
        if invited.is_none() && helpers > 0 {
            let invitation = Arc::new(Invitation { work: RwLock::new(Some(help)), panic: Mutex::default() });
            let Invited(pool, invitation) = invited.insert(Invited(Pool::current(), invitation));
            lock(&pool.invitations).extend(std::iter::repeat_n(invitation.clone(), helpers));
            pool.has_invitations.notify_all();
        }
    });
    // This drops `Invited`, and so waits for the helpers, before their panic is looked for.
    let invitation = invited.map(|invited| invited.1.clone());
    match invitation.and_then(|invitation| lock(&invitation.panic).take()) {
        Some(panic) => resume_unwind(panic),
        None => outcome,
    }
}
