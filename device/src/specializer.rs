//! Decides when a kernel is worth compiling again for what its launches have in common, and does that on the side.
//!
//! A *fact* is a number that only a launch knows, such as the value of a scalar argument. Once a kernel is hot, it gets
//! a *variant* that counts on every fact that has never changed. A launch that fits no variant runs the general form.

use crate::{Kind, background, lock};
use aclspv_common::diagnostic::Result;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

/// `off` turns it off. `always` makes each launch wait for a variant of its own, which is how they are tested.
const SWITCH: &str = "ACLSPV_SPECIALIZE";
static SETTING: LazyLock<String> = LazyLock::new(|| std::env::var(SWITCH).unwrap_or_default());

const MAX_VARIANTS: usize = 4;
/// A kernel is hot once it has run this many work-items. Each further variant takes eight times as many.
const HOT: u64 = 1 << 18;
/// A smaller launch counts as this many, so that it is hot once its launches have taken as long as a compile.
const LEAST_HEAT: u64 = HOT / 1024;

/// What is known of a launch. All those of one kernel list the same facts, in the same order.
pub type Facts = Vec<Option<u32>>;

/// The launches of one kernel so far. A `T` is a prepared form of it.
pub struct Specializer<T>(Mutex<History<T>>);

struct History<T> {
    /// The facts on which all launches agree.
    steady: Option<Facts>,
    /// The work that no variant was there for, since those facts last changed.
    heat: u64,
    variants: Vec<Variant<T>>,
}

struct Variant<T> {
    facts: Facts,
    constants: BTreeMap<u32, u64>,
    /// Empty until it is compiled, and for ever if there was nothing to gain.
    prepared: Arc<OnceLock<Arc<T>>>,
}

impl<T> Default for Specializer<T> {
    fn default() -> Self {
        Specializer(Mutex::new(History { steady: None, heat: 0, variants: Vec::new() }))
    }
}

impl Kind {
    /// A driver for the CPU compiles during the first launch, on the cores that the kernels need. So it would lose.
    #[doc(hidden)]
    pub fn specializes(self) -> bool {
        match SETTING.as_str() {
            "off" | "0" => false,
            "always" => true,
            _ => !matches!(self, Kind::Cpu | Kind::Interpreter),
        }
    }
}

impl<T: Send + Sync + 'static> Specializer<T> {
    /// The best form for a launch of this many work-items, which has these facts and specialisation constants.
    pub fn choose(
        &self,
        (items, facts): (u64, Facts),
        constants: BTreeMap<u32, u64>,
        general: impl FnOnce(BTreeMap<u32, u64>) -> Result<Arc<T>>,
        special: impl FnOnce(&Facts, BTreeMap<u32, u64>) -> Option<T> + Send + 'static,
    ) -> Result<Arc<T>> {
        if *SETTING == "always" {
            return special(&facts, constants.clone()).map_or_else(|| general(constants), |made| Ok(Arc::new(made)));
        }
        let mut history = lock(&self.0);
        if let Some(prepared) = history.fitting(&facts, &constants).find_map(|variant| variant.prepared.get()) {
            return Ok(prepared.clone());
        }
        let mut has_started = false;
        if let Some(variant) = history.note(items, facts, &constants) {
            let (facts, constants, prepared) = (variant.facts.clone(), constants.clone(), variant.prepared.clone());
            has_started = background::start(move || _ = special(&facts, constants).map(|it| prepared.set(it.into())));
            history.variants.extend(has_started.then_some(variant));
        }
        drop(history);
        let prepared = general(constants);
        // The driver's compiler is loaded by now. So this comes before its own clean-up, which would pull it away.
        if has_started {
            background::finish_at_exit();
        }
        prepared
    }
}

impl<T> History<T> {
    /// The oldest come first, and those count on the most.
    fn fitting(&self, facts: &Facts, constants: &BTreeMap<u32, u64>) -> impl Iterator<Item = &Variant<T>> {
        self.variants.iter().filter(move |variant| {
            let holds = |(needed, given): (&Option<u32>, _)| needed.is_none() || needed == given;
            variant.constants == *constants && variant.facts.iter().zip(facts).all(holds)
        })
    }

    /// Counts a launch of the general form, and gives the variant to compile if one is due.
    fn note(&mut self, items: u64, facts: Facts, constants: &BTreeMap<u32, u64>) -> Option<Variant<T>> {
        if self.variants.len() == MAX_VARIANTS || self.fitting(&facts, constants).next().is_some() {
            return None;
        }
        let steady = self.steady.get_or_insert_with(|| facts.clone());
        for (kept, _) in steady.iter_mut().zip(facts).filter(|(kept, given)| kept.is_some() && **kept != *given) {
            (*kept, self.heat) = (None, 0);
        }
        self.heat = self.heat.saturating_add(items.max(LEAST_HEAT));
        let is_due = self.heat >= HOT << (3 * self.variants.len()) && steady.iter().any(Option::is_some);
        is_due.then(|| Variant { facts: steady.clone(), constants: constants.clone(), prepared: Arc::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The launch at which each variant becomes due, and its facts.
    fn variants_of(launches: u32, items: u64, facts: impl Fn(u32) -> [u32; 2]) -> Vec<(u32, Facts)> {
        let (specializer, mut made) = (Specializer::<()>::default(), Vec::new());
        let mut history = lock(&specializer.0);
        for launch in 0..launches {
            if let Some(variant) = history.note(items, facts(launch).map(Some).into(), &BTreeMap::new()) {
                made.push((launch, variant.facts.clone()));
                history.variants.push(variant);
            }
        }
        made
    }

    #[test]
    fn a_large_launch_is_hot_at_once_and_a_small_one_in_time() {
        assert_eq!(variants_of(100, 1 << 20, |_| [7, 9]), [(0, vec![Some(7), Some(9)])]);
        assert_eq!(variants_of(2000, 64, |_| [7, 9]), [(1023, vec![Some(7), Some(9)])]);
    }

    #[test]
    fn a_scalar_that_changes_is_left_out() {
        let made = variants_of(1000, 1 << 20, |step| [7, step]);
        assert_eq!(made, [(0, vec![Some(7), Some(0)]), (2, vec![Some(7), None])]);
        assert_eq!(variants_of(1000, 64, |step| [step, step]), []);
    }
}
