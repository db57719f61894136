//! Declares types, constants and variables, each once.

use super::{MAX_FORWARD_CHAIN, Writer, enumerant, ill_formed, statement};
use crate::limits::exceeded;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::keys::{self, decoration};
use aclspv_dialects::spirv::enums::{Decoration, Op as Opcode};
use aclspv_dialects::spirv::{self, Image, Operand, Shape};
use aclspv_ir::{Attr, Attrs, Item, Name, Sign, Type, TypeKind, text};
use rspirv::dr::{self, Operand::IdRef, Operand::LiteralBit32, Operand::LiteralBit64};

/// A number of this type, as an operand.
pub fn number(ty: Type, bits: u64) -> dr::Operand {
    match (ty.bits(), ty.sign()) {
        (64, _) => LiteralBit64(bits),
        (_, Sign::Signed) => LiteralBit32(ty.sign_extend(bits) as u32),
        _ => LiteralBit32(bits as u32),
    }
}

impl Writer<'_> {
    pub fn declare(&mut self, opcode: Opcode, ty: Option<u32>, operands: Vec<dr::Operand>) -> u32 {
        let id = self.new_id();
        self.out.types_global_values.push(dr::Instruction::new(opcode, ty, Some(id), operands));
        id
    }

    pub fn decorate(&mut self, id: u32, member: Option<u32>, decorations: &Attrs) -> Result<()> {
        for (name, value) in decorations.iter() {
            let mut operands: Vec<_> = [IdRef(id)].into_iter().chain(member.map(LiteralBit32)).collect();
            if let (keys::NAME, Attr::Str(text)) = (name, value) {
                operands.push((**text).into());
                self.out.debug_names.push(statement(member.map_or(Opcode::Name, |_| Opcode::MemberName), operands));
                continue;
            }
            operands.push(enumerant::<Decoration>(Some(name))?.into());
            if let Attr::Str(text) = value {
                operands.push((**text).into());
                let opcode = member.map_or(Opcode::DecorateString, |_| Opcode::MemberDecorateString);
                self.out.annotations.push(statement(opcode, operands));
                continue;
            }
            let words = value.as_list().unwrap_or(std::slice::from_ref(value)).iter().filter_map(Attr::as_int);
            operands.extend(words.map(|word| LiteralBit32(word as u32)));
            self.out.annotations.push(statement(member.map_or(Opcode::Decorate, |_| Opcode::MemberDecorate), operands));
        }
        Ok(())
    }

    pub fn ty(&mut self, ty: Type) -> Result<u32> {
        self.type_or_void(Some(ty))
    }

    pub fn type_or_void(&mut self, ty: Option<Type>) -> Result<u32> {
        let key = ty.map(|ty| if ty.sign() == Sign::Unsigned { ty.signless() } else { ty });
        if let Some(&id) = self.types.get(&key) {
            return Ok(id);
        }
        let id = match key {
            Some(ty) => self.declare_type(ty)?,
            None => self.declare(Opcode::TypeVoid, None, Vec::new()),
        };
        self.types.insert(key, id);
        Ok(id)
    }

    fn declare_type(&mut self, ty: Type) -> Result<u32> {
        let width = LiteralBit32(ty.bits());
        let (opcode, operands) = match ty.kind() {
            _ if ty.is_vector() => (Opcode::TypeVector, vec![IdRef(self.ty(ty.scalar())?), LiteralBit32(ty.lanes())]),
            TypeKind::Bool => (Opcode::TypeBool, Vec::new()),
            TypeKind::Int => (Opcode::TypeInt, vec![width, LiteralBit32((ty.sign() == Sign::Signed).into())]),
            TypeKind::Float => (Opcode::TypeFloat, vec![width]),
            _ => return self.declare_shape(ty),
        };
        Ok(self.declare(opcode, None, operands))
    }

    fn declare_shape(&mut self, ty: Type) -> Result<u32> {
        let shape = Shape::of(self.cx, ty);
        let (opcode, operands) = match &shape {
            &Some(Shape::Pointer { class, pointee, .. }) => {
                (Opcode::TypePointer, vec![class.into(), IdRef(self.ty(pointee)?)])
            }
            Some(Shape::Array { element, length: Some(length), .. }) => {
                (Opcode::TypeArray, vec![IdRef(self.ty(*element)?), self.operand(length.clone())?])
            }
            &Some(Shape::Array { element, .. }) => (Opcode::TypeRuntimeArray, vec![IdRef(self.ty(element)?)]),
            Some(Shape::Struct { members, .. }) => {
                (Opcode::TypeStruct, members.iter().map(|member| self.ty(member.ty).map(IdRef)).collect::<Result<_>>()?)
            }
            &Some(Shape::Matrix { column, columns }) => {
                (Opcode::TypeMatrix, vec![IdRef(self.ty(column)?), LiteralBit32(columns)])
            }
            &Some(Shape::Image(Image { channel, dim, depth, arrayed, multisampled, sampled, format })) => {
                let words = [dim as u32, depth, arrayed.into(), multisampled.into(), sampled, format].map(LiteralBit32);
                (Opcode::TypeImage, [IdRef(self.ty(channel)?)].into_iter().chain(words).collect())
            }
            Some(Shape::CooperativeMatrix { element, constants }) => {
                let element = Ok(IdRef(self.ty(*element)?));
                let constants = constants.iter().map(|constant| self.operand(constant.clone()));
                (Opcode::TypeCooperativeMatrixKHR, [element].into_iter().chain(constants).collect::<Result<_>>()?)
            }
            &Some(Shape::SampledImage(image)) => (Opcode::TypeSampledImage, vec![IdRef(self.ty(image)?)]),
            Some(Shape::Sampler) => (Opcode::TypeSampler, Vec::new()),
            // These two have no operands to lose.
            &Some(Shape::Opaque(opcode @ (Opcode::TypeRayQueryKHR | Opcode::TypeAccelerationStructureKHR))) => {
                (opcode, Vec::new())
            }
            Some(Shape::Opaque(_) | Shape::SmallFloat { .. } | Shape::TensorLayout(_) | Shape::TensorView(_))
            | None => {
                return Err(ill_formed(format!("it has the type {}", text::type_name(self.cx, ty))));
            }
        };
        let id = self.declare(opcode, None, operands);
        match shape {
            Some(Shape::Array { stride: Some(stride), .. } | Shape::Pointer { stride: Some(stride), .. }) => {
                self.decorate(id, None, &Attrs::of(decoration::ARRAY_STRIDE, stride))?
            }
            Some(Shape::Struct { members, decorations }) => {
                self.decorate(id, None, &decorations)?;
                for (index, member) in (0..).zip(members) {
                    self.decorate(id, Some(index), &member.decorations)?;
                }
            }
            _ => {}
        }
        Ok(id)
    }

    /// A value with these bits in each lane, or an undefined one.
    pub fn constant(&mut self, ty: Type, bits: Option<u64>) -> Result<u32> {
        if let Some(&id) = self.constants.get(&(ty, bits)) {
            return Ok(id);
        }
        let (opcode, operands) = match bits {
            None => (Opcode::Undef, Vec::new()),
            Some(_) if ty.is_vector() => {
                (Opcode::ConstantComposite, vec![IdRef(self.constant(ty.scalar(), bits)?); ty.lanes() as usize])
            }
            Some(0) if ty.is_bool() => (Opcode::ConstantFalse, Vec::new()),
            Some(_) if ty.is_bool() => (Opcode::ConstantTrue, Vec::new()),
            Some(bits) => (Opcode::Constant, vec![number(ty, bits)]),
        };
        let type_id = self.ty(ty)?;
        let id = self.declare(opcode, Some(type_id), operands);
        self.constants.insert((ty, bits), id);
        Ok(id)
    }

    pub fn operand(&mut self, operand: Operand) -> Result<dr::Operand> {
        Ok(IdRef(match operand {
            Operand::Symbol(name) => self.item(&name)?,
            Operand::Constant(ty, bits) => self.constant(ty, Some(bits))?,
            Operand::Undef(ty) => self.constant(ty, None)?,
            Operand::Literal(word) => return Ok(LiteralBit32(word as u32)),
        }))
    }

    /// The id of a function, or of a global, which is declared if it was not.
    pub fn item(&mut self, name: &Name) -> Result<u32> {
        if let Some(&known) = self.items.get(name) {
            return known.ok_or_else(|| ill_formed(format!("'{name}' is defined by itself")));
        }
        let item = self.module.items.get(name).ok_or_else(|| ill_formed(format!("'{name}' is not defined")))?;
        if self.open_items == MAX_FORWARD_CHAIN {
            return Err(exceeded(item.loc, "globals in a chain where each names a later one", MAX_FORWARD_CHAIN));
        }
        self.open_items += 1;
        self.items.insert(&item.name, None);
        let id = match (spirv::opcode(item.def), &item.results[..]) {
            (Some(Opcode::Function), _) => self.new_id(),
            (Some(opcode), &[ty]) => self.declare_global(item, opcode, ty)?,
            _ => return Err(ill_formed(format!("it holds a '{}'", item.def))),
        };
        self.open_items -= 1;
        self.items.insert(&item.name, Some(id));
        self.decorate(id, None, spirv::decorations(&item.attrs))?;
        match item.attrs.get(keys::NAME) {
            Some(Attr::Str(own)) => self.always_name(id, Some(own)),
            _ => self.always_name(id, Some(name).filter(|_| self.names_items)),
        }
        Ok(id)
    }

    fn declare_global(&mut self, item: &Item, opcode: Opcode, ty: Type) -> Result<u32> {
        let class = Shape::pointer(self.cx, ty).filter(|_| opcode == Opcode::Variable);
        let mut operands = Vec::from_iter(class.map(|(class, _)| class.into()));
        let length = Operand::Literal(Opcode::CooperativeMatrixLengthKHR as u64);
        let is_length = opcode == Opcode::SpecConstantOp && spirv::global_operands(item).next() == Some(length);
        for operand in spirv::global_operands(item) {
            operands.push(match operand {
                Operand::Literal(bits) if opcode == Opcode::SpecConstant => number(ty, bits),
                Operand::Undef(matrix) if is_length => IdRef(self.ty(matrix)?),
                _ => self.operand(operand)?,
            });
        }
        let type_id = self.ty(ty)?;
        Ok(self.declare(opcode, Some(type_id), operands))
    }
}
