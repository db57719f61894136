//! Helper invocations. They run beside real fragments so that derivatives exist, but change nothing outside themselves.
//! A private flag says whether an invocation is one. It guards each write, and at the end it drops the fragment.
//!
//! ```text
//! OpStore %buffer %x        scf.if %is_helper { } else { mem.store %buffer, %x }
//! ```

use super::function::{Function, Instruction};
use super::layout::STORED_BOOL;
use super::table::Rule::{self, Custom};
use aclspv_common::diagnostic::Result;
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{BuiltIn, Op as Opcode};
use aclspv_dialects::{arith, gpu, keys, mem, scf, spirv};
use aclspv_ir::{Attrs, Item, Space, Type, Value, Values};

const FLAG: &str = "is helper";

pub fn rule(opcode: Opcode) -> Option<Rule> {
    Some(Custom(match opcode {
        Opcode::DemoteToHelperInvocation => demote,
        Opcode::IsHelperInvocationEXT => |function, _| Ok(Values::from_elem(function.is_helper(), 1)),
        _ => return None,
    }))
}

/// The built-in variable changes too.
fn demote(function: &mut Function, _: &Instruction) -> Result<Values> {
    let is_built_in = |item: &&Item| {
        spirv::decorations(&item.attrs).int(decoration::BUILT_IN) == Some(BuiltIn::HelperInvocation as i64)
    };
    let (module, mut flags) = (function.lifter.module, vec![function.flag()]);
    for variable in module.items.values().filter(is_built_in) {
        flags.extend(function.global(&variable.name)?);
    }
    let b = &mut function.builder();
    let yes = b.constant(STORED_BOOL, 1);
    for flag in flags {
        mem::store(b, flag, yes, 1);
    }
    Ok(Values::new())
}

impl Function<'_, '_> {
    fn flag(&mut self) -> Value {
        if !self.lifter.lifted.items.contains_key(FLAG) {
            let (def, ty) = (self.lifter.scratch.def(mem::GLOBAL), Type::pointer(Space::Private));
            let attrs = Attrs::of(keys::SIZE, STORED_BOOL.size());
            self.lifter.lifted.insert(Item::new(def, FLAG, self.loc, vec![ty]).with_attrs(attrs));
        }
        mem::address(&mut self.builder(), FLAG.into(), Space::Private)
    }

    fn is_helper(&mut self) -> Value {
        let flag = self.flag();
        let b = &mut self.builder();
        let bits = mem::load(b, flag, STORED_BOOL, 1);
        b.apply_with(arith::NE, bits, 0)
    }

    /// The first act of a fragment: the rasteriser says whether it starts as a helper.
    pub fn start_fragment(&mut self) {
        let (flag, given) = (self.flag(), self.built_in_input(BuiltIn::HelperInvocation, STORED_BOOL));
        mem::store(&mut self.builder(), flag, given, 1);
    }

    pub fn discard_helpers(&mut self) {
        let is_helper = self.is_helper();
        let b = &mut self.builder();
        let (_, [helpers, others]) = scf::branch(b, is_helper, &[]);
        b.inside(helpers).jump(gpu::DISCARD, &[], &[]);
        scf::yield_values(&mut b.inside(others), &[]);
    }

    /// Builds what `write` does so that a helper skips it, and gets zeros of the types `results`.
    pub fn unless_helper(
        &mut self,
        results: &[Type],
        write: impl FnOnce(&mut Self) -> Result<Values>,
    ) -> Result<Values> {
        if !self.lifter.has_helpers {
            return write(self);
        }
        let is_helper = self.is_helper();
        let b = &mut self.builder();
        let (branch, [helpers, others]) = scf::branch(b, is_helper, results);
        let zeros: Values = results.iter().map(|&ty| b.constant(ty, 0)).collect();
        scf::yield_values(&mut b.inside(helpers), &zeros);
        let outer = std::mem::replace(&mut self.block, others);
        let written = write(self)?;
        scf::yield_values(&mut self.builder(), &written);
        self.block = outer;
        Ok(self.body.results(branch).into())
    }
}
