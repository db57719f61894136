//! Which types an object is seen as. A storage buffer has a view for each access; all else has one, chosen from its accesses.
//! Invariant: where invocations store less than a lane into shared memory, the view is a scalar integer that has atomics.

use super::analysis::Analysis;
use super::outline::is_atomic;
use super::roots::{Object, Origin, Root};
use crate::legalize::MAX_LANES;
use aclspv_analysis::bits::{Congruence, lowest_bit};
use aclspv_common::profile::Api;
use aclspv_common::{Feature, Options, Profile};
use aclspv_dialects::{keys, mem};
use aclspv_ir::{Module, Space, Type};
use rustc_hash::FxHashMap;

/// A summary of the accesses to one object. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
struct Usage {
    /// The type of all their lanes, or an integer where they differ.
    scalar: Option<Type>,
    /// The longest aligned run that one of them moves.
    widest: u32,
    /// Each starts and ends at a multiple of this.
    finest: u32,
    /// Each starts at a known place within a block of this size.
    known: u32,
    /// The size of the widest atomic, or 0.
    atomic: u32,
    /// Whether some atomic is on an integer.
    needs_integer_atomics: bool,
}

impl Default for Usage {
    fn default() -> Usage {
        Usage { scalar: None, widest: 0, finest: u32::MAX, known: u32::MAX, atomic: 0, needs_integer_atomics: false }
    }
}

impl Usage {
    fn note_bytes(&mut self, start: Congruence, size: u64) {
        self.finest = self.finest.min(start.alignment()).min(lowest_bit(size));
    }

    fn note_value(&mut self, start: Congruence, ty: Type) {
        self.note_bytes(start, ty.size().into());
        self.widest = self.widest.max(start.alignment().min(ty.size().next_power_of_two()));
        self.known = self.known.min(start.modulus);
        self.scalar = Some(match self.scalar {
            Some(other) if other.bits() != ty.bits() => Type::I32,
            Some(other) if other != ty.scalar() => Type::int(ty.bits()),
            _ => ty.scalar(),
        });
    }

    fn view(&self, object: &Object, profile: &Profile) -> Type {
        if object.is_contended() && self.atomic > 0 {
            let holds_floats = !self.needs_integer_atomics && self.finest >= self.atomic;
            return if holds_floats { Type::float(self.atomic * 8) } else { Type::int(self.atomic.max(4) * 8) };
        }
        let fits = |scalar: &Type| scalar.size() <= self.finest && is_computable(*scalar, profile);
        let scalar = self.scalar.filter(fits).unwrap_or(Type::I32);
        // WGSL may write a whole vector to store one lane of it.
        let needs_whole_stores = object.is_contended() && (self.finest < scalar.size() || profile.api == Api::WebGpu);
        let size = self.widest.min(if needs_whole_stores { self.finest } else { self.known });
        scalar.with_lanes((size / scalar.size()).clamp(1, MAX_LANES))
    }
}

/// Sets the view of each object that has only one, and finds the allocas that callees access.
pub fn choose(analysis: &mut Analysis, module: &Module, options: &Options) {
    let mut usages = FxHashMap::<Root, Usage>::default();
    for instance in analysis.live.iter().map(|&instance| &analysis.instances[instance]) {
        let body = &module.items[instance.function].body;
        for &(op, _) in &analysis.outlines[&instance.function].ops {
            let (pointers, moved) = match body.kind(op) {
                mem::COPY | mem::ZERO => (body.operands(op), None),
                mem::LOAD | mem::STORE => (&body.operands(op)[..1], Some(mem::access_type(body, op))),
                _ if is_atomic(body, op) => (&body.operands(op)[..1], Some(mem::access_type(body, op))),
                _ if let Some(run) = super::matrix::moved_run(body, op) => (&body.operands(op)[..1], Some(run)),
                _ => continue,
            };
            let moved = moved.map(|ty| if ty.is_pointer() { Type::int(mem::size_of(module, ty) * 8) } else { ty });
            let atomic = moved.filter(|_| is_atomic(body, op)).map_or(0, Type::size);
            for fact in pointers.iter().map(|&pointer| instance.fact(body, pointer)) {
                let start = fact.low_bits.promised(mem::align(body, op).max(atomic));
                for &root in fact.roots.objects() {
                    let usage = usages.entry(root).or_default();
                    usage.needs_integer_atomics |= atomic > 0 && !moved.is_some_and(Type::is_float);
                    usage.atomic = usage.atomic.max(atomic);
                    // WGSL has no volatile accesses, so they become atomic ones, which take words.
                    if options.profile.api == Api::WebGpu && mem::is_volatile(body, op) {
                        usage.atomic = usage.atomic.max(Type::I32.size());
                        usage.needs_integer_atomics = true;
                    }
                    match moved {
                        Some(ty) => usage.note_value(start, ty),
                        None => usage.note_bytes(start, mem::size(body, op)),
                    }
                    let object = &mut analysis.roots[root];
                    object.is_shared_with_callees |=
                        matches!(object.origin, Origin::Alloca { function, .. } if function != instance.function);
                }
            }
        }
    }
    for root in analysis.roots.declared() {
        let object = &mut analysis.roots[root];
        object.view = object.view.or_else(|| match object.space {
            Space::Handle => None,
            Space::PushConstant => Some(Type::I32),
            _ if object.attrs.has(keys::UNIFORM) => Some(Type::I32.with_lanes(MAX_LANES)),
            _ if object.is_buffer() => (options.profile.api == Api::WebGpu).then_some(Type::I32),
            _ => Some(usages.get(&root).copied().unwrap_or_default().view(object, &options.profile)),
        });
    }
}

/// The view of a storage buffer for the next bytes of a value of type `ty`, of which `reach` are aligned to their size.
pub fn for_buffer(ty: Type, reach: u32, profile: &Profile) -> Type {
    let is_cut = reach < ty.scalar().size();
    let fills_words = ty.bits() < 32 && reach >= 4;
    let scalar = if is_cut || fills_words { Type::int(reach.min(4) * 8) } else { ty.scalar() };
    let is_storable = match scalar.bits() {
        8 => profile.has(Feature::Storage8),
        16 => profile.has(Feature::Storage16),
        _ => true,
    };
    match is_storable && is_computable(scalar, profile) {
        true => scalar.with_lanes((reach / scalar.size()).min(MAX_LANES)),
        false => Type::I32,
    }
}

fn is_computable(scalar: Type, profile: &Profile) -> bool {
    match scalar {
        Type::I8 => profile.has(Feature::Int8),
        Type::I16 => profile.has(Feature::Int16),
        Type::F16 => profile.has(Feature::Float16),
        Type::I64 => profile.has(Feature::Int64),
        Type::F64 => profile.has(Feature::Float64),
        _ => true,
    }
}
