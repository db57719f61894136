//! Lowers `cl` to the signless dialects. Signs move from types into operations.
//! Each function is built anew, so that operations fold as they arrive and the old ones leave nothing behind.
//!
//! What only the source cares about goes: members and elements become bare offsets, and lexical scopes dissolve.
//! With `keep-source` they stay, so that the interpreter can tell which member of which element an address is.

use super::{conversions, declared, device_rules, division, objects, work_item};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, cl, keys, math, mem, scf, vector};
use aclspv_ir::{
    Attrs, Block, Body, Builder, Context, Module, Op, OpKind, PassContext, PassDef, PassOption, Place, Region, Run,
    SideTable, Sign, Traits, Type, Value, ValueDef, Values,
};
use rustc_hash::FxHashMap;

const KEEP_SOURCE: PassOption = PassOption::new(
    "keep-source",
    0,
    "1 keeps lexical scopes, and each member and element as a `mem.offset` with C's types.",
);

pub const PASS: PassDef =
    PassDef::new("lower-cl", "Lowers C's operations, in what the kernels reach.", Run::Module(run))
        .options(&[KEEP_SOURCE])
        .leaves_gone(&["cl"]);

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let prefers_bodies = pass.argument(&KEEP_SOURCE) != 0 || pass.options.profile.api.vulkan_minor().is_none();
    declared::replace_calls(pass.cx, module, prefers_bodies)?;
    keep_reached(module)?;
    let (is_unsafe_math, keeps_source) = (pass.options.float.unsafe_math, pass.argument(&KEEP_SOURCE) != 0);
    let mut strides = FxHashMap::default();
    for item in module.items.values_mut() {
        item.results.iter_mut().for_each(|ty| *ty = signless(*ty));
        if item.body.is_empty() {
            continue;
        }
        let is_library = item.attrs.has(keys::LIBRARY);
        let lowering = Lowering {
            source: &item.body,
            marks_signs: keeps_source && !is_library,
            guards_division: !is_unsafe_math && !is_library,
            keeps_source,
            strides: &mut strides,
            values: SideTable::default(),
            blocks: SideTable::default(),
        };
        item.body = lowering.function(pass.cx)?;
        // The library's algorithms count on each rounding, and inlining is about to mix them with the user's code.
        if is_library && is_unsafe_math {
            mark_precise(&mut item.body);
        }
    }
    // No operation is marked then, so the text of this module must stay precise under any later options.
    if !is_unsafe_math && module.items.values().any(|item| item.attrs.has(keys::LIBRARY)) {
        module.attrs.set(keys::PRECISE, ());
    }
    Ok(())
}

fn mark_precise(body: &mut Body) {
    for op in body.walk() {
        if arith::rounds(body.kind(op)) {
            body.attrs_mut(op).set(keys::PRECISE, ());
        }
    }
}

/// Drops what only the device rules needed to see. All else must have a definition.
fn keep_reached(module: &mut Module) -> Result<()> {
    module.items.retain(|_, item| !item.attrs.has(keys::UNREACHED));
    let Some(missing) = module.items.values().find(|item| item.attrs.has(keys::UNDEFINED)) else { return Ok(()) };
    let error = Diagnostic::error(
        "undefined-symbol",
        missing.loc,
        format!("'{}' is used, but no file defines it", device_rules::name(missing)),
    );
    let names_it = |body: &Body, op: Op| body.attrs(op).iter().any(|(_, attr)| attr.as_symbol() == Some(&missing.name));
    let first_use = module
        .items
        .values()
        .find_map(|item| item.body.walk().into_iter().find(|&op| names_it(&item.body, op)).map(|op| item.body.loc(op)));
    Err(first_use.into_iter().fold(error, |error, loc| error.note(loc, "it is used here")))
}

pub fn signless(ty: Type) -> Type {
    ty.with_sign(Sign::Signless)
}

struct Lowering<'a> {
    source: &'a Body,
    guards_division: bool,
    keeps_source: bool,
    marks_signs: bool,
    /// The attributes of a bare offset, by its stride.
    strides: &'a mut FxHashMap<i64, Attrs>,
    values: SideTable<Value, Option<Value>>,
    blocks: SideTable<Block, Option<Block>>,
}

impl Lowering<'_> {
    fn function(mut self, cx: &mut Context) -> Result<Body> {
        let mut body = Body::with_params(&[]);
        let (root, entry) = (body.root(), body.entry());
        self.region(&mut Builder::at_end(cx, &mut body, entry, Default::default()), self.source.root(), root)?;
        Ok(body)
    }

    fn region(&mut self, b: &mut Builder, from: Region, to: Region) -> Result<()> {
        for (index, &block) in self.source.blocks(from).iter().enumerate() {
            let copy = b.body.blocks(to).get(index).copied().unwrap_or_else(|| b.body.add_block(to, &[]));
            self.blocks[block] = Some(copy);
            for &argument in self.source.arguments(block) {
                let new = b.body.add_argument(copy, signless(self.source.ty(argument)));
                self.stand_for(b, argument, new);
            }
        }
        self.source.blocks(from).iter().try_for_each(|&block| self.operations(b, block, self.block(block)))
    }

    /// Lowers the operations of `from`, and those of the lexical scopes in it, to the end of `to`.
    fn operations(&mut self, b: &mut Builder, from: Block, to: Block) -> Result<()> {
        let source = self.source;
        let is_dissolved = self.blocks[from].is_none();
        for op in source.ops(from) {
            if let Some(inner) = self.dissolving_block(op) {
                self.operations(b, inner, to)?;
            } else if !(is_dissolved && scf::is_yield(source, op)) && b.body.terminator(to).is_none() {
                (b.place, b.loc) = (Place::End(to), source.loc(op));
                self.operation(b, op)?;
            }
        }
        Ok(())
    }

    /// The block of a lexical scope whose operations can take its place: it is left at its end, or nothing follows it.
    fn dissolving_block(&self, op: Op) -> Option<Block> {
        let source = self.source;
        let block = scf::lexical_block(source, op).filter(|_| !self.keeps_source)?;
        let is_last = source.next(op).is_some_and(|next| source.kind(next) == scf::UNREACHABLE);
        let falls_out = !source.predecessors(block).is_empty();
        (falls_out || is_last).then_some(block)
    }

    /// The address of a member or an element.
    fn part(&mut self, b: &mut Builder, op: Op, operands: &[Value]) -> Value {
        let (attrs, pointer) = (self.source.attrs(op), operands[0]);
        let is_kept = self.keeps_source && (attrs.has(keys::WITHIN) || attrs.has(keys::TYPE));
        let number = |key| attrs.int(key).unwrap_or_default();
        let (index, attrs) = match self.source.kind(op) {
            cl::MEMBER if !is_kept => return mem::offset_by_bytes(b, pointer, number(keys::OFFSET)),
            cl::MEMBER => (b.constant(Type::I64, number(keys::OFFSET) as u64), attrs.clone().with(keys::STRIDE, 1)),
            _ if is_kept => (operands[1], attrs.clone()),
            _ => {
                let stride = number(keys::STRIDE);
                let bare = self.strides.entry(stride).or_insert_with(|| Attrs::of(keys::STRIDE, stride));
                return b.value(mem::OFFSET, operands, b.ty(pointer), bare.clone());
            }
        };
        // It is built even where it would fold, since the first member is not the whole struct.
        let offset = b.create(mem::OFFSET, &[pointer, index], &[b.ty(pointer)], attrs);
        b.body.result(offset)
    }

    fn block(&self, block: Block) -> Block {
        self.blocks[block].expect("a jump names a block of a region around it")
    }

    fn stand_for(&mut self, b: &mut Builder, old: Value, new: Value) {
        if let Some(placeholder) = self.values[old].replace(new) {
            b.body.replace_uses(placeholder, new);
        }
        if let Some(name) = self.source.name(old) {
            b.body.set_name(new, name.clone());
        }
    }

    fn value(&mut self, b: &mut Builder, value: Value) -> Value {
        let ty = signless(self.source.ty(value));
        match self.source.value_def(value) {
            ValueDef::Constant(bits) => b.constant(ty, bits),
            ValueDef::Undef => b.body.undef(ty),
            _ => *self.values[value].get_or_insert_with(|| placeholder(b.body, ty)),
        }
    }

    fn operation(&mut self, b: &mut Builder, op: Op) -> Result<()> {
        let source = self.source;
        let operands: Values = source.operands(op).iter().map(|&operand| self.value(b, operand)).collect();
        let mut results = source.types(source.results(op));
        results.iter_mut().for_each(|ty| *ty = signless(*ty));
        let lowered = match source.kind(op) {
            cl::STORE => {
                objects::store(b, &operands, source.attrs(op));
                Values::new()
            }
            cl::MEMBER | cl::ELEMENT => Values::from_elem(self.part(b, op, &operands), 1),
            cl::BUILTIN => builtin(b, &operands, &results, source.attrs(op))?,
            cl::DIV if results[0].is_float() => {
                let operands = [operands[0], operands[1]];
                Values::from_elem(division::lower(b, operands, source.attrs(op), self.guards_division), 1)
            }
            cl::VARIABLE_LENGTH_ARRAY => {
                return Err(Diagnostic::error(
                    "unsupported",
                    b.loc,
                    "variable-length arrays can be checked, but not run",
                ));
            }
            _ if source.def(op).dialect == cl::DIALECT.name => {
                Values::from_elem(expression(b, source, op, &operands, self.marks_signs), 1)
            }
            kind => {
                let copy = b.create(kind, &operands, &results, source.attrs(op).clone());
                if !source.successors(op).is_empty() {
                    b.body.set_successors(
                        copy,
                        &source.successors(op).iter().map(|&block| self.block(block)).collect::<Vec<_>>(),
                    );
                }
                for &region in source.regions(op) {
                    let new = b.body.add_region(copy);
                    self.region(b, region, new)?;
                }
                b.body.results(copy).into()
            }
        };
        source.results(op).iter().zip(lowered).for_each(|(&old, new)| self.stand_for(b, old, new));
        Ok(())
    }
}

/// Stands for a value until the block that defines it comes, which in IR text may be after its uses.
fn placeholder(body: &mut Body, ty: Type) -> Value {
    let (entry, params) = (body.entry(), Values::from(body.params()));
    let value = body.add_argument(entry, ty);
    body.set_arguments(entry, &params);
    value
}

fn builtin(b: &mut Builder, operands: &[Value], results: &[Type], attrs: &Attrs) -> Result<Values> {
    let (name, mut attrs) = (attrs.str(keys::OP).unwrap_or_default(), attrs.clone());
    if let (Some(query), &[axis], &[ty]) = (name.strip_prefix("work_item."), operands, results)
        && let Some(value) = work_item::lower(b, query, axis, ty)
    {
        return Ok(Values::from_elem(value, 1));
    }
    let def = b.cx.find_def(name).filter(|def| def.dialect != cl::DIALECT.name);
    let def = def.ok_or_else(|| {
        Diagnostic::error("unknown-operation", b.loc, format!("there is no operation '{name}' to lower this to"))
    })?;
    attrs.remove(keys::OP);
    if let Some((key, kind)) = def.attrs.iter().find(|(key, kind)| !attrs.get(key).is_some_and(|it| kind.admits(it))) {
        return Err(Diagnostic::error(
            "invalid-ir",
            b.loc,
            format!("'{def}' needs the attribute '{key}' to be {kind}"),
        ));
    }
    if def.is(Traits::TERMINATOR) {
        // The code after a call of it is still there, so it ends a block of its own.
        let (_, block) = scf::scope(b, &[]);
        b.inside(block).create(def.kind, operands, &[], attrs);
        return Ok(results.iter().map(|&ty| b.body.undef(ty)).collect());
    }
    if let [result] = *results {
        return Ok(Values::from_elem(b.value(def.kind, operands, result, attrs), 1));
    }
    let op = b.create(def.kind, operands, results, attrs);
    Ok(b.body.results(op).into())
}

/// Lowers an operation with one result. With `marks_signs`, arithmetic that C forbids to overflow says that it is signed.
fn expression(b: &mut Builder, source: &Body, op: Op, operands: &[Value], marks_signs: bool) -> Value {
    let (attrs, result) = (source.attrs(op), source.ty(source.result(op)));
    let first = source.operands(op).first().map_or(result, |&operand| source.ty(operand));
    let number = |key| attrs.int(key).unwrap_or_default();
    let signed = (marks_signs && first.sign() == Sign::Signed).then(|| Attrs::of(keys::SIGNED, ()));
    match source.kind(op) {
        cl::VARIABLE => b.value(mem::ALLOCA, &[], result, attrs.clone()),
        cl::LOAD => objects::load(b, operands[0], result, attrs),
        cl::DIFFERENCE => objects::difference(b, operands, signless(result), number(keys::STRIDE) as u64),
        cl::CONVERT => conversions::convert(b, operands[0], first, result),
        cl::REINTERPRET => conversions::reinterpret(b, operands[0], signless(result)),
        cl::SWIZZLE => conversions::pick(
            b,
            operands[0],
            attrs.list(keys::LANES).iter().map(|lane| lane.as_int().unwrap_or(-1) as u32),
        ),
        cl::VECTOR => {
            let lanes: Values = operands.iter().flat_map(|&part| vector::lanes(b, part)).collect();
            vector::build(b, &lanes)
        }
        cl::NOT => arith::not(b, operands[0]),
        cl::NEG if !first.is_float() => {
            let zero = b.constant(signless(first), 0);
            b.value(arith::SUBI, &[zero, operands[0]], signless(first), signed.unwrap_or(Attrs::NONE))
        }
        kind @ (cl::ADD | cl::SUB | cl::MUL) if let Some(signed) = signed => {
            b.value(operator(kind, first), operands, signless(result), signed)
        }
        kind if first.is_pointer() => objects::compare(b, kind, operands),
        kind => b.value(operator(kind, first), operands, signless(result), attrs.clone()),
    }
}

/// The operation that does on `ty` what one of C's operators does.
fn operator(kind: OpKind, ty: Type) -> OpKind {
    use arith::*;
    let [float, signed, unsigned] = match kind {
        cl::ADD => [ADDF, ADDI, ADDI],
        cl::SUB => [SUBF, SUBI, SUBI],
        cl::MUL => [MULF, MULI, MULI],
        cl::DIV => [DIVF, DIVSI, DIVUI],
        cl::REM => [REMSI, REMSI, REMUI],
        cl::SHR => [SHRSI, SHRSI, SHRUI],
        cl::EQ => [FEQ, EQ, EQ],
        cl::NE => [FNE, NE, NE],
        cl::LT => [FLT, SLT, ULT],
        cl::LE => [FLE, SLE, ULE],
        cl::SHL => return SHLI,
        cl::AND => return ANDI,
        cl::OR => return ORI,
        cl::XOR => return XORI,
        cl::NEG => return NEGF,
        cl::MAD => return math::MAD,
        _ => return SELECT,
    };
    match ty.sign() {
        _ if ty.is_float() => float,
        Sign::Unsigned => unsigned,
        _ => signed,
    }
}
