//! Decodes the `gpu` dialect. Ids are registers that each batch fills.

use super::{Decoder, unimplemented};
use crate::code::{Action, Collective, Given, Id, Scope, Slot, Slots, widths};
use crate::machine::mask::MAX_LANES;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, gpu, keys};
use aclspv_ir::eval::float_to_bits;
use aclspv_ir::{Op, Type};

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
                let gpu::SpecConstant { id, default, .. } = gpu::SpecConstant::at(body, op);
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
                self.values[body.result(op)] = self.printf_buffer();
                return Ok(());
            }
            gpu::STAGE_INPUT | gpu::STAGE_OUTPUT => return self.stage(op),
            gpu::SUBGROUP_FOLD | gpu::SUBGROUP_SHUFFLE | gpu::DERIVATIVE_X | gpu::DERIVATIVE_Y => {
                return self.across(op);
            }
            gpu::IMAGE_READ | gpu::IMAGE_WRITE | gpu::IMAGE_SIZE | gpu::IMAGE_FORMAT => return self.image(op),
            gpu::IMAGE_SAMPLE | gpu::IMAGE_GATHER | gpu::IMAGE_LEVEL_OF | gpu::IMAGE_LEVELS => return self.image(op),
            gpu::BARRIER => Action::Barrier(Scope::Group),
            gpu::SUBGROUP_BARRIER => Action::Barrier(Scope::Subgroup),
            gpu::SUBGROUP_BALLOT => Action::Collective(Box::new(Collective::Ballot)),
            gpu::FENCE => Action::Fence,
            gpu::DISCARD => {
                self.note_discard();
                Action::Discard
            }
            _ => return self.refuse(op),
        };
        self.program.has_barriers |= matches!(action, Action::Barrier(_));
        self.program.has_collectives |= matches!(action, Action::Collective(_));
        let (inputs, outputs) = (self.all_slots(body.operands(op)), self.define_all(body.results(op))?);
        self.emit(action, &inputs, &outputs);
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
                kind => self.derivative(input, ty, kind == gpu::DERIVATIVE_Y),
            });
        }
        self.values[body.result(op)] = outputs;
        Ok(())
    }

    pub(super) fn derivative(&mut self, input: Slot, ty: Type, is_vertical: bool) -> Slot {
        self.program.has_collectives = true;
        let ends =
            [true, false].map(|is_second| self.collective(Collective::Quad { is_vertical, is_second }, &[input]));
        self.compute(self.kernel(arith::SUBF, ty), arith::SUBF, &ends, ty)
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
