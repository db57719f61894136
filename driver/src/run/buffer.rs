//! Buffers that stay on a device.

use super::{Device, Event, Pod};
use crate::{Error, Result};
use aclspv_device::{Command, Transfer, View, refusal};
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

/// Elements in a [`Device`]'s memory. Its clones and slices share them, and a command keeps them alive while it runs.
/// Whatever is done to it is done after all commands that the device already has.
#[derive(Clone, Debug)]
pub struct Buffer<T> {
    pub(super) device: Device,
    view: View,
    _elements: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(super) fn allocate(device: &Device, length: usize) -> Result<Buffer<T>> {
        let view = device.queue().device().allocate(Self::bytes(length)).map_err(Error::placeless)?;
        Ok(Buffer { device: device.clone(), view, _elements: PhantomData })
    }

    fn bytes(length: usize) -> u64 {
        (length as u64).saturating_mul(size_of::<T>() as u64)
    }

    #[doc(hidden)]
    pub fn view(&self) -> &View {
        &self.view
    }

    /// The number of its elements.
    pub fn len(&self) -> usize {
        self.view.size() as usize / size_of::<T>().max(1)
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.view.size() == 0
    }

    /// Some of its elements, with no copy.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Buffer<T>> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        if start > end || end > self.len() {
            let message = format!("a buffer of {} has no elements {start}..{end}", self.len());
            return Err(Error::placeless(refusal(message)));
        }
        let view = self.view.slice(Self::bytes(start), Self::bytes(end - start)).map_err(Error::placeless)?;
        Ok(Buffer { view, ..self.clone() })
    }

    /// Waits, and gives a copy of the elements. It fails if an earlier command did, and nothing has said so yet.
    pub fn read(&self) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); self.len()];
        self.read_into(&mut data).map(|()| data)
    }

    /// Like [`read`](Self::read), but into a slice of the same length.
    #[allow(unsafe_code)]
    pub fn read_into(&self, data: &mut [T]) -> Result {
        // SAFETY: the slice is borrowed until the copy has finished.
        let target = unsafe { View::lent(data.as_mut_ptr().cast(), size_of_val(data)) };
        self.device.run(copy(self.view.clone(), target)?)?;
        self.device.check_history()
    }

    /// Waits, and sets the elements from a slice of the same length.
    #[allow(unsafe_code)]
    pub fn write(&self, data: &[T]) -> Result {
        // SAFETY: the slice is borrowed until the copy has finished, and is only read.
        let source = unsafe { View::lent(data.as_ptr().cast_mut().cast(), size_of_val(data)) };
        self.device.run(copy(source, self.view.clone())?)
    }

    /// Sets the elements from another buffer of this device, which has the same length. It does not wait.
    pub fn copy_from(&self, source: &Buffer<T>) -> Result<Event> {
        self.device.check_own(&source.device)?;
        Ok(self.device.enqueue(copy(source.view.clone(), self.view.clone())?))
    }

    /// Sets every element to `value`. It does not wait.
    pub fn fill(&self, value: &T) -> Result<Event> {
        self.fill_with(bytemuck::bytes_of(value))
    }

    #[doc(hidden)]
    pub fn fill_with(&self, pattern: &[u8]) -> Result<Event> {
        Ok(self.device.enqueue(Command::fill(self.view.clone(), pattern).map_err(Error::placeless)?))
    }
}

fn copy(from: View, to: View) -> Result<Command> {
    Transfer::between(from, to).map(Command::from).map_err(Error::placeless)
}
