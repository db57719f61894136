//! An entry point's execution modes: the size of its work-group, and how it treats fragments and floats.

use super::Target;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::{Api, FloatWidth};
use aclspv_common::reflection::{Kernel, Reflection, Stage};
use aclspv_common::{Diagnostic, Feature, Loc};
use aclspv_dialects::keys::decoration::BUILT_IN;
use aclspv_dialects::spirv::enums::{BuiltIn, Capability, ExecutionMode, ExecutionModel, Op as Opcode};
use aclspv_dialects::spirv::{self, Mode, Operand};
use aclspv_ir::{Name, Type};
use std::collections::BTreeSet;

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
        modes.extend(self.reconvergence_mode(kernel.stage));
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

    /// Left alone, a driver may assume that there are no NaNs, infinities or signed zeros. It may also round towards
    /// zero and flush denormals.
    fn float_modes(&mut self) -> Vec<Mode> {
        let (float, offered) = (self.options.float, &self.options.profile.floats);
        let used = FloatWidth::ALL.into_iter().filter(|&width| self.needs.float_widths & width as u32 != 0);
        let used = BTreeSet::from_iter(used.filter(|_| self.needs.is_vulkan()));
        let mut wishes = Vec::new();
        if !(float.finite_only && float.no_signed_zeros) {
            let kept = &used & &offered.special_values;
            self.warn_of_special_values(&used - &kept);
            wishes.push((Capability::SignedZeroInfNanPreserve, ExecutionMode::SignedZeroInfNanPreserve, kept));
        }
        // Some devices take these two only for several widths at once, so they go to all that the profile lists.
        if !used.is_disjoint(&offered.round_to_nearest) && !float.unsafe_math {
            wishes.push((
                Capability::RoundingModeRTE,
                ExecutionMode::RoundingModeRTE,
                offered.round_to_nearest.clone(),
            ));
        }
        if !used.is_disjoint(&offered.denormals) && !float.denorms_are_zero {
            wishes.push((Capability::DenormPreserve, ExecutionMode::DenormPreserve, offered.denormals.clone()));
        }
        let mut modes = Vec::new();
        for (capability, mode, widths) in wishes {
            self.needs.capabilities.extend((!widths.is_empty()).then_some(capability));
            modes.extend(widths.into_iter().map(|width| (mode, vec![Operand::Literal(width as u64)])));
        }
        modes
    }

    fn warn_of_special_values(&mut self, lost: BTreeSet<FloatWidth>) {
        for width in lost {
            let (bits, profile) = (width as u32, &self.options.profile.name);
            let message =
                format!("'{profile}' may lose NaNs, infinities and the sign of zero in floats of {bits} bits");
            let warning = Diagnostic::warning("special-floats", Loc::UNKNOWN, message);
            self.warnings.push(warning.help("-cl-finite-math-only -cl-no-signed-zeros say that the kernel needs none"));
        }
    }

    /// The mode that makes a sub-group meet again. Without it, work-items that have taken different branches
    /// need not be together for a sub-group function.
    fn reconvergence_mode(&mut self, stage: Stage) -> Option<Mode> {
        let needs = &mut self.needs;
        let is_due = stage == Stage::Compute && needs.features.contains(&Feature::Subgroups) && needs.is_vulkan();
        (is_due && self.options.profile.has(Feature::Reconvergence)).then(|| {
            needs.features.insert(Feature::Reconvergence);
            (ExecutionMode::MaximallyReconvergesKHR, Vec::new())
        })
    }
}
