//! Declarators, which derive pointers, arrays and functions from a base type.

use super::attributes::{Attributes, VectorSize};
use super::parameters::ParameterList;
use super::specifiers::Base;
use super::{Checked, Checker, Reported};
use crate::program::{Expr, Kind};
use crate::syntax::tree::{self, Declarator, Derivation, TypeName};
use crate::syntax::{Keyword, MAX_NESTING, too_deep};
use crate::types::{Length, Qualified, Qualifiers, Scalar, Signature, Space, Type, VECTOR_WIDTHS};
use aclspv_common::Loc;

/// The size of the largest type, in bytes.
pub const MAX_TYPE_SIZE: u64 = u32::MAX as u64;
/// Typedefs of function pointers can double the [weight](crate::types::Types::weight) of a type at each step.
const MAX_FUNCTION_WEIGHT: usize = 16_384;

pub struct Derived {
    pub ty: Qualified,
    pub attributes: Attributes,
    /// The parameters, if it is a function.
    pub parameters: ParameterList,
    /// The length of an array, where that is no constant.
    pub variable_length: Option<Expr>,
}

impl Checker<'_> {
    /// Applies a declarator's pointers, arrays and parameter lists to the type of its specifiers.
    pub(super) fn derive(&mut self, base: &Base, declarator: &Declarator) -> Checked<Derived> {
        let attributes = self.attributes(&declarator.attributes, base.attributes);
        let mut derived =
            Derived { ty: base.ty, attributes, parameters: ParameterList::default(), variable_length: None };
        if base.ty.ty == Type::Error {
            return Err(Reported);
        }
        if let Some((size, loc)) = attributes.vector {
            derived.ty.ty = self.vector_of(base.ty.ty, size, loc)?;
        }
        if let Some((shape, loc)) = attributes.matrix {
            derived.ty.ty = self.matrix_of(derived.ty.ty, shape, loc)?;
        }
        for &(loc, ref derivation) in &declarator.derivations {
            if let Some(length) = &derived.variable_length {
                return Err(self.misplaced_variable_length(length.loc));
            }
            derived.ty = match derivation {
                Derivation::Pointer(keywords) => {
                    self.ensure_plain_data(derived.ty.ty, loc, "what a pointer points to", &[Type::Event])?;
                    let pointer = self.pointer_to(derived.ty);
                    self.with_keywords(pointer, keywords, loc)?
                }
                Derivation::Array(length, _) => {
                    let length = self.length(length.as_ref(), &mut derived.variable_length)?;
                    Qualified { ty: self.array_of(derived.ty.ty, length, loc)?, ..derived.ty }
                }
                Derivation::Function(parameters) => {
                    derived.parameters = self.parameters(parameters.list)?;
                    self.function_type(derived.ty.ty, &derived.parameters, loc)?.into()
                }
            };
        }
        if self.program.types.derivations(derived.ty.ty).nth(MAX_NESTING).is_some() {
            return Err(self.report(too_deep(declarator.loc, "types", MAX_NESTING)));
        }
        if derived.ty.qualifiers.is_restrict && !self.program.types.innermost(derived.ty.ty).is_pointer() {
            return self.fail("invalid-type", declarator.loc, "only a pointer can be 'restrict'");
        }
        Ok(derived)
    }

    /// [`Self::derive`], where the size must be known when compiling.
    pub(super) fn derive_fixed(&mut self, base: &Base, declarator: &Declarator) -> Checked<Derived> {
        let derived = self.derive(base, declarator)?;
        match &derived.variable_length {
            Some(length) => Err(self.misplaced_variable_length(length.loc)),
            None => Ok(derived),
        }
    }

    pub(super) fn misplaced_variable_length(&mut self, loc: Loc) -> Reported {
        let message = if self.context.is_host {
            "only the first dimension of a local array can have a length that is no constant"
        } else {
            "variable-length arrays are not allowed in device code"
        };
        self.error("variable-length-array", loc, message)
    }

    pub(super) fn type_name(&mut self, name: &TypeName) -> Checked<Qualified> {
        let base = self.specifiers(&name.specifiers, false);
        if name.declarator.name.is_some() || base.storage.is_some() {
            return self.fail("invalid-type", name.declarator.loc, "only a type can stand here, not a declaration");
        }
        let derived = self.derive_fixed(&base, &name.declarator)?;
        self.warn_of_misplaced_layout(&derived.attributes, false, name.specifiers.loc);
        if let Some((_, loc)) = derived.attributes.interface.spec_id {
            self.warn("spec-constant", loc, "'aclspv_specid' is ignored on a literal");
        }
        Ok(derived.ty)
    }

    pub(super) fn pointer_to(&mut self, mut pointee: Qualified) -> Type {
        let is_generic = self.context.has_generic_pointers || matches!(pointee.ty, Type::Function(_));
        if pointee.qualifiers.space == Space::Unstated {
            pointee.qualifiers.space = if is_generic { Space::Generic } else { Space::Private };
        }
        self.program.types.pointer_to(pointee)
    }

    pub(super) fn with_keywords(&mut self, ty: Type, keywords: &[Keyword], loc: Loc) -> Checked<Qualified> {
        let mut qualifiers = Qualifiers::default();
        keywords.iter().try_for_each(|&keyword| self.qualify(&mut qualifiers, keyword, loc))?;
        Ok(Qualified { ty, qualifiers })
    }

    fn vector_of(&mut self, element: Type, size: VectorSize, loc: Loc) -> Checked<Type> {
        let lanes = |scalar: Scalar| match size {
            VectorSize::Lanes(lanes) => lanes,
            VectorSize::Bytes(bytes) if bytes.is_power_of_two() => bytes / scalar.bytes(),
            VectorSize::Bytes(_) => 0,
        };
        match element {
            Type::Scalar(scalar) if scalar != Scalar::Bool && VECTOR_WIDTHS.map(u32::from).contains(&lanes(scalar)) => {
                Ok(Type::Vector(scalar, lanes(scalar) as u8))
            }
            _ => {
                let profile = &self.options.profile.name;
                let message = format!("the profile '{profile}' has only vectors of 2, 3, 4, 8 or 16 numbers");
                self.fail("profile-lacks", loc, message)
            }
        }
    }

    /// Reads the length of an array. One that is known only at run time is left in `variable`.
    fn length(&mut self, length: Option<&tree::Expr>, variable: &mut Option<Expr>) -> Checked<Length> {
        let Some(length) = length else { return Ok(Length::Unknown) };
        let length = self.value(length)?;
        match (length.as_integer().map(u64::try_from), &length.kind) {
            _ if !length.ty.is_integer() => {
                self.fail("invalid-array", length.loc, "the length of an array must be an integer")
            }
            (Some(Ok(count)), _) => Ok(Length::Fixed(count)),
            (Some(Err(_)), _) => self.fail("invalid-array", length.loc, "the length of this array is negative"),
            (None, &Kind::SpecConstant { id, .. }) => self.specialized_length(id, length.loc),
            (None, _) => {
                *variable = Some(length);
                Ok(Length::Variable)
            }
        }
    }

    pub(super) fn array_of(&mut self, element: Type, length: Length, loc: Loc) -> Checked<Type> {
        self.ensure_plain_data(element, loc, "an element of an array", &[Type::Event])?;
        self.ensure_complete(element, loc, "an element of an array")?;
        let types = &mut self.program.types;
        let array = types.array_of(element, length);
        if matches!(element, Type::Array(id) if matches!(types[id].length, Length::Specialized { .. })) {
            let message = "only the first dimension of an array can be a specialisation constant";
            return self.fail("spec-constant", loc, message);
        }
        self.ensure_size(array, MAX_TYPE_SIZE, loc).map(|()| array)
    }

    pub(super) fn ensure_size(&mut self, ty: Type, most: u64, loc: Loc) -> Checked<()> {
        if self.program.types.size_of(ty) <= most {
            return Ok(());
        }
        self.fail("limit-exceeded", loc, format!("'{}' is larger than the limit of {most} bytes", self.spell(ty)))
    }

    pub(super) fn ensure_complete(&mut self, ty: Type, loc: Loc, role: &str) -> Checked<()> {
        if self.program.types.layout(ty).is_some() {
            return Ok(());
        }
        self.fail("incomplete-type", loc, format!("{role} cannot have the incomplete type '{}'", self.spell(ty)))
    }

    /// Refuses an image, a sampler or an event as `role`, unless it is among `allowed`.
    pub(super) fn ensure_plain_data(&mut self, ty: Type, loc: Loc, role: &str, allowed: &[Type]) -> Checked<()> {
        if matches!(ty, Type::Image(_) | Type::Sampler | Type::Event) && !allowed.contains(&ty) {
            let message = format!("{role} cannot be '{}', which is not plain old data", self.spell(ty));
            return self.fail("invalid-type", loc, message);
        }
        Ok(())
    }

    fn function_type(&mut self, result: Type, list: &ParameterList, loc: Loc) -> Checked<Type> {
        if matches!(result, Type::Array(_) | Type::Function(_) | Type::Image(_)) {
            return self.fail("invalid-type", loc, format!("a function cannot return '{}'", self.spell(result)));
        }
        let parameters = list.variables.iter().map(|&id| self.program[id].ty.ty).collect();
        let signature = Signature { result, parameters, is_variadic: list.ellipsis.is_some() };
        let ty = Type::Function(self.program.types.function(signature));
        if self.program.types.weight(ty) > MAX_FUNCTION_WEIGHT {
            let message = format!("the type of this function is made of more than {MAX_FUNCTION_WEIGHT} types");
            return self.fail("limit-exceeded", loc, message);
        }
        Ok(ty)
    }
}
