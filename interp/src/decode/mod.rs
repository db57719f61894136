//! Turns the functions that an entry point reaches into bytecode. The pre-flight is this same decoder.
//! An operation is decoded by its `eval` hook, by its kind, or by what its `expand` hook makes of it.

mod allocate;
mod control;
mod fused;
mod gpu;
mod image;
mod loops;
mod memory;
mod probes;
mod shorten;
mod stage;
mod variables;

pub use stage::{Interface, stage_parameter};

use crate::code::{
    Action, Address, Function, Given, Instruction, Program, Shortcut, Signature, Slot, Slots, Source, Variable, widths,
};
use crate::lift::extra;
use aclspv_analysis::effects;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc, reflection};
use aclspv_dialects::gpu::{DISCARD, OPAQUE, PRINTF_BUFFER, UNFORESEEN};
use aclspv_dialects::{arith, carrier, func, keys, matrix, mem, raw, vector};
use aclspv_ir::eval::Kernel;
use aclspv_ir::rewrite::{self, Pattern, Rewrite};
use aclspv_ir::{Attr, Block, Body, Context, Item, Module, Op, OpKind, SideTable, Type, TypeKind, Value, ValueDef};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// What a decoder needs to know of the run.
#[derive(Clone, Copy)]
pub struct Request<'m> {
    pub cx: &'m Context,
    pub module: &'m Module,
    /// That of the entry point, if the module takes its arguments by one.
    pub record: Option<&'m reflection::Kernel>,
    /// The value of a specialisation constant that sizes an array.
    pub spec: &'m dyn Fn(u32) -> Option<u64>,
    pub detail: Detail,
}

/// What the code is to tell those who watch it run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Detail {
    pub is_watched: bool,
    /// It has probes.
    pub is_checked: bool,
    pub finds_overflow: bool,
    /// Assignments to named variables are noted.
    pub is_traced: bool,
    /// Every variable stays in memory, where it can be read at any time.
    pub is_debugged: bool,
}

/// Decodes `roots` and all that they reach.
pub fn decode<'m>(request: Request<'m>, roots: impl IntoIterator<Item = &'m Item>) -> Result<Program> {
    let mut program = Program { may_poll: request.module.attrs.has(keys::VOLATILE), ..Program::default() };
    program.source(Source::Null, None, Loc::UNKNOWN);
    program.items.extend(roots.into_iter().map(|item| item.name.clone()));
    while let Some(item) = program.items.get_index(program.functions.len()).map(|name| &request.module.items[name]) {
        if item.body.is_empty() {
            let message = format!("'{}' is declared, but has no definition to run", item.name);
            return Err(Diagnostic::error("undefined-function", item.loc, message));
        }
        let body = expanded(request.cx, &item.body)?;
        let function = Decoder::new(request, &mut program, &body, item).function(item)?;
        program.functions.push(function);
    }
    for (address, instruction) in (0..).zip(&mut program.code) {
        instruction.action.for_each_target(|target| program.has_loops |= *target <= address);
    }
    loops::complete(&mut program);
    Ok(program)
}

/// The refusal of something that the interpreter has no meaning for.
pub fn unimplemented(loc: Loc, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("unimplemented-opcode", loc, format!("the interpreter cannot run {what}"))
}

/// A built-in function has the place of its first call, which is not where its other calls are.
fn own_loc(function: &Item) -> Loc {
    if function.attrs.has(keys::LIBRARY) { Loc::UNKNOWN } else { function.loc }
}

fn kernel_of(body: &Body, op: Op) -> Option<Kernel> {
    let (&[result], operands @ [_] | operands @ [_, _] | operands @ [_, _, _]) = (body.results(op), body.operands(op))
    else {
        return None;
    };
    let mut types = body.types(operands);
    types.iter_mut().for_each(|ty| *ty = ty.scalar());
    body.def(op).kernel(body.attrs(op), &types, body.ty(result).scalar())
}

/// The body with every operation lowered that has no other meaning, and with carriers for the types of dialects.
fn expanded<'b>(cx: &Context, body: &'b Body) -> Result<Cow<'b, Body>> {
    fn needs_expansion(body: &Body, op: Op) -> bool {
        let has_hook = body.def(op).expand.is_some() || body.def(op).lower.is_some();
        has_hook && kernel_of(body, op).is_none() || is_on_fragments(body, op)
    }
    fn is_on_fragments(body: &Body, op: Op) -> bool {
        let is_in_memory = |fragment: &matrix::Fragment| body.ty(body.operands(op)[fragment.index]).is_pointer();
        matrix::ON_FRAGMENTS.contains(&body.kind(op)) && matrix::fragments(body, op).iter().all(is_in_memory)
    }
    let mut body = Cow::Borrowed(body);
    let has_carriers = cx.dialects().iter().any(|dialect| !dialect.types.is_empty());
    if has_carriers || body.walk().into_iter().any(|op| needs_expansion(&body, op)) {
        let pattern = Pattern::any(|b, op, state| {
            if is_on_fragments(b.body, op) {
                return Ok(Rewrite::Replace(matrix::emulate(b, op, true)));
            }
            if needs_expansion(b.body, op) { rewrite::lower(b, op, state) } else { Ok(Rewrite::Declined) }
        });
        let cx = &mut cx.scratch();
        rewrite::apply(cx, body.to_mut(), &[pattern], &mut ())?;
        if has_carriers {
            carrier::strip(cx, body.to_mut());
        }
    }
    Ok(body)
}

impl Program {
    fn given(&mut self, given: Given, is_wide: bool) -> Slot {
        let index = *self.givens.entry(given).or_insert_with(|| {
            let index = self.slot_count as u32;
            match given {
                Given::Id(id) => self.ids.push((id, index)),
                Given::Transfer(_) => self.transfers.push(index),
                _ => {}
            }
            self.slot_count += 1;
            index
        });
        Slot { index, is_wide, is_local: false, is_last_use: false }
    }

    /// The index of a source, which is added if it is new.
    fn source(&mut self, source: Source, name: Option<&str>, loc: Loc) -> usize {
        self.sources.get_index_of(&source).unwrap_or_else(|| {
            let variable = self.variable(Variable { name: name.map(Into::into), loc, ..Variable::default() });
            self.sources.insert_full(source, variable).0
        })
    }
}

struct Decoder<'a, 'm> {
    request: Request<'m>,
    program: &'a mut Program,
    body: &'a Body,
    function: Function,
    values: SideTable<Value, Slots>,
    /// The allocas that live in registers, each with its variable.
    promoted: FxHashMap<Value, (Slots, u32)>,
    /// The variables of the regions that are being decoded.
    living: Vec<u32>,
    targets: SideTable<Block, control::Targets>,
    /// Where a return goes, with the registers of its values.
    end: control::Landing,
    labels: Vec<Address>,
    local_count: u32,
    loc: Loc,
    /// The operations decoded since the last instruction.
    steps: u32,
}

impl<'a, 'm> Decoder<'a, 'm> {
    fn new(request: Request<'m>, program: &'a mut Program, body: &'a Body, item: &Item) -> Self {
        let results = item.results.iter().map(|&ty| request.cx.carrier(ty).unwrap_or(ty)).collect();
        let signature = Signature { params: body.types(body.params()).to_vec(), results };
        let is_library = item.attrs.has(keys::LIBRARY);
        Decoder {
            function: Function { start: program.code.len() as Address, signature, is_library, ..Function::default() },
            values: SideTable::default(),
            promoted: FxHashMap::default(),
            living: Vec::new(),
            targets: SideTable::default(),
            end: control::Landing::default(),
            labels: Vec::new(),
            local_count: 0,
            loc: own_loc(item),
            steps: 0,
            request,
            program,
            body,
        }
    }

    fn function(mut self, item: &Item) -> Result<Function> {
        self.parameters(item)?;
        if self.request.detail.is_traced || self.request.detail.is_debugged {
            self.note_parameters();
        }
        self.end = self.landing(&self.function.signature.results.clone());
        self.region(self.body.root())?;

        self.loc = own_loc(item);
        let end = std::mem::take(&mut self.end);
        self.bind(end.label);
        self.send(&end.slots);
        self.emit(Action::Return, &end.slots, &[]);

        let (start, first_slot) = (self.function.start, self.program.slot_count);
        // Watchers need each operation on its own, and may look at a register after its last use.
        let is_optimised = !self.request.detail.is_watched;
        if is_optimised {
            shorten::shorten(&mut self.program.code, start, &mut self.labels, self.local_count);
        }
        let code = &mut self.program.code[start as usize..];
        let (slots, loops) = allocate::finish(code, start, &self.labels, self.local_count, first_slot, is_optimised);
        self.program.slot_count += slots;
        self.program.loops.extend(loops);
        Ok(Function { slots: first_slot..self.program.slot_count, ..self.function })
    }

    fn parameters(&mut self, item: &Item) -> Result<()> {
        let (mut passed, mut varying) = (Slots::new(), Vec::new());
        for (index, &param) in self.body.params().iter().enumerate() {
            let attrs = item.attrs.list(keys::PARAMS).get(index).and_then(Attr::as_dict);
            let variable = self.variable_of(param, Some(self.body.ty(param)), self.shape_of_parameter(param, attrs));
            self.function.params.push(variable);
            match attrs.and_then(|attrs| Some((attrs, stage_parameter(attrs)?))) {
                Some(stage) => varying.push((param, stage)),
                None => passed.extend(self.define(param)?),
            }
        }
        self.receive(&passed);
        varying.into_iter().try_for_each(|(param, (attrs, stage))| self.stage_parameter(param, attrs, stage.0))
    }

    fn op(&mut self, op: Op) -> Result<()> {
        let body = self.body;
        self.loc = body.loc(op);
        self.steps += 1;
        self.probe(op);
        match body.kind(op) {
            vector::BUILD | arith::BITCAST | OPAQUE => self.values[body.result(op)] = self.all_slots(body.operands(op)),
            // Any word will do. With one that all lanes share, the test that it is for runs once.
            UNFORESEEN => {
                let zeros = widths(body.ty(body.result(op))).map(|is_wide| self.constant(0, is_wide)).collect();
                self.values[body.result(op)] = zeros;
            }
            extra::DESCRIPTOR => {
                let element = self.all_slots(body.operands(op));
                let object = self.produce(Action::Descriptor, &element, true);
                self.values[body.result(op)] = Slots::from_slice(&[object, self.constant(0, false)]);
            }
            extra::BYTES_LEFT => {
                let (inputs, outputs) = (self.all_slots(body.operands(op)), self.define_all(body.results(op))?);
                self.emit(Action::BytesLeft, &inputs, &outputs);
            }
            vector::EXTRACT => {
                let vector::Extract { vector, lane, .. } = vector::Extract::at(body, op);
                self.values[body.result(op)] = Slots::from_elem(self.slots(vector)[lane as usize], 1);
            }
            // It may step through an array of descriptors, which is no memory.
            mem::OFFSET => self.memory(op)?,
            DISCARD | PRINTF_BUFFER => self.gpu(op)?,
            _ if body.def(op).has_kernel() => self.elementwise(op)?,
            _ if control::is_control(body, op) => self.control(op)?,
            _ if effects::involves_memory(body, op) => self.memory(op)?,
            _ => self.gpu(op)?,
        }
        self.probe_result(op);
        // A signature may admit more types than the operation has a meaning for, such as a vector for an address.
        if let Some(&odd) = body.results(op).iter().find(|&&result| !self.has_its_registers(result)) {
            return Err(unimplemented(self.loc, format_args!("'{}' on {}", body.def(op), body.ty(odd))));
        }
        if self.request.detail.is_traced && body.kind(op) != mem::ALLOCA {
            body.results(op).iter().for_each(|&result| self.note(result));
        }
        Ok(())
    }

    fn has_its_registers(&self, value: Value) -> bool {
        self.values[value].iter().map(|slot| slot.is_wide).eq(widths(self.body.ty(value)))
            || self.promoted.contains_key(&value)
    }

    fn refuse<T>(&self, op: Op) -> Result<T> {
        Err(match raw::opcode(self.body, op) {
            Some(opcode) => unimplemented(self.loc, format_args!("Op{opcode:?} before the stage 'spirv'"))
                .help("use '--stage spirv', or give the function a body for the stage 'cl'"),
            None => unimplemented(self.loc, format_args!("'{}'", self.body.def(op))),
        })
    }

    fn elementwise(&mut self, op: Op) -> Result<()> {
        let (body, kind) = (self.body, self.body.kind(op));
        let &[result] = body.results(op) else { return self.refuse(op) };
        let operands: smallvec::SmallVec<[Slots; 3]> =
            body.operands(op).iter().map(|&value| self.slots(value)).collect();
        for (lane, output) in self.define(result)?.into_iter().enumerate() {
            let kernel = match kind {
                arith::SELECT => Some(self.kernel(kind, if output.is_wide { Type::I64 } else { Type::I32 })),
                _ => kernel_of(body, op),
            };
            let Some(kernel) = kernel else { return self.refuse(op) };
            let [first] = body.first_operands(op);
            let (operand, ty) = (body.ty(first).scalar(), body.ty(result).scalar());
            let inputs: Slots = operands.iter().map(|slots| slots[lane.min(slots.len() - 1)]).collect();
            self.emit(Action::Compute(kernel, kind, ty, Shortcut::of(kind, operand, ty)), &inputs, &[output]);
        }
        Ok(())
    }

    /// The meaning of a built-in operation on a type that it is known to take.
    fn kernel(&self, kind: OpKind, ty: Type) -> Kernel {
        self.request.cx.def(kind).eval.and_then(|eval| eval(&[ty; 3], ty)).expect("the operation takes this type")
    }

    fn emit(&mut self, action: Action, inputs: &[Slot], outputs: &[Slot]) {
        let (inputs, outputs, steps) = (inputs.into(), outputs.into(), std::mem::take(&mut self.steps));
        self.program.code.push(Instruction { action, inputs, outputs, loc: self.loc, steps });
    }

    /// Emits an instruction with one new output.
    fn produce(&mut self, action: Action, inputs: &[Slot], is_wide: bool) -> Slot {
        let output = self.fresh(is_wide);
        self.emit(action, inputs, &[output]);
        output
    }

    fn compute(&mut self, kernel: Kernel, kind: OpKind, inputs: &[Slot], ty: Type) -> Slot {
        self.produce(Action::Compute(kernel, kind, ty, Shortcut::None), inputs, ty.bits() == 64)
    }

    fn copy(&mut self, from: &[Slot], to: &[Slot]) {
        if !from.is_empty() {
            self.emit(Action::Copy, from, to);
        }
    }

    fn fresh(&mut self, is_wide: bool) -> Slot {
        self.local_count += 1;
        Slot { index: self.local_count - 1, is_wide, is_local: true, is_last_use: false }
    }

    fn fresh_for(&mut self, types: &[Type]) -> Slots {
        types.iter().flat_map(|&ty| widths(ty)).map(|is_wide| self.fresh(is_wide)).collect()
    }

    fn define(&mut self, value: Value) -> Result<Slots> {
        let ty = self.body.ty(value);
        if ty.kind() == TypeKind::Dialect {
            let name = self.request.cx.dialect_type(ty).map_or("?", |ty| &ty.name);
            return Err(unimplemented(self.loc, format_args!("values of the type '{name}'")));
        }
        self.values[value] = self.fresh_for(&[ty]);
        Ok(self.values[value].clone())
    }

    fn define_all(&mut self, values: &[Value]) -> Result<Slots> {
        values.iter().try_fold(Slots::new(), |mut slots, &value| {
            slots.extend(self.define(value)?);
            Ok(slots)
        })
    }

    fn constant(&mut self, bits: u64, is_wide: bool) -> Slot {
        self.program.given(Given::Constant(bits), is_wide)
    }

    fn slots(&mut self, value: Value) -> Slots {
        let given = match self.body.value_def(value) {
            ValueDef::Constant(bits) => Given::Constant(bits),
            _ if !self.values[value].is_empty() => return self.values[value].clone(),
            _ => Given::Undefined,
        };
        widths(self.body.ty(value)).map(|is_wide| self.program.given(given, is_wide)).collect()
    }

    fn all_slots(&mut self, values: &[Value]) -> Slots {
        values.iter().flat_map(|&value| self.slots(value)).collect()
    }

    /// The index of a function, which is decoded in its turn.
    fn callee(&mut self, name: &str) -> Result<u32> {
        let is_of_stage = |param| stage_parameter(param).is_some();
        match self.request.module.items.get(name).filter(|item| item.def.kind == func::FUNC) {
            Some(item) if item.attrs.list(keys::PARAMS).iter().filter_map(Attr::as_dict).any(is_of_stage) => {
                Err(unimplemented(self.loc, format_args!("a call of '{name}', which has a stage's inputs or outputs")))
            }
            Some(item) => Ok(self.program.items.insert_full(item.name.clone()).0 as u32),
            None => Err(unimplemented(self.loc, format_args!("a call of '{name}', which is no function"))),
        }
    }
}
