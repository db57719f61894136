//! Reads a test file in the format of piglit's program tester: a `[config]` section, then a `[test]` for each launch.
//! In a `.cl` file they stand in `/*! .. !*/` comments. A test's keys default to the configuration's.

use super::value::TestArg;
use crate::Error;
use crate::launch::argument::Given;
use crate::launch::refused;
use crate::reflection::Kernel;
use crate::source::Source;
use aclspv_common::launch::Sort;
use aclspv_interp::scrutiny::BufferUse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const LAUNCH_KEYS: [&str; 7] =
    ["name", "kernel_name", "expect_test_fail", "dimensions", "global_size", "local_size", "global_offset"];
const CONFIG_KEYS: [&str; 13] = [
    "capture_version",
    "build_options",
    "expect_build_fail",
    "clc_version_min",
    "clc_version_max",
    "program_source_file",
    "program_binary_file",
    "need_image_support",
    "require_device_extensions",
    "require_platform_extensions",
    "device_regex",
    "platform_regex",
    "run_per_device",
];

pub const PROGRAM_SECTION: &str = "[program source]";
/// The version of what `exec --capture` adds to the format: `same`, the words for the checks, and several programs in one file.
pub const CAPTURE_VERSION: u32 = 1;

/// What is wrong with a file, and on which line.
pub type Fault = (usize, String);

#[derive(Default)]
pub struct TestFile {
    /// Where the program is, if not in the file itself.
    pub program_path: Option<PathBuf>,
    /// The `[program source]` sections, which are linked. Each is padded with blank lines to keep its line numbers.
    pub program_texts: Vec<String>,
    pub flags: String,
    pub expects_build_failure: bool,
    pub extensions: Vec<String>,
    /// It is meant for a particular OpenCL implementation.
    pub names_a_device: bool,
    /// `exec --capture` wrote it, with all the flags and sources of its program, so no recipe applies.
    pub is_capture: bool,
    pub tests: Vec<Test>,
}

pub struct Test {
    pub name: String,
    pub kernel: String,
    pub expects_failure: bool,
    pub global: Vec<u32>,
    pub local: Option<Vec<u32>>,
    pub offset: Vec<u32>,
    pub inputs: BTreeMap<usize, TestArg>,
    pub outputs: BTreeMap<usize, TestArg>,
}

struct Entry {
    line: usize,
    key: String,
    value: String,
}

/// The entries that hold for one section, where the last with a key counts.
struct Keys<'a>(Vec<&'a Entry>);

impl TestFile {
    pub fn parse(path: &Path, text: &str) -> Result<TestFile, Fault> {
        let is_all_header = path.extension().is_some_and(|extension| extension == "program_test");
        let comments = if is_all_header { vec![(1, text)] } else { test_comments(text)? };
        let (first_line, header) = comments.first().copied().unwrap_or((1, ""));
        let mut pieces = header.split(PROGRAM_SECTION);
        let header = pieces.next().unwrap_or_default();
        let mut lines_before = header.matches('\n').count();
        let in_place = |program: &str| {
            let text = "\n".repeat(lines_before) + program;
            lines_before += program.matches('\n').count();
            text
        };
        let (config, tests) = sections(header, first_line)?;
        let keys = Keys(config.iter().collect());
        if let Some(version) = keys.number("capture_version")?.filter(|&version| version > CAPTURE_VERSION) {
            return Err((first_line, format!("this capture is of version {version}, and needs a newer aclspv")));
        }
        let standard = match keys.number("clc_version_min")? {
            Some(30..) => "-cl-std=CL3.0 ",
            Some(20..) => "-cl-std=CL2.0 ",
            _ => "",
        };
        let program_path = keys.text("program_source_file").or(keys.text("program_binary_file"));
        let extensions = ["require_device_extensions", "require_platform_extensions"].map(|key| keys.text(key));
        let mut tests = Test::parse_all(&tests, &keys.0)?;
        for &(line, comment) in comments.iter().skip(1) {
            tests.extend(later_tests(comment, line, &keys)?);
        }
        Ok(TestFile {
            program_path: program_path.map(|name| path.parent().unwrap_or(path).join(name.trim_matches('"'))),
            program_texts: pieces.map(in_place).collect(),
            flags: format!("{standard}{}", keys.text("build_options").unwrap_or_default()),
            expects_build_failure: keys.is_true("expect_build_fail")?,
            extensions: extensions.into_iter().flatten().flat_map(str::split_whitespace).map(Into::into).collect(),
            names_a_device: keys.text("device_regex").or(keys.text("platform_regex")).is_some(),
            is_capture: keys.text("capture_version").is_some(),
            tests,
        })
    }

    /// The files to compile. `own` is the test file itself.
    pub fn sources(&self, own: &Source) -> crate::Result<Vec<Source>> {
        Ok(match (&self.program_path, &self.program_texts[..]) {
            (Some(path), _) => vec![Source::read(path)?],
            (_, []) => vec![own.clone()],
            (_, texts) => texts.iter().map(|text| Source::new(&own.name, text.as_bytes())).collect(),
        })
    }
}

/// The text of each `/*! .. !*/` comment, and its first line. Doxygen's comments start so too, but hold no section.
fn test_comments(text: &str) -> Result<Vec<(usize, &str)>, Fault> {
    let (mut comments, mut rest, mut line) = (Vec::new(), text, 1);
    while let Some((before, after)) = rest.split_once("/*!") {
        line += before.matches('\n').count();
        let inside = after.split("*/").next().unwrap_or_default();
        rest = after;
        if inside.lines().any(|line| ["[config]", "[test]"].iter().any(|title| line.trim_start().starts_with(title))) {
            let comment;
            (comment, rest) = after.split_once("!*/").ok_or((line, "this comment has no closing !*/".into()))?;
            comments.push((line, comment));
            line += comment.matches('\n').count();
        }
    }
    Ok(comments)
}

/// The tests of a comment after the first. Its `[config]` gives defaults to these alone, and cannot change the build.
fn later_tests(comment: &str, first_line: usize, first_config: &Keys) -> Result<Vec<Test>, Fault> {
    let (config, tests) = sections(comment, first_line)?;
    let is_new =
        |entry: &&Entry| !LAUNCH_KEYS.contains(&&*entry.key) && first_config.text(&entry.key) != Some(&entry.value);
    if let Some(Entry { line, key, .. }) = config.iter().find(is_new) {
        return Err((*line, format!("'{key}' holds for the whole file, so it belongs in the first /*! comment")));
    }
    Test::parse_all(&tests, &Vec::from_iter(first_config.0.iter().copied().chain(&config)))
}

type Sections = (Vec<Entry>, Vec<(usize, Vec<Entry>)>);

/// The entries of the configuration, and those of each test with the line of its title.
fn sections(header: &str, first_line: usize) -> Result<Sections, Fault> {
    let (mut config, mut tests): Sections = Default::default();
    let mut section = None;
    let mut lines = (first_line..).zip(header.lines().map(|line| line.split('#').next().unwrap_or_default().trim()));
    while let Some((line, start)) = lines.next() {
        let mut text = start.to_owned();
        while text.ends_with('\\') {
            text.pop();
            text.extend([" ", lines.next().map_or("", |(_, more)| more)]);
        }
        let (key, value) = text.split_once(':').map_or((text.trim(), ""), |(key, value)| (key.trim(), value.trim()));
        let entry = Entry { line, key: key.into(), value: value.into() };
        let is_launch_key = LAUNCH_KEYS.contains(&key);
        match (key, section) {
            ("[config]", _) => section = Some("[config]"),
            ("[test]", _) => {
                section = Some("[test]");
                tests.push((line, Vec::new()));
            }
            ("", _) | (_, None) => {}
            (_, Some("[config]")) if is_launch_key || CONFIG_KEYS.contains(&key) => config.push(entry),
            (_, Some("[test]")) if is_launch_key || ["arg_in", "arg_out"].contains(&key) => {
                tests.last_mut().expect("the section's title").1.push(entry);
            }
            (_, Some(section)) => return Err((line, format!("'{key}' is no key of a {section} section"))),
        }
    }
    Ok((config, tests))
}

impl Test {
    /// The data of each argument before the run, and what the test says of it for the checks.
    pub fn arguments(&self, kernel: &Kernel) -> crate::Result<(Vec<Given>, Vec<BufferUse>)> {
        let count = self.inputs.keys().chain(self.outputs.keys()).max().map_or(0, |last| last.saturating_add(1));
        kernel.check_argument_count(count).map_err(Error::placeless)?;
        let argument = |index| match (self.inputs.get(&index), self.outputs.get(&index)) {
            (Some(TestArg { given: Given::Local(_), .. }), _) if kernel.args[index].sort() == Sort::Buffer => {
                Ok((Given::Null, BufferUse::default()))
            }
            (Some(input), _) => Ok((input.given.clone(), input.stated)),
            (None, Some(output)) => Ok((output.unwritten(), output.stated)),
            (None, None) => Err(refused(format!("the test leaves out argument {index}"))),
        };
        (0..count).map(argument).collect()
    }

    fn parse_all(sections: &[(usize, Vec<Entry>)], config: &[&Entry]) -> Result<Vec<Test>, Fault> {
        sections.iter().map(|(line, entries)| Test::parse(*line, config, entries)).collect()
    }

    fn parse(line: usize, config: &[&Entry], entries: &[Entry]) -> Result<Test, Fault> {
        let keys = Keys(config.iter().copied().filter(|entry| entry.key != "name").chain(entries).collect());
        let dimensions = keys.number("dimensions")?.unwrap_or(1) as usize;
        let kernel = keys.text("kernel_name").ok_or((line, "this test has no kernel_name".into()))?;
        let arguments = |key: &str| {
            let mut all = BTreeMap::new();
            for entry in entries.iter().filter(|entry| entry.key == key) {
                let (index, arg) = TestArg::parse(&entry.value).map_err(|why| (entry.line, why))?;
                if all.insert(index, arg).is_some() {
                    return Err((entry.line, format!("argument {index} has an {key} already")));
                }
            }
            Ok(all)
        };
        Ok(Test {
            name: keys.text("name").unwrap_or(kernel).into(),
            kernel: kernel.into(),
            expects_failure: keys.is_true("expect_test_fail")?,
            global: keys.sizes("global_size", dimensions)?.unwrap_or(vec![1]),
            local: keys.sizes("local_size", dimensions)?,
            offset: keys.sizes("global_offset", dimensions)?.unwrap_or_default(),
            inputs: arguments("arg_in")?,
            outputs: arguments("arg_out")?,
        })
    }
}

impl Keys<'_> {
    fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|entry| entry.key == key).map(|entry| entry.value.as_str())
    }

    fn read<T>(&self, key: &str, what: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Fault> {
        let entry = self.0.iter().rfind(|entry| entry.key == key);
        entry.map(|entry| parse(&entry.value).ok_or((entry.line, format!("{key} takes {what}")))).transpose()
    }

    fn number(&self, key: &str) -> Result<Option<u32>, Fault> {
        self.read(key, "a number", |text| text.parse().ok())
    }

    fn is_true(&self, key: &str) -> Result<bool, Fault> {
        let flag = |text: &str| match text.to_ascii_lowercase().as_str() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        };
        Ok(self.read(key, "true or false", flag)?.unwrap_or(false))
    }

    fn sizes(&self, key: &str, dimensions: usize) -> Result<Option<Vec<u32>>, Fault> {
        let size = |word: &str| word.strip_prefix("0x").map_or(word.parse(), |hex| u32::from_str_radix(hex, 16)).ok();
        let sizes = |text: &str| match text.eq_ignore_ascii_case("null") {
            true => Some(None),
            false => text.split_whitespace().take(dimensions).map(size).collect::<Option<_>>().map(Some),
        };
        Ok(self.read(key, "a size for each dimension", sizes)?.flatten())
    }
}
