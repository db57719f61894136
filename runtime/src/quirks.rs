//! Which driver has which fault, and which is known to do better than Vulkan promises.

use aclspv_common::profile::FloatWidth;
use aclspv_common::{Feature, Profile, Quirk};
use ash::vk::{self, DriverId};
use std::collections::BTreeSet;

/// The oldest lavapipe that was seen to be free of [`OLD_LAVAPIPE`]. They may have gone earlier.
const MENDED_LAVAPIPE: u32 = vk::make_api_version(0, 26, 2, 0);

/// In the optimiser that all of Mesa's drivers share.
const MESA: [Quirk; 3] = [Quirk::WideSignedCompare, Quirk::FoldedConversions, Quirk::OneOrZero];
/// In its drivers for GPUs. They were seen in the code that it compiles for AMD's.
const MESA_ON_GPUS: [Quirk; 2] = [Quirk::FmaFoldedAsFused, Quirk::InexactDoubleDivision];
/// In the code that runs work-items as the lanes of a CPU's vector.
const OLD_LAVAPIPE: [Quirk; 3] = [Quirk::LostLoopValues, Quirk::IdleLanes, Quirk::SubGroupCount];
const NVIDIA: [Quirk; 4] = [Quirk::ByteSwap, Quirk::NarrowArithmetic, Quirk::NonWritableSpreads, Quirk::DontInline];

/// A driver that is not known here gets all. So does one that only hands the module on to another.
pub(crate) fn of_driver(driver: DriverId, version: u32) -> BTreeSet<Quirk> {
    match driver {
        DriverId::MESA_LLVMPIPE => {
            let old = if version < MENDED_LAVAPIPE { &OLD_LAVAPIPE[..] } else { &[] };
            MESA.iter().chain(old).chain(&[Quirk::DoubleToWhole]).copied().collect()
        }
        DriverId::MESA_RADV
        | DriverId::INTEL_OPEN_SOURCE_MESA
        | DriverId::MESA_NVK
        | DriverId::MESA_TURNIP
        | DriverId::MESA_V3DV
        | DriverId::MESA_PANVK => MESA.into_iter().chain(MESA_ON_GPUS).collect(),
        DriverId::NVIDIA_PROPRIETARY => NVIDIA.into(),
        _ => Quirk::all(),
    }
}

/// Adds what no query tells. Each comes from the maker's manual of the instructions, and has been seen to hold.
pub(crate) fn vouch_for(driver: DriverId, profile: &mut Profile) {
    if driver == DriverId::NVIDIA_PROPRIETARY {
        profile.features.extend([Feature::FusedFma, Feature::AccurateExp2, Feature::WideMulHi]);
        // It rounds to the nearest unasked. Asked to, it also makes each division several times as slow.
        profile.floats.round_to_nearest.remove(&FloatWidth::Float);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_driver_gets_its_own_quirks_or_else_all() {
        // Mesa 22 gives 1 as lavapipe's version.
        assert!(of_driver(DriverId::MESA_LLVMPIPE, 1).contains(&Quirk::IdleLanes));
        assert!(!of_driver(DriverId::MESA_LLVMPIPE, MENDED_LAVAPIPE).contains(&Quirk::IdleLanes));
        assert!(!of_driver(DriverId::NVIDIA_PROPRIETARY, 1).contains(&Quirk::LostLoopValues));
        assert_eq!(of_driver(DriverId::MESA_VENUS, 1), Quirk::all());
        assert_eq!(of_driver(DriverId::default(), 1), Quirk::all());
    }
}
