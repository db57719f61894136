//! Changes to naga's form of a module that let a WGSL compiler see what is uniform.

use super::mend::{for_each_statement, functions, handles};
use aclspv_dialects::gpu;
use naga::{
    Binding, Block, BuiltIn, Expression, Function, FunctionArgument, GlobalVariable, Handle, Module, Statement,
    SwizzleComponent, VectorSize,
};

/// Turns the load between the two barriers of [`gpu::BROADCAST`] into the one whose result WGSL takes to be uniform.
pub fn load_broadcasts_uniformly(module: &mut Module) {
    for function in functions(module).filter(|function| function.name.as_deref() == Some(gpu::BROADCAST)) {
        let barrier = function.body.iter().position(|statement| matches!(statement, Statement::ControlBarrier(_)));
        let (Some(barrier), Some(&Statement::Return { value: Some(loaded) })) = (barrier, function.body.last()) else {
            continue;
        };
        let (Expression::Load { pointer }, Some(returned)) = (&function.expressions[loaded], &function.result) else {
            continue;
        };
        let (pointer, ty) = (*pointer, returned.ty);
        function.named_expressions.shift_remove(&loaded);
        function.expressions[loaded] = Expression::WorkGroupUniformLoadResult { ty };
        let ending =
            [Statement::WorkGroupUniformLoad { pointer, result: loaded }, Statement::Return { value: Some(loaded) }];
        function.body.splice(barrier.., ending.to_vec().into());
    }
}

/// naga copies the built-in inputs to private variables, which WGSL never takes to be uniform. Those that are uniform
/// are handed down as arguments instead.
pub fn pass_uniform_built_ins(module: &mut Module) {
    for built_in in [BuiltIn::WorkGroupId, BuiltIn::NumWorkGroups] {
        let copies: Vec<_> = module.entry_points.iter().map(|entry| copy_of(&entry.function, built_in)).collect();
        let Some(&(global, _)) = copies.iter().flatten().next() else { continue };
        let is_only_loaded = |function: &Function| {
            function.expressions.iter().all(|(_, expression)| match *expression {
                Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => {
                    !is_global(function, base, global)
                }
                _ => true,
            })
        };
        if !module.functions.iter().all(|(_, function)| is_only_loaded(function)) {
            continue;
        }
        let GlobalVariable { name, ty, .. } = module.global_variables[global].clone();
        // Callees come first.
        let mut takers = vec![false; module.functions.len()];
        for (handle, function) in module.functions.iter_mut() {
            takers[handle.index()] = take_as_argument(function, global, &takers);
            function.arguments.extend(takers[handle.index()].then(|| FunctionArgument {
                name: name.clone(),
                ty,
                binding: None,
            }));
        }
        for (entry, copy) in module.entry_points.iter_mut().zip(copies) {
            if let Some((_, input)) = copy {
                pass_on(&mut entry.function.body, input, &takers);
            }
        }
    }
}

fn is_global(function: &Function, expression: Handle<Expression>, global: Handle<GlobalVariable>) -> bool {
    function.expressions[expression] == Expression::GlobalVariable(global)
}

/// The variable that an entry point copies a built-in input to, and that input.
pub fn copy_of(entry: &Function, built_in: BuiltIn) -> Option<(Handle<GlobalVariable>, Handle<Expression>)> {
    entry.body.iter().find_map(|statement| {
        let &Statement::Store { pointer, value } = statement else { return None };
        let (&Expression::GlobalVariable(global), &Expression::FunctionArgument(index)) =
            (&entry.expressions[pointer], &entry.expressions[value])
        else {
            return None;
        };
        (entry.arguments[index as usize].binding == Some(Binding::BuiltIn(built_in))).then_some((global, value))
    })
}

/// Makes a function read its next argument in the place of `global`. Says whether it, or a callee, needs that.
fn take_as_argument(function: &mut Function, global: Handle<GlobalVariable>, takers: &[bool]) -> bool {
    let all = handles(&function.expressions);
    let Some(&vector) = all.iter().find(|&&handle| is_global(function, handle, global)) else { return false };
    let mut is_needed = pass_on(&mut function.body, vector, takers);
    for (_, expression) in function.expressions.iter_mut() {
        if *expression == (Expression::Load { pointer: vector }) {
            *expression = Expression::Swizzle { size: VectorSize::Tri, vector, pattern: SwizzleComponent::XYZW };
            is_needed = true;
        }
    }
    if is_needed {
        function.expressions[vector] = Expression::FunctionArgument(function.arguments.len() as u32);
    }
    is_needed
}

/// Adds an argument to the calls of `takers`. Says whether there was one.
fn pass_on(body: &mut Block, argument: Handle<Expression>, takers: &[bool]) -> bool {
    let mut is_passed = false;
    for_each_statement(body, &mut |statement| match statement {
        Statement::Call { function, arguments, .. } if takers[function.index()] => {
            arguments.push(argument);
            is_passed = true;
        }
        _ => {}
    });
    is_passed
}
