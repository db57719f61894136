//! The built-in passes on a dialect that they know only by its traits, hooks and interfaces.

use crate::assert_has;
use aclspv_dialects::{arith, mem, scf};
use aclspv_ir::Class::{Exactly, Int, Like, Pointer, Rest};
use aclspv_ir::manager::{Pipeline, Registry};
use aclspv_ir::{Builder, Count, Flow, OpDef, PassContext, Proposal, Traits, Type, Value, eval, ops, text, verify};

const PURE: OpDef = OpDef::new().with(Traits::PURE);
const LANEWISE: OpDef = PURE.with(Traits::ELEMENTWISE);

ops! {
    /// Operations of shapes that no built-in one has.
    dialect odd;

    /// `a * b + c`.
    MAD "mad" = LANEWISE.with(Traits::COMMUTATIVE).takes(&[Int, Like(0), Like(0)]).gives(&[Like(0)])
        .eval(|_, _| Some(eval::ternary(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c))));
    /// The quotient and the remainder.
    DIVREM "divrem" = LANEWISE.takes(&[Int, Like(0)]).gives(&[Like(0), Like(0)]).expand(expand_divrem);
    /// Stores twice its operand.
    STORE_DOUBLE "store_double" = OpDef::new().with(Traits::WRITES).takes(&[Pointer, Int]).expand(expand_store_double);
    /// Has two results, of which its expansion forgets one.
    FORGETFUL "forgetful" = PURE.takes(&[Int]).gives(&[Like(0), Like(0)]).expand(|_, op| op.operands[0]);
    /// Expands to itself.
    ENDLESS "endless" = PURE.takes(&[Int]).gives(&[Like(0)]).expand(|b, op| b.apply(ENDLESS, op.operands));
    /// Runs its region once.
    ONCE "once" = OpDef::new().with(Traits::TRANSPARENT).gives(&[Rest]).regions(Count::Exactly(1)).flow(Flow::Choice);
    /// Does not say how its region runs.
    OPAQUE "opaque" = OpDef::new().gives(&[Rest]).regions(Count::Exactly(1));
    /// Goes to one of two blocks.
    FORK "fork" = OpDef::new().with(Traits::TERMINATOR).takes(&[Exactly(Type::BOOL)]).successors(Count::Exactly(2));
}

fn expand_divrem(b: &mut Builder, op: Proposal) -> Value {
    let both = [arith::DIVUI, arith::REMUI].map(|kind| b.apply(kind, op.operands));
    let (scope, block) = scf::scope(b, &[op.result; 2]);
    scf::yield_values(&mut b.inside(block), &both);
    b.body.result(scope)
}

fn expand_store_double(b: &mut Builder, op: Proposal) -> Value {
    let doubled = b.apply_with(arith::SHLI, op.operands[1], 1);
    mem::store(b, op.operands[0], doubled, 4);
    doubled
}

/// The IR after `pipeline`, and what the interpreter makes of `@f(7, 2)` then, if it can. Or else the error.
fn run(pipeline: &str, source: &str) -> Result<(String, Vec<u64>), String> {
    let (mut cx, options) = (aclspv_dialects::context(), Default::default());
    cx.register(DIALECT);
    let mut module = text::parse(&mut cx, "odd.ir", source).unwrap();
    let registry = Registry { passes: aclspv_passes::all().collect(), pipelines: Vec::new() };
    let pipeline = Pipeline::parse(&mut cx, &registry, pipeline).unwrap();
    let mut pass = PassContext::new(&mut cx, &options);
    pipeline.run(&mut pass, &mut module, &mut []).map_err(|_| pass.diagnostics[0].message.clone())?;
    verify(&cx, &module).unwrap();
    Ok((text::print(&cx, &module), aclspv_interp::call(&cx, &module, "f", &[7, 2], &Default::default()).results))
}

fn function(results: &str, body: &str) -> String {
    format!("func.func @f(%x: i32, %y: i32) -> {results} {{\n{body}\n}}")
}

#[test]
fn only_the_first_two_operands_commute() {
    // `peephole` looks only where a rule applies, as one does to `%z`.
    let body = "%sum = arith.addi %x, %y\n%z = arith.subi %sum, %y
        %a = odd.mad %z, %y, %z\n%b = odd.mad %y, %z, %z\n%c = odd.mad %z, %z, %y\nfunc.return %a, %b, %c";
    for pipeline in ["gvn", "peephole"] {
        let (text, results) = run(pipeline, &function("i32, i32, i32", body)).unwrap();
        assert_eq!((text.matches("odd.mad").count(), results), (2, vec![21, 21, 51]), "{pipeline}");
    }
}

#[test]
fn operations_with_no_result_or_several_expand() {
    let body = "%q, %r = odd.divrem %x, %y : i32, i32
        %p = mem.alloca size=4 align=4
        odd.store_double %p, %q
        %d = mem.load %p align=4 : i32
        func.return %d, %r";
    for (pipeline, is_left) in [("", true), ("expand", false)] {
        let (text, results) = run(pipeline, &function("i32, i32", body)).unwrap();
        assert_eq!((text.contains("odd."), results), (is_left, vec![6, 1]));
    }
}

#[test]
fn each_result_is_split_into_lanes() {
    let body = "%v = vector.build %x, %y : vector<2xi32>
        %q, %r = odd.divrem %v, vector<2xi32> 3 : vector<2xi32>, vector<2xi32>
        func.return %q, %r";
    let (text, results) = run("scalarize", &function("vector<2xi32>, vector<2xi32>", body)).unwrap();
    assert_eq!((text.matches("odd.divrem").count(), results), (2, vec![2, 0, 1, 2]));
}

#[test]
fn a_faulty_expansion_is_an_error() {
    let error = |body: &str| run("expand", &function("i32", body)).unwrap_err();
    let forgetful = error("%a, %b = odd.forgetful %x : i32, i32\nfunc.return %b");
    assert_has(&forgetful, "it gives (i32, i32), but its expansion gives (i32)");
    assert_has(&error("%a = odd.endless %x\nfunc.return %a"), "'odd.endless' still expands");
}

#[test]
fn a_construct_that_states_its_flow_is_optimised_like_a_built_in_one() {
    let body = "%p = mem.alloca size=8 align=8
        %unused = odd.once : i32 {
            %v = vector.build %x, %y : vector<2xi32>
            mem.store %p, %v align=8
            %product = arith.muli %x, %y
            scf.exit %product
        }
        %w = mem.load %p align=8 : vector<2xi32>
        %first = vector.extract %w lane=0 : i32
        func.return %first";
    let (text, _) = run("mem2reg,scalarize,canonicalize", &function("i32", body)).unwrap();
    assert!(!text.contains("mem.") && !text.contains("odd.") && text.contains("func.return %x"), "{text}");
}

#[test]
fn what_leaves_a_region_of_unknown_flow_is_left_alone() {
    let body = "%v = odd.opaque : vector<2xi32> {
            %sum = arith.addi %x, %y
            %pair = vector.build %sum, %y : vector<2xi32>
            scf.exit %pair
        }
        func.return %v";
    let (text, _) = run("simplify,dce", &function("vector<2xi32>", body)).unwrap();
    assert_has(&text, "scf.exit %pair");
}

#[test]
fn an_unknown_branch_is_refused_and_not_dropped() {
    let body = "%c = arith.eq %x, %y\nodd.fork %c, ^a, ^b\n^a:\nfunc.return %x\n^b:\nfunc.return %y";
    assert_has(&run("structurize", &function("i32", body)).unwrap_err(), "cannot structurize 'odd.fork'");
}
