//! The instructions for `gpu`: built-in variables, stage inputs and outputs, barriers and sub-groups.

use super::function::Function;
use super::survey::ordered_memory;
use super::too_early;
use aclspv_common::Feature;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Stage;
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv;
use aclspv_dialects::spirv::enums::{
    BuiltIn, Capability, GroupOperation, MemorySemantics, Op as Opcode, Scope, StorageClass,
};
use aclspv_dialects::{gpu, keys};
use aclspv_ir::{Attrs, Op, Sign, Type, Value, Values};

fn fold_instruction(operation: &str, on_booleans: bool) -> Option<Opcode> {
    use Opcode::*;
    Some(match operation {
        "andi" if on_booleans => GroupNonUniformLogicalAnd,
        "ori" if on_booleans => GroupNonUniformLogicalOr,
        "xori" if on_booleans => GroupNonUniformLogicalXor,
        "andi" => GroupNonUniformBitwiseAnd,
        "ori" => GroupNonUniformBitwiseOr,
        "xori" => GroupNonUniformBitwiseXor,
        "addi" => GroupNonUniformIAdd,
        "muli" => GroupNonUniformIMul,
        "minsi" => GroupNonUniformSMin,
        "minui" => GroupNonUniformUMin,
        "maxsi" => GroupNonUniformSMax,
        "maxui" => GroupNonUniformUMax,
        "addf" => GroupNonUniformFAdd,
        "mulf" => GroupNonUniformFMul,
        "minf" => GroupNonUniformFMin,
        "maxf" => GroupNonUniformFMax,
        _ => return None,
    })
}

/// `ty`, signed if the operation has the flag `signed`. A host's formats must match it.
pub fn with_stated_sign(ty: Type, attrs: &Attrs) -> Type {
    if attrs.has(keys::SIGNED) { ty.with_sign(Sign::Signed) } else { ty }
}

impl Function<'_, '_> {
    pub fn invocation(&mut self, op: Op) -> Result<Option<Value>> {
        let kind = self.source.kind(op);
        Ok(Some(match kind {
            gpu::GLOBAL_ID => self.built_in(op, BuiltIn::GlobalInvocationId)?,
            gpu::LOCAL_ID => self.built_in(op, BuiltIn::LocalInvocationId)?,
            gpu::LOCAL_INDEX => self.built_in(op, BuiltIn::LocalInvocationIndex)?,
            gpu::GROUP_ID => self.built_in(op, BuiltIn::WorkgroupId)?,
            gpu::NUM_GROUPS => self.built_in(op, BuiltIn::NumWorkgroups)?,
            gpu::SUBGROUP_SIZE => self.built_in(op, BuiltIn::SubgroupSize)?,
            gpu::SUBGROUP_ID => self.built_in(op, BuiltIn::SubgroupId)?,
            gpu::SUBGROUP_LOCAL_ID => self.built_in(op, BuiltIn::SubgroupLocalInvocationId)?,
            gpu::NUM_SUBGROUPS => self.built_in(op, BuiltIn::NumSubgroups)?,
            gpu::SPEC_CONSTANT => {
                let gpu::SpecConstant { id, default, .. } = gpu::SpecConstant::at(self.source, op);
                let ty = self.result_type(op)?;
                self.spec_constant(id, ty, default)?
            }
            gpu::OPAQUE => {
                let [operand] = self.source.first_operands(op);
                let value = self.value(operand)?;
                self.hidden(value)
            }
            gpu::STAGE_INPUT => self.stage_input(op)?,
            gpu::STAGE_OUTPUT => return self.stage_output(op).map(|()| None),
            gpu::DERIVATIVE_X | gpu::DERIVATIVE_Y => {
                self.only_in(Stage::Fragment, "a derivative");
                let (operands, ty) = (self.operands(op)?, self.result_type(op)?);
                self.emit(if kind == gpu::DERIVATIVE_X { Opcode::DPdx } else { Opcode::DPdy }, &operands, ty)
            }
            gpu::BARRIER | gpu::SUBGROUP_BARRIER | gpu::FENCE => return self.barrier(op).map(|()| None),
            gpu::SUBGROUP_FOLD | gpu::SUBGROUP_SHUFFLE | gpu::SUBGROUP_BALLOT => self.collective(op)?,
            gpu::IMAGE_READ | gpu::IMAGE_WRITE | gpu::IMAGE_SIZE | gpu::IMAGE_FORMAT => return self.image(op),
            gpu::IMAGE_SAMPLE | gpu::IMAGE_GATHER | gpu::IMAGE_LEVEL_OF | gpu::IMAGE_LEVELS => return self.image(op),
            gpu::LOCAL_SIZE | gpu::ENQUEUED_LOCAL_SIZE | gpu::GLOBAL_SIZE | gpu::GLOBAL_OFFSET | gpu::WORK_DIM => {
                return Err(too_early(self.loc, "bind-arguments"));
            }
            _ => return Err(self.unconvertible(op)),
        }))
    }

    /// WGSL would evaluate what depends only on specialisation constants ahead of time, so there it is hidden.
    pub fn spec_constant(&mut self, id: u32, ty: Type, default: u64) -> Result<Value> {
        let constant = self.target.spec_constant(id, ty, default, self.loc)?;
        let value = self.reference(&constant);
        Ok(self.hidden(value))
    }

    pub fn need_subgroups(&mut self, capability: Capability) -> Result<()> {
        self.only_in(Stage::Compute, "a sub-group function");
        self.target.needs.feature(Feature::Subgroups, capability, self.loc)
    }

    fn built_in(&mut self, op: Op, built_in: BuiltIn) -> Result<Value> {
        let (ty, number) = (self.result_type(op)?, built_in as u32);
        if !ty.is_vector() && built_in != BuiltIn::LocalInvocationIndex {
            self.need_subgroups(Capability::GroupNonUniform)?;
        }
        self.only_in(Stage::Compute, "a work-item function");
        let name = self.target.variables.built_ins.get(&number).cloned().unwrap_or_else(|| {
            let decorations = Attrs::of(decoration::BUILT_IN, number);
            self.target.add_variable(self.source.def(op).name, StorageClass::Input, ty, decorations)
        });
        let variable = self.reference(&name);
        self.target.variables.built_ins.insert(number, name);
        Ok(self.emit(Opcode::Load, &[variable], ty))
    }

    /// Orders the memory that the source names, and no other.
    fn barrier(&mut self, op: Op) -> Result<()> {
        let (kind, mut ordered) = (self.source.kind(op), ordered_memory(self.source, op));
        if self.target.needs.is_web() {
            if !self.target.survey.has_read_write_image {
                ordered &= gpu::FENCE_LOCAL | gpu::FENCE_GLOBAL;
            }
            // naga drops a barrier that orders nothing.
            if ordered == 0 && kind != gpu::FENCE {
                ordered = gpu::FENCE_LOCAL;
            }
        }
        let mut semantics = MemorySemantics::empty();
        semantics.set(MemorySemantics::WORKGROUP_MEMORY, ordered & gpu::FENCE_LOCAL != 0);
        semantics.set(MemorySemantics::UNIFORM_MEMORY, ordered & gpu::FENCE_GLOBAL != 0);
        semantics.set(MemorySemantics::IMAGE_MEMORY, ordered & gpu::FENCE_IMAGE != 0);
        self.uses.orders_buffers |= ordered & (gpu::FENCE_GLOBAL | gpu::FENCE_IMAGE) != 0;
        let scope = match kind {
            gpu::FENCE if semantics.is_empty() => return Ok(()),
            gpu::FENCE if !self.target.options.has_fences() => {
                let is_local = ordered == gpu::FENCE_LOCAL;
                let what =
                    if is_local { "fences that only some work-items reach" } else { "fences between work-groups" };
                return Err(self.target.needs.lacks(self.loc, what));
            }
            gpu::FENCE if semantics != MemorySemantics::WORKGROUP_MEMORY => self.device_scope(),
            gpu::SUBGROUP_BARRIER if self.target.needs.is_wgsl() => {
                return Err(self.target.needs.lacks(self.loc, "barriers for a sub-group"));
            }
            gpu::SUBGROUP_BARRIER => self.need_subgroups(Capability::GroupNonUniform).map(|()| Scope::Subgroup)?,
            _ => Scope::Workgroup,
        };
        if scope == Scope::Workgroup {
            self.only_in(Stage::Compute, "a barrier");
        }
        if !semantics.is_empty() {
            semantics |= MemorySemantics::ACQUIRE_RELEASE;
            let publishes = MemorySemantics::MAKE_AVAILABLE | MemorySemantics::MAKE_VISIBLE;
            semantics.set(publishes, self.target.needs.has_vulkan_memory_model());
        }
        let [scope, semantics] = [scope as u32, semantics.bits()].map(|word| self.word(word));
        match kind {
            gpu::FENCE => self.effect(Opcode::MemoryBarrier, &[scope, semantics], Attrs::NONE),
            _ => self.effect(Opcode::ControlBarrier, &[scope, scope, semantics], Attrs::NONE),
        };
        Ok(())
    }

    fn collective(&mut self, op: Op) -> Result<Value> {
        let (ty, attrs) = (self.result_type(op)?, self.source.attrs(op));
        let (opcode, capability, literals) = match self.source.kind(op) {
            gpu::SUBGROUP_SHUFFLE => (Opcode::GroupNonUniformShuffle, Capability::GroupNonUniformShuffle, Attrs::NONE),
            gpu::SUBGROUP_BALLOT => (Opcode::GroupNonUniformBallot, Capability::GroupNonUniformBallot, Attrs::NONE),
            _ => {
                let opcode = attrs.str(keys::OPERATION).and_then(|operation| fold_instruction(operation, ty.is_bool()));
                let scan = match attrs.str(keys::SCAN) {
                    Some("inclusive") => GroupOperation::InclusiveScan,
                    Some("exclusive") => GroupOperation::ExclusiveScan,
                    _ if attrs.has(keys::CLUSTER) => GroupOperation::ClusteredReduce,
                    _ => GroupOperation::Reduce,
                };
                let literals = spirv::with_literals(&[scan as u32]);
                (opcode.ok_or_else(|| self.unconvertible(op))?, Capability::GroupNonUniformArithmetic, literals)
            }
        };
        self.need_subgroups(capability)?;
        let mut operands: Values = [self.word(Scope::Subgroup as u32)].into_iter().chain(self.operands(op)?).collect();
        let is_scan = attrs.str(keys::SCAN).is_some_and(|scan| scan != "reduce");
        if let Some(size) = attrs.int(keys::CLUSTER).filter(|_| !is_scan) {
            self.target.needs.feature(Feature::ClusteredSubgroups, Capability::GroupNonUniformClustered, self.loc)?;
            operands.push(self.word(size as u32));
        }
        if is_scan && !matches!(attrs.str(keys::OPERATION), Some("addi" | "addf" | "muli" | "mulf")) {
            self.target.needs.not_on_the_web(self.loc, "sub-group scans other than sums and products")?;
        }
        if self.target.needs.is_web() && matches!(opcode, Opcode::GroupNonUniformSMin | Opcode::GroupNonUniformSMax) {
            operands[1] = self.as_signed(operands[1]);
            let result = self.emit_with(opcode, &operands, ty.with_sign(Sign::Signed), literals);
            return Ok(self.retype(result, ty));
        }
        Ok(self.emit_with(opcode, &operands, ty, literals))
    }
}
