//! What a host computes from a checked dispatch: its specialisation constants, and its blocks of by-value arguments.

use crate::{Arg, Dispatch, View};
use aclspv_common::reflection::{ArgumentKind, Binding, Kernel};
use std::collections::BTreeMap;

/// The by-value arguments, where the kernel expects them.
#[derive(Debug, Default)]
pub struct ValueBlocks {
    pub push_constants: Vec<u8>,
    pub uniform_buffers: BTreeMap<Binding, Vec<u8>>,
}

impl Dispatch {
    /// The id and bits of every specialisation constant to set, the user's and the compiler's.
    pub fn spec_values(&self, kernel: &Kernel) -> BTreeMap<u32, u64> {
        let mut values: BTreeMap<u32, u64> = self.specs.iter().copied().collect();
        // A kernel that has no use for a constant has no id for it, and then `ids` is empty.
        let mut set = |ids: &[u32], given: &[u32]| values.extend(ids.iter().zip(given).map(|(&id, &v)| (id, v.into())));
        set(kernel.workgroup_size_spec_ids.as_slice().as_flattened(), &self.grid.local);
        set(kernel.global_offset_spec_ids.as_slice().as_flattened(), &self.grid.offset);
        set(kernel.pushed_offset_spec_id.as_slice(), &[u32::from(self.grid.offset != [0; 3])]);
        set(kernel.work_dim_spec_id.as_slice(), &[self.grid.dimensions]);
        if let Some(crate::Within { whole, first_group }) = &self.within {
            set(kernel.group_offset_spec_ids.as_slice().as_flattened(), first_group);
            set(kernel.group_count_spec_ids.as_slice().as_flattened(), &whole.groups());
            set(kernel.enqueued_size_spec_ids.as_slice().as_flattened(), &whole.local);
            set(kernel.global_size_spec_ids.as_slice().as_flattened(), &whole.global);
        }
        for (id, size) in kernel.workgroup_axis_spec_ids.iter().flatten().zip(self.grid.local) {
            set(id.as_slice(), &[size]);
        }
        for (parameter, arg) in kernel.args.iter().zip(&self.args) {
            match (&parameter.kind, arg) {
                (ArgumentKind::Workgroup { spec_id, element_size }, Arg::Local(bytes)) => {
                    set(spec_id.as_slice(), &[bytes.div_ceil(*element_size.max(&1))]);
                }
                (_, Arg::Image(image, _)) => {
                    set(parameter.image_format_spec_ids.as_slice().as_flattened(), &image.layout.format.codes());
                }
                (_, Arg::Null) => set(parameter.null_spec_id.as_slice(), &[1]),
                _ => {}
            }
        }
        values
    }

    /// Lays out the by-value arguments. `address_of` is given an argument's index and its buffer, for the address.
    pub fn value_blocks(&self, kernel: &Kernel, address_of: impl Fn(usize, &View) -> u64) -> ValueBlocks {
        use ArgumentKind::*;
        let mut blocks =
            ValueBlocks { push_constants: vec![0; kernel.push_constant_size as usize], ..Default::default() };
        let offset = self.grid.offset.map(u32::to_le_bytes);
        let offset = &offset.as_flattened()[..kernel.pushed_offset_size() as usize];
        blocks.push_constants[..offset.len()].copy_from_slice(offset);
        for (index, (parameter, arg)) in kernel.args.iter().zip(&self.args).enumerate() {
            let (block, offset) = match parameter.kind {
                PushConstant { offset, .. } | PointerPushConstant { offset } => (&mut blocks.push_constants, offset),
                UniformValue { set, binding, offset, .. } | PointerUniform { set, binding, offset } => {
                    (blocks.uniform_buffers.entry(Binding { set, binding }).or_default(), offset)
                }
                _ => continue,
            };
            let bytes = match arg {
                Arg::Value(bytes) => &bytes[..],
                Arg::Sampler(sampling) => &sampling.sampler.bits().to_le_bytes(),
                Arg::Buffer(view) => &address_of(index, view).to_le_bytes(),
                _ => &0u64.to_le_bytes(),
            };
            let place = offset as usize..offset as usize + bytes.len();
            block.resize(block.len().max(place.end).next_multiple_of(4), 0);
            block[place].copy_from_slice(bytes);
        }
        blocks
    }
}
