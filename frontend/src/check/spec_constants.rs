//! Specialisation constants, whose values the host sets after compiling.
//!
//! ```text
//! aclspv_specid(0) float gain = 1.5f;     the initialiser becomes constant 0, with the default 1.5
//! aclspv_specid(1) local int tile[64];    the length becomes constant 1, with the default 64
//! ```

use super::{Checked, Checker};
use crate::preprocess::Symbol;
use crate::program::{Expr, Kind, SpecConstant, Store, VariableId};
use crate::types::{Length, Scalar, Space, Type};
use aclspv_common::Loc;

impl Checker<'_> {
    /// Applies `aclspv_specid` to the length of an array, or to the initialiser of a scalar.
    pub(super) fn specialize(
        &mut self,
        variable: VariableId,
        id: u32,
        stores: &mut Option<Vec<Store>>,
        loc: Loc,
    ) -> Checked<()> {
        let (object, name) = (self.program[variable].ty, self.program[variable].name.unwrap_or(Symbol::EMPTY));
        let first_use = match (object.ty, stores.as_deref()) {
            _ if self.context.is_host => return Ok(()),
            _ if object.qualifiers.space == Space::Constant => {
                self.warn("spec-constant", loc, "'aclspv_specid' is ignored on a __constant variable");
                return Ok(());
            }
            (Type::Array(array), _) => match self.program.types[array].length {
                Length::Fixed(default) => Some(SpecConstant { name, ty: Scalar::UInt, default }),
                _ => None,
            },
            (Type::Scalar(ty), Some([store])) if ty != Scalar::Bool => {
                store.value.lanes().map(|lanes| SpecConstant { name, ty, default: lanes[0] })
            }
            (Type::Scalar(ty), _) if ty != Scalar::Bool => None,
            (ty, _) => {
                let message =
                    format!("a specialisation constant must be an integer or a float, not '{}'", self.spell(ty));
                return self.fail("spec-constant", loc, message);
            }
        };
        let Some(constant) = self.program.spec_constants.get(&id).copied().or(first_use) else {
            let message = format!("the first use of specialisation constant {id} needs a constant for its default");
            return self.fail("spec-constant", loc, message);
        };
        self.program.spec_constants.insert(id, constant);
        if let Type::Array(array) = object.ty {
            if stores.is_some() {
                let message = "an array whose length is a specialisation constant cannot have an initialiser";
                return self.fail("spec-constant", loc, message);
            }
            let length = self.specialized_length(id, loc)?;
            self.program[variable].ty.ty = self.array_of(self.program.types[array].element, length, loc)?;
        } else {
            let value = Expr::new(Kind::SpecConstant { id, default: constant.default }, Type::Scalar(constant.ty), loc);
            *stores = Some(vec![Store { offset: 0, bits: None, value: value.converted(object.ty) }]);
        }
        Ok(())
    }

    pub(super) fn specialized_length(&mut self, id: u32, loc: Loc) -> Checked<Length> {
        match self.program.spec_constants[&id] {
            SpecConstant { ty: Scalar::Int | Scalar::UInt, default: default @ 1..0x8000_0000, .. } => {
                Ok(Length::Specialized { id, default })
            }
            _ => {
                let message = "a specialisation constant for a length must be a positive 32-bit integer";
                self.fail("spec-constant", loc, message)
            }
        }
    }
}
