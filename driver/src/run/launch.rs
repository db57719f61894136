//! Builds a launch from slices. What it leaves out is filled in when it meets its kernel.

use super::{ImageFormat, Pod, Sampler};
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::{self, Arg, Grid, Texels, refusal};

/// Every Vulkan device takes work-groups of this many invocations, and this many in the third dimension.
const MAX_CHOSEN_GROUP: u32 = 128;
const MAX_CHOSEN_DEPTH: u32 = 64;
/// The width at which a chosen group starts to grow in the other dimensions.
const TILE_WIDTH: u32 = 16;

/// One run of a kernel: its sizes, then its arguments in the order of the parameters.
#[derive(Debug)]
#[must_use = "a launch does nothing until a program runs it"]
pub struct Launch<'a> {
    #[doc(hidden)]
    pub kernel: &'a str,
    global: Vec<u32>,
    #[doc(hidden)]
    pub local: Option<Vec<u32>>,
    offset: Vec<u32>,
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
        let global = global.as_ref().into();
        Launch { kernel, global, local: None, offset: Vec::new(), args: Vec::new(), specs: Vec::new(), repeats: 0 }
    }

    /// Sets the work-group size. By default it is the one that the source fixes, or one that divides the global size.
    pub fn local_size(self, size: impl AsRef<[u32]>) -> Self {
        Launch { local: Some(size.as_ref().into()), ..self }
    }

    /// Sets the first global id.
    pub fn offset(self, offset: impl AsRef<[u32]>) -> Self {
        Launch { offset: offset.as_ref().into(), ..self }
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
        self.arg(Arg::Sampler(sampler))
    }

    #[doc(hidden)]
    pub fn arg(mut self, arg: Arg<'a>) -> Self {
        self.args.push(arg);
        self
    }

    /// The sizes in all three dimensions, for a kernel whose work-group size may be `fixed`.
    #[doc(hidden)]
    pub fn grid(&self, fixed: Option<[u32; 3]>) -> Result<Grid> {
        let dimensions = self.global.len();
        if !(1..=3).contains(&dimensions) {
            return Err(refusal(format!("a global size has 1 to 3 dimensions, not {dimensions}")));
        }
        let padded =
            |sizes: &[u32], fill: u32, what: &str| match sizes.iter().skip(dimensions).all(|&size| size == fill) {
                true => Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(fill))),
                false => Err(refusal(format!("the {what} has more dimensions than the global size"))),
            };
        let global = padded(&self.global, 1, "global size")?;
        let local = match &self.local {
            Some(local) => padded(local, 1, "local size")?,
            None => fixed.unwrap_or_else(|| choose_local_size(global)),
        };
        Ok(Grid { dimensions: dimensions as u32, global, local, offset: padded(&self.offset, 0, "offset")? })
    }

    #[doc(hidden)]
    pub fn resolve(self, fixed: Option<[u32; 3]>) -> Result<launch::Launch<'a>> {
        let grid = self.grid(fixed)?;
        Ok(launch::Launch { specs: self.specs, ..launch::Launch::new(self.kernel, grid, self.args) })
    }
}

/// A work-group size that divides `global`. It is the same on every backend and device, and so are the results.
fn choose_local_size(global: [u32; 3]) -> [u32; 3] {
    let divisor = |axis: usize, most: u32| (1..=most).rfind(|&size| global[axis].is_multiple_of(size)).unwrap_or(1);
    let room = MAX_CHOSEN_GROUP / divisor(0, TILE_WIDTH);
    let height = divisor(1, room);
    let depth = divisor(2, MAX_CHOSEN_DEPTH.min(room / height));
    [divisor(0, MAX_CHOSEN_GROUP / (height * depth)), height, depth]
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
        Image(launch::Image { sampler, ..self.0 })
    }

    fn new(format: ImageFormat, size: [u32; 3], texels: Texels<'a>) -> Image<'a> {
        Image(launch::Image { format, size, texels, sampler: Sampler::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::choose_local_size;

    #[test]
    fn a_chosen_local_size_is_a_large_divisor() {
        assert_eq!(choose_local_size([1 << 20, 1, 1]), [128, 1, 1]);
        assert_eq!(choose_local_size([1000, 1, 1]), [125, 1, 1]);
        assert_eq!(choose_local_size([800, 600, 1]), [16, 8, 1]);
        assert_eq!(choose_local_size([1009, 1, 256]), [1, 1, 64]);
    }
}
