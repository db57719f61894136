//! What a kernel's parameters take from a host, and how a launch that does not fit them is refused.

use crate::diagnostic::Result;
use crate::reflection::{Argument, ArgumentKind, DataType, Kernel, Reflection};
use crate::{Diagnostic, Loc};

pub use crate::image_shape::ImageShape;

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
        let mut wrong = refusal(format!("'{name}' takes {wanted} argument{plural}, but the launch has {given}"));
        for (index, parameter) in self.args.iter().enumerate() {
            wrong = wrong.help(format!("argument {index} '{}' is {}", parameter.name, parameter.expectation()));
        }
        Err(wrong)
    }
}

/// A launch that cannot be run as it stands.
pub fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("invalid-launch", Loc::UNKNOWN, message)
}
