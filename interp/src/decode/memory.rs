//! Decodes the `mem` dialect. An alloca that is only ever loaded and stored whole becomes registers.

use super::control::WHILE_LIVE;
use super::{Decoder, unimplemented};
use crate::code::{Action, Address, Alloca, Element, Extent, Given, Shape, Shortcut, Slot, Slots, Source, Update};
use aclspv_analysis::roots;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, func, keys, mem};
use aclspv_ir::{Attr, Name, Op, OpKind, Space, Type, Value, eval};

const ATOMICS: [(OpKind, Update); 16] = [
    (mem::ATOMIC_LOAD, Update::Load),
    (mem::ATOMIC_STORE, Update::Exchange),
    (mem::ATOMIC_EXCHANGE, Update::Exchange),
    (mem::ATOMIC_COMPARE_EXCHANGE, Update::CompareExchange),
    (mem::ATOMIC_ADD, Update::Add),
    (mem::ATOMIC_SUB, Update::Subtract),
    (mem::ATOMIC_AND, Update::And),
    (mem::ATOMIC_OR, Update::Or),
    (mem::ATOMIC_XOR, Update::Xor),
    (mem::ATOMIC_MINSI, Update::MinSigned),
    (mem::ATOMIC_MINUI, Update::MinUnsigned),
    (mem::ATOMIC_MAXSI, Update::MaxSigned),
    (mem::ATOMIC_MAXUI, Update::MaxUnsigned),
    (mem::ATOMIC_ADDF, Update::AddFloat),
    (mem::ATOMIC_MINF, Update::MinFloat),
    (mem::ATOMIC_MAXF, Update::MaxFloat),
];

impl Decoder<'_, '_> {
    pub(super) fn memory(&mut self, op: Op) -> Result<()> {
        let (body, operands) = (self.body, self.body.operands(op));
        let result = match body.kind(op) {
            mem::ALLOCA => return self.alloca(op),
            mem::STORE => return self.store(op, mem::Store::at(body, op)),
            mem::COPY | mem::ZERO => return self.block_move(op),
            mem::LOAD => self.load(op, mem::Load::at(body, op).pointer, body.ty(body.result(op))),
            mem::ADDRESS => self.global(mem::addressed_global(body, body.result(op)).map_or("", |name| name))?,
            mem::OFFSET => {
                let mem::Offset { pointer, index, stride, .. } = mem::Offset::at(body, op);
                let pointer = self.slots(pointer);
                self.offset(pointer, index, stride as u32)
            }
            mem::ELEMENT if operands[1..].iter().all(|&index| body.ty(index).is_int()) => {
                let mem::Element { object, view, .. } = mem::Element::at(body, op);
                let pointer = self.slots(object);
                let strides = [view.scalar().size() * view.lanes().next_power_of_two(), view.scalar().size()];
                operands[1..]
                    .iter()
                    .zip(strides)
                    .fold(pointer, |pointer, (&index, stride)| self.offset(pointer, index, stride))
            }
            mem::CAST => self.slots(mem::Cast::at(body, op).pointer),
            mem::FROM_INT => {
                let address = self.slots(mem::FromInt::at(body, op).address);
                self.pointer_at(address[0])
            }
            mem::TO_INT | mem::IS_IN | mem::DIFF | mem::EQ | mem::LT => Slots::from_elem(self.question(op), 1),
            kind => match ATOMICS.iter().find(|atomic| atomic.0 == kind) {
                Some(&(_, update)) => return self.atomic(op, update),
                None => return self.refuse(op),
            },
        };
        self.values[body.result(op)] = result;
        Ok(())
    }

    pub(super) fn pointer_to(&mut self, source: Source, name: &str, loc: Loc) -> Slots {
        let object = self.program.source(source, Some(name), loc);
        Slots::from_slice(&[self.program.given(Given::Object(object), true), self.constant(0, false)])
    }

    /// The address of a global. What its initialiser points to is reached too.
    fn global(&mut self, symbol: &str) -> Result<Slots> {
        let (mut pending, mut first) = (vec![Name::from(symbol)], None);
        while let Some(symbol) = pending.pop() {
            let item = self.request.module.items.get(&symbol);
            let item = item.ok_or_else(|| unimplemented(self.loc, format_args!("a use of the unknown '{symbol}'")))?;
            let source = match item.def.kind {
                func::FUNC => Source::Function(self.callee(&symbol)?),
                _ => Source::Global(symbol.clone()),
            };
            if item.def.kind != func::FUNC && !self.program.sources.contains_key(&source) {
                item.attrs.for_each_symbol(&mut |name| pending.push(name.clone()));
            }
            let pointer = self.pointer_to(source, item.attrs.str(keys::NAME).unwrap_or(&symbol), item.loc);
            if let (Some(source), Some(ty)) = (self.program.source_of(&symbol), item.attrs.ty(keys::TYPE)) {
                self.program.variables[self.program.sources[source] as usize].shape = Shape::One(ty);
            }
            first.get_or_insert(pointer);
        }
        Ok(first.unwrap_or_default())
    }

    fn alloca(&mut self, op: Op) -> Result<()> {
        let (body, pointer) = (self.body, self.body.result(op));
        let ty = roots::sole_access_type(body, pointer).filter(|&ty| {
            let size = u64::from(mem::size_of(self.request.module, ty));
            (size..2 * size).contains(&mem::size(body, op)) && !body.attrs(op).has(keys::SPEC_ID)
        });
        let ty = ty.filter(|_| self.function.is_library || !self.request.detail.is_debugged);
        let variable = self.declare(pointer, ty, body.attrs(op));
        if let Some(ty) = ty {
            let slots = self.fresh_for(&[ty]);
            self.emit(Action::Declare(variable), &[], &slots);
            self.promoted.insert(pointer, (slots, variable));
            return Ok(());
        }
        let size = crate::bind::size_of_object(body.attrs(op), self.request.spec, self.loc)?;
        let index = self.function.allocas.len() as u32;
        self.function.allocas.push(Alloca { variable, size, align: mem::align(body, op) });
        let object = self.produce(Action::Alloca(index), &[], true);
        self.values[pointer] = Slots::from_slice(&[object, self.constant(0, false)]);
        Ok(())
    }

    fn address_type(&self, pointer: Type) -> Type {
        let is_physical = pointer.space() == Some(Space::Physical);
        if is_physical { Type::I64 } else { Type::int(8 * mem::size_of(self.request.module, pointer)) }
    }

    fn element(&self, access: Op, ty: Type) -> Element {
        Element {
            ty: ty.scalar(),
            align: mem::align(self.body, access),
            is_volatile: mem::is_volatile(self.body, access),
        }
    }

    fn load(&mut self, op: Op, pointer: Value, ty: Type) -> Slots {
        let stored = if ty.is_pointer() && !self.promoted.contains_key(&pointer) { self.address_type(ty) } else { ty };
        let outputs = self.fresh_for(&[stored]);
        if let Some((variable, _)) = self.promoted.get(&pointer).cloned() {
            self.copy(&variable, &outputs);
        } else {
            let inputs = self.slots(pointer);
            self.program.may_poll |= mem::is_volatile(self.body, op);
            self.emit(Action::Load(self.element(op, stored)), &inputs, &outputs);
        }
        if stored == ty { outputs } else { self.pointer_at(outputs[0]) }
    }

    fn store(&mut self, op: Op, mem::Store { pointer, value, .. }: mem::Store) -> Result<()> {
        let (mut ty, mut slots) = (self.body.ty(value), self.slots(value));
        if let Some((registers, variable)) = self.promoted.get(&pointer).cloned() {
            self.emit(Action::Assign(WHILE_LIVE), &slots, &registers);
            if self.request.detail.is_traced {
                self.emit(Action::Note(variable), &slots, &[]);
            }
            return Ok(());
        }
        if ty.is_pointer() {
            ty = self.address_type(ty);
            slots = Slots::from_elem(self.produce(Action::ToInt(ty), &slots, ty == Type::I64), 1);
        }
        slots.insert_many(0, self.slots(pointer));
        self.emit(Action::Store(self.element(op, ty)), &slots, &[]);
        if self.body.params().contains(&value)
            && self.body.defined_by(pointer, mem::ALLOCA).is_some()
            && self.body.name(pointer) == self.body.name(value)
        {
            self.function.body_start = self.program.code.len() as Address;
        }
        Ok(())
    }

    fn block_move(&mut self, op: Op) -> Result<()> {
        let attrs = self.body.attrs(op);
        let bounds: Vec<u32> = attrs.list(keys::PADDING).iter().filter_map(Attr::as_int).map(|at| at as u32).collect();
        let padding =
            attrs.has(keys::PADDING).then(|| bounds.as_chunks().0.iter().map(|&[start, end]| start..end).collect());
        let size = crate::bind::size_of_object(attrs, self.request.spec, self.loc)?;
        let pointers = self.all_slots(self.body.operands(op));
        self.emit(
            Action::Move(Box::new(Extent { size, align: mem::align(self.body, op).max(1), padding })),
            &pointers,
            &[],
        );
        Ok(())
    }

    fn atomic(&mut self, op: Op, update: Update) -> Result<()> {
        let ty = mem::access_type(self.body, op);
        if ty.is_vector() || ty.bits() < 32 {
            return Err(unimplemented(self.loc, format_args!("'{}' on {ty}", self.body.def(op))));
        }
        self.program.may_poll = true;
        self.program.waits |= matches!(update, Update::Load | Update::Exchange | Update::CompareExchange);
        let update = if update == Update::Add && ty.is_float() { Update::AddFloat } else { update };
        let (inputs, outputs) = (self.all_slots(self.body.operands(op)), self.define_all(self.body.results(op))?);
        self.emit(Action::Atomic(update, ty), &inputs, &outputs);
        Ok(())
    }

    fn pointer_at(&mut self, address: Slot) -> Slots {
        let pointer = self.fresh_for(&[Type::pointer(Space::Generic)]);
        self.emit(Action::FromInt, &[address], &pointer);
        pointer
    }

    /// Offsets wrap at 32 bits, which is as large as an object gets.
    fn offset(&mut self, mut pointer: Slots, index: Value, stride: u32) -> Slots {
        let sum = Shortcut::Sum(stride as i32);
        let (kernel, shortcut, operand) = match (self.body.as_signed(index), self.body.ty(index).bits()) {
            (Some(0), _) => return pointer,
            (Some(index), _) => {
                let bytes = self.constant((index as u32).wrapping_mul(stride).into(), false);
                (self.kernel(arith::ADDI, Type::I32), Shortcut::Sum(1), bytes)
            }
            (None, 64) => (stepper(stride, |index: u64| index as u32), sum, self.slots(index)[0]),
            (None, 32) => (stepper(stride, |index: u32| index), sum, self.slots(index)[0]),
            (None, bits) => {
                let widen = move |index: i32| (index << (32 - bits) >> (32 - bits)) as u32;
                (stepper(stride, widen), Shortcut::None, self.slots(index)[0])
            }
        };
        let action = Action::Compute(kernel, mem::OFFSET, Type::I32, shortcut);
        pointer[1] = self.produce(action, &[pointer[1], operand], false);
        pointer
    }

    /// The operations that give a scalar of one or two pointers.
    fn question(&mut self, op: Op) -> Slot {
        let (kind, ty) = (self.body.kind(op), self.body.ty(self.body.result(op)));
        let (inputs, is_wide) = (self.all_slots(self.body.operands(op)), ty.bits() == 64);
        let kernel = match kind {
            mem::TO_INT => return self.produce(Action::ToInt(ty), &inputs, is_wide),
            mem::IS_IN => {
                let space = mem::IsIn::at(self.body, op).space.space().unwrap_or(Space::Generic);
                return self.produce(Action::IsIn(space), &inputs, false);
            }
            mem::EQ => {
                let objects = self.kernel(arith::EQ, Type::I64);
                let is_same_object = self.compute(objects, kind, &[inputs[0], inputs[2]], ty);
                let offsets = eval::ternary(|is_same_object: bool, a: u32, b: u32| is_same_object & (a == b));
                return self.compute(offsets, kind, &[is_same_object, inputs[1], inputs[3]], ty);
            }
            // By distance, so that a pointer which has stepped before its object is still below it.
            mem::LT => eval::binary(|a: i32, b: i32| a.wrapping_sub(b) < 0),
            _ if is_wide => eval::binary(|a: i32, b: i32| i64::from(a.wrapping_sub(b))),
            _ => eval::binary(move |a: u32, b: u32| a.wrapping_sub(b) & ty.mask() as u32),
        };
        self.compute(kernel, kind, &[inputs[1], inputs[3]], ty)
    }
}

pub fn stepper<I: eval::Lane>(stride: u32, widen: impl Fn(I) -> u32 + Send + Sync + 'static) -> eval::Kernel {
    eval::binary(move |offset: u32, index: I| offset.wrapping_add(widen(index).wrapping_mul(stride)))
}
