//! Lowers `cl` to the signless dialects. Signs move from types into operations.
//! Each function is built anew, so that operations fold as they arrive and the old ones leave nothing behind.
//!
//! What only the source cares about goes: members and elements become bare offsets, and lexical scopes dissolve.
//! With `keep-source` they stay, so that the interpreter can tell which member of which element an address is.
//!
//! ```text
//! %v = cl.variable size=8 align=4           %v = mem.alloca size=8 align=4
//! %y = cl.member %v offset=4           =>   %y = mem.offset %v, 4 stride=1
//! %q = cl.div (cl.load %y : ui32), 3        %q = arith.divui (mem.load %y : i32), 3
//! ```

use super::{declared, device_rules, division, objects, operators};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, cl, keys, mem, scf};
use aclspv_ir::{
    Attrs, Block, Body, Builder, Context, Item, Module, Op, PassContext, PassDef, PassOption, Place, Region, Run,
    SideTable, Type, Value, ValueDef, Values,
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
    let (is_unsafe_math, keeps_source) = (pass.options.float.unsafe_math, pass.argument(&KEEP_SOURCE) != 0);
    let prefers_bodies = keeps_source || pass.options.profile.api.vulkan_minor().is_none();
    declared::replace_calls(pass.cx, module, prefers_bodies)?;
    keep_reached(module)?;
    let mut strides = FxHashMap::default();
    for item in module.items.values_mut() {
        item.results.iter_mut().for_each(|ty| *ty = ty.signless());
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
    let message = format!("'{}' is used, but no file defines it", device_rules::name(missing));
    let error = Diagnostic::error("undefined-symbol", missing.loc, message);
    for Item { body, .. } in module.items() {
        let names_it = |&op: &Op| body.attrs(op).iter().any(|(_, attr)| attr.as_symbol() == Some(&missing.name));
        if let Some(user) = body.walk().into_iter().find(names_it) {
            return Err(error.note(body.loc(user), "it is used here"));
        }
    }
    Err(error)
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
                let new = b.body.add_argument(copy, self.source.ty(argument).signless());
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
        let ty = self.source.ty(value).signless();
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
        results.iter_mut().for_each(|ty| *ty = ty.signless());
        let lowered = match source.kind(op) {
            cl::STORE => {
                objects::store(b, &operands, source.attrs(op));
                Values::new()
            }
            cl::MEMBER | cl::ELEMENT => Values::from_elem(self.part(b, op, &operands), 1),
            cl::BUILTIN => operators::builtin(b, &operands, &results, source.attrs(op))?,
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
                Values::from_elem(operators::expression(b, source, op, &operands, self.marks_signs), 1)
            }
            _ => self.copy(b, op, &operands, &results)?,
        };
        source.results(op).iter().zip(lowered).for_each(|(&old, new)| self.stand_for(b, old, new));
        Ok(())
    }

    /// Copies an operation of another dialect, and lowers what it holds.
    fn copy(&mut self, b: &mut Builder, op: Op, operands: &[Value], results: &[Type]) -> Result<Values> {
        let source = self.source;
        let copy = b.create(source.kind(op), operands, results, source.attrs(op).clone());
        if !source.successors(op).is_empty() {
            let successors: Vec<Block> = source.successors(op).iter().map(|&block| self.block(block)).collect();
            b.body.set_successors(copy, &successors);
        }
        for &region in source.regions(op) {
            let new = b.body.add_region(copy);
            self.region(b, region, new)?;
        }
        Ok(b.body.results(copy).into())
    }
}

/// Stands for a value until the block that defines it comes, which in IR text may be after its uses.
fn placeholder(body: &mut Body, ty: Type) -> Value {
    let (entry, params) = (body.entry(), Values::from(body.params()));
    let value = body.add_argument(entry, ty);
    body.set_arguments(entry, &params);
    value
}
