//! Memory as bytes. A pointer has a space but no type: accesses carry the type, and offsets the stride.
//! The pointer is always the first operand.

use crate::{ensure, keys};
use aclspv_ir::AttrKind::{self, Alignment, Size};
use aclspv_ir::Class::{Any, Exactly, Float, Int, Like, Pointer, Rest};
use aclspv_ir::PointerUse::{Derives, Exposes, Inspects, Reads, Updates, Writes};
use aclspv_ir::{
    Attr, Attrs, Body, Builder, Context, Module, Name, Op, OpDef, Proposal, Space, Surroundings, Traits, Type, Value,
    Values, ops,
};

const PURE: OpDef = OpDef::new().with(Traits::PURE);
const DERIVES: OpDef = PURE.pointers(&[Derives]);
const INSPECTS: OpDef = PURE.pointers(&[Inspects, Inspects]);
const WRITES: OpDef = OpDef::new().with(Traits::WRITES);
/// Even an atomic load counts as an update, since a device takes none on memory that is read-only.
const ATOMIC: OpDef = WRITES.with(Traits::ATOMIC).pointers(&[Updates]).optional_attrs(ALIGN);
const UPDATE: OpDef = ATOMIC.takes(&[Pointer, Int]).gives(&[Like(1)]);
const FLOAT_UPDATE: OpDef = UPDATE.takes(&[Pointer, Float]);
const TEST: OpDef = INSPECTS.takes(&[Pointer, Pointer]).gives(&[Exactly(Type::BOOL)]);
const ALIGN: &[(&str, AttrKind)] = &[(keys::ALIGN, Alignment)];
const EXTENT: &[(&str, AttrKind)] = &[(keys::SIZE, Size), (keys::ALIGN, Alignment)];

ops! {
    /// Untyped, little-endian memory. An access with the flag `volatile` is never merged, moved or removed.
    /// Atomics are relaxed, and give the value that was there before.
    dialect mem;

    /// An object of `size` bytes outside any function; its result type says in which space. `init` holds its first bytes,
    /// with zeros after them, and each `[offset, @symbol, addend]` in `relocations` puts a pointer there.
    GLOBAL "global" = OpDef::new().with(Traits::ITEM).gives(&[Pointer])
        .optional_attrs(&[(keys::SIZE, Size), (keys::ALIGN, Alignment), (keys::ELEMENT_SIZE, Size)]);
    /// The address of the global `symbol`.
    ADDRESS "address" = PURE.gives(&[Pointer]).attrs(&[(keys::SYMBOL, AttrKind::Symbol)]).verify(verify_address);
    /// A private object, which lives to the end of its block. Its bytes are undefined each time this runs.
    ALLOCA "alloca" = OpDef::new().with(Traits::ALLOCATES).gives(&[Exactly(Type::pointer(Space::Private))]).attrs(EXTENT);

    /// Moves a pointer by a signed index of any width, times `stride` bytes.
    OFFSET "offset" as Offset(pointer, index; stride: i64 = keys::STRIDE) =
        DERIVES.takes(&[Pointer, Int]).gives(&[Like(0)]).attrs(&[(keys::STRIDE, AttrKind::Int)]).fold(fold_offset);
    /// The only way to move a pointer once pointers are lowered. It takes the address of a whole object, sees that as an
    /// array of `view`, and points to the element at a 32-bit index; a second index picks a lane of a vector view.
    ELEMENT "element" as Element(object, index; view: Type = keys::VIEW) =
        DERIVES.takes(&[Pointer, Int, Rest]).gives(&[Like(0)]).attrs(&[(keys::VIEW, AttrKind::Type)]);
    /// The same pointer, to or from the generic space.
    CAST "cast" as Cast(pointer) = DERIVES.takes(&[Pointer]).gives(&[Pointer]).fold(fold_cast);
    /// Whether a generic pointer points into the space of the pointer type `space`.
    IS_IN "is_in" as IsIn(pointer; space: Type = keys::SPACE) =
        TEST.takes(&[Pointer]).attrs(&[(keys::SPACE, AttrKind::Type)]);
    /// A pointer's address. Null is 0, and an object's address is a multiple of its alignment.
    TO_INT "to_int" = PURE.takes(&[Pointer]).pointers(&[Exposes]).gives(&[Int]).fold(fold_null);
    /// The pointer with this address.
    FROM_INT "from_int" as FromInt(address) = PURE.takes(&[Int]).gives(&[Pointer]).fold(fold_null);
    /// The signed distance in bytes from the second pointer to the first, within one object.
    DIFF "diff" = INSPECTS.takes(&[Pointer, Pointer]).gives(&[Int]);
    /// Whether two pointers are equal.
    EQ "eq" = TEST.with(Traits::COMMUTATIVE).fold(fold_equal);
    /// Whether the first pointer is below the second, within one object.
    LT "lt" = TEST;

    /// Reads a number, a vector or a pointer, from an address that is a multiple of `align`.
    LOAD "load" as Load(pointer) = OpDef::new().with(Traits::READS).takes(&[Pointer]).pointers(&[Reads])
        .gives(&[Any]).attrs(ALIGN).verify_types(verify_access);
    /// Writes its second operand.
    STORE "store" as Store(pointer, value) =
        WRITES.takes(&[Pointer, Any]).pointers(&[Writes, Exposes]).attrs(ALIGN).verify_types(verify_access);
    /// Copies `size` bytes to the first pointer from the second. The two ranges are the same or apart.
    COPY "copy" = WRITES.takes(&[Pointer, Pointer]).pointers(&[Writes, Reads]).attrs(EXTENT);
    /// Clears `size` bytes.
    ZERO "zero" = WRITES.takes(&[Pointer]).pointers(&[Writes]).attrs(EXTENT);

    /// Reads.
    ATOMIC_LOAD "atomic_load" = ATOMIC.takes(&[Pointer]).gives(&[Int]);
    /// Writes.
    ATOMIC_STORE "atomic_store" = ATOMIC.takes(&[Pointer, Int]);
    /// Writes, and gives the old value.
    ATOMIC_EXCHANGE "atomic_exchange" = UPDATE;
    /// Writes the third operand if the second is there.
    ATOMIC_COMPARE_EXCHANGE "atomic_compare_exchange" = UPDATE.takes(&[Pointer, Int, Like(1)]);
    /// Adds.
    ATOMIC_ADD "atomic_add" = UPDATE;
    /// Subtracts.
    ATOMIC_SUB "atomic_sub" = UPDATE;
    /// Bitwise and.
    ATOMIC_AND "atomic_and" = UPDATE;
    /// Bitwise or.
    ATOMIC_OR "atomic_or" = UPDATE;
    /// Bitwise exclusive or.
    ATOMIC_XOR "atomic_xor" = UPDATE;
    /// Keeps the lesser signed value.
    ATOMIC_MINSI "atomic_minsi" = UPDATE;
    /// Keeps the lesser unsigned value.
    ATOMIC_MINUI "atomic_minui" = UPDATE;
    /// Keeps the greater signed value.
    ATOMIC_MAXSI "atomic_maxsi" = UPDATE;
    /// Keeps the greater unsigned value.
    ATOMIC_MAXUI "atomic_maxui" = UPDATE;
    /// Adds a float.
    ATOMIC_ADDF "atomic_addf" = FLOAT_UPDATE;
    /// Keeps the lesser float, or the one that is no NaN.
    ATOMIC_MINF "atomic_minf" = FLOAT_UPDATE;
    /// Keeps the greater float, or the one that is no NaN.
    ATOMIC_MAXF "atomic_maxf" = FLOAT_UPDATE;
}

/// The bytes that a value takes in memory. It is 0 for the type of a dialect, whose carrier says.
pub fn size_of(module: &Module, ty: Type) -> u32 {
    if ty.is_pointer() { module.attrs.int(Module::POINTER_BITS).map_or(4, |bits| bits as u32 / 8) } else { ty.size() }
}

/// Builds a private object, and gives its address.
pub fn alloca(b: &mut Builder, size: u64, align: u32) -> Value {
    b.value(ALLOCA, &[], Type::pointer(Space::Private), Attrs::of(keys::ALIGN, align).with(keys::SIZE, size))
}

/// Builds the address of a global.
pub fn address(b: &mut Builder, symbol: Name, space: Space) -> Value {
    b.value(ADDRESS, &[], Type::pointer(space), Attrs::of(keys::SYMBOL, Attr::Symbol(symbol)))
}

/// Moves a pointer by `index` times `stride` bytes.
pub fn offset(b: &mut Builder, pointer: Value, index: Value, stride: i64) -> Value {
    b.value(OFFSET, &[pointer, index], b.ty(pointer), Attrs::of(keys::STRIDE, stride))
}

/// Moves a pointer by a fixed distance.
pub fn offset_by_bytes(b: &mut Builder, pointer: Value, bytes: i64) -> Value {
    if bytes == 0 {
        return pointer;
    }
    let index = b.constant(if i32::try_from(bytes).is_ok() { Type::I32 } else { Type::I64 }, bytes as u64);
    offset(b, pointer, index, 1)
}

/// `indices` are the element's, and perhaps a lane's.
#[doc(hidden)]
pub fn element(b: &mut Builder, object: Value, view: Type, indices: &[Value]) -> Value {
    let operands: Values = std::iter::once(object).chain(indices.iter().copied()).collect();
    b.value(ELEMENT, &operands, b.ty(object), Attrs::of(keys::VIEW, view))
}

/// Builds a load.
pub fn load(b: &mut Builder, pointer: Value, ty: Type, align: u32) -> Value {
    b.value(LOAD, &[pointer], ty, Attrs::of(keys::ALIGN, align))
}

/// Builds a store.
pub fn store(b: &mut Builder, pointer: Value, value: Value, align: u32) -> Op {
    b.create(STORE, &[pointer, value], &[], Attrs::of(keys::ALIGN, align))
}

/// The pointer that a load, a store or an atomic goes through, or that a `copy` or `zero` writes to.
pub fn accessed_pointer(body: &Body, access: Op) -> Value {
    body.operand(access, 0)
}

/// The name of the global whose address `pointer` is.
pub fn addressed_global(body: &Body, pointer: Value) -> Option<&Name> {
    body.attrs(body.defined_by(pointer, ADDRESS)?).symbol(keys::SYMBOL)
}

/// The bytes that an `offset` moves for each step of its index.
pub fn stride(body: &Body, offset: Op) -> i64 {
    body.attrs(offset).int(keys::STRIDE).unwrap_or(1)
}

/// The alignment of an access or an `alloca`.
pub fn align(body: &Body, op: Op) -> u32 {
    body.attrs(op).int(keys::ALIGN).unwrap_or(1) as u32
}

/// The bytes of an `alloca`, `copy` or `zero`.
pub fn size(body: &Body, op: Op) -> u64 {
    body.attrs(op).int(keys::SIZE).unwrap_or(0) as u64
}

/// Whether an access must stay as it is.
pub fn is_volatile(body: &Body, op: Op) -> bool {
    body.attrs(op).has(keys::VOLATILE)
}

/// The type that a load, a store or an atomic moves.
pub fn access_type(body: &Body, op: Op) -> Type {
    body.ty(body.results(op).first().copied().unwrap_or_else(|| body.operand(op, 1)))
}

fn fold_offset(body: &mut Body, op: Proposal) -> Option<Value> {
    (body.as_constant(op.operands[1]) == Some(0) || op.attrs.int(keys::STRIDE) == Some(0)).then_some(op.operands[0])
}

fn fold_cast(body: &mut Body, op: Proposal) -> Option<Value> {
    let pointer = op.operands[0];
    match Cast::defining(body, pointer) {
        _ if body.ty(pointer) == op.result => Some(pointer),
        Some(inner) if body.ty(inner.pointer) == op.result => Some(inner.pointer),
        _ => fold_null(body, op),
    }
}

fn fold_null(body: &mut Body, op: Proposal) -> Option<Value> {
    (body.as_constant(op.operands[0]) == Some(0)).then(|| body.constant(op.result, 0))
}

fn fold_equal(body: &mut Body, op: Proposal) -> Option<Value> {
    (op.operands[0] == op.operands[1]).then(|| body.constant(Type::BOOL, 1))
}

fn verify_address(body: &Body, op: Op, around: Surroundings) -> Result<(), String> {
    let global = body.attrs(op).symbol(keys::SYMBOL).and_then(|name| around.module.items.get(name));
    let global = global.filter(|item| item.def.kind == GLOBAL).ok_or("must name a global")?;
    crate::ensure_types(body, body.results(op), &global.results, "the global's address is")
}

fn verify_access(cx: &Context, body: &Body, op: Op) -> Result<(), String> {
    let ty = access_type(body, op);
    let has_bytes = ty.is_pointer() || ty.size() > 0 || cx.carrier(ty).is_some();
    ensure(has_bytes, "moves only numbers, vectors of them and pointers, or a type that has a carrier")
}
