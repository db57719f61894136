//! OpenCL C's own level. Integers have their signs, every conversion is explicit, and aggregates are never values:
//! they stay in memory, where `mem.copy` and `mem.zero` move them. Objects and the ways into them have [C's types](CType).
//!
//! ```text
//! !Body_1 = distinct !cl.struct<"Body", 32, 16, [{name="at" offset=0 type=vector<4xf32>}, {name="mass" offset=16 type=f32}]>
//!
//! %0 = cl.element %p, 3 stride=32 type=!Body_1             // p[3]
//! %1 = cl.member %0 index=1 offset=16 within=!Body_1       // .mass
//! ```

mod spelling;
mod types;

pub use spelling::{number_type, spell, spell_as_written};
pub use types::{Aggregate, CType, Member, Qualifiers, innermost, size_of, underlying};

use crate::{ensure, keys};
use aclspv_ir::AttrKind::{self, Alignment, Size};
use aclspv_ir::Class::{self, Any, Bool, Float, Int, IntOrBool, Like, MaskOf, Number, Pointer, Rest, Vector};
use aclspv_ir::{Body, Op, OpDef, Surroundings, Traits, ops};

const PURE: OpDef = OpDef::new().with(Traits::PURE);
const ALLOCATES: OpDef = OpDef::new().with(Traits::ALLOCATES).gives(&[Pointer]);
const ALIGN: &[(&str, AttrKind)] = &[(keys::ALIGN, Alignment)];
const STRIDE: &[(&str, AttrKind)] = &[(keys::STRIDE, AttrKind::Int)];
const TYPE: (&str, AttrKind) = (keys::TYPE, AttrKind::Type);

const fn operator(operands: &'static [Class]) -> OpDef {
    PURE.takes(operands).gives(&[Like(0)])
}

const ARITHMETIC: OpDef = operator(&[Number, Like(0)]);
const INTEGER: OpDef = operator(&[Int, Like(0)]);
const BITWISE: OpDef = operator(&[IntOrBool, Like(0)]);
const COMPARISON: OpDef = PURE.takes(&[Any, Like(0)]).gives(&[MaskOf(0)]).verify(verify_comparison);

ops! {
    /// C's variables, operators and conversions. `bool` is `i1`, and takes a byte in memory.
    /// A float operation with the flag `precise` must round as written, whatever the options allow.
    /// A block of the source that declares variables is an `scf.scope` with the flag `lexical`, unless it is a region anyway.
    dialect cl;

    /// A private variable of C's `type`, which lives to the end of its block.
    VARIABLE "variable" = ALLOCATES.attrs(&[(keys::SIZE, Size), (keys::ALIGN, Alignment)]).optional_attrs(&[TYPE]);
    /// A private array whose length is known only at run time.
    VARIABLE_LENGTH_ARRAY "variable_length_array" = ALLOCATES.takes(&[Int]).attrs(STRIDE);
    /// Reads an object. A bit-field has `width` bits, from bit `shift` of the byte pointed to.
    LOAD "load" = OpDef::new().with(Traits::READS).takes(&[Pointer]).gives(&[Any]).attrs(ALIGN).verify(verify_access);
    /// Writes an object or a bit-field.
    STORE "store" = OpDef::new().with(Traits::WRITES).takes(&[Pointer, Any]).attrs(ALIGN).verify(verify_access);
    /// The address of the member `offset` bytes in. Where the source names it, it has this `index` `within` a struct or union.
    MEMBER "member" = operator(&[Pointer]).attrs(&[(keys::OFFSET, AttrKind::Int)])
        .optional_attrs(&[(keys::WITHIN, AttrKind::Type), (keys::INDEX, Size)]);
    /// The address of the element of C's `type` at a signed index, of `stride` bytes each.
    /// Where the source indexes an array rather than a pointer, it is `within` that array type.
    ELEMENT "element" = operator(&[Pointer, Int]).attrs(STRIDE).optional_attrs(&[TYPE, (keys::WITHIN, AttrKind::Type)]);
    /// The number of elements from the second pointer to the first.
    DIFFERENCE "difference" = PURE.takes(&[Pointer, Like(0)]).gives(&[Int]).attrs(STRIDE);

    /// `+`.
    ADD "add" = ARITHMETIC;
    /// `-`.
    SUB "sub" = ARITHMETIC;
    /// `*`.
    MUL "mul" = ARITHMETIC;
    /// `/`.
    DIV "div" = ARITHMETIC;
    /// `%`.
    REM "rem" = INTEGER;
    /// `<<`, by a count modulo the width.
    SHL "shl" = INTEGER;
    /// `>>`, by a count modulo the width.
    SHR "shr" = INTEGER;
    /// `&`.
    AND "and" = BITWISE;
    /// `|`.
    OR "or" = BITWISE;
    /// `^`.
    XOR "xor" = BITWISE;
    /// Unary `-`.
    NEG "neg" = operator(&[Number]);
    /// `~`, and on truth values `!`.
    NOT "not" = operator(&[IntOrBool]);
    /// `a * b + c`, where the source allows contraction.
    MAD "mad" = operator(&[Float, Like(0), Like(0)]);
    /// `==`, on numbers or pointers.
    EQ "eq" = COMPARISON;
    /// `!=`.
    NE "ne" = COMPARISON;
    /// `<`, and `>` with its operands swapped.
    LT "lt" = COMPARISON;
    /// `<=`, and `>=` with its operands swapped.
    LE "le" = COMPARISON;
    /// `?:` with all three operands evaluated, lane by lane.
    SELECT "select" = PURE.takes(&[Bool, Any, Like(1)]).gives(&[Like(1)]).verify(verify_select);

    /// C's conversion, lane by lane. A scalar fills a vector, and in a vector `true` becomes -1.
    CONVERT "convert" = PURE.takes(&[Any]).gives(&[Any]).verify(verify_conversion);
    /// The same bytes as another type. Three lanes count as four.
    REINTERPRET "reinterpret" = PURE.takes(&[Number]).gives(&[Number]).verify(verify_reinterpretation);
    /// The lanes that `lanes` lists. One that the vector lacks is zero.
    SWIZZLE "swizzle" = PURE.takes(&[Vector]).gives(&[Any]).attrs(&[(keys::LANES, AttrKind::List)]).verify(verify_swizzle);
    /// The lanes of these scalars and vectors, in order.
    VECTOR "vector" = PURE.takes(&[Rest]).gives(&[Vector]).verify(verify_vector);
    /// A built-in function that is the operation `op` of a lower dialect, with the other attributes as its own.
    BUILTIN "builtin" = OpDef::new().with(Traits::CONVERGENT).takes(&[Rest]).gives(&[Rest]).attrs(&[(keys::OP, AttrKind::Str)]);
}

fn verify_access(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let (ty, attrs) = (crate::mem::access_type(body, op), body.attrs(op));
    let Some(width) = attrs.int(keys::WIDTH) else { return Ok(()) };
    let fits = (1..=ty.bits().into()).contains(&width) && (0..8).contains(&attrs.int(keys::SHIFT).unwrap_or(0));
    ensure(fits && !ty.is_float() && !ty.is_vector(), "needs a bit-field that fits its integer type")
}

fn verify_comparison(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let ty = body.ty(body.operand(op, 0));
    ensure(ty.is_pointer() || ty.size() > 0, "compares only numbers and pointers")
}

fn verify_select(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    ensure(body.ty(body.operand(op, 0)).lanes() == body.ty(body.result(op)).lanes(), "needs a condition for each lane")
}

fn verify_conversion(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let (from, to) = (body.ty(body.operand(op, 0)), body.ty(body.result(op)));
    ensure(from.lanes() == 1 || from.lanes() == to.lanes(), "must keep the number of lanes")?;
    let suits_pointer = |ty: aclspv_ir::Type| !ty.is_float() && !ty.is_vector();
    let has_pointer = from.is_pointer() || to.is_pointer();
    ensure(!has_pointer || suits_pointer(from) && suits_pointer(to), "converts pointers only to and from integers")
}

fn verify_reinterpretation(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let [from, to] = [body.operand(op, 0), body.result(op)].map(|value| body.ty(value));
    let bits = |ty: aclspv_ir::Type| ty.bits() * ty.lanes().next_power_of_two();
    ensure(bits(from) == bits(to), "must keep the size")
}

fn verify_swizzle(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let picked = body.ty(body.operand(op, 0)).with_lanes(body.attrs(op).list(keys::LANES).len() as u32 & 0xff);
    ensure(body.ty(body.result(op)) == picked, "must give the lanes that it lists")
}

fn verify_vector(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let (parts, whole) = (body.types(body.operands(op)), body.ty(body.result(op)));
    let lanes: u32 = parts.iter().map(|part| part.lanes()).sum();
    ensure(lanes == whole.lanes() && parts.iter().all(|part| part.scalar() == whole.scalar()), "needs each lane once")
}
