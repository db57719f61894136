//! Objects: variables, their addresses, and reading, writing and initialising them.

use super::{Source, Writer, ir_space, set_flags};
use crate::program::{Data, Expr, Kind, Storage, Store, VariableId};
use crate::types::{BitField, Space, Type, align_at};
use aclspv_dialects::{cl, keys, mem};
use aclspv_ir::{self as ir, Attr, Attrs, Block, Value};

/// An initialiser with more constants than this is copied from constant data.
const MAX_SEPARATE_STORES: usize = 16;
/// A sparse initialiser is not: its data would have more bytes than this for each constant.
const MAX_BYTES_PER_STORE: u64 = 256;
/// The most members whose padding a copy describes.
const MAX_DESCRIBED_MEMBERS: usize = 64;

const PRIVATE: ir::Type = ir::Type::pointer(ir::Space::Private);

#[derive(Clone, Copy)]
pub struct Address {
    pub pointer: Value,
    pub align: u32,
    pub is_volatile: bool,
    pub bits: Option<BitField>,
}

impl Address {
    pub fn new(pointer: Value, align: u32) -> Address {
        Address { pointer, align, is_volatile: false, bits: None }
    }
}

impl<'a> Writer<'_, 'a> {
    /// A struct arrives as the address of a copy, and its caller says where to return one.
    pub(super) fn parameters(&mut self, result: Type, parameters: &[VariableId]) {
        if result.is_aggregate() {
            let pointer = self.body.add_argument(self.block, PRIVATE);
            self.result = Some(Address::new(pointer, self.program.types.align_of(result.into())));
        }
        for &id in parameters {
            let variable = &self.program[id];
            let argument = self.body.add_argument(self.block, self.ty(variable.ty.ty));
            self.name(argument, id);
            if variable.ty.ty.is_aggregate() || matches!(variable.ty.ty, Type::Image(_)) {
                self.variables.insert(id, argument);
            } else {
                self.loc = variable.loc;
                let address = self.declare(id, None);
                self.store(address, argument);
            }
        }
    }

    fn name(&mut self, value: Value, id: VariableId) {
        if let Some(name) = self.program[id].name {
            self.body.set_name(value, self.emitter.symbols[name].into());
        }
    }

    /// Allocates here, or at the start of a block.
    fn allocate(&mut self, attrs: Attrs, start_of: Option<Block>) -> Value {
        let place = start_of.map(|block| self.body.start_of(block));
        let mut builder = self.builder();
        builder.place = place.unwrap_or(builder.place);
        let op = builder.create(cl::VARIABLE, &[], &[PRIVATE], attrs);
        self.body.result(op)
    }

    pub(super) fn declare(&mut self, id: VariableId, start_of: Option<Block>) -> Address {
        let outer = std::mem::replace(&mut self.loc, self.program[id].loc);
        let attrs = self.emitter.object_attrs(id);
        let pointer = self.allocate(attrs, start_of);
        self.loc = outer;
        self.name(pointer, id);
        self.variables.insert(id, pointer);
        Address::new(pointer, self.program[id].align)
    }

    pub(super) fn declare_variable_length(&mut self, id: VariableId, length: &'a Expr) {
        let Type::Array(array) = self.program[id].ty.ty else { return };
        let (length, stride) = (self.value(length), self.program.types.size_of(self.program.types[array].element));
        let pointer = self.op(cl::VARIABLE_LENGTH_ARRAY, &[length], PRIVATE, Attrs::of(keys::STRIDE, stride));
        self.variables.insert(id, pointer);
    }

    pub(super) fn temporary(&mut self, ty: Type) -> Address {
        let (size, align) = (self.program.types.size_of(ty), self.program.types.align_of(ty.into()));
        Address::new(self.allocate(Attrs::of(keys::SIZE, size).with(keys::ALIGN, align), Some(self.home)), align)
    }

    /// The address of a variable. One that is not declared yet was jumped over, so it is declared at the start
    /// of the function.
    pub(super) fn variable(&mut self, id: VariableId) -> Address {
        let variable = &self.program[id];
        let pointer = match (&variable.storage, self.variables.get(&id)) {
            (Storage::Automatic, Some(&pointer)) => pointer,
            (Storage::Automatic, None) => self.declare(id, Some(self.body.entry())).pointer,
            _ => {
                let name = self.emitter.name_of(Source::Variable(id));
                mem::address(&mut self.builder(), name, ir_space(variable.ty.qualifiers.space))
            }
        };
        Address { is_volatile: variable.ty.qualifiers.is_volatile, ..Address::new(pointer, variable.align) }
    }

    /// The address of a place, or of a struct's value.
    pub(super) fn address(&mut self, expr: &'a Expr) -> Address {
        let address = match &expr.kind {
            Kind::Variable(id) => self.variable(*id),
            Kind::Literal(id, stores) => {
                let address = self.declare(*id, Some(self.home));
                self.initialize(address, expr.ty, stores);
                address
            }
            Kind::Dereference(pointer) => Address::new(self.value(pointer), self.program.types.align_of(expr.object())),
            Kind::Member { record, index, offset, bits } => {
                let whole = self.address(record);
                Address { bits: *bits, ..self.member(whole, record.ty, *index, *offset) }
            }
            Kind::Swizzle(vector, picks) => {
                let vector = self.address(vector);
                self.part(vector, u64::from(picks[0]) * self.program.types.size_of(expr.ty))
            }
            Kind::Load(place) => self.address(place),
            _ => self.aggregate(expr),
        };
        self.loc = expr.loc;
        Address { is_volatile: address.is_volatile || expr.qualifiers.is_volatile, ..address }
    }

    /// The address of a lane, or of what one step of an initialiser writes.
    pub(super) fn part(&mut self, whole: Address, offset: u64) -> Address {
        if offset == 0 {
            return whole;
        }
        let attrs = self.emitter.shared_attrs(keys::OFFSET, offset);
        self.moved(whole, offset, attrs)
    }

    /// A member that the source names. It is an operation even at offset 0, so that the name is not lost.
    fn member(&mut self, whole: Address, record: Type, index: u32, offset: u64) -> Address {
        let attrs = self.emitter.part_attrs((record, index), |emitter| {
            Attrs::of(keys::INDEX, index).with(keys::OFFSET, offset).with(keys::WITHIN, emitter.c_type(record, None))
        });
        self.moved(whole, offset, attrs)
    }

    fn moved(&mut self, whole: Address, offset: u64, attrs: Attrs) -> Address {
        let pointer = self.op(cl::MEMBER, &[whole.pointer], self.body.ty(whole.pointer), attrs);
        Address { pointer, align: align_at(whole.align, offset), ..whole }
    }

    /// The attributes of an element that is reached from `pointer`.
    pub(super) fn element_attrs(&mut self, pointer: &Expr) -> Attrs {
        let (types, is_library) = (&self.program.types, self.is_library());
        let stride = types.stride(pointer.ty);
        let Some(element) = types.pointee(pointer.ty).filter(|_| !is_library) else {
            return self.emitter.shared_attrs(keys::STRIDE, stride);
        };
        // On the host each address is converted to a generic pointer, so look through that.
        let start = match &pointer.kind {
            Kind::Convert(inner) if self.emitter.is_host => inner,
            _ => pointer,
        };
        // `&array + 1` starts at an array too, but it steps over whole arrays, so the element types must match.
        let array = match &start.kind {
            Kind::Address(place) if matches!(place.ty, Type::Array(id) if types[id].element == element.ty) => {
                Some(place.ty)
            }
            _ => None,
        };
        self.emitter.part_attrs((array.unwrap_or(pointer.ty), 0), |emitter| {
            let mut attrs = Attrs::of(keys::STRIDE, stride).with(keys::TYPE, emitter.c_type(element.ty, None));
            if let Some(array) = array {
                attrs.set(keys::WITHIN, emitter.c_type(array, None));
            }
            attrs
        })
    }

    fn access_attrs(&mut self, address: Address) -> Attrs {
        let mut attrs = self.emitter.shared_attrs(keys::ALIGN, address.align.into());
        set_flags(&mut attrs, [(keys::VOLATILE, address.is_volatile)]);
        match address.bits {
            Some(BitField { shift, width }) => {
                attrs.with(keys::SHIFT, u32::from(shift)).with(keys::WIDTH, u32::from(width))
            }
            None => attrs,
        }
    }

    pub(super) fn load(&mut self, address: Address, ty: Type) -> Value {
        if matches!(ty, Type::Image(_)) {
            return address.pointer;
        }
        let attrs = self.access_attrs(address);
        self.op(cl::LOAD, &[address.pointer], self.ty(ty), attrs)
    }

    pub(super) fn store(&mut self, address: Address, value: Value) {
        let attrs = self.access_attrs(address);
        self.builder().create(cl::STORE, &[address.pointer, value], &[], attrs);
    }

    pub(super) fn copy(&mut self, target: Address, source: Address, ty: Type) {
        if let Type::Matrix(matrix) = ty {
            return self.copy_matrix(target, source, matrix);
        }
        let mut attrs =
            Attrs::of(keys::SIZE, self.program.types.size_of(ty)).with(keys::ALIGN, target.align.min(source.align));
        set_flags(&mut attrs, [(keys::VOLATILE, target.is_volatile || source.is_volatile)]);
        if let Some(padding) = self.program.types.padding(ty, MAX_DESCRIBED_MEMBERS) {
            attrs.set(keys::PADDING, padding.into_iter().flat_map(|gap| [gap.start, gap.end]).collect::<Attr>());
        }
        self.builder().create(mem::COPY, &[target.pointer, source.pointer], &[], attrs);
    }

    /// Evaluates an expression of any type into an object.
    pub(super) fn put(&mut self, target: Address, value: &'a Expr) {
        if value.ty.is_aggregate() {
            let source = self.address(value);
            self.copy(target, source, value.ty);
        } else {
            let value = self.value(value);
            self.store(target, value);
        }
    }

    pub(super) fn initialize(&mut self, object: Address, ty: Type, stores: &'a [Store]) {
        let size = self.program.types.size_of(ty);
        let extent = Attrs::of(keys::SIZE, size).with(keys::ALIGN, object.align);
        if stores.len() > MAX_SEPARATE_STORES
            && stores[stores.len() - 1].offset / MAX_BYTES_PER_STORE < stores.len() as u64
            && stores.iter().all(|store| store.value.lanes().is_some() && store.bits.is_none())
        {
            let table = self.constant_table(stores, extent.clone());
            self.builder().create(mem::COPY, &[object.pointer, table], &[], extent);
            return;
        }
        if ty.is_aggregate() && !self.covers(stores, size) {
            self.builder().create(mem::ZERO, &[object.pointer], &[], extent);
        }
        for store in stores {
            let part = self.part(object, store.offset);
            self.put(Address { bits: store.bits, ..part }, &store.value);
        }
    }

    /// Whether the stores leave no byte unwritten.
    fn covers(&self, stores: &[Store], size: u64) -> bool {
        let end = stores.iter().try_fold(0, |end: u64, Store { offset, bits, value }| {
            (*offset <= end && bits.is_none()).then(|| end.max(offset + self.program.types.value_size(value.ty)))
        });
        end == Some(size)
    }

    fn constant_table(&mut self, stores: &[Store], attrs: Attrs) -> Value {
        let mut data = Data::default();
        for Store { offset, value, .. } in stores {
            data.put_constant(*offset, value.lanes().unwrap_or_default(), value.ty);
        }
        let name = self.emitter.fresh_name("initializer");
        let mut item = self.emitter.global_item(name.clone(), Space::Constant, self.loc);
        item.attrs = attrs;
        self.emitter.set_data(&mut item, &data);
        self.emitter.add(item);
        mem::address(&mut self.builder(), name, ir::Space::Constant)
    }
}
