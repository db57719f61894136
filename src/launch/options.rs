//! The options that describe a launch, read against the record of the module that is to run it.

use super::argument::{Given, whole_number};
use super::element::Element;
use super::refused;
use crate::reflection::{Argument, Kernel, Reflection};
use crate::run::Launch;
use crate::{Error, Result, parallel};
use aclspv_common::inputs;
use aclspv_common::launch::refusal;
use aclspv_interp::scrutiny::BufferUse;

#[derive(Clone, clap::Args)]
pub struct LaunchArgs {
    /// The kernel to run, if the file has several
    #[arg(long, value_name = "NAME")]
    pub kernel: Option<String>,
    /// The number of work-items
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sizes)]
    global: Option<Sizes>,
    /// The work-group size [default: the kernel's own, or one that divides]
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sizes)]
    local: Option<Sizes>,
    /// The first global id
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sizes)]
    offset: Option<Sizes>,
    /// The next argument, in one of the forms below
    #[arg(long = "arg", value_name = "ARG", allow_hyphen_values = true)]
    args: Vec<String>,
    /// Set a specialisation constant, by its id or name
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = pair)]
    specs: Vec<(String, String)>,
}

/// An alias, so that clap takes the list as one value.
pub type Sizes = Vec<u32>;

pub fn sizes(text: &str) -> Result<Sizes, String> {
    let sizes = text.split([',', 'x']).map(whole_number).collect::<Result<Sizes, _>>()?;
    if sizes.len() <= 3 { Ok(sizes) } else { Err("there are at most three dimensions".into()) }
}

pub fn pair(text: &str) -> Result<(String, String), String> {
    text.split_once('=').map(|(left, right)| (left.into(), right.into())).ok_or("it has no '='".into())
}

/// Adds what a word such as `read-only` says of a buffer. Gives whether it is such a word.
pub fn add_use(stated: &mut BufferUse, word: &str) -> bool {
    match word {
        "read-only" | "read_only" => stated.is_read_only = true,
        "write-only" | "write_only" => stated.is_write_only = true,
        "unfilled" => stated.is_unfilled = true,
        _ => return false,
    }
    true
}

/// Splits words such as `read-only:` off the front of an argument.
fn split_uses(mut text: &str) -> (BufferUse, &str) {
    let mut stated = BufferUse::default();
    while let Some((_, rest)) = text.split_once(':').filter(|(word, _)| add_use(&mut stated, word)) {
        text = rest;
    }
    (stated, text)
}

impl LaunchArgs {
    pub fn has_sizes_or_arguments(&self) -> bool {
        self.global.is_some() || self.local.is_some() || self.offset.is_some() || !self.args.is_empty()
    }

    pub fn has_global_size(&self) -> bool {
        self.global.is_some()
    }

    pub fn with_sizes(self, global: &[u32], local: Option<Sizes>, offset: &[u32]) -> LaunchArgs {
        LaunchArgs { global: Some(global.into()), local, offset: Some(offset.into()), ..self }
    }

    pub fn buffer_uses(&self) -> Vec<BufferUse> {
        self.args.iter().map(|text| split_uses(text).0).collect()
    }

    /// The kernel that is meant, and the data of its arguments.
    pub fn arguments<'r>(&self, record: &'r Reflection) -> Result<(&'r Kernel, Vec<Given>)> {
        let kernel = choose_kernel(record, self.kernel.as_deref())?;
        Ok((kernel, read_arguments(&self.args, record, kernel, &self.shape())?))
    }

    pub fn launch<'a>(&self, record: &Reflection, kernel: &'a Kernel, given: &'a mut [Given]) -> Result<Launch<'a>> {
        let launch = given.iter_mut().map(Given::lend).fold(self.sizes(&kernel.name), Launch::arg);
        self.specs.iter().try_fold(launch, |launch, (name, value)| {
            specialisation(record, name, value).map(|(id, bits)| launch.spec(id, bits))
        })
    }

    /// Marks the arguments' files as inputs, for a tool that may write before it reads them.
    pub fn note_files(&self) {
        let pieces = self.args.iter().flat_map(|text| text.split_whitespace().chain([text.as_str()]));
        pieces.filter_map(|piece| piece.split_once('@')).for_each(|(_, path)| inputs::note(path.as_ref()));
    }

    /// The launch without its arguments.
    pub fn sizes<'a>(&self, kernel: &'a str) -> Launch<'a> {
        let mut launch = Launch::new(kernel, self.global.as_deref().unwrap_or(&[1]));
        launch.sizes.local = self.local.clone();
        launch.offset(self.offset.as_deref().unwrap_or_default())
    }

    /// The global size, slowest axis first.
    pub fn shape(&self) -> Vec<usize> {
        self.global.iter().flatten().rev().map(|&size| size as usize).collect()
    }
}

fn choose_kernel<'r>(record: &'r Reflection, name: Option<&str>) -> Result<&'r Kernel> {
    match (name, &record.kernels[..]) {
        (None, [only]) => Ok(only),
        (None, all @ [_, ..]) => {
            let names: Vec<_> = all.iter().map(|kernel| kernel.name.as_str()).collect();
            Err(Error::usage(format!("choose a kernel with --kernel: {}", names.join(", "))))
        }
        (name, _) => record.entry(name.unwrap_or_default()).map_err(Error::placeless),
    }
}

fn read_arguments(texts: &[String], record: &Reflection, kernel: &Kernel, shape: &[usize]) -> Result<Vec<Given>> {
    kernel.check_argument_count(texts.len()).map_err(Error::placeless)?;
    let read = |&(index, (text, parameter)): &(usize, (&String, &Argument))| {
        Given::parse(split_uses(text).1, parameter, &record.structs, shape).map_err(|why| {
            let help = format!("'{}' is {}", parameter.name, parameter.expectation());
            Error::placeless(refusal(format!("argument {index}, '{text}': {why}")).help(help))
        })
    };
    let files = texts.iter().filter_map(|text| std::fs::metadata(text.split_once('@')?.1).ok());
    let is_parallel = parallel::are_worth_threads(files.map(|file| file.len()));
    parallel::try_map(&Vec::from_iter(texts.iter().zip(&kernel.args).enumerate()), is_parallel, read)
}

/// The id and bits of one `--spec`.
fn specialisation(record: &Reflection, name: &str, value: &str) -> Result<(u32, u64)> {
    let constant = record.spec_constants.iter().find(|known| known.name == name || name.parse() == Ok(known.id));
    let constant = constant.ok_or_else(|| refused(format!("the source names no specialisation constant '{name}'")))?;
    let element = Element::of(constant.data_type).or(Element::named("uint")).expect("a type");
    let digits = match value {
        "false" => "0",
        "true" => "1",
        digits => digits,
    };
    let bytes = element.scalar.parse(digits).and_then(|number| element.pack(1, |_| number));
    let bytes = bytes.map_err(|why| refused(format!("--spec {name}: {why}")))?;
    Ok((constant.id, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))))
}
