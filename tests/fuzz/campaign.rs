//! Feeds mutants to one reader, and shrinks those on which it panics.
//! By default that is a fixed, quick batch. `scripts/fuzz` sets a budget of CPU time and a seed instead.

use crate::mutate::{Unit, mutate, shrink};
use cpu_time::ProcessTime;
use fastrand::Rng;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

/// In a long run, an input that takes more CPU time than this is a hang.
const PATIENCE: Duration = Duration::from_secs(10);
/// How many accepted mutants are kept to be mutated further.
const POOL_SIZE: usize = 200;

pub struct Reader {
    pub name: &'static str,
    pub unit: Unit,
    pub seeds: Vec<Vec<u8>>,
    /// Tells whether it accepted the input.
    pub read: fn(&[u8]) -> bool,
}

fn variable(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().expect("a whole number"))
}

fn budget() -> Option<Duration> {
    variable("ACLSPV_FUZZ_SECONDS").map(Duration::from_secs)
}

/// The files in `tests/fuzz/seeds` with this extension. A long run adds those of `folder`, which change more often.
pub fn seeds(extension: &str, folder: &str) -> Vec<Vec<u8>> {
    let mut paths = vec![PathBuf::from("tests/fuzz/seeds")];
    paths.extend(budget().map(|_| folder.into()));
    let mut cases = Vec::new();
    while let Some(path) = paths.pop() {
        paths.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        if path.extension().is_some_and(|found| found == extension) {
            cases.extend(std::fs::read_to_string(path).unwrap().split("// -----\n").map(Vec::from));
        }
    }
    cases.sort();
    cases
}

/// A source of randomness for each round: of the quick batch, or for as long as the budget lasts.
pub fn rounds(name: &str, batch: u64) -> impl Iterator<Item = Rng> {
    let (start, budget) = (ProcessTime::now(), budget());
    let mut random = Rng::with_seed(variable("ACLSPV_FUZZ_SEED").unwrap_or(1));
    (0..).map_while(move |round| {
        let goes_on = budget.map_or(round < batch, |budget| start.elapsed() < budget);
        if !goes_on {
            println!("{name}: {round} inputs in {:.0?} of CPU time", start.elapsed());
        }
        goes_on.then(|| random.fork())
    })
}

impl Reader {
    pub fn fuzz(&self, batch: u64) {
        assert!(self.seeds.iter().any(|seed| self.try_on(seed) == Ok(true)), "no seed is accepted");
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fuzz");
        std::fs::create_dir_all(&folder).unwrap();
        let (mut pool, mut panics, mut accepted) = (self.seeds.clone(), BTreeMap::new(), 0);
        // A long run keeps the current input in a file, in case the process dies or hangs.
        let mut last = budget().map(|_| File::create(folder.join(format!("{}.last", self.name))).unwrap());
        for mut random in rounds(self.name, batch) {
            // Accepted mutants drift towards empty input, so half the rounds start from a seed.
            let among = if random.bool() { self.seeds.len() } else { pool.len() };
            let [input, donor] = [among; 2].map(|among| &pool[random.usize(..among)]);
            let mutant = mutate(&mut random, input, donor, self.unit);
            if let Some(file) = &mut last {
                file.rewind()
                    .and_then(|()| file.write_all(&mutant))
                    .and_then(|()| file.set_len(mutant.len() as u64))
                    .unwrap();
            }
            match self.try_on(&mutant) {
                Ok(true) => {
                    accepted += 1;
                    pool.push(mutant);
                    if pool.len() > self.seeds.len() + POOL_SIZE {
                        pool.swap_remove(random.usize(self.seeds.len()..pool.len()));
                    }
                }
                Err((place, message)) if !panics.contains_key(&place) => {
                    let small =
                        shrink(&mutant, self.unit, |input| self.try_on(input).is_err_and(|panic| panic.0 == place));
                    let path = folder.join(format!("{}.{}", self.name, panics.len()));
                    std::fs::write(&path, small).unwrap();
                    println!("{}: {place}: {message:.300}", path.display());
                    panics.insert(place, path);
                }
                _ => {}
            }
        }
        println!("{}: {accepted} accepted", self.name);
        assert!(panics.is_empty(), "the reader panics, on the inputs in {panics:#?}");
    }

    /// A panic gives its place and its message.
    fn try_on(&self, input: &[u8]) -> Result<bool, (String, String)> {
        // It is `Some` while a reader runs on this thread, and the hook then fills it in place of printing.
        thread_local!(static PANIC: RefCell<Option<(String, String)>> = const { RefCell::new(None) });
        static SET_UP: Once = Once::new();
        SET_UP.call_once(|| {
            let loud = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |info| match PANIC.take() {
                Some(_) => {
                    PANIC.set(info.location().map(|at| (at.to_string(), info.payload_as_str().unwrap_or("").into())))
                }
                None => loud(info),
            }));
            if budget().is_some() {
                std::thread::spawn(watch_for_hangs);
            }
        });
        ATTEMPTS.fetch_add(1, Ordering::Relaxed);
        PANIC.set(Some(Default::default()));
        let outcome = std::panic::catch_unwind(|| (self.read)(input));
        let panic = PANIC.take().unwrap_or_default();
        outcome.map_err(|_| panic)
    }
}

static ATTEMPTS: AtomicU64 = AtomicU64::new(0);

fn watch_for_hangs() {
    let (mut attempt, mut since) = (0, ProcessTime::now());
    while since.elapsed() < PATIENCE {
        std::thread::sleep(Duration::from_secs(1));
        if attempt != ATTEMPTS.load(Ordering::Relaxed) {
            (attempt, since) = (ATTEMPTS.load(Ordering::Relaxed), ProcessTime::now());
        }
    }
    eprintln!("a hang: the input is the newest .last file in {}/fuzz", env!("CARGO_TARGET_TMPDIR"));
    std::process::exit(1);
}
