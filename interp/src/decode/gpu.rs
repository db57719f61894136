//! Decodes the `gpu` dialect. Ids are registers that each batch fills, and a stage's interface is arrays in memory.

use super::memory::stepper;
use super::{Decoder, unimplemented};
use crate::code::{Action, Collective, Element, Given, Id, ImageAction, Interface, Scope, Slot, Slots, Source, widths};
use crate::machine::mask::MAX_LANES;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::StorageClass;
use aclspv_dialects::{arith, gpu, keys, mem};
use aclspv_ir::eval::float_to_bits;
use aclspv_ir::{Attrs, Op, Type, Value};

fn interface(attrs: &Attrs) -> Interface {
    let [location, built_in] = [keys::LOCATION, keys::BUILTIN].map(|key| attrs.int(key).map(|number| number as u32));
    Interface::new(location, built_in)
}

/// Whether a parameter with these attributes is a stage's output or else its input, and which.
pub fn stage_parameter(attrs: &Attrs) -> Option<(bool, Interface)> {
    let class = StorageClass::from_u32(attrs.int(keys::STORAGE_CLASS)? as u32)?;
    matches!(class, StorageClass::Input | StorageClass::Output)
        .then(|| (class == StorageClass::Output, interface(attrs)))
}

impl Decoder<'_, '_> {
    pub(super) fn gpu(&mut self, op: Op) -> Result<()> {
        let body = self.body;
        let axes = |id: fn(usize) -> Id| (0..3).map(|axis| Given::Id(id(axis))).collect();
        let givens: Vec<Given> = match body.kind(op) {
            gpu::GLOBAL_ID => axes(Id::Global),
            gpu::LOCAL_ID => axes(Id::Local),
            gpu::LOCAL_INDEX => vec![Given::Id(Id::InGroup)],
            gpu::GROUP_ID => axes(Id::Group),
            gpu::LOCAL_SIZE => axes(Id::LocalSize),
            gpu::ENQUEUED_LOCAL_SIZE => axes(Id::EnqueuedSize),
            gpu::GLOBAL_SIZE => axes(Id::GlobalSize),
            gpu::NUM_GROUPS => axes(Id::GroupCount),
            gpu::GLOBAL_OFFSET => axes(Id::Offset),
            gpu::WORK_DIM => vec![Given::Id(Id::Dimensions)],
            gpu::SUBGROUP_SIZE => vec![Given::Id(Id::SubgroupSize)],
            gpu::SUBGROUP_ID => vec![Given::Id(Id::Subgroup)],
            gpu::SUBGROUP_LOCAL_ID => vec![Given::Id(Id::InSubgroup)],
            gpu::NUM_SUBGROUPS => vec![Given::Id(Id::SubgroupCount)],
            gpu::SPEC_CONSTANT => {
                let gpu::SpecConstant { id, default } = gpu::SpecConstant::at(body, op);
                let (ty, given) = (body.ty(body.result(op)), (self.request.spec)(id));
                let bits = given.map_or(default, |bits| if ty.is_bool() { (bits != 0).into() } else { bits });
                vec![Given::Constant(bits & ty.mask()); ty.lanes() as usize]
            }
            _ => return self.gpu_action(op),
        };
        let parts = givens.into_iter().zip(widths(body.ty(body.result(op))));
        self.values[body.result(op)] = parts.map(|(given, is_wide)| self.program.given(given, is_wide)).collect();
        Ok(())
    }

    fn gpu_action(&mut self, op: Op) -> Result<()> {
        let body = self.body;
        let action = match body.kind(op) {
            gpu::PRINTF_BUFFER => {
                self.values[body.result(op)] = self.pointer_to(Source::Printf, "the printf buffer", self.loc);
                return Ok(());
            }
            gpu::STAGE_INPUT | gpu::STAGE_OUTPUT => return self.stage(op),
            gpu::SUBGROUP_FOLD | gpu::SUBGROUP_SHUFFLE | gpu::DERIVATIVE_X | gpu::DERIVATIVE_Y => {
                return self.across(op);
            }
            gpu::IMAGE_READ => return self.image(op, ImageAction::Read),
            gpu::IMAGE_WRITE => return self.image(op, ImageAction::Write),
            gpu::IMAGE_SIZE => return self.image(op, ImageAction::Size),
            gpu::IMAGE_FORMAT => return self.image(op, ImageAction::Format),
            gpu::IMAGE_SAMPLE => return self.image(op, ImageAction::Sample),
            gpu::BARRIER => Action::Barrier(Scope::Group),
            gpu::SUBGROUP_BARRIER => Action::Barrier(Scope::Subgroup),
            gpu::SUBGROUP_BALLOT => Action::Collective(Box::new(Collective::Ballot)),
            gpu::FENCE => Action::Fence,
            gpu::DISCARD => Action::Discard,
            _ => return self.refuse(op),
        };
        self.program.has_barriers |= matches!(action, Action::Barrier(_));
        self.program.has_collectives |= matches!(action, Action::Collective(_));
        let (inputs, outputs) = (self.all_slots(body.operands(op)), self.define_all(body.results(op))?);
        self.emit(action, &inputs, &outputs);
        Ok(())
    }

    pub(super) fn image(&mut self, op: Op, action: ImageAction) -> Result<()> {
        let (body, mut inputs) = (self.body, Slots::new());
        // An image has one level, so a level of detail changes nothing.
        for &operand in body.operands(op).iter().take(if matches!(action, ImageAction::Sample) { 3 } else { 4 }) {
            let slots = self.slots(operand);
            inputs.extend_from_slice(if body.ty(operand).is_pointer() { &slots[..1] } else { &slots });
        }
        let numbers = body.operands(op).iter().chain(body.results(op)).map(|&value| body.ty(value));
        if let Some(ty) = numbers.filter(|ty| !ty.is_pointer()).find(|ty| ty.bits() != 32) {
            return Err(unimplemented(self.loc, format_args!("'{}' on {ty}", body.def(op))));
        }
        if matches!(action, ImageAction::Write) && body.ty(gpu::ImageWrite::at(body, op).texel).lanes() != 4 {
            return Err(unimplemented(self.loc, "an image write of fewer than four channels"));
        }
        let outputs = self.define_all(body.results(op))?;
        self.emit(Action::Image(action), &inputs, &outputs);
        Ok(())
    }

    /// A pointer to this invocation's value of a stage's input or output. That may be a part of `size` bytes.
    fn stage_pointer(&mut self, attrs: &Attrs, is_output: bool, ty: Type) -> Slots {
        let (place, size) = (interface(attrs), if ty.is_bool() { 4 } else { ty.size() });
        let (size, offset) = attrs
            .int(keys::SIZE)
            .zip(attrs.int(keys::OFFSET))
            .map_or((size, 0), |(size, offset)| (size as u32, offset));
        let mut pointer = self.pointer_to(Source::Stage { is_output, place, size }, &place.to_string(), self.loc);
        let step = [self.constant(offset as u64, false), self.program.given(Given::Id(Id::Linear), false)];
        pointer[1] = self.compute(stepper(size, |index: u32| index), mem::OFFSET, &step, Type::I32);
        pointer
    }

    fn stage_input(&mut self, value: Value, attrs: &Attrs, ty: Type) -> Result<()> {
        let (pointer, outputs) = (self.stage_pointer(attrs, false, ty), self.define(value)?);
        self.emit(Action::Load(Element::plain(self.body.ty(value))), &pointer, &outputs);
        Ok(())
    }

    fn stage(&mut self, op: Op) -> Result<()> {
        let (body, attrs) = (self.body, self.body.attrs(op));
        let &[value] = body.operands(op) else {
            return self.stage_input(body.result(op), attrs, body.ty(body.result(op)));
        };
        let mut inputs = self.stage_pointer(attrs, true, body.ty(value));
        inputs.extend(self.slots(value));
        self.emit(Action::Store(Element::plain(body.ty(value))), &inputs, &[]);
        Ok(())
    }

    pub(super) fn stage_parameter(&mut self, param: Value, attrs: &Attrs, is_output: bool) -> Result<()> {
        let ty = attrs.ty(keys::VALUE).unwrap_or(self.body.ty(param));
        if !self.body.ty(param).is_pointer() {
            return self.stage_input(param, attrs, ty);
        }
        self.values[param] = self.stage_pointer(attrs, is_output, ty);
        Ok(())
    }

    /// The operations that combine the same component of several invocations.
    fn across(&mut self, op: Op) -> Result<()> {
        let (body, [value]) = (self.body, self.body.first_operands(op));
        let ty = body.ty(value).scalar();
        self.program.has_collectives = true;
        let lane = self.all_slots(&body.operands(op)[1..]);
        let mut outputs = Slots::new();
        for input in self.slots(value) {
            outputs.push(match body.kind(op) {
                gpu::SUBGROUP_SHUFFLE => self.collective(Collective::Shuffle, &[input, lane[0]]),
                gpu::SUBGROUP_FOLD => self.collective(self.fold(op, ty)?, &[input]),
                kind => {
                    let is_vertical = kind == gpu::DERIVATIVE_Y;
                    let ends = [true, false]
                        .map(|is_second| self.collective(Collective::Quad { is_vertical, is_second }, &[input]));
                    self.compute(self.kernel(arith::SUBF, ty), arith::SUBF, &ends, ty)
                }
            });
        }
        self.values[body.result(op)] = outputs;
        Ok(())
    }

    fn collective(&mut self, collective: Collective, inputs: &[Slot]) -> Slot {
        self.produce(Action::Collective(Box::new(collective)), inputs, inputs[0].is_wide)
    }

    fn fold(&self, op: Op, ty: Type) -> Result<Collective> {
        let [operation, scan] =
            [keys::OPERATION, keys::SCAN].map(|key| self.body.attrs(op).str(key).unwrap_or_default());
        let def =
            ["arith", "math"].iter().find_map(|dialect| self.request.cx.find_def(&format!("{dialect}.{operation}")));
        let kernel = def.filter(|def| def.accepts(&[ty, ty], &[ty])).and_then(|def| def.eval?(&[ty, ty], ty));
        let cluster =
            self.body.attrs(op).int(keys::CLUSTER).map_or(MAX_LANES, |size| size.clamp(1, MAX_LANES as i64) as usize);
        let identity = kernel.as_ref().and_then(|_| identity(operation, ty));
        Ok(match (kernel, identity, scan) {
            (Some(kernel), Some(_), "reduce") => Collective::Reduce(kernel, cluster),
            (Some(kernel), Some(_), "inclusive") => Collective::Scan(kernel, None),
            (Some(kernel), identity @ Some(_), "exclusive") => Collective::Scan(kernel, identity),
            _ => return Err(unimplemented(self.loc, format_args!("a sub-group {scan} by '{operation}'"))),
        })
    }
}

fn identity(operation: &str, ty: Type) -> Option<u64> {
    Some(match operation {
        "addi" | "addf" | "ori" | "xori" | "maxui" => 0,
        "muli" => 1,
        "andi" | "minui" => ty.mask(),
        "minsi" => ty.mask() >> 1,
        "maxsi" => 1 << (ty.bits() - 1),
        "mulf" => float_to_bits(ty, 1.0),
        "minf" => float_to_bits(ty, f64::INFINITY),
        "maxf" => float_to_bits(ty, f64::NEG_INFINITY),
        _ => return None,
    })
}
