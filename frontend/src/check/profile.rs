//! The scalar types that a profile may lack. All others are emulated, so only `double` can be missing.

use super::Checker;
use crate::types::Type;
use aclspv_common::{Feature, Loc};

impl Checker<'_> {
    /// Reports, once a function, a value's type or a pointer's pointee that the profile lacks.
    pub(super) fn ensure_in_profile(&mut self, ty: Type, loc: Loc) {
        let scalar = self.program.types.scalar_within(ty);
        let Some(scalar) = scalar.filter(|scalar| scalar.is_float() && scalar.bits() == 64) else { return };
        let is_lacking =
            !self.options.profile.has(Feature::Float64) && !self.context.is_library && self.is_device_code();
        if is_lacking && !self.function.lacking.contains(&scalar) {
            self.function.lacking.push(scalar);
            let (ty, profile) = (scalar.name(), &self.options.profile.name);
            self.error(
                "profile-lacks",
                loc,
                format!("'{ty}' needs the feature float64, which the profile '{profile}' lacks"),
            );
        }
    }

    /// The same for a parameter or result, and for all the members of one that is a struct.
    pub(super) fn ensure_wholly_in_profile(&mut self, ty: Type, loc: Loc) {
        for scalar in self.program.types.contents(ty).scalars() {
            self.ensure_in_profile(Type::Scalar(scalar), loc);
        }
    }
}
