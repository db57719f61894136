//! Refuses `double` where the profile lacks it. Any other type that a profile lacks is emulated.

use super::Checker;
use crate::types::{Scalar, Type};
use aclspv_common::{Feature, Loc};

impl Checker<'_> {
    /// Checks the type of a value, or what a pointer points to.
    pub(super) fn ensure_in_profile(&mut self, ty: Type, loc: Loc) {
        if self.program.types.scalar_within(ty) == Some(Scalar::Double) {
            self.ensure_double_exists(loc);
        }
    }

    /// Checks a parameter or a result, with all its members if it is a struct.
    pub(super) fn ensure_wholly_in_profile(&mut self, ty: Type, loc: Loc) {
        if self.program.types.contents(ty).has_double {
            self.ensure_double_exists(loc);
        }
    }

    fn ensure_double_exists(&mut self, loc: Loc) {
        let profile = &self.options.profile;
        let is_lacking = !profile.has(Feature::Float64) && !self.context.is_library && self.is_device_code();
        if is_lacking && !std::mem::replace(&mut self.function.has_refused_double, true) {
            let message = format!("'double' needs the feature float64, which the profile '{}' lacks", profile.name);
            self.error("profile-lacks", loc, message);
        }
    }
}
