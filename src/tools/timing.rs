//! `--timing` and `--pass-statistics`. Each sums over all runs of a pass, and lists passes as they first ran.

use super::{Tool, report};
use aclspv_common::diagnostic::Result;
use aclspv_ir::manager::{Observer, Step};
use aclspv_ir::{Context, Module, PassContext};
use indexmap::IndexMap;
use std::time::{Duration, Instant};

pub struct Timings {
    start: Instant,
    pass_start: Instant,
    /// How long each took, and in how many runs.
    spent: IndexMap<&'static str, (Duration, u32)>,
}

impl Timings {
    pub fn starting_now() -> Timings {
        Timings { start: Instant::now(), pass_start: Instant::now(), spent: IndexMap::new() }
    }

    fn add(&mut self, name: &'static str, time: Duration) {
        let (sum, runs) = self.spent.entry(name).or_default();
        (*sum, *runs) = (*sum + time, *runs + 1);
    }

    fn table(&self) -> String {
        let total = self.start.elapsed();
        let rest = total.saturating_sub(self.spent.values().map(|spent| spent.0).sum());
        let row = |(name, (time, runs)): (&str, (Duration, u32))| {
            let (milliseconds, share) = (time.as_secs_f64() * 1e3, 100.0 * time.div_duration_f64(total));
            format!("{milliseconds:>10.3} {share:>5.1}% {runs:>5}  {name}\n")
        };
        let rows = self.spent.clone().into_iter().chain([("(the rest)", (rest, 1)), ("total", (total, 1))]);
        format!("{:>10} {:>6} {:>5}  name\n{}", "ms", "share", "runs", rows.map(row).collect::<String>())
    }
}

impl Observer for Timings {
    fn before(&mut self, _: &Step, _: &mut PassContext, _: &Module) -> Result<()> {
        self.pass_start = Instant::now();
        Ok(())
    }

    fn after(&mut self, step: &Step, _: &mut PassContext, _: &Module) -> Result<()> {
        self.add(step.def.name, self.pass_start.elapsed());
        Ok(())
    }
}

impl Tool for Timings {
    fn phase(&mut self, name: &'static str, time: Duration) {
        self.add(name, time);
    }

    fn finish(&mut self, _: &Context) -> crate::Result {
        report(&self.table());
        Ok(())
    }
}

/// What passes count themselves, and the net change that each made to the number of operations.
#[derive(Default)]
pub struct Statistics {
    size_before: isize,
    counts: IndexMap<&'static str, IndexMap<&'static str, isize>>,
}

fn size(module: &Module) -> isize {
    module.items.values().map(|item| item.body.walk().len() as isize).sum()
}

impl Observer for Statistics {
    fn before(&mut self, _: &Step, _: &mut PassContext, module: &Module) -> Result<()> {
        self.size_before = size(module);
        Ok(())
    }

    fn after(&mut self, step: &Step, pass: &mut PassContext, module: &Module) -> Result<()> {
        let counts = self.counts.entry(step.def.name).or_default();
        *counts.entry("net change in operations").or_default() += size(module) - self.size_before;
        pass.statistics.iter().for_each(|&(what, amount)| *counts.entry(what).or_default() += amount as isize);
        Ok(())
    }
}

impl Tool for Statistics {
    fn finish(&mut self, _: &Context) -> crate::Result {
        for (pass, counts) in &self.counts {
            let rows: String = counts.iter().map(|(what, amount)| format!("{amount:>10}  {what}\n")).collect();
            report(&format!("{pass}\n{rows}"));
        }
        Ok(())
    }
}
