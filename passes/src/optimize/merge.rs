//! Merges neighbouring loads or stores of global memory into one of a vector of words, or two bytes into one number.
//! That is safe at any alignment: `lower-pointers` cuts each access into the widest pieces that it can prove aligned.
//!
//! ```text
//! %a = mem.load %p : f32                   =>   %v = mem.load %p : vector<2xf32>
//! %b = mem.load (mem.offset %p, 4) : f32        %a = vector.extract %v lane=0
//!                                               %b = vector.extract %v lane=1
//! ```

use crate::define::function_pass;
use aclspv_plugin::analyses::address;
use aclspv_plugin::analyses::bits::KnownBits;
use aclspv_plugin::analyses::effects::Memories;
use aclspv_plugin::dialects::{arith, mem, vector};
use aclspv_plugin::{Block, Body, Builder, Context, Op, PassDef, Space, Traits, Type, Value, Values};
use indexmap::IndexMap;

/// What accesses merge into: up to so many numbers of this many bytes.
#[derive(Clone, Copy)]
struct Unit {
    size: i64,
    most: i64,
}

const UNITS: [Unit; 2] = [Unit { size: 4, most: 16 }, Unit { size: 2, most: 1 }];

pub const PASS: PassDef = function_pass(
    "merge-accesses",
    "Turns loads or stores of neighbouring scalars in global memory into wide ones.",
    |pass, body, _| {
        let inner = body.walk().into_iter().flat_map(|op| body.inner_blocks(op));
        let mut known = KnownBits::default();
        for block in inner.chain([body.entry()]).collect::<Vec<_>>() {
            let merged = merge_in(pass.cx, body, block, &mut known);
            pass.count("accesses merged", merged);
        }
        Ok(())
    },
);

/// A pointer, with the index and stride of an offset from it. Accesses with the same one differ by constants.
type Anchor = (Value, Option<(Value, i64)>);

#[derive(Clone, Copy)]
struct Access {
    op: Op,
    /// Its place among the block's operations.
    order: usize,
    /// In bytes from the anchor.
    start: i64,
    size: i64,
}

/// Merges within one block, and returns how many accesses it merged.
fn merge_in(cx: &mut Context, body: &mut Body, block: Block, known: &mut KnownBits) -> usize {
    // Loads merge at the first of them, so a write ends their groups. Stores merge at the last of them, so any other
    // access to global memory ends their group.
    let (mut loads, mut stores) = (IndexMap::<Anchor, Vec<Access>>::new(), None::<(Anchor, Vec<Access>)>);
    let mut groups = Vec::new();
    for (order, op) in body.ops(block).enumerate() {
        let found = locate(body, op, order);
        let is_barrier = !body.regions(op).is_empty() || Memories::changed_by(body, op).meets(Memories::GLOBAL);
        let is_reader =
            || body.operands(op).iter().any(|&operand| Memories::behind(body, operand).meets(Memories::GLOBAL));
        if is_barrier {
            groups.extend(loads.drain(..).map(|(_, group)| group));
        }
        match (found, &mut stores) {
            (Some((anchor, access)), Some((open, group))) if body.kind(op) == mem::STORE && anchor == *open => {
                group.push(access);
                continue;
            }
            _ if is_barrier || (!body.is(op, Traits::PURE) && is_reader()) => {
                groups.extend(stores.take().map(|(_, group)| group))
            }
            _ => {}
        }
        match found {
            Some((anchor, access)) if body.kind(op) == mem::LOAD => loads.entry(anchor).or_default().push(access),
            Some((anchor, access)) => stores = Some((anchor, vec![access])),
            None => {}
        }
    }
    groups.extend(loads.into_values().chain(stores.map(|(_, group)| group)));
    groups.into_iter().filter(|group| group.len() > 1).map(|group| merge_group(cx, body, group, known)).sum()
}

/// `None` unless `op` is a load or a store that could be merged.
fn locate(body: &Body, op: Op, order: usize) -> Option<(Anchor, Access)> {
    if !matches!(body.kind(op), mem::LOAD | mem::STORE) || mem::is_volatile(body, op) {
        return None;
    }
    let (pointer, ty) = (mem::accessed_pointer(body, op), mem::access_type(body, op));
    let is_global = matches!(body.ty(pointer).space(), Some(Space::Global | Space::Physical));
    if !is_global || !(8..=32).contains(&ty.bits()) || (ty.is_vector() && ty.bits() < 32) {
        return None;
    }
    let (base, mut start) = address::split_constant(body, pointer);
    let mut anchor = (base, None);
    if let Some(mem::Offset { pointer, mut index, stride, .. }) = mem::Offset::defining(body, base) {
        if let Some(&[rest, step]) = body.defined_by(index, arith::ADDI).map(|sum| body.operands(sum))
            && let Some(step) = body.as_signed(step)
            // A narrower index could wrap around inside a buffer.
            && body.ty(index).bits() >= 32
        {
            (index, start) = (rest, start.checked_add(step.checked_mul(stride)?)?);
        }
        anchor = (pointer, Some((index, stride)));
    }
    Some((anchor, Access { op, order, start: i32::try_from(start).ok()?.into(), size: ty.size().into() }))
}

/// Merges each run of neighbours in a group that shares an anchor, unless two of its accesses overlap.
fn merge_group(cx: &mut Context, body: &mut Body, mut group: Vec<Access>, known: &mut KnownBits) -> usize {
    group.sort_by_key(|access| access.start);
    if group.windows(2).any(|pair| pair[0].start + pair[0].size > pair[1].start) {
        return 0;
    }
    let (mut merged, mut rest) = (0, &group[..]);
    while rest.len() > 1 {
        let mut runs = UNITS.into_iter().map(|unit| (unit, &rest[..whole_units(rest, unit)]));
        let found = runs.find(|(unit, run)| run.len() > 1 && is_aligned(body, run[0].op, unit.size, known));
        if let Some((unit, run)) = found {
            merge_run(cx, body, run, unit.size);
            merged += run.len();
        }
        rest = &rest[found.map_or(1, |(_, run)| run.len())..];
    }
    merged
}

/// How many of the first accesses fill units, without a gap and with none lying across two.
fn whole_units(accesses: &[Access], unit: Unit) -> usize {
    let (mut filled, mut count) = (0, 0);
    for (index, access) in accesses.iter().enumerate() {
        if access.start != accesses[0].start + filled
            || filled % access.size.min(unit.size) != 0
            || filled + access.size > unit.size * unit.most
        {
            break;
        }
        filled += access.size;
        if filled % unit.size == 0 {
            count = index + 1;
        }
    }
    count
}

/// Whether an access says that it is aligned to `size`, or lies a multiple of that into an argument's buffer.
fn is_aligned(body: &Body, access: Op, size: i64, known: &mut KnownBits) -> bool {
    if i64::from(mem::align(body, access)) >= size {
        return true;
    }
    let (mut pointer, mut bytes) = address::split_constant(body, mem::accessed_pointer(body, access));
    while let Some(mem::Offset { pointer: before, index, stride, .. }) = mem::Offset::defining(body, pointer) {
        if known.of(body, index).possible.trailing_zeros() + stride.trailing_zeros() < size.ilog2() {
            return false;
        }
        let (base, step) = address::split_constant(body, before);
        (pointer, bytes) = (base, bytes.wrapping_add(step));
    }
    bytes % size == 0 && body.params().contains(&pointer)
}

fn merge_run(cx: &mut Context, body: &mut Body, run: &[Access], unit_size: i64) {
    let is_load = body.kind(run[0].op) == mem::LOAD;
    let meeting = run.iter().min_by_key(|access| if is_load { access.order } else { usize::MAX - access.order });
    let Some(&meeting) = meeting else { return };
    let are_floats = run.iter().all(|access| mem::access_type(body, access.op).scalar() == Type::F32);
    let unit = if are_floats { Type::F32 } else { Type::int(unit_size as u32 * 8) };
    let count = run.iter().map(|access| access.size).sum::<i64>() / unit_size;

    let b = &mut Builder::before(cx, body, meeting.op);
    let pointer = mem::offset_by_bytes(b, mem::accessed_pointer(b.body, meeting.op), run[0].start - meeting.start);
    let align = mem::align(b.body, run[0].op);
    let place = |access: &Access| (access.start - run[0].start) as u32;
    if is_load {
        let whole = mem::load(b, pointer, unit.with_lanes(count as u32), align);
        for access in run {
            let value = unpack(b, whole, place(access), mem::access_type(b.body, access.op));
            b.body.replace_uses(b.body.result(access.op), value);
        }
    } else {
        let mut lanes = Values::new();
        for access in run {
            pack(b, &mut lanes, place(access), mem::Store::at(b.body, access.op).value, unit);
        }
        let whole = vector::build(b, &lanes);
        mem::store(b, pointer, whole, align);
    }
    run.iter().for_each(|access| b.body.erase(access.op));
}

/// The value of type `ty` that starts `at` bytes into a vector of units.
fn unpack(b: &mut Builder, whole: Value, at: u32, ty: Type) -> Value {
    let (unit, mut lanes) = (b.ty(whole).scalar(), Values::new());
    for lane in 0..ty.lanes() {
        let mut piece = vector::extract(b, whole, at / unit.size() + lane);
        if ty.bits() < unit.bits() {
            piece = b.apply_with(arith::SHRUI, piece, (at % unit.size() * 8).into());
            piece = arith::resize(b, piece, Type::int(ty.bits()), false);
        }
        lanes.push(b.convert(arith::BITCAST, piece, ty.scalar()));
    }
    vector::build(b, &lanes)
}

/// Adds a value to `units`, as their bytes from `at` on.
fn pack(b: &mut Builder, units: &mut Values, at: u32, value: Value, unit: Type) {
    for mut piece in vector::lanes(b, value) {
        if b.ty(piece).bits() < unit.bits() {
            piece = b.convert(arith::BITCAST, piece, Type::int(b.ty(piece).bits()));
            piece = arith::resize(b, piece, unit, false);
            piece = b.apply_with(arith::SHLI, piece, (at % unit.size() * 8).into());
            if !at.is_multiple_of(unit.size())
                && let Some(lower) = units.pop()
            {
                piece = b.apply(arith::ORI, &[lower, piece]);
            }
        }
        units.push(b.convert(arith::BITCAST, piece, unit));
    }
}
