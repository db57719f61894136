//! What a module says of its storage buffers: which may overlap, which are only read, and which must be coherent.
//! SPIR-V assumes that two variables never overlap. Two views of one buffer do, and so may two arguments.
//! Kernels may share a buffer, so each notes its demands, and the decorations wait for those of all.

use super::Target;
use aclspv_common::Quirk;
use aclspv_common::reflection::{ArgumentKind, Kernel};
use aclspv_dialects::keys;
use aclspv_dialects::keys::decoration::{ALIASED, COHERENT, NON_WRITABLE, RESTRICT};
use aclspv_dialects::spirv::Shape;
use aclspv_ir::{Item, Name, Space};
use indexmap::IndexSet;

/// An index is a signed 32-bit number, so single bytes can be reached only up to here.
const MAX_INDEXED_BYTES: u32 = 1 << 31;

/// What the code does with a storage buffer.
#[derive(Default)]
pub struct BufferUse {
    pub views: Vec<Name>,
    pub is_written: bool,
    pub is_volatile: bool,
    pub has_byte_view: bool,
    /// This and the next two are set if they hold for any kernel that uses the buffer.
    is_aliased: bool,
    is_coherent: bool,
    /// A read may follow a write to it, or to a buffer that it may overlap.
    sees_writes: bool,
}

/// Whether the host may pass the same memory for another argument, which the kernel may write to.
fn may_overlap(buffer: &Item) -> bool {
    !buffer.attrs.has(keys::RESTRICT) && buffer.results[0].space() != Some(Space::Constant)
}

impl Target<'_> {
    /// Notes what a kernel needs of the buffers among its `globals`, and tells its record what is known of them.
    pub fn note_buffers(&mut self, kernel: &mut Kernel, globals: &IndexSet<Name>, orders_buffers: bool) {
        let (source, is_web) = (self.source, self.needs.is_web());
        let buffers: IndexSet<Name> =
            globals.iter().filter_map(|name| self.variables.buffer_of.get(name)).cloned().collect();
        let overlapping: Vec<&Name> = buffers.iter().filter(|&name| may_overlap(&source.items[name])).collect();
        let is_overlap_written = overlapping.iter().any(|&name| self.variables.buffers[name].is_written);
        // A kernel that gathers reads nothing after it has written, and WebGPU lets no written buffer overlap another.
        let gathers = source.item(&kernel.name).is_some_and(|function| function.attrs.has(keys::GATHERS));
        let reads_through_overlap = !gathers && !is_web;

        for name in &buffers {
            let (buffer, overlaps) = (&mut self.variables.buffers[name], may_overlap(&source.items[name]));
            let may_change = if overlaps { is_overlap_written } else { buffer.is_written };
            let has_other_variable = buffer.views.len() > 1 || overlaps && overlapping.len() > 1;
            buffer.is_aliased |= may_change && has_other_variable;
            buffer.is_coherent |= buffer.is_volatile || may_change && orders_buffers;
            // NVIDIA reads a `NonWritable` buffer through a cache that stores do not reach, even if it is `Aliased`.
            buffer.sees_writes |= if reads_through_overlap { may_change } else { buffer.is_written };
            // On the web, nothing but the kernel itself can write to a buffer during a launch.
            buffer.sees_writes |= buffer.is_volatile && !is_web;
            self.report_buffer(name, kernel);
        }
    }

    pub fn decorate_buffers(&mut self) {
        for buffer in std::mem::take(&mut self.variables.buffers).into_values() {
            for view in &buffer.views {
                if buffer.is_written || buffer.sees_writes {
                    self.decorate_changing(view, &buffer);
                } else {
                    self.decorate_read_only(view, &buffer);
                }
            }
        }
        self.retype_references();
    }

    fn decorate_read_only(&mut self, view: &Name, buffer: &BufferUse) {
        let (is_web, spreads) = (self.needs.is_web(), self.options.profile.has_quirk(Quirk::NonWritableSpreads));
        if spreads {
            self.decorate_member(view, NON_WRITABLE);
        }
        // naga looks for it only on the variable.
        if is_web || !spreads {
            self.decorate(view, NON_WRITABLE, ());
        }
        if !is_web {
            self.decorate(view, if buffer.is_aliased { ALIASED } else { RESTRICT }, ());
        }
    }

    fn decorate_changing(&mut self, view: &Name, buffer: &BufferUse) {
        let is_web = self.needs.is_web();
        if buffer.is_coherent && !self.needs.has_vulkan_memory_model() {
            self.decorate_member(view, COHERENT);
        }
        // naga reads this decoration only from the variable, and only HLSL and GLSL can express it.
        if buffer.is_coherent && is_web && self.options.has_fences() {
            self.decorate(view, COHERENT, ());
        }
        if buffer.is_aliased && !is_web {
            self.decorate(view, ALIASED, ());
        }
    }

    /// Gives a buffer's variable a block type with this decoration.
    fn decorate_member(&mut self, variable: &Name, decoration: &'static str) {
        if let Some((class, block)) = Shape::pointer(self.cx, self.module.items[variable].results[0])
            && let Some(Shape::Struct { mut members, decorations }) = Shape::of(self.cx, block)
        {
            members[0].decorations.set(decoration, ());
            let block = Shape::Struct { members, decorations }.intern(self.cx);
            self.module.items[variable].results[0] = self.pointer_to(class, block);
        }
    }

    /// Brings the functions up to date with the types of the variables that they name.
    fn retype_references(&mut self) {
        for (function, uses) in &self.uses {
            for (global, &value) in &uses.globals {
                let ty = self.module.items[global].results[0];
                self.module.items[function].body.set_type(value, ty);
            }
        }
    }

    /// Adds to the record what lowering has found out about a buffer.
    fn report_buffer(&self, name: &Name, kernel: &mut Kernel) {
        let number = |key| self.source.items[name].attrs.int(key).map(|number| number as u32);
        let of_indices = self.variables.buffers[name].has_byte_view.then_some(MAX_INDEXED_BYTES);
        let size_limit = number(keys::MAX_SIZE).into_iter().chain(of_indices).min();
        for argument in &mut kernel.args {
            if matches!(argument.kind, ArgumentKind::StorageBuffer { binding, .. } if Some(binding) == number(keys::BINDING))
            {
                (argument.read_only, argument.size_limit) = (!self.variables.buffers[name].is_written, size_limit);
            }
        }
    }
}
