//! `ACLSPV_CHECK=1`: tells each fault of the program once, on standard error and in the journal of `aclspv exec`.
//! A fault fails no call, so the program goes on as it would on a device that says nothing.

pub mod calls;
mod explanations;
pub mod owners;

use crate::device::IS_CHECKED;
use crate::kernel::{Given, Kernel};
use aclspv_device::{Command, Dispatch, lock};
use aclspv_driver::Diagnostic;
use aclspv_driver::exec::scrutiny::{BufferUse, Extras};
use aclspv_driver::exec::{ALLOW_VARIABLE, ALSO_VARIABLE, Allowance, Entry, JOURNAL_VARIABLE, LaunchInfo};
use aclspv_driver::run::Program;
use opencl_sys::*;
use std::collections::BTreeSet;
use std::fs::File;
use std::io::Write;
use std::str::FromStr;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};

pub static EXTRAS: LazyLock<Extras> =
    LazyLock::new(|| setting(ALSO_VARIABLE, &std::env::var(ALSO_VARIABLE).unwrap_or_default()).unwrap_or_default());

static ALLOWED: LazyLock<Vec<Allowance>> = LazyLock::new(|| {
    let all = std::env::var(ALLOW_VARIABLE).unwrap_or_default();
    all.split(',').filter(|rule| !rule.is_empty()).filter_map(|rule| setting(ALLOW_VARIABLE, rule)).collect()
});

static JOURNAL: LazyLock<Option<File>> =
    LazyLock::new(|| File::options().append(true).create(true).open(std::env::var_os(JOURNAL_VARIABLE)?).ok());

/// The keys of the faults that have been reported.
static TOLD: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

fn setting<T: FromStr<Err = String>>(variable: &str, text: &str) -> Option<T> {
    text.parse().inspect_err(|why| _ = writeln!(std::io::stderr(), "warning: {variable} is ignored: {why}")).ok()
}

/// Adds a line to the journal. It is one write in append mode, so that the lines of several processes stay whole.
fn record(entry: &Entry) {
    if let (Some(mut journal), Ok(line)) = (JOURNAL.as_ref(), serde_json::to_string(entry)) {
        _ = journal.write_all((line + "\n").as_bytes());
    }
}

/// Reports a fault, unless it is allowed or a repeat. A repeat has the same code, kernel, lines and `subject`.
pub fn tell(finding: &Diagnostic, launch: Option<&LaunchInfo>, subject: &str) {
    let kernel = launch.map_or("", |launch| &launch.kernel);
    let notes = finding.notes.iter().map(|note| &note.location);
    let lines: BTreeSet<_> = notes.chain([&finding.location]).flatten().map(|at| (&at.file, at.line)).collect();
    let key = format!("{} {kernel} {subject} {lines:?}", finding.code);
    if ALLOWED.iter().any(|allowance| allowance.covers(kernel, finding)) {
        return record(&Entry::Allowed { key });
    } else if !lock(&TOLD).insert(key.clone()) {
        return record(&Entry::Again { key });
    }
    let sizes = |sizes: &[u32]| Vec::from_iter(sizes.iter().map(u32::to_string)).join(",");
    let context = launch.map(|LaunchInfo { number, kernel, global, local, .. }| {
        let (global, local) = (sizes(global), sizes(local));
        format!("\n  note: in launch {number}, of kernel '{kernel}', with global size {global} and local size {local}")
    });
    _ = std::io::stderr().write_all(format!("{finding}{}\n", context.unwrap_or_default()).as_bytes());
    record(&Entry::Found { key, launch: launch.cloned(), report: serde_json::json!(finding) });
}

/// Gives a launch the next number.
pub fn count_launch(dispatch: &Dispatch) -> LaunchInfo {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let grid = dispatch.grid;
    let [global, local, offset] =
        [grid.global, grid.local, grid.offset].map(|all| all[..grid.dimensions as usize].into());
    LaunchInfo { number: COUNT.fetch_add(1, Relaxed) + 1, kernel: dispatch.kernel.clone(), global, local, offset }
}

/// What the flags of its buffers say of each argument.
pub fn buffer_uses(kernel: &Kernel) -> Vec<BufferUse> {
    let stated = |given: &Option<Given>| {
        let memory = if let Some(Given::Memory(memory)) = given { memory.upgrade() } else { None };
        let has = |flag| memory.as_ref().is_some_and(|memory| memory.flags & flag != 0);
        BufferUse { is_read_only: has(CL_MEM_READ_ONLY), is_write_only: has(CL_MEM_WRITE_ONLY), ..BufferUse::default() }
    };
    lock(&kernel.args).iter().map(stated).collect()
}

/// The command of a launch that is checked or captured.
pub fn command(
    kernel: &Kernel,
    program: &Program,
    dispatch: Dispatch,
    launch: &LaunchInfo,
) -> Result<Command, aclspv_device::Report> {
    if !*IS_CHECKED {
        return Ok(program.command(dispatch)?);
    }
    record(&Entry::Launch);
    let (mut buffers, launch) = (buffer_uses(kernel), launch.clone());
    owners::check_launch(kernel, &dispatch, &mut buffers, &launch);
    let sink = move |findings: Vec<Diagnostic>| {
        for finding in findings {
            // A message quotes the variable that it is about, and one line may have a fault in each of several.
            let subject = finding.message.split('\'').nth(1).unwrap_or_default().split(['[', '.']).next();
            tell(&finding, Some(&launch), subject.unwrap_or_default());
        }
    };
    Ok(program.scrutinised_command(dispatch, buffers, Box::new(sink))?)
}
