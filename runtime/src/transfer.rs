//! Copies and fills. Where the host sees both ends it copies by itself. Otherwise the host's end is staged.

use crate::batch::{Batch, STAGING_SIZE};
use crate::buffer::{self, Buffer, Placement};
use crate::image::{self, LAYOUT};
use aclspv_common::diagnostic::Result;
use aclspv_device::{Image, Place, Strided, Transfer, View};
use ash::vk;

/// A fill that the device cannot do by itself is copied from a row of about this many bytes.
const FILL_ROW: u64 = 64 << 10;
/// The rows of one copy command.
const MAX_REGIONS: usize = 4096;

fn is_mapped(place: &Place) -> bool {
    matches!(place, Place::Linear(block) if block.view.mapped().is_some())
}

fn is_hosts(place: &Place) -> bool {
    matches!(place, Place::Linear(block) if block.view.owner::<Buffer>().is_none()) && is_mapped(place)
}

impl Batch<'_> {
    pub fn transfer(&mut self, transfer: &Transfer) -> Result<()> {
        let (from, to) = transfer.ends();
        if is_mapped(from) && is_mapped(to) {
            self.flush()?;
            transfer.run_on_host();
            Ok(())
        } else if is_hosts(from) {
            // An earlier download may be what it reads.
            if !self.downloads.is_empty() {
                self.flush()?;
            }
            transfer.pieces(STAGING_SIZE).try_for_each(|piece| {
                let [to_staging, to_device] = piece.through(self.stage(piece.byte_count())?)?;
                to_staging.run_on_host();
                self.copy_on_device(&to_device)
            })
        } else if is_hosts(to) {
            transfer.pieces(STAGING_SIZE).try_for_each(|piece| {
                let [to_staging, to_host] = piece.through(self.stage(piece.byte_count())?)?;
                self.copy_on_device(&to_staging)?;
                self.downloads.push(to_host);
                Ok(())
            })
        } else {
            self.copy_on_device(transfer)
        }
    }

    pub fn fill(&mut self, view: &View, pattern: &[u8]) -> Result<()> {
        let word: [u8; 4] = std::array::from_fn(|index| pattern[index % pattern.len()]);
        let is_one_word = (0..4 * pattern.len()).all(|index| pattern[index % pattern.len()] == word[index % 4]);
        if view.mapped().is_some() || view.size() == 0 {
            self.flush()?;
            view.fill_on_host(pattern);
            return Ok(());
        } else if is_one_word && (view.offset() | view.size()).is_multiple_of(4) {
            let (target, commands) = (buffer::raw(self.gpu, view)?, self.commands()?);
            // SAFETY: the range is whole words of the buffer.
            unsafe {
                self.gpu.raw().cmd_fill_buffer(commands, target, view.offset(), view.size(), u32::from_le_bytes(word))
            }
            return self.barrier(&[]);
        }
        let length = FILL_ROW.next_multiple_of(pattern.len() as u64).min(view.size());
        let row = Strided { view: View::on_host(length)?, start: 0, row_pitch: 0, slice_pitch: 0 };
        row.view.fill_on_host(pattern);
        let (rows, rest) = (view.size() / length, view.size() % length);
        for (start, extent) in [(0, [length, rows, 1]), (rows * length, [rest, 1, 1])] {
            let to = Place::Linear(Strided { start, ..Strided::tight(view.clone(), extent) });
            self.transfer(&Transfer::new(Place::Linear(row.clone()), to, extent)?)?;
        }
        Ok(())
    }

    fn copy_on_device(&mut self, transfer: &Transfer) -> Result<()> {
        let extent = transfer.extent();
        match transfer.ends() {
            _ if transfer.byte_count() == 0 => return Ok(()),
            (Place::Linear(from), Place::Linear(to)) => self.copy_rows(transfer, from, to)?,
            (Place::Linear(from), Place::Texels(image, origin)) if suits_image_copy(from, extent) => {
                let (buffer, (image, region)) =
                    (buffer::raw(self.gpu, &from.view)?, self.region(from, image, *origin, extent)?);
                // SAFETY: the region lies within both.
                unsafe { self.gpu.raw().cmd_copy_buffer_to_image(self.commands()?, buffer, image, LAYOUT, &[region]) }
            }
            (Place::Texels(image, origin), Place::Linear(to)) if suits_image_copy(to, extent) => {
                let (buffer, (image, region)) =
                    (buffer::raw(self.gpu, &to.view)?, self.region(to, image, *origin, extent)?);
                // SAFETY: the region lies within both.
                unsafe { self.gpu.raw().cmd_copy_image_to_buffer(self.commands()?, image, LAYOUT, buffer, &[region]) }
            }
            // Vulkan cannot copy between all shapes of image, nor from any offset. It always can by way of a new buffer.
            _ => {
                let middle = buffer::allocate(self.gpu, transfer.byte_count(), Placement::Device)?;
                self.hold(middle.clone());
                return transfer.through(middle)?.iter().try_for_each(|half| self.copy_on_device(half));
            }
        }
        self.barrier(&[])
    }

    fn copy_rows(&mut self, transfer: &Transfer, from: &Strided, to: &Strided) -> Result<()> {
        let (source, target) = (buffer::raw(self.gpu, &from.view)?, buffer::raw(self.gpu, &to.view)?);
        let mut regions = transfer.rows().map(|row| vk::BufferCopy {
            src_offset: from.view.offset() + from.offset_of(row),
            dst_offset: to.view.offset() + to.offset_of(row),
            size: transfer.extent()[0],
        });
        while let some @ [_, ..] = &Vec::from_iter(regions.by_ref().take(MAX_REGIONS))[..] {
            // SAFETY: each row lies within both buffers.
            unsafe { self.gpu.raw().cmd_copy_buffer(self.commands()?, source, target, some) }
        }
        Ok(())
    }

    fn region(
        &mut self,
        block: &Strided,
        image: &Image,
        origin: [u32; 3],
        [row, rows, slices]: [u64; 3],
    ) -> Result<(vk::Image, vk::BufferImageCopy)> {
        let size = [row / image.layout.format.texel_size() as u64, rows, slices].map(|size| size as u32);
        let region = image::region(image, origin, size).buffer_offset(block.view.offset() + block.start);
        Ok((self.texture(image)?.raw(), region))
    }
}

/// Whether the block has no gaps, and starts where a texel of any size may.
fn suits_image_copy(block: &Strided, extent: [u64; 3]) -> bool {
    block.is_tight(extent) && (block.view.offset() + block.start).is_multiple_of(View::GRANULE)
}
