//! Holds a launch against its kernel's record, so that a wrong one is a message and not a fault in a backend.

use super::{AddressMode, Arg, Grid, Image, ImageShape, Launch, refusal};
use crate::diagnostic::Result;
use crate::reflection::{Argument, ArgumentKind, DataType, Kernel, Reflection, Stage};

/// What a parameter takes from the host, however it is bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Buffer,
    Local,
    /// This many bytes.
    Value(u32),
    Image(ImageShape),
    Sampler,
    /// An input or output of a graphics stage.
    Varying,
}

impl Argument {
    #[doc(hidden)]
    pub fn sort(&self) -> Sort {
        use ArgumentKind::*;
        match self.kind {
            StorageBuffer { .. } | UniformBuffer { .. } | PointerPushConstant { .. } | PointerUniform { .. } => {
                Sort::Buffer
            }
            Workgroup { .. } => Sort::Local,
            PushConstant { .. } | UniformValue { .. } if self.data_type == DataType::Sampler => Sort::Sampler,
            PushConstant { size, .. } | UniformValue { size, .. } => Sort::Value(size),
            SampledImage { shape, .. } | CombinedImageSampler { shape, .. } | StorageImage { shape, .. } => {
                Sort::Image(shape)
            }
            Sampler { .. } => Sort::Sampler,
            Input { .. } | Output { .. } => Sort::Varying,
        }
    }

    /// What the parameter takes, for messages.
    #[doc(hidden)]
    pub fn expectation(&self) -> String {
        let ty = &self.type_name;
        match self.sort() {
            Sort::Buffer => format!("a buffer of {ty}"),
            Sort::Local => "a size of __local memory".into(),
            Sort::Value(size) => format!("one {ty} ({size} bytes)"),
            Sort::Image(_) => format!("an image ({ty})"),
            Sort::Sampler => "a sampler".into(),
            Sort::Varying => format!("{ty} values of the pipeline"),
        }
    }
}

impl Reflection {
    /// The entry point of this name, or a refusal that names the ones there are.
    #[doc(hidden)]
    pub fn entry(&self, name: &str) -> Result<&Kernel> {
        let names = || self.kernels.iter().map(|kernel| kernel.name.as_str());
        match self.kernel(name) {
            Some(kernel) => Ok(kernel),
            None if self.kernels.is_empty() => Err(refusal("the module has no kernel")),
            None => Err(refusal(format!("there is no kernel '{name}'"))
                .suggest(name, names())
                .help(format!("the kernels are: {}", names().collect::<Vec<_>>().join(", ")))),
        }
    }
}

impl Kernel {
    /// Refuses any number of arguments but the right one.
    #[doc(hidden)]
    pub fn check_argument_count(&self, given: usize) -> Result<()> {
        if given == self.args.len() {
            return Ok(());
        }
        let (name, wanted) = (&self.name, self.args.len());
        let plural = if wanted == 1 { "" } else { "s" };
        let wrong = refusal(format!("'{name}' takes {wanted} argument{plural}, but the launch has {given}"));
        Err(self.args.iter().enumerate().fold(wrong, |wrong, (index, parameter)| {
            wrong.help(format!("argument {index} '{}' is {}", parameter.name, parameter.expectation()))
        }))
    }
}

impl Launch<'_> {
    /// The record of the entry point to run, if the launch fits it.
    pub fn check<'r>(&self, record: &'r Reflection) -> Result<&'r Kernel> {
        let kernel = record.entry(self.kernel)?;
        self.grid.check(kernel)?;
        self.check_arguments(kernel, record)?;
        Ok(kernel)
    }

    /// The same, where only an entry point of one stage will do.
    pub fn check_stage<'r>(&self, record: &'r Reflection, wanted: Stage) -> Result<&'r Kernel> {
        match record.entry(self.kernel)?.stage {
            stage if stage == wanted => self.check(record),
            stage => Err(refusal(format!("'{}' is a {stage:?} entry point, not a {wanted:?} one", self.kernel))),
        }
    }

    fn check_arguments(&self, kernel: &Kernel, record: &Reflection) -> Result<()> {
        kernel.check_argument_count(self.args.len())?;
        for (index, parameter) in kernel.args.iter().enumerate() {
            if let Err(why) = self.check_argument(&self.args[index], parameter, kernel) {
                return Err(refusal(format!("argument {index} '{}' of '{}' {why}", parameter.name, kernel.name)));
            }
        }
        match self.specs.iter().find(|(id, _)| record.spec_constants.iter().all(|known| known.id != *id)) {
            Some((id, _)) => Err(refusal(format!("the source names no specialisation constant with id {id}"))),
            None => Ok(()),
        }
    }

    fn check_argument(&self, arg: &Arg, parameter: &Argument, kernel: &Kernel) -> Result<(), String> {
        match (parameter.sort(), arg) {
            (Sort::Buffer, Arg::Buffer(_) | Arg::Bytes(_) | Arg::Null) => check_buffer(arg, parameter),
            (Sort::Buffer, &Arg::SameAs(other)) => match self.args.get(other) {
                Some(held @ (Arg::Buffer(_) | Arg::Bytes(_))) if kernel.args[other].sort() == Sort::Buffer => {
                    check_buffer(held, parameter)
                }
                _ => Err(format!("is to share the buffer of argument {other}, which holds none")),
            },
            (Sort::Local, Arg::Local(0)) => Err("needs at least 1 byte of __local memory".into()),
            (Sort::Value(size), Arg::Bytes(_) | Arg::Buffer(_)) if arg.bytes().len() == size as usize => Ok(()),
            (Sort::Image(shape), Arg::Image(image)) => image.check(shape),
            (Sort::Sampler, Arg::Sampler(sampler)) => match sampler.address {
                AddressMode::Repeat | AddressMode::MirroredRepeat if !sampler.normalized => {
                    Err("repeats the image, which needs normalised coordinates".into())
                }
                _ => Ok(()),
            },
            (Sort::Local, Arg::Local(_)) | (Sort::Varying, Arg::Buffer(_) | Arg::Bytes(_) | Arg::Null) => Ok(()),
            _ => Err(format!("takes {}, but was given {}", parameter.expectation(), arg.description())),
        }
    }
}

fn check_buffer(arg: &Arg, parameter: &Argument) -> Result<(), String> {
    let (size, most) = (arg.bytes().len(), parameter.size_limit.unwrap_or(u32::MAX));
    match parameter.kind {
        ArgumentKind::UniformBuffer { max_size, .. } if size > max_size as usize => Err(format!(
            "has {size} bytes, but a uniform buffer holds {max_size}: compile with --constant-args storage"
        )),
        ArgumentKind::StorageBuffer { .. } if size > most as usize => {
            Err(format!("has {size} bytes, but the kernel can address {most}: compile with --addressing physical"))
        }
        _ => Ok(()),
    }
}

impl Image<'_> {
    /// Whether the size fits the shape and the texels. If not, the end of a sentence that says why.
    pub fn check(&self, shape: ImageShape) -> Result<(), String> {
        let ([width, height, depth], given) = (self.size, self.bytes().len());
        let needed = self.size.iter().fold(self.format.texel_size() as u128, |bytes, &size| bytes * u128::from(size));
        if needed == 0 || self.size[shape.coordinates()..].iter().any(|&size| size != 1) {
            Err(format!("has {} coordinates, so its size cannot be {width}x{height}x{depth}", shape.coordinates()))
        } else if needed != given as u128 {
            Err(format!("is a {width}x{height}x{depth} image of {needed} bytes, but was given {given}"))
        } else {
            Ok(())
        }
    }
}

impl Arg<'_> {
    fn description(&self) -> String {
        match self {
            Arg::Buffer(_) | Arg::Bytes(_) => format!("{} bytes", self.bytes().len()),
            Arg::Local(_) => "a size of __local memory".into(),
            Arg::SameAs(other) => format!("the buffer of argument {other}"),
            Arg::Null => "a null pointer".into(),
            Arg::Image(_) => "an image".into(),
            Arg::Sampler(_) => "a sampler".into(),
        }
    }
}

impl Grid {
    /// Refuses sizes that are 0, do not divide or are not the kernel's.
    pub fn check(&self, kernel: &Kernel) -> Result<()> {
        let ids = kernel.workgroup_axis_spec_ids.unwrap_or_default();
        let clashes = |fixed: &[u32; 3]| (0..3).any(|axis| ids[axis].is_none() && fixed[axis] != self.local[axis]);
        if let Some(fixed) = kernel.workgroup_size.filter(clashes) {
            let (name, local) = (&kernel.name, self.local);
            return Err(refusal(format!("the work-group size of '{name}' is fixed at {fixed:?}, not {local:?}")));
        }
        for axis in 0..3 {
            let (global, local, offset) = (self.global[axis], self.local[axis], self.offset[axis]);
            let why = if global == 0 || local == 0 {
                "a size is 0".into()
            } else if global % local != 0 {
                format!("the local size {local} does not divide the global size {global}")
            } else if offset.checked_add(global - 1).is_none() {
                format!("the offset {offset} takes the global ids past 32 bits")
            } else {
                continue;
            };
            return Err(refusal(format!("in dimension {axis}, {why}")));
        }
        Ok(())
    }
}
