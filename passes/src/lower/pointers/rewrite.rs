//! Rewrites one instance of a function, in the order of its text. In this one, `%p` always points into `@a`.
//!
//! ```text
//! func.func @f(%p: ptr<global>) {               func.func @f(%p: i32) {
//!   mem.load (mem.offset %p, 1 stride=4)   =>     mem.load (mem.element @a, %p + 1 view=f32)
//! }                                             }
//! ```

use super::access::Memory;
use super::addresses::Addresses;
use super::analysis::{Analysis, Fact, Instance};
use super::low_words::LowWords;
use super::outline::{Role, is_atomic, steps};
use super::position::{Pointer, gcd, scaled};
use super::roots::{Origin, Root, RootSet};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Options};
use aclspv_dialects::{arith, func, keys, matrix, mem};
use aclspv_ir::rewrite::{Converter, TypeConversion, Types, receive, send};
use aclspv_ir::{Attr, Body, Builder, Context, Item, Join, Name, Op, Space, Type, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub struct Rewriter<'a> {
    analysis: &'a Analysis,
    instance: &'a Instance,
    addresses: &'a Addresses,
    /// The name of each live instance.
    names: &'a [Option<Name>],
    options: &'a Options,
    pointers: FxHashMap<Value, Pointer>,
    low_words: LowWords,
    /// The roots that had to be told from others by their address.
    pub ambiguous: RootSet,
}

impl<'a> Rewriter<'a> {
    pub fn new(
        analysis: &'a Analysis,
        instance: usize,
        addresses: &'a Addresses,
        names: &'a [Option<Name>],
        options: &'a Options,
    ) -> Self {
        let (pointers, low_words, ambiguous) = Default::default();
        let instance = &analysis.instances[instance];
        Rewriter { analysis, instance, addresses, names, options, pointers, low_words, ambiguous }
    }

    pub fn rewrite(&mut self, cx: &mut Context, item: &mut Item) -> Result<()> {
        let body = &mut item.body;
        let (entry, params) = (body.entry(), layouts(body, body.params(), &self.instance.params));
        let start = body.start_of(entry);
        receive(self, &mut Builder::new(cx, body, start, item.loc), Join::Arguments(entry), &params);
        let lowered = |(&ty, fact): (&Type, &Fact)| if ty.is_pointer() { self.part_types(fact) } else { smallvec![ty] };
        item.results = item.results.iter().zip(&self.instance.results).flat_map(lowered).collect();

        let (ops, mut converter) = (&self.analysis.outlines[&self.instance.function].ops, Converter::default());
        for (op, role) in ops {
            let b = &mut Builder::before(cx, body, *op);
            if !converter.convert(self, b, *op) {
                self.rewrite_op(b, *op, role)?;
            }
        }
        // A tag may name an alloca outside its block, so all of them move to the top.
        for (op, role) in ops.iter().rev() {
            if let Role::Names(root) = role {
                let object = &self.analysis.roots[*root];
                if matches!(object.origin, Origin::Alloca { .. }) && body.is_used(body.result(*op)) {
                    *body.attrs_mut(*op) = object.lowered_attrs();
                    body.move_op(*op, body.start_of(entry));
                } else {
                    body.erase(*op);
                }
            }
        }
        Ok(())
    }

    fn rewrite_op(&mut self, b: &mut Builder, op: Op, role: &Role) -> Result<()> {
        match role {
            Role::Names(_) | Role::Feeds(_) => {}
            Role::Calls(_) => {
                let callee = self.instance.callees[&op];
                let Instance { params, results, .. } = &self.analysis.instances[callee];
                send(self, b, op, &layouts(b.body, b.body.operands(op), params));
                receive(self, b, Join::Results(op), &layouts(b.body, b.body.results(op), results));
                let name = self.names[callee].clone().expect("what a live instance calls is live");
                b.body.attrs_mut(op).set(keys::CALLEE, Attr::Symbol(name));
            }
            Role::Other => match b.body.kind(op) {
                func::RETURN => send(self, b, op, &layouts(b.body, b.body.operands(op), &self.instance.results)),
                _ if b.body.results(op).iter().any(|&result| b.ty(result).is_pointer()) => {
                    let pointer = self.make_pointer(b, op)?;
                    self.pointers.insert(b.body.result(op), pointer);
                    b.body.erase(op);
                }
                _ => {
                    let results = self.use_pointers(b, op)?;
                    b.body.replace(op, &results);
                }
            },
        }
        Ok(())
    }

    /// The lowered form of a pointer. Null, an undefined pointer and a root's address need no values.
    fn lowered(&self, b: &mut Builder, pointer: Value) -> Pointer {
        let fixed = |body: &mut Body| Pointer::unpack(body, self.instance.fact(body, pointer), Body::undef);
        self.pointers.get(&pointer).cloned().unwrap_or_else(|| fixed(b.body))
    }

    fn operand(&self, b: &mut Builder, op: Op, index: usize) -> Pointer {
        self.lowered(b, b.body.operand(op, index))
    }

    fn memory(&self, body: &Body, op: Op) -> Memory<'a> {
        Memory { roots: &self.analysis.roots, profile: &self.options.profile, is_volatile: mem::is_volatile(body, op) }
    }

    /// The lowered form of the pointer that `op` gives.
    fn make_pointer(&mut self, b: &mut Builder, op: Op) -> Result<Pointer> {
        let fact = self.instance.fact(b.body, b.body.result(op));
        let address = match b.body.kind(op) {
            mem::OFFSET | mem::ELEMENT | mem::CAST | arith::SELECT if fact.roots.all().is_empty() => {
                return Ok(Pointer::unpack(b.body, fact, Body::undef));
            }
            mem::OFFSET | mem::ELEMENT => return Ok(self.moved(b, op, &fact)),
            mem::CAST => {
                let mut pointer = self.operand(b, op, 0);
                pointer.roots.retain(|root| fact.roots.contains(root));
                return Ok(pointer);
            }
            arith::SELECT => {
                let arith::Select { condition, then, otherwise, .. } = arith::Select::at(b.body, op);
                let [yes, no] = [then, otherwise].map(|pointer| self.split(b, pointer, &fact));
                let mut chosen: Values =
                    yes.into_iter().zip(no).map(|(yes, no)| b.apply(arith::SELECT, &[condition, yes, no])).collect();
                return Ok(Pointer::unpack(b.body, fact, |_, _| chosen.remove(0)));
            }
            mem::FROM_INT => arith::resize(b, mem::FromInt::at(b.body, op).address, self.addresses.ty, false),
            mem::LOAD => {
                let from = self.operand(b, op, 0);
                self.memory(b.body, op).load(b, &from, self.addresses.ty, mem::align(b.body, op), 0)
            }
            _ => return Err(unsupported(b, op, "nothing says what its result points to")),
        };
        if fact.roots.objects().len() > 1 {
            self.ambiguous.extend(&fact.roots);
        }
        Ok(self.addresses.decode(b, address, fact.roots))
    }

    fn moved(&mut self, b: &mut Builder, op: Op, fact: &Fact) -> Pointer {
        let mut pointer = self.operand(b, op, 0);
        for (index, stride) in steps(b.body, op) {
            pointer.at = match (b.body.as_signed(index), pointer.roots.index_type()) {
                (Some(constant), _) => pointer.at.plus(constant.wrapping_mul(stride)),
                (None, ty) => {
                    let is_too_wide = b.ty(index).bits() > ty.bits();
                    let index = if is_too_wide { self.low_words.of(b, index) } else { index };
                    let index = arith::resize(b, index, ty, true);
                    pointer.at.advanced(b, index, stride)
                }
            };
        }
        pointer.at.low_bits = fact.low_bits;
        pointer
    }

    /// Gives what stands for the results of an operation that takes pointers and makes none.
    fn use_pointers(&mut self, b: &mut Builder, op: Op) -> Result<Values> {
        let (memory, align) = (self.memory(b.body, op), mem::align(b.body, op));
        let first = self.operand(b, op, 0);
        let result = b.body.results(op).first().map(|&result| b.ty(result));
        match (b.body.kind(op), result) {
            (mem::LOAD, Some(ty)) => {
                // Three lanes that are aligned like four may be read together with the fourth.
                let is_padded = ty.lanes() == 3 && align >= ty.with_lanes(4).size() && !memory.is_volatile;
                let padding = if is_padded && memory.has_vector_views(&first) { ty.scalar().size() } else { 0 };
                return Ok(smallvec![memory.load(b, &first, ty, align, padding)]);
            }
            (mem::TO_INT, Some(ty)) => {
                let address = self.addresses.encode(b, &first);
                return Ok(smallvec![arith::resize(b, address, ty, false)]);
            }
            (mem::IS_IN, _) => {
                let space = mem::IsIn::at(b.body, op).space.space().unwrap_or(Space::Generic);
                let is_in = |root| root != Root::NULL && self.analysis.roots[root].may_be_seen_as(space);
                return Ok(smallvec![first.by_root(b, Type::BOOL, |root| is_in(root).into())]);
            }
            (mem::EQ | mem::LT | mem::DIFF, Some(ty)) => return Ok(smallvec![self.compare(b, op, ty)]),
            (mem::STORE, _) => {
                let mut value = mem::Store::at(b.body, op).value;
                if b.ty(value).is_pointer() {
                    let stored = self.lowered(b, value);
                    value = self.addresses.encode(b, &stored);
                }
                memory.store(b, &first, value, align);
            }
            (mem::COPY | mem::ZERO, _) => {
                let source = (b.body.kind(op) == mem::COPY).then(|| self.operand(b, op, 1));
                memory.fill(b, &first, source.as_ref(), mem::size(b.body, op), align);
            }
            (matrix::LOAD | matrix::STORE, _) => return memory.move_matrix(b, op, &first),
            _ if is_atomic(b.body, op) => return memory.atomic(b, op, &first),
            _ => return self.use_handles(b, op),
        }
        Ok(Values::new())
    }

    /// Lowers `mem.eq`, `mem.lt` or `mem.diff`.
    fn compare(&self, b: &mut Builder, op: Op, result: Type) -> Value {
        let sides = [0, 1].map(|index| self.operand(b, op, index));
        let ty = sides[0].roots.index_type().max(sides[1].roots.index_type());
        if b.body.kind(op) == mem::EQ && ty == Type::I64 {
            let addresses = sides.map(|side| self.addresses.encode(b, &side));
            return b.apply(arith::EQ, &addresses);
        }
        let unit = gcd(sides[0].at.grain(), sides[1].at.grain()).max(1);
        let counts = sides.each_ref().map(|side| side.at.count(b, unit, ty));
        match b.body.kind(op) {
            mem::EQ => {
                let is_same_root = b.apply(arith::EQ, &sides.each_ref().map(|side| side.tag));
                let is_same_place = b.apply(arith::EQ, &counts);
                b.apply(arith::ANDI, &[is_same_root, is_same_place])
            }
            // The comparison is signed, so that a loop may step down past the start of its array. A count of single
            // bytes may need all 32 bits, so there it is the sign of the difference that counts.
            mem::LT if unit > 1 => b.apply(arith::SLT, &counts),
            mem::LT => {
                let distance = b.apply(arith::SUBI, &counts);
                b.apply_with(arith::SLT, distance, 0)
            }
            _ => {
                let distance = b.apply(arith::SUBI, &counts);
                let distance = arith::resize(b, distance, result, true);
                scaled(b, distance, unit)
            }
        }
    }

    /// An operation on images and samplers is copied for each combination of them that it may be given.
    fn use_handles(&self, b: &mut Builder, op: Op) -> Result<Values> {
        let mut spaces = b.body.operands(op).iter().filter_map(|&operand| b.ty(operand).space());
        if spaces.any(|space| space != Space::Handle) || !b.body.regions(op).is_empty() {
            return Err(unsupported(b, op, "nothing says what it does with a pointer"));
        }
        Ok(self.choose_handles(b, op, &[]))
    }

    fn choose_handles(&self, b: &mut Builder, op: Op, chosen: &[Value]) -> Values {
        let results = b.body.types(b.body.results(op));
        let Some(&next) = b.body.operands(op).get(chosen.len()) else {
            let copy = b.create(b.body.kind(op), chosen, &results, b.body.attrs(op).clone());
            return b.body.results(copy).into();
        };
        if !b.ty(next).is_pointer() {
            return self.choose_handles(b, op, &[chosen, &[next]].concat());
        }
        let handle = self.operand(b, op, chosen.len());
        handle.dispatch(b, handle.roots.objects(), &results, &mut |b, root| {
            let address = self.memory(b.body, op).address_of(b, root);
            self.choose_handles(b, op, &[chosen, &[address]].concat())
        })
    }
}

/// A pointer passes as a tag and an index, each only if it can vary.
impl TypeConversion for Rewriter<'_> {
    type Layout = Fact;

    fn layout(&self, body: &Body, receiver: Value) -> Option<Fact> {
        body.ty(receiver).is_pointer().then(|| self.instance.fact(body, receiver))
    }

    fn part_types(&self, fact: &Fact) -> Types {
        let tag = (fact.roots.all().len() > 1).then_some(Type::I32);
        tag.into_iter().chain((fact.grain != 0).then(|| fact.roots.index_type())).collect()
    }

    fn split(&self, b: &mut Builder, pointer: Value, fact: &Fact) -> Values {
        self.lowered(b, pointer).pack(b, fact)
    }

    fn assemble(&mut self, b: &mut Builder, receiver: Value, fact: &Fact, parts: &[Value]) {
        let mut parts = Values::from(parts);
        self.pointers.insert(receiver, Pointer::unpack(b.body, fact.clone(), |_, _| parts.remove(0)));
    }
}

/// The layouts of the values that cross a call, given the callee's facts for them.
fn layouts(body: &Body, values: &[Value], facts: &[Fact]) -> Vec<Option<Fact>> {
    values.iter().zip(facts).map(|(&value, fact)| body.ty(value).is_pointer().then(|| fact.clone())).collect()
}

fn unsupported(b: &Builder, op: Op, why: &str) -> Diagnostic {
    Diagnostic::error("unbound-pointer", b.loc, format!("cannot lower '{}': {why}", b.body.def(op)))
}
