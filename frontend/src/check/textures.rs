//! Arrays of textures. A parameter `image2d_t maps[3]` is three parameters, and an index chooses among them.
//!
//! ```text
//! maps[i]        i < 1 ? maps[0] : i < 2 ? maps[1] : maps[2]
//! ```
//!
//! So an index may differ between invocations on any device, and one outside the array gives the last texture.

use super::scope::Entity;
use super::specifiers::Base;
use super::{Checked, Checker};
use crate::program::{BinaryOp, Expr, Interface, Kind, VariableId};
use crate::syntax::tree::{self, Declarator};
use crate::types::{Length, Scalar, Space, Type};
use aclspv_common::Loc;

/// Each use of an array has a case for each texture.
const MAX_TEXTURES: i128 = 256;

impl Checker<'_> {
    /// Declares the array, and gives the parameters that it stands for.
    pub(super) fn texture_array(
        &mut self,
        base: &Base,
        declarator: &Declarator,
        length: &tree::Expr,
        loc: Loc,
    ) -> Checked<Vec<VariableId>> {
        let length @ 1..=MAX_TEXTURES = self.integer_constant(length)? else {
            return self.fail("invalid-array", length.loc, format!("an array holds 1 to {MAX_TEXTURES} textures"));
        };
        let (interface, length) = (self.attributes(&declarator.attributes, base.attributes).interface, length as u32);
        let declare = |index| {
            let name = declarator.name.map(|name| format!("{}[{index}]", &self.symbols[name]));
            let name = name.map(|name| self.symbols.intern(&name));
            let id = self.automatic(name, base.ty.ty.in_space(Space::Private), loc);
            self.program[id].alias = base.alias;
            self.program[id].interface =
                Some(Box::new(Interface { array_element: Some([index, length]), ..interface }));
            id
        };
        let elements: Vec<VariableId> = (0..length).map(declare).collect();
        if let Some(name) = declarator.name {
            let ty = self.program.types.array_of(base.ty.ty, Length::Fixed(length.into()));
            let whole = self.automatic(Some(name), ty.in_space(Space::Private), loc);
            self.bind_new(name, Entity::Variable(whole), loc)?;
            self.texture_arrays.insert(whole, elements.clone());
        }
        Ok(elements)
    }

    /// The value of each texture, if the expression names an array of them.
    pub(super) fn textures_of(&self, array: &Expr) -> Option<Vec<Expr>> {
        let Kind::Variable(whole) = array.kind else { return None };
        let value = |&id: &VariableId| {
            let object = self.program[id].ty;
            Expr::place(Kind::Variable(id), object, array.loc).wrapped(Kind::Load, object.ty)
        };
        Some(self.texture_arrays.get(&whole)?.iter().map(value).collect())
    }

    pub(super) fn choose_texture(&mut self, mut textures: Vec<Expr>, index: Expr, loc: Loc) -> Checked<Expr> {
        match index.as_integer() {
            _ if !index.ty.is_integer() => {
                self.fail("invalid-operands", loc, format!("textures cannot be indexed by '{}'", self.spell(index.ty)))
            }
            Some(at) if (0..textures.len() as i128).contains(&at) => Ok(textures.swap_remove(at as usize)),
            Some(at) => {
                self.fail("out-of-bounds", index.loc, format!("the index {at} is outside the array of textures"))
            }
            None => {
                let [first, again] = self.evaluated_once(index.converted(Type::Scalar(Scalar::UInt)));
                let choice = choice(textures, 0, &again);
                let ty = choice.ty;
                Ok(Expr::new(Kind::Sequence(vec![first, choice]), ty, loc))
            }
        }
    }
}

/// Halves the textures, of which the first has the index `start`, until one is left.
fn choice(mut textures: Vec<Expr>, start: u64, index: &Expr) -> Expr {
    if textures.len() == 1 {
        return textures.remove(0);
    }
    let (upper, ty, loc) = (textures.split_off(textures.len() / 2), textures[0].ty, index.loc);
    let middle = start + textures.len() as u64;
    let bounds = Box::new([index.clone(), Expr::constant(index.ty, middle, loc)]);
    let is_lower = Expr::new(Kind::Binary(BinaryOp::Less, bounds), Type::BOOL, loc);
    let operands = vec![is_lower, choice(textures, start, index), choice(upper, middle, index)];
    Expr::new(Kind::Operation("arith.select".into(), operands), ty, loc)
}
