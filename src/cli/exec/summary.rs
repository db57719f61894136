//! What `exec --check` says when the program has ended, from the journal that the platform has kept.

use aclspv_driver::exec::{Entry, LaunchInfo};
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;
use serde_json::Value;

/// The version of the JSON form. Fields are only ever added.
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
pub struct Summary {
    format_version: u32,
    launches: u64,
    /// How many different findings were allowed.
    allowed: usize,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    #[serde(flatten)]
    report: Value,
    /// The first launch that had it.
    launch: Option<LaunchInfo>,
    /// How many launches or calls had it.
    occurrences: u64,
}

fn count(number: u64, noun: &str, plural_ending: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { plural_ending })
}

impl Summary {
    /// A line that a dying process has left unfinished is passed over.
    pub fn of(journal: &str) -> Summary {
        let (mut launches, mut allowed, mut findings) = (0, IndexSet::new(), IndexMap::new());
        for entry in journal.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            match entry {
                Entry::Launch => launches += 1,
                Entry::Allowed { key } => _ = allowed.insert(key),
                Entry::Found { key, launch, report } => {
                    findings.entry(key).or_insert(Finding { report, launch, occurrences: 0 }).occurrences += 1
                }
                Entry::Again { key } => _ = findings.entry(key).and_modify(|found| found.occurrences += 1),
            }
        }
        let findings = findings.into_values().collect();
        Summary { format_version: FORMAT_VERSION, launches, allowed: allowed.len(), findings }
    }

    pub fn faults(&self) -> u64 {
        self.findings.iter().filter(|finding| finding.report["severity"] == "error").count() as u64
    }

    pub fn text(&self) -> String {
        let (faults, launches) = (count(self.faults(), "fault", "s"), count(self.launches, "launch", "es"));
        let mut text = format!("aclspv: {faults} in {launches}");
        let warnings = self.findings.len() as u64 - self.faults();
        for (number, noun) in [(warnings, "warning"), (self.allowed as u64, "allowed finding")] {
            if number > 0 {
                text += &format!(", {}", count(number, noun, "s"));
            }
        }
        for Finding { report, launch, occurrences } in &self.findings {
            let (at, field) = (&report["location"], |value: &Value| value.as_str().unwrap_or_default().to_owned());
            let place = match launch {
                Some(launch) if at.is_null() => format!("'{}'", launch.kernel),
                Some(launch) => format!("'{}' at {}:{}", launch.kernel, field(&at["file"]), at["line"]),
                None => field(&report["message"]).split(':').next().unwrap_or_default().into(),
            };
            let times =
                if launch.is_some() { count(*occurrences, "launch", "es") } else { count(*occurrences, "time", "s") };
            text += &format!("\n  {}: {place} ({times})", field(&report["code"]));
        }
        text + "\n"
    }
}
