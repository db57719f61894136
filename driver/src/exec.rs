//! What passes between `aclspv exec` and the OpenCL platform in the program that it starts: requests in environment
//! variables, and findings and a captured launch in files. Both ends are of one build, so nothing here is stored.

pub use aclspv_interp::scrutiny;

use crate::Diagnostic;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// A list of the checks that run only on request.
pub const ALSO_VARIABLE: &str = "ACLSPV_CHECK_ALSO";
/// [`Allowance`]s, with commas between.
pub const ALLOW_VARIABLE: &str = "ACLSPV_ALLOW";
/// A file that gets a line for each [`Entry`].
pub const JOURNAL_VARIABLE: &str = "ACLSPV_FINDINGS";
/// A [`Choice`].
pub const LAUNCH_VARIABLE: &str = "ACLSPV_CAPTURE_LAUNCH";
/// A folder that gets [`MANIFEST`], and `N.in` and `N.out` with the bytes of each argument.
pub const CAPTURE_VARIABLE: &str = "ACLSPV_CAPTURE_FOLDER";
/// A [`Capture`] as JSON.
pub const MANIFEST: &str = "launch.json";

/// The codes of what only the platform finds.
const HOST_CODES: [&str; 2] = ["failed-call", "host-write"];

/// The codes of all findings that an [`Allowance`] can name.
fn codes() -> impl Iterator<Item = &'static str> {
    scrutiny::FINDING_CODES.into_iter().chain(HOST_CODES)
}

/// Findings that are not to be reported, written `CODE[:KERNEL[:LINE]]`. A part may end in `*`.
#[derive(Clone, Debug)]
pub struct Allowance(Vec<String>);

fn matches(pattern: &str, text: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == text, |start| text.starts_with(start))
}

impl FromStr for Allowance {
    type Err = String;

    fn from_str(text: &str) -> Result<Allowance, String> {
        let parts = Vec::from_iter(text.split(':').map(|part| part.trim().to_owned()));
        let is_line = |part: &String| part == "*" || part.parse::<u32>().is_ok();
        if parts.len() > 3 || text.contains(',') || !parts.get(2).is_none_or(is_line) {
            return Err(format!("'{text}' is not of the form CODE[:KERNEL[:LINE]]"));
        } else if !codes().any(|code| matches(&parts[0], code)) {
            return Err(format!("'{}' is none of the codes {}", parts[0], Vec::from_iter(codes()).join(", ")));
        }
        Ok(Allowance(parts))
    }
}

impl std::fmt::Display for Allowance {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.0.join(":"))
    }
}

impl Allowance {
    pub fn covers(&self, kernel: &str, finding: &Diagnostic) -> bool {
        let line = finding.location.as_ref().map(|at| at.line.to_string()).unwrap_or_default();
        let is_finding = codes().any(|code| code == finding.code);
        is_finding && self.0.iter().zip([&finding.code, kernel, &line]).all(|(pattern, text)| matches(pattern, text))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LaunchInfo {
    /// Its place among all launches of its process, counted from 1.
    pub number: u64,
    pub kernel: String,
    pub global: Vec<u32>,
    pub local: Vec<u32>,
    pub offset: Vec<u32>,
}

/// One line of the journal. A `key` is the same for all repeats of one fault.
#[derive(Serialize, Deserialize)]
pub enum Entry {
    Launch,
    Found { key: String, launch: Option<LaunchInfo>, report: serde_json::Value },
    Again { key: String },
    Allowed { key: String },
}

/// A launch to capture: `N` among all, or `KERNEL[:N]` among that kernel's.
#[derive(Clone, Debug)]
pub struct Choice {
    pub kernel: Option<String>,
    pub number: u64,
}

impl FromStr for Choice {
    type Err = String;

    fn from_str(text: &str) -> Result<Choice, String> {
        let (kernel, number) = match text.split_once(':') {
            Some((kernel, number)) => (Some(kernel), number),
            None if text.starts_with(|first: char| first.is_alphabetic() || first == '_') => (Some(text), "1"),
            None => (None, text),
        };
        let number = number.parse().ok().filter(|&number| number > 0).ok_or("launches are counted from 1")?;
        Ok(Choice { kernel: kernel.map(Into::into), number })
    }
}

impl std::fmt::Display for Choice {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        if let Some(kernel) = &self.kernel {
            write!(out, "{kernel}:")?;
        }
        write!(out, "{}", self.number)
    }
}

/// Texts that need no other file, and that give a program when they are compiled together with `options`.
#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    pub texts: Vec<String>,
    pub options: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Capture {
    pub launch: LaunchInfo,
    pub device: String,
    pub origin: Origin,
    pub args: Vec<CapturedArg>,
    /// Two arguments are different parts of one buffer that overlap.
    pub has_overlap: bool,
}

#[derive(Serialize, Deserialize)]
pub enum CapturedArg {
    /// `number` is the name of a scalar or vector type, if it has one. `uses` are words such as `read_only`.
    Buffer {
        number: Option<String>,
        uses: Vec<String>,
    },
    Value {
        number: Option<String>,
    },
    /// `format` has OpenCL's numbers for the order and the channel type.
    Image {
        format: [u32; 2],
        size: [u32; 3],
    },
    /// The value of the `sampler_t`.
    Sampler(u32),
    Local(u32),
    SameAs(usize),
    Null,
}
