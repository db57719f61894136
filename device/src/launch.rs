//! A run of a kernel on the caller's own slices. They are lent to the device for that one run: in place where it
//! computes in the host's memory, and otherwise by a copy there and back.

use crate::check::{mismatch, wrong_argument};
use crate::{
    Command, Dispatch, Grid, ImageFormat, ImageLayout, ImageShape, Kind, Place, Queue, Sampling, Sort, Transfer, View,
};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Argument, Kernel};
use std::marker::PhantomData;

/// What the host passes for one parameter.
#[derive(Debug)]
#[non_exhaustive]
pub enum Arg<'a> {
    /// A buffer that the kernel may change.
    Buffer(&'a mut [u8]),
    /// A by-value argument, or a buffer whose changes are not wanted.
    Bytes(&'a [u8]),
    /// The size in bytes of a `__local` pointer argument.
    Local(u32),
    /// The same buffer as the argument at this index.
    SameAs(usize),
    /// A null pointer in place of a buffer.
    Null,
    /// An image, read or written.
    Image(Image<'a>),
    /// A `sampler_t`.
    Sampler(Sampling),
}

/// Packed tightly: x varies fastest, then y, then z or the layer, then the sample or the mip level.
#[derive(Debug)]
pub enum Texels<'a> {
    /// An image whose changes are not wanted.
    Shared(&'a [u8]),
    Mutable(&'a mut [u8]),
}

#[derive(Debug)]
pub struct Image<'a> {
    pub format: ImageFormat,
    /// As in [`ImageLayout`].
    pub size: [u32; 3],
    pub levels: u32,
    pub samples: u32,
    pub texels: Texels<'a>,
    /// For a texture that is bound together with its sampler, as in the graphics stages. Its coordinates are normalised.
    pub sampling: Sampling,
}

#[derive(Debug)]
pub struct Launch<'a> {
    pub kernel: &'a str,
    pub grid: Grid,
    pub args: Vec<Arg<'a>>,
    /// The user's specialisation constants: an id, and the bits of its value.
    pub specs: Vec<(u32, u64)>,
}

impl<'a> Image<'a> {
    /// With one level, one sample, and the default sampler.
    pub fn new(format: ImageFormat, size: [u32; 3], texels: Texels<'a>) -> Image<'a> {
        Image { format, size, levels: 1, samples: 1, texels, sampling: Sampling::default() }
    }

    pub fn bytes(&self) -> &[u8] {
        match &self.texels {
            Texels::Shared(bytes) => bytes,
            Texels::Mutable(bytes) => bytes,
        }
    }

    /// Its layout as an image of `shape`. If it cannot be one, the end of a sentence that says why.
    pub fn layout(&self, shape: ImageShape, is_compared: bool) -> Result<ImageLayout, String> {
        let Image { format, size, levels, samples, .. } = *self;
        let layout = ImageLayout { format, shape, size, levels, samples, is_compared };
        layout.check()?;
        let ([width, height, depth], needed, given) = (self.size, layout.byte_size(), self.bytes().len());
        if needed != given as u64 {
            return Err(format!("is a {width}x{height}x{depth} image of {needed} bytes, but was given {given}"));
        }
        Ok(layout)
    }
}

/// The slices that a device has been lent. Dropping it waits until the queue can no longer touch them.
pub struct Loan<'a> {
    queue: &'a Queue,
    /// The copies back to the host.
    returns: Vec<Transfer>,
    /// A kernel works on one of the slices itself, and not on a copy.
    is_in_place: bool,
    _slices: PhantomData<&'a mut [u8]>,
}

#[allow(unsafe_code, reason = "the device reaches lent slices through raw pointers")]
impl<'a> Loan<'a> {
    /// # Safety
    /// The loan is not leaked. What it gives is used only by this thread or on `queue`, and not after it is dropped.
    pub unsafe fn new(queue: &'a Queue) -> Loan<'a> {
        Loan { queue, returns: Vec::new(), is_in_place: false, _slices: PhantomData }
    }

    /// Lends all the arguments of a launch of `kernel`.
    pub fn launch(&mut self, launch: Launch<'a>, kernel: &Kernel) -> Result<Dispatch> {
        kernel.check_argument_count(launch.args.len())?;
        // A `SameAs` argument uses the buffer of its holder. A buffer is written if any of its users may write it.
        let holder = |arg: &Arg| if let Arg::SameAs(holder) = *arg { Some(holder) } else { None };
        let holders: Vec<Option<usize>> = launch.args.iter().map(holder).collect();
        let is_written = |index: usize| {
            let mut users = (0..).zip(&holders).filter(|&(user, holder)| holder.unwrap_or(user) == index);
            users.any(|(user, _)| !kernel.args[user].read_only)
        };

        let mut args = Vec::new();
        for (index, (arg, parameter)) in launch.args.into_iter().zip(&kernel.args).enumerate() {
            let refuse = |why: String| wrong_argument(kernel, index, &why);
            args.push(match (arg, parameter.sort()) {
                (Arg::Buffer(bytes), Sort::Buffer | Sort::Varying) => {
                    crate::Arg::Buffer(self.buffer(bytes, is_written(index))?)
                }
                (Arg::Bytes(bytes), Sort::Buffer | Sort::Varying) => crate::Arg::Buffer(self.copy_of(bytes)?),
                (Arg::Buffer(bytes), _) => crate::Arg::Value((&*bytes).into()),
                (Arg::Bytes(bytes), _) => crate::Arg::Value(bytes.into()),
                (Arg::Image(image), Sort::Image(shape)) => {
                    let (layout, sampling) = (image.layout(shape, parameter.compares).map_err(refuse)?, image.sampling);
                    crate::Arg::Image(self.image(image.texels, layout, !parameter.read_only)?, sampling)
                }
                (Arg::Image(_), _) => return Err(refuse(mismatch(parameter, "an image"))),
                (Arg::Local(size), _) => crate::Arg::Local(size),
                (Arg::Sampler(sampler), _) => crate::Arg::Sampler(sampler),
                (Arg::Null | Arg::SameAs(_), _) => crate::Arg::Null,
            });
        }
        // A holder may come after its user, so the sharing is filled in last.
        let held = args.clone();
        for (index, holder) in holders.iter().enumerate().filter_map(|(index, holder)| Some((index, (*holder)?))) {
            let shared = shared_buffer(&held, holder, &kernel.args[index]);
            args[index] = shared.map_err(|why| wrong_argument(kernel, index, &why))?;
        }
        Ok(Dispatch { specs: launch.specs, ..Dispatch::new(launch.kernel, launch.grid, args) })
    }

    fn buffer(&mut self, bytes: &'a mut [u8], is_written: bool) -> Result<View> {
        // Atomics need their alignment, and a kernel may see any buffer as whole words.
        let is_fit = bytes.as_ptr().addr().is_multiple_of(8) && bytes.len().is_multiple_of(4);
        let is_in_place = is_fit && self.is_interpreted();
        let copy = (!is_in_place).then(|| self.copy_of(bytes)).transpose()?;
        // SAFETY: the slice is borrowed for as long as the loan lives.
        let own = unsafe { View::lent(bytes.as_mut_ptr(), bytes.len()) };
        self.is_in_place |= is_in_place;
        let Some(copy) = copy else { return Ok(own) };
        // On the interpreter a copy stands in for the slice itself, whatever the record says of it.
        if is_written || self.is_interpreted() {
            self.returns.push(Transfer::between(copy.clone(), own)?);
        }
        Ok(copy)
    }

    fn copy_of(&mut self, bytes: &[u8]) -> Result<View> {
        if self.is_interpreted() {
            return View::holding(bytes);
        }
        let view = self.queue.device().allocate(bytes.len() as u64)?;
        // SAFETY: the copy only reads them, and has finished when this returns.
        let own = unsafe { View::lent(bytes.as_ptr().cast_mut(), bytes.len()) };
        self.copy(Transfer::between(own, view.clone())?)?;
        Ok(view)
    }

    pub fn image(&mut self, texels: Texels<'a>, layout: ImageLayout, is_written: bool) -> Result<crate::Image> {
        let image = self.queue.device().create_image(layout)?;
        // SAFETY: the slice is borrowed for as long as the loan lives, and a shared one is only copied from.
        let (own, is_returned) = unsafe {
            match texels {
                Texels::Shared(bytes) => (View::lent(bytes.as_ptr().cast_mut(), bytes.len()), false),
                Texels::Mutable(bytes) => (View::lent(bytes.as_mut_ptr(), bytes.len()), is_written),
            }
        };
        for index in 0..layout.levels {
            let level = image.level(index);
            let [row, rows, layers] = level.layout.extent(level.layout.size);
            let extent = [row, rows, layers * u64::from(layout.samples)];
            let own = Place::tight(own.slice(layout.level_offset(index), level.layout.byte_size())?, extent);
            self.copy(Transfer::new(own.clone(), level.place([0; 3]), extent)?)?;
            if is_returned {
                self.returns.push(Transfer::new(level.place([0; 3]), own, extent)?);
            }
        }
        Ok(image)
    }

    fn copy(&self, transfer: Transfer) -> Result<()> {
        self.queue.run(Command::from(transfer), Vec::new()).wait().outcome()
    }

    fn is_interpreted(&self) -> bool {
        self.queue.device().info().kind == Kind::Interpreter
    }

    /// Brings the kernel's changes back to the slices.
    pub fn repay(mut self) -> Result<()> {
        std::mem::take(&mut self.returns).into_iter().try_for_each(|transfer| self.copy(transfer))
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        if self.is_in_place && !self.queue.is_idle() {
            self.queue.finish();
        }
    }
}

/// The buffer of argument `holder`, for a parameter that is to share it.
fn shared_buffer(args: &[crate::Arg], holder: usize, user: &Argument) -> Result<crate::Arg, String> {
    match args.get(holder) {
        _ if user.sort() != Sort::Buffer => Err(mismatch(user, &format!("the buffer of argument {holder}"))),
        Some(buffer @ crate::Arg::Buffer(_)) => Ok(buffer.clone()),
        _ => Err(format!("is to share the buffer of argument {holder}, which holds none")),
    }
}
