//! Builds a launch from slices. What it leaves out is filled in when it meets its kernel.

use super::sizes::Sizes;
use super::{Compare, ImageFormat, Pod, Sampler};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Reflection;
use aclspv_device::launch::{self, Arg, Loan, Texels};
use aclspv_device::{Dispatch, Queue, Sampling};

/// One run of a kernel: its sizes, then its arguments in the order of the parameters.
#[derive(Debug)]
#[must_use = "a launch does nothing until a program runs it"]
pub struct Launch<'a> {
    #[doc(hidden)]
    pub kernel: &'a str,
    #[doc(hidden)]
    pub sizes: Sizes,
    args: Vec<Arg<'a>>,
    specs: Vec<(u32, u64)>,
    #[doc(hidden)]
    pub repeats: u32,
}

/// An image argument. Its texels are packed tightly, with x varying fastest.
#[derive(Debug)]
pub struct Image<'a>(pub(super) launch::Image<'a>);

impl<'a> Launch<'a> {
    /// A launch of `kernel` over a global size of one, two or three dimensions.
    pub fn new(kernel: &'a str, global: impl AsRef<[u32]>) -> Launch<'a> {
        Launch { kernel, sizes: Sizes::new(global.as_ref()), args: Vec::new(), specs: Vec::new(), repeats: 0 }
    }

    /// Sets the work-group size. By default it is the one that the source fixes, or one that divides the global size.
    pub fn local_size(self, size: impl AsRef<[u32]>) -> Self {
        Launch { sizes: Sizes { local: Some(size.as_ref().into()), ..self.sizes }, ..self }
    }

    /// Sets the first global id.
    pub fn offset(self, offset: impl AsRef<[u32]>) -> Self {
        Launch { sizes: Sizes { offset: offset.as_ref().into(), ..self.sizes }, ..self }
    }

    /// Sets a specialisation constant to the bits of a value, such as `7` or `0.5f32.to_bits().into()`.
    pub fn spec(mut self, id: u32, bits: u64) -> Self {
        self.specs.push((id, bits));
        self
    }

    /// Runs the kernel this many times more, for [`Outcome::times`](super::Outcome::times). Only Vulkan can.
    pub fn repeat(self, repeats: u32) -> Self {
        Launch { repeats, ..self }
    }

    /// Adds a buffer that the kernel may change.
    pub fn buffer<T: Pod>(self, data: &'a mut [T]) -> Self {
        self.arg(Arg::Buffer(bytemuck::cast_slice_mut(data)))
    }

    /// Adds a buffer whose changes are not wanted.
    pub fn input<T: Pod>(self, data: &'a [T]) -> Self {
        self.arg(Arg::Bytes(bytemuck::cast_slice(data)))
    }

    /// Adds a by-value argument. A vector is an array, and one of three lanes has a fourth as padding.
    pub fn value<T: Pod>(self, value: &'a T) -> Self {
        self.input(std::slice::from_ref(value))
    }

    /// Adds a `__local` pointer to this many bytes.
    pub fn local_memory(self, bytes: u32) -> Self {
        self.arg(Arg::Local(bytes))
    }

    /// Adds the same buffer as the argument at `index`.
    pub fn same_as(self, index: usize) -> Self {
        self.arg(Arg::SameAs(index))
    }

    /// Adds a null pointer. It also stands for a stage's inputs and outputs that the pipeline connects.
    pub fn null(self) -> Self {
        self.arg(Arg::Null)
    }

    /// Adds an image.
    pub fn image(self, image: Image<'a>) -> Self {
        self.arg(Arg::Image(image.0))
    }

    /// Adds a `sampler_t`.
    pub fn sampler(self, sampler: Sampler) -> Self {
        self.arg(Arg::Sampler(sampler.into()))
    }

    /// Adds a sampler for shadow lookups, as another compiler's module may take apart from its texture.
    pub fn comparing_sampler(self, sampler: Sampler, compare: Compare) -> Self {
        self.arg(Arg::Sampler(Sampling { sampler, compare: Some(compare) }))
    }

    #[doc(hidden)]
    pub fn arg(mut self, arg: Arg<'a>) -> Self {
        self.args.push(arg);
        self
    }

    /// Lends its slices to the device of `loan`.
    pub(super) fn lend(self, loan: &mut Loan<'a>, record: &Reflection) -> Result<Dispatch> {
        let kernel = record.entry(self.kernel)?;
        let grid = self.sizes.grid(kernel.workgroup_size)?;
        grid.check(kernel)?;
        loan.launch(launch::Launch { kernel: self.kernel, grid, args: self.args, specs: self.specs }, kernel)
    }

    /// Interprets it once, on a module that is still being compiled. `record` says what its kernels take.
    #[doc(hidden)]
    #[allow(unsafe_code)]
    pub fn interpret(
        self,
        (cx, module): (&aclspv_ir::Context, &aclspv_ir::Module),
        record: &Reflection,
        settings: &aclspv_interp::Settings,
    ) -> Result<aclspv_interp::Outcome> {
        let queue = Queue::new(aclspv_interp::Interpreter::get(), Default::default());
        // SAFETY: the dispatch is run by this thread, and ends here.
        let mut loan = unsafe { Loan::new(&queue) };
        let dispatch = self.lend(&mut loan, record)?;
        dispatch.check(record)?;
        let outcome = aclspv_interp::run(cx, module, &dispatch, settings);
        loan.repay().map(|()| outcome)
    }
}

impl<'a> Image<'a> {
    /// An image that the kernel reads. `size` has one number for each coordinate, the layer included, and then ones.
    pub fn input<T: Pod>(format: ImageFormat, size: [u32; 3], texels: &'a [T]) -> Image<'a> {
        Image::new(format, size, Texels::Shared(bytemuck::cast_slice(texels)))
    }

    /// An image that the kernel may change.
    pub fn output<T: Pod>(format: ImageFormat, size: [u32; 3], texels: &'a mut [T]) -> Image<'a> {
        Image::new(format, size, Texels::Mutable(bytemuck::cast_slice_mut(texels)))
    }

    /// Sets how a vertex or fragment shader samples this texture. Its coordinates are always normalised.
    pub fn sampled_with(self, sampler: Sampler) -> Image<'a> {
        Image(launch::Image { sampling: Sampling { sampler, ..self.0.sampling }, ..self.0 })
    }

    /// Sets when a shadow lookup's depth passes against this texture's. By default it is [`Compare::LessOrEqual`].
    pub fn compared_by(self, compare: Compare) -> Image<'a> {
        Image(launch::Image { sampling: Sampling { compare: Some(compare), ..self.0.sampling }, ..self.0 })
    }

    /// Says that its texels are those of so many mip levels, one after the other. Each level has all the layers.
    pub fn with_levels(self, levels: u32) -> Image<'a> {
        Image(launch::Image { levels, ..self.0 })
    }

    /// Says that its texels are those of a multisampled image: the whole image for one sample after the other.
    pub fn with_samples(self, samples: u32) -> Image<'a> {
        Image(launch::Image { samples, ..self.0 })
    }

    pub(super) fn is_input(&self) -> bool {
        matches!(self.0.texels, Texels::Shared(_))
    }

    fn new(format: ImageFormat, size: [u32; 3], texels: Texels<'a>) -> Image<'a> {
        Image(launch::Image::new(format, size, texels))
    }
}
