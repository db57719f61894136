//! What must be known of the whole module before its first function is converted.

use super::image;
use aclspv_analysis::address::written_global;
use aclspv_analysis::roots::Written;
use aclspv_dialects::{gpu, keys, mem};
use aclspv_ir::{Body, Module, Name, Op, Type};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Default)]
pub struct Survey {
    /// The memory that barriers and fences order, as their operand's bits.
    pub ordered: u64,
    /// For each image, a type that its channels are read or written as.
    pub channels: FxHashMap<Name, Type>,
    /// Only such an image can show a kernel what it has written.
    pub has_read_write_image: bool,
    /// The buffers and local memory that it stores to, or has atomics on.
    pub written: FxHashSet<Name>,
    /// The globals that must hold signed words, since an atomic of WGSL has the sign of its object.
    pub signed_objects: FxHashSet<Name>,
}

impl Survey {
    pub fn of(module: &Module, is_web: bool) -> Survey {
        let mut survey = Survey { written: Written::by(module.items()).globals, ..Survey::default() };
        survey.has_read_write_image =
            module.items().any(|item| item.attrs.has(keys::READS) && item.attrs.has(keys::WRITES));
        for body in module.items().map(|item| &item.body) {
            for op in body.walk() {
                if matches!(body.kind(op), gpu::BARRIER | gpu::FENCE | gpu::SUBGROUP_BARRIER) {
                    survey.ordered |= ordered_memory(body, op);
                } else if let Some((image, channel)) = image::channel_of(body, op) {
                    survey.channels.entry(image.clone()).or_insert(channel);
                } else if is_web && matches!(body.kind(op), mem::ATOMIC_MINSI | mem::ATOMIC_MAXSI) {
                    survey.signed_objects.extend(written_global(body, op).cloned());
                }
            }
        }
        survey
    }
}

pub fn ordered_memory(body: &Body, barrier: Op) -> u64 {
    let [flags] = body.first_operands(barrier);
    body.as_constant(flags).unwrap_or(gpu::FENCE_LOCAL | gpu::FENCE_GLOBAL | gpu::FENCE_IMAGE)
}
