//! Runs the tests of one file. A file without any is one test: that it builds, or that it does not if it says so.

use super::file::{Test, TestFile};
use crate::cli::recipe::RecipeArgs;
use crate::cli::run::place::{self, OpenPlace};
use crate::flags::Flags;
use crate::launch::argument::Given;
use crate::run::{Launch, Program};
use crate::session::Session;
use crate::source::{Format, Source};
use crate::{Error, Result};
use aclspv_common::Options;
use aclspv_driver::run::Watch;
use aclspv_frontend::preprocess::Disk;
use std::path::Path;

#[derive(Clone)]
pub enum Verdict {
    Passed,
    Failed(String),
    Ignored(String),
}

pub struct Suite {
    source: Source,
    /// The parsed file, or what is wrong with it.
    file: Result<TestFile, String>,
    /// The tests to run: the full name of each, and its index if it is not the test of the build.
    chosen: Vec<(String, Option<usize>)>,
}

impl Suite {
    pub fn read(path: &Path) -> Result<Suite> {
        let source = Source::read(path)?;
        let text = if source.format() == Format::Spirv { Ok("".into()) } else { source.text() };
        let file = text.map_err(|error| error.to_string()).and_then(|text| {
            TestFile::parse(path, &text).map_err(|(line, why)| format!("{}:{line}: error: {why}", source.name))
        });
        let tests = file.iter().flat_map(|file| &file.tests).enumerate();
        let mut chosen: Vec<_> =
            tests.map(|(index, test)| (format!("{}::{}", source.name, test.name), Some(index))).collect();
        if chosen.is_empty() {
            chosen.push((format!("{}::build", source.name), None));
        }
        Ok(Suite { source, file, chosen })
    }

    pub fn len(&self) -> usize {
        self.chosen.len()
    }

    /// Returns the number of tests that it drops.
    pub fn keep_matching(&mut self, filter: &str) -> usize {
        self.chosen.extract_if(.., |(name, _)| !name.contains(filter)).count()
    }

    pub fn run(&self, place: &OpenPlace, recipe: &RecipeArgs, flags: &Flags) -> Vec<(String, Verdict)> {
        if self.chosen.is_empty() {
            return Vec::new();
        }
        let mut builder = self.builder(place, recipe, flags);
        let mut verdict = |index: Option<usize>| match &mut builder {
            Ok(builder) => builder.verdict(index),
            Err(verdict) => verdict.clone(),
        };
        self.chosen.iter().map(|(name, index)| (name.clone(), verdict(*index))).collect()
    }

    /// Where no test can run, it fails with the verdict that all of them share.
    fn builder<'a>(&'a self, place: &'a OpenPlace, recipe: &RecipeArgs, flags: &Flags) -> Result<Builder<'a>, Verdict> {
        let file = self.file.as_ref().map_err(|why| Verdict::Failed(why.clone()))?;
        let failed = |error: Error| Verdict::Failed(error.to_string());
        let refused = |error: Error| if file.expects_build_failure { Verdict::Passed } else { failed(error) };
        let flags = Flags::parse(&file.flags).map_err(refused)?.followed_by(flags);
        let sources = file.sources(&self.source).map_err(failed)?;
        let (flags, sources) =
            if file.is_capture { (flags, sources) } else { recipe.program(sources, &flags).map_err(failed)? };
        let options = place.options(&flags).map_err(refused)?;
        if file.names_a_device {
            return Err(Verdict::Ignored("it is for a particular OpenCL device".into()));
        } else if let Some(missing) = file.extensions.iter().find(|name| !is_defined(name, &options)) {
            return Err(Verdict::Ignored(format!("it needs {missing}")));
        }
        Ok(Builder { file, sources, options, place, built: Vec::new() })
    }
}

/// An extension is offered where its name is a macro.
fn is_defined(name: &str, options: &Options) -> bool {
    let probe = Source::new("probe.cl", format!("#ifndef {name}\n#error\n#endif\n"));
    Session::new(options.clone()).preprocess(&probe, &Disk).is_ok()
}

/// Builds a file's program once for each set of options that its tests need.
struct Builder<'a> {
    file: &'a TestFile,
    sources: Vec<Source>,
    options: Options,
    place: &'a OpenPlace,
    built: Vec<(Options, Result<Program>)>,
}

impl Builder<'_> {
    fn build(&mut self, options: &Options) -> &Result<Program> {
        let index = self.built.iter().position(|(known, _)| known == options).unwrap_or_else(|| {
            self.built.push((options.clone(), self.place.program(options.clone(), &self.sources)));
            self.built.len() - 1
        });
        &self.built[index].1
    }

    /// The file's options, and what WebGPU must know of a launch when it compiles.
    fn options_for(&mut self, test: &Test) -> Options {
        let mut options = self.options.clone();
        place::fix_group_size(&mut options, &launch(test));
        // What fails here fails again in the test itself, which reports it.
        if let Ok(program) = self.build(&options)
            && let Some(kernel) = program.reflection().kernel(&test.kernel)
            && kernel.args.iter().any(|parameter| parameter.image_format.is_some())
            && let Ok((given, _)) = test.arguments(kernel)
        {
            place::fix_image_formats(&mut options, kernel, &given);
        }
        options
    }

    fn verdict(&mut self, index: Option<usize>) -> Verdict {
        let (file, place) = (self.file, self.place);
        let test = index.map(|index| &file.tests[index]);
        let options = match test {
            Some(test) => self.options_for(test),
            None => self.options.clone(),
        };
        match (self.build(&options), file.expects_build_failure, test) {
            (Err(_), true, _) | (Ok(_), false, None) => Verdict::Passed,
            (Err(error), false, _) => Verdict::Failed(error.to_string()),
            (Ok(_), true, _) => Verdict::Failed("the program builds, but is expected not to".into()),
            (Ok(program), false, Some(test)) => match (run(place, program, test), test.expects_failure) {
                (Err(why), _) | (Ok(Some(why)), false) => Verdict::Failed(why),
                (Ok(None), true) => Verdict::Failed("the results match, but are expected not to".into()),
                (Ok(_), _) => Verdict::Passed,
            },
        }
    }
}

fn launch(test: &Test) -> Launch<'_> {
    let mut launch = Launch::new(&test.kernel, &test.global).offset(&test.offset);
    launch.sizes.local = test.local.clone();
    launch
}

/// Fails if the kernel cannot be run to its end. Otherwise, returns how its results differ from those expected.
fn run(place: &OpenPlace, program: &Program, test: &Test) -> Result<Option<String>, String> {
    let kernel = program.reflection().entry(&test.kernel).map_err(|why| Error::placeless(why).to_string())?;
    let (mut given, buffers) = test.arguments(kernel).map_err(|error| error.to_string())?;
    let launch = given.iter_mut().map(Given::lend).fold(launch(test), Launch::arg);
    let outcome = program.watch(launch, Watch { buffers: &buffers, ..Watch::default() });
    outcome.and_then(|outcome| place.verdict(&test.kernel, &outcome)).map_err(|error| error.to_string())?;
    let differences = test.outputs.iter().filter_map(|(&index, expected)| {
        let why = expected.compare(given[index].array().map_or(&[], |array| &array.bytes)).err()?;
        Some(format!("argument {index}: {}{why}", kernel.args[index].name))
    });
    Ok(differences.reduce(|all, next| all + "\n" + &next))
}
