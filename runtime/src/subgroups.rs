//! The sizes that a device's sub-groups can have, and what they compute on its matrix units.

use crate::{Adapter, attempt, unsupported};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Kernel, MatrixProduct};
use aclspv_device::Grid;
use ash::{khr, vk};
use std::ops::RangeInclusive;

#[derive(Default)]
pub struct SubgroupSizes {
    /// What a kernel gets unless it asks.
    pub usual: u32,
    /// Those that it may ask for, where the device takes such a wish.
    pub choices: Option<RangeInclusive<u32>>,
    /// The most sub-groups in the work-group of a kernel that asks.
    pub max_count: u32,
}

impl SubgroupSizes {
    /// The size to state in the kernel's pipeline, if any.
    pub fn to_require(&self, kernel: &Kernel) -> Option<u32> {
        // Left alone, a driver may choose a size that the work-group's width is no multiple of.
        let wanted = kernel.subgroup_size.or(kernel.needs_full_subgroups.then_some(self.usual))?;
        self.choices.as_ref().is_some_and(|choices| choices.contains(&wanted)).then_some(wanted)
    }

    /// Whether the driver chooses a size anew for each of the kernel's pipelines.
    pub fn may_vary_for(&self, kernel: &Kernel) -> bool {
        self.to_require(kernel).is_none() && self.choices.as_ref().is_some_and(|sizes| sizes.start() != sizes.end())
    }

    /// Refuses a launch that would not get the sub-groups which its kernel needs.
    pub fn check(&self, kernel: &Kernel, grid: &Grid) -> Result<()> {
        let (name, size) = (&kernel.name, kernel.subgroup_size.unwrap_or(self.usual));
        let is_stated = self.to_require(kernel).is_some();
        if size != self.usual && !is_stated {
            let offered = match &self.choices {
                Some(choices) if choices.start() != choices.end() => {
                    format!("{} to {}", choices.start(), choices.end())
                }
                _ => self.usual.to_string(),
            };
            return Err(unsupported(format!(
                "'{name}' requires sub-groups of {size}, but the device's have {offered}"
            )));
        }
        if is_stated && grid.group_size() > u64::from(size) * u64::from(self.max_count) {
            let most = self.max_count;
            return Err(unsupported(format!("a work-group of '{name}' may have at most {most} sub-groups of {size}")));
        }
        grid.check_subgroups(kernel, size)
    }
}

/// The products that a sub-group can compute in a type of OpenCL C. The device has `VK_KHR_cooperative_matrix`.
pub fn matrix_products(adapter: &Adapter) -> Result<Vec<MatrixProduct>> {
    let extension = khr::cooperative_matrix::Instance::new(&adapter.instance.loader, &adapter.instance.raw);
    // SAFETY: a query about a device of this instance, which has the extension.
    let listed = unsafe { extension.get_physical_device_cooperative_matrix_properties(adapter.raw) };
    let product = |found: &vk::CooperativeMatrixPropertiesKHR| {
        let types = [type_name(found.a_type)?, type_name(found.b_type)?, type_name(found.c_type)?].map(String::from);
        let (sizes, saturates) =
            ([found.m_size, found.n_size, found.k_size], found.saturating_accumulation == vk::TRUE);
        (found.scope == vk::ScopeKHR::SUBGROUP && found.c_type == found.result_type)
            .then(|| MatrixProduct::new(sizes, types, saturates))
    };
    Ok(attempt("list the matrix units' products", listed)?.iter().filter_map(product).collect())
}

fn type_name(component: vk::ComponentTypeKHR) -> Option<&'static str> {
    use vk::ComponentTypeKHR as Component;
    Some(match component {
        Component::FLOAT16 => "half",
        Component::FLOAT32 => "float",
        Component::SINT8 => "char",
        Component::UINT8 => "uchar",
        Component::SINT32 => "int",
        Component::UINT32 => "uint",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_required_size_is_asked_for_or_refused() {
        let mut kernel = Kernel::default();
        kernel.subgroup_size = Some(16);
        let flexible = SubgroupSizes { usual: 32, choices: Some(8..=32), max_count: 4 };
        assert_eq!(flexible.to_require(&kernel), Some(16));
        assert!(flexible.check(&kernel, &Grid { local: [64, 1, 1], ..Grid::SINGLE }).is_ok());
        assert!(flexible.check(&kernel, &Grid { local: [80, 1, 1], ..Grid::SINGLE }).is_err());
        let fixed = SubgroupSizes { usual: 32, ..SubgroupSizes::default() };
        assert!(fixed.check(&kernel, &Grid::SINGLE).unwrap_err().message.contains("the device's have 32"));
    }
}
