//! The instructions for `mem`, once every pointer is an element of a view or a physical address.

use super::function::Function;
use super::needs::arithmetic_feature;
use super::tables::ROW_LENGTH;
use super::too_early;
use super::variables::Layout;
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Stage;
use aclspv_dialects::spirv::enums::{MemoryAccess, Op as Opcode, Scope, StorageClass};
use aclspv_dialects::{gpu, keys, mem, spirv};
use aclspv_ir::{Attrs, Body, Item, Module, Op, OpKind, Space, Type, Value, Values, eval};

fn atomic_instruction(kind: OpKind) -> Option<Opcode> {
    use {Opcode::*, mem::*};
    Some(match kind {
        ATOMIC_LOAD => AtomicLoad,
        ATOMIC_STORE => AtomicStore,
        ATOMIC_EXCHANGE => AtomicExchange,
        ATOMIC_COMPARE_EXCHANGE => AtomicCompareExchange,
        ATOMIC_ADD => AtomicIAdd,
        ATOMIC_SUB => AtomicISub,
        ATOMIC_AND => AtomicAnd,
        ATOMIC_OR => AtomicOr,
        ATOMIC_XOR => AtomicXor,
        ATOMIC_MINSI => AtomicSMin,
        ATOMIC_MINUI => AtomicUMin,
        ATOMIC_MAXSI => AtomicSMax,
        ATOMIC_MAXUI => AtomicUMax,
        ATOMIC_ADDF => AtomicFAddEXT,
        ATOMIC_MINF => AtomicFMinEXT,
        ATOMIC_MAXF => AtomicFMaxEXT,
        _ => return None,
    })
}

/// The global whose address `pointer` is.
pub fn global_at<'a>(module: &'a Module, body: &Body, pointer: Value) -> Option<&'a Item> {
    module.items.get(mem::addressed_global(body, pointer)?)
}

/// Who else may touch the memory behind a pointer.
#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    Nobody,
    Workgroup,
    Device,
}

impl Function<'_, '_> {
    pub fn access(&mut self, op: Op) -> Result<Option<Value>> {
        match self.source.kind(op) {
            // Their users say which type the pointer has.
            mem::ADDRESS | mem::ALLOCA | mem::FROM_INT => Ok(None),
            mem::ELEMENT => self.element(op).map(Some),
            mem::LOAD | mem::STORE => self.load_or_store(op),
            kind if let Some(opcode) = atomic_instruction(kind) => self.atomic(op, opcode),
            _ => Err(too_early(self.loc, "lower-pointers")),
        }
    }

    /// The variable through which an object is seen as elements of `view`, and the type of those that it holds.
    fn variable(&mut self, root: Value, view: Type) -> Result<(Value, StorageClass, Layout, Type)> {
        if let Some(global) = global_at(self.target.source, self.source, root) {
            let view = self.target.view(global, view, self.loc)?;
            if view.class == StorageClass::Workgroup {
                self.only_in(Stage::Compute, "local memory");
            }
            return Ok((self.reference(&view.variable), view.class, view.layout, view.element));
        }
        let alloca = self.source.defined_by(root, mem::ALLOCA).ok_or_else(|| too_early(self.loc, "lower-pointers"))?;
        let (loc, class) = (self.source.loc(alloca), StorageClass::Function);
        let (variable, layout) = match self.locals.get(&root) {
            Some(&(variable, layout, seen_as)) if seen_as == view => (variable, layout),
            Some(_) => return Err(too_early(self.loc, "lower-pointers")),
            None => {
                let (ty, layout) = self.target.object_type(self.source.attrs(alloca), view, loc)?;
                self.target.check_size(ty, loc)?;
                let variable = self.function_variable(ty, loc);
                self.bind(root, variable);
                self.locals.insert(root, (variable, layout, view));
                (variable, layout)
            }
        };
        Ok((variable, class, layout, view))
    }

    /// How many elements of `view` an object is sure to have, or a buffer can have.
    fn length(&self, root: Value, view: Type) -> u64 {
        let global = global_at(self.target.source, self.source, root).map(|global| &global.attrs);
        let object = global.or_else(|| Some(self.source.attrs(self.source.defining_op(root)?)));
        if object.is_some_and(|object| object.has(keys::SPEC_ID)) {
            return 1;
        }
        let size = object.and_then(|object| object.int(keys::SIZE)).unwrap_or(i32::MAX.into()) as u64;
        size.div_ceil(view.size().max(1).into()).max(1)
    }

    fn element(&mut self, op: Op) -> Result<Value> {
        let mem::Element { object: root, view, .. } = mem::Element::at(self.source, op);
        let (variable, class, layout, view) = self.variable(root, view)?;
        let mut indices = self.values(&self.source.operands(op)[1..])?;
        for (index, length) in indices.iter_mut().zip([self.length(root, view), view.lanes().into()]) {
            *index = self.index_within(*index, length);
        }
        let mut chain = Values::from_elem(variable, 1);
        match layout {
            Layout::Single => {}
            Layout::Array => chain.push(indices[0]),
            Layout::Block => chain.extend([self.word(0), indices[0]]),
            Layout::Rows => {
                let operands = [indices[0], self.word(ROW_LENGTH)];
                chain.extend([Opcode::UDiv, Opcode::UMod].map(|opcode| self.emit(opcode, &operands, Type::I32)));
            }
        }
        chain.extend(indices.get(1).copied());
        let pointer = self.target.pointer_to(class, if indices.len() > 1 { view.scalar() } else { view });
        Ok(if chain.len() == 1 { variable } else { self.emit(Opcode::AccessChain, &chain, pointer) })
    }

    /// The pointer of an access to a `ty`. What the access does to a buffer is noted for that buffer's decorations.
    fn pointer(&mut self, op: Op, ty: Type) -> Result<(Value, Sharing)> {
        let (source, pointer) = (self.source, mem::accessed_pointer(self.source, op));
        if let Some(cast) = mem::FromInt::defining(source, pointer).filter(|_| self.is_physical(op)) {
            let address = self.value(cast.address)?;
            self.target.needs.storage(ty, self.loc)?;
            let ty = self.target.pointer_to(StorageClass::PhysicalStorageBuffer, ty);
            return Ok((self.emit(Opcode::ConvertUToPtr, &[address], ty), Sharing::Device));
        }
        let element = mem::Element::defining(source, pointer).zip(self.known(pointer));
        let (element, pointer) = element.ok_or_else(|| too_early(self.loc, "lower-pointers"))?;
        let Some(global) = global_at(self.target.source, source, element.object) else {
            return Ok((pointer, Sharing::Nobody));
        };
        if let Some(buffer) = self.target.variables.buffers.get_mut(&global.name) {
            buffer.is_volatile |= mem::is_volatile(source, op);
            if source.kind(op) != mem::LOAD && self.target.needs.is_web() {
                self.uses.first_buffer_write.get_or_insert(self.loc);
            }
        }
        let sharing = match global.results[0].space() {
            Some(Space::Local) => Sharing::Workgroup,
            Some(Space::Global) => Sharing::Device,
            _ => Sharing::Nobody,
        };
        Ok((pointer, sharing))
    }

    pub fn pointer_to_access(&mut self, op: Op, ty: Type) -> Result<Value> {
        self.pointer(op, ty).map(|(pointer, _)| pointer)
    }

    fn is_physical(&self, access: Op) -> bool {
        self.source.ty(mem::accessed_pointer(self.source, access)).space() == Some(Space::Physical)
    }

    /// The widest scope that needs no optional feature.
    pub fn device_scope(&self) -> Scope {
        if self.target.needs.has_vulkan_memory_model() { Scope::QueueFamily } else { Scope::Device }
    }

    fn scope(&mut self, sharing: Sharing) -> Value {
        let scope = if sharing == Sharing::Device { self.device_scope() } else { Scope::Workgroup };
        self.word(scope as u32)
    }

    /// naga ignores `Volatile`, so an access to a word that another invocation may change must be an atomic.
    fn is_volatile_on_the_web(&self, access: Op) -> bool {
        let source = self.source;
        let is_shared_and_written = || {
            let element = mem::Element::defining(source, mem::accessed_pointer(source, access));
            element.and_then(|element| global_at(self.target.source, source, element.object)).is_some_and(|global| {
                matches!(global.results[0].space(), Some(Space::Local | Space::Global))
                    && self.target.survey.written.contains(&global.name)
            })
        };
        self.target.needs.is_web() && mem::is_volatile(source, access) && is_shared_and_written()
    }

    fn load_or_store(&mut self, op: Op) -> Result<Option<Value>> {
        if self.is_volatile_on_the_web(op) {
            let is_load = self.source.kind(op) == mem::LOAD;
            return self.atomic(op, if is_load { Opcode::AtomicLoad } else { Opcode::AtomicStore });
        }
        let ty = mem::access_type(self.source, op);
        let (pointer, sharing) = self.pointer(op, ty)?;
        let held = self.target.variables.pointees.get(&self.body.ty(pointer)).copied().unwrap_or(ty);
        let stored = self.source.operands(op).get(1).map(|&value| self.stored_value(value)).transpose()?;
        let stored = stored.map(|value| self.retype(value, held));
        let mut operands: Values = std::iter::once(pointer).chain(stored).collect();

        let (mut access, is_volatile) = (MemoryAccess::NONE, mem::is_volatile(self.source, op));
        access.set(MemoryAccess::VOLATILE, is_volatile);
        access.set(MemoryAccess::ALIGNED, self.is_physical(op));
        // Under Vulkan's memory model, barriers order only the accesses that say so.
        if self.target.needs.has_vulkan_memory_model() && sharing != Sharing::Nobody {
            let fence = if sharing == Sharing::Device { gpu::FENCE_GLOBAL } else { gpu::FENCE_LOCAL };
            access.set(MemoryAccess::NON_PRIVATE_POINTER, is_volatile || self.target.survey.ordered & fence != 0);
            if is_volatile {
                access |= stored.map_or(MemoryAccess::MAKE_POINTER_VISIBLE, |_| MemoryAccess::MAKE_POINTER_AVAILABLE);
                operands.push(self.scope(sharing));
            }
        }
        let literals = [access.bits(), mem::align(self.source, op)];
        let attrs =
            spirv::with_literals(&literals[..usize::from(!access.is_empty()) + usize::from(self.is_physical(op))]);
        if stored.is_some() {
            self.effect(Opcode::Store, &operands, attrs);
            return Ok(None);
        }
        let loaded = self.emit_with(Opcode::Load, &operands, held, attrs);
        Ok(Some(self.retype(loaded, ty)))
    }

    /// A device that only stores a narrow type has no constants of it, so a wide one is narrowed.
    fn stored_value(&mut self, value: Value) -> Result<Value> {
        let ty = self.source.ty(value);
        let is_lacking = arithmetic_feature(ty).is_some_and(|(feature, _)| !self.target.options.profile.has(feature));
        if let Some(known) = self.known(value) {
            return Ok(known);
        } else if !is_lacking || ty.bits() > 32 {
            return self.value(value);
        }
        let bits = self.source.as_constant(value).unwrap_or(0);
        let (opcode, wide, bits) = match ty.is_float() {
            true => (Opcode::FConvert, Type::F32, eval::float_to_bits(Type::F32, eval::float_from_bits(ty, bits))),
            false => (Opcode::UConvert, Type::I32, bits),
        };
        let wide = self.body.constant(wide.with_lanes(ty.lanes()), bits);
        Ok(self.emit(opcode, &[wide], ty))
    }

    fn atomic(&mut self, op: Op, opcode: Opcode) -> Result<Option<Value>> {
        let ty = self.ty(mem::access_type(self.source, op))?;
        self.target.needs.atomic(opcode, ty, self.loc)?;
        let ((pointer, sharing), values) = (self.pointer(op, ty)?, self.values(&self.source.operands(op)[1..])?);
        let relaxed = self.word(0);
        let mut operands = Values::from_slice(&[pointer, self.scope(sharing), relaxed]);
        operands.extend((opcode == Opcode::AtomicCompareExchange).then_some(relaxed));
        // The new value comes before the expected one.
        let held = self.target.variables.pointees.get(&self.body.ty(pointer)).copied().unwrap_or(ty);
        operands.extend(values.into_iter().rev().map(|value| self.retype(value, held)));
        if opcode == Opcode::AtomicStore {
            self.effect(opcode, &operands, Attrs::NONE);
            return Ok(None);
        }
        let before = self.emit(opcode, &operands, held);
        if opcode == Opcode::AtomicCompareExchange {
            // wgpu 29 fails on any use of this result.
            if !self.source.is_used(self.source.result(op)) {
                return Ok(None);
            }
            self.warn_of_exchange();
        }
        Ok(Some(self.retype(before, ty)))
    }

    fn warn_of_exchange(&mut self) {
        if self.target.needs.is_web() && self.target.options.shading_language.is_none() {
            let message = "wgpu 29 crashes on SPIR-V that uses the result of a compare-and-exchange";
            let warning = Diagnostic::warning("wgpu-compare-exchange", self.loc, message);
            self.target.warnings.push(warning.help("use wgpu 30 or later, or --emit wgsl"));
        }
    }
}
