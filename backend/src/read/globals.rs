//! Reads types, constants and variables.

use super::{Reader, id_words, known, unsupported, wide_literal};
use crate::binary::Instruction;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{Dim, FPEncoding, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Image, Member, Operand, Shape};
use aclspv_ir::{Attr, Attrs, Item, Sign, Type, TypeKind};

impl Reader<'_> {
    pub fn global(&mut self, Instruction { opcode, operands }: Instruction) -> Result<()> {
        match (opcode, operands) {
            (Opcode::TypeVoid | Opcode::TypeFunction, _) => {}
            (Opcode::TypeForwardPointer, &[id, class]) => {
                let (class, pointee) =
                    (known(StorageClass::from_u32(class), class)?, Shape::Opaque(opcode).intern(self.cx));
                self.types.insert(id, Shape::Pointer { class, pointee, stride: None }.intern(self.cx));
            }
            (_, [id, words @ ..]) if opcode.is_type() => {
                let ty = self.read_type(opcode, *id, words)?;
                self.types.insert(*id, ty);
            }
            (_, [ty, id, words @ ..]) if opcode.is_constant() || matches!(opcode, Opcode::Variable | Opcode::Undef) => {
                let operand = self.read_value(opcode, self.ty(*ty)?, *id, words)?;
                self.globals.insert(*id, operand);
            }
            _ => {}
        }
        Ok(())
    }

    fn read_type(&mut self, opcode: Opcode, id: u32, words: &[u32]) -> Result<Type> {
        let stride = self.decorations_of(id, None).int(decoration::ARRAY_STRIDE).map(|stride| stride as u32);
        let shape = match (opcode, words) {
            (Opcode::TypeBool, _) => return Ok(Type::BOOL),
            (Opcode::TypeInt, &[bits @ (8 | 16 | 32 | 64), signed]) => {
                return Ok(Type::int(bits).with_sign(if signed == 0 { Sign::Signless } else { Sign::Signed }));
            }
            (Opcode::TypeFloat, &[bits @ (16 | 32 | 64)]) => return Ok(Type::float(bits)),
            (Opcode::TypeVector, &[lane, lanes @ ..=16]) if self.ty(lane)?.kind() != TypeKind::Dialect => {
                return Ok(self.ty(lane)?.with_lanes(lanes));
            }
            (Opcode::TypeFloat, &[_, encoding]) if let Some(encoding) = FPEncoding::from_u32(encoding) => {
                Shape::SmallFloat { encoding, lanes: 1 }
            }
            (Opcode::TypeVector, &[lane, lanes @ 2..=16])
                if let Some(Shape::SmallFloat { encoding, .. }) = Shape::of(self.cx, self.ty(lane)?) =>
            {
                Shape::SmallFloat { encoding, lanes }
            }
            (Opcode::TypePointer, &[class, pointee]) => Shape::Pointer {
                class: known(StorageClass::from_u32(class), class)?,
                // Nothing can be reached through a pointer to void, but a module may declare one.
                pointee: self.ty(pointee).unwrap_or_else(|_| Shape::Opaque(Opcode::TypeVoid).intern(self.cx)),
                stride,
            },
            (Opcode::TypeArray | Opcode::TypeRuntimeArray, [element, length @ ..]) => {
                let length = length.first().map(|&length| self.operand(length)).transpose()?;
                Shape::Array { element: self.ty(*element)?, length, stride }
            }
            (Opcode::TypeStruct, _) => {
                let member =
                    |(index, &ty)| Ok(Member { ty: self.ty(ty)?, decorations: self.decorations_of(id, Some(index)) });
                let members = (0..).zip(words).map(member).collect::<Result<_>>()?;
                Shape::Struct { members, decorations: self.named(self.decorations_of(id, None), id) }
            }
            (Opcode::TypeMatrix, &[column, columns]) => Shape::Matrix { column: self.ty(column)?, columns },
            (Opcode::TypeImage, &[channel, dim, depth, arrayed, multisampled, sampled, format, ..]) => {
                let (channel, dim) = (self.ty(channel)?, known(Dim::from_u32(dim), dim)?);
                let (arrayed, multisampled) = (arrayed != 0, multisampled != 0);
                Shape::Image(Image { channel, dim, depth, arrayed, multisampled, sampled, format })
            }
            (Opcode::TypeCooperativeMatrixKHR, &[element, scope, rows, columns, usage]) => {
                let constants =
                    [self.operand(scope)?, self.operand(rows)?, self.operand(columns)?, self.operand(usage)?];
                let ty = Shape::CooperativeMatrix { element: self.ty(element)?, constants }.intern(self.cx);
                // `OpCooperativeMatrixLengthKHR` names the type where other instructions name a value.
                self.globals.insert(id, Operand::Undef(ty));
                return Ok(ty);
            }
            (Opcode::TypeTensorLayoutNV, &[rank, clamp]) => {
                Shape::TensorLayout([self.operand(rank)?, self.operand(clamp)?])
            }
            (Opcode::TypeTensorViewNV, _) => Shape::TensorView(self.read_operands(opcode, words)?),
            (Opcode::TypeSampledImage, &[image]) => Shape::SampledImage(self.ty(image)?),
            (Opcode::TypeSampler, _) => Shape::Sampler,
            _ => Shape::Opaque(opcode),
        };
        Ok(shape.intern(self.cx))
    }

    fn read_value(&mut self, opcode: Opcode, ty: Type, id: u32, words: &[u32]) -> Result<Operand> {
        let operands: Vec<Operand> = match (opcode, words) {
            (Opcode::Constant | Opcode::SpecConstant, _) => vec![Operand::Literal(wide_literal(words) & ty.mask())],
            (Opcode::Variable, [_, initialiser @ ..]) => {
                initialiser.iter().map(|&id| self.operand(id)).collect::<Result<_>>()?
            }
            (Opcode::SpecConstantOp, [inner, rest @ ..]) => {
                let inner = Opcode::from_u32(*inner).ok_or_else(|| unsupported(format!("the opcode {inner}")))?;
                [Operand::Literal(inner as u64)].into_iter().chain(self.read_operands(inner, rest)?).collect()
            }
            _ => self.read_operands(opcode, words)?,
        };
        // A decorated constant, such as the work-group size, stays an item.
        let is_plain =
            ty.kind() != TypeKind::Dialect && !(ty.is_vector() && self.decorations.contains_key(&(id, None)));
        let bits = match (opcode, &operands[..]) {
            (Opcode::Undef, _) => return Ok(Operand::Undef(ty)),
            (Opcode::ConstantTrue, _) => Some(1),
            (Opcode::ConstantFalse | Opcode::ConstantNull, _) => Some(0),
            (Opcode::Constant, &[Operand::Literal(bits)]) => Some(bits),
            (Opcode::ConstantComposite, [first @ Operand::Constant(_, bits), rest @ ..]) => {
                rest.iter().all(|lane| lane == first).then_some(*bits)
            }
            _ => None,
        };
        if let Some(bits) = bits.filter(|_| is_plain) {
            return Ok(Operand::Constant(ty, bits));
        }
        let def = if opcode == Opcode::Variable { &spirv::GLOBAL_VARIABLE_DEF } else { spirv::def(opcode) };
        let attrs =
            if operands.is_empty() { Attrs::NONE } else { Attrs::of(spirv::OPERANDS, Attr::from_iter(operands)) };
        let name = self.symbol_for(id, None);
        let item = Item::new(def, name.clone(), Loc::UNKNOWN, vec![ty]);
        self.module.insert(item.with_attrs(self.named(self.decorated(attrs, id), id)));
        Ok(Operand::Symbol(name))
    }

    fn read_operands(&self, opcode: Opcode, words: &[u32]) -> Result<Vec<Operand>> {
        let operand = |(&word, is_id)| if is_id { self.operand(word) } else { Ok(Operand::Literal(u64::from(word))) };
        words.iter().zip(id_words(opcode, words)).map(operand).collect()
    }
}
