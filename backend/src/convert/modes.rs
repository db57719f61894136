//! An entry point's execution modes: the size of its work-group, and how it treats fragments and floats.

use super::Target;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_common::reflection::{Kernel, Reflection, Stage};
use aclspv_dialects::keys::decoration::BUILT_IN;
use aclspv_dialects::spirv::enums::{BuiltIn, Capability, ExecutionMode, ExecutionModel, Op as Opcode};
use aclspv_dialects::spirv::{self, Mode, Operand};
use aclspv_ir::{Name, Type};

pub fn local_size(size: [u32; 3]) -> Mode {
    (ExecutionMode::LocalSize, size.map(|extent| Operand::Literal(extent.into())).into())
}

impl Target<'_> {
    /// `shares_size` says that the module's `WorkgroupSize` built-in overrides the size that is stated here.
    pub fn model_and_modes(
        &mut self,
        kernel: &Kernel,
        interface: &[Name],
        shares_size: bool,
    ) -> Result<(ExecutionModel, Vec<Mode>)> {
        let (model, mut modes) = match (kernel.stage, kernel.workgroup_size_spec_ids) {
            (Stage::Vertex, _) => (ExecutionModel::Vertex, Vec::new()),
            (Stage::Fragment, _) => (ExecutionModel::Fragment, self.fragment_modes(interface)),
            (_, Some(ids)) if !shares_size => {
                (ExecutionModel::GLCompute, vec![(ExecutionMode::LocalSizeId, self.size_constants(ids)?)])
            }
            _ => (ExecutionModel::GLCompute, vec![local_size(kernel.workgroup_size.unwrap_or([1; 3]))]),
        };
        modes.extend(self.float_modes());
        Ok((model, modes))
    }

    fn size_constants(&mut self, ids: [u32; 3]) -> Result<Vec<Operand>> {
        ids.into_iter().map(|id| self.spec_constant(id, Type::I32, 1, Loc::UNKNOWN).map(Operand::Symbol)).collect()
    }

    /// Declares the `WorkgroupSize` built-in if every kernel takes ids. It needs no device feature, unlike `LocalSizeId`.
    pub fn declare_shared_size(&mut self, record: &Reflection) -> Result<bool> {
        let kernels = record.kernels.iter().filter(|kernel| kernel.stage == Stage::Compute);
        let ids: Option<Vec<_>> = kernels.map(|kernel| kernel.workgroup_size_spec_ids).collect();
        let Some(&[ids, ..]) = ids.as_deref() else { return Ok(false) };
        let lanes = self.size_constants(ids)?;
        let size = self.add_constant("workgroup_size", Opcode::SpecConstantComposite, Type::I32.with_lanes(3), lanes);
        self.decorate(&size, BUILT_IN, BuiltIn::WorkgroupSize as u32);
        Ok(true)
    }

    fn fragment_modes(&self, interface: &[Name]) -> Vec<Mode> {
        let is_opengl = self.options.profile.api == Api::OpenGl4_5;
        let origin = if is_opengl { ExecutionMode::OriginLowerLeft } else { ExecutionMode::OriginUpperLeft };
        let is_depth = |name: &Name| {
            spirv::decorations(&self.module.items[name].attrs).int(BUILT_IN) == Some(BuiltIn::FragDepth as i64)
        };
        let depth = interface.iter().any(is_depth).then_some(ExecutionMode::DepthReplacing);
        [origin].into_iter().chain(depth).map(|mode| (mode, Vec::new())).collect()
    }

    /// Left alone, a driver may assume that there are no NaNs, infinities or signed zeros.
    fn float_modes(&mut self) -> Vec<Mode> {
        let is_waived = self.options.float.finite_only && self.options.float.no_signed_zeros;
        let widths = if is_waived || !self.needs.is_vulkan() { 0 } else { self.needs.float_widths };
        if widths != 0 {
            self.needs.capabilities.insert(Capability::SignedZeroInfNanPreserve);
        }
        let mode = |width: u32| (ExecutionMode::SignedZeroInfNanPreserve, vec![Operand::Literal(width.into())]);
        [16, 32, 64].into_iter().filter(|width| widths & width != 0).map(mode).collect()
    }
}
