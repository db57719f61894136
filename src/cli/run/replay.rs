//! The launch that a capture or a test file holds, for `run` without sizes of its own.

use crate::cli::test::file::{Test, TestFile};
use crate::launch::LaunchArgs;
use crate::source::{Format, Source};
use crate::{Error, Result};
use std::path::Path;

pub struct Replay {
    pub file: TestFile,
    pub test: Test,
}

impl Replay {
    /// Reads the file's first launch, or the first of the kernel that `launch` names, and copies its sizes to `launch`.
    pub fn read(path: &Path, source: &Source, launch: &mut LaunchArgs) -> Result<Replay> {
        let no_size = || Error::usage("give the number of work-items with --global, or a file that holds a launch");
        if source.format() == Format::Spirv || launch.has_sizes_or_arguments() {
            return Err(no_size());
        }
        let malformed = |(line, why)| Error::new("invalid-launch", format!("{}:{line}: {why}", source.name));
        let mut file = TestFile::parse(path, &source.text()?).map_err(malformed)?;
        let is_meant = |test: &Test| launch.kernel.as_ref().is_none_or(|kernel| *kernel == test.kernel);
        let test = std::mem::take(&mut file.tests).into_iter().find(is_meant).ok_or_else(no_size)?;
        *launch = launch.clone().with_sizes(&test.global, test.local.clone(), &test.offset);
        Ok(Replay { file, test })
    }
}
